// The sixteen named barriers of a thread block. One completes when as many threads have arrived as
// they all ask for, and orders the accesses of just those warps.

#include "Sim/Nvidia/Nvidia.h"

enum { NAMED_BARRIERS = 16 };

typedef struct Barrier {
  uint32_t threads;          // that it waits for
  uint64_t arrived, waiting; // warps
  FlySimClocks clocks;
} Barrier;

typedef struct FlySimNvidiaGroup {
  Barrier named[NAMED_BARRIERS];
} FlySimNvidiaGroup;

//===-- Clocks ----------------------------------------------------------------------------------===

static void join(FlySimClocks *into, const FlySimClocks *from) {
  for (size_t i = 0; i < FLY_SIM_MAX_WAVES; ++i)
    into->seen[i] = into->seen[i] > from->seen[i] ? into->seen[i] : from->seen[i];
}

static void release(FlySimWave *wave, FlySimClocks *into) {
  wave->clocks.seen[wave->id] = ++wave->signalled;
  join(into, &wave->clocks);
}

//===-- Named barriers --------------------------------------------------------------------------===

// The operands are the barrier's number and, unless it is for all, a count of threads.
static uint32_t operand(const FlySimWave *wave, const FlySimOp *op, size_t index) {
  return flySimIn(wave, op, index)[flySimFirstLane(wave->lanes)];
}

static Barrier *barrierOf(FlySimWave *wave, const FlySimOp *op) {
  FlySimGroup *group = wave->group;
  if (!group->nvidia)
    group->nvidia = FLY_NEW(&wave->worker->clusterArena, FlySimNvidiaGroup);
  return &group->nvidia->named[operand(wave, op, 0)];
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
  release(wave, &barrier->clocks);
  if ((uint32_t)__builtin_popcountll(barrier->arrived) * FLY_SIM_WARP < threads)
    return;
  for (uint64_t rest = barrier->waiting; rest; rest &= rest - 1)
    join(&wave->group->waves[flySimFirstLane(rest)].clocks, &barrier->clocks);
  *barrier = (Barrier){0};
  if (threads == everyone)
    flySimReportUnwrittenRead(wave);
}

static void runWait(FlySimWave *wave, const FlySimOp *op) {
  if (barrierOf(wave, op)->waiting >> wave->index & 1)
    wave->state = FLY_SIM_BLOCKED;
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

void flySimReportNvidiaDeadlock(FlySimWorker *worker) {
  FlySimWave *wave = worker->groups->waves;
  while (wave->state != FLY_SIM_BLOCKED)
    ++wave;
  reportNamedBarrier(wave);
}

static FlySimRows decodeBarrier(FlySimDecoder *d, FlySimCall call) {
  FlySimRows in = flySimPackedOperands(d, call.value, 0);
  d->kernel->ordersSomeWaves |= in.count > 1;
  flySimEmitEffect(d, runArrival, in, 0)->mode = call.variant;
  if (call.variant)
    flySimEmitEffect(d, runWait, in, 0);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimNvidiaBarrierIntrinsics[] = {
    {"nvvm.barrier.cta.sync.*", FLY_SIM_SM90, decodeBarrier, true},
    {"nvvm.barrier.cta.arrive.*", FLY_SIM_SM90, decodeBarrier, false},
    // Every access takes effect at once, and no fence completes a transfer.
    {"nvvm.@(membar.*|fence.*)", FLY_SIM_SM90, flySimDecodeNothing},
    {"nvvm.@(nanosleep|prefetch*|applypriority.*|griddepcontrol.*)", FLY_SIM_SM90,
     flySimDecodeNothing},
    {0},
};
