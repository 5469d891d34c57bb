// The builtin `bounds`: limits on what a function gives over ranges of integers.
//
// The function is called once, at the ranges' low ends, so it may be of any kind. The ops of that
// call are then read back from the result, and each is followed by its interval arithmetic. All
// intervals are in i64, where a boolean is 0 or 1.

#include "Transforms/Specialize/Specializer.h"

// A value's sources have a bit for each range that it depends on, and perhaps these.
enum { MAX_RANGES = 8, IN_REGION = 1 << MAX_RANGES, FROM_REGISTERS = IN_REGION << 1 };

// So many points are tried in each trip of a loop, to have their loads in flight together.
enum { POINTS_A_TRIP = 8 };

typedef struct Interval {
  MlirValue low, high;
} Interval;

typedef struct Analysis {
  FlySpecializer *s;
  FlyBuilder *b;
  MlirValue arguments[MAX_RANGES];
  Interval ranges[MAX_RANGES]; // in the arguments' own types
  FlyMap sources, intervals;
} Analysis;

//===-- What depends on what --------------------------------------------------------------------===

static unsigned sourcesOf(const Analysis *a, MlirValue value) {
  const unsigned *sources = flyMapGet(&a->sources, flyPointerKey(value.ptr));
  return sources ? *sources : 0;
}

static void setSources(Analysis *a, MlirValue value, unsigned sources) {
  unsigned *kept = FLY_NEW_ARRAY(a->b->arena, unsigned, 1);
  *kept = sources;
  flyMapSet(a->b->arena, &a->sources, flyPointerKey(value.ptr), kept);
}

static bool isRegisters(MlirValue value) {
  const FlyValue *v = flyTypeOf(value);
  return v && (v->kind == FLY_POINTER || v->kind == FLY_MEMREF) && v->address.space == FLY_REGISTER;
}

static void traceSources(Analysis *a, MlirOperation root) {
  unsigned sources = 0;
  FlyOpList ops = flyOpsIn(a->b->arena, root);
  FLY_FOR_EACH (op, ops)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(*op); ++i) {
      MlirValue operand = flyOperandAt(*op, i);
      sources |= isRegisters(operand) ? FROM_REGISTERS : sourcesOf(a, operand);
    }
  FLY_FOR_EACH (op, ops)
    for (intptr_t i = 0; i < mlirOperationGetNumResults(*op); ++i)
      setSources(a, mlirOperationGetResult(*op, i), op->ptr == root.ptr ? sources : IN_REGION);
}

//===-- Intervals -------------------------------------------------------------------------------===

// 0 unless it is a scalar integer.
static unsigned widthOf(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAIndex(type) ? 64 : mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 0;
}

static MlirValue constant(Analysis *a, int64_t value) { return flyEmitInt(a->b, 64, value); }

static MlirValue widen(Analysis *a, MlirValue x) {
  const char *name = mlirTypeIsAIndex(mlirValueGetType(x)) ? "arith.index_cast"
                     : widthOf(x) == 1                     ? "arith.extui"
                                                           : "arith.extsi";
  return flyEmitConversion(a->b, name, x, flyIntType(a->b, 64));
}

static Interval anyOfWidth(Analysis *a, unsigned width) {
  int64_t highest = width == 1 ? 1 : (int64_t)flyAllBits(width - 1);
  return (Interval){constant(a, width == 1 ? 0 : -highest - 1), constant(a, highest)};
}

static Interval endwise(Analysis *a, const char *name, Interval x, Interval y) {
  return (Interval){flyEmitBinary(a->b, name, x.low, y.low),
                    flyEmitBinary(a->b, name, x.high, y.high)};
}

static Interval reversed(Interval x) { return (Interval){x.high, x.low}; }

static Interval hull(Analysis *a, Interval x, Interval y) {
  return (Interval){flyEmitBinary(a->b, "arith.minsi", x.low, y.low),
                    flyEmitBinary(a->b, "arith.maxsi", x.high, y.high)};
}

static Interval choose(Analysis *a, MlirValue condition, Interval x, Interval y) {
  return (Interval){flyEmitSelect(a->b, condition, x.low, y.low),
                    flyEmitSelect(a->b, condition, x.high, y.high)};
}

static MlirValue isLess(Analysis *a, MlirValue x, MlirValue y) {
  return flyEmitCompare(a->b, FLY_SLT, x, y);
}

static MlirValue either(Analysis *a, MlirValue x, MlirValue y) {
  return flyEmitBinary(a->b, "arith.ori", x, y);
}

static MlirValue overflows(Analysis *a, Interval x, unsigned width) {
  Interval any = anyOfWidth(a, width);
  return either(a, isLess(a, x.low, any.low), isLess(a, any.high, x.high));
}

static MlirValue mayBeNegative(Analysis *a, Interval x) { return isLess(a, x.low, constant(a, 0)); }

static Interval negation(Analysis *a, Interval x) {
  return endwise(a, "arith.xori", reversed(x), (Interval){constant(a, 1), constant(a, 1)});
}

static Interval less(Analysis *a, Interval x, Interval y) {
  return (Interval){widen(a, isLess(a, x.high, y.low)), widen(a, isLess(a, x.low, y.high))};
}

static Interval unequal(Analysis *a, Interval x, Interval y) {
  return endwise(a, "arith.ori", less(a, x, y), less(a, y, x));
}

static Interval product(Analysis *a, Interval x, Interval y) {
  Interval p = endwise(a, "arith.muli", x, y), q = endwise(a, "arith.muli", x, reversed(y));
  return hull(a, hull(a, p, reversed(p)), hull(a, q, reversed(q)));
}

//===-- The rule of each op ---------------------------------------------------------------------===

static Interval intervalOf(Analysis *a, MlirValue value);

static Interval ofOperand(Analysis *a, MlirOperation op, intptr_t i) {
  return intervalOf(a, flyOperandAt(op, i));
}

// What may wrap may be anything. So may a result of operands so large that i64 itself could wrap.
static Interval ofArithmetic(Analysis *a, MlirOperation op, Interval x, Interval y) {
  unsigned width = widthOf(flyResultOf(op));
  Interval exact = flyOpIs(op, "arith.addi")   ? endwise(a, "arith.addi", x, y)
                   : flyOpIs(op, "arith.subi") ? endwise(a, "arith.subi", x, reversed(y))
                                               : product(a, x, y);
  MlirValue wraps = width <= 32 ? overflows(a, exact, width)
                                : either(a, overflows(a, x, 32), overflows(a, y, 32));
  if (width > 32 && width < 64)
    wraps = either(a, wraps, overflows(a, exact, width));
  return choose(a, wraps, anyOfWidth(a, width), exact);
}

static Interval ofComparison(Analysis *a, MlirOperation op) {
  // The predicates are eq and ne, then lt, le, gt and ge with a sign, then those without.
  int64_t predicate = mlirIntegerAttrGetValueInt(flyAttributeOf(op, "predicate"));
  Interval x = ofOperand(a, op, 0), y = ofOperand(a, op, 1);
  if (predicate <= FLY_NE)
    return predicate == FLY_NE ? unequal(a, x, y) : negation(a, unequal(a, x, y));
  if (widthOf(flyOperandAt(op, 0)) == 1)
    return anyOfWidth(a, 1);
  int64_t order = (predicate - FLY_SLT) % 4;
  Interval strict = order == 0 || order == 3 ? less(a, x, y) : less(a, y, x);
  Interval result = order % 2 ? negation(a, strict) : strict;
  return predicate < FLY_ULT ? result
                             : choose(a, mayBeNegative(a, hull(a, x, y)), anyOfWidth(a, 1), result);
}

static Interval ofChoice(Analysis *a, MlirValue condition, MlirValue ifTrue, MlirValue ifFalse) {
  Interval c = intervalOf(a, condition), x = intervalOf(a, ifTrue), y = intervalOf(a, ifFalse);
  Interval otherwise = choose(a, isLess(a, c.low, c.high), hull(a, x, y), y);
  return choose(a, isLess(a, constant(a, 0), c.low), x, otherwise);
}

static MlirValue yielded(MlirValue result, intptr_t side) {
  MlirRegion region = mlirOperationGetRegion(flyDefiningOp(result), side);
  return flyOperandAt(mlirBlockGetTerminator(mlirRegionGetFirstBlock(region)),
                      mlirOpResultGetResultNumber(result));
}

#define IS_ONE_OF(op, ...) flyOpIsOneOf(op, (const char *const[]){__VA_ARGS__, NULL})

// These give an interval of nulls where they know no rule.

static Interval ofLogic(Analysis *a, MlirOperation op) {
  if (!IS_ONE_OF(op, "arith.andi", "arith.ori", "arith.xori"))
    return (Interval){0};
  Interval x = ofOperand(a, op, 0), y = ofOperand(a, op, 1);
  return flyOpIs(op, "arith.xori")
             ? unequal(a, x, y)
             : endwise(a, flyOpIs(op, "arith.andi") ? "arith.andi" : "arith.ori", x, y);
}

static Interval ofScaling(Analysis *a, MlirOperation op, unsigned width) {
  bool shifts = IS_ONE_OF(op, "arith.shli", "arith.shrsi", "arith.shrui");
  int64_t by;
  if (!(shifts || IS_ONE_OF(op, "arith.divsi", "arith.floordivsi", "arith.divui")) ||
      !flyIsConstant(flyOperandAt(op, 1), &by) || by <= 0 || (shifts && by > 30))
    return (Interval){0};
  Interval x = ofOperand(a, op, 0);
  MlirValue y = constant(a, flyOpIs(op, "arith.shli") ? (int64_t)1 << by : by);
  if (flyOpIs(op, "arith.shli"))
    return ofArithmetic(a, op, x, (Interval){y, y});
  Interval result =
      endwise(a, mlirIdentifierStr(mlirOperationGetName(op)).data, x, (Interval){y, y});
  return IS_ONE_OF(op, "arith.shrui", "arith.divui")
             ? choose(a, mayBeNegative(a, x), anyOfWidth(a, width), result)
             : result;
}

static Interval ofInteger(Analysis *a, MlirOperation op, unsigned width) {
  if (IS_ONE_OF(op, "arith.addi", "arith.subi", "arith.muli", "arith.minsi", "arith.maxsi")) {
    Interval x = ofOperand(a, op, 0), y = ofOperand(a, op, 1);
    return flyOpIs(op, "arith.minsi")   ? endwise(a, "arith.minsi", x, y)
           : flyOpIs(op, "arith.maxsi") ? endwise(a, "arith.maxsi", x, y)
                                        : ofArithmetic(a, op, x, y);
  }
  if (flyOpIs(op, "arith.extui")) {
    Interval x = ofOperand(a, op, 0);
    return choose(a, mayBeNegative(a, x), anyOfWidth(a, width), x);
  }
  if (!IS_ONE_OF(op, "arith.extsi", "arith.trunci", "arith.index_cast", "math.absi") ||
      widthOf(flyOperandAt(op, 0)) == 1)
    return ofScaling(a, op, width);
  Interval x = ofOperand(a, op, 0), zero = {constant(a, 0), constant(a, 0)};
  if (!flyOpIs(op, "math.absi"))
    return choose(a, overflows(a, x, width), anyOfWidth(a, width), x);
  Interval size = endwise(a, "arith.maxsi", x, endwise(a, "arith.subi", zero, reversed(x)));
  MlirValue wraps = flyEmitCompare(a->b, FLY_EQ, x.low, anyOfWidth(a, width).low);
  return choose(a, wraps, anyOfWidth(a, width), endwise(a, "arith.maxsi", size, zero));
}

static Interval byRule(Analysis *a, MlirValue value) {
  MlirOperation op = flyDefiningOp(value);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (widthOf(flyOperandAt(op, i)) > 64)
      return (Interval){0};
  if (flyOpIs(op, "arith.constant")) {
    MlirValue x = widen(a, flyEmit(a->b, "arith.constant", mlirValueGetType(value), FLY_NO_VALUES,
                                   FLY_NAMED({"value", flyAttributeOf(op, "value")})));
    return (Interval){x, x};
  }
  if (flyOpIs(op, "arith.cmpi"))
    return ofComparison(a, op);
  if (flyOpIs(op, "arith.select"))
    return ofChoice(a, flyOperandAt(op, 0), flyOperandAt(op, 1), flyOperandAt(op, 2));
  if (flyOpIs(op, "scf.if"))
    return ofChoice(a, flyOperandAt(op, 0), yielded(value, 0), yielded(value, 1));
  return widthOf(value) == 1 ? ofLogic(a, op) : ofInteger(a, op, widthOf(value));
}

//===-- Trying every point of one range ---------------------------------------------------------===

// Computes the value again, from the replacements that `copies` already has.
static MlirValue recompute(Analysis *a, MlirValue value, FlyMap *copies) {
  MlirValue known = {flyMapGet(copies, flyPointerKey(value.ptr))};
  if (known.ptr || !sourcesOf(a, value))
    return known.ptr ? known : value;
  flyNest(a->s);
  // The copy waits in the scratch block for its operands, so a failure leaks nothing.
  MlirOperation original = flyDefiningOp(value), copy = mlirOperationClone(original);
  mlirBlockAppendOwnedOperation(a->s->scratch, copy);
  FlyOpList ops = flyOpsIn(a->b->arena, copy);
  FLY_FOR_EACH (op, ops)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(*op); ++i)
      mlirOperationSetOperand(*op, i, recompute(a, flyOperandAt(*op, i), copies));
  mlirOperationRemoveFromParent(copy);
  mlirBlockAppendOwnedOperation(a->b->block, copy);
  a->b->created += ops.count;
  flyCharge(a->s, (int64_t)ops.count);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(copy); ++i)
    flyMapSet(a->b->arena, copies, flyPointerKey(mlirOperationGetResult(original, i).ptr),
              mlirOperationGetResult(copy, i).ptr);
  --a->s->nesting;
  return mlirOperationGetResult(copy, mlirOpResultGetResultNumber(value));
}

static Interval byTrying(Analysis *a, MlirValue value, int range) {
  FlyBuilder *b = a->b;
  MlirValue first = a->ranges[range].low;
  MlirValue last = flyEmitBinary(b, "arith.subi", a->ranges[range].high, first);
  MlirType counterType = mlirValueGetType(first), type = mlirValueGetType(value);
  MlirOperation loop = flyCreate(
      b, "scf.for", FLY_LIST(FlyTypeList, MlirType, type, type),
      FLY_VALUES(flyEmitConstant(b, counterType, 0), flyEmitWithConstant(b, "arith.addi", last, 1),
                 flyEmitConstant(b, counterType, POINTS_A_TRIP), value, value),
      FLY_NO_NAMED, 1);
  MlirBlock body = flyAddBlock(mlirOperationGetRegion(loop, 0));
  MlirValue counter = mlirBlockAddArgument(body, counterType, b->location);
  MlirValue low = mlirBlockAddArgument(body, type, b->location);
  MlirValue high = mlirBlockAddArgument(body, type, b->location);
  MlirBlock outer = flyEnterBlock(a->s, body);
  for (int i = 0; i < POINTS_A_TRIP; ++i) {
    MlirValue offset = flyEmitWithConstant(b, "arith.addi", counter, i);
    offset = flyEmitBinary(b, "arith.minsi", offset, last);
    FlyMap copies = {0};
    flyMapSet(b->arena, &copies, flyPointerKey(a->arguments[range].ptr),
              flyEmitBinary(b, "arith.addi", first, offset).ptr);
    MlirValue x = recompute(a, value, &copies);
    low = flyEmitBinary(b, widthOf(x) == 1 ? "arith.andi" : "arith.minsi", low, x);
    high = flyEmitBinary(b, widthOf(x) == 1 ? "arith.ori" : "arith.maxsi", high, x);
  }
  flyEmit(b, "scf.yield", FLY_NO_TYPE, FLY_VALUES(low, high), FLY_NO_NAMED);
  flyLeaveBlock(a->s, outer);
  MlirValue least = widen(a, flyResultOf(loop));
  return (Interval){least, widen(a, mlirOperationGetResult(loop, 1))};
}

//===-- The walk --------------------------------------------------------------------------------===

static Interval remember(Analysis *a, MlirValue value, Interval interval) {
  Interval *kept = FLY_NEW_ARRAY(a->b->arena, Interval, 1);
  flyMapSet(a->b->arena, &a->intervals, flyPointerKey(value.ptr), kept);
  return *kept = interval;
}

static Interval intervalOf(Analysis *a, MlirValue value) {
  const Interval *known = flyMapGet(&a->intervals, flyPointerKey(value.ptr));
  if (known)
    return *known;
  unsigned sources = sourcesOf(a, value);
  if (!sources) {
    MlirValue point = widen(a, value);
    return remember(a, value, (Interval){point, point});
  }
  // A branch may guard a read, which no rule can lift out of it.
  bool canTry = sources < IN_REGION && flyIsPowerOfTwo(sources);
  flyNest(a->s);
  Interval interval =
      canTry && flyOpIs(flyDefiningOp(value), "scf.if") ? (Interval){0} : byRule(a, value);
  --a->s->nesting;
  if (!interval.low.ptr)
    interval = canTry ? byTrying(a, value, __builtin_ctz(sources)) : anyOfWidth(a, widthOf(value));
  return remember(a, value, interval);
}

// The argument is frozen, so that what is known of the low end is not taken to hold for it.
static const FlyTerm *addRange(Analysis *a, size_t i, const FlyTerm *range) {
  FlyTerms ends = range->kind == FLY_TERM_TUPLE ? range->parts : (FlyTerms){0};
  if (ends.count != 2 || !flyIsIntegral(ends.items[0]) || !flyIsIntegral(ends.items[1]))
    flyFailKind(a->s, "a range", "two integers", range);
  FlyNumber type = flyCommonType(ends, true);
  type = type.kind ? type : flyIntNumber(32);
  MlirValue low = flyIrOfType(a->s, ends.items[0], type);
  a->ranges[i] = (Interval){low, flyIrOfType(a->s, ends.items[1], type)};
  MlirValue least = widen(a, low), greatest = widen(a, a->ranges[i].high);
  a->arguments[i] =
      flyEmit(a->b, "llvm.freeze", mlirValueGetType(low), FLY_VALUES(low), FLY_NO_NAMED);
  setSources(a, a->arguments[i], 1U << i);
  remember(a, a->arguments[i], (Interval){least, greatest});
  return flyTermOfIr(a->s, a->arguments[i]);
}

const FlyTerm *flyBuiltinBounds(FlySpecializer *s, FlyTerms arguments) {
  Analysis a = {s, &s->m.builder};
  flyRequireDevice(s, "take bounds");
  FlyTerms ranges = flyTermsFrom(arguments, 1), points = {0};
  if (ranges.count > MAX_RANGES)
    flyFail(s, "bounds takes %d ranges at most", MAX_RANGES);
  for (size_t i = 0; i < ranges.count; ++i)
    FLY_PUSH(a.b->arena, points, addRange(&a, i, ranges.items[i]));

  const FlyTerm *result = flyCallTerm(s, arguments.items[0], points);
  if (!flyIsIntegral(result))
    flyFailKind(s, "the function's result", "an integer or a boolean", result);
  if (flyIsStaticNumber(result))
    return flyTupleTerm(s, FLY_TERMS(result, result));
  FlyNumber type = flyIsBoolean(result) ? result->type : flyCommonType(FLY_TERMS(result), true);
  MlirValue value = flyIrOfType(s, result, type);
  for (MlirOperation op = flyDefiningOp(a.arguments[ranges.count - 1]);
       (op = mlirOperationGetNextInBlock(op)).ptr;)
    traceSources(&a, op);

  Interval interval = intervalOf(&a, value);
  MlirValue low = flyEmitConversion(a.b, "arith.trunci", interval.low, mlirValueGetType(value));
  MlirValue high = flyEmitConversion(a.b, "arith.trunci", interval.high, mlirValueGetType(value));
  return flyTupleTerm(s, FLY_TERMS(flyTermOfIr(s, low), flyTermOfIr(s, high)));
}
