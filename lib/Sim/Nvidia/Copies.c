// cp.async: each lane copies a few bytes from global memory to LDS. They move at once, and Races.c
// reports whatever touches them before a wait has covered their group.

#include "Sim/Nvidia/Nvidia.h"

// `bits` is the size of the copy. What the source does not fill becomes zeros.
enum { DESTINATION = 0, SOURCE = 1, SOURCE_BYTES = 3 };

// Lanes that move equally many bytes go together.
bool flySimMoveSized(FlySimWave *wave, FlySimAccess *access, const uint32_t *sizes,
                     FlySimAccessKind kind) {
  uint64_t left = 0;
  FLY_SIM_EACH_LANE (access->lanes)
    left |= (uint64_t)(sizes[lane] != 0) << lane;
  if (kind == FLY_SIM_READ)
    memset(access->data, 0, FLY_SIM_WARP * sizeof *access->data);
  for (; left; left &= ~access->lanes, access->form.continues = true) {
    const uint32_t bytes = access->form.bytes = sizes[flySimFirstLane(left)];
    access->lanes = 0;
    FLY_SIM_EACH_LANE (left)
      access->lanes |= (uint64_t)(sizes[lane] == bytes) << lane;
    if (!(kind == FLY_SIM_READ ? flySimResolve(wave, access, kind) : flySimWrite(wave, access)))
      return false;
    FLY_SIM_EACH_LANE (kind == FLY_SIM_READ ? access->lanes : 0)
      memcpy(access->data[lane], access->host[lane], bytes);
  }
  return true;
}

static void runCopy(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *sizes = flySimIn(wave, op, SOURCE_BYTES);
  FLY_SIM_EACH_LANE (wave->lanes)
    if (sizes[lane] > op->bits) {
      flySimFault(wave, op->site, (int)lane, "a cp.async of %u bytes cannot read %u", op->bits,
                  sizes[lane]);
      return;
    }
  FlySimAccess access;
  flySimBeginAccess(wave, &access, op, (FlySimAccessForm){FLY_SIM_GLOBAL, .alignment = op->bits},
                    SOURCE, 0);
  if (!flySimMoveSized(wave, &access, sizes, FLY_SIM_READ))
    return;
  FlySimAccessForm form = {FLY_SIM_LDS, op->bits, op->bits, .isTransfer = true,
                           .queue = FLY_SIM_COPY_GROUPS};
  flySimBeginAccess(wave, &access, op, form, DESTINATION, 0);
  flySimWrite(wave, &access);
}

// The variant is the size.
static FlySimRows decodeCopy(FlySimDecoder *d, FlySimCall call) {
  FlySimRows source = flySimPackedOperands(d, call.value, 1);
  FlySimRow size = source.count > 2 ? source.at[2] : flySimWord(d, call.variant);
  FlySimRows in =
      FLY_SIM_ROWS(flySimSharedOperand(d, call.value, 0), source.at[0], source.at[1], size);
  flySimEmitEffect(d, runCopy, in, 0)->bits = call.variant;
  return (FlySimRows){0};
}

static FlySimRows decodeCopyStatement(FlySimDecoder *d, FlySimStatement s) {
  FlySimRowInfo size = d->rows.items[flySimSource(s, 2)];
  bool isNarrow = flySimHasModifier(s.name, "ca") && (size.constant == 4 || size.constant == 8);
  if (!size.isConstant || !(isNarrow || size.constant == 16))
    return flySimRefuseOperands(d, s);
  FlySimRows source = flySimWideSource(s, 1);
  FlySimRows in = FLY_SIM_ROWS(flySimSource(s, 0), source.at[0], source.at[1],
                               flySimSource(s, flySimSourceCount(s) - 1));
  flySimEmitEffect(d, runCopy, in, 0)->bits = size.constant;
  return (FlySimRows){0};
}

// PTX has groups for each thread. Here the lanes of a warp share them.
static void runCommit(FlySimWave *wave, const FlySimOp *op) { ++wave->queues[op->mode].issued; }

// The variant of these is the queue.
static FlySimRows decodeCommit(FlySimDecoder *d, FlySimCall call) {
  flySimEmitEffect(d, runCommit, (FlySimRows){0}, 0)->mode = call.variant;
  return (FlySimRows){0};
}

// Without a count of groups to leave, it commits first.
static FlySimRows decodeWait(FlySimDecoder *d, FlySimCall call) {
  bool isForAll = LLVMGetNumArgOperands(call.value) == 0;
  if (isForAll)
    decodeCommit(d, call);
  FlySimOp *op = flySimEmitEffect(d, flySimRunQueueWait, (FlySimRows){0}, 0);
  op->mode = call.variant;
  op->bits = isForAll ? 0 : flySimImmediate(call.value, 0);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimNvidiaCopyIntrinsics[] = {
    {"nvvm.cp.async.ca.shared.global.4?(.s)", FLY_SIM_SM90, decodeCopy, 4},
    {"nvvm.cp.async.ca.shared.global.8?(.s)", FLY_SIM_SM90, decodeCopy, 8},
    {"nvvm.cp.async.c[ag].shared.global.16?(.s)", FLY_SIM_SM90, decodeCopy, 16},
    {"nvvm.cp.async.commit.group", FLY_SIM_SM90, decodeCommit, FLY_SIM_COPY_GROUPS},
    {"nvvm.cp.async.wait.@(group|all)", FLY_SIM_SM90, decodeWait, FLY_SIM_COPY_GROUPS},
    {"nvvm.cp.async.bulk.commit.group", FLY_SIM_SM90, decodeCommit, FLY_SIM_BULK_GROUPS},
    {"nvvm.cp.async.bulk.wait.group?(.read)", FLY_SIM_SM90, decodeWait, FLY_SIM_BULK_GROUPS},
    {0},
};

const FlySimInstruction flySimCopyInstructions[] = {
    {"cp.async.c[ag].shared?(::cta).global?(.L2::+([0-9])B)", false, 3, 4, decodeCopyStatement},
    {0},
};
