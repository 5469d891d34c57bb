// Barriers, waits and fences. Every barrier is a signal and a wait, and barriers are matched by
// their number alone: waves may meet at different instructions, as staggered groups do.

#include "Sim/Decoder.h"

//===-- Barriers --------------------------------------------------------------------------------===

enum { WORKGROUP_BARRIER = -1, CLUSTER_BARRIER = -3 };

bool flySimRequireWholeWave(FlySimWave *wave, const FlySimOp *op) {
  uint64_t missing = wave->present & ~wave->lanes;
  return !missing ||
         flySimFault(wave, op->site, (int)flySimFirstLane(missing),
                     "divergent barrier: only %d of the wave's %d lanes reach it",
                     __builtin_popcountll(wave->lanes), __builtin_popcountll(wave->present));
}

void flySimReportUnwrittenRead(FlySimWave *wave) {
  FlySimWorker *worker = wave->worker;
  if (worker->unwrittenRead.message && worker->unwrittenReader == wave->group) {
    worker->fault = worker->unwrittenRead;
    wave->state = FLY_SIM_ENDED;
  }
}

static void passBarrier(FlySimWave *wave) {
  ++wave->passed;
  for (unsigned i = 0; i < wave->worker->run->wavesPerGroup; ++i)
    wave->clocks.seen[i] = wave->passed;
}

static void runSignal(FlySimWave *wave, const FlySimOp *op) {
  FlySimGroup *group = wave->group;
  FlySimWorker *worker = wave->worker;
  if (!flySimRequireWholeWave(wave, op))
    return;
  if (wave->signalled != wave->passed) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "the wave signals the barrier again without a wait between");
    return;
  }
  flySimCount(wave, op, FLY_SIM_BARRIERS, 1);
  ++wave->signalled;
  if (++group->arrivals < worker->run->wavesPerGroup)
    return;
  group->arrivals = 0;
  ++group->barriersCompleted;
  flySimReportUnwrittenRead(wave);
}

static void runWait(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireWholeWave(wave, op))
    return;
  if (wave->signalled == wave->passed)
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "the wave waits for a barrier that it has not signalled");
  else if (wave->group->barriersCompleted > wave->passed)
    passBarrier(wave);
  else
    wave->state = FLY_SIM_BLOCKED;
}

// With `mode` set only the first wave signals.
static void runClusterSignal(FlySimWave *wave, const FlySimOp *op) {
  FlySimWorker *worker = wave->worker;
  if (op->mode && wave->index != 0)
    return;
  if (wave->group->clusterSignals++ != wave->clusterPassed) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "the workgroup signals the cluster barrier twice; only one of its waves may");
  } else if (++worker->clusterArrivals == worker->run->groupsPerCluster) {
    worker->clusterArrivals = 0;
    ++worker->clusterBarriersCompleted;
  }
}

static void runClusterWait(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireWholeWave(wave, op))
    return;
  if (wave->worker->clusterBarriersCompleted > wave->clusterPassed)
    ++wave->clusterPassed;
  else
    wave->state = FLY_SIM_BLOCKED;
}

void flySimNoteAbsentWave(const FlySimWave *absent) {
  if (absent->state == FLY_SIM_ENDED)
    flySimFaultNote(absent->worker, absent->block->firstSite + absent->block->siteCount - 1,
                    "wave %u ended here", absent->index);
  else
    flySimFaultNote(absent->worker, flySimCurrentOp(absent)->site, "wave %u waits here",
                    absent->index);
}

static void reportWorkgroupBarrier(FlySimWave *waiting) {
  const FlySimWave *absent = waiting->group->waves;
  while (absent->signalled > waiting->passed)
    ++absent;
  flySimFault(waiting, flySimCurrentOp(waiting)->site, FLY_SIM_NO_LANE,
              "unmatched barrier: wave %u never reaches the workgroup's barrier number %u",
              absent->index, waiting->signalled);
  flySimNoteAbsentWave(absent);
}

static void reportClusterBarrier(FlySimWave *waiting) {
  const FlySimGroup *absent = waiting->worker->groups;
  while (absent->clusterSignals > waiting->clusterPassed)
    ++absent;
  flySimFault(
      waiting, flySimCurrentOp(waiting)->site, FLY_SIM_NO_LANE,
      "unmatched barrier: workgroup (%u,%u,%u) never signals the cluster's barrier number %u",
      absent->id[0], absent->id[1], absent->id[2], waiting->clusterPassed + 1);
}

// A workgroup that is stuck by itself also holds up its cluster, so it is the one to report.
void flySimReportDeadlock(FlySimWorker *worker) {
  FlySimWave *atCluster = NULL;
  for (unsigned rank = 0; rank < worker->run->groupsPerCluster; ++rank)
    for (unsigned i = 0; i < worker->run->wavesPerGroup; ++i) {
      FlySimWave *wave = &worker->groups[rank].waves[i];
      if (wave->state == FLY_SIM_BLOCKED && flySimCurrentOp(wave)->run == runWait) {
        reportWorkgroupBarrier(wave);
        return;
      }
      if (wave->state == FLY_SIM_BLOCKED && !atCluster)
        atCluster = wave;
    }
  if (atCluster)
    reportClusterBarrier(atCluster);
}

static FlySimOp *emitStep(FlySimDecoder *d, FlySimHandler *run) {
  return flySimEmitEffect(d, run, (FlySimRows){0}, 0);
}

static FlySimRows decodeBarrier(FlySimDecoder *d, FlySimCall call) {
  emitStep(d, runSignal);
  emitStep(d, runWait);
  if (call.variant) {
    emitStep(d, runClusterSignal)->mode = true;
    emitStep(d, runClusterWait);
  }
  return (FlySimRows){0};
}

static FlySimRows decodeHalfBarrier(FlySimDecoder *d, FlySimCall call) {
  int barrier = (int)LLVMConstIntGetSExtValue(LLVMGetOperand(call.value, 0));
  if (barrier == WORKGROUP_BARRIER)
    emitStep(d, call.variant ? runWait : runSignal);
  else if (barrier == CLUSTER_BARRIER && d->chip->bit == FLY_SIM_GFX1250)
    emitStep(d, call.variant ? runClusterWait : runClusterSignal);
  else
    flySimFail(d, "barrier %d is not modelled on %s", barrier, d->chip->name);
  return (FlySimRows){0};
}

//===-- Waits -----------------------------------------------------------------------------------===

void flySimRunQueueWait(FlySimWave *wave, const FlySimOp *op) {
  FlySimQueue *queue = &wave->queues[op->mode];
  if (queue->issued <= queue->completed + op->bits)
    return;
  bool coversTransfer = queue->lastTransfer > queue->completed;
  queue->completed = queue->issued - op->bits;
  if (!coversTransfer)
    return;
  size_t count = queue->completions.count;
  if (count && queue->completions.items[count - 1].epoch == wave->signalled)
    --queue->completions.count;
  FLY_PUSH(&wave->worker->clusterArena, queue->completions,
           (FlySimCompletion){queue->completed, wave->signalled});
}

static FlySimRows emitWait(FlySimDecoder *d, FlySimQueueKind queue, unsigned count) {
  FlySimOp *op = emitStep(d, flySimRunQueueWait);
  op->mode = queue;
  op->bits = count;
  return (FlySimRows){0};
}

static FlySimRows decodeWait(FlySimDecoder *d, FlySimCall call) {
  return emitWait(d, call.variant, flySimImmediate(call.value, 0));
}

static FlySimRows decodeCombinedWait(FlySimDecoder *d, FlySimCall call) {
  enum { NO_WAIT = 63 };
  uint64_t fields = flySimImmediate(call.value, 0);
  unsigned vmcnt = (fields & 15) | (fields >> 14 & 3) << 4;
  return vmcnt == NO_WAIT ? (FlySimRows){0} : emitWait(d, FLY_SIM_VMCNT, vmcnt);
}

// The back end puts in the waits that results in registers need.
static FlySimRows decodeRegisterWait(FlySimDecoder *d, FlySimCall call) {
  (void)d, (void)call;
  return (FlySimRows){0};
}

//===-- Fences ----------------------------------------------------------------------------------===

// Memory model annotations are a pair of strings, or a list of such pairs.
static bool mentions(FlySimDecoder *d, LLVMValueRef node, const char *word, unsigned depth) {
  unsigned length;
  const char *text = node ? LLVMGetMDString(node, &length) : NULL;
  if (text)
    return length == strlen(word) && memcmp(text, word, length) == 0;
  if (!LLVMIsAMDNode(node) || depth == 2)
    return false;
  unsigned count = LLVMGetMDNodeNumOperands(node);
  LLVMValueRef *operands = FLY_NEW_ARRAY(d->arena, LLVMValueRef, count);
  LLVMGetMDNodeOperands(node, operands);
  for (unsigned i = 0; i < count; ++i)
    if (mentions(d, operands[i], word, depth + 1))
      return true;
  return false;
}

static bool hasScope(FlySimDecoder *d, LLVMValueRef fence, const char *name) {
  const char *oneSpace = flyFormat(d->arena, "%s-one-as", name);
  unsigned scope = LLVMGetAtomicSyncScopeID(fence);
  return scope == LLVMGetSyncScopeID(d->module->context, name, strlen(name)) ||
         scope == LLVMGetSyncScopeID(d->module->context, oneSpace, strlen(oneSpace));
}

// On gfx942 and gfx950 the back end drains vmcnt at a release that orders LDS for the workgroup. No
// fence waits for the transfers of gfx1250.
FlySimRows flySimDecodeFence(FlySimDecoder *d, LLVMValueRef fence) {
  LLVMValueRef spaces =
      LLVMGetMetadata(fence, LLVMGetMDKindIDInContext(d->module->context, "mmra", strlen("mmra")));
  bool ordersLds = mentions(d, spaces, "local", 0) || !mentions(d, spaces, "global", 0);
  if (d->chip->bit & FLY_SIM_GFX9 && ordersLds &&
      LLVMGetOrdering(fence) != LLVMAtomicOrderingAcquire && !hasScope(d, fence, "singlethread") &&
      !hasScope(d, fence, "wavefront"))
    emitWait(d, FLY_SIM_VMCNT, 0);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimSyncIntrinsics[] = {
    {"amdgcn.s.barrier", FLY_SIM_ANY_CHIP, decodeBarrier, false},
    {"amdgcn.s.cluster.barrier", FLY_SIM_GFX1250, decodeBarrier, true},
    {"amdgcn.s.barrier.signal", FLY_SIM_GFX12, decodeHalfBarrier, false},
    {"amdgcn.s.barrier.wait", FLY_SIM_GFX12, decodeHalfBarrier, true},
    {"amdgcn.s.waitcnt", FLY_SIM_GFX9, decodeCombinedWait},
    {"amdgcn.s.waitcnt", FLY_SIM_GFX1100 | FLY_SIM_GFX1201, decodeRegisterWait},
    {"amdgcn.s.wait.@(load|store|ds|km)cnt", FLY_SIM_GFX12, decodeRegisterWait},
    {"amdgcn.s.wait.asynccnt", FLY_SIM_GFX1250, decodeWait, FLY_SIM_ASYNCCNT},
    {"amdgcn.s.wait.tensorcnt", FLY_SIM_GFX1250, decodeWait, FLY_SIM_TENSORCNT},
    {0},
};
