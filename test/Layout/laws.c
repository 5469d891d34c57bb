// RUN: test-layout-laws

// Each operation either refuses or obeys its law at every point, and refuses only now and then.

#include "Layout/Inputs/RandomLayouts.h"

enum { TRIALS = 6000, LARGEST_OFFSET = 1 << 17 };

typedef struct Trial {
  FlyAlgebra *alg;
  const FlyLayout *any, *injective, *other; // `other` is small and injective
  const char *text;
} Trial;

// Counts how often each offset is reached.
static unsigned char *reached(Trial t) { return flyArenaAllocate(t.alg->arena, LARGEST_OFFSET); }

static void coalesceKeepsTheFunction(Trial t) {
  const FlyLayout *result = flyLayoutCoalesce(t.alg, t.any, NULL);
  bool same = sizeOf(result) == sizeOf(t.any);
  for (int64_t i = 0; same && i < sizeOf(t.any); ++i)
    same = offsetOf(result, i) == offsetOf(t.any, i);
  CHECK(same && result->depth <= 1, "%s", t.text);
}

static void checkComposition(Trial t, const FlyLayout *a, const FlyLayout *b) {
  const FlyLayout *result = flyLayoutCompose(t.alg, a, b);
  bool holds = sizeOf(result) == sizeOf(b);
  for (int64_t i = 0; !t.alg->error && holds && i < sizeOf(b); ++i)
    holds = offsetOf(result, i) == offsetOf(a, offsetOf(b, i));
  CHECK(t.alg->error || holds, "%s gives %s", t.text, flyTupleText(t.alg->arena, result));
}

static void compositionHoldsForAnyLeft(Trial t) { checkComposition(t, t.any, t.other); }

// Leaves that overlap can carry into the next mode together, though none does alone.
static void compositionHoldsForAnyRight(Trial t) { checkComposition(t, t.injective, t.any); }

static void complementFillsTheGaps(Trial t) {
  int64_t size = 2 * (offsetOf(t.other, sizeOf(t.other) - 1) + 1);
  const FlyLayout *result = flyLayoutComplement(t.alg, t.other, flyConstant(size));
  unsigned char *count = reached(t);
  bool holds = true;
  for (int64_t j = 0; j < sizeOf(result); ++j) {
    holds &= j == 0 || offsetOf(result, j - 1) < offsetOf(result, j);
    for (int64_t i = 0; i < sizeOf(t.other); ++i)
      holds &= ++count[offsetOf(t.other, i) + offsetOf(result, j)] == 1;
  }
  CHECK(holds && !memchr(count, 0, (size_t)size), "%s", t.text);
}

static void complementSharesOnlyZero(Trial t) {
  const FlyLayout *result = flyLayoutComplement(t.alg, t.any, flyConstant(200));
  unsigned char *count = reached(t);
  bool holds = true;
  for (int64_t i = 0; i < sizeOf(t.any); ++i)
    count[offsetOf(t.any, i)] = 1;
  for (int64_t j = 1; !t.alg->error && j < sizeOf(result); ++j)
    holds &= !count[offsetOf(result, j)];
  CHECK(holds, "%s", t.text);
}

static void rightInverseReachesTheFirstGap(Trial t) {
  const FlyLayout *result = flyLayoutRightInverse(t.alg, t.injective);
  bool holds = true;
  for (int64_t i = 0; i < sizeOf(result); ++i)
    holds &= offsetOf(t.injective, offsetOf(result, i)) == i;
  for (int64_t i = 0; i < sizeOf(t.injective); ++i)
    holds &= offsetOf(t.injective, i) != sizeOf(result);
  CHECK(holds, "%s", t.text);
}

static void inversesHoldForAnyLayout(Trial t) {
  const FlyLayout *right = flyLayoutRightInverse(t.alg, t.any);
  bool holds = true;
  for (int64_t i = 0; i < sizeOf(right); ++i)
    holds &= offsetOf(t.any, offsetOf(right, i)) == i;
  const FlyLayout *left = flyLayoutLeftInverse(t.alg, t.any);
  for (int64_t i = 0; !t.alg->error && i < sizeOf(t.any); ++i)
    holds &= offsetOf(t.any, offsetOf(left, offsetOf(t.any, i))) == offsetOf(t.any, i);
  CHECK(holds, "%s", t.text);
}

static void indexAndCoordinateAreInverse(Trial t) {
  const FlyLayout *left = flyLayoutLeftInverse(t.alg, t.injective);
  bool holds = true;
  for (int64_t i = 0; i < sizeOf(t.injective); i += 7) {
    const FlyTuple *index = flyLayoutApply(t.alg, t.injective, flyConstantLeaf(t.alg, i));
    const FlyTuple *coord = flyLayoutFlatCoordinate(t.alg, t.injective, index);
    holds &= index->n.value == offsetOf(t.injective, i) && offsetOf(left, index->n.value) == i &&
             flyLayoutLinearCoordinate(t.alg, t.injective, index)->n.value == i &&
             flyLayoutApply(t.alg, t.injective, coord)->n.value == index->n.value;
  }
  CHECK(holds, "%s", t.text);
}

static void divisionKeepsEveryElement(Trial t) {
  const FlyLayout *result =
      flyLayoutDivide(t.alg, t.injective, flyTileLeaf(t.alg, t.other), FLY_LOGICAL);
  if (t.alg->error)
    return;
  unsigned char *count = reached(t);
  bool holds = true;
  for (int64_t i = 0; i < sizeOf(result); ++i)
    if (offsetOf(result, i) < LARGEST_OFFSET)
      count[offsetOf(result, i)] = 1;
  for (int64_t i = 0; i < sizeOf(t.injective); ++i)
    holds &= count[offsetOf(t.injective, i)];
  for (int64_t i = 0; i < sizeOf(t.other); ++i)
    holds &= offsetOf(result, i) == offsetOf(t.injective, offsetOf(t.other, i));
  CHECK(holds, "%s", t.text);
}

static void productsNeverOverlap(Trial t) {
  if (sizeOf(t.injective) > 32)
    return;
  const FlyLayout *results[] = {flyLayoutProduct(t.alg, t.injective, t.other, FLY_LOGICAL),
                                flyLayoutBlockedProduct(t.alg, t.injective, t.other, false),
                                flyLayoutBlockedProduct(t.alg, t.injective, t.other, true)};
  for (size_t r = 0; r < FLY_COUNT(results) && !t.alg->error; ++r) {
    unsigned char *count = reached(t);
    bool holds = sizeOf(results[r]) == sizeOf(t.injective) * sizeOf(t.other);
    for (int64_t i = 0; i < sizeOf(results[r]); ++i)
      holds &= ++count[offsetOf(results[r], i) % LARGEST_OFFSET] == 1;
    CHECK(holds, "%s gives %s", t.text, flyTupleText(t.alg->arena, results[r]));
  }
}

// Two indices may share a register only if they shared an element.
static void fragmentsAreCompactAndNeverMerge(Trial t) {
  const FlyLayout *results[] = {flyLayoutLike(t.alg, t.any), flyLayoutFragment(t.alg, t.any)};
  for (size_t r = 0; r < FLY_COUNT(results); ++r) {
    int64_t *held = FLY_NEW_ARRAY(t.alg->arena, int64_t, sizeOf(t.any));
    bool holds = sizeOf(results[r]) == sizeOf(t.any);
    for (int64_t i = 0; holds && i < sizeOf(t.any); ++i) {
      int64_t slot = offsetOf(results[r], i), element = offsetOf(t.any, i) + 1;
      holds = slot < sizeOf(t.any) && (!held[slot] || held[slot] == element);
      if (holds)
        held[slot] = element;
    }
    CHECK(holds, "%s gives %s", t.text, flyTupleText(t.alg->arena, results[r]));
  }
}

static void swizzledRunsAreConsecutive(Trial t) {
  int64_t start = offsetOf(t.injective, 3), offset = offsetOf(t.any, 5);
  FlySwizzle swizzle = {(int)(start % 3), (int)(offset % 4), 2 + (int)(sizeOf(t.any) % 2)};
  const FlyFunction *inner =
      sizeOf(t.other) % 3 ? flySwizzleFunction(t.alg, swizzle) : flyPlainFunction(t.alg, t.other);
  const FlyFunction *f =
      flyComposedFunction(t.alg, inner, flyConstantLeaf(t.alg, offset),
                          flyPlainFunction(t.alg, flyConstantLayout(t.alg, 999, 1)));
  int64_t run = flyFunctionRun(t.alg, f, flyConstant(start), 16), values[16];
  bool holds = run >= 1 && run <= 16;
  for (int64_t i = 0; holds && i < run; ++i) {
    int64_t x = offset + start + i;
    int64_t moved = (x >> swizzle.shift) & (((1 << swizzle.mask) - 1) << swizzle.base);
    values[i] = inner->plain ? offsetOf(t.other, x) : x ^ moved;
    holds = values[i] == values[0] + i &&
            flyFunctionApply(t.alg, f, flyConstantLeaf(t.alg, start + i))->n.value == values[i];
  }
  CHECK(holds, "%s from %" PRId64, flyFunctionText(t.alg->arena, f), start);
}

static const struct {
  void (*check)(Trial);
  int acceptedPercent; // at least
} laws[] = {{coalesceKeepsTheFunction, 100},         {compositionHoldsForAnyLeft, 55},
            {compositionHoldsForAnyRight, 45},       {complementFillsTheGaps, 100},
            {complementSharesOnlyZero, 50},          {rightInverseReachesTheFirstGap, 100},
            {inversesHoldForAnyLayout, 45},          {indexAndCoordinateAreInverse, 100},
            {divisionKeepsEveryElement, 45},         {productsNeverOverlap, 80},
            {fragmentsAreCompactAndNeverMerge, 100}, {swizzledRunsAreConsecutive, 100}};

int main(void) {
  for (size_t law = 0; law < FLY_COUNT(laws); ++law) {
    uint64_t seed = law;
    int accepted = 0;
    for (int i = 0; i < TRIALS; ++i) {
      FlyArena arena = {0};
      FlyAlgebra alg = {&arena};
      Trial t = {&alg};
      t.any = randomLayout(&alg, &seed, false);
      t.injective = randomLayout(&alg, &seed, true);
      do
        t.other = randomLayout(&alg, &seed, true);
      while (sizeOf(t.other) > 48);
      t.text = flyFormat(&arena, "any %s, injective %s, other %s", flyTupleText(&arena, t.any),
                         flyTupleText(&arena, t.injective), flyTupleText(&arena, t.other));
      laws[law].check(t);
      accepted += !alg.error;
      flyArenaRelease(&arena);
    }
    CHECK(100 * accepted >= laws[law].acceptedPercent * TRIALS, "law %zu accepts %d", law,
          accepted);
  }
  return finishChecks();
}
