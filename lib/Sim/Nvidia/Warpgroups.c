// What four warps do together: wgmma, and setmaxnreg.
//
// Each warp computes its 16 rows of a wgmma at once. To the race checker it goes on reading LDS
// until a warp of the four has waited for its group, and such a wait lasts until all have committed
// that.

#include "Sim/Nvidia/Nvidia.h"

#include <stdlib.h>

enum { ROWS = 16, DEPTH = 16, SIDE = 8, MOST_COLUMNS = 256, REGISTERS_OF_A_LANE = 2048 };

typedef struct FlySimWarpgroup {
  FLY_ARRAY(FlySimEvent *) groups;
  uint32_t committed[FLY_SIM_WARPGROUP], registers[FLY_SIM_WARPGROUP];
  bool isFenced[FLY_SIM_WARPGROUP];
} Warpgroup;

static unsigned placeOf(const FlySimWave *wave) { return wave->index % FLY_SIM_WARPGROUP; }

// Null after a fault.
static Warpgroup *warpgroupOf(FlySimWave *wave, const FlySimOp *op) {
  FlySimWorker *worker = wave->worker;
  const unsigned count = worker->run->wavesPerGroup / FLY_SIM_WARPGROUP,
                 index = wave->index / FLY_SIM_WARPGROUP;
  if (!flySimRequireAllLanes(wave, op, "a warpgroup's instruction"))
    return NULL;
  if (index >= count) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "a warpgroup's instruction needs four waves, but the block ends before");
    return NULL;
  }
  FlySimNvidiaGroup *group = flySimNvidiaGroup(worker, wave->group);
  if (!group->warpgroups)
    group->warpgroups = FLY_NEW_ARRAY(&worker->clusterArena, Warpgroup, count);
  return &group->warpgroups[index];
}

//===-- Groups ----------------------------------------------------------------------------------===

// The group that the warp will commit next.
static FlySimEvent *openGroup(FlySimWave *wave, Warpgroup *warpgroup) {
  size_t index = warpgroup->committed[placeOf(wave)];
  if (index == warpgroup->groups.count) {
    FlySimEvent *event =
        flySimNewEvent(wave->worker, index ? warpgroup->groups.items[index - 1] : NULL);
    FLY_PUSH(&wave->worker->clusterArena, warpgroup->groups, event);
  }
  return warpgroup->groups.items[index];
}

static void runFence(FlySimWave *wave, const FlySimOp *op) {
  Warpgroup *warpgroup = warpgroupOf(wave, op);
  if (warpgroup)
    warpgroup->isFenced[placeOf(wave)] = true;
}

static void runCommit(FlySimWave *wave, const FlySimOp *op) {
  Warpgroup *warpgroup = warpgroupOf(wave, op);
  // The steps end an endless loop before its events fill the host's memory.
  if (!warpgroup || !flySimSpendSteps(wave, op->site, FLY_SIM_WARP))
    return;
  openGroup(wave, warpgroup);
  ++warpgroup->committed[placeOf(wave)];
}

static void reportWait(FlySimWave *wave) {
  const FlySimWave *absent = wave->stall.awaited;
  flySimFault(wave, flySimCurrentOp(wave)->site, FLY_SIM_NO_LANE,
              "deadlock: wave %u of the warpgroup never commits the wgmma that this waits for",
              absent->index);
  flySimNoteAbsentWave(absent);
}

// The operand is the number of groups that may be left.
static void runWait(FlySimWave *wave, const FlySimOp *op) {
  const Warpgroup *warpgroup = warpgroupOf(wave, op);
  const uint32_t left = flySimIn(wave, op, 0)[0];
  if (!warpgroup || warpgroup->committed[placeOf(wave)] <= left)
    return;
  const uint32_t needed = warpgroup->committed[placeOf(wave)] - left;
  for (unsigned i = 0; i < FLY_SIM_WARPGROUP; ++i)
    if (warpgroup->committed[i] < needed) {
      flySimBlock(wave, (FlySimStall){reportWait, wave - placeOf(wave) + i, FLY_SIM_AT_WARPGROUP});
      return;
    }
  flySimObserve(wave, warpgroup->groups.items[needed - 1]);
}

//===-- Factors in LDS --------------------------------------------------------------------------===

// The "rows" of a factor are those of A, or the columns of B. A chunk has 8 elements of one row, or
// if the factor is transposed, one of each of 8 rows.
typedef struct Factor {
  uint32_t start, leading, stride, span; // in bytes
  bool isTransposed;
} Factor;

static Factor readDescriptor(uint64_t descriptor, bool isTransposed) {
  static const uint32_t spans[] = {FLY_SIM_CHUNK, 128, 64, 32};
  return (Factor){(descriptor & 0x3FFF) << 4, (descriptor >> 16 & 0x3FFF) << 4,
                  (descriptor >> 32 & 0x3FFF) << 4, spans[descriptor >> 62], isTransposed};
}

// The canonical layouts of the PTX manual, for the chunk that starts with this element.
static uint32_t chunkAddress(const Factor *f, unsigned row, unsigned k) {
  const unsigned perSpan = f->span / FLY_SIM_CHUNK, block = row / SIDE;
  uint32_t offset;
  if (f->span == FLY_SIM_CHUNK)
    offset = block * f->stride + k / SIDE * f->leading +
             (f->isTransposed ? k : row) % SIDE * FLY_SIM_CHUNK;
  else if (f->isTransposed)
    offset = block % perSpan * FLY_SIM_CHUNK + block / perSpan * f->leading + k % SIDE * f->span +
             k / SIDE * f->stride;
  else
    offset = row % SIDE * f->span + block * f->stride + k / SIDE * FLY_SIM_CHUNK;
  return flySimSwizzle(f->start + offset, f->span);
}

// Elements by k, then by row.
typedef float Tile[DEPTH][MOST_COLUMNS];

typedef struct Product {
  FlySimNumber number;
  unsigned columns;
  bool negates, transposesA, transposesB, hasAInRegisters;
} Product;

// Each access takes 16 rows, or the last 8: two lanes for each.
FLY_SIM_INLINE bool readFactor(FlySimWave *wave, FlySimAccess *access, const Factor *f,
                               unsigned first, unsigned count, Tile tile) {
  const Product *product = access->op->data;
  for (unsigned done = 0; done < count; done += ROWS) {
    access->lanes = flySimLowBits(2 * (count - done < ROWS ? count - done : ROWS));
    FLY_SIM_EACH_LANE (access->lanes)
      access->address[lane] =
          f->isTransposed ? chunkAddress(f, first + done + lane / DEPTH * SIDE, lane % DEPTH)
                          : chunkAddress(f, first + done + lane / 2, lane % 2 * SIDE);
    if (!flySimRead(wave, access))
      return false;
    uint32_t words[4 * FLY_SIM_WARP];
    float values[ROWS * DEPTH];
    memcpy(words, access->data, sizeof words);
    for (size_t i = 0; i < 4; ++i)
      flySimWidenPairs(words + i * FLY_SIM_WARP, product->number, values + 2 * i * FLY_SIM_WARP);
    for (size_t k = 0; k < DEPTH; ++k)
      for (size_t row = 0; row < ROWS; ++row)
        tile[k][done + row] = values[f->isTransposed ? (row / SIDE * DEPTH + k) * SIDE + row % SIDE
                                                     : row * DEPTH + k];
  }
  return true;
}

//===-- wgmma -----------------------------------------------------------------------------------===

// The operands. A is a descriptor and two spare rows, or four registers as for mma.sync.
enum { A = 0, B = 4, ACCUMULATES = 6, SUMS };

typedef float Row __attribute__((vector_size(4 * SIDE), aligned(4), may_alias));

FLY_SIM_INLINE void readRegisters(const FlySimWave *wave, const FlySimOp *op, Tile a) {
  for (size_t i = 0; i < 4; ++i) {
    float matrix[SIDE * SIDE];
    flySimWidenPairs(flySimIn(wave, op, A + i), ((const Product *)op->data)->number, matrix);
    for (size_t j = 0; j < FLY_COUNT(matrix); ++j)
      a[i / 2 * SIDE + j % SIDE][i % 2 * SIDE + j / SIDE] = matrix[j];
  }
}

// Each 8 columns have the four registers that they would have for mma.sync.
FLY_SIM_INLINE void accumulate(FlySimWave *wave, const FlySimOp *op, Tile a, Tile b) {
  const Product *product = op->data;
  const float sign = product->negates ? -1 : 1;
  const uint32_t kept = flySimIn(wave, op, ACCUMULATES)[0] ? UINT32_MAX : 0;
  for (size_t first = 0; first < op->outCount; first += 2) {
    const size_t column = first / 4 * SIDE, top = first / 2 % 2 * SIDE;
    Row rows[SIDE] = {0};
    for (size_t k = 0; k < DEPTH; ++k)
      for (size_t row = 0; row < SIDE; ++row)
        rows[row] += a[k][top + row] * *(const Row *)&b[k][column];
    float sums[SIDE * SIDE];
    memcpy(sums, rows, sizeof sums);
    for (size_t i = 0; i < 2; ++i) {
      const uint32_t *restrict before = flySimIn(wave, op, SUMS + first + i);
      uint32_t *restrict after = flySimOut(wave, op, first + i);
      for (size_t lane = 0; lane < FLY_SIM_WARP; ++lane)
        after[lane] =
            flySimFloatBits(flySimAsFloat(before[lane] & kept) + sign * sums[2 * lane + i]);
    }
  }
}

// All four warps read B, but the chip does so once.
FLY_SIM_VECTORIZED static void multiplyTiles(FlySimWave *wave, const FlySimOp *op, uint32_t event) {
  const Product *product = op->data;
  const Factor left = readDescriptor(flySimIn64(wave, op, A, 0), product->transposesA);
  const Factor right = readDescriptor(flySimIn64(wave, op, B, 0), product->transposesB);
  Tile a, b;
  FlySimAccess access;
  access.op = op;
  access.form = (FlySimAccessForm){FLY_SIM_LDS,
                                   FLY_SIM_CHUNK,
                                   FLY_SIM_CHUNK,
                                   .isTransfer = true,
                                   .queue = FLY_SIM_BY_EVENT,
                                   .event = event,
                                   .continues = true};
  if (product->hasAInRegisters)
    readRegisters(wave, op, a);
  else if (!readFactor(wave, &access, &left, ROWS * placeOf(wave), ROWS, a))
    return;
  access.form.isUncounted = placeOf(wave) != 0;
  if (readFactor(wave, &access, &right, 0, product->columns, b))
    accumulate(wave, op, a, b);
}

static bool checkDescriptor(FlySimWave *wave, const FlySimOp *op, size_t index) {
  enum { BASE_OFFSET_SHIFT = 49 };
  return flySimRequireUniform(wave, op, index, 2, "a matrix descriptor") &&
         (!(flySimIn64(wave, op, index, 0) >> BASE_OFFSET_SHIFT & 7) ||
          flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                      "a matrix descriptor with a base offset is not modelled"));
}

static void runMultiply(FlySimWave *wave, const FlySimOp *op) {
  const Product *product = op->data;
  Warpgroup *warpgroup = warpgroupOf(wave, op);
  if (!warpgroup || !(product->hasAInRegisters || checkDescriptor(wave, op, A)) ||
      !checkDescriptor(wave, op, B) ||
      !flySimRequireUniform(wave, op, ACCUMULATES, 1, "whether a wgmma accumulates"))
    return;
  if (!warpgroup->isFenced[placeOf(wave)]) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE,
                "missing fence: no wgmma.fence precedes the wave's first wgmma");
    return;
  }
  flySimCount(wave, op, FLY_SIM_MATRIX_INSTRUCTIONS, 1);
  flySimCount(wave, op, FLY_SIM_MATRIX_FLOPS, UINT64_C(2) * ROWS * DEPTH * product->columns);
  multiplyTiles(wave, op, openGroup(wave, warpgroup)->number);
}

// Whether an immediate that must be `no` or `yes` is the latter.
static bool readFlag(FlySimDecoder *d, FlySimStatement s, unsigned index, int32_t no, int32_t yes) {
  FlySimRowInfo info = d->rows.items[flySimSource(s, index)];
  if (!info.isConstant || ((int32_t)info.constant != no && (int32_t)info.constant != yes))
    flySimRefuseOperands(d, s);
  return (int32_t)info.constant == yes;
}

// After A and B come whether to accumulate, two signs, and whether each factor in LDS is
// transposed. The variant is the type of the sums.
static FlySimRows decodeMultiply(FlySimDecoder *d, FlySimStatement s) {
  enum { WITH_DESCRIPTORS = 7, WITH_REGISTERS = 9 };
  const unsigned count = flySimSourceCount(s), b = count == WITH_REGISTERS ? 4 : 1;
  const unsigned long columns = strtoul(strstr(s.name, "m64n") + strlen("m64n"), NULL, 10);
  FlySimRows sums = flySimWidenSums(d, flySimLowRows(d, s.results), s.variant);
  if (!columns || columns % SIDE || columns > MOST_COLUMNS || sums.count != columns / 2 ||
      (count != WITH_DESCRIPTORS && count != WITH_REGISTERS))
    return flySimRefuseOperands(d, s);
  Product product = {flySimHasModifier(s.name, "bf16") ? FLY_SIM_BF16 : FLY_SIM_F16,
                     columns,
                     .negates = readFlag(d, s, b + 2, 1, -1) != readFlag(d, s, b + 3, 1, -1),
                     .transposesA = b == 1 && readFlag(d, s, b + 4, 0, 1),
                     .transposesB = readFlag(d, s, count - 1, 0, 1),
                     .hasAInRegisters = b > 1};
  FlySimRowList in = {0};
  flySimAppend(d, &in,
               b > 1 ? flySimLowRows(d, flySimSlice(s.sources, 0, 8))
                     : flySimSlice(s.sources, 0, 4));
  flySimAppend(d, &in, flySimSlice(s.sources, 2 * b, 3));
  flySimAppend(d, &in, sums);
  d->kernel->ordersSomeWaves = true;
  FlySimOp *op = flySimEmitEffect(d, runMultiply, flySimListRows(in), sums.count);
  op->data = FLY_SIM_KEEP(d, product);
  return flySimNarrowSums(d, flySimResults(op), s.variant);
}

//===-- setmaxnreg ------------------------------------------------------------------------------===

static void reportRegisters(FlySimWave *wave) {
  flySimFault(wave, flySimCurrentOp(wave)->site, FLY_SIM_NO_LANE,
              "deadlock: with this setmaxnreg the waves ask for more than the block's %d registers",
              REGISTERS_OF_A_LANE * FLY_SIM_WARP);
}

// What a warp starts with is the assembler's choice, so only those count that have asked.
static void runSetRegisters(FlySimWave *wave, const FlySimOp *op) {
  Warpgroup *warpgroup = warpgroupOf(wave, op);
  if (!warpgroup)
    return;
  const uint32_t wanted = flySimIn(wave, op, 0)[0];
  uint32_t total = wanted - warpgroup->registers[placeOf(wave)];
  for (unsigned i = 0; i < wave->worker->run->wavesPerGroup / FLY_SIM_WARPGROUP * FLY_SIM_WARPGROUP;
       ++i)
    total +=
        wave->group->nvidia->warpgroups[i / FLY_SIM_WARPGROUP].registers[i % FLY_SIM_WARPGROUP];
  if (total > REGISTERS_OF_A_LANE)
    flySimBlock(wave, (FlySimStall){reportRegisters, .likelihood = FLY_SIM_AT_REGISTERS});
  else
    warpgroup->registers[placeOf(wave)] = wanted;
}

//===-- Tables ----------------------------------------------------------------------------------===

enum { FENCE, COMMIT, WAIT, SET_REGISTERS };
static FlySimHandler *const handlers[] = {runFence, runCommit, runWait, runSetRegisters};

static FlySimRows decodeCall(FlySimDecoder *d, FlySimCall call) {
  flySimEmitEffect(d, handlers[call.variant], flySimPackedOperands(d, call.value, 0), 0);
  return (FlySimRows){0};
}

static FlySimRows decodeStatement(FlySimDecoder *d, FlySimStatement s) {
  flySimEmitEffect(d, handlers[s.variant], s.sources, 0);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimNvidiaWarpgroupIntrinsics[] = {
    {"nvvm.wgmma.fence.sync.aligned", FLY_SIM_SM90, decodeCall, FENCE},
    {"nvvm.wgmma.commit_group.sync.aligned", FLY_SIM_SM90, decodeCall, COMMIT},
    {"nvvm.wgmma.wait_group.sync.aligned", FLY_SIM_SM90, decodeCall, WAIT},
    {"nvvm.setmaxnreg.*", FLY_SIM_SM90, decodeCall, SET_REGISTERS},
    {0},
};

#define MMA "wgmma.mma_async.sync.aligned.m64n+([0-9])k16."

const FlySimInstruction flySimWarpgroupInstructions[] = {
    {MMA "f32.@(f16.f16|bf16.bf16)", true, 7, 9, decodeMultiply, FLY_SIM_F32},
    {MMA "f16.f16.f16", true, 7, 9, decodeMultiply, FLY_SIM_F16},
    {"wgmma.fence.sync.aligned", false, 0, 0, decodeStatement, FENCE},
    {"wgmma.commit_group.sync.aligned", false, 0, 0, decodeStatement, COMMIT},
    {"wgmma.wait_group.sync.aligned", false, 1, 1, decodeStatement, WAIT},
    {0},
};
