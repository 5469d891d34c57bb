// The integers of the layout algebra, and the context that every algebra call takes.
//
// An integer is a 64-bit constant or a run-time value. Arithmetic on run-time values goes through
// an emitter; with none, the algebra still works out each result's width and divisor, which is all
// that a type needs. So type inference and lowering are the same code.

#ifndef FLY_LAYOUT_INT_H
#define FLY_LAYOUT_INT_H

#include "Support/Text.h"

typedef struct FlyInt {
  int64_t value;      // the constant, or a positive divisor of the run-time value
  unsigned width;     // 0 for a constant, else 32 or 64
  const void *handle; // the emitter's name for the run-time value
} FlyInt;

// Division truncates and comparisons are signed, as in C. FLY_SHIFT_RIGHT shifts in zeros.
typedef enum FlyArith {
  FLY_ADD,
  FLY_SUB,
  FLY_MUL,
  FLY_DIV,
  FLY_MOD,
  FLY_CEIL_DIV,
  FLY_MIN,
  FLY_MAX,
  FLY_AND,
  FLY_XOR,
  FLY_SHIFT_RIGHT,
  FLY_LESS,
  FLY_EQUAL,
} FlyArith;

// x -> x ^ ((x & (2^mask - 1) << (base + shift)) >> shift)
typedef struct FlySwizzle {
  int mask, base, shift;
} FlySwizzle;

typedef struct FlyEmitter FlyEmitter;
struct FlyEmitter {
  // `a op b` at the given width, a narrower operand being sign-extended first.
  const void *(*arith)(FlyEmitter *emitter, FlyArith op, unsigned width, FlyInt a, FlyInt b);
  // Optional: a better way to swizzle than by the formula.
  const void *(*swizzle)(FlyEmitter *emitter, FlySwizzle swizzle, unsigned width, FlyInt x);
};

// After a failure, calls go on returning well-formed but meaningless values, so that a caller need
// only look at `error` once.
typedef struct FlyAlgebra {
  FlyArena *arena;
  FlyEmitter *emitter;
  const char *error; // the first failure
  // A few operations have a second result that is just as right, mostly the one FlyDSL gives.
  bool alternative;
} FlyAlgebra;

// Records the failure unless there is an earlier one. Always false.
FLY_PRINTF(2) bool flyRefuse(FlyAlgebra *alg, const char *format, ...);

static inline FlyInt flyConstant(int64_t value) { return (FlyInt){value, 0, NULL}; }
static inline bool flyIntIsStatic(FlyInt x) { return x.width == 0; }
static inline bool flyIntIs(FlyInt x, int64_t value) { return x.width == 0 && x.value == value; }
// Whether the two have one type: handles are not compared.
static inline bool flyIntSame(FlyInt a, FlyInt b) {
  return a.width == b.width && a.value == b.value;
}
static inline int64_t flyAbs(int64_t x) { return x < 0 ? -x : x; }
static inline bool flyIsPowerOfTwo(int64_t x) { return x > 0 && (x & (x - 1)) == 0; }

// A constant counts as 32 bits wide if it fits.
unsigned flyIntWidth(FlyInt x);
int64_t flyGcd(int64_t a, int64_t b);

// False on division by zero, and if the result is beyond +-(2^63 - 1).
bool flyFoldArith(FlyArith op, int64_t a, int64_t b, int64_t *result);
FlyInt flyIntArith(FlyAlgebra *alg, FlyArith op, FlyInt a, FlyInt b);

static inline FlyInt flyIntAdd(FlyAlgebra *alg, FlyInt a, FlyInt b) {
  return flyIntArith(alg, FLY_ADD, a, b);
}
static inline FlyInt flyIntMul(FlyAlgebra *alg, FlyInt a, FlyInt b) {
  return flyIntArith(alg, FLY_MUL, a, b);
}

FlyInt flyIntWiden(FlyAlgebra *alg, FlyInt x);
FlyInt flyIntAbs(FlyAlgebra *alg, FlyInt x);
// max(x, 1) for a run-time x: makes a divisor of a value that may rightly be 0.
FlyInt flyIntAtLeastOne(FlyAlgebra *alg, FlyInt x);
// Refused unless x is known to be a multiple.
FlyInt flyIntDivideExactly(FlyAlgebra *alg, FlyInt x, int64_t divisor);

bool flySwizzleCheck(FlyAlgebra *alg, int64_t mask, int64_t base, int64_t shift);
static inline uint64_t flySwizzleSourceBits(FlySwizzle swizzle) {
  return (((uint64_t)1 << swizzle.mask) - 1) << (swizzle.base + swizzle.shift);
}
static inline int64_t flySwizzleConstant(FlySwizzle swizzle, int64_t x) {
  return x ^ (int64_t)(((uint64_t)x & flySwizzleSourceBits(swizzle)) >> swizzle.shift);
}
FlyInt flyIntSwizzle(FlyAlgebra *alg, FlySwizzle swizzle, FlyInt x);

#endif
