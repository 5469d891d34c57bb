// What the ops that define an integer show about it.

#ifndef FLY_TRANSFORMS_COMMON_KNOWNBITS_H
#define FLY_TRANSFORMS_COMMON_KNOWNBITS_H

#include "Layout/Symbolic.h"
#include "Transforms/Common/Ir.h"

typedef struct FlyKnown {
  uint64_t bits; // those that may be one
  bool isConstant;
  int64_t constant;
} FlyKnown;

// Remembers its answers by value, so no op that it has seen may be erased while it is in use.
typedef struct FlyKnownBits {
  FlyArena *arena;
  FlyMap answers;
} FlyKnownBits;

// The value is an integer of up to 64 bits, or an index.
FlyKnown flyKnownOf(FlyKnownBits *analysis, MlirValue value);
// Tells the analysis that only these bits may be one.
void flyAssumeBits(FlyKnownBits *analysis, MlirValue value, uint64_t bits);

#endif
