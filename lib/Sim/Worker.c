// One thread's share of a launch: the state of a cluster, and the turns that its waves take.
// The order of turns is fixed, so a workgroup behaves the same on every run.

#include "Sim/Machine.h"

#include <stdlib.h>

enum { CACHE_LINE = 64 };

static bool initWave(FlySimWave *wave, FlySimGroup *group, FlySimWorker *worker, unsigned index) {
  const FlySimRun *run = worker->run;
  const FlySimKernel *kernel = run->kernel;
  const unsigned *block = run->launch.block, size = run->chip->waveSize;
  unsigned threadsLeft = block[0] * block[1] * block[2] - index * size;
  size_t registerBytes = 4 * kernel->registerWords + CACHE_LINE;
  *wave = (FlySimWave){aligned_alloc(CACHE_LINE, registerBytes),
                       size,
                       .present = flySimLowBits(threadsLeft < size ? threadsLeft : size),
                       .index = index,
                       .id = flySimIsNvidia(run->chip) ? (unsigned)(wave - worker->waves) : index,
                       .group = group,
                       .worker = worker,
                       .privateMemory = malloc((size_t)size * kernel->privateBytes + 1)};
  if (!wave->registers || !wave->privateMemory)
    return false;
  memset(wave->registers, 0, registerBytes);
  for (size_t i = 0; i < kernel->uniforms.count; ++i) {
    const FlySimUniform *uniform = &kernel->uniforms.items[i];
    uint32_t value = uniform->value;
    if (uniform->isArgument)
      memcpy(&value, run->arguments.host + uniform->value, sizeof value);
    for (size_t lane = 0; lane < size; ++lane)
      wave->registers[uniform->row + lane] = value;
  }
  return true;
}

static bool initGroup(FlySimGroup *group, FlySimWorker *worker, unsigned rank) {
  const FlySimRun *run = worker->run;
  const unsigned *cluster = run->launch.cluster;
  *group = (FlySimGroup){
      .idInCluster = {rank % cluster[0], rank / cluster[0] % cluster[1],
                      rank / cluster[0] / cluster[1]},
      .rank = rank,
      .waves = worker->waves + (size_t)rank * run->wavesPerGroup,
      .lds = malloc(4 * flySimLdsDwords(run)),
      .dwordCells = aligned_alloc(sizeof(FlySimCell), flySimLdsDwords(run) * sizeof(FlySimCell)),
      .byteCells = malloc(4 * flySimLdsDwords(run) * sizeof(FlySimCell)),
  };
  bool ready = group->lds && group->dwordCells && group->byteCells;
  if (run->kernel->ordersSomeWaves) {
    // A mask for each dword, and then two records for each wave.
    group->readers = malloc((1 + 2 * run->wavesPerGroup) * flySimLdsDwords(run) * sizeof(uint64_t));
    if (!group->readers)
      return false;
    group->reads = group->readers + flySimLdsDwords(run);
  }
  for (unsigned i = 0; ready && i < run->wavesPerGroup; ++i)
    ready = initWave(&group->waves[i], group, worker, i);
  return ready;
}

bool flySimWorkerInit(FlySimWorker *worker, FlySimRun *run) {
  const FlySimKernel *kernel = run->kernel;
  *worker = (FlySimWorker){run};
  worker->scratch = FLY_NEW_ARRAY(&worker->arena, uint32_t, kernel->scratchWords);
  worker->warned = FLY_NEW_ARRAY(&worker->arena, bool, kernel->sites.count);
  worker->groups = FLY_NEW_ARRAY(&worker->arena, FlySimGroup, run->groupsPerCluster);
  worker->waves =
      FLY_NEW_ARRAY(&worker->arena, FlySimWave, (size_t)run->groupsPerCluster * run->wavesPerGroup);
  if (run->launch.stats) {
    // Mostly never touched, which calloc makes free.
    worker->siteCounts = calloc(kernel->sites.count + FLY_SIM_SLOT_COUNT, sizeof(FlySimCounts));
    if (!worker->siteCounts)
      return false;
    worker->slotCounts = worker->siteCounts + kernel->sites.count;
    worker->blockRuns = FLY_NEW_ARRAY(&worker->arena, uint64_t, kernel->blockCount);
  }
  for (unsigned rank = 0; rank < run->groupsPerCluster; ++rank)
    if (!initGroup(&worker->groups[rank], worker, rank))
      return false;
  return true;
}

void flySimWorkerRelease(FlySimWorker *worker) {
  for (unsigned rank = 0; rank < worker->run->groupsPerCluster; ++rank) {
    FlySimGroup *group = &worker->groups[rank];
    for (unsigned i = 0; group->waves && i < worker->run->wavesPerGroup; ++i) {
      free(group->waves[i].registers);
      free(group->waves[i].privateMemory);
    }
    free(group->lds);
    free(group->dwordCells);
    free(group->byteCells);
    free(group->readers);
  }
  free(worker->siteCounts);
  flyArenaRelease(&worker->clusterArena);
  flyArenaRelease(&worker->arena);
}

static void startGroup(FlySimGroup *group, const FlySimRun *run, uint64_t cluster) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    unsigned size = run->launch.cluster[axis], count = run->launch.grid[axis] / size;
    group->id[axis] = cluster % count * size + group->idInCluster[axis];
    cluster /= count;
  }
  group->steps = group->arrivals = group->barriersCompleted = group->clusterSignals = 0;
  group->nvidia = NULL;
  memset(group->lds, 0, 4 * flySimLdsDwords(run));
  memset(group->dwordCells, 0, flySimLdsDwords(run) * sizeof(FlySimCell));
  if (group->readers)
    memset(group->readers, 0, flySimLdsDwords(run) * sizeof *group->readers);
  for (unsigned i = 0; i < run->wavesPerGroup; ++i)
    flySimStartWave(&group->waves[i]);
}

static void startCluster(FlySimWorker *worker, uint64_t cluster) {
  flyArenaRelease(&worker->clusterArena);
  worker->cluster = cluster;
  worker->clusterArrivals = worker->clusterBarriersCompleted = 0;
  worker->multicastByKey = (FlyMap){0};
  memset(&worker->multicasts, 0, sizeof worker->multicasts);
  memset(&worker->events, 0, sizeof worker->events);
  worker->nvidia = NULL;
  memset(&worker->messages, 0, sizeof worker->messages);
  for (unsigned rank = 0; rank < worker->run->groupsPerCluster; ++rank)
    startGroup(&worker->groups[rank], worker->run, cluster);
}

// Gives each wave a turn. False once there is no more to do.
static bool runRound(FlySimWorker *worker) {
  const FlySimRun *run = worker->run;
  bool moved = false, unfinished = false;
  for (unsigned rank = 0; rank < run->groupsPerCluster; ++rank)
    for (unsigned i = 0; i < run->wavesPerGroup; ++i) {
      FlySimWave *wave = &worker->groups[rank].waves[i];
      if (wave->state != FLY_SIM_ENDED)
        moved |= flySimRunWave(wave);
      if (worker->fault.message || run->firstFaultyCluster < worker->cluster)
        return false;
      unfinished |= wave->state != FLY_SIM_ENDED;
    }
  if (!unfinished && flySimIsNvidia(run->chip))
    flySimCheckRemoteArrivals(worker);
  else if (!unfinished)
    flySimCheckMulticasts(worker);
  else if (!moved && flySimIsNvidia(run->chip))
    moved = flySimEndNvidiaStall(worker);
  else if (!moved)
    flySimReportDeadlock(worker);
  return unfinished && moved;
}

void flySimRunCluster(FlySimWorker *worker, uint64_t cluster) {
  startCluster(worker, cluster);
  while (runRound(worker)) {
  }
  // Any fault since then may be the work of the garbage that was read.
  if (worker->unwrittenRead.message)
    worker->fault = worker->unwrittenRead;
}
