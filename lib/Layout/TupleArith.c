// Arithmetic and comparisons on int tuples.

#include "Layout/Print.h"

#include <inttypes.h>

static const FlyTuple *expandBasis(FlyAlgebra *alg, FlyInt n, FlyPath path) {
  if (path.length == 0)
    return flyLeaf(alg, n);
  const FlyTuple *inner = expandBasis(alg, n, (FlyPath){path.indices + 1, path.length - 1});
  const FlyTuple *zero = flyConstantLeaf(alg, 0);
  FlyModes modes = {0};
  for (int32_t i = 0; i <= path.indices[0]; ++i)
    FLY_PUSH(alg->arena, modes, i < path.indices[0] ? zero : inner);
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleExpandBasis(FlyAlgebra *alg, const FlyTuple *t) {
  return t->basis.length ? expandBasis(alg, t->n, t->basis) : t;
}

static bool isZero(const FlyTuple *t) { return flyIsInteger(t) && flyIntIs(t->n, 0); }

static const FlyTuple *byMode(FlyAlgebra *alg, FlyArith op, const FlyTuple *a, const FlyTuple *b) {
  unsigned common = flyRank(a) < flyRank(b) ? flyRank(a) : flyRank(b);
  FlyModes modes = {0};
  for (unsigned i = 0; i < common; ++i)
    FLY_PUSH(alg->arena, modes, flyTupleArith(alg, op, flyMode(a, i), flyMode(b, i)));
  flyPushModes(alg, &modes, flyRank(a) > common ? a : b, common);
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleArith(FlyAlgebra *alg, FlyArith op, const FlyTuple *a, const FlyTuple *b) {
  if (alg->error)
    return a;
  if (flyIsInteger(a) && flyIsInteger(b))
    return flyLeaf(alg, flyIntArith(alg, op, a->n, b->n));
  if (op == FLY_ADD || op == FLY_SUB) {
    if (isZero(b))
      return a;
    if (isZero(a) && op == FLY_ADD)
      return b;
    if (a->basis.length || b->basis.length)
      return byMode(alg, op, flyTupleExpandBasis(alg, a), flyTupleExpandBasis(alg, b));
  }
  if (!flyIsLeaf(a))
    return byMode(alg, op, a, b);
  if (!flyIsLeaf(b))
    flyRefuse(alg, "the leaf %s cannot be combined with the tuple %s", flyTupleText(alg->arena, a),
              flyTupleText(alg->arena, b));
  else if (op != FLY_MUL || (a->basis.length && b->basis.length))
    flyRefuse(alg, "a basis element can only be added, or multiplied by an integer");
  else
    return flyBasisLeaf(alg, flyIntMul(alg, a->n, b->n), a->basis.length ? a->basis : b->basis);
  return a;
}

FlyInt flySize(FlyAlgebra *alg, const FlyTuple *t) {
  if (t->basis.length)
    flyRefuse(alg, "the basis element %s has no size", flyTupleText(alg->arena, t));
  FlyInt size = flyIsLeaf(t) ? t->n : flySize(alg, t->modes[0]);
  for (unsigned i = 1; i < t->count; ++i)
    size = flyIntMul(alg, size, flySize(alg, t->modes[i]));
  return size;
}

const FlyTuple *flyTupleProductEach(FlyAlgebra *alg, const FlyTuple *t) {
  if (flyIsLeaf(t))
    return t->stride ? flyLeaf(alg, t->n) : t;
  FlyModes modes = {0};
  for (unsigned i = 0; i < t->count; ++i)
    FLY_PUSH(alg->arena, modes, flyLeaf(alg, flySize(alg, t->modes[i])));
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleProductLike(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *guide) {
  if (flyIsLeaf(guide))
    return flyLeaf(alg, flySize(alg, t));
  if (flyRank(t) != guide->count) {
    flyRefuse(alg, "%s and its guide %s differ in rank", flyTupleText(alg->arena, t),
              flyTupleText(alg->arena, guide));
    return t;
  }
  FlyModes modes = {0};
  for (unsigned i = 0; i < guide->count; ++i)
    FLY_PUSH(alg->arena, modes, flyTupleProductLike(alg, flyMode(t, i), guide->modes[i]));
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleCeilDiv(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b, bool exact) {
  if (flyIsLeaf(a)) {
    FlyInt x = flySize(alg, a), y = flySize(alg, b);
    if (exact && flyIntIsStatic(x) && flyIntIsStatic(y) && x.value && y.value &&
        x.value % y.value && y.value % x.value)
      flyRefuse(alg, "neither of %" PRId64 " and %" PRId64 " divides the other", x.value, y.value);
    return flyLeaf(alg, flyIntArith(alg, FLY_CEIL_DIV, x, y));
  }
  FlyModes modes = {0};
  for (unsigned i = 0; i < a->count; ++i) {
    const FlyTuple *mode = a->modes[i];
    if (!flyIsLeaf(b)) {
      FLY_PUSH(alg->arena, modes,
               i < b->count ? flyTupleCeilDiv(alg, mode, b->modes[i], exact) : mode);
      continue;
    }
    // A leaf divisor is used up from the left.
    FLY_PUSH(alg->arena, modes, flyTupleCeilDiv(alg, mode, b, exact));
    if (i + 1 < a->count)
      b = flyTupleCeilDiv(alg, b, mode, exact);
  }
  return flyTuple(alg, modes);
}

static FlyInt both(FlyAlgebra *alg, FlyInt a, FlyInt b) {
  return flyIntIs(a, 1) ? b : flyIntIs(b, 1) ? a : flyIntArith(alg, FLY_AND, a, b);
}

FlyInt flyTupleAllLess(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b) {
  a = flyTupleExpandBasis(alg, a);
  b = flyTupleExpandBasis(alg, b);
  if (flyIsLeaf(a) && flyIsLeaf(b))
    return flyIntArith(alg, FLY_LESS, a->n, b->n);
  FlyInt less = flyConstant(flyRank(a) <= flyRank(b));
  for (unsigned i = 0; i < flyRank(a) && !flyIntIs(less, 0); ++i)
    less = both(alg, less, flyTupleAllLess(alg, flyMode(a, i), flyMode(b, i)));
  return less;
}

FlyInt flyTupleEqual(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b) {
  if (a->count != b->count || !flyPathSame(a->basis, b->basis))
    return flyConstant(0);
  if (flyIsLeaf(a))
    return flyIntArith(alg, FLY_EQUAL, a->n, b->n);
  FlyInt equal = flyConstant(1);
  for (unsigned i = 0; i < a->count; ++i)
    equal = both(alg, equal, flyTupleEqual(alg, a->modes[i], b->modes[i]));
  return equal;
}
