// fly-int-swizzle-simplify: in x ^ ((x & M) >> s), an addend of x with no bits at or below the top
// of M neither changes the swizzle nor is changed by it. Added afterwards, it leaves one swizzled
// base for many addresses. Layout lowering does this itself; this pass is for swizzles in arith.

#include "Transforms/Common/Builder.h"
#include "Transforms/Common/KnownBits.h"

enum { MAX_SUM_DEPTH = 8 };

typedef struct Simplifier {
  FlyBuilder builder;
  FlyKnownBits known;
  uint64_t reach; // the bits up to the top of the mask
  FlyValueList inside;
  FlyValueList outside;
  uint64_t constant;
} Simplifier;

// The operand of `name` beside a constant one, or null. Only `commutes` allows the constant first.
static MlirValue besideConstant(MlirValue value, const char *name, bool commutes,
                                int64_t *constant) {
  MlirOperation op = flyDefiningOp(value);
  for (intptr_t i = 0; flyOpIs(op, name) && i <= commutes; ++i)
    if (flyIsConstant(flyOperandAt(op, 1 - i), constant))
      return flyOperandAt(op, i);
  return (MlirValue){0};
}

// The divisor that a tuple, built from the value where the swizzle is reached, promises for it.
static int64_t promisedDivisor(Simplifier *s, MlirValue value) {
  int64_t divisor = 1;
  FLY_FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (flyOpCodeOf(user) != FLY_OP_MAKE_INT_TUPLE ||
        !flyBlockReaches(mlirOperationGetBlock(user), s->builder.block))
      continue;
    FlyModes leaves =
        flyLeaves(&(FlyAlgebra){s->builder.arena}, flyTypeOf(flyResultOf(user))->tuple);
    unsigned skipped = 0;
    FLY_FOR_EACH (leaf, leaves)
      if (!(*leaf)->isStatic && skipped++ == mlirOpOperandGetOperandNumber(use))
        divisor = (*leaf)->n.value & -(*leaf)->n.value;
  }
  return divisor;
}

static void sortAddends(Simplifier *s, MlirValue value, unsigned depth) {
  FlyKnown known = flyKnownOf(&s->known, value);
  MlirOperation op = flyDefiningOp(value);
  if (known.isConstant) {
    s->constant += (uint64_t)known.constant;
  } else if (flyOpIs(op, "arith.addi") && depth < MAX_SUM_DEPTH) {
    sortAddends(s, flyOperandAt(op, 0), depth + 1);
    sortAddends(s, flyOperandAt(op, 1), depth + 1);
  } else if ((known.bits & s->reach) == 0 || (uint64_t)promisedDivisor(s, value) > s->reach) {
    FLY_PUSH(s->builder.arena, s->outside, value);
  } else {
    FLY_PUSH(s->builder.arena, s->inside, value);
  }
}

static MlirValue addAll(FlyBuilder *b, MlirValue sum, FlyValueList addends, uint64_t constant) {
  FLY_FOR_EACH (addend, addends)
    sum = flyEmitBinary(b, "arith.addi", sum, *addend);
  return constant ? flyEmitWithConstant(b, "arith.addi", sum, (int64_t)constant) : sum;
}

static bool simplify(Simplifier *s, MlirOperation op, MlirValue x, MlirValue moved) {
  int64_t shift = 0, mask = 0;
  MlirValue masked = besideConstant(moved, "arith.shrui", false, &shift);
  if (!masked.ptr || besideConstant(masked, "arith.andi", true, &mask).ptr != x.ptr || mask <= 0)
    return false;
  int lowest = __builtin_ctzll((uint64_t)mask);
  uint64_t ones = (uint64_t)mask >> lowest;
  if ((ones & (ones + 1)) != 0 || shift < 0 || shift > lowest)
    return false;

  FlyBuilder *b = &s->builder;
  flyInsertBefore(b, op);
  s->reach = flyBitsUpTo((uint64_t)mask);
  s->inside.count = s->outside.count = s->constant = 0;
  sortAddends(s, x, 0);
  uint64_t constantOutside = s->constant & ~s->reach;
  if (s->outside.count == 0 && constantOutside == 0)
    return true;

  MlirValue first =
      s->inside.count ? s->inside.items[0] : flyEmitConstant(b, mlirValueGetType(x), 0);
  FlyValueList others =
      s->inside.count ? (FlyValueList){s->inside.items + 1, s->inside.count - 1} : FLY_NO_VALUES;
  MlirValue base = addAll(b, first, others, s->constant & s->reach);
  MlirValue source = flyEmitWithConstant(b, "arith.andi", base, mask);
  base = flyEmitBinary(b, "arith.xori", base, flyEmitWithConstant(b, "arith.shrui", source, shift));
  mlirValueReplaceAllUsesOfWith(flyResultOf(op), addAll(b, base, s->outside, constantOutside));
  return true;
}

bool flyRunIntSwizzleSimplify(MlirOperation root) {
  FlyArena arena = {0};
  Simplifier s = {flyBuilder(&arena, root), {&arena}};
  FlyOpList ops = flyOpsIn(&arena, root);
  FLY_FOR_EACH (op, ops)
    if (flyOpIs(*op, "arith.xori") && flyEnclosing(*op, "gpu.func").ptr &&
        !simplify(&s, *op, flyOperandAt(*op, 0), flyOperandAt(*op, 1)))
      simplify(&s, *op, flyOperandAt(*op, 1), flyOperandAt(*op, 0));
  if (s.builder.created)
    flyEraseDeadOps(&arena, root);
  flyArenaRelease(&arena);
  return true;
}
