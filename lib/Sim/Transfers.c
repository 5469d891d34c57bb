// Loads straight into LDS, stores straight from it, and multicast. The bytes move at once, and
// Races.c reports whatever touches them before a wait has covered the transfer.

#include "Sim/Decoder.h"

#include <stdlib.h>

//===-- Multicast -------------------------------------------------------------------------------===

// Each workgroup of a mask asks for the load, and gets it in its own LDS. The chip only merges the
// requests, so they must be the same.
typedef struct FlySimMulticast {
  uint32_t mask, site;
  FlySimWave *first; // to ask
  uint64_t requests[16];
} FlySimMulticast;

bool flySimJoinMulticast(FlySimWave *wave, const FlySimOp *op, uint32_t mask, uint64_t key,
                         FlySimAccessForm *form) {
  FlySimWorker *worker = wave->worker;
  unsigned rank = wave->group->rank, groups = worker->run->groupsPerCluster;
  if (mask == 0)
    return true;
  if (mask >> groups || !(mask >> rank & 1))
    return flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                       "the multicast mask 0x%x must name this workgroup, number %u, and no more "
                       "than the %u of its cluster",
                       mask, rank, groups);
  FlySimMulticast *multicast = flyMapGet(&worker->multicastByKey, (FlyKey){{key, mask}});
  if (!multicast) {
    multicast = FLY_NEW(&worker->clusterArena, FlySimMulticast);
    *multicast = (FlySimMulticast){mask, op->site, wave};
    flyMapSet(&worker->clusterArena, &worker->multicastByKey, (FlyKey){{key, mask}}, multicast);
    FLY_PUSH(&worker->clusterArena, worker->multicasts, multicast);
  }
  ++multicast->requests[rank];
  form->isShared = rank != flySimFirstLane(mask);
  return true;
}

void flySimCheckMulticasts(FlySimWorker *worker) {
  FLY_FOR_EACH (item, worker->multicasts) {
    const FlySimMulticast *multicast = *item;
    for (unsigned rank = 0; rank < FLY_COUNT(multicast->requests); ++rank)
      if (multicast->mask >> rank & 1 &&
          multicast->requests[rank] != multicast->requests[multicast->first->group->rank]) {
        flySimFault(multicast->first, multicast->site, FLY_SIM_NO_LANE,
                    "the multicast mask 0x%x names workgroup %u of the cluster, which does not "
                    "ask for the same load",
                    multicast->mask, rank);
        return;
      }
  }
}

static FlySimAccessForm ldsForm(unsigned bytes, FlySimQueueKind queue) {
  return (FlySimAccessForm){FLY_SIM_LDS, bytes, 1, .isTransfer = true, .queue = queue};
}

//===-- gfx942 and gfx950 -----------------------------------------------------------------------===

// The last operand is the LDS base, `bits` the size in bytes and `mode` the immediate offset.
static void scatterToLds(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op) {
  if (!flySimRequireUniform(wave, op, op->inCount - 1, 1, "the LDS address of a load to LDS"))
    return;
  flySimBeginAccess(wave, access, op, ldsForm(op->bits < 4 ? 4 : op->bits, FLY_SIM_VMCNT),
                    op->inCount - 1, (int32_t)op->mode);
  FLY_SIM_EACH_LANE (wave->lanes)
    access->address[lane] += lane * (op->bits <= 4 ? 4 : 16);
  flySimWrite(wave, access);
}

static void runBufferToLds(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  if (flySimReadBuffer(wave, &access, op, op->bits, op->mode))
    scatterToLds(wave, &access, op);
}

static void runGlobalToLds(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  flySimBeginAccess(wave, &access, op, (FlySimAccessForm){FLY_SIM_GLOBAL, op->bits, 1}, 0,
                    (int32_t)op->mode);
  if (flySimRead(wave, &access))
    scatterToLds(wave, &access, op);
}

static FlySimRows decodeLoadToLds(FlySimDecoder *d, FlySimCall call) {
  bool fromBuffer = call.variant;
  unsigned bytes = flySimImmediate(call.value, 2);
  bool isWide = bytes == 12 || bytes == 16;
  if (bytes != 1 && bytes != 2 && bytes != 4 && !(isWide && d->chip->bit == FLY_SIM_GFX950))
    return flySimFail(d, "%s has no load to LDS of %u bytes", d->chip->name, bytes);
  FlySimRows source =
      fromBuffer ? flySimBufferOperands(d, call.value, 0, 3) : flySimOperand(d, call.value, 0);
  if (!fromBuffer && source.count != 2)
    return flySimFail(d, "a load to LDS from address space %d is not modelled",
                      flySimSpaceOf(LLVMGetOperand(call.value, 0)));
  FlySimOp *op = flySimEmitEffect(d, fromBuffer ? runBufferToLds : runGlobalToLds,
                                  flySimJoin(d, source, flySimOperand(d, call.value, 1)), 0);
  op->bits = bytes;
  op->mode = flySimImmediate(call.value, fromBuffer ? 5 : 3);
  return (FlySimRows){0};
}

//===-- gfx1250 ---------------------------------------------------------------------------------===

// `bits` is the size in bytes and `mode` the immediate offset.
enum { GLOBAL_POINTER = 0, LDS_POINTER = 2, MASK };

static void runAsyncLoad(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  flySimBeginAccess(wave, &access, op, (FlySimAccessForm){FLY_SIM_GLOBAL, op->bits, 1},
                    GLOBAL_POINTER, (int32_t)op->mode);
  uint32_t mask = flySimIn(wave, op, MASK)[flySimFirstLane(wave->lanes)] & 0xFFFF;
  uint64_t key = op->bits;
  FLY_SIM_EACH_LANE (mask ? wave->lanes : 0)
    key = (key ^ access.address[lane]) * 0x9E3779B97F4A7C15u;
  if (!flySimJoinMulticast(wave, op, mask, key, &access.form) || !flySimRead(wave, &access))
    return;
  ++wave->queues[FLY_SIM_ASYNCCNT].issued;
  flySimBeginAccess(wave, &access, op, ldsForm(op->bits, FLY_SIM_ASYNCCNT), LDS_POINTER,
                    (int32_t)op->mode);
  flySimWrite(wave, &access);
}

static void runAsyncStore(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  ++wave->queues[FLY_SIM_ASYNCCNT].issued;
  flySimBeginAccess(wave, &access, op, ldsForm(op->bits, FLY_SIM_ASYNCCNT), LDS_POINTER,
                    (int32_t)op->mode);
  if (!flySimRead(wave, &access))
    return;
  flySimBeginAccess(wave, &access, op, (FlySimAccessForm){FLY_SIM_GLOBAL, op->bits, 1},
                    GLOBAL_POINTER, (int32_t)op->mode);
  flySimWrite(wave, &access);
}

enum { LOAD, CLUSTER_LOAD, STORE };

static FlySimRows decodeAsync(FlySimDecoder *d, FlySimCall call) {
  FlySimRows pointers =
      flySimJoin(d, flySimOperand(d, call.value, 0), flySimOperand(d, call.value, 1));
  FlySimRows mask =
      call.variant == CLUSTER_LOAD ? flySimOperand(d, call.value, 4) : flySimInteger(d, 0, 32);
  FlySimOp *op = flySimEmitEffect(d, call.variant == STORE ? runAsyncStore : runAsyncLoad,
                                  flySimJoin(d, pointers, mask), 0);
  op->bits = strtoul(strrchr(call.name, 'b') + 1, NULL, 10) / 8;
  op->mode = flySimImmediate(call.value, 2);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimTransferIntrinsics[] = {
    {"amdgcn.raw?(.ptr).buffer.load.lds", FLY_SIM_GFX9, decodeLoadToLds, true},
    {"amdgcn.@(global.load.lds|load.to.lds)", FLY_SIM_GFX9, decodeLoadToLds, false},
    {"amdgcn.global.load.async.to.lds.b*", FLY_SIM_GFX1250, decodeAsync, LOAD},
    {"amdgcn.cluster.load.async.to.lds.b*", FLY_SIM_GFX1250, decodeAsync, CLUSTER_LOAD},
    {"amdgcn.global.store.async.from.lds.b*", FLY_SIM_GFX1250, decodeAsync, STORE},
    {0},
};
