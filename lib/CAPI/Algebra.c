#include "Fly/Algebra.h"

#include "Dialect/Bridge.h"

#include <mlir-c/Diagnostics.h>

static void keepResult(MlirType type, void *result) { *(MlirType *)result = type; }

MlirType flyAlgebraInfer(MlirLocation location, MlirStringRef opName, intptr_t numOperands,
                         const MlirType *operands, MlirAttribute attributes) {
  MlirType result = {0};
  for (intptr_t i = 0; i < numOperands; ++i)
    if (mlirTypeIsNull(operands[i]))
      return result;
  const FlyOpInfo *op = flyOpFind(opName.data, opName.length);
  bool infersOne = op && !(op->flags & FLY_OP_IS_GIVEN) && op->code != FLY_OP_GET_LEAVES;
  if (infersOne && !flyHookInfer(mlirLocationGetContext(location), location, opName, numOperands,
                                 operands, attributes, keepResult, &result))
    return result;
  if (mlirTypeIsNull(result)) {
    FlyArena arena = {0};
    mlirEmitError(location, flyFormat(&arena, "'%.*s' is not a Fly op with one inferred result",
                                      (int)opName.length, opName.data));
    flyArenaRelease(&arena);
  }
  return result;
}

static MlirType unary(MlirLocation location, const char *op, MlirType operand) {
  return flyAlgebraInfer(location, flyStringRef(op), 1, &operand, (MlirAttribute){0});
}

static MlirType binary(MlirLocation location, const char *op, MlirType first, MlirType second) {
  return flyAlgebraInfer(location, flyStringRef(op), 2, (MlirType[]){first, second},
                         (MlirAttribute){0});
}

MlirType flyAlgebraSize(MlirLocation location, MlirType layout) {
  return unary(location, "fly.size", layout);
}

MlirType flyAlgebraCosize(MlirLocation location, MlirType layout) {
  return unary(location, "fly.cosize", layout);
}

MlirType flyAlgebraCoalesce(MlirLocation location, MlirType layout) {
  return unary(location, "fly.coalesce", layout);
}

MlirType flyAlgebraRightInverse(MlirLocation location, MlirType layout) {
  return unary(location, "fly.right_inverse", layout);
}

MlirType flyAlgebraLeftInverse(MlirLocation location, MlirType layout) {
  return unary(location, "fly.left_inverse", layout);
}

MlirType flyAlgebraCrd2Idx(MlirLocation location, MlirType coord, MlirType layout) {
  return binary(location, "fly.crd2idx", coord, layout);
}

MlirType flyAlgebraIdx2Crd(MlirLocation location, MlirType index, MlirType layout) {
  return binary(location, "fly.idx2crd", index, layout);
}

MlirType flyAlgebraSlice(MlirLocation location, MlirType layout, MlirType coord) {
  return binary(location, "fly.slice", layout, coord);
}

MlirType flyAlgebraComposition(MlirLocation location, MlirType layout, MlirType tiler) {
  return binary(location, "fly.composition", layout, tiler);
}

MlirType flyAlgebraComplement(MlirLocation location, MlirType layout, MlirType size) {
  return binary(location, "fly.complement", layout, size);
}

MlirType flyAlgebraLogicalDivide(MlirLocation location, MlirType layout, MlirType tiler) {
  return binary(location, "fly.logical_divide", layout, tiler);
}

MlirType flyAlgebraZippedDivide(MlirLocation location, MlirType layout, MlirType tiler) {
  return binary(location, "fly.zipped_divide", layout, tiler);
}

MlirType flyAlgebraTiledDivide(MlirLocation location, MlirType layout, MlirType tiler) {
  return binary(location, "fly.tiled_divide", layout, tiler);
}

MlirType flyAlgebraFlatDivide(MlirLocation location, MlirType layout, MlirType tiler) {
  return binary(location, "fly.flat_divide", layout, tiler);
}

MlirType flyAlgebraLogicalProduct(MlirLocation location, MlirType block, MlirType pattern) {
  return binary(location, "fly.logical_product", block, pattern);
}

MlirType flyAlgebraBlockedProduct(MlirLocation location, MlirType block, MlirType pattern) {
  return binary(location, "fly.blocked_product", block, pattern);
}

MlirType flyAlgebraRakedProduct(MlirLocation location, MlirType block, MlirType pattern) {
  return binary(location, "fly.raked_product", block, pattern);
}
