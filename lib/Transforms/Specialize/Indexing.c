// `x[...]`: of a tuple, a type, a layout, a tensor or a pointer.

#include "Transforms/Specialize/Specializer.h"

static bool hasStar(const FlyTuple *coord) {
  for (unsigned i = 0; i < coord->count; ++i)
    if (hasStar(coord->modes[i]))
      return true;
  return coord->isNone;
}

static bool hasWideExtent(const FlyLayout *mode) {
  for (unsigned i = 0; i < mode->count; ++i)
    if (hasWideExtent(mode->modes[i]))
      return true;
  return flyIsLeaf(mode) && mode->n.width == 64;
}

// Widens each coordinate to its mode's extent, and holds static ones to it if `isBounded`.
static const FlyTuple *fitCoordinate(FlySpecializer *s, const FlyTuple *coord,
                                     const FlyLayout *mode, bool isBounded) {
  FlyAlgebra *alg = &s->m.alg;
  if (!flyIsLeaf(coord)) {
    if (coord->count != flyRank(mode))
      flyFail(s, "the coordinate %s has %u modes, but the shape %s has %u",
              flyTupleText(alg->arena, coord), coord->count,
              flyTupleText(alg->arena, flyLayoutShape(alg, mode)), flyRank(mode));
    FlyModes modes = {0};
    for (unsigned i = 0; i < coord->count; ++i)
      FLY_PUSH(alg->arena, modes, fitCoordinate(s, coord->modes[i], flyMode(mode, i), isBounded));
    return flyTuple(alg, modes);
  }
  if (coord->isNone || !flyIsInteger(coord))
    return coord;
  if (!coord->isStatic)
    return hasWideExtent(mode) ? flyLeaf(alg, flyIntWiden(alg, coord->n)) : coord;
  FlyInt size = flySize(&(FlyAlgebra){alg->arena}, mode);
  if (isBounded && (coord->n.value < 0 || (flyIntIsStatic(size) && coord->n.value >= size.value)))
    flyFail(s, "the index %lld is outside its mode, %s", (long long)coord->n.value,
            flyTupleText(alg->arena, flyLayoutShape(alg, mode)));
  return coord;
}

static const FlyTerm *elementTerm(FlySpecializer *s, const FlyValue *element) {
  flyCheck(s);
  return element->kind == FLY_POINTER ? flyKeepTerm(s, (FlyTerm){FLY_TERM_VARIABLE, .fly = element})
                                      : flyTermOfValue(s, element);
}

static const FlyTerm *indexTyped(FlySpecializer *s, const FlyValue *v, const FlyTuple *coord) {
  FlyAlgebra *alg = &s->m.alg;
  if (v->kind == FLY_POINTER && !hasStar(coord))
    return elementTerm(s, flyValueAdvance(alg, v, coord));
  if (!v->function || v->op || (hasStar(coord) && !v->function->plain))
    flyFail(s, "this cannot be indexed so");
  if (v->function->plain)
    coord = fitCoordinate(s, coord, v->function->plain,
                          v->kind == FLY_MEMREF && v->address.space != FLY_BUFFER);
  if (!hasStar(coord))
    return v->kind == FLY_MEMREF || v->kind == FLY_COORD_TENSOR
               ? elementTerm(s, flyElementAt(alg, v, coord))
               : flyTermOfValue(s, flyTupleValue(alg, flyFunctionApply(alg, v->function, coord)));
  const FlyValue *operands[] = {v, flyTupleValue(alg, coord)};
  FlyCall call = {alg, &flyOps[FLY_OP_SLICE], {operands, FLY_COUNT(operands)}};
  flyCallInfer(&call);
  flyCheck(s);
  return flyTermOfValue(s, call.results.items[0]);
}

static const FlyLayout *rowMajor(FlySpecializer *s, const FlyTuple *extents) {
  FlyAlgebra *alg = &s->m.alg;
  FlyModes leaves = flyLeaves(alg, extents);
  bool isWide = hasWideExtent(extents);
  FlyInt stride = flyConstant(1);
  for (size_t i = leaves.count; i--;) {
    FlyInt extent = leaves.items[i]->n;
    leaves.items[i] = flyLeaf(alg, stride);
    if (i)
      stride = flyIntMul(alg, stride, isWide ? flyIntWiden(alg, extent) : extent);
  }
  return flyLayout(alg, extents, flyTupleWithLeaves(alg, extents, leaves));
}

static const FlyTerm *tensorType(FlySpecializer *s, FlyNumber element, const FlyTerm *shape) {
  const FlyValue *layout =
      flyIsLayout(shape)
          ? shape->fly
          : flyLayoutValue(&s->m.alg, rowMajor(s, flyAsIntTuple(s, shape, "the extents")));
  flyCheck(s);
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_TYPE, element, .fly = layout});
}

const FlyTerm *flyIndex(FlySpecializer *s, const FlyTerm *base, FlyTerms indices) {
  const FlyTerm *index = indices.count == 1 ? indices.items[0] : flyTupleTerm(s, indices);
  if (base->kind == FLY_TERM_TYPE && !base->fly)
    return tensorType(s, base->type, index);
  if (base->kind == FLY_TERM_TYPED)
    return indexTyped(s, base->fly, flyAsIntTuple(s, index, "a coordinate"));
  if (base->kind != FLY_TERM_TUPLE && !flyIsIntegral(base))
    flyFail(s, "this cannot be indexed");
  // An integer is a shape with one mode.
  FlyTerms parts = base->kind == FLY_TERM_TUPLE ? base->parts : (FlyTerms){&base, 1};
  int64_t position = flyAsStaticInteger(s, index, "the index of a tuple");
  if ((uint64_t)position >= parts.count)
    flyFail(s, "the tuple has no part %lld", (long long)position);
  return parts.items[position];
}
