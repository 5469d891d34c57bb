// The ops of the vector dialect, on vectors of one dimension.

#include "Transforms/Llvm/Llvm.h"

static bool isVector(MlirValue value) { return mlirTypeIsAVector(mlirValueGetType(value)); }
static int64_t lanesOf(MlirValue value) { return flyNumberOf(value).lanes; }

static bool hasPosition(MlirOperation op) {
  return mlirDenseArrayGetNumElements(flyAttributeOf(op, "static_position")) == 1;
}

static MlirValue lane(FlyToLlvm *c, int64_t index) {
  return flyLlvmInt(c, flyIntType(&c->builder, 64), index);
}

static MlirValue positionOf(FlyToLlvm *c) {
  int64_t index = mlirDenseI64ArrayGetElement(flyAttributeOf(c->op, "static_position"), 0);
  return index == mlirShapedTypeGetDynamicSize()
             ? flyOperandAt(c->op, mlirOperationGetNumOperands(c->op) - 1)
             : lane(c, index);
}

static MlirValue take(FlyToLlvm *c, MlirValue vector, MlirValue position) {
  return flyEmit(&c->builder, "llvm.extractelement",
                 mlirShapedTypeGetElementType(mlirValueGetType(vector)),
                 FLY_VALUES(vector, position), FLY_NO_NAMED);
}

static MlirValue put(FlyToLlvm *c, MlirValue vector, MlirValue element, MlirValue position) {
  return flyEmit(&c->builder, "llvm.insertelement", mlirValueGetType(vector),
                 FLY_VALUES(vector, element, position), FLY_NO_NAMED);
}

static int32_t *newMask(FlyToLlvm *c) {
  return FLY_NEW_ARRAY(c->builder.arena, int32_t, mlirShapedTypeGetDimSize(c->type, 0));
}

// To the type of the op at hand.
static MlirValue pick(FlyToLlvm *c, MlirValue x, MlirValue y, const int32_t *mask) {
  MlirAttribute lanes =
      mlirDenseI32ArrayGet(c->builder.context, mlirShapedTypeGetDimSize(c->type, 0), mask);
  return flyEmit(&c->builder, "llvm.shufflevector", c->type, FLY_VALUES(x, y),
                 FLY_NAMED({"mask", lanes}));
}

static MlirValue extract(FlyToLlvm *c) { return take(c, flyOperandAt(c->op, 0), positionOf(c)); }

static MlirValue insert(FlyToLlvm *c) {
  return put(c, flyOperandAt(c->op, 1), flyOperandAt(c->op, 0), positionOf(c));
}

static MlirValue fromElements(FlyToLlvm *c) {
  MlirValue vector = flyLlvmPoison(c, c->type);
  for (intptr_t i = 0, count = mlirOperationGetNumOperands(c->op); i < count; ++i)
    vector = put(c, vector, flyOperandAt(c->op, i), lane(c, i));
  return vector;
}

static bool takesScalar(MlirOperation op) { return !isVector(flyOperandAt(op, 0)); }

static MlirValue broadcast(FlyToLlvm *c) {
  MlirValue poison = flyLlvmPoison(c, c->type);
  MlirValue first = flyLlvmInt(c, flyIntType(&c->builder, 32), 0);
  return pick(c, put(c, poison, flyOperandAt(c->op, 0), first), poison, newMask(c));
}

static bool hasOffset(MlirOperation op) {
  return mlirArrayAttrGetNumElements(flyAttributeOf(op, "offsets")) == 1;
}

static int32_t offsetOf(MlirOperation op) {
  return (int32_t)mlirIntegerAttrGetValueInt(
      mlirArrayAttrGetElement(flyAttributeOf(op, "offsets"), 0));
}

static MlirValue extractSlice(FlyToLlvm *c) {
  int32_t *mask = newMask(c), first = offsetOf(c->op);
  for (int32_t i = 0, count = (int32_t)mlirShapedTypeGetDimSize(c->type, 0); i < count; ++i)
    mask[i] = first + i;
  return pick(c, flyOperandAt(c->op, 0), flyOperandAt(c->op, 0), mask);
}

static MlirValue insertSlice(FlyToLlvm *c) {
  MlirValue slice = flyOperandAt(c->op, 0), whole = flyOperandAt(c->op, 1);
  int32_t *mask = newMask(c), first = offsetOf(c->op);
  int32_t count = (int32_t)lanesOf(slice), lanes = (int32_t)lanesOf(whole);
  for (int32_t i = 0; i < count; ++i)
    mask[i] = i;
  MlirValue widened = pick(c, slice, slice, mask);
  for (int32_t i = 0; i < lanes; ++i)
    mask[i] = i >= first && i < first + count ? i - first : lanes + i;
  return pick(c, widened, whole, mask);
}

// LLVM shuffles only vectors of one length.
static MlirValue shuffle(FlyToLlvm *c) {
  MlirValue x = flyOperandAt(c->op, 0), y = flyOperandAt(c->op, 1);
  MlirAttribute given = flyAttributeOf(c->op, "mask");
  intptr_t count = mlirDenseArrayGetNumElements(given);
  int32_t *mask = newMask(c);
  for (intptr_t i = 0; i < count; ++i)
    mask[i] = (int32_t)mlirDenseI64ArrayGetElement(given, i);
  if (mlirValueGetType(x).ptr == mlirValueGetType(y).ptr)
    return pick(c, x, y, mask);
  MlirValue result = flyLlvmPoison(c, c->type);
  for (int64_t i = 0, split = lanesOf(x); i < count; ++i)
    if (mask[i] >= 0) {
      bool isOfX = mask[i] < split;
      MlirValue element = take(c, isOfX ? x : y, lane(c, mask[i] - (isOfX ? 0 : split)));
      result = put(c, result, element, lane(c, i));
    }
  return result;
}

static bool sumsFloats(MlirOperation op) {
  MlirAttribute add =
      mlirAttributeParseGet(mlirOperationGetContext(op), flyStringRef("#vector.kind<add>"));
  return flyAttributeOf(op, "kind").ptr == add.ptr && flyHasWideFloats(op) &&
         flyIsFloat(flyNumberOf(flyResultOf(op)));
}

static MlirValue sum(FlyToLlvm *c) {
  MlirValue start =
      mlirOperationGetNumOperands(c->op) > 1
          ? flyOperandAt(c->op, 1)
          : flyLlvmConstant(c, c->type, mlirFloatAttrDoubleGet(c->builder.context, c->type, 0));
  return flyLlvmCounterpart(c, FLY_VALUES(start, flyOperandAt(c->op, 0)));
}

const FlyLlvmRow flyVectorRows[] = {
    {"vector.extract", extract, NULL, hasPosition},
    {"vector.insert", insert, NULL, hasPosition},
    {"vector.from_elements", fromElements},
    {"vector.broadcast", broadcast, NULL, takesScalar},
    {"vector.extract_strided_slice", extractSlice, NULL, hasOffset},
    {"vector.insert_strided_slice", insertSlice, NULL, hasOffset},
    {"vector.shuffle", shuffle},
    {"vector.reduction", sum, "llvm.intr.vector.reduce.fadd", sumsFloats},
    {0}};
