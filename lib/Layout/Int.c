#include "Layout/Int.h"

#include <inttypes.h>

bool flyRefuse(FlyAlgebra *alg, const char *format, ...) {
  if (alg->error)
    return false;
  FlyText message = {alg->arena};
  FLY_FORMAT_ARGUMENTS(&message, format);
  alg->error = flyTextString(&message);
  return false;
}

unsigned flyIntWidth(FlyInt x) {
  if (x.width)
    return x.width;
  return x.value >= INT32_MIN && x.value <= INT32_MAX ? 32 : 64;
}

int64_t flyGcd(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return flyAbs(a);
}

static bool divides(FlyArith op) { return op == FLY_DIV || op == FLY_MOD || op == FLY_CEIL_DIV; }

bool flyFoldArith(FlyArith op, int64_t a, int64_t b, int64_t *result) {
  if (divides(op) && (b == 0 || a == INT64_MIN))
    return false;
  bool overflow = false;
  switch (op) {
  case FLY_ADD:
    overflow = __builtin_add_overflow(a, b, result);
    break;
  case FLY_SUB:
    overflow = __builtin_sub_overflow(a, b, result);
    break;
  case FLY_MUL:
    overflow = __builtin_mul_overflow(a, b, result);
    break;
  case FLY_DIV:
    *result = a / b;
    break;
  case FLY_MOD:
    *result = a % b;
    break;
  case FLY_CEIL_DIV:
    *result = a / b + (a % b != 0 && (a < 0) == (b < 0));
    break;
  case FLY_MIN:
    *result = a < b ? a : b;
    break;
  case FLY_MAX:
    *result = a > b ? a : b;
    break;
  case FLY_AND:
    *result = a & b;
    break;
  case FLY_XOR:
    *result = a ^ b;
    break;
  case FLY_SHIFT_RIGHT:
    *result = (int64_t)((uint64_t)a >> (b & 63));
    break;
  case FLY_LESS:
    *result = a < b;
    break;
  case FLY_EQUAL:
    *result = a == b;
    break;
  }
  return !overflow && *result != INT64_MIN;
}

static FlyInt emit(FlyAlgebra *alg, FlyArith op, unsigned width, int64_t divisor, FlyInt a,
                   FlyInt b) {
  if (alg->error)
    return flyConstant(1);
  return (FlyInt){divisor, width,
                  alg->emitter ? alg->emitter->arith(alg->emitter, op, width, a, b) : NULL};
}

static FlyInt overflow(FlyAlgebra *alg, FlyInt a, FlyInt b) {
  flyRefuse(alg, "arithmetic on %" PRId64 " and %" PRId64 " overflows 64 bits", a.value, b.value);
  return flyConstant(1);
}

FlyInt flyIntArith(FlyAlgebra *alg, FlyArith op, FlyInt a, FlyInt b) {
  if (divides(op) && flyIntIs(b, 0)) {
    flyRefuse(alg, "division by zero");
    return flyConstant(1);
  }
  int64_t result;
  if (flyIntIsStatic(a) && flyIntIsStatic(b))
    return flyFoldArith(op, a.value, b.value, &result) ? flyConstant(result) : overflow(alg, a, b);

  if ((op == FLY_ADD || op == FLY_SUB) && flyIntIs(b, 0))
    return a;
  if (op == FLY_ADD && flyIntIs(a, 0))
    return b;
  if (((op == FLY_MUL || op == FLY_AND) && (flyIntIs(a, 0) || flyIntIs(b, 0))) ||
      (divides(op) && flyIntIs(a, 0)) || (op == FLY_MOD && flyIntIs(b, 1)))
    return flyConstant(0);
  if (op == FLY_CEIL_DIV && flyIntIs(a, 1))
    return a;

  unsigned width = flyIntWidth(a) > flyIntWidth(b) ? flyIntWidth(a) : flyIntWidth(b);
  int64_t divisor = 1;
  if (op == FLY_MUL) {
    if (!flyFoldArith(FLY_MUL, flyAbs(a.value), flyAbs(b.value), &divisor))
      return overflow(alg, a, b);
    // In 32 bits, such a product could only be 0 or wrong.
    if (divisor > INT32_MAX)
      width = 64;
  } else if (op == FLY_ADD || op == FLY_SUB || op == FLY_MOD || op == FLY_MIN || op == FLY_MAX) {
    divisor = flyGcd(a.value, b.value);
  }
  FlyInt emitted = emit(alg, op, width, divisor, a, b);
  if ((op == FLY_LESS || op == FLY_EQUAL) && emitted.width)
    emitted.width = 32;
  return emitted;
}

FlyInt flyIntWiden(FlyAlgebra *alg, FlyInt x) {
  return x.width == 32 ? emit(alg, FLY_ADD, 64, x.value, x, flyConstant(0)) : x;
}

FlyInt flyIntAbs(FlyAlgebra *alg, FlyInt x) {
  return flyIntArith(alg, FLY_MAX, x, flyIntArith(alg, FLY_SUB, flyConstant(0), x));
}

FlyInt flyIntAtLeastOne(FlyAlgebra *alg, FlyInt x) {
  return flyIntIsStatic(x) ? x : flyIntArith(alg, FLY_MAX, x, flyConstant(1));
}

FlyInt flyIntDivideExactly(FlyAlgebra *alg, FlyInt x, int64_t divisor) {
  if (x.value % divisor != 0)
    flyRefuse(alg, "%s%" PRId64 " is not known to be a multiple of %" PRId64,
              flyIntIsStatic(x) ? "" : "a run-time multiple of ", x.value, divisor);
  return flyIntArith(alg, FLY_DIV, x, flyConstant(divisor));
}

bool flySwizzleCheck(FlyAlgebra *alg, int64_t mask, int64_t base, int64_t shift) {
  if (mask < 0 || base < 0 || shift < 0)
    return flyRefuse(alg, "a swizzle's mask, base and shift cannot be negative");
  if (mask > 62 || base > 62 || shift > 62 || mask + base + shift > 62)
    return flyRefuse(alg, "a swizzle's mask, base and shift may add up to 62 bits at most");
  return true;
}

FlyInt flyIntSwizzle(FlyAlgebra *alg, FlySwizzle swizzle, FlyInt x) {
  if (swizzle.mask == 0 || alg->error)
    return x;
  if (flyIntIsStatic(x))
    return flyConstant(flySwizzleConstant(swizzle, x.value));
  FlyInt bits = flyConstant((int64_t)flySwizzleSourceBits(swizzle));
  FlyInt result = {flyGcd(x.value, (int64_t)1 << swizzle.base),
                   flyIntWidth(bits) == 64 ? 64 : x.width, NULL};
  if (alg->emitter && alg->emitter->swizzle) {
    result.handle = alg->emitter->swizzle(alg->emitter, swizzle, result.width, x);
    return result;
  }
  FlyInt source = flyIntArith(alg, FLY_AND, x, bits);
  FlyInt moved = flyIntArith(alg, FLY_SHIFT_RIGHT, source, flyConstant(swizzle.shift));
  result.handle = flyIntArith(alg, FLY_XOR, x, moved).handle;
  return result;
}
