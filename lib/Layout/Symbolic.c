#include "Layout/Symbolic.h"

// Sums are searched this deep for addends that pass a swizzle untouched.
enum { MAX_SUM_DEPTH = 8 };

uint64_t flyBitsUpTo(uint64_t largest) {
  return largest ? UINT64_MAX >> __builtin_clzll(largest) : 0;
}

static unsigned lowZeros(uint64_t bits) { return bits ? (unsigned)__builtin_ctzll(bits) : 64; }

uint64_t flyArithBits(FlyArith op, unsigned width, uint64_t lhs, uint64_t rhs,
                      const int64_t *constant) {
  uint64_t all = flyAllBits(width), bound;
  bool natural = ((lhs | rhs) >> (width - 1)) == 0;
  bool byPowerOfTwo = constant && flyIsPowerOfTwo(*constant);
  uint64_t sharedZeros = flyAllBits(lowZeros(lhs | rhs));
  switch (op) {
  case FLY_ADD:
    if ((lhs & rhs) == 0)
      return lhs | rhs;
    return (natural ? flyBitsUpTo(lhs + rhs) : all) & ~sharedZeros;
  case FLY_SUB:
    return all & ~sharedZeros;
  case FLY_MUL:
    if (byPowerOfTwo)
      return (lhs << lowZeros(rhs)) & all;
    bound = __builtin_mul_overflow(lhs, rhs, &bound) ? all : flyBitsUpTo(bound) & all;
    return bound & ~flyAllBits(lowZeros(lhs) + lowZeros(rhs));
  case FLY_DIV:
    if (!natural)
      return all;
    return byPowerOfTwo ? lhs >> lowZeros(rhs) : flyBitsUpTo(constant && rhs ? lhs / rhs : lhs);
  case FLY_MOD:
    if (!natural || rhs == 0)
      return all & ~sharedZeros;
    return byPowerOfTwo ? lhs & (rhs - 1) : flyBitsUpTo(rhs - 1) & ~sharedZeros;
  case FLY_CEIL_DIV:
    return natural ? flyBitsUpTo(lhs) : all;
  case FLY_MIN:
  case FLY_MAX:
  case FLY_XOR:
    return lhs | rhs;
  case FLY_AND:
    return lhs & rhs;
  case FLY_SHIFT_RIGHT:
    return constant && rhs < width ? lhs >> rhs : flyBitsUpTo(lhs);
  case FLY_LESS:
  case FLY_EQUAL:
    return 1;
  }
  return all;
}

static const FlyExpr *intern(FlySymbolic *s, FlyExpr e, uint64_t first, uint64_t second) {
  FlyKey key = {{(uint64_t)e.kind << 16 | (uint64_t)e.op << 8 | e.width, first, second}};
  const FlyExpr *known = flyMapGet(&s->expressions, key);
  if (!known) {
    known = flyArenaCopy(s->arena, &e, sizeof e);
    flyMapSet(s->arena, &s->expressions, key, known);
  }
  return known;
}

const FlyExpr *flyExprConstant(FlySymbolic *s, int64_t value, unsigned width) {
  if (width == 32)
    value = (int32_t)value;
  FlyExpr e = {FLY_EXPR_CONSTANT, .width = width, .bits = (uint64_t)value & flyAllBits(width),
               .constant = value};
  return intern(s, e, (uint64_t)value, 0);
}

const FlyExpr *flyExprInput(FlySymbolic *s, const void *input, unsigned width, uint64_t bits) {
  FlyExpr e = {FLY_EXPR_INPUT, .width = width, .bits = bits & flyAllBits(width), .input = input};
  return intern(s, e, (uintptr_t)input, e.bits);
}

static bool isConstant(const FlyExpr *e) { return e->kind == FLY_EXPR_CONSTANT; }
static bool isSum(const FlyExpr *e) { return e->kind == FLY_EXPR_ARITH && e->op == FLY_ADD; }

// `a op b` just as it is.
static const FlyExpr *node(FlySymbolic *s, FlyArith op, const FlyExpr *a, const FlyExpr *b) {
  FlyExpr e = {FLY_EXPR_ARITH,
               op,
               op == FLY_LESS || op == FLY_EQUAL ? 1 : a->width,
               flyArithBits(op, a->width, a->bits, b->bits, isConstant(b) ? &b->constant : NULL),
               .lhs = a,
               .rhs = b};
  return intern(s, e, (uintptr_t)a, (uintptr_t)b);
}

int64_t flyExprSplit(const FlyExpr *e, const FlyExpr **variable) {
  bool offset = isSum(e) && isConstant(e->rhs);
  *variable = isConstant(e) ? NULL : offset ? e->lhs : e;
  return offset ? e->rhs->constant : e->constant;
}

// a + b + constant, where `a` and `b` may be null and have no constant addend.
static const FlyExpr *sum(FlySymbolic *s, const FlyExpr *a, const FlyExpr *b, uint64_t constant,
                          unsigned width) {
  const FlyExpr *variable = a && b ? node(s, FLY_ADD, a, b) : a ? a : b;
  const FlyExpr *addend = flyExprConstant(s, (int64_t)constant, width);
  return !variable ? addend : addend->constant ? node(s, FLY_ADD, variable, addend) : variable;
}

static const FlyExpr *extend(FlySymbolic *s, const FlyExpr *e, unsigned width) {
  if (e->width >= width)
    return e;
  if (isConstant(e))
    return flyExprConstant(s, e->constant, width);
  // 32-bit leaves promise not to overflow, so the addend may be widened apart.
  const FlyExpr *variable;
  int64_t addend = flyExprSplit(e, &variable);
  if (addend > 0 && variable)
    return sum(s, extend(s, variable, width), NULL, (uint64_t)addend, width);
  bool negative = e->width == 32 && e->bits >> 31;
  FlyExpr extended = {FLY_EXPR_EXTEND, .width = width,
                      .bits = negative ? e->bits | ~flyAllBits(32) : e->bits, .lhs = e};
  return intern(s, extended, (uintptr_t)e, 0);
}

// `e`, known also to have none of these bits.
static const FlyExpr *without(FlySymbolic *s, const FlyExpr *e, uint64_t bits) {
  if (!(e->bits & bits) || isConstant(e))
    return e;
  FlyKey key = {{UINT64_MAX, (uintptr_t)e, bits}};
  FlyExpr *refined = flyMapGet(&s->expressions, key);
  if (!refined) {
    refined = flyArenaCopy(s->arena, e, sizeof *e);
    refined->bits &= ~bits;
    flyMapSet(s->arena, &s->expressions, key, refined);
  }
  return refined;
}

const FlyExpr *flyExprOf(FlySymbolic *s, FlyInt x, unsigned width) {
  if (flyIntIsStatic(x))
    return flyExprConstant(s, x.value, width);
  return extend(s, without(s, x.handle, flyAllBits(lowZeros((uint64_t)x.value))), width);
}

static const FlyExpr *scale(FlySymbolic *s, const FlyExpr *e, const FlyExpr *factor) {
  if (factor->constant == 0 || factor->constant == 1)
    return factor->constant ? e : factor;
  const FlyExpr *variable;
  int64_t addend = flyExprSplit(e, &variable), product;
  if (addend > 0 && variable && factor->constant > 0 &&
      flyFoldArith(FLY_MUL, addend, factor->constant, &product) &&
      flyIntWidth(flyConstant(product)) <= e->width)
    return sum(s, node(s, FLY_MUL, variable, factor), NULL, (uint64_t)product, e->width);
  return node(s, FLY_MUL, e, factor);
}

static const FlyExpr *simplify(FlySymbolic *s, FlyArith op, const FlyExpr *a, const FlyExpr *b) {
  unsigned width = a->width;
  int64_t folded;
  if (isConstant(a) && isConstant(b) &&
      flyFoldArith(op, op == FLY_SHIFT_RIGHT ? (int64_t)a->bits : a->constant, b->constant,
                   &folded))
    return flyExprConstant(s, folded, op == FLY_LESS || op == FLY_EQUAL ? 1 : width);
  if (op == FLY_ADD || (op == FLY_SUB && isConstant(b))) {
    const FlyExpr *x, *y;
    uint64_t first = (uint64_t)flyExprSplit(a, &x), second = (uint64_t)flyExprSplit(b, &y);
    return sum(s, x, y, op == FLY_ADD ? first + second : first - second, width);
  }
  if (op == FLY_MUL && (isConstant(a) || isConstant(b)))
    return isConstant(b) ? scale(s, a, b) : scale(s, b, a);
  if (isConstant(b) && b->constant == 1 && (op == FLY_DIV || op == FLY_CEIL_DIV))
    return a;
  if (isConstant(b) && b->constant == 0 && (op == FLY_XOR || op == FLY_SHIFT_RIGHT))
    return a;
  if (op == FLY_MOD && isConstant(b) && b->constant > 0 && a->bits < b->bits)
    return a;
  const FlyExpr *e = node(s, op, a, b);
  return e->bits ? e : flyExprConstant(s, 0, e->width);
}

static bool isBoolean(FlyInt x) {
  return flyIntIsStatic(x) ? x.value == 0 || x.value == 1 : ((const FlyExpr *)x.handle)->width == 1;
}

static const void *emitArith(FlyEmitter *emitter, FlyArith op, unsigned width, FlyInt a, FlyInt b) {
  FlySymbolic *s = (FlySymbolic *)emitter;
  if (op == FLY_AND && isBoolean(a) && isBoolean(b))
    width = 1;
  return simplify(s, op, flyExprOf(s, a, width), flyExprOf(s, b, width));
}

// Sorts the addends of `e` by whether they are multiples of 2^top.
static void sortAddends(FlySymbolic *s, const FlyExpr *e, unsigned top, unsigned depth,
                        const FlyExpr **low, const FlyExpr **high) {
  bool isHigh = lowZeros(e->bits) >= top;
  if (!isHigh && isSum(e) && !isConstant(e->rhs) && depth < MAX_SUM_DEPTH) {
    sortAddends(s, e->lhs, top, depth + 1, low, high);
    sortAddends(s, e->rhs, top, depth + 1, low, high);
    return;
  }
  const FlyExpr **total = isHigh ? high : low;
  *total = *total ? node(s, FLY_ADD, *total, e) : e;
}

// Three facts move work out of swizzle(x). Multiples of the swizzle's period pass it untouched. It
// is linear over xor, and x + c is x ^ c where they share no bit. And xor with bits that are known
// to be clear is an addition.
static const void *emitSwizzle(FlyEmitter *emitter, FlySwizzle swizzle, unsigned width, FlyInt x) {
  FlySymbolic *s = (FlySymbolic *)emitter;
  unsigned top = (unsigned)(swizzle.mask + swizzle.base + swizzle.shift);
  const FlyExpr *variable, *low = NULL, *high = NULL;
  uint64_t constant = (uint64_t)flyExprSplit(flyExprOf(s, x, width), &variable);
  if (variable)
    sortAddends(s, variable, top, 0, &low, &high);
  uint64_t inside = constant & flyAllBits(top), outside = constant - inside;
  if (!low)
    return sum(s, high, NULL, outside + (uint64_t)flySwizzleConstant(swizzle, (int64_t)inside),
               width);

  uint64_t apart = inside & low->bits ? inside & flyAllBits(lowZeros(low->bits)) : inside;
  low = sum(s, low, NULL, inside - apart, width);
  const FlyExpr *source =
      simplify(s, FLY_AND, low, flyExprConstant(s, (int64_t)flySwizzleSourceBits(swizzle), width));
  const FlyExpr *moved =
      simplify(s, FLY_SHIFT_RIGHT, source, flyExprConstant(s, swizzle.shift, width));
  const FlyExpr *base = simplify(s, FLY_XOR, low, moved);

  uint64_t flips = (uint64_t)flySwizzleConstant(swizzle, (int64_t)apart);
  uint64_t added = flips & ~base->bits;
  base = simplify(s, FLY_XOR, base, flyExprConstant(s, (int64_t)(flips - added), width));
  return simplify(s, FLY_ADD, base, sum(s, high, NULL, outside + added, width));
}

void flySymbolicInit(FlySymbolic *s, FlyArena *arena) {
  *s = (FlySymbolic){{emitArith, emitSwizzle}, arena};
}
