// `fly run`.

#include "Common/Files.h"
#include "fly/Commands.h"
#include "fly/RunArguments.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct Save {
  size_t position;
  const char *path;
} Save;

typedef struct Run {
  FlyInput input;
  const char *deviceName, *entryName;
  bool hasGrid, showsStats, runsAsWritten, runsOptimized;
  FlyLaunch launch;
  uint64_t stepLimit;
  FLY_ARRAY(Save) saves;
  FlyRunArguments arguments;

  FlyDevice device;
  FlyEntry entry;
  bool isRepeating;   // the first run has given the warnings
  bool isSkipping;    // the notes of such a warning
  bool showsProgress; // there is a line of it on the terminal
  double lastProgress;
} Run;

//===-- Output ----------------------------------------------------------------------------------===

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void clearProgress(Run *run) {
  if (run->showsProgress)
    fputs("\r\033[K", stderr);
  run->showsProgress = false;
}

static void showProgress(FlyString kernel, uint64_t finished, uint64_t total, void *userData) {
  Run *run = userData;
  if (now() - run->lastProgress < (run->showsProgress ? 0.1 : 0.5))
    return;
  fprintf(stderr, "\r\033[K%.*s%s: %llu of %llu workgroups", (int)kernel.length, kernel.data,
          run->isRepeating ? ", optimised" : "", (unsigned long long)finished,
          (unsigned long long)total);
  run->showsProgress = true;
  run->lastProgress = now();
}

static void printMessage(const FlyMessage *message, void *userData) {
  static const MlirDiagnosticSeverity severities[] = {[FlyMessageError] = MlirDiagnosticError,
                                                      [FlyMessageWarning] = MlirDiagnosticWarning,
                                                      [FlyMessageNote] = MlirDiagnosticNote};
  Run *run = userData;
  if (message->kind != FlyMessageNote)
    run->isSkipping = run->isRepeating && message->kind == FlyMessageWarning;
  if (run->isSkipping)
    return;
  clearProgress(run);
  flyPrintDiagnostic(severities[message->kind],
                     (MlirStringRef){message->file.data, message->file.length}, message->line,
                     message->column, (MlirStringRef){message->text.data, message->text.length},
                     NULL);
}

static void printText(FlyString text, void *run) {
  clearProgress(run);
  fwrite(text.data, 1, text.length, stdout);
}

//===-- Running ---------------------------------------------------------------------------------===

static bool call(Run *run) {
  const FlyRunArguments *arguments = &run->arguments;
  run->lastProgress = now();
  bool ok = run->hasGrid ? flyEntryLaunchKernel(run->entry, arguments->values, arguments->count,
                                                &run->launch)
                         : flyEntryCallHostFunction(run->entry, arguments->values, arguments->count,
                                                    flyStreamGetDefault());
  clearProgress(run);
  return ok;
}

static bool simulate(Run *run) {
  FlyDevice device = run->device;
  flySimulatorSetStepLimit(device, run->stepLimit);
  if (isatty(STDERR_FILENO))
    flySimulatorSetProgressCallback(device, showProgress, run);
  if (run->runsAsWritten) {
    flySimulatorSetCounting(device, run->showsStats && !run->runsOptimized);
    if (!flyRunArgumentsLoad(&run->arguments) || !call(run))
      return false;
  }
  if (run->runsOptimized) {
    run->isRepeating = run->runsAsWritten;
    flyDeviceSetPrintCallback(device, run->isRepeating ? NULL : printText, run);
    flySimulatorSetOptimized(device, true);
    flySimulatorSetCounting(device, run->showsStats);
    if (!flyRunArgumentsLoad(&run->arguments))
      return false;
    if (!call(run)) {
      if (run->isRepeating)
        fputs("fly: note: this shows only after optimisation; the IR as written ran clean\n",
              stderr);
      return false;
    }
  }
  if (run->showsStats)
    flySimulatorPrintCounts(device, printText, run);
  return true;
}

static bool runOnGpu(Run *run) {
  FlyDevice device = run->device;
  if (!flyRunArgumentsLoad(&run->arguments))
    return false;
  if (!run->showsStats)
    return call(run) && flyDeviceSynchronize(device);

  FlyEvent start = flyEventCreate(device), end = flyEventCreate(device);
  double milliseconds = 0;
  bool ok = start.ptr && end.ptr && flyEventRecord(device, start, flyStreamGetDefault()) &&
            call(run) && flyEventRecord(device, end, flyStreamGetDefault()) &&
            flyEventMeasure(device, start, end, &milliseconds) && flyDeviceSynchronize(device);
  if (ok)
    printf("%.3f ms, for one call with no warm-up\n", milliseconds);
  ok &= flyEventDestroy(device, start);
  return flyEventDestroy(device, end) && ok;
}

static bool runProgram(Run *run, FlyProgram program) {
  FlyString name = flyStringFromCString(run->entryName ? run->entryName : "");
  run->entry = (run->hasGrid ? flyProgramFindKernel : flyProgramFindHostFunction)(program, name);
  flyDeviceSetPrintCallback(run->device, printText, run);
  bool ok = run->entry.ptr && flyRunArgumentsPlace(&run->arguments, run->device, run->entry) &&
            (flyDeviceIsSimulator(run->device) ? simulate(run) : runOnGpu(run));
  if (fflush(stdout) != 0 && ok) {
    fprintf(stderr, "<stdout>: error: cannot write: %s\n", strerror(errno));
    ok = false;
  }
  FLY_FOR_EACH (save, run->saves)
    ok = ok && flyRunArgumentsSave(&run->arguments, save->position, save->path);
  return flyRunArgumentsRelease(&run->arguments) && ok;
}

// `chip` is empty if neither the command nor the module names one.
static FlyExit openDevice(Run *run, FlyString chip) {
  FlyMessageHandler handler = {printMessage, run};
  bool wantsGpu = run->deviceName && strcmp(run->deviceName, "sim") != 0;
  if (wantsGpu)
    run->device =
        (strcmp(run->deviceName, "hip") ? flyDeviceCreateCuda : flyDeviceCreateHip)(0, handler);
  else if (run->deviceName && !chip.length)
    return flyUsageError("the simulator needs --target");
  else
    run->device =
        (run->deviceName ? flyDeviceCreateSimulator : flyDeviceCreateDefault)(chip, handler);
  if (!run->device.ptr)
    return wantsGpu ? FLY_EXIT_BAD_INPUT : flyUsageError("--target is needed");
  FlyString found = flyDeviceGetChip(run->device);
  if (!run->input.target || !strcmp(found.data, run->input.target))
    return FLY_EXIT_SUCCESS;
  fprintf(stderr, "fly: error: the GPU is a %s, but --target is %s\n", found.data,
          run->input.target);
  return FLY_EXIT_BAD_INPUT;
}

static FlyExit compileMlir(Run *run, FlyProgram *program) {
  MlirContext context = mlirContextCreateWithThreading(false);
  MlirModule module = flyReadInput(context, &run->input);
  FlyExit status = FLY_EXIT_BAD_INPUT;
  if (!mlirModuleIsNull(module)) {
    const char *chip = run->input.target ? run->input.target : flyModuleGetTarget(module).data;
    status = openDevice(run, flyStringFromCString(chip));
    if (status == FLY_EXIT_SUCCESS)
      *program = flyProgramCreate(run->device, module, (FlyCompileOptions){NULL});
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  return status;
}

static FlyExit compileLlvm(Run *run, FlyProgram *program) {
  if (run->input.files.count > 1 || run->input.definitions.count)
    return flyUsageError("LLVM IR comes as one file, and has no parameters for -D");
  const char *path = run->input.files.items[0];
  size_t length;
  char *text = flyReadFile(path, &length);
  if (!text)
    return FLY_EXIT_BAD_INPUT;
  FlyExit status =
      openDevice(run, flyStringFromCString(run->input.target ? run->input.target : ""));
  if (status == FLY_EXIT_SUCCESS)
    *program = flyProgramCreateFromLlvmIr(run->device, (FlyString){text, length},
                                          flyStringFromCString(path));
  free(text);
  return status;
}

static bool hasLlvmInput(Run *run) {
  FLY_FOR_EACH (path, run->input.files) {
    const char *extension = strrchr(*path, '.');
    if (extension && (!strcmp(extension, ".ll") || !strcmp(extension, ".bc")))
      return true;
  }
  return false;
}

//===-- Options ---------------------------------------------------------------------------------===

// Moves `*text` past the number.
static bool readCount(const char **text, uint64_t highest, uint64_t *count) {
  char *end;
  errno = 0;
  *count = strtoull(*text, &end, 10);
  bool ok = **text >= '0' && **text <= '9' && !errno && *count <= highest;
  *text = end;
  return ok;
}

// An option that is not given leaves its result as it is.
static bool readOneCount(const char *option, const char *text, uint64_t highest, uint64_t *count) {
  const char *rest = text;
  if (!text || (readCount(&rest, highest, count) && !*rest))
    return true;
  flyUsageError("%s takes a number from 0 to %llu, not '%s'", option, (unsigned long long)highest,
                text);
  return false;
}

static bool readSizes(const char *option, const char *text, uint32_t sizes[3]) {
  if (!text)
    return true;
  sizes[1] = sizes[2] = 1;
  const char *rest = text;
  uint64_t size;
  for (int axis = 0; axis < 3 && readCount(&rest, UINT32_MAX, &size) && size; ++axis) {
    sizes[axis] = size;
    if (!*rest)
      return true;
    if (*rest++ != ',')
      break;
  }
  flyUsageError("%s takes one to three positive numbers, as in 4,2,1, not '%s'", option, text);
  return false;
}

static bool readSaves(FlyArena *arena, Run *run, FlyWords saves) {
  FLY_FOR_EACH (save, saves) {
    const char *rest = *save, *problem = NULL;
    uint64_t position;
    if (!readCount(&rest, SIZE_MAX, &position) || *rest != '=' || !rest[1])
      problem = "it takes N=FILE";
    else if (position >= run->arguments.count)
      problem = "there is no such argument; they count from 0";
    else if (run->arguments.values[position].kind != FlyArgumentTensor)
      problem = "that argument is a number, not a tensor";
    if (problem) {
      flyUsageError("--save %s: %s", *save, problem);
      return false;
    }
    FLY_PUSH(arena, run->saves, (Save){position, rest + 1});
  }
  return true;
}

static FlyExit readOptions(FlyArena *arena, int argc, char **argv, Run *run) {
  const char *grid = NULL, *block = NULL, *cluster = NULL, *lds = NULL, *ir = NULL, *steps = NULL;
  FlyWords saves = {0}, words = {0};
  const FlyOption options[] = {{"--target", .value = &run->input.target},
                               {"-D", .list = &run->input.definitions},
                               {"--device", .value = &run->deviceName},
                               {"--entry", .value = &run->entryName},
                               {"--grid", .value = &grid},
                               {"--block", .value = &block},
                               {"--cluster", .value = &cluster},
                               {"--lds", .value = &lds},
                               {"--save", .list = &saves},
                               {"--stats", &run->showsStats},
                               {"--ir", .value = &ir},
                               {"--step-limit", .value = &steps},
                               {0}};
  uint64_t ldsBytes = 0;
  if (!flyParseArguments(arena, argc, argv, options, &run->input.files, &words) ||
      !flyCheckInput(arena, &run->input) || !readSizes("--grid", grid, run->launch.grid) ||
      !readSizes("--block", block, run->launch.block) ||
      !readSizes("--cluster", cluster, run->launch.cluster) ||
      !readOneCount("--lds", lds, UINT32_MAX, &ldsBytes) ||
      !readOneCount("--step-limit", steps, UINT64_MAX, &run->stepLimit))
    return FLY_EXIT_BAD_USAGE;
  run->launch.dynamicLdsBytes = ldsBytes;
  run->hasGrid = grid;
  if (!grid != !block || (!grid && (cluster || lds)))
    return flyUsageError("to launch a kernel directly, give both --grid and --block");
  if (run->deviceName && strcmp(run->deviceName, "sim") != 0 &&
      strcmp(run->deviceName, "hip") != 0 && strcmp(run->deviceName, "cuda") != 0)
    return flyUsageError("--device takes sim, hip or cuda, not '%s'", run->deviceName);
  bool runsBoth = !ir || !strcmp(ir, "both");
  run->runsAsWritten = runsBoth || !strcmp(ir, "written");
  run->runsOptimized = runsBoth || !strcmp(ir, "optimized");
  if (!run->runsAsWritten && !run->runsOptimized)
    return flyUsageError("--ir takes written, optimized or both, not '%s'", ir);
  if (!flyRunArgumentsOpen(arena, words.items, words.count, &run->arguments))
    return FLY_EXIT_BAD_INPUT;
  return readSaves(arena, run, saves) ? FLY_EXIT_SUCCESS : FLY_EXIT_BAD_USAGE;
}

static FlyExit runCommand(FlyArena *arena, int argc, char **argv) {
  Run run = {0};
  FlyProgram program = {0};
  FlyExit status = readOptions(arena, argc, argv, &run);
  if (status == FLY_EXIT_SUCCESS)
    status = (hasLlvmInput(&run) ? compileLlvm : compileMlir)(&run, &program);
  if (status == FLY_EXIT_SUCCESS && !(program.ptr && runProgram(&run, program)))
    status = FLY_EXIT_BAD_INPUT;
  flyProgramDestroy(program);
  flyDeviceDestroy(run.device);
  return status;
}

const FlyCommand flyRunCommand = {
    "run", "Run a host function or a kernel, in the simulator or on a GPU",
    "Usage: fly run FILE... --target CHIP [OPTION]... -- ARG...\n\n"
    "Runs a host function, or with --grid and --block a kernel. The files are MLIR, or one is\n"
    "AMDGPU LLVM IR (.ll or .bc). An ARG is a number, FILE.npy, FILE.safetensors[:NAME], or a\n"
    "tensor of zeros such as 'f32[128,64]'.\n\n"
    "  --target CHIP     gfx942, gfx950, gfx1100, gfx1201 or gfx1250; by default the module's "
    "own,\n"
    "                    or else the GPU's\n"
    "  -D NAME=VALUE     replaces a fly.param; may be given many times\n"
    "  --device KIND     sim, hip or cuda; by default the first GPU if it is that chip, or else "
    "sim\n"
    "  --entry NAME      what to run, if there are several\n"
    "  --grid X,Y,Z      workgroups; Y and Z are 1 if left out\n"
    "  --block X,Y,Z     threads in a workgroup\n"
    "  --cluster X,Y,Z   workgroups in a cluster\n"
    "  --lds BYTES       dynamic LDS\n"
    "  --save N=FILE     write ARG number N, counted from 0, as .npy or .safetensors\n"
    "  --stats           print the simulator's counts, or the time on the GPU\n"
    "  --ir WHICH        simulate the IR as written, optimized, or both (the default)\n"
    "  --step-limit N    how many IR instructions a simulated workgroup may run\n",
    runCommand};
