// Runs a matrix instruction. Products are summed in f32 in the order of k, and then added to C; the
// chips' own order is not known. Sums of 8-bit integers are exact in f32 too.

#include "Sim/Matrix.h"

// The product is computed in patches that fit the host's vector registers.
enum { PATCH_ROWS = 4, PATCH_COLUMNS = 16, VECTOR = 8 };
typedef float Vector __attribute__((vector_size(4 * VECTOR), aligned(4), may_alias));
typedef float Patch[PATCH_ROWS][PATCH_COLUMNS];

FLY_SIM_INLINE void widenSlot(const FlySimWave *wave, const FlySimOp *op,
                              const FlySimFactor *factor, unsigned slot, float *to) {
  const unsigned first = slot * factor->bits, shift = first % 32;
  const uint32_t *word = flySimIn(wave, op, factor->firstWord + first / 32);
  if (factor->encoding == FLY_SIM_AS_F16) {
    FLY_SIM_ALL_LANES (wave)
      to[lane] = flySimHalfToFloat(word[lane] >> shift);
  } else if (factor->encoding == FLY_SIM_AS_BF16) {
    FLY_SIM_ALL_LANES (wave)
      to[lane] = flySimAsFloat(word[lane] >> shift << 16);
  } else if (factor->encoding != FLY_SIM_AS_TABLE) {
    // xf32 keeps 10 bits of the mantissa.
    const uint32_t kept = factor->encoding == FLY_SIM_AS_XF32 ? ~0x1FFFu : ~0u;
    FLY_SIM_ALL_LANES (wave)
      to[lane] = flySimAsFloat(word[lane] & kept);
  } else {
    const uint32_t *next = flySimIn(wave, op, factor->firstWord + (first + factor->bits - 1) / 32);
    const uint32_t mask = flySimLowBits(factor->bits);
    const float *values = factor->values;
    for (size_t lane = 0; lane < wave->size; ++lane)
      to[lane] = values[(word[lane] | (uint64_t)next[lane] << 32) >> shift & mask];
  }
}

FLY_SIM_INLINE void multiplyPatch(const FlySimMatrix *matrix, const float *a, const float *b,
                                  unsigned firstK, Patch patch) {
  Vector sums[PATCH_ROWS][PATCH_COLUMNS / VECTOR] = {0};
  for (unsigned k = firstK; k < firstK + matrix->blockDepth; ++k) {
    const float *column = a + matrix->a.depthStart[k];
    const Vector *row = (const Vector *)(b + matrix->b.depthStart[k]);
#pragma GCC unroll 4
    for (unsigned i = 0; i < PATCH_ROWS; ++i) {
      sums[i][0] += column[i] * row[0];
      sums[i][1] += column[i] * row[1];
    }
  }
  memcpy(patch, sums, sizeof sums);
}

FLY_SIM_INLINE float scaleOf(const FlySimWave *wave, const FlySimOp *op, const FlySimFactor *factor,
                             unsigned row, unsigned block) {
  unsigned byte = factor->firstByte + block * factor->byteStep;
  unsigned lane = factor->firstLane + row + block * factor->laneStep;
  return factor
      ->scales[flySimIn(wave, op, factor->scaleWord + byte / 4)[lane] >> byte % 4 * 8 & 0xFF];
}

// Two scales can be far outside f32 together, or apart, so they are applied in f64.
FLY_SIM_INLINE void multiplyScaledPatch(const FlySimWave *wave, const FlySimOp *op, const float *a,
                                        const float *b, unsigned row, unsigned column,
                                        Patch patch) {
  const FlySimMatrix *matrix = op->data;
  double totals[PATCH_ROWS][PATCH_COLUMNS] = {0}, columnScales[PATCH_COLUMNS];
  for (unsigned block = 0; block < matrix->k / matrix->blockDepth; ++block) {
    multiplyPatch(matrix, a, b, block * matrix->blockDepth, patch);
    for (unsigned j = 0; j < PATCH_COLUMNS; ++j)
      columnScales[j] = scaleOf(wave, op, &matrix->b, column + j, block);
    for (unsigned i = 0; i < PATCH_ROWS; ++i) {
      double rowScale = scaleOf(wave, op, &matrix->a, row + i, block);
      for (unsigned j = 0; j < PATCH_COLUMNS; ++j)
        totals[i][j] += patch[i][j] * rowScale * columnScales[j];
    }
  }
  for (unsigned i = 0; i < PATCH_ROWS; ++i)
    for (unsigned j = 0; j < PATCH_COLUMNS; ++j)
      patch[i][j] = (float)totals[i][j];
}

FLY_SIM_INLINE void accumulate(const FlySimMatrix *matrix, uint32_t *restrict d,
                               const uint32_t *restrict c, const float *restrict sums) {
  if (!matrix->isInteger) {
    const float sign = matrix->negates ? -1 : 1;
    for (unsigned j = 0; j < PATCH_COLUMNS; ++j)
      d[j] = flySimFloatBits(flySimAsFloat(c[j]) + sign * sums[j]);
    return;
  }
  for (unsigned j = 0; j < PATCH_COLUMNS; ++j) {
    int64_t exact = (int32_t)c[j] + (int64_t)sums[j];
    if (matrix->clamps)
      exact = exact < INT32_MIN ? INT32_MIN : exact > INT32_MAX ? INT32_MAX : exact;
    d[j] = (uint32_t)exact;
  }
}

FLY_SIM_VECTORIZED static void multiply(FlySimWave *wave, const FlySimOp *op) {
  const FlySimMatrix *matrix = op->data;
  _Alignas(64) float a[FLY_SIM_MATRIX_ELEMENTS], b[FLY_SIM_MATRIX_ELEMENTS];
  for (unsigned slot = 0; slot < matrix->a.slots; ++slot)
    widenSlot(wave, op, &matrix->a, slot, a + slot * wave->size);
  for (unsigned slot = 0; slot < matrix->b.slots; ++slot)
    widenSlot(wave, op, &matrix->b, slot, b + slot * wave->size);
  for (unsigned row = 0; row < matrix->m; row += PATCH_ROWS)
    for (unsigned column = 0; column < matrix->n; column += PATCH_COLUMNS) {
      const float *rows = a + matrix->a.rowStart[row], *columns = b + column;
      Patch patch;
      if (matrix->a.scales)
        multiplyScaledPatch(wave, op, rows, columns, row, column, patch);
      else
        multiplyPatch(matrix, rows, columns, 0, patch);
      for (unsigned i = 0; i < PATCH_ROWS; ++i) {
        unsigned slot = matrix->resultSlot[row + i], lane = matrix->resultLane[row + i] + column;
        accumulate(matrix, flySimOut(wave, op, slot) + lane, flySimIn(wave, op, slot) + lane,
                   patch[i]);
      }
    }
}

static bool checkHalves(FlySimWave *wave, const FlySimOp *op, const FlySimFactor *factor,
                        char name) {
  for (unsigned i = 0; i < factor->words; ++i) {
    const uint32_t *word = flySimIn(wave, op, factor->firstWord + i);
    if (memcmp(word, word + 16, 16 * sizeof *word) == 0)
      continue;
    int lane = 16;
    while (word[lane] == word[lane - 16])
      ++lane;
    return flySimFault(wave, op->site, lane,
                       "on gfx1100 lanes 16 to 31 of %c must repeat lanes 0 to 15", name);
  }
  return true;
}

void flySimRunMatrix(FlySimWave *wave, const FlySimOp *op) {
  const FlySimMatrix *matrix = op->data;
  if (!flySimRequireAllLanes(wave, op, "a matrix instruction"))
    return;
  if (matrix->repeatsHalves &&
      !(checkHalves(wave, op, &matrix->a, 'A') && checkHalves(wave, op, &matrix->b, 'B')))
    return;
  flySimCount(wave, op, FLY_SIM_MATRIX_INSTRUCTIONS, 1);
  flySimCount(wave, op, FLY_SIM_MATRIX_FLOPS, 2 * matrix->m * matrix->n * matrix->k);
  multiply(wave, op);
}
