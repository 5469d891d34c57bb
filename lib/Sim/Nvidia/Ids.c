// The special registers, and the tests of what a generic pointer points to.

#include "Sim/Nvidia/Nvidia.h"

// In `mode`. The axis is in `bits`.
typedef enum Register {
  BLOCK_SIZE,
  BLOCK,
  GRID_SIZE,
  CLUSTER,
  CLUSTER_COUNT,
  IN_CLUSTER,
  CLUSTER_SIZE,
  RANK,
  RANK_COUNT,
  WARP_SIZE,
  DYNAMIC_LDS,
  LANE,
  LANES_EQUAL,
  LANES_BELOW,
  LANES_UP_TO,
  LANES_ABOVE,
  LANES_FROM,
} Register;

static uint32_t readRegister(const FlySimWave *wave, Register which, unsigned axis, unsigned lane) {
  const FlySimGroup *group = wave->group;
  const FlySimLaunch *launch = &wave->worker->run->launch;
  const uint32_t own = 1u << lane, below = own - 1;
  const uint32_t values[] = {
      [BLOCK_SIZE] = launch->block[axis],
      [BLOCK] = group->id[axis],
      [GRID_SIZE] = launch->grid[axis],
      [CLUSTER] = group->id[axis] / launch->cluster[axis],
      [CLUSTER_COUNT] = launch->grid[axis] / launch->cluster[axis],
      [IN_CLUSTER] = group->idInCluster[axis],
      [CLUSTER_SIZE] = launch->cluster[axis],
      [RANK] = group->rank,
      [RANK_COUNT] = wave->worker->run->groupsPerCluster,
      [WARP_SIZE] = FLY_SIM_WARP,
      [DYNAMIC_LDS] = launch->dynamicLdsBytes,
      [LANE] = lane,
      [LANES_EQUAL] = own,
      [LANES_BELOW] = below,
      [LANES_UP_TO] = below | own,
      [LANES_ABOVE] = ~(below | own),
      [LANES_FROM] = ~below,
  };
  return values[which];
}

static void runRegister(FlySimWave *wave, const FlySimOp *op) {
  uint32_t *result = flySimOut(wave, op, 0);
  for (unsigned lane = 0; lane < FLY_SIM_WARP; ++lane)
    result[lane] =
        lane && op->mode < LANE ? result[0] : readRegister(wave, op->mode, op->bits, lane);
}

static FlySimRows decodeRegister(FlySimDecoder *d, FlySimCall call) {
  FlySimOp *op = flySimEmit(d, runRegister, (FlySimRows){0}, 1);
  op->mode = call.variant;
  op->bits = flySimHasModifier(call.name, "y") ? 1 : flySimHasModifier(call.name, "z") ? 2 : 0;
  return flySimResults(op);
}

static FlySimRows decodeGlobalTest(FlySimDecoder *d, FlySimCall call) {
  FlySimRow slot = flySimBits(d, flySimOperand(d, call.value, 0), FLY_SIM_SLOT_SHIFT, 32);
  return flySimOneRow(d, flySimCompare(d, LLVMIntUGT, 32, FLY_SIM_ROWS(slot),
                                       flySimInteger(d, FLY_SIM_PRIVATE_SLOT, 32)));
}

#define REGISTER(name, which) {"nvvm.read.ptx.sreg." name, FLY_SIM_SM90, decodeRegister, which}

const FlySimIntrinsic flySimNvidiaIdIntrinsics[] = {
    {"nvvm.read.ptx.sreg.tid.[xyz]", FLY_SIM_SM90, flySimDecodeThreadId},
    REGISTER("ntid.[xyz]", BLOCK_SIZE),
    REGISTER("ctaid.[xyz]", BLOCK),
    REGISTER("nctaid.[xyz]", GRID_SIZE),
    REGISTER("clusterid.[xyz]", CLUSTER),
    REGISTER("nclusterid.[xyz]", CLUSTER_COUNT),
    REGISTER("cluster.ctaid.[xyz]", IN_CLUSTER),
    REGISTER("cluster.nctaid.[xyz]", CLUSTER_SIZE),
    REGISTER("cluster.ctarank", RANK),
    REGISTER("cluster.nctarank", RANK_COUNT),
    REGISTER("warpsize", WARP_SIZE),
    REGISTER("dynamic_smem_size", DYNAMIC_LDS),
    REGISTER("laneid", LANE),
    REGISTER("lanemask.eq", LANES_EQUAL),
    REGISTER("lanemask.lt", LANES_BELOW),
    REGISTER("lanemask.le", LANES_UP_TO),
    REGISTER("lanemask.gt", LANES_ABOVE),
    REGISTER("lanemask.ge", LANES_FROM),
    {"nvvm.isspacep.shared?(.cluster)", FLY_SIM_SM90, flySimDecodeSpaceTest, FLY_SIM_LDS_SLOT},
    {"nvvm.isspacep.local", FLY_SIM_SM90, flySimDecodeSpaceTest, FLY_SIM_PRIVATE_SLOT},
    {"nvvm.isspacep.global", FLY_SIM_SM90, decodeGlobalTest},
    {0},
};
