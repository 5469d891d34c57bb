#include "Layout/Print.h"

#include <inttypes.h>

static const FlyFunction *keep(FlyAlgebra *alg, FlyFunction f) {
  return flyArenaCopy(alg->arena, &f, sizeof f);
}

const FlyFunction *flyPlainFunction(FlyAlgebra *alg, const FlyLayout *layout) {
  return keep(alg, (FlyFunction){FLY_PLAIN_FUNCTION, 1, layout->isStatic, layout});
}

const FlyFunction *flySwizzleFunction(FlyAlgebra *alg, FlySwizzle swizzle) {
  if (!flySwizzleCheck(alg, swizzle.mask, swizzle.base, swizzle.shift))
    swizzle = (FlySwizzle){0};
  return keep(alg, (FlyFunction){FLY_SWIZZLE_FUNCTION, 1, true, .swizzle = swizzle});
}

const FlyFunction *flyCoordSwizzleFunction(FlyAlgebra *alg, FlyCoordSwizzle swizzle) {
  if (!flySwizzleCheck(alg, swizzle.mask, swizzle.rowBase, 0) ||
      !flySwizzleCheck(alg, swizzle.mask, swizzle.columnBase, 0))
    swizzle = (FlyCoordSwizzle){0};
  return keep(alg, (FlyFunction){FLY_COORD_SWIZZLE_FUNCTION, 1, true, .coordSwizzle = swizzle});
}

const FlyFunction *flyComposedFunction(FlyAlgebra *alg, const FlyFunction *inner,
                                       const FlyTuple *offset, const FlyFunction *outer) {
  if (inner->parts + outer->parts > FLY_MAX_COMPOSED_PARTS) {
    flyRefuse(alg, "a composed layout may have %d parts at most", FLY_MAX_COMPOSED_PARTS);
    return outer;
  }
  return keep(alg, (FlyFunction){FLY_COMPOSED_FUNCTION, inner->parts + outer->parts,
                                 inner->isStatic && offset->isStatic && outer->isStatic,
                                 outer->plain, inner, outer, offset});
}

bool flyFunctionSame(const FlyFunction *a, const FlyFunction *b) {
  if (!a || !b || a->kind != b->kind)
    return a == b;
  const FlyCoordSwizzle *x = &a->coordSwizzle, *y = &b->coordSwizzle;
  switch (a->kind) {
  case FLY_PLAIN_FUNCTION:
    return flyTupleSame(a->plain, b->plain);
  case FLY_COMPOSED_FUNCTION:
    return flyFunctionSame(a->inner, b->inner) && flyTupleSame(a->offset, b->offset) &&
           flyFunctionSame(a->outer, b->outer);
  case FLY_SWIZZLE_FUNCTION:
    return memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle) == 0;
  case FLY_COORD_SWIZZLE_FUNCTION:
    return x->mask == y->mask && x->rowBase == y->rowBase && x->columnBase == y->columnBase &&
           flyPathSame(x->row, y->row) && flyPathSame(x->column, y->column);
  }
  return false;
}

static const FlyTuple *replaceLeaf(FlyAlgebra *alg, const FlyTuple *t, FlyPath path, FlyInt n) {
  if (path.length == 0 || flyIsLeaf(t))
    return flyLeaf(alg, n);
  FlyModes modes = {0};
  flyPushModes(alg, &modes, t, 0);
  const FlyTuple **mode = &modes.items[path.indices[0]];
  *mode = replaceLeaf(alg, *mode, (FlyPath){path.indices + 1, path.length - 1}, n);
  return flyTuple(alg, modes);
}

static const FlyTuple *swizzleCoordinate(FlyAlgebra *alg, const FlyCoordSwizzle *swizzle,
                                         const FlyTuple *coord) {
  if (swizzle->mask == 0)
    return coord;
  coord = flyTupleExpandBasis(alg, coord);
  const FlyTuple *row = flyTupleGet(alg, coord, swizzle->row);
  const FlyTuple *column = flyTupleGet(alg, coord, swizzle->column);
  if (!flyIsInteger(row) || !flyIsInteger(column))
    flyRefuse(alg, "the row and column of a coordinate swizzle must be integer leaves of %s",
              flyTupleText(alg->arena, coord));
  if (alg->error)
    return coord;
  int64_t mask = ((int64_t)1 << swizzle->mask) - 1, step = (int64_t)1 << swizzle->columnBase;
  FlyInt bits = flyIntArith(alg, FLY_AND, row->n, flyConstant(mask << swizzle->rowBase));
  bits = flyIntArith(alg, FLY_SHIFT_RIGHT, bits, flyConstant(swizzle->rowBase));
  if (mask * step > INT32_MAX)
    bits = flyIntWiden(alg, bits);
  FlyInt result = flyIntArith(alg, FLY_XOR, column->n, flyIntMul(alg, bits, flyConstant(step)));
  if (!flyIntIsStatic(result))
    result.value = flyGcd(column->n.value, step);
  return replaceLeaf(alg, coord, swizzle->column, result);
}

// A sum of basis elements lacks its trailing zeros. Gives it the rank of `shape` at every level.
static const FlyTuple *completeCoordinate(FlyAlgebra *alg, const FlyTuple *coord,
                                          const FlyTuple *shape) {
  coord = flyTupleExpandBasis(alg, coord);
  if (flyIsLeaf(coord) || coord->count > flyRank(shape))
    return coord;
  FlyModes modes = {0};
  for (unsigned i = 0; i < flyRank(shape); ++i)
    FLY_PUSH(alg->arena, modes,
             i < coord->count ? completeCoordinate(alg, coord->modes[i], flyMode(shape, i))
                              : flyConstantLeaf(alg, 0));
  return flyTuple(alg, modes);
}

const FlyTuple *flyFunctionAfterPlain(FlyAlgebra *alg, const FlyFunction *f,
                                      const FlyTuple *index) {
  if (f->kind != FLY_COMPOSED_FUNCTION)
    return index;
  const FlyTuple *sum =
      flyTupleArith(alg, FLY_ADD, f->offset, flyFunctionAfterPlain(alg, f->outer, index));
  return flyFunctionApply(alg, f->inner,
                          f->inner->plain ? completeCoordinate(alg, sum, f->inner->plain) : sum);
}

const FlyTuple *flyFunctionApply(FlyAlgebra *alg, const FlyFunction *f, const FlyTuple *coord) {
  if (f->plain)
    return flyFunctionAfterPlain(alg, f, flyLayoutApply(alg, f->plain, coord));
  if (f->kind == FLY_COORD_SWIZZLE_FUNCTION)
    return swizzleCoordinate(alg, &f->coordSwizzle, coord);
  const FlyTuple *x = flyTupleUnwrap(coord);
  if (!flyIsInteger(x) && f->swizzle.mask != 0)
    flyRefuse(alg, "a swizzle takes an integer, not %s", flyTupleText(alg->arena, coord));
  return f->swizzle.mask ? flyLeaf(alg, flyIntSwizzle(alg, f->swizzle, x->n)) : coord;
}

const FlyFunction *flyFunctionWithPlain(FlyAlgebra *alg, const FlyFunction *f,
                                        const FlyLayout *plain, const FlyTuple *shift) {
  if (f->kind != FLY_COMPOSED_FUNCTION)
    return flyPlainFunction(alg, plain);
  bool shiftHere = shift && f->outer->kind == FLY_PLAIN_FUNCTION;
  return flyComposedFunction(alg, f->inner,
                             shiftHere ? flyTupleArith(alg, FLY_ADD, f->offset, shift) : f->offset,
                             flyFunctionWithPlain(alg, f->outer, plain, shift));
}

// How many integers from x on stay within one block of `size` that starts at a multiple of it.
static int64_t roomInBlock(FlyInt x, int64_t size) {
  if (!flyIntIsStatic(x))
    return flyGcd(x.value, size);
  return x.value < 0 ? 1 : size - x.value % size;
}

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// As flyFunctionRun, but for consecutive arguments of `f` itself.
static int64_t runFromArgument(FlyAlgebra *alg, const FlyFunction *f, FlyInt x, int64_t most) {
  if (f->kind == FLY_SWIZZLE_FUNCTION)
    return f->swizzle.mask ? smaller(most, roomInBlock(x, (int64_t)1 << f->swizzle.base)) : most;
  if (!f->plain)
    return f->coordSwizzle.mask ? 1 : most;
  FlyModes leaves = flyLeaves(alg, flyLayoutCoalesce(alg, f->plain, NULL));
  const FlyLayout *first = leaves.items[0];
  if (!flyStrideIs(first, 1) || !first->isStatic || first->n.value == 0)
    return 1;
  const FlyTuple *index = flyLayoutApply(alg, f->plain, flyLeaf(alg, x));
  most = smaller(most, roomInBlock(x, first->n.value));
  return flyIsInteger(index) ? flyFunctionRun(alg, f, index->n, most) : 1;
}

int64_t flyFunctionRun(FlyAlgebra *alg, const FlyFunction *f, FlyInt index, int64_t most) {
  if (f->kind != FLY_COMPOSED_FUNCTION)
    return most;
  const FlyTuple *sum = flyTupleArith(alg, FLY_ADD, f->offset,
                                      flyFunctionAfterPlain(alg, f->outer, flyLeaf(alg, index)));
  if (!flyIsInteger(sum))
    return 1;
  return runFromArgument(alg, f->inner, sum->n, flyFunctionRun(alg, f->outer, index, most));
}

typedef struct Recast {
  int64_t widen, narrow;
} Recast;

static Recast recastFactors(int64_t oldBits, int64_t newBits) {
  if (oldBits <= 0 || newBits <= 0)
    return (Recast){1, 1};
  int64_t common = flyGcd(oldBits, newBits);
  return (Recast){newBits / common, oldBits / common};
}

static const FlyLayout *recastLeaf(FlyAlgebra *alg, const FlyLayout *leaf, Recast by) {
  FlyInt extent = leaf->n, stride = leaf->stride->n;
  if (flyIntIs(stride, 0))
    return leaf;
  if (by.widen > 1 && flyIntIsStatic(stride) && flyAbs(stride.value) < by.widen) {
    if (by.widen % stride.value)
      flyRefuse(alg, "the stride %" PRId64 " does not fit elements %" PRId64 " times as wide",
                stride.value, by.widen);
    extent = flyIntArith(alg, FLY_CEIL_DIV, extent, flyConstant(by.widen / flyAbs(stride.value)));
    stride = flyConstant(stride.value < 0 ? -1 : 1);
  } else if (by.widen > 1) {
    stride = flyIntDivideExactly(alg, stride, by.widen);
    // FlyDSL's type forgets the divisor of a run-time extent here.
    if (flyIntIsStatic(stride))
      extent = flyIntArith(alg, FLY_CEIL_DIV, extent, flyConstant(1));
  }
  FlyInt *scaled = flyIntIs(stride, 1) || flyIntIs(stride, -1) ? &extent : &stride;
  *scaled = flyIntMul(alg, *scaled, flyConstant(by.narrow));
  return flyLayoutLeaf(alg, extent, flyBasisLeaf(alg, stride, leaf->stride->basis));
}

const FlyLayout *flyLayoutRecast(FlyAlgebra *alg, const FlyLayout *layout, int64_t oldBits,
                                 int64_t newBits) {
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    *leaf = recastLeaf(alg, *leaf, recastFactors(oldBits, newBits));
  return flyTupleWithLeaves(alg, layout, leaves);
}

static int recastBase(FlyAlgebra *alg, int mask, int base, Recast by) {
  bool shiftable = flyIsPowerOfTwo(by.widen) && flyIsPowerOfTwo(by.narrow);
  int narrower = base - __builtin_ctzll((uint64_t)by.widen);
  if (shiftable && narrower >= 0)
    return narrower + __builtin_ctzll((uint64_t)by.narrow);
  if (mask != 0)
    flyRefuse(alg, "a swizzle of runs of 2^%d elements would tear the new elements apart", base);
  return base;
}

const FlyFunction *flyFunctionRecast(FlyAlgebra *alg, const FlyFunction *f, int64_t oldBits,
                                     int64_t newBits) {
  Recast by = recastFactors(oldBits, newBits);
  if (by.widen == by.narrow)
    return f;
  if (f->kind == FLY_PLAIN_FUNCTION)
    return flyPlainFunction(alg, flyLayoutRecast(alg, f->plain, oldBits, newBits));
  if (f->kind == FLY_SWIZZLE_FUNCTION) {
    FlySwizzle swizzle = f->swizzle;
    swizzle.base = recastBase(alg, swizzle.mask, swizzle.base, by);
    return flySwizzleFunction(alg, swizzle);
  }
  if (f->kind == FLY_COORD_SWIZZLE_FUNCTION) {
    FlyCoordSwizzle swizzle = f->coordSwizzle;
    swizzle.rowBase = recastBase(alg, swizzle.mask, swizzle.rowBase, by);
    swizzle.columnBase = recastBase(alg, swizzle.mask, swizzle.columnBase, by);
    return flyCoordSwizzleFunction(alg, swizzle);
  }
  if (!flyIsInteger(f->offset))
    flyRefuse(alg, "the offset %s is not an integer", flyTupleText(alg->arena, f->offset));
  FlyInt offset = by.widen > 1 ? flyIntDivideExactly(alg, f->offset->n, by.widen) : f->offset->n;
  const FlyFunction *inner = flyFunctionRecast(alg, f->inner, oldBits, newBits);
  return flyComposedFunction(alg, inner,
                             flyLeaf(alg, flyIntMul(alg, offset, flyConstant(by.narrow))),
                             flyFunctionRecast(alg, f->outer, oldBits, newBits));
}
