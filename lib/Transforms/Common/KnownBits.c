#include "Transforms/Common/KnownBits.h"

#include "Target/Ir.h"

enum { MAX_DEPTH = 24, MAX_BLOCK_THREADS = 1024 };

// 0 if the value is not a scalar integer that fits in a word.
static unsigned widthOf(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  unsigned width = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 0;
  return mlirTypeIsAIndex(type) ? 64 : width <= 64 ? width : 0;
}

static FlyKnown constantOf(int64_t value, unsigned width) {
  value = (int64_t)((uint64_t)value << (64 - width)) >> (64 - width);
  return (FlyKnown){(uint64_t)value & flyAllBits(width), true, value};
}

static bool isNatural(FlyKnown x, unsigned width) { return x.bits >> (width - 1) == 0; }

static FlyKnown analyze(FlyKnownBits *analysis, MlirValue value, unsigned depth);

static uint64_t threadIdBits(MlirOperation op) {
  MlirOperation function = flyEnclosing(op, "gpu.func");
  MlirAttribute sizes =
      function.ptr ? flyAttributeOf(function, "known_block_size") : (MlirAttribute){0};
  int32_t largest = sizes.ptr ? 1 : MAX_BLOCK_THREADS;
  for (intptr_t i = 0; sizes.ptr && i < mlirDenseArrayGetNumElements(sizes); ++i)
    if (mlirDenseI32ArrayGetElement(sizes, i) > largest)
      largest = mlirDenseI32ArrayGetElement(sizes, i);
  return flyBitsUpTo((uint64_t)largest - 1);
}

static FlyKnown inductionVariable(FlyKnownBits *analysis, MlirOperation loop, unsigned width,
                                  unsigned depth) {
  FlyKnown first = analyze(analysis, flyOperandAt(loop, 0), depth);
  FlyKnown end = analyze(analysis, flyOperandAt(loop, 1), depth);
  uint64_t steps = first.bits | analyze(analysis, flyOperandAt(loop, 2), depth).bits;
  uint64_t bits = flyAllBits(width);
  if (isNatural(first, width) && !flyAttributeOf(loop, "unsignedCmp").ptr)
    bits = flyBitsUpTo(end.isConstant && end.constant > 0 ? end.bits - 1 : end.bits) & bits >> 1;
  return (FlyKnown){bits & ~((steps & -steps) - 1)};
}

static FlyKnown cast(FlyKnownBits *analysis, MlirOperation op, bool extendsSign, unsigned width,
                     unsigned depth) {
  unsigned from = widthOf(flyOperandAt(op, 0));
  if (from == 0)
    return (FlyKnown){flyAllBits(width)};
  FlyKnown x = analyze(analysis, flyOperandAt(op, 0), depth);
  if (x.isConstant)
    return constantOf(extendsSign ? x.constant : (int64_t)x.bits, width);
  bool negative = extendsSign && !isNatural(x, from);
  return (FlyKnown){(negative ? x.bits | ~flyAllBits(from) : x.bits) & flyAllBits(width)};
}

static const struct {
  const char *name;
  FlyArith op;
  bool naturalOnly; // it matches `op` only where both operands are not negative
} binaryOps[] = {{"arith.addi", FLY_ADD},          {"arith.subi", FLY_SUB},
                 {"arith.muli", FLY_MUL},          {"arith.divsi", FLY_DIV},
                 {"arith.remsi", FLY_MOD},         {"arith.minsi", FLY_MIN},
                 {"arith.maxsi", FLY_MAX},         {"arith.andi", FLY_AND},
                 {"arith.xori", FLY_XOR},          {"arith.divui", FLY_DIV, true},
                 {"arith.remui", FLY_MOD, true},   {"arith.floordivsi", FLY_DIV, true},
                 {"arith.shrui", FLY_SHIFT_RIGHT}, {"arith.shrsi", FLY_SHIFT_RIGHT, true}};

static FlyKnown combine(FlyArith op, FlyKnown x, FlyKnown y, unsigned width) {
  int64_t folded, left = op == FLY_SHIFT_RIGHT ? (int64_t)x.bits : x.constant;
  if (x.isConstant && y.isConstant && flyFoldArith(op, left, y.constant, &folded))
    return constantOf(folded, width);
  if (op == FLY_MUL && x.isConstant && !y.isConstant)
    return combine(op, y, x, width);
  return (FlyKnown){flyArithBits(op, width, x.bits, y.bits, y.isConstant ? &y.constant : NULL)};
}

static FlyKnown binary(FlyKnownBits *analysis, MlirOperation op, unsigned width, unsigned depth) {
  FlyKnown unknown = {flyAllBits(width)};
  if (widthOf(flyOperandAt(op, 0)) != width || widthOf(flyOperandAt(op, 1)) != width)
    return unknown;
  FlyKnown x = analyze(analysis, flyOperandAt(op, 0), depth);
  FlyKnown y = analyze(analysis, flyOperandAt(op, 1), depth);
  if (flyOpIs(op, "arith.ori"))
    return (FlyKnown){x.bits | y.bits};
  if (flyOpIs(op, "arith.shli") && y.isConstant && y.bits < width)
    return combine(FLY_MUL, x, constantOf((int64_t)((uint64_t)1 << y.bits), width), width);
  for (size_t i = 0; i < FLY_COUNT(binaryOps); ++i)
    if (flyOpIs(op, binaryOps[i].name) &&
        (!binaryOps[i].naturalOnly || (isNatural(x, width) && isNatural(y, width))))
      return combine(binaryOps[i].op, x, y, width);
  return unknown;
}

// Whether the op calls an intrinsic whose name fits the pattern.
static bool calls(MlirOperation op, const char *pattern) {
  return flyOpIs(op, "llvm.call_intrinsic") &&
         flyPatternMatches(pattern, mlirStringAttrGetValue(flyAttributeOf(op, "intrin")).data);
}

static FlyKnown derive(FlyKnownBits *analysis, MlirValue value, unsigned width, unsigned depth) {
  static const char *const signedCasts[] = {"arith.index_cast", "arith.extsi", "arith.trunci",
                                            NULL};
  static const char *const unsignedCasts[] = {"arith.index_castui", "arith.extui", NULL};
  static const char *const naturals[] = {"gpu.block_id", "gpu.block_dim", "gpu.grid_dim", NULL};
  int64_t constant;
  if (flyIsConstant(value, &constant))
    return constantOf(constant, width);
  MlirOperation op = flyDefiningOp(value);
  if (!op.ptr) {
    MlirOperation owner = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
    if (flyOpIs(owner, "scf.for") && mlirBlockArgumentGetArgNumber(value) == 0)
      return inductionVariable(analysis, owner, width, depth);
  } else if (flyOpIs(op, "gpu.thread_id") ||
             calls(op, "llvm.{amdgcn.workitem.id,nvvm.read.ptx.sreg.tid}.*")) {
    return (FlyKnown){threadIdBits(op)};
  } else if (flyOpIs(op, "gpu.lane_id")) {
    return (FlyKnown){63};
  } else if (flyOpIsOneOf(op, naturals) ||
             calls(op, "llvm.{amdgcn.workgroup.id,nvvm.read.ptx.sreg.ctaid}.*")) {
    return (FlyKnown){INT32_MAX};
  } else if (calls(op, "llvm.amdgcn.readfirstlane*") && mlirOperationGetNumOperands(op) == 1) {
    return cast(analysis, op, false, width, depth);
  } else if (flyOpIsOneOf(op, signedCasts) || flyOpIsOneOf(op, unsignedCasts)) {
    return cast(analysis, op, flyOpIsOneOf(op, signedCasts), width, depth);
  } else if (flyOpIs(op, "arith.select")) {
    return (FlyKnown){analyze(analysis, flyOperandAt(op, 1), depth).bits |
                      analyze(analysis, flyOperandAt(op, 2), depth).bits};
  } else if (mlirOperationGetNumOperands(op) == 2) {
    return binary(analysis, op, width, depth);
  }
  return (FlyKnown){flyAllBits(width)};
}

static FlyKnown analyze(FlyKnownBits *analysis, MlirValue value, unsigned depth) {
  unsigned width = widthOf(value);
  const FlyKnown *answer = flyMapGet(&analysis->answers, flyPointerKey(value.ptr));
  if (answer)
    return *answer;
  if (width == 0 || depth == MAX_DEPTH)
    return (FlyKnown){flyAllBits(width ? width : 64)};
  FlyKnown known = derive(analysis, value, width, depth + 1);
  flyMapSet(analysis->arena, &analysis->answers, flyPointerKey(value.ptr),
            flyArenaCopy(analysis->arena, &known, sizeof known));
  return known;
}

FlyKnown flyKnownOf(FlyKnownBits *analysis, MlirValue value) { return analyze(analysis, value, 0); }

void flyAssumeBits(FlyKnownBits *analysis, MlirValue value, uint64_t bits) {
  flyMapSet(analysis->arena, &analysis->answers, flyPointerKey(value.ptr),
            flyArenaCopy(analysis->arena, &(FlyKnown){bits & flyAllBits(widthOf(value))},
                         sizeof(FlyKnown)));
}
