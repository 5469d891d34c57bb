// The sixteen named barriers of a thread block, the barrier of a cluster, and fences. A named
// barrier completes when as many threads have arrived as they all ask for, and orders just those
// warps.

#include "Sim/Nvidia/Nvidia.h"

enum { NAMED_BARRIERS = 16 };

typedef struct FlySimNamedBarrier {
  uint32_t threads;          // that it waits for
  uint64_t arrived, waiting; // warps
  FlySimClocks clocks;
} Barrier;

//===-- Named barriers --------------------------------------------------------------------------===

// The operands are the barrier's number and, unless it is for all, a count of threads.
static uint32_t operand(const FlySimWave *wave, const FlySimOp *op, size_t index) {
  return flySimIn(wave, op, index)[flySimFirstLane(wave->lanes)];
}

static Barrier *barrierOf(FlySimWave *wave, const FlySimOp *op) {
  FlySimNvidiaGroup *group = flySimNvidiaGroup(wave->worker, wave->group);
  if (!group->barriers)
    group->barriers = FLY_NEW_ARRAY(&wave->worker->clusterArena, Barrier, NAMED_BARRIERS);
  return &group->barriers[operand(wave, op, 0)];
}

static bool checkArrival(FlySimWave *wave, const FlySimOp *op, uint32_t threads) {
  uint32_t number = operand(wave, op, 0);
  if (number >= NAMED_BARRIERS)
    return flySimFault(wave, op->site, FLY_SIM_NO_LANE, "there is no barrier %u, only 0 to %d",
                       number, NAMED_BARRIERS - 1);
  if (!threads || threads % FLY_SIM_WARP)
    return flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                       "a barrier's count of threads must be a positive multiple of 32, not %u",
                       threads);
  const Barrier *barrier = barrierOf(wave, op);
  if (barrier->arrived >> wave->index & 1)
    return flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                       "the wave arrives at barrier %u again before that has completed", number);
  if (barrier->arrived && barrier->threads != threads)
    return flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                       "barrier %u is for %u threads here, but for %u in wave %u", number, threads,
                       barrier->threads, flySimFirstLane(barrier->arrived));
  return true;
}

// `mode` says whether the warp goes on to wait.
static void runArrival(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t everyone = wave->worker->run->wavesPerGroup * FLY_SIM_WARP;
  const uint32_t threads = op->inCount > 1 ? operand(wave, op, 1) : everyone;
  if (!flySimRequireWholeWave(wave, op) ||
      !flySimRequireUniform(wave, op, 0, op->inCount, "a barrier's number and count") ||
      !checkArrival(wave, op, threads))
    return;
  flySimCount(wave, op, FLY_SIM_BARRIERS, 1);
  Barrier *barrier = barrierOf(wave, op);
  barrier->threads = threads;
  barrier->arrived |= flySimLaneBit(wave->index);
  barrier->waiting |= (uint64_t)op->mode << wave->index;
  flySimRelease(wave, &barrier->clocks);
  if ((uint32_t)__builtin_popcountll(barrier->arrived) * FLY_SIM_WARP < threads)
    return;
  for (uint64_t rest = barrier->waiting; rest; rest &= rest - 1)
    flySimAcquire(&wave->group->waves[flySimFirstLane(rest)], &barrier->clocks);
  *barrier = (Barrier){0};
  if (threads == everyone)
    flySimReportUnwrittenRead(wave);
}

static void reportNamedBarrier(FlySimWave *waiting) {
  const FlySimOp *op = flySimCurrentOp(waiting);
  const Barrier *barrier = barrierOf(waiting, op);
  flySimFault(waiting, op->site, FLY_SIM_NO_LANE,
              "unmatched barrier: barrier %u waits for %u threads, but only %d reach it",
              operand(waiting, op, 0), barrier->threads,
              __builtin_popcountll(barrier->arrived) * FLY_SIM_WARP);
  if (barrier->threads == waiting->worker->run->wavesPerGroup * FLY_SIM_WARP)
    flySimNoteAbsentWave(&waiting->group->waves[flySimFirstLane(~barrier->arrived)]);
}

static void runWait(FlySimWave *wave, const FlySimOp *op) {
  if (barrierOf(wave, op)->waiting >> wave->index & 1)
    flySimBlock(wave, (FlySimStall){reportNamedBarrier, .likelihood = FLY_SIM_AT_NAMED_BARRIER});
}

static FlySimRows decodeBarrier(FlySimDecoder *d, FlySimCall call) {
  FlySimRows in = flySimPackedOperands(d, call.value, 0);
  d->kernel->ordersSomeWaves |= in.count > 1;
  flySimEmitEffect(d, runArrival, in, 0)->mode = call.variant;
  if (call.variant)
    flySimEmitEffect(d, runWait, in, 0);
  return (FlySimRows){0};
}

//===-- The cluster's barrier -------------------------------------------------------------------===

static void runClusterArrival(FlySimWave *wave, const FlySimOp *op) {
  const FlySimRun *run = wave->worker->run;
  FlySimNvidiaCluster *cluster = flySimNvidiaCluster(wave->worker);
  if (!flySimRequireWholeWave(wave, op))
    return;
  if (cluster->unanswered >> wave->id & 1) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "the wave arrives at the cluster's barrier again without a wait between");
    return;
  }
  flySimCount(wave, op, FLY_SIM_BARRIERS, 1);
  cluster->arrived |= flySimLaneBit(wave->id);
  cluster->unanswered |= flySimLaneBit(wave->id);
  flySimRelease(wave, &cluster->arriving);
  if (cluster->arrived == flySimLowBits(run->wavesPerGroup * run->groupsPerCluster)) {
    cluster->arrived = 0;
    cluster->completed = cluster->arriving;
  }
}

static void reportClusterBarrier(FlySimWave *waiting) {
  const FlySimWave *absent =
      &waiting->worker->waves[flySimFirstLane(~waiting->worker->nvidia->arrived)];
  const unsigned *id = absent->group->id;
  flySimFault(
      waiting, flySimCurrentOp(waiting)->site, FLY_SIM_NO_LANE,
      "unmatched barrier: wave %u of workgroup (%u,%u,%u) never reaches the cluster's barrier",
      absent->index, id[0], id[1], id[2]);
  flySimNoteAbsentWave(absent);
}

static void runClusterWait(FlySimWave *wave, const FlySimOp *op) {
  FlySimNvidiaCluster *cluster = flySimNvidiaCluster(wave->worker);
  if (!flySimRequireWholeWave(wave, op))
    return;
  if (!(cluster->unanswered >> wave->id & 1)) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "the wave waits for the cluster's barrier, at which it has not arrived");
  } else if (cluster->arrived >> wave->id & 1) {
    flySimBlock(wave,
                (FlySimStall){reportClusterBarrier, .likelihood = FLY_SIM_AT_CLUSTER_BARRIER});
  } else {
    cluster->unanswered &= ~flySimLaneBit(wave->id);
    flySimAcquire(wave, &cluster->completed);
  }
}

static FlySimRows decodeClusterBarrier(FlySimDecoder *d, FlySimCall call) {
  d->kernel->ordersSomeWaves = true;
  flySimEmitEffect(d, call.variant ? runClusterWait : runClusterArrival, (FlySimRows){0}, 0);
  return (FlySimRows){0};
}

//===-- Fences ----------------------------------------------------------------------------------===

static void runProxyFence(FlySimWave *wave, const FlySimOp *op) {
  (void)op;
  flySimRelease(wave, &wave->clocks);
  memcpy(wave->clocks.fenced, wave->clocks.seen, sizeof wave->clocks.fenced);
}

// Every access takes effect at once, and no fence completes a transfer. So only those matter that
// show writes to LDS to the asynchronous proxy.
static FlySimRows emitFence(FlySimDecoder *d, const char *name) {
  if (strstr(name, "fence.proxy.async") && !flySimHasModifier(name, "global")) {
    d->kernel->ordersSomeWaves = true;
    flySimEmitEffect(d, runProxyFence, (FlySimRows){0}, 0);
  }
  return (FlySimRows){0};
}

static FlySimRows decodeFence(FlySimDecoder *d, FlySimCall call) { return emitFence(d, call.name); }
static FlySimRows decodeFenceStatement(FlySimDecoder *d, FlySimStatement s) {
  return emitFence(d, s.name);
}

const FlySimIntrinsic flySimNvidiaBarrierIntrinsics[] = {
    {"nvvm.barrier.cta.sync.*", FLY_SIM_SM90, decodeBarrier, true},
    {"nvvm.barrier.cta.arrive.*", FLY_SIM_SM90, decodeBarrier, false},
    {"nvvm.barrier.cluster.arrive*", FLY_SIM_SM90, decodeClusterBarrier, false},
    {"nvvm.barrier.cluster.wait*", FLY_SIM_SM90, decodeClusterBarrier, true},
    {"nvvm.@(membar.*|fence.*)", FLY_SIM_SM90, decodeFence},
    {"nvvm.@(nanosleep|prefetch*|applypriority.*|griddepcontrol.*)", FLY_SIM_SM90,
     flySimDecodeNothing},
    {0},
};

const FlySimInstruction flySimBarrierInstructions[] = {
    {"@(membar|fence).*", false, 0, 2, decodeFenceStatement},
    {0},
};
