// The ops of arith, math and ub.

#include "Transforms/Llvm/Llvm.h"

static MlirValue emitOnce(FlyToLlvm *c, MlirType type, MlirAttribute value) {
  FlyBuilder *b = &c->builder;
  MlirBlock entry = mlirRegionGetFirstBlock(mlirBlockGetParentRegion(b->block));
  FlyKey key = {{(uintptr_t)entry.ptr, (uintptr_t)type.ptr, (uintptr_t)value.ptr}};
  MlirValue made = {flyMapGet(&b->constants, key)};
  if (made.ptr)
    return made;
  FlyBuilder atEntry = *b;
  flyInsertAtStart(&atEntry, entry);
  made = flyEmit(&atEntry, value.ptr ? "llvm.mlir.constant" : "llvm.mlir.poison", type,
                 FLY_NO_VALUES, value.ptr ? FLY_NAMED({"value", value}) : FLY_NO_NAMED);
  flyMapSet(b->arena, &b->constants, key, made.ptr);
  return made;
}

MlirValue flyLlvmConstant(FlyToLlvm *c, MlirType type, MlirAttribute value) {
  return emitOnce(c, type, value);
}

MlirValue flyLlvmPoison(FlyToLlvm *c, MlirType type) {
  return emitOnce(c, type, (MlirAttribute){0});
}

MlirValue flyLlvmInt(FlyToLlvm *c, MlirType type, int64_t value) {
  if (!mlirTypeIsAVector(type))
    return emitOnce(c, type, mlirIntegerAttrGet(type, value));
  MlirAttribute element = mlirIntegerAttrGet(mlirShapedTypeGetElementType(type), value);
  return emitOnce(c, type, mlirDenseElementsAttrSplatGet(type, element));
}

// Both dialects number the predicates alike.
MlirValue flyLlvmCompare(FlyToLlvm *c, FlyPredicate predicate, MlirValue x, MlirValue y) {
  FlyBuilder *b = &c->builder;
  return flyEmit(b, "llvm.icmp", flyTypeLike(mlirValueGetType(x), flyIntType(b, 1)),
                 FLY_VALUES(x, y), FLY_NAMED({"predicate", flyIntAttr(b, 64, predicate)}));
}

MlirValue flyLlvmSelect(FlyToLlvm *c, MlirValue condition, MlirValue x, MlirValue y) {
  return flyEmit(&c->builder, "llvm.select", mlirValueGetType(x), FLY_VALUES(condition, x, y),
                 FLY_NO_NAMED);
}

//===-- Flags -----------------------------------------------------------------------------------===

// The properties of an LLVM op that say what one of arith's attributes does; null for no flags.
// They have no C accessors, so they are read from their text, once.
static MlirAttribute propertiesFor(FlyToLlvm *c, MlirAttribute flags) {
  FlyBuilder *b = &c->builder;
  MlirAttribute found = {flags.ptr ? flyMapGet(&c->flags, flyPointerKey(flags.ptr)) : NULL};
  if (flags.ptr && !found.ptr) {
    FlyText printed = {b->arena};
    mlirAttributePrint(flags, flyAppendToText, &printed);
    const char *text = printed.data, *list = strchr(text, '<');
    const char *properties = !list                     ? "{isExact}"
                             : !strcmp(list, "<none>") ? NULL
                             : strstr(text, "fastmath")
                                 ? flyFormat(b->arena, "{fastmathFlags = #llvm.fastmath%s}", list)
                                 : flyFormat(b->arena, "{overflowFlags = %d : i32}",
                                             !!strstr(list, "nsw") + 2 * !!strstr(list, "nuw"));
    found = properties ? flyParsedAttr(b, properties) : flags;
    flyMapSet(b->arena, &c->flags, flyPointerKey(flags.ptr), found.ptr);
  }
  return found.ptr == flags.ptr ? (MlirAttribute){0} : found;
}

static MlirValue withFlags(FlyToLlvm *c, MlirValue result) {
  static const char *const names[] = {"overflowFlags", "fastmath", "isExact"};
  MlirAttribute flags = {0};
  for (size_t i = 0; i < FLY_COUNT(names) && !flags.ptr; ++i)
    flags = mlirOperationGetInherentAttributeByName(c->op, flyStringRef(names[i]));
  MlirAttribute properties = propertiesFor(c, flags);
  if (properties.ptr)
    flyShimSetProperties(mlirOpResultGetOwner(result), properties);
  return result;
}

MlirValue flyLlvmCounterpart(FlyToLlvm *c, FlyValueList operands) {
  return withFlags(c, flyEmit(&c->builder, c->row->counterpart, c->type, operands, FLY_NO_NAMED));
}

//===-- Ops -------------------------------------------------------------------------------------===

static bool isWide(MlirValue value) {
  FlyNumber number = flyNumberOf(value);
  return !flyIsFloat(number) || number.bits >= 16;
}

bool flyHasWideFloats(MlirOperation op) {
  return isWide(flyResultOf(op)) &&
         (!mlirOperationGetNumOperands(op) || isWide(flyOperandAt(op, 0)));
}

static bool roundsToNearest(MlirOperation op) {
  return flyHasWideFloats(op) && !flyAttributeOf(op, "roundingmode").ptr;
}

static bool isPlainConstant(MlirOperation op) {
  FlyNumber number = flyNumberOf(flyResultOf(op));
  MlirAttribute value = flyAttributeOf(op, "value");
  return number.lanes
             ? flyNumberSame(number, flyStorageOf(number)) && mlirAttributeIsADenseElements(value)
             : flyHasWideFloats(op);
}

// Only the sign is dropped or added.
static bool isRelabelling(MlirOperation op) {
  if (mlirOperationGetNumOperands(op) != 1 || mlirOperationGetNumResults(op) != 1)
    return false;
  FlyNumber from = flyNumberOf(flyOperandAt(op, 0)), to = flyNumberOf(flyResultOf(op));
  return from.kind != FLY_NO_NUMBER && to.kind != FLY_NO_NUMBER &&
         flyNumberSame(flyStorageOf(from), flyStorageOf(to));
}

static MlirValue alike(FlyToLlvm *c) {
  MlirValue operands[3];
  size_t count = (size_t)mlirOperationGetNumOperands(c->op);
  for (size_t i = 0; i < count; ++i)
    operands[i] = flyOperandAt(c->op, (intptr_t)i);
  return flyLlvmCounterpart(c, (FlyValueList){operands, count});
}

// LLVM's conversions between floats take no flags.
static MlirValue cast(FlyToLlvm *c) {
  return flyEmitConversion(&c->builder, c->row->counterpart, flyOperandAt(c->op, 0), c->type);
}

static MlirValue castIndex(FlyToLlvm *c) {
  MlirValue x = flyOperandAt(c->op, 0);
  bool narrows = flyNumberOfType(c->type).bits < flyNumberOf(x).bits;
  return flyEmitConversion(&c->builder, narrows ? "llvm.trunc" : c->row->counterpart, x, c->type);
}

static MlirValue constant(FlyToLlvm *c) {
  return emitOnce(c, c->type, flyAttributeOf(c->op, "value"));
}

static MlirValue poison(FlyToLlvm *c) { return flyLlvmPoison(c, c->type); }

static MlirValue compare(FlyToLlvm *c) {
  return withFlags(c, flyEmit(&c->builder, c->row->counterpart, c->type,
                              FLY_VALUES(flyOperandAt(c->op, 0), flyOperandAt(c->op, 1)),
                              FLY_NAMED({"predicate", flyAttributeOf(c->op, "predicate")})));
}

// An inexact quotient moves by `step` if it has that sign.
static MlirValue divideRounding(FlyToLlvm *c, int64_t step) {
  FlyBuilder *b = &c->builder;
  MlirValue x = flyOperandAt(c->op, 0), y = flyOperandAt(c->op, 1);
  MlirValue zero = flyLlvmInt(c, c->type, 0), quotient = flyEmitBinary(b, "llvm.sdiv", x, y);
  MlirValue isInexact = flyLlvmCompare(c, FLY_NE, x, flyEmitBinary(b, "llvm.mul", quotient, y));
  MlirValue xIsNegative = flyLlvmCompare(c, FLY_SLT, x, zero);
  MlirValue hasSign = flyLlvmCompare(c, step > 0 ? FLY_EQ : FLY_NE, xIsNegative,
                                     flyLlvmCompare(c, FLY_SLT, y, zero));
  MlirValue moves = flyEmitBinary(b, "llvm.and", isInexact, hasSign);
  return flyLlvmSelect(
      c, moves, flyEmitBinary(b, "llvm.add", quotient, flyLlvmInt(c, c->type, step)), quotient);
}

static MlirValue divideUp(FlyToLlvm *c) { return divideRounding(c, 1); }
static MlirValue divideDown(FlyToLlvm *c) { return divideRounding(c, -1); }

const FlyLlvmRow flyArithmeticRows[] = {
    {"arith.constant", constant, NULL, isPlainConstant},
    {"ub.poison", poison},
    {"arith.addi", alike, "llvm.add"},
    {"arith.subi", alike, "llvm.sub"},
    {"arith.muli", alike, "llvm.mul"},
    {"arith.divsi", alike, "llvm.sdiv"},
    {"arith.divui", alike, "llvm.udiv"},
    {"arith.remsi", alike, "llvm.srem"},
    {"arith.remui", alike, "llvm.urem"},
    {"arith.ceildivsi", divideUp},
    {"arith.floordivsi", divideDown},
    {"arith.andi", alike, "llvm.and"},
    {"arith.ori", alike, "llvm.or"},
    {"arith.xori", alike, "llvm.xor"},
    {"arith.shli", alike, "llvm.shl"},
    {"arith.shrsi", alike, "llvm.ashr"},
    {"arith.shrui", alike, "llvm.lshr"},
    {"arith.minsi", alike, "llvm.intr.smin"},
    {"arith.maxsi", alike, "llvm.intr.smax"},
    {"arith.minui", alike, "llvm.intr.umin"},
    {"arith.maxui", alike, "llvm.intr.umax"},
    {"arith.cmpi", compare, "llvm.icmp"},
    {"arith.select", alike, "llvm.select"},
    {"arith.extsi", alike, "llvm.sext"},
    {"arith.extui", alike, "llvm.zext"},
    {"arith.trunci", alike, "llvm.trunc"},
    {"arith.index_cast", castIndex, "llvm.sext"},
    {"arith.index_castui", castIndex, "llvm.zext"},
    {"arith.bitcast", cast, "llvm.bitcast"},
    {"vector.bitcast", cast, "llvm.bitcast"},
    {"builtin.unrealized_conversion_cast", cast, "llvm.bitcast", isRelabelling},
    {"arith.addf", alike, "llvm.fadd", flyHasWideFloats},
    {"arith.subf", alike, "llvm.fsub", flyHasWideFloats},
    {"arith.mulf", alike, "llvm.fmul", flyHasWideFloats},
    {"arith.divf", alike, "llvm.fdiv", flyHasWideFloats},
    {"arith.negf", alike, "llvm.fneg", flyHasWideFloats},
    {"arith.minnumf", alike, "llvm.intr.minnum", flyHasWideFloats},
    {"arith.maxnumf", alike, "llvm.intr.maxnum", flyHasWideFloats},
    {"arith.minimumf", alike, "llvm.intr.minimum", flyHasWideFloats},
    {"arith.maximumf", alike, "llvm.intr.maximum", flyHasWideFloats},
    {"arith.cmpf", compare, "llvm.fcmp", flyHasWideFloats},
    {"arith.extf", cast, "llvm.fpext", flyHasWideFloats},
    {"arith.truncf", cast, "llvm.fptrunc", roundsToNearest},
    {"arith.sitofp", cast, "llvm.sitofp", flyHasWideFloats},
    {"arith.uitofp", cast, "llvm.uitofp", flyHasWideFloats},
    {"arith.fptosi", cast, "llvm.fptosi", flyHasWideFloats},
    {"arith.fptoui", cast, "llvm.fptoui", flyHasWideFloats},
    {"math.fma", alike, "llvm.intr.fma", flyHasWideFloats},
    {"math.absf", alike, "llvm.intr.fabs", flyHasWideFloats},
    {"math.copysign", alike, "llvm.intr.copysign", flyHasWideFloats},
    {0}};
