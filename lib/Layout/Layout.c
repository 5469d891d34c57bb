// A layout's parts, and evaluating it in both directions.

#include "Layout/Print.h"

const FlyLayout *flyLayoutLeaf(FlyAlgebra *alg, FlyInt extent, const FlyTuple *stride) {
  FlyLayout *leaf = FLY_NEW(alg->arena, FlyLayout);
  *leaf = (FlyLayout){.leaves = 1,
                      .isStatic = flyIntIsStatic(extent) && stride->isStatic,
                      .n = extent,
                      .stride = stride};
  return leaf;
}

const FlyLayout *flyConstantLayout(FlyAlgebra *alg, int64_t extent, int64_t stride) {
  return flyLayoutLeaf(alg, flyConstant(extent), flyConstantLeaf(alg, stride));
}

const FlyLayout *flyLayout(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *stride) {
  if (!flyTupleCongruent(shape, stride)) {
    flyRefuse(alg, "the shape %s and the stride %s differ in structure",
              flyTupleText(alg->arena, shape), flyTupleText(alg->arena, stride));
    return flyConstantLayout(alg, 1, 0);
  }
  FlyModes leaves = flyLeaves(alg, shape), strides = flyLeaves(alg, stride);
  for (size_t i = 0; i < leaves.count; ++i) {
    const FlyTuple *extent = leaves.items[i];
    if (extent->isNone || extent->basis.length || extent->n.value < 0)
      flyRefuse(alg, "%s cannot be an extent", flyTupleText(alg->arena, extent));
    leaves.items[i] = flyLayoutLeaf(alg, extent->n, strides.items[i]);
  }
  return flyTupleWithLeaves(alg, shape, leaves);
}

const FlyTuple *flyLayoutShape(FlyAlgebra *alg, const FlyLayout *layout) {
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    *leaf = flyLeaf(alg, (*leaf)->n);
  return flyTupleWithLeaves(alg, layout, leaves);
}

const FlyTuple *flyLayoutStride(FlyAlgebra *alg, const FlyLayout *layout) {
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    *leaf = (*leaf)->stride;
  return flyTupleWithLeaves(alg, layout, leaves);
}

bool flyHasStrides(const FlyTuple *t) {
  while (!flyIsLeaf(t))
    t = t->modes[0];
  return t->stride != NULL;
}

const FlyLayout *flyLayoutNormalize(FlyAlgebra *alg, const FlyLayout *layout) {
  if (flyIsLeaf(layout))
    return flyIntIs(layout->n, 1) ? flyConstantLayout(alg, 1, 0) : layout;
  FlyModes modes = {0};
  for (unsigned i = 0; i < layout->count; ++i)
    FLY_PUSH(alg->arena, modes, flyLayoutNormalize(alg, layout->modes[i]));
  return flyTupleOrMode(alg, modes);
}

const FlyTuple *flyLayoutCoshape(FlyAlgebra *alg, const FlyLayout *layout) {
  bool wide = flyLayoutKnownSpan(layout) >= INT32_MAX;
  const FlyTuple *sum = flyConstantLeaf(alg, 0);
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves) {
    const FlyTuple *stride = (*leaf)->stride;
    // FlyDSL lets a negative stride count against the others.
    FlyInt step = alg->alternative ? stride->n : flyIntAbs(alg, stride->n);
    FlyInt last = flyIntArith(alg, FLY_SUB, (*leaf)->n, flyConstant(1));
    FlyInt reach = flyIntMul(alg, wide ? flyIntWiden(alg, last) : last, step);
    sum = flyTupleArith(alg, FLY_ADD, sum, flyBasisLeaf(alg, reach, stride->basis));
  }
  sum = flyTupleExpandBasis(alg, sum);
  FlyModes components = flyLeaves(alg, sum);
  FLY_FOR_EACH (component, components)
    *component = flyLeaf(alg, flyIntAdd(alg, (*component)->n, flyConstant(1)));
  return flyTupleWithLeaves(alg, sum, components);
}

FlyInt flyLayoutCosize(FlyAlgebra *alg, const FlyLayout *layout) {
  return flySize(alg, flyLayoutCoshape(alg, layout));
}

const FlyTuple *flyLayoutCoprofile(FlyAlgebra *alg, const FlyLayout *layout) {
  const FlyTuple *sum = flyConstantLeaf(alg, 0);
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    sum =
        flyTupleArith(alg, FLY_ADD, sum, flyBasisLeaf(alg, flyConstant(0), (*leaf)->stride->basis));
  return flyTupleExpandBasis(alg, sum);
}

int64_t flyLayoutKnownSpan(const FlyLayout *layout) {
  int64_t span = 0;
  // A run-time stride that moves at all moves by at least its divisor.
  if (flyIsLeaf(layout) && flyIntIsStatic(layout->n) && layout->n.value > 0 &&
      !flyFoldArith(FLY_MUL, layout->n.value - 1, flyAbs(layout->stride->n.value), &span))
    return INT64_MAX;
  for (unsigned i = 0; i < layout->count; ++i)
    if (!flyFoldArith(FLY_ADD, span, flyLayoutKnownSpan(layout->modes[i]), &span))
      return INT64_MAX;
  return span;
}

static bool checkRank(FlyAlgebra *alg, const FlyLayout *layout, const FlyTuple *coord) {
  return flyIsLeaf(coord) || coord->count == flyRank(layout) ||
         flyRefuse(alg, "the coordinate %s has rank %u, but %s has rank %u",
                   flyTupleText(alg->arena, coord), coord->count, flyTupleText(alg->arena, layout),
                   flyRank(layout));
}

static const FlyTuple *apply(FlyAlgebra *alg, const FlyLayout *layout, const FlyTuple *coord,
                             bool wide) {
  if (coord->basis.length)
    flyRefuse(alg, "the basis element %s cannot be a coordinate", flyTupleText(alg->arena, coord));
  if (alg->error || !checkRank(alg, layout, coord))
    return flyConstantLeaf(alg, 0);
  FlyInt rest = coord->n;
  if (flyIsLeaf(layout) && flyIsLeaf(coord)) {
    FlyInt stride = layout->stride->n;
    if (wide) {
      rest = flyIntWiden(alg, rest);
      stride = flyIntWiden(alg, stride);
    }
    return flyBasisLeaf(alg, flyIntMul(alg, rest, stride), layout->stride->basis);
  }
  const FlyTuple *sum = NULL;
  for (unsigned i = 0; i < flyRank(layout); ++i) {
    const FlyLayout *mode = flyMode(layout, i);
    const FlyTuple *part = flyMode(coord, i);
    if (flyIsLeaf(coord) && !flyIntIs(coord->n, 0)) {
      FlyInt digit = rest;
      if (i + 1 < layout->count) {
        FlyInt size = flySize(alg, mode);
        digit = flyIntArith(alg, FLY_MOD, rest, size);
        rest = flyIntArith(alg, FLY_DIV, rest, size);
      }
      part = flyLeaf(alg, digit);
    }
    const FlyTuple *term = apply(alg, mode, part, wide);
    sum = sum ? flyTupleArith(alg, FLY_ADD, sum, term) : term;
  }
  return sum;
}

static bool addOffset(const FlyLayout *layout, int64_t *index, bool isLast, int64_t *offset) {
  for (unsigned i = 0; i < layout->count; ++i)
    if (!addOffset(layout->modes[i], index, isLast && i + 1 == layout->count, offset))
      return false;
  if (!flyIsLeaf(layout))
    return true;
  int64_t extent = layout->n.value, term;
  if (layout->stride->basis.length || extent == 0)
    return false;
  int64_t digit = isLast ? *index : *index % extent;
  *index /= extent;
  return flyFoldArith(FLY_MUL, digit, layout->stride->n.value, &term) &&
         flyFoldArith(FLY_ADD, *offset, term, offset);
}

bool flyLayoutOffsetAt(const FlyLayout *layout, int64_t index, int64_t *offset) {
  *offset = 0;
  return layout->isStatic && addOffset(layout, &index, true, offset);
}

const FlyTuple *flyLayoutApply(FlyAlgebra *alg, const FlyLayout *layout, const FlyTuple *coord) {
  int64_t offset;
  if (flyIsInteger(coord) && coord->isStatic && flyLayoutOffsetAt(layout, coord->n.value, &offset))
    return flyConstantLeaf(alg, offset);
  return apply(alg, layout, coord, flyLayoutKnownSpan(layout) > INT32_MAX);
}

static FlyInt leafCoordinate(FlyAlgebra *alg, const FlyLayout *leaf, FlyInt index) {
  if (leaf->stride->basis.length)
    flyRefuse(alg, "a layout with basis strides has no integer index");
  if (flyIntIs(leaf->n, 0))
    flyRefuse(alg, "a mode of extent 0 has no coordinates");
  // Every coordinate of a broadcast mode gives the same index; take the first.
  if (flyIntIs(leaf->n, 1) || flyStrideIs(leaf, 0))
    return flyConstant(0);
  return flyIntArith(alg, FLY_MOD, flyIntArith(alg, FLY_DIV, index, leaf->stride->n), leaf->n);
}

const FlyTuple *flyLayoutCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                    const FlyTuple *index) {
  if (index->basis.length)
    flyRefuse(alg, "the basis element %s cannot be an index", flyTupleText(alg->arena, index));
  if (!checkRank(alg, layout, index))
    return flyConstantLeaf(alg, 0);
  if (flyIsLeaf(layout))
    return flyIsLeaf(index) ? flyLeaf(alg, leafCoordinate(alg, layout, index->n))
                            : flyLayoutCoordinate(alg, layout, index->modes[0]);
  FlyModes modes = {0};
  for (unsigned i = 0; i < layout->count; ++i)
    FLY_PUSH(alg->arena, modes, flyLayoutCoordinate(alg, layout->modes[i], flyMode(index, i)));
  return flyTuple(alg, modes);
}

const FlyTuple *flyLayoutLinearCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                          const FlyTuple *index) {
  const FlyTuple *coord = flyLayoutCoordinate(alg, layout, index);
  return flyLayoutApply(alg, flyLayoutCompact(alg, layout), coord);
}

const FlyTuple *flyLayoutFlatCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                        const FlyTuple *index) {
  if (flyIsLeaf(layout) || !checkRank(alg, layout, index))
    return flyLayoutCoordinate(alg, layout, index);
  FlyModes modes = {0};
  for (unsigned i = 0; i < layout->count; ++i)
    FLY_PUSH(alg->arena, modes,
             flyLayoutLinearCoordinate(alg, layout->modes[i], flyMode(index, i)));
  return flyTuple(alg, modes);
}
