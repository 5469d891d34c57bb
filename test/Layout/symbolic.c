// RUN: test-symbolic

// The emitter of lowering rewrites as it builds. Random expressions, negative values and mixed
// widths included, must keep their value, and have no bit that it claims to be clear.

#include "Layout/Inputs/Evaluate.h"

enum { TRIALS = 30000, STEPS = 10, POOL = 4 + STEPS };

typedef struct Number {
  FlyInt n;
  int64_t value;
} Number;

static int64_t randomValue(uint64_t *seed) {
  int64_t scale = (int64_t)1 << randomBetween(seed, 0, 6);
  return scale * randomBetween(seed, randomBetween(seed, 0, 3) ? 0 : -9, 9);
}

static Number randomConstant(uint64_t *seed) {
  int64_t value = randomValue(seed) * (randomBetween(seed, 0, 9) ? 1 : (int64_t)1 << 32);
  return (Number){flyConstant(value), value};
}

static Number randomInput(FlySymbolic *s, uint64_t *seed) {
  int64_t value = randomValue(seed);
  unsigned width = randomBetween(seed, 0, 2) ? 32 : 64;
  const uint64_t unknown[] = {0, nextRandom(seed) & 0xFF, nextRandom(seed), UINT64_MAX};
  uint64_t bits = (uint64_t)value | unknown[randomBetween(seed, 0, 3)];
  const FlyExpr *input = flyExprInput(s, (const void *)(intptr_t)value, width, bits);
  return (Number){{flyGcd(value, randomBetween(seed, 1, 16)), width, input}, value};
}

static Number swizzled(FlyAlgebra *alg, uint64_t *seed, Number x) {
  int mask = (int)randomBetween(seed, 1, 3), base = (int)randomBetween(seed, 0, 3);
  int shift = (int)randomBetween(seed, 1, 4);
  int64_t flips = (int64_t)((uint64_t)x.value >> shift) & ((1 << mask) - 1) << base;
  return (Number){flyIntSwizzle(alg, (FlySwizzle){mask, base, shift}, x.n), x.value ^ flips};
}

// Just `a`, where the operation that was picked has no meaning for these two.
static Number combined(FlyAlgebra *alg, uint64_t *seed, Number a, Number b) {
  FlyArith op = randomBetween(seed, 0, 2) ? randomBetween(seed, FLY_ADD, FLY_EQUAL) : FLY_ADD;
  bool divides = op == FLY_DIV || op == FLY_MOD || op == FLY_CEIL_DIV;
  if (divides && b.value <= 0)
    return a;
  if (op == FLY_SHIFT_RIGHT && (b.value < 0 || b.value > 31 || a.value < 0))
    return a;
  // Leaves promise not to overflow.
  bool wide = flyIntWidth(a.n) == 64 || flyIntWidth(b.n) == 64;
  if ((double)(flyAbs(a.value) + 1) * (double)(flyAbs(b.value) + 1) > (wide ? 0x1p56 : 0x1p28))
    return a;
  return (Number){flyIntArith(alg, op, a.n, b.n), compute(op, 64, a.value, b.value)};
}

static void checkExpression(uint64_t trial) {
  FlyArena arena = {0};
  FlySymbolic symbolic;
  flySymbolicInit(&symbolic, &arena);
  FlyAlgebra alg = {&arena, &symbolic.emitter};
  uint64_t seed = trial;
  Number pool[POOL];
  for (int i = 0; i < POOL - STEPS; ++i)
    pool[i] = randomInput(&symbolic, &seed);
  for (int i = POOL - STEPS; i < POOL; ++i) {
    Number a = pool[randomBetween(&seed, i - 3, i - 1)];
    Number b =
        randomBetween(&seed, 0, 1) ? pool[randomBetween(&seed, 0, i - 1)] : randomConstant(&seed);
    int64_t choice = randomBetween(&seed, 0, 5);
    Number x = choice == 0   ? swizzled(&alg, &seed, a)
               : choice == 1 ? combined(&alg, &seed, b, a)
                             : combined(&alg, &seed, a, b);
    // A product of many zeros can have a divisor beyond 64 bits.
    if (alg.error)
      break;
    CHECK(symbolicValue(x.n) == x.value, "trial %" PRIu64 ", step %d: %" PRId64 ", not %" PRId64,
          trial, i, symbolicValue(x.n), x.value);
    CHECK(flyIntIsStatic(x.n) || x.value % x.n.value == 0,
          "trial %" PRIu64 ", step %d: %" PRId64 " does not divide %" PRId64, trial, i, x.n.value,
          x.value);
    pool[i] = x;
  }
  flyArenaRelease(&arena);
}

int main(void) {
  for (uint64_t trial = 0; trial < TRIALS; ++trial)
    checkExpression(trial);
  return finishChecks();
}
