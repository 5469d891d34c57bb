// The parts of fly-convert-to-llvm: for each op that it knows, a row that says how.

#ifndef FLY_TRANSFORMS_LLVM_LLVM_H
#define FLY_TRANSFORMS_LLVM_LLVM_H

#include "Transforms/Common/Builder.h"

typedef struct FlyLlvmRow FlyLlvmRow;

typedef struct FlyToLlvm {
  FlyBuilder builder; // stands before `op`
  FlyMap types, flags;
  // The op at hand. Its operands have their new types already.
  MlirOperation op;
  const FlyLlvmRow *row;
  MlirType type; // the new one of its first result
} FlyToLlvm;

struct FlyLlvmRow {
  const char *name;
  // Gives the first result, if there is one. The caller erases the op.
  MlirValue (*convert)(FlyToLlvm *c);
  const char *counterpart; // for `convert`, where rows share it
  // Null if every form of the op is known. All its types have counterparts in LLVM.
  bool (*accepts)(MlirOperation op);
};

// Arithmetic.c, Vectors.c and Functions.c. Each table ends with an empty row.
extern const FlyLlvmRow flyArithmeticRows[], flyVectorRows[], flyFunctionRows[];

// The rest is in Arithmetic.c.

// Constants and poison are made once, at the start of their function.
MlirValue flyLlvmInt(FlyToLlvm *c, MlirType type, int64_t value);
MlirValue flyLlvmConstant(FlyToLlvm *c, MlirType type, MlirAttribute value);
MlirValue flyLlvmPoison(FlyToLlvm *c, MlirType type);
MlirValue flyLlvmCompare(FlyToLlvm *c, FlyPredicate predicate, MlirValue x, MlirValue y);
MlirValue flyLlvmSelect(FlyToLlvm *c, MlirValue condition, MlirValue x, MlirValue y);
// The row's counterpart on these operands, with the flags of the op at hand.
MlirValue flyLlvmCounterpart(FlyToLlvm *c, FlyValueList operands);
// Whether LLVM computes with the op's types. It only moves narrower floats, as integers.
bool flyHasWideFloats(MlirOperation op);

#endif
