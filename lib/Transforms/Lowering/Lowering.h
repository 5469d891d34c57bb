// The parts of fly-layout-lowering that expand one op into many. Each takes the op as a call whose
// operands have their handles, and inserts before it.

#ifndef FLY_TRANSFORMS_LOWERING_LOWERING_H
#define FLY_TRANSFORMS_LOWERING_LOWERING_H

#include "Transforms/Common/Materialize.h"

// The pointer to a tensor's element, or for a coordinate tensor the element itself.
static inline const FlyValue *flyElementAt(FlyAlgebra *alg, const FlyValue *tensor,
                                           const FlyTuple *coord) {
  return flyValueAdvance(alg, flyIteratorOf(alg, tensor),
                         flyFunctionApply(alg, tensor->function, coord));
}

// Vectors.c
const FlyValue *flyLowerAllocation(FlyMaterializer *m, const FlyValue *memref);
MlirValue flyLowerLoad(FlyMaterializer *m, const FlyValue *pointer, FlyNumber type);
void flyLowerStore(FlyMaterializer *m, const FlyValue *pointer, MlirValue value);
MlirValue flyLowerLoadVector(FlyMaterializer *m, const FlyValue *tensor, FlyNumber type);
void flyLowerStoreVector(FlyMaterializer *m, const FlyValue *tensor, MlirValue value);

// AtomCalls.c
void flyLowerCopy(FlyMaterializer *m, FlyCall *call);
void flyLowerGemm(FlyMaterializer *m, FlyCall *call);
// The op's operands must be final.
void flyLowerScaledMmaCall(FlyMaterializer *m, MlirOperation op, FlyCall *call);

// TensorMaps.c. The first gives the atom.
MlirValue flyLowerTensorMap(FlyMaterializer *m, FlyCall *call);
// Sets the field `field`_N. `dimension` counts from the innermost, and N from the outermost.
MlirValue flyWithDimension(FlyMaterializer *m, MlirValue atom, const char *field, int64_t dimension,
                           FlyInt value);
// What stands for the global side in a call, since the atom knows where that is.
MlirValue flyBoxAtZero(FlyMaterializer *m, const FlyAtomOp *op, FlyNumber element);
void flyLowerTensorMapCopy(FlyMaterializer *m, FlyCall *call);

// Hopper.c
void flyLowerTmaCopy(FlyMaterializer *m, FlyCall *call);
// Makes a register with the descriptor of each of the `count` parts of an input of a wgmma.
void flyDescribeMatrices(FlyMaterializer *m, const FlyAtomOp *op, FlyMmaOperand role,
                         const FlyValue *tensor, MlirValue *registers, int64_t count);

// Print.c. The op's operands that are not of a Fly type must be final.
void flyLowerPrint(FlyMaterializer *m, MlirOperation op, const FlyCall *call);

#endif
