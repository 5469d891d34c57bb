// One description fits every MFMA and WMMA instruction. MatrixForms.c makes it from a call, and
// Matrix.c runs it.

#ifndef FLY_SIM_MATRIX_H
#define FLY_SIM_MATRIX_H

#include "Sim/Machine.h"

enum {
  FLY_SIM_MATRIX_ROWS = 32,
  FLY_SIM_MATRIX_DEPTH = 128,
  FLY_SIM_MATRIX_ELEMENTS = FLY_SIM_MATRIX_ROWS * FLY_SIM_MATRIX_DEPTH,
};

typedef enum FlySimEncoding {
  FLY_SIM_AS_F32,
  FLY_SIM_AS_XF32,
  FLY_SIM_AS_F16,
  FLY_SIM_AS_BF16,
  FLY_SIM_AS_TABLE, // 8 bits or fewer, integers too
} FlySimEncoding;

// A or B. Its "rows" are those of A, or the columns of B.
typedef struct FlySimFactor {
  FlySimEncoding encoding;
  const float *values; // by code
  unsigned bits, slots;
  unsigned firstWord, words; // among the op's operands
  // With the elements laid out slot by slot, (row, k) is at rowStart[row] + depthStart[k].
  uint16_t rowStart[FLY_SIM_MATRIX_ROWS], depthStart[FLY_SIM_MATRIX_DEPTH];

  // The scale of a row's block b is in lane firstLane + row + b * laneStep, and there in byte
  // firstByte + b * byteStep.
  const float *scales; // by code; null if the instruction is not scaled
  unsigned scaleWord, firstLane, laneStep, firstByte, byteStep;
} FlySimFactor;

// The op's first operands are C, as f32 or i32, and its results are D likewise.
typedef struct FlySimMatrix {
  unsigned m, n, k, blockDepth;
  FlySimFactor a, b;
  uint8_t resultSlot[FLY_SIM_MATRIX_ROWS], resultLane[FLY_SIM_MATRIX_ROWS]; // of a row's start
  bool isInteger, clamps, negates;
  bool repeatsHalves; // the upper 16 lanes of A and B must equal the lower
} FlySimMatrix;

FlySimHandler flySimRunMatrix;

#endif
