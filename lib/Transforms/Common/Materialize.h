// Turns the dialect's values back into IR, in normal form: arith ops for run-time leaves, then
// make_int_tuple, make_layout, make_composed_layout, add_offset and make_view. What was already
// made is used again wherever it is in scope.

#ifndef FLY_TRANSFORMS_COMMON_MATERIALIZE_H
#define FLY_TRANSFORMS_COMMON_MATERIALIZE_H

#include "Transforms/Common/Builder.h"
#include "Transforms/Common/KnownBits.h"

// The state of a pass that works on values. Its parts point to each other, so it must not move.
// It must visit ops in the order of flyOpsIn, and erase none that has results until it is done.
typedef struct FlyMaterializer {
  FlyArena arena;
  FlyBuilder builder;
  FlyAlgebra alg; // emits into `symbolic`
  FlySymbolic symbolic;
  FlyKnownBits known;
  FlyMap made, types;
} FlyMaterializer;

void flyMaterializerInit(FlyMaterializer *m, MlirOperation root);
// An i32 or i64 of the IR as a run-time leaf.
FlyInt flyImportInt(FlyMaterializer *m, MlirValue value);

MlirValue flyMaterializeInt(FlyMaterializer *m, FlyInt n, unsigned bits);
// A value of exactly this type.
MlirValue flyMaterialize(FlyMaterializer *m, const FlyValue *v);
// The pointer, perhaps with more alignment than it asks for.
MlirValue flyMaterializeAddress(FlyMaterializer *m, const FlyValue *pointer);
// A memref of `count` consecutive elements from the pointer on.
MlirValue flyMaterializeRun(FlyMaterializer *m, const FlyValue *pointer, int64_t count);

#endif
