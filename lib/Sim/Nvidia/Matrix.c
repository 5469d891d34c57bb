// A warp's matrix instructions: mma.sync, and the loads and stores of its fragments.
//
// Fragments are made of 8x8 matrices of 16-bit elements, one to a register: lane l holds columns
// 2 (l % 4) and the next of row l / 4. Element i of that order is thus half i % 2 of lane i / 2.

#include "Sim/Nvidia/Nvidia.h"

enum { SIDE = 8, ELEMENTS = SIDE * SIDE, ROW_BYTES = 16 };

//===-- mma.sync --------------------------------------------------------------------------------===

typedef float Row __attribute__((vector_size(4 * SIDE), aligned(4), may_alias));

FLY_SIM_INLINE void widen(const uint32_t *words, FlySimNumber number, float matrix[ELEMENTS]) {
  for (size_t lane = 0; number == FLY_SIM_F16 && lane < FLY_SIM_WARP; ++lane) {
    matrix[2 * lane] = flySimHalfToFloat(words[lane]);
    matrix[2 * lane + 1] = flySimHalfToFloat(words[lane] >> 16);
  }
  for (size_t lane = 0; number == FLY_SIM_BF16 && lane < FLY_SIM_WARP; ++lane) {
    matrix[2 * lane] = flySimAsFloat(words[lane] << 16);
    matrix[2 * lane + 1] = flySimAsFloat(words[lane] >> 16 << 16);
  }
}

// For each of `bits` steps of 8 along k, A has a matrix of its upper rows and one of its lower, and
// B has one whose rows are its columns. C follows, in f32, as two matrices of two registers each.
FLY_SIM_VECTORIZED static void multiply(FlySimWave *wave, const FlySimOp *op) {
  const size_t steps = op->bits;
  float a[ELEMENTS], b[ELEMENTS], rowsOfB[SIDE][SIDE], sums[2][ELEMENTS] = {0};
  for (size_t step = 0; step < steps; ++step) {
    widen(flySimIn(wave, op, 2 * steps + step), op->mode, b);
    for (size_t i = 0; i < ELEMENTS; ++i)
      rowsOfB[i % SIDE][i / SIDE] = b[i];
    for (size_t half = 0; half < 2; ++half) {
      widen(flySimIn(wave, op, 2 * step + half), op->mode, a);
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

// The variant is the type of A and B. Sums of f16 are made in f32, and rounded once.
static FlySimRows decodeMultiply(FlySimDecoder *d, FlySimCall call) {
  const unsigned steps = flySimHasModifier(call.name, "m16n8k16") ? 2 : 1;
  FlySimRowList in = {0}, out = {0};
  flySimAppend(d, &in, flySimSlice(flySimPackedOperands(d, call.value, 0), 0, 3 * steps));
  FlySimNumber sums = flySimShapeOf(d, LLVMGetOperand(call.value, 3 * steps)).number;
  for (unsigned i = 3 * steps; i < LLVMGetNumArgOperands(call.value); ++i) {
    FlySimRows c = flySimOperand(d, call.value, i);
    for (unsigned j = 0; j < c.count; ++j)
      flySimAppend(d, &in, flySimConvertFloat(d, flySimSlice(c, j, 1), sums, FLY_SIM_F32));
  }
  FlySimOp *op = flySimEmitEffect(d, runMultiply, flySimListRows(in), 4);
  op->bits = steps;
  op->mode = call.variant;
  for (unsigned i = 0; i < op->outCount; ++i)
    flySimAppend(d, &out, flySimConvertFloat(d, FLY_SIM_ROWS(op->out[i]), FLY_SIM_F32, sums));
  return flySimListRows(out);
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
    {"nvvm.mma.m16n8k@(8|16).row.col.@(f16.f16|f32.f32)", FLY_SIM_SM90, decodeMultiply,
     FLY_SIM_F16},
    {"nvvm.mma.m16n8k@(8|16).row.col.bf16", FLY_SIM_SM90, decodeMultiply, FLY_SIM_BF16},
    {"nvvm.ldmatrix.sync.aligned.m8n8.*", FLY_SIM_SM90, decodeMove, false},
    {"nvvm.stmatrix.sync.aligned.m8n8.*", FLY_SIM_SM90, decodeMove, true},
    {0},
};
