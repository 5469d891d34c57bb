#include "Transforms/Common/Builder.h"

FlyBuilder flyBuilder(FlyArena *arena, MlirOperation root) {
  return (FlyBuilder){arena, mlirOperationGetContext(root),
                      .location = mlirOperationGetLocation(root)};
}

void flyInsertBefore(FlyBuilder *b, MlirOperation op) {
  b->block = mlirOperationGetBlock(op);
  b->before = op;
  b->location = mlirOperationGetLocation(op);
}

void flyInsertAfter(FlyBuilder *b, MlirOperation op) {
  flyInsertBefore(b, op);
  b->before = mlirOperationGetNextInBlock(op);
}

void flyInsertAtStart(FlyBuilder *b, MlirBlock block) {
  b->block = block;
  b->before = mlirBlockGetFirstOperation(block);
}

void flyInsertAtEnd(FlyBuilder *b, MlirBlock block) {
  b->block = block;
  b->before = (MlirOperation){0};
}

MlirBlock flyEntryBlock(const FlyBuilder *b) {
  for (MlirBlock block = b->block;;) {
    MlirOperation parent = mlirBlockGetParentOperation(block);
    if (flyShimIsIsolated(parent) || !mlirOperationGetBlock(parent).ptr)
      return mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block));
    block = mlirOperationGetBlock(parent);
  }
}

static MlirOperation insertNew(FlyBuilder *b, MlirStringRef name, FlyTypeList results,
                               FlyValueList operands, intptr_t regions) {
  MlirOperation op = flyShimCreate(b->location, name, results.count, results.items, operands.count,
                                   operands.items, (unsigned)regions);
  mlirBlockInsertOwnedOperationBefore(b->block, b->before, op);
  ++b->created;
  return op;
}

MlirOperation flyCreate(FlyBuilder *b, const char *name, FlyTypeList results, FlyValueList operands,
                        FlyNamedList attributes, int regions) {
  MlirOperation op = insertNew(b, flyStringRef(name), results, operands, regions);
  FLY_FOR_EACH (attribute, attributes)
    if (attribute->value.ptr)
      flySetAttribute(op, attribute->name, attribute->value);
  return op;
}

MlirValue flyEmit(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands,
                  FlyNamedList attributes) {
  MlirOperation op =
      flyCreate(b, name, (FlyTypeList){&result, result.ptr != NULL}, operands, attributes, 0);
  return result.ptr ? flyResultOf(op) : (MlirValue){0};
}

MlirOperation flyRebuild(FlyBuilder *b, MlirOperation op, FlyTypeList results,
                         FlyValueList operands) {
  flyInsertBefore(b, op);
  intptr_t regions = mlirOperationGetNumRegions(op);
  MlirOperation rebuilt =
      insertNew(b, mlirIdentifierStr(mlirOperationGetName(op)), results, operands, regions);
  for (intptr_t i = 0, count = mlirOperationGetNumAttributes(op); i < count; ++i) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    mlirOperationSetAttributeByName(rebuilt, mlirIdentifierStr(named.name), named.attribute);
  }
  for (intptr_t i = 0; i < regions; ++i)
    mlirRegionTakeBody(mlirOperationGetRegion(rebuilt, i), mlirOperationGetRegion(op, i));
  return rebuilt;
}

MlirBlock flyAddBlock(MlirRegion region) {
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(region, block);
  return block;
}

MlirType flyIntType(const FlyBuilder *b, unsigned bits) {
  return mlirIntegerTypeGet(b->context, bits);
}

MlirAttribute flyIntAttr(const FlyBuilder *b, unsigned bits, int64_t value) {
  return mlirIntegerAttrGet(flyIntType(b, bits), value);
}

MlirAttribute flyStringAttr(const FlyBuilder *b, const char *string) {
  return mlirStringAttrGet(b->context, flyStringRef(string));
}

MlirAttribute flyParsedAttr(const FlyBuilder *b, const char *text) {
  return mlirAttributeParseGet(b->context, flyStringRef(text));
}

static MlirValue emitOnce(FlyBuilder *b, MlirType type, const int64_t *value) {
  MlirBlock entry = flyEntryBlock(b);
  FlyKey key = {
      {(uintptr_t)entry.ptr + (value == NULL), (uintptr_t)type.ptr, value ? (uint64_t)*value : 0}};
  MlirValue made = {flyMapGet(&b->constants, key)};
  if (made.ptr)
    return made;
  FlyBuilder atEntry = *b;
  flyInsertAtStart(&atEntry, entry);
  if (value) {
    bool vector = mlirTypeIsAVector(type);
    MlirAttribute attribute =
        mlirIntegerAttrGet(vector ? mlirShapedTypeGetElementType(type) : type, *value);
    made = flyEmit(
        &atEntry, "arith.constant", type, FLY_NO_VALUES,
        FLY_NAMED({"value", vector ? mlirDenseElementsAttrSplatGet(type, attribute) : attribute}));
  } else {
    made = flyEmit(&atEntry, "ub.poison", type, FLY_NO_VALUES, FLY_NO_NAMED);
  }
  flyMapSet(b->arena, &b->constants, key, made.ptr);
  return made;
}

MlirValue flyEmitConstant(FlyBuilder *b, MlirType type, int64_t value) {
  MlirType element = mlirTypeIsAVector(type) ? mlirShapedTypeGetElementType(type) : type;
  unsigned bits = mlirTypeIsAInteger(element) ? mlirIntegerTypeGetWidth(element) : 64;
  if (bits < 64)
    value = (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
  return emitOnce(b, type, &value);
}

MlirValue flyEmitPoison(FlyBuilder *b, MlirType type) { return emitOnce(b, type, NULL); }

const char *flyArithOpName(FlyArith op) {
  static const char *const names[] = {
      [FLY_ADD] = "arith.addi",         [FLY_SUB] = "arith.subi",
      [FLY_MUL] = "arith.muli",         [FLY_DIV] = "arith.divsi",
      [FLY_MOD] = "arith.remsi",        [FLY_CEIL_DIV] = "arith.ceildivsi",
      [FLY_MIN] = "arith.minsi",        [FLY_MAX] = "arith.maxsi",
      [FLY_AND] = "arith.andi",         [FLY_XOR] = "arith.xori",
      [FLY_SHIFT_RIGHT] = "arith.shrui"};
  return names[op];
}

MlirValue flyEmitBinary(FlyBuilder *b, const char *name, MlirValue x, MlirValue y) {
  return flyEmit(b, name, mlirValueGetType(x), FLY_VALUES(x, y), FLY_NO_NAMED);
}

MlirValue flyEmitWithConstant(FlyBuilder *b, const char *name, MlirValue x, int64_t y) {
  return flyEmitBinary(b, name, x, flyEmitConstant(b, mlirValueGetType(x), y));
}

MlirValue flyEmitConversion(FlyBuilder *b, const char *name, MlirValue x, MlirType to) {
  if (mlirValueGetType(x).ptr == to.ptr)
    return x;
  return flyEmit(b, name, to, FLY_VALUES(x), FLY_NO_NAMED);
}

MlirType flyTypeLike(MlirType shape, MlirType element) {
  if (!mlirTypeIsAVector(shape))
    return element;
  FlyArena arena = {0};
  intptr_t rank = mlirShapedTypeGetRank(shape);
  int64_t *sizes = FLY_NEW_ARRAY(&arena, int64_t, rank);
  for (intptr_t i = 0; i < rank; ++i)
    sizes[i] = mlirShapedTypeGetDimSize(shape, i);
  MlirType type = mlirVectorTypeGet(rank, sizes, element);
  flyArenaRelease(&arena);
  return type;
}

MlirValue flyEmitCompare(FlyBuilder *b, FlyPredicate predicate, MlirValue x, MlirValue y) {
  return flyEmit(b, "arith.cmpi", flyTypeLike(mlirValueGetType(x), flyIntType(b, 1)),
                 FLY_VALUES(x, y), FLY_NAMED({"predicate", flyIntAttr(b, 64, predicate)}));
}

MlirValue flyEmitSelect(FlyBuilder *b, MlirValue condition, MlirValue x, MlirValue y) {
  return flyEmit(b, "arith.select", mlirValueGetType(x), FLY_VALUES(condition, x, y), FLY_NO_NAMED);
}

MlirAttribute flyTargetAttribute(const FlyBuilder *b, const FlyChip *chip) {
  const char *dialect = flyIsNvidia(chip) ? "nvvm" : "rocdl";
  mlirContextGetOrLoadDialect(b->context, flyStringRef(dialect));
  return flyParsedAttr(b, flyFormat(b->arena, "#%s.target<chip = \"%s\">", dialect, chip->name));
}

MlirValue flyEmitPlus(FlyBuilder *b, MlirValue x, int64_t y) {
  return y ? flyEmitWithConstant(b, "arith.addi", x, y) : x;
}

MlirValue flyEmitIntrinsic(FlyBuilder *b, const char *name, MlirType result,
                           FlyValueList operands) {
  const int32_t segments[] = {(int32_t)operands.count, 0};
  return flyEmit(b, "llvm.call_intrinsic", result, operands,
                 FLY_NAMED({"intrin", flyStringAttr(b, name)},
                           {"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 2, segments)},
                           {"op_bundle_sizes", mlirDenseI32ArrayGet(b->context, 0, segments)}));
}

MlirValue flyEmitAssembly(FlyBuilder *b, const char *text, const char *constraints, MlirType result,
                          FlyValueList operands) {
  return flyEmit(b, "llvm.inline_asm", result, operands,
                 FLY_NAMED({"asm_string", flyStringAttr(b, text)},
                           {"constraints", flyStringAttr(b, constraints)},
                           {"has_side_effects", mlirUnitAttrGet(b->context)}));
}
