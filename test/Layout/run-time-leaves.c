// RUN: test-run-time-leaves

// Replacing constants by run-time values that equal them changes no address. Each operation runs on
// constants, then with no emitter, with one that computes, and with the one that lowering uses.

#include "Layout/Inputs/Evaluate.h"
#include "Layout/Inputs/RandomLayouts.h"

enum { TRIALS = 4000 };

// A handle is the value itself.
static int64_t computedValue(FlyInt n) { return n.width ? (intptr_t)n.handle : n.value; }

static const void *computeArith(FlyEmitter *emitter, FlyArith op, unsigned width, FlyInt a,
                                FlyInt b) {
  (void)emitter;
  return (const void *)(intptr_t)compute(op, width, computedValue(a), computedValue(b));
}

typedef enum Mode { CONSTANTS, TYPES, COMPUTED, SYMBOLIC } Mode;

typedef struct Run {
  FlyAlgebra alg;
  Mode mode;
  FlySymbolic symbolic;
  uint64_t seed, hiding; // the first picks values, and the second what is known of them
} Run;

static FlyInt hide(Run *r, int64_t value) {
  unsigned width = randomBetween(&r->hiding, 0, 3) ? 32 : 64;
  int64_t divisor = flyGcd(value, randomBetween(&r->hiding, 1, 8));
  uint64_t bits = randomBetween(&r->hiding, 0, 1)
                      ? (uint64_t)value | (nextRandom(&r->hiding) & 0x333)
                      : UINT64_MAX;
  const void *handle = (const void *)(intptr_t)value;
  if (r->mode == SYMBOLIC)
    handle = flyExprInput(&r->symbolic, handle, width, bits);
  return r->mode == CONSTANTS ? flyConstant(value) : (FlyInt){divisor, width, handle};
}

static FlyInt perhapsHide(Run *r, int64_t value) {
  return randomBetween(&r->hiding, 0, 2) ? flyConstant(value) : hide(r, value);
}

static const FlyLayout *hideLeaves(Run *r, const FlyLayout *layout) {
  FlyModes leaves = flyLeaves(&r->alg, layout);
  FLY_FOR_EACH (leaf, leaves) {
    FlyInt extent = perhapsHide(r, (*leaf)->n.value);
    *leaf =
        flyLayoutLeaf(&r->alg, extent, flyLeaf(&r->alg, perhapsHide(r, (*leaf)->stride->n.value)));
  }
  return flyTupleWithLeaves(&r->alg, layout, leaves);
}

static const FlyLayout *someLayout(Run *r, bool injective) {
  return hideLeaves(r, randomLayout(&r->alg, &r->seed, injective));
}

// A number, as the stride of a layout, so that all results compare alike.
static const FlyLayout *asLayout(Run *r, FlyInt n) {
  return flyLayoutLeaf(&r->alg, flyConstant(2), flyLeaf(&r->alg, n));
}

static const FlyLayout *coalesce(Run *r) {
  r->alg.alternative = randomBetween(&r->seed, 0, 1);
  return flyLayoutCoalesce(&r->alg, someLayout(r, false), NULL);
}

static const FlyLayout *apply(Run *r) {
  const FlyLayout *layout = someLayout(r, false);
  const FlyTuple *index = flyLeaf(&r->alg, perhapsHide(r, randomBetween(&r->seed, 0, 99)));
  return asLayout(r, flyLayoutApply(&r->alg, layout, index)->n);
}

static const FlyLayout *coordinate(Run *r) {
  const FlyLayout *layout = someLayout(r, true);
  const FlyTuple *index = flyLeaf(&r->alg, perhapsHide(r, randomBetween(&r->seed, 0, 99)));
  return asLayout(r, flyLayoutLinearCoordinate(&r->alg, layout, index)->n);
}

static const FlyLayout *cosize(Run *r) {
  const FlyLayout *backwards = hideLeaves(r, flyConstantLayout(&r->alg, 3, -5));
  return asLayout(r, flyLayoutCosize(&r->alg, flyPair(&r->alg, someLayout(r, false), backwards)));
}

static const FlyLayout *rightInverse(Run *r) {
  return flyLayoutRightInverse(&r->alg, someLayout(r, true));
}

static const FlyLayout *complement(Run *r) {
  const FlyLayout *layout = someLayout(r, true);
  return flyLayoutComplement(&r->alg, layout, perhapsHide(r, (int64_t)4096 * 81));
}

// By mode, with tiles that need not divide the matrix.
static const FlyLayout *tileMatrix(Run *r) {
  FlyModes modes = {0}, tile = {0};
  for (int i = 0; i < 2; ++i) {
    int64_t extent = randomBetween(&r->seed, 1, 20);
    FLY_PUSH(r->alg.arena, modes,
             flyConstantLayout(&r->alg, extent, randomBetween(&r->seed, 0, 40)));
    FLY_PUSH(r->alg.arena, tile, flyConstantLeaf(&r->alg, randomBetween(&r->seed, 1, 6)));
  }
  return flyLayoutDivide(&r->alg, hideLeaves(r, flyTuple(&r->alg, modes)), flyTileOf(&r->alg, tile),
                         FLY_FLAT);
}

// A step through a run-time extent is taken on trust to divide it, as powers of two do.
static const FlyLayout *powersOfTwo(Run *r, int count, bool injective) {
  FlyModes leaves = {0};
  for (int64_t i = 0, next = 1; i < count; ++i) {
    int64_t extent = 1 << randomBetween(&r->seed, 0, 3),
            stride = next << randomBetween(&r->seed, 0, 1);
    FLY_PUSH(
        r->alg.arena, leaves,
        flyConstantLayout(&r->alg, extent, injective ? stride : randomBetween(&r->seed, 0, 50)));
    next = extent * stride;
  }
  return hideLeaves(r, flyTupleOrMode(&r->alg, leaves));
}

static const FlyLayout *compose(Run *r) {
  const FlyLayout *a = powersOfTwo(r, 3, false);
  return flyLayoutCompose(&r->alg, a, powersOfTwo(r, 2, true));
}

// But no trust is needed where the modes turn out to be contiguous.
static const FlyLayout *flattenContiguous(Run *r) {
  int64_t rows = randomBetween(&r->seed, 1, 9), columns = randomBetween(&r->seed, 2, 9);
  const FlyLayout *column = flyLayoutLeaf(&r->alg, hide(r, rows), flyConstantLeaf(&r->alg, 1));
  const FlyLayout *a =
      flyPair(&r->alg, column, hideLeaves(r, flyConstantLayout(&r->alg, columns, rows)));
  const FlyTuple *tile = flyConstantLeaf(&r->alg, randomBetween(&r->seed, 1, 7));
  return flyLayoutDivide(&r->alg, a, flyTileLeaf(&r->alg, tile), FLY_LOGICAL);
}

static const FlyLayout *swizzle(Run *r) {
  FlySwizzle s;
  s.mask = (int)randomBetween(&r->seed, 1, 3);
  s.base = (int)randomBetween(&r->seed, 0, 3);
  s.shift = (int)randomBetween(&r->seed, 1, 4);
  FlyInt x = flyConstant(0);
  for (int term = 0; term < 4; ++term) {
    FlyInt digit = perhapsHide(r, randomBetween(&r->seed, term == 3 ? -2 : 0, 7));
    x = flyIntAdd(&r->alg, x,
                  flyIntMul(&r->alg, digit, flyConstant(1 << randomBetween(&r->seed, 0, 10))));
  }
  return asLayout(r, flyIntSwizzle(&r->alg, s, x));
}

static void checkDivisors(const FlyLayout *layout, FlyAlgebra *alg, ValueOfLeaf *value) {
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves) {
    const FlyInt both[] = {(*leaf)->n, (*leaf)->stride->n};
    for (size_t i = 0; i < 2; ++i)
      CHECK(!both[i].width || value(both[i]) % both[i].value == 0, "%s",
            flyTupleText(alg->arena, layout));
  }
}

// Whether the operation was accepted with run-time leaves.
static bool checkTrial(const FlyLayout *(*operation)(Run *), uint64_t seed, FlyArena *arena) {
  static FlyEmitter computer = {computeArith};
  const FlyLayout *results[4];
  for (Mode mode = CONSTANTS; mode <= SYMBOLIC; ++mode) {
    Run r = {{arena, mode == COMPUTED ? &computer : NULL}, mode, .seed = seed, .hiding = ~seed};
    flySymbolicInit(&r.symbolic, arena);
    if (mode == SYMBOLIC)
      r.alg.emitter = &r.symbolic.emitter;
    results[mode] = operation(&r);
    CHECK(!r.alg.error || mode <= TYPES, "seed %" PRIu64 ": %s", seed, r.alg.error);
    if (r.alg.error)
      return false;
    if (mode < COMPUTED)
      continue;
    ValueOfLeaf *value = mode == COMPUTED ? computedValue : symbolicValue;
    int64_t size = sizeOf(results[CONSTANTS]);
    bool same = flyTupleSame(results[mode], results[TYPES]) && sizeBy(results[mode], value) == size;
    for (int64_t i = 0; same && i < size; i += 1 + size / 40)
      same = offsetBy(results[mode], i, value) == offsetOf(results[CONSTANTS], i);
    CHECK(same, "seed %" PRIu64 ", mode %d: %s against %s", seed, mode,
          flyTupleText(arena, results[mode]), flyTupleText(arena, results[CONSTANTS]));
    checkDivisors(results[mode], &r.alg, value);
  }
  return true;
}

int main(void) {
  const FlyLayout *(*const operations[])(Run *) = {
      coalesce,   apply,   coordinate,        cosize, rightInverse, complement,
      tileMatrix, compose, flattenContiguous, swizzle};
  for (size_t i = 0; i < FLY_COUNT(operations); ++i) {
    int accepted = 0;
    for (uint64_t trial = 0; trial < TRIALS; ++trial) {
      FlyArena arena = {0};
      accepted += checkTrial(operations[i], i * 1000000 + trial, &arena);
      flyArenaRelease(&arena);
    }
    CHECK(accepted > TRIALS / 3, "operation %zu accepts only %d", i, accepted);
  }
  return finishChecks();
}
