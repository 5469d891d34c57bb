// Plain arithmetic, and the value of an expression whose inputs are their own handles.

#ifndef FLY_TEST_LAYOUT_EVALUATE_H
#define FLY_TEST_LAYOUT_EVALUATE_H

#include "Check.h"
#include "Layout/Symbolic.h"

#include <inttypes.h>

static inline int64_t wrap(int64_t x, unsigned width) { return width == 32 ? (int32_t)x : x; }

static inline int64_t compute(FlyArith op, unsigned width, int64_t a, int64_t b) {
  bool divides = op == FLY_DIV || op == FLY_MOD || op == FLY_CEIL_DIV;
  CHECK(!divides || b > 0, "division by %" PRId64 " at run time", b);
  int64_t d = b > 0 ? b : 1;
  const int64_t results[] = {[FLY_ADD] = a + b,
                             [FLY_SUB] = a - b,
                             [FLY_MUL] = (int64_t)((uint64_t)a * (uint64_t)b),
                             [FLY_DIV] = a / d,
                             [FLY_MOD] = a % d,
                             [FLY_CEIL_DIV] = a > 0 ? (a + d - 1) / d : a / d,
                             [FLY_MIN] = a < b ? a : b,
                             [FLY_MAX] = a > b ? a : b,
                             [FLY_AND] = a & b,
                             [FLY_XOR] = a ^ b,
                             [FLY_SHIFT_RIGHT] =
                                 (int64_t)(((uint64_t)a & flyAllBits(width)) >> (b & 63)),
                             [FLY_LESS] = a < b,
                             [FLY_EQUAL] = a == b};
  return wrap(results[op], width);
}

static inline int64_t evaluate(const FlyExpr *e) {
  int64_t value = e->kind == FLY_EXPR_CONSTANT ? e->constant
                  : e->kind == FLY_EXPR_INPUT  ? (intptr_t)e->input
                  : e->kind == FLY_EXPR_EXTEND
                      ? evaluate(e->lhs)
                      : compute(e->op, e->lhs->width, evaluate(e->lhs), evaluate(e->rhs));
  if ((uint64_t)value & flyAllBits(e->width) & ~e->bits)
    CHECK(false, "%" PRId64 " has bits outside %" PRIx64, value, e->bits);
  return value;
}

static inline int64_t symbolicValue(FlyInt n) { return n.width ? evaluate(n.handle) : n.value; }

#endif
