// Building and taking apart vectors and structs.

#include "Transforms/Common/Builder.h"

static const char *const bitcasts[] = {"llvm.bitcast", "arith.bitcast", NULL};

// LLVM has neither narrow floats nor signs, so those take an op of another dialect.
static MlirValue relabel(FlyBuilder *b, MlirValue value, FlyNumber special, FlyNumber to) {
  return flyEmitConversion(
      b, flyIsFloat(special) ? "arith.bitcast" : "builtin.unrealized_conversion_cast", value,
      flyNumberType(b, to));
}

MlirValue flyEmitBitcast(FlyBuilder *b, MlirValue value, FlyNumber to) {
  FlyNumber from = flyNumberOf(value);
  while (!flyNumberSame(from, to) && flyOpIsOneOf(flyDefiningOp(value), bitcasts)) {
    MlirValue source = flyOperandAt(flyDefiningOp(value), 0);
    if (flyTotalBits(flyNumberOf(source)) != flyTotalBits(from) || source.ptr == value.ptr)
      break;
    value = source;
    from = flyNumberOf(value);
  }
  if (flyNumberSame(from, to))
    return value;
  value = relabel(b, value, from, flyStorageOf(from));
  value = flyEmitConversion(b, "llvm.bitcast", value, flyNumberType(b, flyStorageOf(to)));
  return relabel(b, value, to, to);
}

static MlirAttribute position(const FlyBuilder *b, int64_t index) {
  return mlirDenseI64ArrayGet(b->context, 1, &index);
}

static MlirAttribute listOfOne(const FlyBuilder *b, int64_t value) {
  return mlirArrayAttrGet(b->context, 1, (MlirAttribute[]){flyIntAttr(b, 64, value)});
}

// LLVM moves vectors of packed elements through the stack, so those are cut and joined as dwords.
static bool packsIntoDwords(FlyNumber type, int64_t count) {
  return type.bits > 1 && type.bits < 8 && count * type.bits % 32 == 0;
}

static bool isPackedDwords(MlirValue value) {
  return packsIntoDwords(flyNumberOf(value), flyLaneCount(flyNumberOf(value)));
}

static MlirValue asDwords(FlyBuilder *b, MlirValue value) {
  int64_t count = flyTotalBits(flyNumberOf(value)) / 32;
  return flyEmitBitcast(b, value, flyVectorOf(flyIntNumber(32), count));
}

MlirValue flyEmitSlice(FlyBuilder *b, MlirValue vector, int64_t first, int64_t count) {
  FlyNumber whole = flyNumberOf(vector), part = flyRunOf(whole, count);
  if (flyNumberSame(whole, part))
    return vector;
  if (isPackedDwords(vector) && packsIntoDwords(whole, flyGcd(first, count)))
    return flyEmitBitcast(
        b, flyEmitSlice(b, asDwords(b, vector), first * whole.bits / 32, count * whole.bits / 32),
        part);
  if (count == 1)
    return flyEmit(b, "vector.extract", flyNumberType(b, part), FLY_VALUES(vector),
                   FLY_NAMED({"static_position", position(b, first)}));
  return flyEmit(b, "vector.extract_strided_slice", flyNumberType(b, part), FLY_VALUES(vector),
                 FLY_NAMED({"offsets", listOfOne(b, first)}, {"sizes", listOfOne(b, count)},
                           {"strides", listOfOne(b, 1)}));
}

MlirValue flyEmitInsertSlice(FlyBuilder *b, MlirValue slice, MlirValue vector, int64_t first) {
  MlirType type = mlirValueGetType(vector);
  if (mlirValueGetType(slice).ptr == type.ptr)
    return slice;
  FlyNumber whole = flyNumberOf(vector);
  if (isPackedDwords(vector) && isPackedDwords(slice) && packsIntoDwords(whole, first)) {
    MlirValue dwords = asDwords(b, slice);
    dwords = flyEmitInsertSlice(b, dwords, asDwords(b, vector), first * whole.bits / 32);
    return flyEmitBitcast(b, dwords, whole);
  }
  if (flyNumberOf(slice).lanes == 0)
    return flyEmit(b, "vector.insert", type, FLY_VALUES(slice, vector),
                   FLY_NAMED({"static_position", position(b, first)}));
  return flyEmit(b, "vector.insert_strided_slice", type, FLY_VALUES(slice, vector),
                 FLY_NAMED({"offsets", listOfOne(b, first)}, {"strides", listOfOne(b, 1)}));
}

static MlirValue shuffle(FlyBuilder *b, MlirValue x, MlirValue y, const int64_t *mask,
                         int64_t count) {
  return flyEmit(b, "vector.shuffle", flyNumberType(b, flyVectorOf(flyNumberOf(x), count)),
                 FLY_VALUES(x, y),
                 FLY_NAMED({"mask", mlirDenseI64ArrayGet(b->context, count, mask)}));
}

// By halves: joining one piece at a time would take masks of quadratic size.
MlirValue flyEmitConcat(FlyBuilder *b, FlyValueList pieces) {
  bool allScalars = true;
  FLY_FOR_EACH (piece, pieces)
    allScalars &= !mlirTypeIsAVector(mlirValueGetType(*piece));
  if (allScalars) {
    FlyNumber vector = flyVectorOf(flyNumberOf(pieces.items[0]), (int64_t)pieces.count);
    return flyEmit(b, "vector.from_elements", flyNumberType(b, vector), pieces, FLY_NO_NAMED);
  }
  if (pieces.count == 1)
    return pieces.items[0];
  size_t half = pieces.count / 2;
  MlirValue first = flyEmitConcat(b, (FlyValueList){pieces.items, half});
  MlirValue second = flyEmitConcat(b, (FlyValueList){pieces.items + half, pieces.count - half});
  int64_t count = flyNumberOf(first).lanes + flyNumberOf(second).lanes;
  if (isPackedDwords(first) && isPackedDwords(second)) {
    MlirValue dwords[2] = {asDwords(b, first)};
    dwords[1] = asDwords(b, second);
    return flyEmitBitcast(b, flyEmitConcat(b, (FlyValueList){dwords, 2}),
                          flyVectorOf(flyNumberOf(first), count));
  }
  int64_t *mask = FLY_NEW_ARRAY(b->arena, int64_t, count);
  for (int64_t i = 0; i < count; ++i)
    mask[i] = i;
  return shuffle(b, first, second, mask, count);
}

MlirValue flyEmitPermute(FlyBuilder *b, MlirValue vector, const int64_t *mask, int64_t count) {
  bool identity = count == flyNumberOf(vector).lanes;
  for (int64_t i = 0; identity && i < count; ++i)
    identity = mask[i] == i;
  return identity ? vector : shuffle(b, vector, vector, mask, count);
}

MlirValue flyEmitInsertField(FlyBuilder *b, MlirValue structure, MlirValue field, int64_t index) {
  return flyEmit(b, "llvm.insertvalue", mlirValueGetType(structure), FLY_VALUES(structure, field),
                 FLY_NAMED({"position", position(b, index)}));
}

MlirValue flyEmitExtractField(FlyBuilder *b, MlirValue structure, MlirType type, int64_t index) {
  enum { MAX_STEPS = 64 };
  MlirAttribute wanted = position(b, index);
  MlirOperation op = flyDefiningOp(structure);
  for (int step = 0; step < MAX_STEPS && flyOpIs(op, "llvm.insertvalue"); ++step) {
    MlirAttribute at = flyAttributeOf(op, "position");
    if (at.ptr == wanted.ptr)
      return flyOperandAt(op, 1);
    if (mlirDenseArrayGetNumElements(at) != 1)
      break;
    op = flyDefiningOp(flyOperandAt(op, 0));
  }
  return flyEmit(b, "llvm.extractvalue", type, FLY_VALUES(structure),
                 FLY_NAMED({"position", wanted}));
}

MlirValue flyEmitStruct(FlyBuilder *b, MlirType type, FlyValueList fields) {
  MlirValue structure = flyEmit(b, "llvm.mlir.undef", type, FLY_NO_VALUES, FLY_NO_NAMED);
  for (size_t i = 0; i < fields.count; ++i)
    structure = flyEmitInsertField(b, structure, fields.items[i], (int64_t)i);
  return structure;
}
