// Operators. Static numbers are folded. Scalar integers go through the symbolic emitter, so that
// addresses made of them keep their divisors and constant addends. The rest becomes arith ops.

#include "Transforms/Specialize/Specializer.h"

#include <math.h>

// `symbolic` counts from 1, so that 0 is none. The predicates are those of arith.
typedef struct Operator {
  const char *onIntegers, *onFloats;
  int symbolic;
  int integerPredicate, floatPredicate;
} Operator;

#define SYMBOLIC(op) (1 + (op))
#define COMPARISON(onIntegers, onFloats) {"arith.cmpi", "arith.cmpf", 0, onIntegers, onFloats}

static const Operator operators[] = {
    [FLY_NODE_OR] = {"arith.ori"},
    [FLY_NODE_XOR] = {"arith.xori", NULL, SYMBOLIC(FLY_XOR)},
    [FLY_NODE_AND] = {"arith.andi", NULL, SYMBOLIC(FLY_AND)},
    [FLY_NODE_SHIFT_LEFT] = {"arith.shli"},
    [FLY_NODE_SHIFT_RIGHT] = {"arith.shrui", NULL, SYMBOLIC(FLY_SHIFT_RIGHT)},
    [FLY_NODE_EQUAL] = COMPARISON(0, 1),
    [FLY_NODE_UNEQUAL] = COMPARISON(1, 13),
    [FLY_NODE_LESS] = COMPARISON(2, 4),
    [FLY_NODE_AT_MOST] = COMPARISON(3, 5),
    [FLY_NODE_GREATER] = COMPARISON(4, 2),
    [FLY_NODE_AT_LEAST] = COMPARISON(5, 3),
    [FLY_NODE_ADD] = {"arith.addi", "arith.addf", SYMBOLIC(FLY_ADD)},
    [FLY_NODE_SUBTRACT] = {"arith.subi", "arith.subf", SYMBOLIC(FLY_SUB)},
    [FLY_NODE_MULTIPLY] = {"arith.muli", "arith.mulf", SYMBOLIC(FLY_MUL)},
    [FLY_NODE_DIVIDE] = {"arith.floordivsi", "arith.divf"},
    [FLY_NODE_MOD] = {"arith.remsi", "arith.remf"},
    [FLY_MINIMUM] = {"arith.minsi", "arith.minnumf", SYMBOLIC(FLY_MIN)},
    [FLY_MAXIMUM] = {"arith.maxsi", "arith.maxnumf", SYMBOLIC(FLY_MAX)},
};

static bool compares(int op) { return op >= FLY_NODE_EQUAL && op <= FLY_NODE_GREATER; }
static bool isBitwise(int op) { return op >= FLY_NODE_OR && op <= FLY_NODE_AND; }
static bool shifts(int op) { return op == FLY_NODE_SHIFT_LEFT || op == FLY_NODE_SHIFT_RIGHT; }
static bool divides(int op) { return op == FLY_NODE_DIVIDE || op == FLY_NODE_MOD; }

//===-- Static numbers --------------------------------------------------------------------------===

static bool foldComparison(int op, bool less, bool equal, bool greater) {
  return op == FLY_NODE_EQUAL      ? equal
         : op == FLY_NODE_UNEQUAL  ? !equal
         : op == FLY_NODE_LESS     ? less
         : op == FLY_NODE_GREATER  ? greater
         : op == FLY_NODE_AT_LEAST ? greater || equal
                                   : less || equal;
}

static double foldReals(int op, double a, double b) {
  switch (op) {
  case FLY_NODE_ADD:
    return a + b;
  case FLY_NODE_SUBTRACT:
    return a - b;
  case FLY_NODE_MULTIPLY:
    return a * b;
  case FLY_NODE_DIVIDE:
    return a / b;
  case FLY_NODE_MOD:
    a = fmod(a, b);
    return a != 0 && (a < 0) != (b < 0) ? a + b : a;
  default:
    return (op == FLY_MINIMUM ? fmin : fmax)(a, b);
  }
}

// False on overflow.
static bool foldIntegers(int op, int64_t a, int64_t b, unsigned width, int64_t *result) {
  if (op == FLY_NODE_SHIFT_LEFT)
    return b < 63 ? flyFoldArith(FLY_MUL, a, (int64_t)1 << b, result) : (*result = 0) == a;
  if (op == FLY_NODE_SHIFT_RIGHT)
    *result = b ? (int64_t)(((uint64_t)a & flyAllBits(width)) >> b) : a;
  else if (op == FLY_NODE_OR)
    *result = a | b;
  else if (!divides(op))
    return flyFoldArith(operators[op].symbolic - 1, a, b, result);
  else if (a % b != 0 && (a < 0) != (b < 0))
    *result = op == FLY_NODE_MOD ? a % b + b : a / b - 1;
  else
    *result = op == FLY_NODE_MOD ? a % b : a / b;
  return true;
}

static const FlyTerm *fold(FlySpecializer *s, int op, const FlyTerm *a, const FlyTerm *b) {
  FlyNumber type = a->type;
  if (a->kind == FLY_TERM_REAL || b->kind == FLY_TERM_REAL) {
    double x = a->kind == FLY_TERM_REAL ? a->real : (double)a->integer.value;
    double y = b->kind == FLY_TERM_REAL ? b->real : (double)b->integer.value;
    if (compares(op))
      return flyBooleanTerm(s, foldComparison(op, y > x, x == y, x > y));
    const FlyTerm *result = flyRealTerm(s, foldReals(op, x, y));
    return type.kind ? flyConvert(s, result, type) : result;
  }
  int64_t x = a->integer.value, y = b->integer.value, result;
  if (compares(op))
    return flyBooleanTerm(s, foldComparison(op, y > x, x == y, x > y));
  if (!foldIntegers(op, x, y, type.kind ? type.bits : 64, &result))
    flyFail(s, "the result does not fit in 64 bits");
  return type.kind ? flyCoerce(s, flyIntegerTerm(s, result), type) : flyIntegerTerm(s, result);
}

//===-- Run-time numbers ------------------------------------------------------------------------===

static const FlyTerm *emit(FlySpecializer *s, int op, const char *name, const FlyTerm *a,
                           const FlyTerm *b) {
  FlyBuilder *builder = &s->m.builder;
  FlyNumber type = a->type.lanes ? a->type : b->type;
  MlirValue x = flyIrOfType(s, a, type), y = flyIrOfType(s, b, type);
  FlyNamed detail = {"fastmath", flyIsFloat(type) ? s->contract : (MlirAttribute){0}};
  if (compares(op)) {
    int predicate =
        flyIsFloat(type) ? operators[op].floatPredicate : operators[op].integerPredicate;
    detail = (FlyNamed){"predicate", flyIntAttr(builder, 64, predicate)};
    type = flyVectorOf(flyIntNumber(1), type.lanes);
  }
  return flyTermOfIr(
      s, flyEmit(builder, name, flyNumberType(builder, type), FLY_VALUES(x, y), FLY_NAMED(detail)));
}

// What is known to divide a number, if need be by giving up its other factors.
static int64_t divisorOf(int64_t known, uint64_t bits) {
  enum { LARGEST = 1 << 30 };
  int64_t power = (int64_t)((bits | LARGEST) & -(bits | LARGEST)), both;
  known = known ? flyAbs(known) : 1;
  return flyFoldArith(FLY_MUL, known / flyGcd(known, power), power, &both) && both <= LARGEST
             ? both
             : power;
}

static const FlyTerm *operateSymbolically(FlySpecializer *s, FlyArith op, const FlyTerm *a,
                                          const FlyTerm *b) {
  FlyEmitter *emitter = s->m.alg.emitter;
  const FlyExpr *e = emitter->arith(emitter, op, a->type.bits, a->integer, b->integer);
  int64_t x = a->integer.value, y = b->integer.value, divisor = 1;
  if (op == FLY_MUL && !flyFoldArith(FLY_MUL, x, y, &divisor))
    divisor = 1;
  if (op == FLY_ADD || op == FLY_SUB || op == FLY_MIN || op == FLY_MAX)
    divisor = flyGcd(x, y);
  return flyTermOfInt(s, (FlyInt){divisorOf(divisor, e->bits), a->type.bits, e});
}

static bool isNatural(FlySpecializer *s, const FlyTerm *t) {
  return !t->type.lanes && !(flyBitsOf(s, t) >> (t->type.bits - 1) & 1);
}

static const FlyTerm *constantLike(FlySpecializer *s, const FlyTerm *t, int64_t value) {
  return flyConvert(s, flyIntegerTerm(s, value), flyElementOf(t->type));
}

// The remainder of a division that truncates, moved to the divisor's side of 0.
static const FlyTerm *floorRemainder(FlySpecializer *s, const FlyTerm *rest, const FlyTerm *b) {
  const FlyTerm *zero = flyIntegerTerm(s, 0);
  const FlyTerm *differs = flyOperate(s, FLY_NODE_XOR, flyOperate(s, FLY_NODE_LESS, rest, zero),
                                      flyOperate(s, FLY_NODE_LESS, b, zero));
  differs = flyOperate(s, FLY_NODE_AND, differs, flyOperate(s, FLY_NODE_UNEQUAL, rest, zero));
  return flySelect(s, differs, flyOperate(s, FLY_NODE_ADD, rest, b), rest);
}

static const FlyTerm *divideIntegers(FlySpecializer *s, int op, const FlyTerm *a,
                                     const FlyTerm *b) {
  bool isMod = op == FLY_NODE_MOD, isByConstant = b->kind == FLY_TERM_INTEGER;
  int64_t x = a->integer.value, y = b->integer.value;
  const FlyTerm *result;
  if (isByConstant && flyIsPowerOfTwo(y)) {
    b = constantLike(s, a, isMod ? y - 1 : __builtin_ctzll((uint64_t)y));
    result = isMod || isNatural(s, a)
                 ? flyOperate(s, isMod ? FLY_NODE_AND : FLY_NODE_SHIFT_RIGHT, a, b)
                 : emit(s, op, "arith.shrsi", a, b);
  } else if (isNatural(s, a) && isNatural(s, b)) {
    uint64_t bits = flyArithBits(isMod ? FLY_MOD : FLY_DIV, a->type.bits, flyBitsOf(s, a),
                                 flyBitsOf(s, b), isByConstant ? &y : NULL);
    result = emit(s, op, isMod ? "arith.remui" : "arith.divui", a, b);
    result = flyTermOfKnownIr(s, flyIrOf(s, result), bits, 1);
  } else {
    result = emit(s, op, operators[op].onIntegers, a, b);
    result = isMod ? floorRemainder(s, result, b) : result;
  }
  if (result->type.lanes)
    return result;
  int64_t divisor = isMod ? flyGcd(x, y) : isByConstant && x % y == 0 ? x / y : 1;
  FlyInt n = result->integer;
  return flyTermOfInt(s, (FlyInt){divisorOf(divisor, flyBitsOf(s, result)), n.width, n.handle});
}

static const FlyTerm *operateAtRunTime(FlySpecializer *s, int op, const FlyTerm *a,
                                       const FlyTerm *b) {
  if (flyIsFloat(a->type)) {
    const FlyTerm *result = emit(s, op, operators[op].onFloats, a, b);
    return op == FLY_NODE_MOD ? floorRemainder(s, result, b) : result;
  }
  if (divides(op))
    return divideIntegers(s, op, a, b);
  bool isScalar = !a->type.lanes && !b->type.lanes && a->type.bits > 1;
  if (isScalar && op == FLY_NODE_SHIFT_LEFT && b->kind == FLY_TERM_INTEGER && b->integer.value < 31)
    return operateSymbolically(s, FLY_MUL, a, constantLike(s, a, (int64_t)1 << b->integer.value));
  return isScalar && operators[op].symbolic
             ? operateSymbolically(s, operators[op].symbolic - 1, a, b)
             : emit(s, op, operators[op].onIntegers, a, b);
}

//===-- Any operands ----------------------------------------------------------------------------===

static const FlyTerm *operateOnNumbers(FlySpecializer *s, int op, const FlyTerm *a,
                                       const FlyTerm *b) {
  bool areIntegers = flyIsIntegral(a) && flyIsIntegral(b);
  if (!areIntegers && !operators[op].onFloats)
    flyFail(s, "'%s' needs integers or booleans", flyNodeForms[op].tag);
  FlyNumber type =
      flyCommonType(FLY_TERMS(a, b), !(isBitwise(op) && flyIsBoolean(a) && flyIsBoolean(b)));
  if (type.kind) {
    // A mask may be written without its sign.
    a = (isBitwise(op) ? flyConvert : flyCoerce)(s, a, type);
    b = (isBitwise(op) ? flyConvert : flyCoerce)(s, b, type);
  }
  int64_t width = type.kind ? type.bits : 64;
  if (areIntegers && b->kind == FLY_TERM_INTEGER && divides(op) && b->integer.value == 0)
    flyFail(s, "division by zero");
  if (b->kind == FLY_TERM_INTEGER && shifts(op) && (uint64_t)b->integer.value >= (uint64_t)width)
    flyFail(s, "a shift must be by 0 to %d bits", (int)width - 1);
  return (flyIsStaticNumber(a) && flyIsStaticNumber(b) ? fold : operateAtRunTime)(s, op, a, b);
}

// Staying a coordinate tensor keeps its elements a run-time base plus constants.
static const FlyTerm *shiftCoordinates(FlySpecializer *s, int op, const FlyTerm *tensor,
                                       const FlyTerm *amount) {
  if (!flyIsTyped(tensor, FLY_COORD_TENSOR) || !flyIsIntegral(amount) ||
      (op != FLY_NODE_ADD && op != FLY_NODE_SUBTRACT))
    return NULL;
  flyElementTypeOf(s, tensor->fly);
  amount = op == FLY_NODE_ADD ? amount : flyOperateOn(s, FLY_NODE_NEGATE, amount);
  return flyTermOfValue(
      s, flyValueAdvance(&s->m.alg, tensor->fly, flyAsIntTuple(s, amount, "the offset")));
}

const FlyTerm *flyOperate(FlySpecializer *s, int op, const FlyTerm *a, const FlyTerm *b) {
  FlyAlgebra *alg = &s->m.alg;
  if (op == FLY_NODE_LAYOUT) {
    const FlyTuple *shape = flyAsIntTuple(s, a, "a shape");
    return flyTermOfValue(
        s, flyLayoutValue(alg, flyLayout(alg, shape, flyAsIntTuple(s, b, "a stride"))));
  }
  if (flyIsNumber(a) && flyIsNumber(b))
    return operateOnNumbers(s, op, a, b);
  const FlyTerm *other = flyIsNumber(a) || flyIsTensor(a) ? b : a;
  if (!flyIsNumber(other) && !flyIsTensor(other)) {
    if (op != FLY_NODE_EQUAL && op != FLY_NODE_UNEQUAL)
      flyFailKind(s, "an operand", "a number or a tensor", other);
    // Anything may be asked whether it is `()`, as an argument that is left out is.
    if (!flyIsNothing(a) && !flyIsNothing(b) && !(flyTermIsStatic(a) && flyTermIsStatic(b)))
      flyFail(s, "only numbers, tensors and static values can be compared");
    return flyBooleanTerm(s, flyTermsEqual(a, b) == (op == FLY_NODE_EQUAL));
  }
  const FlyTerm *shifted = op == FLY_NODE_ADD && flyIsNumber(a) ? shiftCoordinates(s, op, b, a)
                                                                : shiftCoordinates(s, op, a, b);
  if (shifted)
    return shifted;
  const FlyLayout *shape = flyCommonShape(s, FLY_TERMS(a, b));
  a = flyReadRepeated(s, a, shape);
  b = flyReadRepeated(s, b, shape);
  return flyToRegisters(s, operateOnNumbers(s, op, a, b), shape);
}

const FlyTerm *flyOperateOn(FlySpecializer *s, FlyNodeKind prefix, const FlyTerm *a) {
  if (flyIsTensor(a))
    return flyToRegisters(s, flyOperateOn(s, prefix, flyReadTensor(s, a->fly)),
                          a->fly->function->plain);
  if (!flyIsNumber(a))
    flyFailKind(s, "an operand", "a number or a tensor", a);
  if (prefix == FLY_NODE_NOT && !flyIsIntegral(a))
    flyFail(s, "'not' needs an integer or a boolean");
  if (prefix == FLY_NODE_NOT)
    return operateOnNumbers(s, FLY_NODE_XOR, a,
                            flyIsBoolean(a) ? flyBooleanTerm(s, true) : flyIntegerTerm(s, -1));
  if (flyIsIntegral(a))
    return operateOnNumbers(s, FLY_NODE_SUBTRACT, flyIntegerTerm(s, 0), a);
  if (a->kind == FLY_TERM_REAL)
    return operateOnNumbers(s, FLY_NODE_MULTIPLY, flyIntegerTerm(s, -1), a);
  MlirValue x = flyIrOf(s, flyConvert(s, a, flyCommonType(FLY_TERMS(a), true)));
  return flyTermOfIr(s, flyEmit(&s->m.builder, "arith.negf", mlirValueGetType(x), FLY_VALUES(x),
                                FLY_NAMED({"fastmath", s->contract})));
}

const FlyTerm *flySelect(FlySpecializer *s, const FlyTerm *condition, const FlyTerm *a,
                         const FlyTerm *b) {
  const FlyLayout *shape = flyCommonShape(s, FLY_TERMS(condition, a, b));
  condition = flyReadRepeated(s, condition, shape);
  a = flyReadRepeated(s, a, shape);
  b = flyReadRepeated(s, b, shape);
  if (!flyIsBoolean(condition))
    flyFail(s, "a condition must hold booleans, not %s",
            flyNumberText(&s->m.arena, flyElementOf(condition->type)));
  FlyNumber type = flyVectorOf(flyStoredType(FLY_TERMS(a, b)), condition->type.lanes);
  MlirValue x = flyIrOfType(s, a, type), y = flyIrOfType(s, b, type);
  const FlyTerm *result = flyTermOfIr(s, flyEmitSelect(&s->m.builder, flyIrOf(s, condition), x, y));
  return shape ? flyToRegisters(s, result, shape) : result;
}
