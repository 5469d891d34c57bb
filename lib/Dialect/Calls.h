// How fly.copy and fly.gemm fall into atom calls. The verifier and the lowering share these plans.

#ifndef FLY_DIALECT_CALLS_H
#define FLY_DIALECT_CALLS_H

#include "Dialect/Ops.h"

// Call i moves `width` elements, from element i * width of each tensor on.
typedef struct FlyCopyPlan {
  int64_t calls, width;
  const FlyValue *source, *destination;
  const FlyValue *predicate; // indexed like the other two; may be null
} FlyCopyPlan;

// Not for tdm atoms, which take their operands whole.
FlyCopyPlan flyPlanCopy(FlyCall *call);

// For the atoms of a tensor map. One side is a coordinate tensor.
FlyCopyPlan flyPlanTensorMapCopy(FlyCall *call);

// What make_tiled_tdm_load_atom and make_tiled_tdm_store_atom give, and what their atom must hold.
typedef struct FlyTensorMap {
  const FlyValue *atom, *coordinates;
  FlyInt extents[FLY_TDM_MAX_RANK], strides[FLY_TDM_MAX_RANK]; // innermost first
  bool checksBounds;
} FlyTensorMap;

FlyTensorMap flyPlanTensorMap(FlyCall *call);

// The two sides of a copy by a tma atom.
typedef struct FlyTmaPlan {
  const FlyValue *coordinates, *tile;
} FlyTmaPlan;

FlyTmaPlan flyPlanTmaCopy(FlyCall *call);
// All but the address of the descriptor for one call's part of an input of a wgmma.
int64_t flyMatrixDescriptor(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand role,
                            const FlyValue *values);
// Where such a tensor would start if it were not swizzled. The chip swizzles addresses itself.
const FlyValue *flyUnswizzledStart(FlyAlgebra *alg, const FlyValue *tile);

// The tensors of scales that a gemm or an MMA call has for A and B; each may be null.
typedef struct FlyScales {
  const FlyValue *tensors[2];
  size_t end; // the index of the operand after them
} FlyScales;

FlyScales flyScalesOf(FlyCall *call);
static inline const char *flyScaleField(size_t side) { return side ? "scale_b" : "scale_a"; }

typedef struct FlyGemmPlan {
  int64_t extents[3]; // M, N and K, in atoms
  int64_t calls;
  const FlyLayout *traversal; // null to go by `order`
  int64_t order;
} FlyGemmPlan;

FlyGemmPlan flyPlanGemm(FlyCall *call);
// The colex position in (M, N, K) of the call with this number.
int64_t flyGemmPosition(FlyAlgebra *alg, const FlyGemmPlan *plan, int64_t number);

// The operands of either form of copy call. A destination in registers may be absent.
typedef struct FlyCopyOperands {
  int source, destination, predicate; // indices, or -1
} FlyCopyOperands;

FlyCopyOperands flyCopyOperands(const FlyCall *call);

// Whether the tensor's elements, in colex order, are consecutive in memory from its iterator on.
bool flyIsContiguous(FlyAlgebra *alg, const FlyValue *tensor);

#endif
