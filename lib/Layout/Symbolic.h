// An emitter that builds expressions instead of code. Equal expressions are one object, so whoever
// turns them into instructions emits each once, and only those that are asked for.
//
// A constant addend is kept outermost, through products and swizzles where that is exact. The
// addresses of an unrolled loop then come out as a few bases plus immediate offsets.

#ifndef FLY_LAYOUT_SYMBOLIC_H
#define FLY_LAYOUT_SYMBOLIC_H

#include "Layout/Int.h"
#include "Support/Map.h"

typedef enum FlyExprKind {
  FLY_EXPR_CONSTANT,
  FLY_EXPR_INPUT,
  FLY_EXPR_EXTEND, // of `lhs`: with zeros from one bit, else with its sign
  FLY_EXPR_ARITH,
} FlyExprKind;

typedef struct FlyExpr FlyExpr;
struct FlyExpr {
  FlyExprKind kind;
  FlyArith op;
  unsigned width; // 32 or 64; 1 for a comparison
  uint64_t bits;  // those that may be one
  int64_t constant;
  const void *input;
  const FlyExpr *lhs, *rhs;
};

typedef struct FlySymbolic {
  FlyEmitter emitter;
  FlyArena *arena;
  FlyMap expressions;
} FlySymbolic;

void flySymbolicInit(FlySymbolic *s, FlyArena *arena);
const FlyExpr *flyExprConstant(FlySymbolic *s, int64_t value, unsigned width);
const FlyExpr *flyExprInput(FlySymbolic *s, const void *input, unsigned width, uint64_t bits);
// At least `width` wide.
const FlyExpr *flyExprOf(FlySymbolic *s, FlyInt x, unsigned width);
// e = *variable + the result. `*variable` is null for a constant.
int64_t flyExprSplit(const FlyExpr *e, const FlyExpr **variable);

static inline uint64_t flyAllBits(unsigned width) {
  return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
}
// The bits that may be one in any value from 0 to `largest`.
uint64_t flyBitsUpTo(uint64_t largest);
// The bits that may be one in a result. `constant` is the right operand's value, or null.
uint64_t flyArithBits(FlyArith op, unsigned width, uint64_t lhs, uint64_t rhs,
                      const int64_t *constant);

#endif
