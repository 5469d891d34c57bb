// `fly run`.

#include "Common/Files.h"
#include "fly/Call.h"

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
  FlyCall call;
  bool showsStats, runsAsWritten, runsOptimized;
  uint64_t stepLimit;
  FLY_ARRAY(Save) saves;

  FlyDevice device;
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
  Run *run = userData;
  if (message->kind != FlyMessageNote)
    run->isSkipping = run->isRepeating && message->kind == FlyMessageWarning;
  if (run->isSkipping)
    return;
  clearProgress(run);
  flyPrintMessage(message, NULL);
}

static void printText(FlyString text, void *run) {
  clearProgress(run);
  fwrite(text.data, 1, text.length, stdout);
}

//===-- Running ---------------------------------------------------------------------------------===

static bool call(Run *run) {
  run->lastProgress = now();
  bool ok = flyCallStart(&run->call);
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
    if (!flyRunArgumentsLoad(&run->call.arguments) || !call(run))
      return false;
  }
  if (run->runsOptimized) {
    run->isRepeating = run->runsAsWritten;
    flyDeviceSetPrintCallback(device, run->isRepeating ? NULL : printText, run);
    flySimulatorSetOptimized(device, true);
    flySimulatorSetCounting(device, run->showsStats);
    if (!flyRunArgumentsLoad(&run->call.arguments))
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
  if (!flyRunArgumentsLoad(&run->call.arguments))
    return false;
  if (!run->showsStats)
    return call(run) && flyDeviceSynchronize(device);

  double milliseconds = 0;
  bool ok = flyCallTime(&run->call, 1, &milliseconds);
  if (ok)
    printf("%.3f ms, for one call with no warm-up\n", milliseconds);
  return ok;
}

static bool runProgram(Run *run, FlyProgram program) {
  flyDeviceSetPrintCallback(run->device, printText, run);
  bool ok = flyCallPrepare(&run->call, run->device, program) &&
            (flyDeviceIsSimulator(run->device) ? simulate(run) : runOnGpu(run));
  if (fflush(stdout) != 0 && ok) {
    fprintf(stderr, "<stdout>: error: cannot write: %s\n", strerror(errno));
    ok = false;
  }
  FLY_FOR_EACH (save, run->saves)
    ok = ok && flyRunArgumentsSave(&run->call.arguments, save->position, save->path);
  return flyRunArgumentsRelease(&run->call.arguments) && ok;
}

static FlyExit openDevice(Run *run, const char *chip) {
  return flyCallOpenDevice(&run->call, &run->input, chip, (FlyMessageHandler){printMessage, run},
                           &run->device);
}

static FlyExit compileMlir(Run *run, FlyProgram *program) {
  MlirContext context = flyContextCreate();
  MlirModule module = flyReadInput(context, &run->input);
  FlyExit status = FLY_EXIT_BAD_INPUT;
  if (!mlirModuleIsNull(module)) {
    const char *chip = run->input.target ? run->input.target : flyModuleGetTarget(module).data;
    status = openDevice(run, chip);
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
  FlyExit status = openDevice(run, run->input.target ? run->input.target : "");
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

static bool readSaves(FlyArena *arena, Run *run, FlyWords saves) {
  FLY_FOR_EACH (save, saves) {
    const char *rest = *save, *problem = NULL;
    uint64_t position;
    if (!flyReadCount(&rest, SIZE_MAX, &position) || *rest != '=' || !rest[1])
      problem = "it takes N=FILE";
    else if (position >= run->call.arguments.count)
      problem = "there is no such argument; they count from 0";
    else if (run->call.arguments.values[position].kind != FlyArgumentTensor)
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
  const char *ir = NULL, *steps = NULL;
  FlyWords saves = {0}, words = {0};
  const FlyOption options[] = {{"--target", .value = &run->input.target},
                               {"-D", .list = &run->input.definitions},
                               FLY_CALL_OPTIONS(&run->call),
                               {"--save", .list = &saves},
                               {"--stats", &run->showsStats},
                               {"--ir", .value = &ir},
                               {"--step-limit", .value = &steps},
                               {0}};
  if (!flyParseArguments(arena, argc, argv, options, &run->input.files, &words) ||
      !flyCheckInput(arena, &run->input) || !flyCallReadOptions(&run->call) ||
      !flyReadCountOption("--step-limit", steps, 0, UINT64_MAX, &run->stepLimit))
    return FLY_EXIT_BAD_USAGE;
  bool runsBoth = !ir || !strcmp(ir, "both");
  run->runsAsWritten = runsBoth || !strcmp(ir, "written");
  run->runsOptimized = runsBoth || !strcmp(ir, "optimized");
  if (!run->runsAsWritten && !run->runsOptimized)
    return flyUsageError("--ir takes written, optimized or both, not '%s'", ir);
  if (!flyRunArgumentsOpen(arena, words.items, words.count, &run->call.arguments))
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
    "LLVM IR for the chip (.ll or .bc). An ARG is a number, FILE.npy, FILE.safetensors[:NAME],\n"
    "or a tensor of zeros such as 'f32[128,64]'.\n\n"
    "  -D NAME=VALUE     replaces a fly.param; may be given many times\n" FLY_CALL_HELP
    "  --save N=FILE     write ARG number N, counted from 0, as .npy or .safetensors\n"
    "  --stats           print the simulator's counts, or the time on the GPU\n"
    "  --ir WHICH        simulate the IR as written, optimized, or both (the default)\n"
    "  --step-limit N    how many IR instructions a simulated workgroup may run\n",
    runCommand};
