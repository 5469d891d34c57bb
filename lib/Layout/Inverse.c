// The complement and the two inverses: operations that take a layout's modes in stride order.

#include "Layout/Print.h"

#include <inttypes.h>

typedef struct Mode {
  FlyInt extent, stride;
  FlyInt position; // the step of the layout's own index that moves this mode by one
} Mode;
typedef FLY_ARRAY(Mode) Modes;

// These results are coalesced by the one rule, whichever result the caller is after.
static const FlyLayout *coalesce(FlyAlgebra *alg, FlyModes leaves) {
  if (leaves.count == 0)
    return flyConstantLayout(alg, 1, 0);
  bool alternative = alg->alternative;
  alg->alternative = false;
  const FlyLayout *result = flyLayoutCoalesce(alg, flyTupleOrMode(alg, leaves), NULL);
  alg->alternative = alternative;
  return result;
}

static bool goesBefore(Mode a, Mode b) {
  return flyIntIsStatic(a.stride) && (!flyIntIsStatic(b.stride) || a.stride.value < b.stride.value);
}

// The coalesced modes that move, by rising stride; run-time strides come last.
static Modes modesByStride(FlyAlgebra *alg, FlyModes leaves) {
  leaves = flyLeaves(alg, coalesce(alg, leaves));
  Modes modes = {0};
  FlyInt position = flyConstant(1);
  FLY_FOR_EACH (leaf, leaves) {
    if (leaf != leaves.items)
      position = flyIntMul(alg, position, leaf[-1]->n);
    if ((*leaf)->stride->basis.length)
      flyRefuse(alg, "basis strides have no order");
    if (flyIntIs((*leaf)->n, 0))
      flyRefuse(alg, "the layout is empty");
    if (flyStrideIs(*leaf, 0))
      continue;
    Mode mode = {(*leaf)->n, (*leaf)->stride->n, position};
    FLY_PUSH(alg->arena, modes, mode);
    size_t i = modes.count - 1;
    for (; i > 0 && goesBefore(mode, modes.items[i - 1]); --i)
      modes.items[i] = modes.items[i - 1];
    modes.items[i] = mode;
  }
  return modes;
}

static bool checkDisjoint(FlyAlgebra *alg, const FlyLayout *layout, Modes modes) {
  if (alg->error)
    return false;
  FLY_FOR_EACH (mode, modes) {
    if (!flyIntIsStatic(mode->stride) && modes.count > 1)
      return flyRefuse(alg, "the order of the strides of %s is not known at compile time",
                       flyTupleText(alg->arena, layout));
    if (mode->stride.value < 0)
      return flyRefuse(alg, "%s has a negative stride", flyTupleText(alg->arena, layout));
    if (mode == modes.items)
      continue;
    // A run-time extent is at least its divisor, and is taken to be more than 1.
    int64_t room = mode->stride.value / mode[-1].stride.value;
    if (room < 2 || room < mode[-1].extent.value)
      return flyRefuse(alg, "the modes of %s overlap or interleave at offset %" PRId64,
                       flyTupleText(alg->arena, layout), mode->stride.value);
  }
  return true;
}

static void pushLeaf(FlyAlgebra *alg, FlyModes *leaves, FlyInt extent, FlyInt stride) {
  FLY_PUSH(alg->arena, *leaves, flyLayoutLeaf(alg, extent, flyLeaf(alg, stride)));
}

const FlyLayout *flyLayoutComplement(FlyAlgebra *alg, const FlyLayout *layout, FlyInt size) {
  if (size.value < 0)
    flyRefuse(alg, "the size to fill, %" PRId64 ", is negative", size.value);
  FlyModes leaves = flyLeaves(alg, layout), moving = {0};
  FLY_FOR_EACH (leaf, leaves)
    if (!flyStrideIs(*leaf, 0))
      FLY_PUSH(alg->arena, moving, *leaf);
  Modes modes = modesByStride(alg, moving);
  if (!checkDisjoint(alg, layout, modes) || modes.count == 0)
    return flyLayoutLeaf(alg, size, flyConstantLeaf(alg, 1));

  FlyModes gaps = {0};
  FlyInt end = flyConstant(1);
  FLY_FOR_EACH (mode, modes) {
    pushLeaf(alg, &gaps,
             mode == modes.items
                 ? mode->stride
                 : flyIntArith(alg, FLY_DIV, mode->stride, flyIntAtLeastOne(alg, end)),
             end);
    end = flyIntMul(alg, mode->extent, mode->stride);
  }
  pushLeaf(alg, &gaps, flyIntArith(alg, FLY_CEIL_DIV, size, flyIntAtLeastOne(alg, end)), end);
  return coalesce(alg, gaps);
}

// Whether two integers can turn out equal and not 0.
static bool mayEqual(FlyInt a, FlyInt b) {
  if (flyIntIsStatic(a) && flyIntIsStatic(b))
    return a.value == b.value;
  if (flyIntIsStatic(a) || flyIntIsStatic(b)) {
    FlyInt known = flyIntIsStatic(a) ? a : b, unknown = flyIntIsStatic(a) ? b : a;
    return known.value > 0 && known.value % unknown.value == 0;
  }
  return true;
}

// FlyDSL leaves out modes with a run-time leaf. The shorter inverse is the alternative result.
const FlyLayout *flyLayoutRightInverse(FlyAlgebra *alg, const FlyLayout *layout) {
  Modes modes = modesByStride(alg, flyLeaves(alg, layout));
  FlyModes leaves = {0};
  FlyInt reached = flyConstant(1);
  FLY_FOR_EACH (mode, modes) {
    if (alg->alternative && !(flyIntIsStatic(mode->extent) && flyIntIsStatic(mode->stride)))
      continue;
    if (!mayEqual(mode->stride, reached))
      continue;
    if (!flyIntIsStatic(mode->stride) || !flyIntIsStatic(reached))
      flyRefuse(alg, "how far %s can be inverted depends on its run-time leaves",
                flyTupleText(alg->arena, layout));
    pushLeaf(alg, &leaves, mode->extent, mode->position);
    reached = flyIntMul(alg, mode->extent, mode->stride);
  }
  return coalesce(alg, leaves);
}

const FlyLayout *flyLayoutLeftInverse(FlyAlgebra *alg, const FlyLayout *layout) {
  Modes modes = modesByStride(alg, flyLeaves(alg, layout));
  if (!checkDisjoint(alg, layout, modes) || modes.count == 0)
    return flyConstantLayout(alg, 1, 0);

  // Each mode also takes up the gap to the next.
  FlyModes leaves = {0};
  pushLeaf(alg, &leaves, modes.items[0].stride, flyConstant(0));
  for (size_t i = 0; i < modes.count; ++i) {
    Mode mode = modes.items[i];
    FlyInt extent = i + 1 < modes.count
                        ? flyIntDivideExactly(alg, modes.items[i + 1].stride, mode.stride.value)
                        : mode.extent;
    pushLeaf(alg, &leaves, extent, mode.position);
  }
  return coalesce(alg, leaves);
}
