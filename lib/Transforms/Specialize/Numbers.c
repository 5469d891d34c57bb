// Numbers: to and from IR, the types that they meet in, and conversions.

#include "Support/SmallFloat.h"
#include "Transforms/Expansion/NvidiaFloats.h"
#include "Transforms/Specialize/Specializer.h"

#include <math.h>

static const FlyNumber f32 = {FLY_F32, 32};

static bool isWord(FlyNumber type) {
  return type.kind == FLY_SIGNLESS && !type.lanes && (type.bits == 32 || type.bits == 64);
}

const FlyTerm *flyTermOfIr(FlySpecializer *s, MlirValue value) {
  if (flyTypeOf(value)) {
    FlyValue v = *flyTypeOf(value);
    v.handle = value.ptr;
    return flyTermOfValue(s, flyValueKeep(&s->m.alg, v));
  }
  FlyNumber type = flyNumberOf(value);
  if (!isWord(type))
    return flyKeepTerm(
        s, (FlyTerm){type.kind ? FLY_TERM_NUMBER : FLY_TERM_FOREIGN, type, .value = value});
  FlyInt n = flyImportInt(&s->m, value);
  uint64_t bits = ((const FlyExpr *)n.handle)->bits | 1 << 30;
  n.value = (int64_t)(bits & -bits);
  return flyTermOfInt(s, n);
}

const FlyTerm *flyTermOfKnownIr(FlySpecializer *s, MlirValue value, uint64_t bits,
                                int64_t divisor) {
  if (!isWord(flyNumberOf(value)))
    return flyTermOfIr(s, value);
  flyAssumeBits(&s->m.known, value, bits);
  FlyInt n = flyTermOfIr(s, value)->integer;
  n.value = divisor % n.value ? n.value : divisor;
  return flyTermOfInt(s, n);
}

uint64_t flyBitsOf(FlySpecializer *s, const FlyTerm *t) {
  return isWord(t->type) ? flyExprOf(&s->m.symbolic, t->integer, t->type.bits)->bits : UINT64_MAX;
}

MlirValue flyIrOf(FlySpecializer *s, const FlyTerm *t) {
  FlyBuilder *b = &s->m.builder;
  if (t->kind == FLY_TERM_TYPED)
    return flyMaterialize(&s->m, t->fly);
  if (flyIsStaticNumber(t) && !t->type.kind)
    t = flyCoerce(s, t, flyStoredType(FLY_TERMS(t)));
  if (t->kind == FLY_TERM_INTEGER)
    return flyEmitBitcast(b, flyEmitInt(b, t->type.bits, t->integer.value), t->type);
  if (t->kind != FLY_TERM_REAL)
    return t->value.ptr ? t->value : flyMaterializeInt(&s->m, t->integer, t->type.bits);
  MlirType type = flyNumberType(b, t->type);
  return flyEmit(b, "arith.constant", type, FLY_NO_VALUES,
                 FLY_NAMED({"value", mlirFloatAttrDoubleGet(b->context, type, t->real)}));
}

MlirValue flyIrOfType(FlySpecializer *s, const FlyTerm *t, FlyNumber type) {
  FlyBuilder *b = &s->m.builder;
  t = flyCoerce(s, t, flyElementOf(type));
  if (t->kind == FLY_TERM_INTEGER && type.kind == FLY_SIGNLESS)
    return flyEmitConstant(b, flyNumberType(b, type), t->integer.value);
  return flyEmitConversion(b, "vector.broadcast", flyIrOf(s, t), flyNumberType(b, type));
}

//===-- Types -----------------------------------------------------------------------------------===

static bool isUnsigned(FlyNumber type) { return type.kind == FLY_UNSIGNED || type.bits == 1; }

static int64_t highest(FlyNumber type) {
  return (int64_t)(flyAllBits(type.bits - !isUnsigned(type)) & INT64_MAX);
}

static int64_t lowest(FlyNumber type) { return isUnsigned(type) ? 0 : -highest(type) - 1; }

static FlyNumber widened(FlyNumber type) {
  if (flyIsFloat(type))
    return type.bits < 32 ? f32 : flyElementOf(type);
  return flyIntNumber(highest(type) <= INT32_MAX ? 32 : 64);
}

static FlyNumber join(FlyNumber a, FlyNumber b) {
  a = widened(a);
  b = widened(b);
  return (flyIsFloat(a) == flyIsFloat(b) ? a.bits > b.bits : flyIsFloat(a)) ? a : b;
}

FlyNumber flyCommonType(FlyTerms numbers, bool widens) {
  FlyNumber type = {FLY_NO_NUMBER};
  bool hasBareInteger = false, hasBareReal = false;
  FLY_FOR_EACH (number, numbers) {
    FlyNumber own = flyElementOf((*number)->type);
    hasBareInteger |= !own.kind && (*number)->kind == FLY_TERM_INTEGER;
    hasBareReal |= !own.kind && (*number)->kind == FLY_TERM_REAL;
    if (own.kind)
      type = !type.kind || flyNumberSame(type, own) ? own : join(type, own);
  }
  if (type.kind && hasBareReal && !flyIsFloat(type))
    return f32;
  return type.kind && (widens || (hasBareInteger && type.bits == 1)) ? widened(type) : type;
}

FlyNumber flyStoredType(FlyTerms numbers) {
  FlyNumber type = flyCommonType(numbers, false);
  FLY_FOR_EACH (number, numbers)
    if (!type.kind && (*number)->kind == FLY_TERM_REAL)
      return f32;
  return type.kind ? type : flyIntNumber(32);
}

//===-- Conversions at run time -----------------------------------------------------------------===

static MlirValue cast(FlySpecializer *s, const char *name, MlirValue x, FlyNumber to) {
  FlyBuilder *b = &s->m.builder;
  return flyEmitConversion(b, name, x, flyNumberType(b, flyVectorOf(to, flyNumberOf(x).lanes)));
}

static MlirValue resizeFloat(FlySpecializer *s, MlirValue x, FlyNumber to) {
  return cast(s, flyNumberOf(x).bits < to.bits ? "arith.extf" : "arith.truncf", x, to);
}

// Signs are only labels on LLVM's integers.
static MlirValue resizeInteger(FlySpecializer *s, MlirValue x, FlyNumber to) {
  FlyBuilder *b = &s->m.builder;
  FlyNumber from = flyNumberOf(x);
  const char *name = from.bits > to.bits ? "arith.trunci"
                     : isUnsigned(from)  ? "arith.extui"
                                         : "arith.extsi";
  x = cast(s, name, flyEmitBitcast(b, x, flyStorageOf(from)), flyIntNumber(to.bits));
  return flyEmitBitcast(b, x, flyVectorOf(to, from.lanes));
}

static const FlyTerm *clamp(FlySpecializer *s, const FlyTerm *x, FlyNumber to) {
  x = flyOperate(s, FLY_MAXIMUM, x, flyIntegerTerm(s, lowest(to)));
  return flyOperate(s, FLY_MINIMUM, x, flyIntegerTerm(s, highest(to)));
}

// The narrower formats have nothing to overflow to, so they saturate by themselves.
static const double largestFloats[FLY_NUMBER_KIND_COUNT] = {
    [FLY_F8E4M3FN] = 448, [FLY_F8E5M2] = 57344, [FLY_F8E4M3FNUZ] = 240,  [FLY_F8E5M2FNUZ] = 57344,
    [FLY_F8E4M3] = 240,   [FLY_F8E3M4] = 15.5,  [FLY_F8E4M3B11FNUZ] = 30};

// A NaN stays one, which min and max would not give.
static MlirValue saturate(FlySpecializer *s, MlirValue x, double largest) {
  FlyBuilder *b = &s->m.builder;
  const FlyTerm *limit = flyRealTerm(s, largest);
  MlirValue size = flyEmit(b, "math.absf", mlirValueGetType(x), FLY_VALUES(x), FLY_NO_NAMED);
  MlirValue isOver = flyIrOf(s, flyOperate(s, FLY_NODE_GREATER, flyTermOfIr(s, size), limit));
  MlirValue end = flyEmitBinary(b, "math.copysign", flyIrOfType(s, limit, flyNumberOf(x)), x);
  return flyEmitSelect(b, isOver, end, x);
}

static MlirValue toFloat(FlySpecializer *s, const FlyTerm *t, FlyNumber to) {
  MlirValue x = flyIrOf(s, t);
  if (!flyIsFloat(t->type))
    x = cast(s, "arith.sitofp", resizeInteger(s, x, widened(t->type)), widened(to));
  else if (t->type.bits < 32 || to.bits <= 8)
    x = resizeFloat(s, x, f32);
  if (s->side == FLY_ON_DEVICE && flyNvidiaConverts(s->chip, to))
    return flyEmitNvidiaNarrow(&s->m.builder, x, to);
  return resizeFloat(s, largestFloats[to.kind] ? saturate(s, x, largestFloats[to.kind]) : x, to);
}

static const FlyTerm *convertRunTime(FlySpecializer *s, const FlyTerm *t, FlyNumber to) {
  FlyNumber from = t->type;
  if (flyIsFloat(to))
    return flyTermOfIr(s, toFloat(s, t, to));
  if (to.bits == 1)
    return flyOperate(s, FLY_NODE_UNEQUAL, t, flyIntegerTerm(s, 0));
  if (to.bits <= 8 &&
      (flyIsFloat(from) || lowest(from) < lowest(to) || highest(from) > highest(to)))
    t = clamp(s, t, to);
  // Layouts promise not to overflow, and widen a sum term by term. A kernel's own sum may wrap.
  bool widensWord = isWord(from) && isWord(to) && to.bits == 64;
  if (widensWord && flyBitsOf(s, t) <= INT32_MAX)
    return flyTermOfInt(s, flyIntWiden(&s->m.alg, t->integer));
  MlirValue x = flyIrOf(s, t);
  if (flyIsFloat(from))
    x = cast(s, "arith.fptosi", resizeFloat(s, x, widened(from)), widened(to));
  x = resizeInteger(s, x, to);
  return widensWord ? flyTermOfKnownIr(s, x, flyBitsOf(s, t) | ~flyAllBits(32), t->integer.value)
                    : flyTermOfIr(s, x);
}

//===-- Static conversions ----------------------------------------------------------------------===

static _Noreturn void failToFit(FlySpecializer *s, const FlyTerm *t, FlyNumber to) {
  flyFail(s, "%s does not fit in %s", flyTermText(&s->m.arena, t), flyNumberText(&s->m.arena, to));
}

static const FlyTerm *staticFloat(FlySpecializer *s, double real, FlyNumber to) {
  FlyBuilder *b = &s->m.builder;
  if (to.bits <= 8 && real == 0 && !signbit(real))
    return flyTermOfIr(s, flyEmitBitcast(b, flyEmitInt(b, to.bits, 0), to));
  if (to.bits <= 8)
    return convertRunTime(s, staticFloat(s, real, f32), to);
  FlySmallFloat half = to.kind == FLY_F16 ? FLY_FLOAT_F16 : FLY_FLOAT_BF16;
  real = to.bits == 64   ? real
         : to.bits == 32 ? (double)(float)real
                         : (double)flySmallFloatDecode(half, flySmallFloatEncode(half, real));
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_REAL, to, .real = real});
}

static const FlyTerm *convertStatic(FlySpecializer *s, const FlyTerm *t, FlyNumber to) {
  bool isReal = t->kind == FLY_TERM_REAL;
  double real = isReal ? t->real : (double)t->integer.value;
  if (flyIsFloat(to))
    return staticFloat(s, real, to);
  if (to.bits == 1)
    return flyBooleanTerm(s, real != 0);
  int64_t value = t->integer.value;
  if (to.bits <= 8)
    value = (int64_t)fmin(fmax(real, (double)lowest(to)), (double)highest(to));
  else if (isReal && !(real > (double)lowest(to) - 1 && real < (double)highest(to) + 1))
    failToFit(s, t, to);
  else if (isReal)
    value = (int64_t)real;
  // A bit pattern, such as i32(0x9E3779B9), may be written without its sign.
  if (value > highest(to) && (uint64_t)value <= flyAllBits(to.bits))
    value = (int64_t)((uint64_t)value | ~flyAllBits(to.bits));
  if (value < lowest(to) || value > highest(to))
    failToFit(s, t, to);
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_INTEGER, to, flyConstant(value)});
}

const FlyTerm *flyConvert(FlySpecializer *s, const FlyTerm *number, FlyNumber to) {
  if (!flyIsNumber(number))
    flyFailKind(s, "this", "a number or a tensor", number);
  if (flyNumberSame(flyElementOf(number->type), to))
    return number;
  return (flyIsStaticNumber(number) ? convertStatic : convertRunTime)(s, number, to);
}

const FlyTerm *flyCoerce(FlySpecializer *s, const FlyTerm *number, FlyNumber to) {
  if (flyIsNumber(number) && !flyIsIntegral(number) && !flyIsFloat(to))
    flyFail(s, "a float becomes an integer only when that is spelled out, as in %s(...)",
            flyNumberText(&s->m.arena, to));
  if (number->kind == FLY_TERM_INTEGER && !flyIsFloat(to) &&
      (number->integer.value < lowest(to) || number->integer.value > highest(to)))
    failToFit(s, number, to);
  const FlyTerm *result = flyConvert(s, number, to);
  if (result->kind == FLY_TERM_REAL && isinf(result->real) && !isinf(number->real))
    failToFit(s, number, to);
  return result;
}
