// Checks a launch, deals its clusters to threads in order, and passes on what they report.
// A fault stops only the clusters after it, so the one reported does not depend on timing.

#include "Sim/Machine.h"
#include "Support/System.h"

#include <fenv.h>
#include <stdlib.h>

enum { LARGEST_CLUSTER = 16, MOST_THREADS = 256, IMPLICIT_ARGUMENT_BYTES = 256 };
enum { NVIDIA_BLOCK_DEPTH = 64, NVIDIA_LARGEST_CLUSTER = 8 };

//===-- Checks ----------------------------------------------------------------------------------===

// Saturates.
static uint64_t volume(const unsigned size[3]) {
  uint64_t product;
  return __builtin_mul_overflow((uint64_t)size[0] * size[1], size[2], &product) ? UINT64_MAX
                                                                                : product;
}

static const char *describe(FlyArena *arena, const unsigned size[3]) {
  return flyFormat(arena, "(%u,%u,%u)", size[0], size[1], size[2]);
}

static bool conflicts(const unsigned required[3], const unsigned given[3]) {
  return required[0] && memcmp(required, given, 3 * sizeof *given) != 0;
}

static const char *checkBlock(FlyArena *arena, const FlySimRun *run) {
  const FlySimKernel *kernel = run->kernel;
  const unsigned *block = run->launch.block;
  if (conflicts(kernel->requiredBlock, block))
    return flyFormat(arena, "it requires the block %s, not %s",
                     describe(arena, kernel->requiredBlock), describe(arena, block));
  if (flySimIsNvidia(run->chip) && block[2] > NVIDIA_BLOCK_DEPTH)
    return flyFormat(arena, "the block %s has more than %d threads along z", describe(arena, block),
                     NVIDIA_BLOCK_DEPTH);
  if (!volume(block) || volume(block) < kernel->minThreads || volume(block) > kernel->maxThreads)
    return flyFormat(arena, "it takes blocks of %u to %u threads, not %s", kernel->minThreads,
                     kernel->maxThreads, describe(arena, block));
  return NULL;
}

static const char *checkGrid(FlyArena *arena, const FlySimRun *run) {
  const FlySimLaunch *launch = &run->launch;
  const char *grid = describe(arena, launch->grid), *cluster = describe(arena, launch->cluster);
  if (conflicts(run->kernel->requiredCluster, launch->cluster))
    return flyFormat(arena, "it requires the cluster %s, not %s",
                     describe(arena, run->kernel->requiredCluster), cluster);
  if (volume(launch->cluster) > 1 && !(run->chip->bit & (FLY_SIM_GFX1250 | FLY_SIM_SM90)))
    return flyFormat(arena, "%s has no clusters", run->chip->name);
  unsigned largest = flySimIsNvidia(run->chip) ? NVIDIA_LARGEST_CLUSTER : LARGEST_CLUSTER;
  if (volume(launch->cluster) > largest)
    return flyFormat(arena, "the cluster %s has more than %u workgroups", cluster, largest);
  uint64_t threads =
      flySimAlignUp(volume(launch->block), run->chip->waveSize) * volume(launch->cluster);
  if (flySimIsNvidia(run->chip) && threads / run->chip->waveSize > FLY_SIM_MAX_WAVES)
    return flyFormat(arena, "clusters of more than %d waves are not modelled", FLY_SIM_MAX_WAVES);
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch->grid[axis] % launch->cluster[axis])
      return flyFormat(arena, "the grid %s is not made of whole clusters %s", grid, cluster);
    unsigned most = axis == 0 ? INT32_MAX : UINT16_MAX;
    if (flySimIsNvidia(run->chip) && launch->grid[axis] > most)
      return flyFormat(arena, "the grid %s has more than %u workgroups along %c", grid, most,
                       "xyz"[axis]);
    if (!flySimIsNvidia(run->chip) &&
        (uint64_t)launch->grid[axis] * launch->block[axis] > UINT32_MAX)
      return flyFormat(arena, "the grid %s has 2^32 threads or more along one axis", grid);
  }
  if (volume(launch->grid) == UINT64_MAX)
    return flyFormat(arena, "the grid %s has too many workgroups", grid);
  return NULL;
}

// Why the launch is refused, or null.
static const char *checkLaunch(FlyArena *arena, const FlySimRun *run) {
  const FlySimKernel *kernel = run->kernel;
  if (run->launch.argumentCount != kernel->signature.argumentCount)
    return flyFormat(arena, "it takes %zu arguments, not %zu", kernel->signature.argumentCount,
                     run->launch.argumentCount);
  if ((uint64_t)kernel->dynamicLdsOffset + run->launch.dynamicLdsBytes > run->chip->ldsBytes)
    return flyFormat(arena, "it needs %u bytes of static and %u of dynamic LDS, but %s has %u",
                     kernel->dynamicLdsOffset, run->launch.dynamicLdsBytes, run->chip->name,
                     run->chip->ldsBytes);
  const char *problem = checkBlock(arena, run);
  return problem ? problem : checkGrid(arena, run);
}

//===-- What the kernel reads about its launch --------------------------------------------------===

static void put(unsigned char *memory, size_t offset, size_t bytes, uint64_t value) {
  memcpy(memory + offset, &value, bytes);
}

// The implicit arguments follow the kernel's own, as in code object version 5.
static FlySimRegion makeArguments(FlyArena *arena, const FlySimRun *run) {
  enum { BLOCK_COUNT = 0, GROUP_SIZE = 12, GRID_DIMENSIONS = 64, DYNAMIC_LDS_SIZE = 120 };
  const FlySimSignature *signature = &run->kernel->signature;
  const FlySimLaunch *launch = &run->launch;
  size_t implicit = flySimAlignUp(signature->argumentBytes, 8);
  unsigned char *host = flyArenaAllocate(arena, implicit + IMPLICIT_ARGUMENT_BYTES);
  for (size_t i = 0; i < signature->argumentCount; ++i)
    if (signature->arguments[i].bytes)
      memcpy(host + signature->arguments[i].offset, launch->arguments[i],
             signature->arguments[i].bytes);
  for (size_t axis = 0; axis < 3; ++axis) {
    put(host, implicit + BLOCK_COUNT + 4 * axis, 4, launch->grid[axis]);
    put(host, implicit + GROUP_SIZE + 2 * axis, 2, launch->block[axis]);
  }
  put(host, implicit + GRID_DIMENSIONS, 2, 3);
  put(host, implicit + DYNAMIC_LDS_SIZE, 4, launch->dynamicLdsBytes);
  return (FlySimRegion){host, implicit + IMPLICIT_ARGUMENT_BYTES, "the kernel's arguments",
                        .readOnly = true};
}

// An hsa_kernel_dispatch_packet_t.
static FlySimRegion makeDispatchPacket(FlyArena *arena, const FlySimRun *run) {
  enum { SETUP = 2, BLOCK = 4, GRID = 12, PRIVATE = 24, LDS = 28, ARGUMENTS = 40, BYTES = 64 };
  unsigned char *host = flyArenaAllocate(arena, BYTES);
  put(host, SETUP, 2, 3);
  for (size_t axis = 0; axis < 3; ++axis) {
    put(host, BLOCK + 2 * axis, 2, run->launch.block[axis]);
    put(host, GRID + 4 * axis, 4, (uint64_t)run->launch.grid[axis] * run->launch.block[axis]);
  }
  put(host, PRIVATE, 4, run->kernel->privateBytes);
  put(host, LDS, 4, run->ldsBytes);
  put(host, ARGUMENTS, 8, flySimSlotBase(FLY_SIM_ARGUMENT_SLOT));
  return (FlySimRegion){host, BYTES, "the dispatch packet", .readOnly = true};
}

//===-- Threads ---------------------------------------------------------------------------------===

static void work(FlySimWorker *worker, bool reportsProgress) {
  FlySimRun *run = worker->run;
  for (;;) {
    uint64_t cluster = run->nextCluster++, first = run->firstFaultyCluster;
    if (cluster >= run->clusterCount || cluster > first)
      return;
    if (run->launch.picks && !run->launch.picks(cluster, run->clusterCount))
      continue;
    flySimRunCluster(worker, cluster);
    if (worker->fault.message) {
      while (cluster < first &&
             !atomic_compare_exchange_weak(&run->firstFaultyCluster, &first, cluster)) {
      }
      return;
    }
    uint64_t finished = ++run->finishedClusters;
    if (reportsProgress && finished < run->clusterCount)
      run->launch.progress(run->launch.userData, finished * run->groupsPerCluster,
                           volume(run->launch.grid));
  }
}

static void *workInThread(void *worker) {
  work(worker, false);
  return NULL;
}

static size_t countWorkers(const FlySimRun *run) {
  uint64_t count = run->launch.threads;
  if (count == 0)
    count = flyProcessorCount();
  count = count < MOST_THREADS ? count : MOST_THREADS;
  return count < run->clusterCount ? count : run->clusterCount;
}

static void runWorkers(FlySimWorker *workers, size_t count) {
  pthread_t threads[MOST_THREADS];
  size_t started = 1;
  // The host program may flush subnormals or round otherwise. New threads inherit the default too.
  fenv_t hostEnvironment;
  fegetenv(&hostEnvironment);
  fesetenv(FE_DFL_ENV);
  // If a thread cannot start, the others take its share.
  while (started < count &&
         pthread_create(&threads[started], NULL, workInThread, &workers[started]) == 0)
    ++started;
  work(&workers[0], workers[0].run->launch.progress);
  for (size_t i = 1; i < started; ++i)
    pthread_join(threads[i], NULL);
  fesetenv(&hostEnvironment);
}

//===-- Results ---------------------------------------------------------------------------------===

static int compareOutputs(const void *a, const void *b) {
  uint64_t x = ((const FlySimOutput *)a)->cluster, y = ((const FlySimOutput *)b)->cluster;
  return (x > y) - (x < y);
}

static void passOnOutput(FlyArena *arena, FlySimWorker *workers, size_t count) {
  const FlySimRun *run = workers->run;
  FLY_ARRAY(FlySimOutput) outputs = {0};
  for (size_t i = 0; i < count; ++i)
    FLY_FOR_EACH (output, workers[i].outputs)
      if (output->cluster <= run->firstFaultyCluster)
        FLY_PUSH(arena, outputs, *output);
  if (!outputs.count || !run->launch.print)
    return;
  qsort(outputs.items, outputs.count, sizeof *outputs.items, compareOutputs);
  FLY_FOR_EACH (output, outputs)
    run->launch.print(run->launch.userData, flyTextString(&output->text), output->text.length);
}

static void passOn(const FlySimRun *run, FlySeverity severity, const FlySimReport *report,
                   FlyDiagnosticSink sink) {
  flySimDiagnoseAt(sink, severity, run->kernel->sites.items[report->site], report->message);
  if (report->note)
    flySimDiagnoseAt(sink, FLY_NOTE, run->kernel->sites.items[report->otherSite], report->note);
}

// One for each source line, from the first cluster that met it.
static void passOnWarnings(FlyArena *arena, FlySimWorker *workers, size_t count,
                           FlyDiagnosticSink sink) {
  const FlySimRun *run = workers->run;
  const FlySimReport **bySite =
      FLY_NEW_ARRAY(arena, const FlySimReport *, run->kernel->sites.count);
  for (size_t i = 0; i < count; ++i)
    FLY_FOR_EACH (warning, workers[i].warnings)
      if (warning->cluster <= run->firstFaultyCluster &&
          (!bySite[warning->site] || warning->cluster < bySite[warning->site]->cluster))
        bySite[warning->site] = warning;
  FlyMap seen = {0};
  for (size_t site = 0; site < run->kernel->sites.count; ++site) {
    if (!bySite[site])
      continue;
    FlySourceLocation place = flySimLocate(arena, run->kernel->sites.items[site]);
    FlyKey key = {{place.line, place.column, place.file ? strlen(place.file) : site}};
    if (!flyMapGet(&seen, key))
      passOn(run, FLY_WARNING, bySite[site], sink);
    flyMapSet(arena, &seen, key, bySite[site]);
  }
}

static bool conclude(FlyArena *arena, FlySimWorker *workers, size_t count, FlyDiagnosticSink sink) {
  const FlySimRun *run = workers->run;
  passOnOutput(arena, workers, count);
  passOnWarnings(arena, workers, count, sink);
  for (size_t i = 0; i < count; ++i)
    if (workers[i].fault.message && workers[i].fault.cluster == run->firstFaultyCluster) {
      passOn(run, FLY_ERROR, &workers[i].fault, sink);
      return false;
    }
  if (run->launch.progress)
    run->launch.progress(run->launch.userData, volume(run->launch.grid), volume(run->launch.grid));
  if (run->launch.stats)
    flySimStatsAdd(run->launch.stats, workers, count);
  return true;
}

//===-- The launch ------------------------------------------------------------------------------===

static bool refuse(const FlySimRun *run, const char *reason, FlyDiagnosticSink sink) {
  flyDiagnose(sink, FLY_ERROR, (FlySourceLocation){0}, "cannot launch kernel '%s': %s",
              run->kernel->signature.name, reason);
  return false;
}

static bool execute(FlyArena *arena, FlySimRun *run, FlyDiagnosticSink sink) {
  unsigned waveSize = run->chip->waveSize;
  run->wavesPerGroup = flySimAlignUp(volume(run->launch.block), waveSize) / waveSize;
  run->groupsPerCluster = volume(run->launch.cluster);
  run->clusterCount = volume(run->launch.grid) / run->groupsPerCluster;
  run->ldsBytes = run->kernel->dynamicLdsOffset + run->launch.dynamicLdsBytes;
  run->arguments = makeArguments(arena, run);
  run->dispatch = makeDispatchPacket(arena, run);
  if (run->clusterCount == 0)
    return true;

  size_t wanted = countWorkers(run), count = 0;
  FlySimWorker *workers = FLY_NEW_ARRAY(arena, FlySimWorker, wanted);
  while (count < wanted && flySimWorkerInit(&workers[count], run))
    ++count;
  if (count < wanted)
    flySimWorkerRelease(&workers[count]);
  if (count == 0)
    return refuse(run, "the host has too little memory for one workgroup", sink);
  runWorkers(workers, count);
  bool succeeded = conclude(arena, workers, count, sink);
  for (size_t i = 0; i < count; ++i)
    flySimWorkerRelease(&workers[i]);
  return succeeded;
}

bool flySimLaunch(const FlySimKernel *kernel, FlySimMemory *memory, const FlySimLaunch *launch,
                  FlyDiagnosticSink sink) {
  FlySimRun run = {kernel,
                   kernel->module->chip,
                   memory,
                   *launch,
                   .firstFaultyCluster = UINT64_MAX,
                   .atomics = PTHREAD_MUTEX_INITIALIZER};
  if (!run.launch.stepLimit)
    run.launch.stepLimit = FLY_SIM_DEFAULT_STEP_LIMIT;
  for (unsigned axis = 0; axis < 3; ++axis)
    if (!run.launch.cluster[axis])
      run.launch.cluster[axis] = kernel->requiredCluster[axis] ?: 1;

  FlyArena arena = {0};
  const char *problem = checkLaunch(&arena, &run);
  bool succeeded = problem ? refuse(&run, problem, sink) : execute(&arena, &run, sink);
  flyArenaRelease(&arena);
  return succeeded;
}
