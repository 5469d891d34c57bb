// Coalescing and composition.
//
// A composition is built leaf by leaf of its right side, which is right only if each leaf steps
// evenly through the modes of the left side and the leaves together never carry from one mode into
// the next. Where the constants do not prove that, the result is tried at every point, or refused.

#include "Layout/Print.h"

#include <inttypes.h>

enum { MAX_POINTS_TRIED = 1 << 16 };

static bool continues(const FlyLayout *first, const FlyLayout *second) {
  int64_t end;
  return first->isStatic && second->stride->isStatic &&
         flyPathSame(first->stride->basis, second->stride->basis) &&
         flyFoldArith(FLY_MUL, first->n.value, first->stride->n.value, &end) &&
         end == second->stride->n.value;
}

// Drops leaves of extent 1 and merges neighbours. Run-time extents merge only on request, because
// FlyDSL's types leave them apart.
static FlyModes merge(FlyAlgebra *alg, FlyModes leaves, bool runTimeExtents) {
  FlyModes merged = {0};
  FLY_FOR_EACH (leaf, leaves) {
    if (flyIntIs((*leaf)->n, 1))
      continue;
    const FlyLayout **last = merged.count ? &merged.items[merged.count - 1] : NULL;
    if (last && continues(*last, *leaf) && (runTimeExtents || (*leaf)->isStatic))
      *last = flyLayoutLeaf(alg, flyIntMul(alg, (*last)->n, (*leaf)->n), (*last)->stride);
    else
      FLY_PUSH(alg->arena, merged, *leaf);
  }
  return merged;
}

const FlyLayout *flyLayoutCoalesce(FlyAlgebra *alg, const FlyLayout *layout,
                                   const FlyTuple *profile) {
  if (!profile || flyIsLeaf(profile)) {
    FlyModes merged = merge(alg, flyLeaves(alg, layout), alg->alternative);
    if (merged.count == 0)
      return flyConstantLayout(alg, 1, 0);
    return layout->leaves == 1 ? layout : flyTupleOrMode(alg, merged);
  }
  if (profile->count > flyRank(layout)) {
    flyRefuse(alg, "the profile %s has more modes than %s", flyTupleText(alg->arena, profile),
              flyTupleText(alg->arena, layout));
    return layout;
  }
  FlyModes modes = {0};
  for (unsigned i = 0; i < profile->count; ++i)
    FLY_PUSH(alg->arena, modes, flyLayoutCoalesce(alg, flyMode(layout, i), profile->modes[i]));
  flyPushModes(alg, &modes, layout, profile->count);
  return flyTuple(alg, modes);
}

typedef struct Composition {
  FlyAlgebra *alg;
  FlyModes modes;    // of the left side, merged
  int64_t *reached;  // for each, the largest coordinate that the right side's leaves add up to
  const char *doubt; // why the result is not proved
} Composition;

static const FlyLayout *stepThrough(FlyAlgebra *alg, const FlyLayout *mode, FlyInt count,
                                    FlyInt step) {
  return flyLayoutLeaf(alg, count, flyTupleArith(alg, FLY_MUL, mode->stride, flyLeaf(alg, step)));
}

// 1 if, at run time, modes `first` and up turn out to be one. As constants they would have merged.
static FlyInt mergeAtRunTime(Composition *c, size_t first) {
  FlyAlgebra *alg = c->alg;
  FlyInt all = flyConstant(1);
  for (size_t i = first; i + 1 < c->modes.count; ++i) {
    const FlyLayout *mode = c->modes.items[i], *next = c->modes.items[i + 1];
    if (!flyPathSame(mode->stride->basis, next->stride->basis))
      return flyConstant(0);
    FlyInt end = flyIntMul(alg, mode->n, mode->stride->n);
    all = flyIntArith(alg, FLY_AND, all, flyIntArith(alg, FLY_EQUAL, end, next->stride->n));
  }
  return all;
}

// How many of `count` steps fall into mode `i`, which has room for `room`.
static FlyInt stepsTaken(Composition *c, size_t i, FlyInt room, FlyInt count) {
  FlyAlgebra *alg = c->alg;
  FlyInt taken = flyIntArith(alg, FLY_MIN, room, count);
  if (!flyIntIsStatic(taken) && alg->emitter) {
    FlyInt all = flyIntMul(alg, mergeAtRunTime(c, i), count);
    taken.handle = flyIntArith(alg, FLY_MAX, taken, all).handle;
  }
  return taken;
}

static void noteCoordinates(Composition *c, size_t i, FlyInt step, FlyInt room, FlyInt count) {
  FlyInt extent = c->modes.items[i]->n;
  if (!flyIntIsStatic(extent) || !flyIntIsStatic(step) || flyIntIs(count, 1))
    return;
  bool staysInside = flyIntIsStatic(count) && count.value <= room.value;
  if (!staysInside && extent.value % step.value && step.value % extent.value)
    c->doubt = flyFormat(
        c->alg->arena, "steps of %" PRId64 " do not pass evenly through a mode of extent %" PRId64,
        step.value, extent.value);
  int64_t last = ((staysInside ? count.value : room.value) - 1) * step.value;
  if (last >= extent.value - c->reached[i])
    c->doubt = flyFormat(c->alg->arena, "together its modes overrun a mode of extent %" PRId64,
                         extent.value);
  else if (last > 0)
    c->reached[i] += last;
}

static const FlyLayout *composeLeaf(Composition *c, const FlyLayout *leaf) {
  FlyAlgebra *alg = c->alg;
  FlyInt count = leaf->n, step = leaf->stride->n;
  if (leaf->stride->basis.length)
    flyRefuse(alg, "the right side of a composition cannot have basis strides");
  if (flyIntIs(step, 0) || flyIntIs(count, 0) || flyIntIs(count, 1))
    return flyLayoutLeaf(alg, count, flyConstantLeaf(alg, 0));
  if (step.value < 0 && c->modes.count > 1)
    flyRefuse(alg, "the stride %" PRId64 " leaves the domain of the left side", step.value);

  FlyModes parts = {0};
  for (size_t i = 0; i + 1 < c->modes.count && !alg->error; ++i) {
    const FlyLayout *mode = c->modes.items[i];
    FlyInt room = flyIntArith(alg, FLY_CEIL_DIV, mode->n, flyIntAtLeastOne(alg, step));
    FlyInt nextStep = flyIntArith(alg, FLY_CEIL_DIV, step, flyIntAtLeastOne(alg, mode->n));
    if (alg->error)
      break;
    noteCoordinates(c, i, step, room, count);
    if (!flyIntIs(room, 1) && !flyIntIs(count, 1)) {
      FlyInt taken = stepsTaken(c, i, room, count);
      if (flyIntIsStatic(taken) && count.value % taken.value)
        flyRefuse(alg,
                  "no layout has these offsets: %s leaves the mode %s after %" PRId64
                  " steps, which does not divide %" PRId64,
                  flyTupleText(alg->arena, leaf), flyTupleText(alg->arena, mode), taken.value,
                  count.value);
      FLY_PUSH(alg->arena, parts, stepThrough(alg, mode, taken, step));
      count = flyIntArith(alg, FLY_DIV, count, flyIntAtLeastOne(alg, taken));
    }
    step = nextStep;
  }
  if (!flyIntIs(count, 1) || parts.count == 0)
    FLY_PUSH(alg->arena, parts, stepThrough(alg, c->modes.items[c->modes.count - 1], count, step));
  return flyTupleOrMode(alg, parts);
}

static bool holdsAtEveryPoint(Composition *c, const FlyLayout *b, const FlyLayout *result) {
  FlyAlgebra *alg = c->alg;
  // Merged first, so that a point costs little however many leaves of extent 1 there are.
  const FlyLayout *left = flyTupleOrMode(alg, c->modes), *right = flyLayoutCoalesce(alg, b, NULL);
  const FlyLayout *composed = flyLayoutCoalesce(alg, result, NULL);
  FlyInt points = flySize(alg, b);
  if (alg->error || !flyIntIsStatic(points) || points.value > MAX_POINTS_TRIED)
    return false;
  for (int64_t i = 0, middle, expected, actual; i < points.value; ++i)
    if (!flyLayoutOffsetAt(right, i, &middle) || !flyLayoutOffsetAt(left, middle, &expected) ||
        !flyLayoutOffsetAt(composed, i, &actual) || expected != actual)
      return false;
  return true;
}

static const FlyLayout *compose(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b,
                                bool mergeRunTimeExtents) {
  FlyModes left = flyLeaves(alg, a);
  FLY_FOR_EACH (leaf, left)
    if (flyIntIs((*leaf)->n, 0) && left.count > 1)
      flyRefuse(alg, "the left side of a composition is empty");
  // The last leaf counts past its extent, so its stride matters even if that is 1.
  const FlyLayout **last = &left.items[left.count - 1];
  if (flyIntIs((*last)->n, 1))
    *last = flyLayoutLeaf(alg, flyConstant(2), (*last)->stride);
  Composition c = {alg, merge(alg, left, mergeRunTimeExtents)};
  c.reached = FLY_NEW_ARRAY(alg->arena, int64_t, c.modes.count);
  if (alg->error || c.modes.count == 0)
    return b;

  FlyModes parts = flyLeaves(alg, b);
  FLY_FOR_EACH (part, parts)
    *part = composeLeaf(&c, *part);
  const FlyLayout *result = flyLayoutNormalize(alg, flyTupleWithLeaves(alg, b, parts));
  if (c.doubt && !alg->error && !holdsAtEveryPoint(&c, b, result))
    flyRefuse(alg, "%s cannot be composed with %s: %s", flyTupleText(alg->arena, a),
              flyTupleText(alg->arena, b), c.doubt);
  return result;
}

const FlyLayout *flyLayoutCompose(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b) {
  if (alg->error)
    return b;
  const FlyLayout *result = compose(alg, a, b, false);
  if (!alg->error || a->isStatic)
    return result;
  alg->error = NULL;
  return compose(alg, a, b, true);
}
