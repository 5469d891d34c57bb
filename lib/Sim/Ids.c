// What a kernel can ask about itself: the ids of its lane, wave, workgroup and cluster, and where
// the description of its launch is.

#include "Sim/Decoder.h"

// The variant is one of these plus an axis.
enum {
  WORKGROUP = 0,
  CLUSTER = 3,
  IN_CLUSTER = 6,
  LAST_IN_CLUSTER = 9,
  RANK = 12,
  LAST_RANK,
  WAVE
};

static uint32_t uniformId(const FlySimWave *wave, unsigned which) {
  const FlySimGroup *group = wave->group;
  const FlySimRun *run = wave->worker->run;
  unsigned axis = which % 3;
  switch (which < RANK ? which - axis : which) {
  case WORKGROUP:
    return group->id[axis];
  case CLUSTER:
    return group->id[axis] / run->launch.cluster[axis];
  case IN_CLUSTER:
    return group->idInCluster[axis];
  case LAST_IN_CLUSTER:
    return run->launch.cluster[axis] - 1;
  case RANK:
    return group->rank;
  case LAST_RANK:
    return run->groupsPerCluster - 1;
  default:
    return wave->index;
  }
}

static void runUniformId(FlySimWave *wave, const FlySimOp *op) {
  uint32_t *result = flySimOut(wave, op, 0), id = uniformId(wave, op->mode);
  FLY_SIM_ALL_LANES (wave)
    result[lane] = id;
}

static void runThreadId(FlySimWave *wave, const FlySimOp *op) {
  const unsigned *block = wave->worker->run->launch.block, first = wave->index * wave->size;
  uint32_t id[3] = {first % block[0], first / block[0] % block[1], first / block[0] / block[1]};
  uint32_t *result = flySimOut(wave, op, 0);
  for (size_t lane = 0; lane < wave->size; ++lane) {
    result[lane] = id[op->mode];
    for (unsigned axis = 0; axis < 3 && ++id[axis] == block[axis]; ++axis)
      id[axis] = 0;
  }
}

static unsigned axisOf(FlySimCall call) {
  const char *last = strrchr(call.name, '.') + 1;
  return last[1] ? 0 : *last - 'x';
}

static FlySimRows decodeUniformId(FlySimDecoder *d, FlySimCall call) {
  return flySimOneRow(d,
                      flySimCompute(d, runUniformId, (FlySimRows){0}, call.variant + axisOf(call)));
}

FlySimRows flySimDecodeThreadId(FlySimDecoder *d, FlySimCall call) {
  return flySimOneRow(d, flySimCompute(d, runThreadId, (FlySimRows){0}, axisOf(call)));
}

static FlySimRows decodeWaveSize(FlySimDecoder *d, FlySimCall call) {
  (void)call;
  return flySimInteger(d, d->chip->waveSize, 32);
}

static FlySimRows decodeSlotPointer(FlySimDecoder *d, FlySimCall call) {
  return flySimInteger(d, flySimSlotBase(call.variant), 64);
}

static FlySimRows decodeImplicitArguments(FlySimDecoder *d, FlySimCall call) {
  uint64_t offset = flySimAlignUp(d->kernel->signature.argumentBytes, 8);
  return flySimInteger(d, flySimSlotBase(call.variant) + offset, 64);
}

FlySimRows flySimDecodeSpaceTest(FlySimDecoder *d, FlySimCall call) {
  FlySimRow slot = flySimBits(d, flySimOperand(d, call.value, 0), FLY_SIM_SLOT_SHIFT, 32);
  return flySimOneRow(
      d, flySimCompare(d, LLVMIntEQ, 32, FLY_SIM_ROWS(slot), flySimInteger(d, call.variant, 32)));
}

const FlySimIntrinsic flySimIdIntrinsics[] = {
    {"amdgcn.workitem.id.[xyz]", FLY_SIM_ANY_CHIP, flySimDecodeThreadId},
    {"amdgcn.workgroup.id.[xyz]", FLY_SIM_ANY_CHIP, decodeUniformId, WORKGROUP},
    {"amdgcn.cluster.id.[xyz]", FLY_SIM_GFX1250, decodeUniformId, CLUSTER},
    {"amdgcn.cluster.workgroup.id.[xyz]", FLY_SIM_GFX1250, decodeUniformId, IN_CLUSTER},
    {"amdgcn.cluster.workgroup.max.id.[xyz]", FLY_SIM_GFX1250, decodeUniformId, LAST_IN_CLUSTER},
    {"amdgcn.cluster.workgroup.flat.id", FLY_SIM_GFX1250, decodeUniformId, RANK},
    {"amdgcn.cluster.workgroup.max.flat.id", FLY_SIM_GFX1250, decodeUniformId, LAST_RANK},
    {"amdgcn.wave.id", FLY_SIM_GFX12, decodeUniformId, WAVE},
    {"amdgcn.wavefrontsize", FLY_SIM_ANY_CHIP, decodeWaveSize},
    {"amdgcn.dispatch.ptr", FLY_SIM_ANY_CHIP, decodeSlotPointer, FLY_SIM_DISPATCH_SLOT},
    {"amdgcn.kernarg.segment.ptr", FLY_SIM_ANY_CHIP, decodeSlotPointer, FLY_SIM_ARGUMENT_SLOT},
    {"amdgcn.implicitarg.ptr", FLY_SIM_ANY_CHIP, decodeImplicitArguments, FLY_SIM_ARGUMENT_SLOT},
    {"amdgcn.is.shared", FLY_SIM_ANY_CHIP, flySimDecodeSpaceTest, FLY_SIM_LDS_SLOT},
    {"amdgcn.is.private", FLY_SIM_ANY_CHIP, flySimDecodeSpaceTest, FLY_SIM_PRIVATE_SLOT},
    {0},
};
