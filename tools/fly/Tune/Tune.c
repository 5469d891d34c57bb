// `fly tune`: its options, and what is done with one candidate.

#include "fly/Tune/Tune.h"

#include "Common/Files.h"
#include "Support/System.h"
#include "Target/Estimate.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Place {
  char chip[32];
  bool isGpu;
} Place;

typedef struct Tune {
  FlyArena *arena;
  FlyInput input;
  FlyCall call;
  FlyWords arguments;
  bool hasCall, allowsSpills, json;
  uint64_t repeats, sample;
  FlyWorkers workers;
  MlirModule module;
  Place place;
  const FlyChip *chip;
} Tune;

//===-- One candidate, in a process that then ends and so frees nothing -------------------------===

static bool readKernels(const Tune *tune, FlyKernelUsages *kernels) {
  FlyCompileOptions options =
      flyCompileOptionsCreate(mlirStringRefCreateFromCString(tune->chip->name));
  flyCompileOptionsSetFormat(options, FlyOutputFormatAssembly);
  FlyCompilation compiled = flyCompilationCreate(tune->module, options, flyPrintDiagnostic, NULL);
  if (!flyCompilationIsNull(compiled))
    *kernels = flyReadKernelUsage(tune->arena, flyCompilationGetBytes(compiled).data, tune->chip);
  return !flyCompilationIsNull(compiled);
}

static bool checkResources(const Tune *tune, FlyKernelUsages kernels, FlyOutcome *outcome) {
  FLY_FOR_EACH (kernel, kernels) {
    if (kernel->isRefused) {
      fprintf(stderr, "fly: error: %s\n", kernel->whyNoRegisters);
      return false;
    }
    unsigned spills = kernel->vgprSpills + kernel->sgprSpills;
    if (spills && !tune->allowsSpills) {
      fprintf(stderr, "fly: error: the kernel %s spills %u register%s\n", kernel->name, spills,
              spills == 1 ? "" : "s");
      return false;
    }
    unsigned occupancy = flyFindOccupancy(kernel, tune->chip).wavesPerSimd;
    if (kernel == kernels.items || occupancy < outcome->occupancy)
      outcome->occupancy = occupancy;
    if (kernel->allVectorRegisters > outcome->registers)
      outcome->registers = kernel->allVectorRegisters;
    if (kernel->ldsBytes > outcome->ldsBytes)
      outcome->ldsBytes = kernel->ldsBytes;
  }
  return true;
}

static int compareTimes(const void *first, const void *second) {
  double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

// Events are too coarse for a short call, so each timing spans about a millisecond of calls.
static bool timeOnGpu(const Tune *tune, double *milliseconds) {
  enum { WARM_UP_MILLISECONDS = 25, MOST_CALLS = 200 };
  const FlyCall *call = &tune->call;
  double first, each, warmUp;
  if (!flyCallTime(call, 1, &first) || !flyCallTime(call, 1, &each))
    return false;
  double calls = fmin(ceil(1 / fmax(each, 1e-6)), MOST_CALLS);
  double warmUpCalls =
      fmin(ceil(WARM_UP_MILLISECONDS / fmax(each, 1e-6)), WARM_UP_MILLISECONDS * calls);
  double *times = FLY_NEW_ARRAY(tune->arena, double, tune->repeats);
  if (!flyCallTime(call, (uint64_t)warmUpCalls, &warmUp))
    return false;
  for (size_t i = 0; i < tune->repeats; ++i)
    if (!flyCallTime(call, (uint64_t)calls, &times[i]))
      return false;
  qsort(times, tune->repeats, sizeof *times, compareTimes);
  *milliseconds = (times[(tune->repeats - 1) / 2] + times[tune->repeats / 2]) / 2 / calls;
  return true;
}

static bool openArguments(Tune *tune, const FlyCandidate *candidate) {
  FlyWords words = {0};
  FLY_FOR_EACH (word, tune->arguments) {
    const char *fixed = flyFillInSizes(tune->arena, *word, tune->input.definitions);
    FLY_PUSH(tune->arena, words, flyFillInSizes(tune->arena, fixed, candidate->definitions));
  }
  return flyRunArgumentsOpen(tune->arena, words.items, words.count, &tune->call.arguments);
}

static bool scoreCall(Tune *tune, FlyOutcome *outcome) {
  FlyDevice device;
  if (flyCallOpenDevice(&tune->call, &tune->input, tune->chip->name,
                        (FlyMessageHandler){flyPrintMessage}, &device) != FLY_EXIT_SUCCESS)
    return false;
  if (flyDeviceIsSimulator(device) == tune->place.isGpu) {
    fputs("fly: error: the GPU has come or gone since the sweep began\n", stderr);
    return false;
  }
  if (!tune->place.isGpu)
    flyProfileLaunches(device, tune->sample, &outcome->scores[FLY_MEASURE_CYCLES]);
  FlyProgram program = flyProgramCreate(device, tune->module, (FlyCompileOptions){NULL});
  if (flyProgramIsNull(program))
    return false;
  if (tune->place.isGpu)
    flyWorkAlone();
  return flyCallPrepare(&tune->call, device, program) &&
         flyRunArgumentsLoad(&tune->call.arguments) &&
         (tune->place.isGpu ? timeOnGpu(tune, &outcome->scores[FLY_MEASURE_TIME])
                            : flyCallStart(&tune->call));
}

static bool tryCandidate(void *userData, const FlyCandidate *candidate, FlyOutcome *outcome) {
  Tune *tune = userData;
  FlyKernelUsages kernels;
  if (!flyDefineAll(tune->module, candidate->definitions) || !readKernels(tune, &kernels) ||
      !checkResources(tune, kernels, outcome))
    return false;
  if (flyIsNvidia(tune->chip) && !(tune->hasCall && tune->place.isGpu))
    return true;
  if (tune->hasCall)
    return openArguments(tune, candidate) && scoreCall(tune, outcome);
  flyEstimateCycles(kernels, tune->chip, true);
  flyScoreRates(kernels, tune->chip, outcome);
  return true;
}

//===-- The sweep -------------------------------------------------------------------------------===

// A GPU's library does not survive a fork, so another process looks for the GPU.
static FlyExit findPlace(Tune *tune, const char *chip) {
  Place *place =
      mmap(NULL, sizeof *place, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  signal(SIGCHLD, SIG_DFL);
  pid_t child = place == MAP_FAILED ? -1 : fork();
  if (child == 0) {
    FlyDevice device;
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    FlyExit found = flyCallOpenDevice(&tune->call, &tune->input, chip,
                                      (FlyMessageHandler){flyPrintMessage}, &device);
    if (found == FLY_EXIT_SUCCESS) {
      snprintf(place->chip, sizeof place->chip, "%s", flyDeviceGetChip(device).data);
      place->isGpu = !flyDeviceIsSimulator(device);
    }
    _exit(found);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0 || WIFSIGNALED(status)) {
    fprintf(stderr, "fly: error: cannot look for a GPU: %s\n",
            status ? strsignal(WTERMSIG(status)) : strerror(errno));
    return FLY_EXIT_BAD_INPUT;
  }
  tune->place = *place;
  munmap(place, sizeof *place);
  return WEXITSTATUS(status);
}

static FlyExit chooseChip(Tune *tune) {
  const char *name =
      tune->input.target ? tune->input.target : flyModuleGetTarget(tune->module).data;
  if (tune->hasCall || !*name) {
    FlyExit status = findPlace(tune, name);
    if (status != FLY_EXIT_SUCCESS)
      return status;
    name = tune->place.chip;
  }
  tune->chip = flyChipFind(name, strlen(name));
  if (!tune->chip)
    fprintf(stderr, "fly: error: %s\n", flyUnknownChipMessage(tune->arena, name));
  return tune->chip ? FLY_EXIT_SUCCESS : FLY_EXIT_BAD_INPUT;
}

// A mistyped name is one error, and not one for each candidate.
static bool checkNames(const Tune *tune, const FlyCandidate *candidate) {
  FlyWords probes = {0};
  FLY_FOR_EACH (definition, candidate->definitions)
    FLY_PUSH(tune->arena, probes,
             flyFormat(tune->arena, "%.*s=0", (int)strcspn(*definition, "="), *definition));
  MlirOperation copy = mlirOperationClone(mlirModuleGetOperation(tune->module));
  bool areKnown = flyDefineAll(mlirModuleFromOperation(copy), probes);
  mlirOperationDestroy(copy);
  return areKnown;
}

static FlyExit sweep(Tune *tune, FlyCandidates candidates) {
  FlyExit status = checkNames(tune, candidates.items) ? chooseChip(tune) : FLY_EXIT_BAD_INPUT;
  if (status != FLY_EXIT_SUCCESS)
    return status;
  flyRunWorkers(tune->arena, &tune->workers, candidates);
  FlyText out = {tune->arena};
  flyWriteRanking(candidates, tune->chip->name, tune->json, &out);
  if (!flyWriteFile("-", (MlirStringRef){out.data, out.length}))
    return FLY_EXIT_BAD_INPUT;
  FLY_FOR_EACH (candidate, candidates)
    if (!candidate->problem)
      return FLY_EXIT_SUCCESS;
  fputs("fly: error: every candidate was dropped\n", stderr);
  return FLY_EXIT_BAD_INPUT;
}

static bool readOptions(Tune *tune, int argc, char **argv) {
  const char *jobs = NULL, *repeats = NULL, *sample = NULL, *timeout = NULL;
  FlyCall *call = &tune->call;
  const FlyOption options[] = {{"--target", .value = &tune->input.target},
                               {"-D", .list = &tune->input.definitions},
                               FLY_CALL_OPTIONS(call),
                               {"--repeat", .value = &repeats},
                               {"--sample", .value = &sample},
                               {"--allow-spills", &tune->allowsSpills},
                               {"--jobs", .value = &jobs},
                               {"--timeout", .value = &timeout},
                               {"--json", &tune->json},
                               {0}};
  if (!flyParseArguments(tune->arena, argc, argv, options, &tune->input.files, &tune->arguments))
    return false;
  tune->hasCall = tune->arguments.count || call->entryName || call->grid ||
                  (call->deviceName && strcmp(call->deviceName, "sim") != 0);
  return flyCheckInput(tune->arena, &tune->input) && flyCallReadOptions(call) &&
         flyReadCountOption("--repeat", repeats, 1, 1000000, &tune->repeats) &&
         flyReadCountOption("--sample", sample, 1, UINT32_MAX, &tune->sample) &&
         flyReadCountOption("--jobs", jobs, 1, 1024, &tune->workers.atOnce) &&
         flyReadCountOption("--timeout", timeout, 1, 1000000, &tune->workers.timeoutSeconds);
}

static FlyExit runCommand(FlyArena *arena, int argc, char **argv) {
  Tune tune = {arena, .repeats = 15, .sample = 8,
               .workers = {flyProcessorCount(), 300, tryCandidate, &tune}};
  if (!readOptions(&tune, argc, argv))
    return FLY_EXIT_BAD_USAGE;
  FlyCandidates candidates = flyExpandSweep(arena, &tune.input.definitions);
  if (!candidates.count)
    return FLY_EXIT_BAD_USAGE;
  if (!openArguments(&tune, candidates.items))
    return FLY_EXIT_BAD_INPUT;
  MlirContext context = flyContextCreate();
  tune.module = flyReadInput(context, &tune.input);
  FlyExit status = FLY_EXIT_BAD_INPUT;
  if (!mlirModuleIsNull(tune.module)) {
    status = sweep(&tune, candidates);
    mlirModuleDestroy(tune.module);
  }
  mlirContextDestroy(context);
  return status;
}

const FlyCommand flyTuneCommand = {
    "tune", "Rank the values of parameters, by time on a GPU or by an estimate",
    "Usage: fly tune FILE... --target CHIP -D NAME=VALUE,VALUE... [OPTION]... [-- ARG...]\n\n"
    "Compiles every combination of the values, and drops those that fail or spill. With a GPU and\n"
    "ARGs, as `fly run` takes them, it ranks the rest by time. Otherwise it ranks them by an\n"
    "estimate, which ARGs improve. A size in an ARG may name a -D, as in 'f32[SPLITS,64]'.\n\n"
    "  -D NAME=A,B,...   the values of a fly.param; commas in brackets or quotes are a value's "
    "own\n" FLY_CALL_HELP
    "  --repeat N        timings on a GPU, of which the median counts; 15 by default\n"
    "  --sample N        workgroups of a launch to simulate for an estimate; 8 by default\n"
    "  --allow-spills    keep candidates that spill\n"
    "  --jobs N          candidates to compile at once; by default one for each core\n"
    "  --timeout S       drop a candidate after that many seconds; 300 by default\n"
    "  --json            write JSON instead of a table\n",
    runCommand};
