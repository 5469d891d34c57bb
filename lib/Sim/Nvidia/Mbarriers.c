// Barriers in LDS. A phase of one completes when all its arrivals have come, and as many bytes of
// bulk loads as those announced. The state lives outside LDS, whose 8 bytes hold only its number.

#include "Sim/Nvidia/Nvidia.h"

#include <inttypes.h>

enum { BYTES = 8, LARGEST_COUNT = (1 << 20) - 1, MARK = 0x6D626172 };

struct FlySimMbarrier {
  FlySimGroup *group;
  uint32_t offset;
  uint32_t phase, expected, pending; // phases completed; arrivals
  int64_t bytes;                     // announced, less those that came
  FlySimClocks arriving, completed;
  FlySimEvent *loading, *loaded; // of this phase if it has loads; of the last that had
};

// The operands are the address and a number.
enum { ADDRESS, NUMBER };

//===-- Finding one -----------------------------------------------------------------------------===

static bool beginAccess(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op, size_t lane,
                        uint32_t address) {
  const unsigned target = address >> FLY_SIM_RANK_SHIFT;
  access->op = op;
  access->form =
      (FlySimAccessForm){FLY_SIM_LDS, BYTES, BYTES, .target = target, .isUncounted = true};
  access->lanes = flySimLaneBit(lane);
  access->address[lane] = address & flySimLowBits(FLY_SIM_RANK_SHIFT);
  return target <= wave->worker->run->groupsPerCluster ||
         flySimFault(wave, op->site, (int)lane,
                     "out of bounds: the LDS address 0x%x is in no workgroup of the cluster",
                     address);
}

// To the race checker each use is an atomic read of what `init` wrote.
FlySimMbarrier *flySimFindMbarrier(FlySimWave *wave, const FlySimOp *op, size_t lane,
                                   uint32_t address) {
  FlySimWorker *worker = wave->worker;
  FlySimAccess access;
  if (!beginAccess(wave, &access, op, lane, address))
    return NULL;
  access.form.isAtomic = true;
  FlySimReport earlier = worker->unwrittenRead;
  if (!flySimResolve(wave, &access, FLY_SIM_READ))
    return NULL;
  const FlySimNvidiaCluster *cluster = flySimNvidiaCluster(worker);
  const FlySimGroup *group = flySimGroupOf(wave, &access.form);
  uint32_t words[2], offset = access.host[lane] - group->lds;
  memcpy(words, access.host[lane], sizeof words);
  FlySimMbarrier *barrier = words[0] == MARK && words[1] < cluster->mbarriers.count
                                ? cluster->mbarriers.items[words[1]]
                                : NULL;
  if (barrier && barrier->group == group && barrier->offset == offset)
    return barrier;
  worker->unwrittenRead = earlier;
  flySimFault(wave, op->site, (int)lane, "uninitialised mbarrier: %s holds none%s",
              flySimDescribeLds(worker, offset),
              group == wave->group ? "" : " in the other workgroup");
  return NULL;
}

static FlySimMbarrier *findOwn(FlySimWave *wave, const FlySimOp *op, size_t lane) {
  FlySimMbarrier *barrier = flySimFindMbarrier(wave, op, lane, flySimIn(wave, op, ADDRESS)[lane]);
  if (!barrier || barrier->group == wave->group)
    return barrier;
  flySimFault(wave, op->site, (int)lane,
              "this instruction cannot reach another workgroup's mbarrier");
  return NULL;
}

static bool store(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op, size_t lane,
                  uint32_t mark) {
  access->data[lane][0] = mark;
  access->data[lane][1] = (uint32_t)flySimNvidiaCluster(wave->worker)->mbarriers.count;
  return beginAccess(wave, access, op, lane, flySimIn(wave, op, ADDRESS)[lane]) &&
         flySimWrite(wave, access);
}

static bool checkCount(FlySimWave *wave, const FlySimOp *op, size_t lane, uint32_t least,
                       const char *what) {
  uint32_t count = flySimIn(wave, op, NUMBER)[lane];
  return (count >= least && count <= LARGEST_COUNT) ||
         flySimFault(wave, op->site, (int)lane, "an mbarrier counts from %u to %d %s, not %u",
                     least, LARGEST_COUNT, what, count);
}

static void runInit(FlySimWave *wave, const FlySimOp *op) {
  FlySimWorker *worker = wave->worker;
  FLY_SIM_EACH_LANE (wave->lanes) {
    FlySimAccess access;
    if (!checkCount(wave, op, lane, 1, "arrivals") || !store(wave, &access, op, lane, MARK))
      return;
    FlySimMbarrier *barrier = FLY_NEW(&worker->clusterArena, FlySimMbarrier);
    barrier->group = flySimGroupOf(wave, &access.form);
    barrier->offset = access.host[lane] - barrier->group->lds;
    barrier->expected = barrier->pending = flySimIn(wave, op, NUMBER)[lane];
    FLY_PUSH(&worker->clusterArena, worker->nvidia->mbarriers, barrier);
    // So that an endless loop ends before the host's memory does.
    if (!flySimSpendSteps(wave, op->site, sizeof *barrier))
      return;
  }
}

static void runInvalidate(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  FLY_SIM_EACH_LANE (wave->lanes)
    if (!store(wave, &access, op, lane, 0))
      return;
}

//===-- Arrivals --------------------------------------------------------------------------------===

static void advance(FlySimWorker *worker, FlySimMbarrier *barrier) {
  worker->nvidia->timeouts = 0;
  if (barrier->pending || barrier->bytes)
    return;
  ++barrier->phase;
  barrier->pending = barrier->expected;
  barrier->completed = barrier->arriving;
  barrier->loaded = barrier->loading ?: barrier->loaded;
  barrier->loading = NULL;
}

const FlySimEvent *flySimPhaseEvent(FlySimWorker *worker, FlySimMbarrier *barrier) {
  if (!barrier->loading)
    barrier->loading = flySimNewEvent(worker, barrier->loaded);
  return barrier->loading;
}

void flySimCompleteBytes(FlySimWorker *worker, FlySimMbarrier *barrier, uint32_t bytes) {
  barrier->bytes -= bytes;
  advance(worker, barrier);
}

// In `mode`. With ANNOUNCES the number is of bytes, and there is at most one arrival.
enum { ARRIVES = 1, ANNOUNCES = 2, DROPS = 4 };

static bool arrive(FlySimWave *wave, const FlySimOp *op, size_t lane, FlySimMbarrier *barrier) {
  const uint32_t count = op->mode & ANNOUNCES ? 1 : flySimIn(wave, op, NUMBER)[lane];
  if (count > barrier->pending)
    return flySimFault(wave, op->site, (int)lane,
                       "too many arrivals: %u at the mbarrier at %s, whose phase %u lacks %u",
                       count, flySimDescribeLds(wave->worker, barrier->offset), barrier->phase,
                       barrier->pending);
  barrier->pending -= count;
  barrier->expected -= op->mode & DROPS ? count : 0;
  flySimRelease(wave, &barrier->arriving);
  if (barrier->group != wave->group) {
    FlySimNvidiaGroup *target = flySimNvidiaGroup(wave->worker, barrier->group);
    target->remoteArrivals[wave->id].signalled = wave->signalled;
    target->remoteArrivals[wave->id].site = op->site;
  }
  return true;
}

// The result is the state that a wait can take: here, the number of the phase.
static void runArrive(FlySimWave *wave, const FlySimOp *op) {
  const bool announces = op->mode & ANNOUNCES;
  flySimCount(wave, op, FLY_SIM_BARRIERS, op->mode & ARRIVES);
  FLY_SIM_EACH_LANE (wave->lanes) {
    FlySimMbarrier *barrier = flySimFindMbarrier(wave, op, lane, flySimIn(wave, op, ADDRESS)[lane]);
    if (!barrier || !checkCount(wave, op, lane, !announces, announces ? "bytes" : "arrivals") ||
        (op->mode & ARRIVES && !arrive(wave, op, lane, barrier)))
      return;
    flySimOut(wave, op, 0)[lane] = barrier->phase;
    barrier->bytes += announces ? flySimIn(wave, op, NUMBER)[lane] : 0;
    advance(wave->worker, barrier);
  }
}

static bool hasSeen(const FlySimWorker *worker, const FlySimGroup *group, size_t id,
                    uint32_t signalled) {
  for (unsigned i = 0; i < worker->run->wavesPerGroup; ++i)
    if (group->waves[i].clocks.seen[id] >= signalled)
      return true;
  return false;
}

void flySimCheckRemoteArrivals(FlySimWorker *worker) {
  for (const FlySimGroup *group = worker->groups;
       group != worker->groups + worker->run->groupsPerCluster; ++group)
    for (size_t id = 0; group->nvidia && id < FLY_SIM_MAX_WAVES; ++id)
      if (!hasSeen(worker, group, id, group->nvidia->remoteArrivals[id].signalled)) {
        flySimFault(
            &worker->waves[id], group->nvidia->remoteArrivals[id].site, FLY_SIM_NO_LANE,
            "missing wait: workgroup (%u,%u,%u) can end before this arrival reaches its mbarrier",
            group->id[0], group->id[1], group->id[2]);
        return;
      }
}

//===-- Waits -----------------------------------------------------------------------------------===

static void reportWait(FlySimWave *wave) {
  const FlySimMbarrier *barrier = wave->stall.awaited;
  FlyText lack = {&wave->worker->arena};
  flyTextFormat(&lack, "it lacks %u of %u arrivals", barrier->pending, barrier->expected);
  if (barrier->bytes > 0)
    flyTextFormat(&lack, ", and %" PRId64 " bytes", barrier->bytes);
  if (barrier->bytes < 0)
    flyTextFormat(&lack, ", and has %" PRId64 " bytes more than were announced", -barrier->bytes);
  flySimFault(wave, flySimCurrentOp(wave)->site, FLY_SIM_NO_LANE,
              "deadlock: phase %u of the mbarrier at %s never completes: %s", barrier->phase,
              flySimDescribeLds(wave->worker, barrier->offset), flyTextString(&lack));
}

// Only the lowest bit of the number counts, be it a parity or a state. `mode` says whether the wait
// can end with the result false.
static void runWait(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *addresses = flySimIn(wave, op, ADDRESS);
  FlySimMbarrier *barriers[FLY_SIM_WARP], *barrier = NULL;
  uint32_t *isOver = flySimOut(wave, op, 0), address = 0;
  FLY_SIM_EACH_LANE (wave->lanes) {
    if (!barrier || addresses[lane] != address)
      barrier = findOwn(wave, op, lane);
    if (!barrier)
      return;
    address = addresses[lane];
    barriers[lane] = barrier;
    isOver[lane] = (barrier->phase ^ flySimIn(wave, op, NUMBER)[lane]) & 1;
    if (!isOver[lane] && !wave->stall.timesOut) {
      bool isStarted = barrier->bytes || barrier->pending < barrier->expected;
      flySimBlock(wave,
                  (FlySimStall){reportWait, barrier, FLY_SIM_AT_MBARRIER + isStarted, op->mode});
      return;
    }
  }
  wave->stall.timesOut = false;
  barrier = NULL;
  FLY_SIM_EACH_LANE (wave->lanes)
    if (isOver[lane] && barriers[lane] != barrier) {
      barrier = barriers[lane];
      flySimAcquire(wave, &barrier->completed);
      flySimObserve(wave, barrier->loaded);
    }
}

// The operands are an address in LDS and the rank of a workgroup.
static void runMapAddress(FlySimWave *wave, const FlySimOp *op) {
  const unsigned groups = wave->worker->run->groupsPerCluster;
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint32_t rank = flySimIn(wave, op, NUMBER)[lane];
    if (rank >= groups) {
      flySimFault(wave, op->site, (int)lane, "mapa names workgroup %u of a cluster of %u", rank,
                  groups);
      return;
    }
    flySimOut(wave, op, 0)[lane] =
        (flySimIn(wave, op, ADDRESS)[lane] & flySimLowBits(FLY_SIM_RANK_SHIFT)) |
        (rank + 1) << FLY_SIM_RANK_SHIFT;
  }
}

//===-- Decoding --------------------------------------------------------------------------------===

// A variant is one of these, or the mode of an arrival.
enum { INIT = 8, INVALIDATE, POLL, SPIN };

// Returns a result of 64 bits.
static FlySimRows emit(FlySimDecoder *d, unsigned variant, FlySimRow address, FlySimRow number) {
  FlySimHandler *run = variant < INIT          ? runArrive
                       : variant == INIT       ? runInit
                       : variant == INVALIDATE ? runInvalidate
                                               : runWait;
  d->kernel->ordersSomeWaves = true;
  FlySimOp *op = flySimEmitEffect(d, run, FLY_SIM_ROWS(address, number), 1);
  op->mode = variant < INIT ? variant : variant == POLL;
  return flySimResize(d, flySimResults(op), 32, 64, false);
}

static FlySimRows decodeCall(FlySimDecoder *d, FlySimCall call) {
  FlySimRow number = LLVMGetNumArgOperands(call.value) > 1 ? flySimOperand(d, call.value, 1).at[0]
                                                           : flySimWord(d, 1);
  FlySimRows result = emit(d, call.variant, flySimSharedOperand(d, call.value, 0), number);
  return flySimSlice(result, 0, flySimRowCount(d, LLVMTypeOf(call.value)));
}

static FlySimRows decodeStatement(FlySimDecoder *d, FlySimStatement s) {
  FlySimRow number = flySimSourceCount(s) > 1 ? flySimSource(s, 1) : flySimWord(d, 1);
  FlySimRows result = emit(d, s.repeats ? SPIN : s.variant, flySimSource(s, 0), number);
  return flySimSlice(result, 0, s.results.count ? 2 : 0);
}

static FlySimRows decodeMapAddress(FlySimDecoder *d, FlySimCall call) {
  FlySimRows in =
      FLY_SIM_ROWS(flySimSharedOperand(d, call.value, 0), flySimOperand(d, call.value, 1).at[0]);
  return flySimWidenAddress(d, flySimCompute(d, runMapAddress, in, 0), flySimSpaceOf(call.value));
}

static FlySimRows decodeMapStatement(FlySimDecoder *d, FlySimStatement s) {
  FlySimRows in = FLY_SIM_ROWS(flySimSource(s, 0), flySimSource(s, 1));
  return flySimOneRow(d, flySimCompute(d, runMapAddress, in, 0));
}

#define SCOPED "?(.relaxed)?(.shared|.scope.*)"

const FlySimIntrinsic flySimNvidiaMbarrierIntrinsics[] = {
    {"nvvm.mbarrier.init" SCOPED, FLY_SIM_SM90, decodeCall, INIT},
    {"nvvm.mbarrier.inval" SCOPED, FLY_SIM_SM90, decodeCall, INVALIDATE},
    {"nvvm.mbarrier.arrive" SCOPED, FLY_SIM_SM90, decodeCall, ARRIVES},
    {"nvvm.mbarrier.arrive.drop" SCOPED, FLY_SIM_SM90, decodeCall, ARRIVES | DROPS},
    {"nvvm.mbarrier.arrive.expect.tx" SCOPED, FLY_SIM_SM90, decodeCall, ARRIVES | ANNOUNCES},
    {"nvvm.mbarrier.expect.tx" SCOPED, FLY_SIM_SM90, decodeCall, ANNOUNCES},
    {"nvvm.mbarrier.@(test|try).wait*", FLY_SIM_SM90, decodeCall, POLL},
    {"nvvm.mapa.shared.cluster", FLY_SIM_SM90, decodeMapAddress},
    {0},
};

#define QUALIFIED                                                                                  \
  "*(.release|.acquire|.relaxed|.cta|.cluster|.shared|.shared::cta|.shared::cluster).b64"

const FlySimInstruction flySimMbarrierInstructions[] = {
    {"mapa.shared::cluster.u32", true, 2, 2, decodeMapStatement},
    {"mbarrier.init" QUALIFIED, false, 2, 2, decodeStatement, INIT},
    {"mbarrier.inval" QUALIFIED, false, 1, 1, decodeStatement, INVALIDATE},
    {"mbarrier.arrive" QUALIFIED, true, 1, 2, decodeStatement, ARRIVES},
    {"mbarrier.arrive.expect_tx" QUALIFIED, true, 2, 2, decodeStatement, ARRIVES | ANNOUNCES},
    {"mbarrier.expect_tx" QUALIFIED, false, 2, 2, decodeStatement, ANNOUNCES},
    {"mbarrier.@(test|try)_wait?(.parity)" QUALIFIED, true, 2, 3, decodeStatement, POLL},
    {0},
};
