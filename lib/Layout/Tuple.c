// Building tuples, and the operations that only rearrange their modes.

#include "Layout/Print.h"

#include <inttypes.h>

const FlyTuple *flyBasisLeaf(FlyAlgebra *alg, FlyInt n, FlyPath basis) {
  FlyTuple *leaf = FLY_NEW(alg->arena, FlyTuple);
  *leaf = (FlyTuple){.leaves = 1, .isStatic = flyIntIsStatic(n), .n = n, .basis = basis};
  return leaf;
}

const FlyTuple *flyLeaf(FlyAlgebra *alg, FlyInt n) { return flyBasisLeaf(alg, n, (FlyPath){0}); }

const FlyTuple *flyNone(void) {
  static const FlyTuple none = {.leaves = 1, .isStatic = true, .isNone = true};
  return &none;
}

// What a failed call returns. It has a stride, so it passes for a layout too.
static const FlyTuple *placeholder(void) {
  static const FlyTuple zero = {.leaves = 1, .isStatic = true};
  static const FlyTuple unit = {.leaves = 1, .isStatic = true, .n = {1}, .stride = &zero};
  return &unit;
}

const FlyTuple *flyTuple(FlyAlgebra *alg, FlyModes modes) {
  FlyTuple tuple = {.count = (unsigned)modes.count, .isStatic = true, .modes = modes.items};
  FLY_FOR_EACH (mode, modes) {
    tuple.leaves += (*mode)->leaves;
    tuple.isStatic &= (*mode)->isStatic;
    if ((*mode)->depth >= tuple.depth)
      tuple.depth = (*mode)->depth + 1;
    if (tuple.leaves > FLY_MAX_LEAVES)
      break;
  }
  if (modes.count == 0)
    flyRefuse(alg, "a tuple cannot be empty");
  else if (tuple.leaves > FLY_MAX_LEAVES)
    flyRefuse(alg, "a tuple may have %d leaves at most", FLY_MAX_LEAVES);
  else if (tuple.depth > FLY_MAX_DEPTH)
    flyRefuse(alg, "a tuple may nest %d deep at most", FLY_MAX_DEPTH);
  else
    return flyArenaCopy(alg->arena, &tuple, sizeof tuple);
  return placeholder();
}

const FlyTuple *flyTupleOrMode(FlyAlgebra *alg, FlyModes modes) {
  return modes.count == 1 ? modes.items[0] : flyTuple(alg, modes);
}

const FlyTuple *flyPair(FlyAlgebra *alg, const FlyTuple *first, const FlyTuple *second) {
  const FlyTuple *both[] = {first, second};
  return flyTuple(alg, (FlyModes){flyArenaCopy(alg->arena, both, sizeof both), 2, 2});
}

static void pushRange(FlyAlgebra *alg, FlyModes *modes, const FlyTuple *t, int64_t begin,
                      int64_t end) {
  for (int64_t i = begin; i < end; ++i)
    FLY_PUSH(alg->arena, *modes, flyMode(t, (unsigned)i));
}

void flyPushModes(FlyAlgebra *alg, FlyModes *modes, const FlyTuple *t, unsigned begin) {
  pushRange(alg, modes, t, begin, flyRank(t));
}

static void gatherLeaves(const FlyTuple *t, FlyModes *leaves) {
  if (flyIsLeaf(t))
    leaves->items[leaves->count++] = t;
  for (unsigned i = 0; i < t->count; ++i)
    gatherLeaves(t->modes[i], leaves);
}

FlyModes flyLeaves(FlyAlgebra *alg, const FlyTuple *t) {
  FlyModes leaves = {FLY_NEW_ARRAY(alg->arena, const FlyTuple *, t->leaves), 0, t->leaves};
  gatherLeaves(t, &leaves);
  return leaves;
}

static const FlyTuple *withLeaves(FlyAlgebra *alg, const FlyTuple *t,
                                  const FlyTuple *const **next) {
  if (flyIsLeaf(t))
    return *(*next)++;
  FlyModes modes = {0};
  for (unsigned i = 0; i < t->count; ++i)
    FLY_PUSH(alg->arena, modes, withLeaves(alg, t->modes[i], next));
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleWithLeaves(FlyAlgebra *alg, const FlyTuple *t, FlyModes leaves) {
  const FlyTuple *const *next = leaves.items;
  return next && leaves.count == t->leaves ? withLeaves(alg, t, &next) : placeholder();
}

const FlyTuple *flyTupleUnwrap(const FlyTuple *t) {
  while (t->count == 1)
    t = t->modes[0];
  return t;
}

bool flyPathSame(FlyPath a, FlyPath b) {
  return a.length == b.length &&
         (a.length == 0 || memcmp(a.indices, b.indices, a.length * sizeof *a.indices) == 0);
}

bool flyTupleSame(const FlyTuple *a, const FlyTuple *b) {
  if (a == b)
    return true;
  if (!a || !b || a->count != b->count)
    return false;
  for (unsigned i = 0; i < a->count; ++i)
    if (!flyTupleSame(a->modes[i], b->modes[i]))
      return false;
  return flyIntSame(a->n, b->n) && a->isNone == b->isNone && flyPathSame(a->basis, b->basis) &&
         flyTupleSame(a->stride, b->stride);
}

bool flyTupleCongruent(const FlyTuple *a, const FlyTuple *b) {
  if (a->count != b->count)
    return false;
  for (unsigned i = 0; i < a->count; ++i)
    if (!flyTupleCongruent(a->modes[i], b->modes[i]))
      return false;
  return true;
}

static const FlyTuple *checkedMode(FlyAlgebra *alg, const FlyTuple *t, int32_t index) {
  if (index < 0 || (unsigned)index >= flyRank(t))
    flyRefuse(alg, "%s has no mode %" PRId32, flyTupleText(alg->arena, t), index);
  return flyMode(t, (unsigned)index);
}

const FlyTuple *flyTupleGet(FlyAlgebra *alg, const FlyTuple *t, FlyPath path) {
  if (path.length > t->depth)
    flyRefuse(alg, "a path of %u steps is longer than the depth of %s", path.length,
              flyTupleText(alg->arena, t));
  for (unsigned i = 0; i < path.length && !alg->error; ++i)
    t = checkedMode(alg, t, path.indices[i]);
  return t;
}

static bool checkHasModes(FlyAlgebra *alg, const FlyTuple *t) {
  return !flyIsLeaf(t) ||
         flyRefuse(alg, "the leaf %s has no modes to choose from", flyTupleText(alg->arena, t));
}

static bool checkRange(FlyAlgebra *alg, const FlyTuple *t, int64_t begin, int64_t *end) {
  if (*end == -1)
    *end = flyRank(t);
  return (0 <= begin && begin <= *end && *end <= flyRank(t)) ||
         flyRefuse(alg, "modes %" PRId64 " to %" PRId64 " are not within rank %u", begin, *end,
                   flyRank(t));
}

const FlyTuple *flyTupleTake(FlyAlgebra *alg, const FlyTuple *t, int64_t begin, int64_t end) {
  if (!checkHasModes(alg, t) || !checkRange(alg, t, begin, &end))
    return t;
  FlyModes modes = {0};
  pushRange(alg, &modes, t, begin, end);
  return flyTupleOrMode(alg, modes);
}

const FlyTuple *flyTupleGroup(FlyAlgebra *alg, const FlyTuple *t, int64_t begin, int64_t end) {
  if (!checkRange(alg, t, begin, &end) || flyIsLeaf(t) || begin == end)
    return t;
  FlyModes grouped = {0}, modes = {0};
  pushRange(alg, &grouped, t, begin, end);
  pushRange(alg, &modes, t, 0, begin);
  FLY_PUSH(alg->arena, modes, flyTuple(alg, grouped));
  pushRange(alg, &modes, t, end, t->count);
  return flyTuple(alg, modes);
}

const FlyTuple *flyTupleSelect(FlyAlgebra *alg, const FlyTuple *t, FlyPath indices) {
  checkHasModes(alg, t);
  FlyModes modes = {0};
  for (unsigned i = 0; i < indices.length && !alg->error; ++i)
    FLY_PUSH(alg->arena, modes, checkedMode(alg, t, indices.indices[i]));
  return flyTupleOrMode(alg, modes);
}

const FlyTuple *flyTuplePad(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *mode, int64_t rank,
                            bool atFront) {
  if (rank < flyRank(t) || rank > FLY_MAX_LEAVES) {
    flyRefuse(alg, "rank %u cannot be padded to %" PRId64, flyRank(t), rank);
    return t;
  }
  FlyModes modes = {0};
  if (!atFront)
    flyPushModes(alg, &modes, t, 0);
  for (int64_t i = flyRank(t); i < rank; ++i)
    FLY_PUSH(alg->arena, modes, mode);
  if (atFront)
    flyPushModes(alg, &modes, t, 0);
  return flyTuple(alg, modes);
}

static void gatherParts(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord, bool underNone,
                        FlyModes *parts) {
  if (flyIsLeaf(coord)) {
    if (coord->isNone == underNone)
      FLY_PUSH(alg->arena, *parts, t);
  } else if (coord->count != flyRank(t)) {
    flyRefuse(alg, "the coordinate %s has rank %u, but %s has rank %u",
              flyTupleText(alg->arena, coord), coord->count, flyTupleText(alg->arena, t),
              flyRank(t));
  } else {
    for (unsigned i = 0; i < coord->count; ++i)
      gatherParts(alg, flyMode(t, i), coord->modes[i], underNone, parts);
  }
}

static const FlyTuple *keepParts(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord,
                                 bool underNone) {
  FlyModes parts = {0};
  gatherParts(alg, t, coord, underNone, &parts);
  if (parts.count == 0)
    flyRefuse(alg, "the coordinate %s keeps no mode", flyTupleText(alg->arena, coord));
  return flyIsLeaf(coord) ? t : flyTupleUnwrap(flyTuple(alg, parts));
}

const FlyTuple *flyTupleSlice(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord) {
  return keepParts(alg, t, coord, true);
}

const FlyTuple *flyTupleDice(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord) {
  return keepParts(alg, t, coord, false);
}
