// fly-fix-bitcast-width: MLIR lets an llvm.bitcast change the number of bits, and LLVM does not.

#include "Transforms/Common/Builder.h"

#include <inttypes.h>

// 0 for a type that is not an integer, a float or a 1-D vector of them.
static int64_t bitsOf(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  bool vector = mlirTypeIsAVector(type);
  if (vector && (mlirShapedTypeGetRank(type) != 1 || mlirVectorTypeIsScalable(type)))
    return 0;
  MlirType element = vector ? mlirShapedTypeGetElementType(type) : type;
  int64_t bits = mlirTypeIsAInteger(element) ? mlirIntegerTypeGetWidth(element)
                 : mlirTypeIsAFloat(element) ? mlirFloatTypeGetWidth(element)
                                             : 0;
  return flyFoldArith(FLY_MUL, bits, vector ? mlirShapedTypeGetDimSize(type, 0) : 1, &bits) ? bits
                                                                                            : 0;
}

static bool fixBitcast(FlyBuilder *b, MlirOperation op) {
  MlirValue source = flyOperandAt(op, 0), result = flyResultOf(op);
  int64_t from = bitsOf(source), to = bitsOf(result);
  if (from == to || from == 0 || to == 0)
    return true;
  if (from < to || from > FLY_MAX_LANES)
    return flyOpError(op, "cannot make %" PRId64 " bits (%s) of %" PRId64 " (%s)", to,
                      flyTypeText(b->arena, mlirValueGetType(result)), from,
                      flyTypeText(b->arena, mlirValueGetType(source)));
  flyInsertBefore(b, op);
  MlirValue whole = flyEmitConversion(b, "llvm.bitcast", source, flyIntType(b, (unsigned)from));
  MlirValue low = flyEmitConversion(b, "llvm.trunc", whole, flyIntType(b, (unsigned)to));
  mlirValueReplaceAllUsesOfWith(
      result, flyEmitConversion(b, "llvm.bitcast", low, mlirValueGetType(result)));
  mlirOperationDestroy(op);
  return true;
}

static void freezeSliceOfInteger(FlyBuilder *b, MlirOperation op) {
  enum { MAX_CASTS = 16 };
  MlirValue source = flyOperandAt(op, 0), slice = flyResultOf(op);
  for (int i = 0; i < MAX_CASTS && flyOpIs(flyDefiningOp(source), "llvm.bitcast"); ++i)
    source = flyOperandAt(flyDefiningOp(source), 0);
  MlirOpOperand use = mlirValueGetFirstUse(slice);
  if (!mlirTypeIsAInteger(mlirValueGetType(source)) || bitsOf(source) <= bitsOf(slice) ||
      !use.ptr || flyOpIs(mlirOpOperandGetOwner(use), "llvm.freeze"))
    return;
  flyInsertAfter(b, op);
  MlirValue frozen =
      flyEmit(b, "llvm.freeze", mlirValueGetType(slice), FLY_VALUES(slice), FLY_NO_NAMED);
  mlirValueReplaceAllUsesExcept(slice, frozen, 1, (MlirOperation[]){flyDefiningOp(frozen)});
}

bool flyRunFixBitcastWidth(MlirOperation root) {
  FlyArena arena = {0};
  FlyBuilder b = flyBuilder(&arena, root);
  bool succeeded = true;
  FlyOpList ops = flyOpsIn(&arena, root);
  FLY_FOR_EACH (op, ops)
    if (flyOpIs(*op, "llvm.bitcast"))
      succeeded &= fixBitcast(&b, *op);
    else if (flyOpIs(*op, "vector.extract_strided_slice"))
      freezeSliceOfInteger(&b, *op);
  flyArenaRelease(&arena);
  return succeeded;
}
