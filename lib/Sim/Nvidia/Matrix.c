// A warp's matrix instructions: mma.sync, and the loads and stores of its fragments.
//
// Fragments are made of 8x8 matrices of 16-bit elements, one to a register: lane l holds columns
// 2 (l % 4) and the next of row l / 4. Element i of that order is thus half i % 2 of lane i / 2.

#include "Sim/Nvidia/Nvidia.h"

enum { SIDE = 8, ELEMENTS = SIDE * SIDE, ROW_BYTES = 16 };

//===-- mma.sync --------------------------------------------------------------------------------===

typedef float Row __attribute__((vector_size(4 * SIDE), aligned(4), may_alias));

// For each of `bits` steps of 8 along k, A has a matrix of its upper rows and one of its lower, and
// B has one whose rows are its columns. C follows, in f32, as two matrices of two registers each.
FLY_SIM_VECTORIZED static void multiply(FlySimWave *wave, const FlySimOp *op) {
  const size_t steps = op->bits;
  float a[ELEMENTS], b[ELEMENTS], rowsOfB[SIDE][SIDE], sums[2][ELEMENTS] = {0};
  for (size_t step = 0; step < steps; ++step) {
    flySimWidenPairs(flySimIn(wave, op, 2 * steps + step), op->mode, b);
    for (size_t i = 0; i < ELEMENTS; ++i)
      rowsOfB[i % SIDE][i / SIDE] = b[i];
    for (size_t half = 0; half < 2; ++half) {
      flySimWidenPairs(flySimIn(wave, op, 2 * step + half), op->mode, a);
      Row *rows = (Row *)sums[half];
      for (size_t k = 0; k < SIDE; ++k)
        for (size_t row = 0; row < SIDE; ++row)
          rows[row] += a[row * SIDE + k] * *(const Row *)rowsOfB[k];
    }
  }
  for (size_t i = 0; i < 4; ++i) {
    const uint32_t *restrict c = flySimIn(wave, op, 3 * steps + i);
    uint32_t *restrict result = flySimOut(wave, op, i);
    for (size_t lane = 0; lane < FLY_SIM_WARP; ++lane)
      result[lane] = flySimFloatBits(flySimAsFloat(c[lane]) + sums[i / 2][2 * lane + i % 2]);
  }
}

static void runMultiply(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireAllLanes(wave, op, "a matrix instruction"))
    return;
  flySimCount(wave, op, FLY_SIM_MATRIX_INSTRUCTIONS, 1);
  flySimCount(wave, op, FLY_SIM_MATRIX_FLOPS, 2 * 2 * ELEMENTS * SIDE * op->bits);
  multiply(wave, op);
}

static unsigned stepsOf(const char *name) { return flySimHasModifier(name, "m16n8k16") ? 2 : 1; }

// Sums of f16 are made in f32, and rounded once.
static FlySimRows emitMultiply(FlySimDecoder *d, const char *name, FlySimRows words) {
  const unsigned factors = 3 * stepsOf(name);
  FlySimRows c = flySimSlice(words, factors, words.count - factors);
  FlySimNumber sums = c.count == 2 ? FLY_SIM_F16 : FLY_SIM_F32;
  FlySimOp *op = flySimEmitEffect(
      d, runMultiply, flySimJoin(d, flySimSlice(words, 0, factors), flySimWidenSums(d, c, sums)),
      4);
  op->bits = stepsOf(name);
  op->mode = flySimHasModifier(name, "bf16") ? FLY_SIM_BF16 : FLY_SIM_F16;
  return flySimNarrowSums(d, flySimResults(op), sums);
}

static FlySimRows decodeMultiply(FlySimDecoder *d, FlySimCall call) {
  return flySimUnpackResult(d, call.value,
                            emitMultiply(d, call.name, flySimPackedOperands(d, call.value, 0)));
}

// The variant is the number of registers of C.
static FlySimRows decodeMultiplyStatement(FlySimDecoder *d, FlySimStatement s) {
  if (flySimSourceCount(s) != 3 * stepsOf(s.name) + s.variant)
    return flySimRefuseOperands(d, s);
  return emitMultiply(d, s.name, flySimLowRows(d, s.sources));
}

//===-- ldmatrix and stmatrix -------------------------------------------------------------------===

// Lanes 8 m to 8 m + 7 give the addresses of the rows of matrix m, of which there are `bits`.
static bool beginRows(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op,
                      const char *what) {
  flySimBeginAccess(wave, access, op, (FlySimAccessForm){FLY_SIM_LDS, ROW_BYTES, ROW_BYTES}, 0, 0);
  access->lanes = flySimLowBits(SIDE * op->bits);
  return flySimRequireAllLanes(wave, op, what);
}

// Copies a matrix of 16-bit elements.
static void copyMatrix(void *to, const void *from, bool transposes) {
  uint16_t matrix[ELEMENTS], transposed[ELEMENTS];
  memcpy(matrix, from, sizeof matrix);
  for (size_t i = 0; transposes && i < ELEMENTS; ++i)
    transposed[i] = matrix[i % SIDE * SIDE + i / SIDE];
  memcpy(to, transposes ? transposed : matrix, sizeof matrix);
}

static void runLoad(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  if (beginRows(wave, &access, op, "ldmatrix") && flySimRead(wave, &access))
    for (size_t m = 0; m < op->bits; ++m)
      copyMatrix(flySimOut(wave, op, m), access.data + SIDE * m, op->mode);
}

static void runStore(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  for (size_t m = 0; m < op->bits; ++m)
    copyMatrix(access.data + SIDE * m, flySimIn(wave, op, 1 + m), op->mode);
  if (beginRows(wave, &access, op, "stmatrix"))
    flySimWrite(wave, &access);
}

// The variant says whether it stores.
static FlySimRows decodeMove(FlySimDecoder *d, FlySimCall call) {
  FlySimRows in = flySimJoin(d, FLY_SIM_ROWS(flySimSharedOperand(d, call.value, 0)),
                             flySimPackedOperands(d, call.value, 1));
  FlySimOp *op = flySimEmitEffect(d, call.variant ? runStore : runLoad, in,
                                  flySimRowCount(d, LLVMTypeOf(call.value)));
  op->bits = call.variant ? in.count - 1 : op->outCount;
  op->mode = flySimHasModifier(call.name, "trans");
  return flySimResults(op);
}

const FlySimIntrinsic flySimNvidiaMatrixIntrinsics[] = {
    {"nvvm.mma.m16n8k@(8|16).row.col.@(f16.f16|f32.f32|bf16)", FLY_SIM_SM90, decodeMultiply},
    {"nvvm.ldmatrix.sync.aligned.m8n8.*", FLY_SIM_SM90, decodeMove, false},
    {"nvvm.stmatrix.sync.aligned.m8n8.*", FLY_SIM_SM90, decodeMove, true},
    {0},
};

#define MMA "mma.sync.aligned.m16n8k@(8|16).row.col."

const FlySimInstruction flySimMatrixInstructions[] = {
    {MMA "f32.@(f16.f16|bf16.bf16).f32", true, 7, 10, decodeMultiplyStatement, 4},
    {MMA "f16.f16.f16.f16", true, 5, 8, decodeMultiplyStatement, 2},
    {0},
};
