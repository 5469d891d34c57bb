// Layouts that are made from a shape: compact, ordered, fragment and identity layouts.
//
// FlyDSL starts parts of equal order at one offset, and gives a broadcast leaf a real stride but no
// room. That is the alternative result here, wherever it does not make elements overlap.

#include "Layout/Print.h"

// A stretch of a shape's leaves that is laid out in one piece.
typedef struct Part {
  size_t first, end;
  const FlyTuple *order;
} Part;
typedef FLY_ARRAY(Part) Parts;

static bool hasRank(const Part *part) { return part->order->isStatic && flyIsInteger(part->order); }

// Run-time orders and basis elements come last. Ties keep their position.
static bool precedes(const Part *a, const Part *b) {
  return hasRank(a) && (!hasRank(b) || a->order->n.value < b->order->n.value);
}

static void sortParts(Parts parts) {
  for (size_t i = 1; i < parts.count; ++i) {
    Part moved = parts.items[i];
    size_t j = i;
    for (; j > 0 && precedes(&moved, &parts.items[j - 1]); --j)
      parts.items[j] = parts.items[j - 1];
    parts.items[j] = moved;
  }
}

static void gatherParts(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *order,
                        Parts *parts) {
  if (flyIsLeaf(order)) {
    size_t first = parts->count ? parts->items[parts->count - 1].end : 0;
    FLY_PUSH(alg->arena, *parts, {first, first + shape->leaves, order});
  } else if (order->count != flyRank(shape)) {
    flyRefuse(alg, "the order %s does not fit the modes of %s", flyTupleText(alg->arena, order),
              flyTupleText(alg->arena, shape));
  } else {
    for (unsigned i = 0; i < order->count; ++i)
      gatherParts(alg, flyMode(shape, i), order->modes[i], parts);
  }
}

static const FlyLayout *layOut(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *order,
                               bool keepBroadcasts) {
  Parts parts = {0};
  gatherParts(alg, shape, order, &parts);
  if (alg->error)
    return flyConstantLayout(alg, 1, 0);
  sortParts(parts);

  FlyModes leaves = flyLeaves(alg, shape), strides = flyLeaves(alg, shape);
  // The last extent is multiplied in only when another leaf follows, as it may overflow.
  FlyInt start = flyConstant(1), pending = flyConstant(1), tiedStart = start;
  bool startIsTaken = false;
  FLY_FOR_EACH (part, parts) {
    bool tied =
        alg->alternative && part != parts.items && hasRank(part) && !precedes(part - 1, part);
    for (size_t i = part->first; i < part->end; ++i) {
      const FlyTuple *leaf = leaves.items[i];
      start = flyIntMul(alg, start, pending);
      if (!tied && i == part->first)
        tiedStart = start;
      bool broadcast = keepBroadcasts && flyStrideIs(leaf, 0), single = flyIntIs(leaf->n, 1);
      if (!single && (startIsTaken || (tied && i == part->first && !flyIntSame(start, tiedStart))))
        flyRefuse(alg, "modes would overlap");
      startIsTaken |= alg->alternative && broadcast && !single;
      FlyInt stride = tied && single ? tiedStart : start;
      strides.items[i] = flyLeaf(alg, broadcast && !alg->alternative ? flyConstant(0) : stride);
      pending = broadcast ? flyConstant(1) : leaf->n;
    }
  }
  return flyLayout(alg, flyHasStrides(shape) ? flyLayoutShape(alg, shape) : shape,
                   flyTupleWithLeaves(alg, shape, strides));
}

const FlyLayout *flyLayoutCompact(FlyAlgebra *alg, const FlyTuple *shape) {
  return layOut(alg, shape, flyNone(), false);
}

const FlyLayout *flyLayoutOrdered(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *order) {
  return layOut(alg, shape, order, false);
}

const FlyLayout *flyLayoutLike(FlyAlgebra *alg, const FlyLayout *layout) {
  return layOut(alg, layout, flyLayoutStride(alg, layout), true);
}

const FlyLayout *flyLayoutFragment(FlyAlgebra *alg, const FlyLayout *layout) {
  const FlyTuple *shape = flyLayoutShape(alg, layout);
  if (!shape->isStatic)
    flyRefuse(alg, "a fragment needs a static shape, not %s", flyTupleText(alg->arena, shape));
  if (flyRank(layout) == 1)
    return flyLayoutCompact(alg, layout);
  const FlyLayout *values = layOut(alg, layout->modes[0], flyNone(), true);
  const FlyLayout *rest = flyTupleTake(alg, layout, 1, -1);
  return flyLayoutProduct(alg, values, flyLayoutOrdered(alg, rest, flyLayoutStride(alg, rest)),
                          FLY_TILED);
}

static const FlyTuple *unitSteps(FlyAlgebra *alg, const FlyTuple *shape, int32_t *path,
                                 unsigned length) {
  if (flyIsLeaf(shape))
    return flyBasisLeaf(alg, flyConstant(1),
                        (FlyPath){flyArenaCopy(alg->arena, path, length * sizeof *path), length});
  FlyModes modes = {0};
  for (unsigned i = 0; i < shape->count; ++i) {
    path[length] = (int32_t)i;
    FLY_PUSH(alg->arena, modes, unitSteps(alg, shape->modes[i], path, length + 1));
  }
  return flyTuple(alg, modes);
}

const FlyLayout *flyLayoutIdentity(FlyAlgebra *alg, const FlyTuple *shape) {
  int32_t path[FLY_MAX_DEPTH] = {0};
  return flyLayout(alg, shape, unitSteps(alg, shape, path, 0));
}
