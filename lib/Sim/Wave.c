// The interpreter loop: runs one wave's blocks under a mask of lanes. BlockOrder.c says how lanes
// that took different edges come together again.

#include "Sim/Machine.h"

#include <inttypes.h>

// A wave that spins on memory must let the others run.
enum { STEPS_IN_A_TURN = 1 << 16 };

FLY_SIM_VECTORIZED static uint64_t nonzeroLanes(const FlySimWave *wave, const uint32_t *row) {
  uint64_t lanes = 0;
  FLY_SIM_ALL_LANES (wave)
    lanes |= (uint64_t)(row[lane] != 0) << lane;
  return lanes;
}

uint64_t flySimLanesWhere(const FlySimWave *wave, const uint32_t *row) {
  return nonzeroLanes(wave, row) & wave->lanes;
}

FLY_SIM_VECTORIZED static void copyLanes(const FlySimWave *wave, uint32_t *to, const uint32_t *from,
                                         uint64_t lanes) {
  for (size_t first = 0; first < wave->size; first += 32, lanes >>= 32) {
    uint32_t words[32];
    memcpy(words, to + first, sizeof words);
    for (unsigned i = 0; i < 32; ++i) {
      uint32_t mask = -((uint32_t)lanes >> i & 1);
      words[i] = (from[first + i] & mask) | (words[i] & ~mask);
    }
    memcpy(to + first, words, sizeof words);
  }
}

static void saveRows(FlySimWave *wave, const FlySimRow *rows, size_t count) {
  for (size_t i = 0; i < count; ++i)
    memcpy(wave->worker->scratch + i * wave->size, wave->registers + rows[i], 4 * wave->size);
}

// Lanes that left a loop early still need what the op gave them on their last trip.
static void runKeepingIdleLanes(FlySimWave *wave, const FlySimOp *op) {
  saveRows(wave, op->out, op->outCount);
  op->run(wave, op);
  for (size_t i = 0; i < op->outCount; ++i)
    copyLanes(wave, flySimOut(wave, op, i), wave->worker->scratch + i * wave->size, ~wave->lanes);
}

static void copyPhis(FlySimWave *wave, const FlySimEdge *edge, uint64_t lanes) {
  if (edge->copiesOverlap)
    saveRows(wave, edge->from, edge->copyCount);
  for (size_t i = 0; i < edge->copyCount; ++i) {
    const uint32_t *from = edge->copiesOverlap ? wave->worker->scratch + i * wave->size
                                               : wave->registers + edge->from[i];
    if (lanes == wave->alive)
      memcpy(wave->registers + edge->to[i], from, 4 * wave->size);
    else
      copyLanes(wave, wave->registers + edge->to[i], from, lanes);
  }
}

static void addPath(FlySimWave *wave, FlySimPath path) {
  size_t at = wave->pathCount;
  while (at > 0 && wave->paths[at - 1].rank < path.rank)
    --at;
  if (at > 0 && wave->paths[at - 1].rank == path.rank) {
    wave->paths[at - 1].lanes |= path.lanes;
    return;
  }
  for (size_t i = wave->pathCount++; i > at; --i)
    wave->paths[i] = wave->paths[i - 1];
  wave->paths[at] = path;
}

static void leaveBlock(FlySimWave *wave) {
  const FlySimBlock *block = wave->block;
  uint64_t left = wave->lanes;
  for (size_t i = 0; i < block->edgeCount && left; ++i) {
    const FlySimEdge *edge = &block->edges[i];
    uint64_t lanes = left;
    if (i + 1 < block->edgeCount)
      lanes &= nonzeroLanes(wave, wave->registers + edge->condition);
    if (!lanes)
      continue;
    copyPhis(wave, edge, lanes);
    addPath(wave, (FlySimPath){edge->rank, edge->target, lanes});
    left &= ~lanes;
  }
  wave->alive &= ~left;
}

static void enterBlock(FlySimWave *wave, uint32_t index, uint64_t lanes) {
  wave->block = &wave->worker->run->kernel->blocks[index];
  wave->lanes = lanes;
  wave->nextOp = 0;
  if (wave->worker->blockRuns)
    ++wave->worker->blockRuns[index];
}

void flySimStartWave(FlySimWave *wave) {
  wave->state = FLY_SIM_RUNNING;
  wave->alive = wave->present;
  wave->pathCount = wave->signalled = wave->passed = wave->clusterPassed = 0;
  memset(wave->queues, 0, sizeof wave->queues);
  wave->clocks = (FlySimClocks){0};
  wave->stall = (FlySimStall){0};
  // As floats these bytes are NaNs, so that a read before the first write shows in the results.
  memset(wave->privateMemory, 0xFF, wave->size * wave->worker->run->kernel->privateBytes);
  enterBlock(wave, 0, wave->present);
}

bool flySimSpendSteps(FlySimWave *wave, uint32_t site, uint64_t steps) {
  uint64_t limit = wave->worker->run->launch.stepLimit;
  wave->group->steps += steps;
  return wave->group->steps <= limit || flySimFault(wave, site, (int)flySimFirstLane(wave->lanes),
                                                    "step limit: the workgroup has run %" PRIu64
                                                    " instructions and may be in an endless loop",
                                                    limit);
}

// False if an op blocked or faulted; one that blocked runs again later.
static bool runOps(FlySimWave *wave) {
  const FlySimOp *ops = wave->block->ops, *end = ops + wave->block->opCount;
  bool diverged = wave->lanes != wave->alive;
  for (const FlySimOp *op = ops + wave->nextOp; op != end; ++op) {
    if (diverged && op->outlivesBlock)
      runKeepingIdleLanes(wave, op);
    else
      op->run(wave, op);
    if (wave->state != FLY_SIM_RUNNING) {
      wave->nextOp = (uint32_t)(op - ops);
      return false;
    }
  }
  return true;
}

bool flySimRunWave(FlySimWave *wave) {
  bool wasBlocked = wave->state == FLY_SIM_BLOCKED;
  uint32_t firstOp = wave->nextOp;
  wave->state = FLY_SIM_RUNNING;
  for (uint64_t steps = 0; steps < STEPS_IN_A_TURN;) {
    const FlySimBlock *block = wave->block;
    if (!runOps(wave))
      return !wasBlocked || steps || wave->nextOp != firstOp;
    steps += block->siteCount;
    if (!flySimSpendSteps(wave, block->firstSite + block->siteCount - 1, block->siteCount))
      break;
    leaveBlock(wave);
    if (wave->pathCount == 0) {
      wave->state = FLY_SIM_ENDED;
      break;
    }
    FlySimPath path = wave->paths[--wave->pathCount];
    enterBlock(wave, path.block, path.lanes);
  }
  return true;
}
