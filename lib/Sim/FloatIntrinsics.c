// Intrinsics on floats. Functions such as exp2 come from the host's libm in double precision, so
// they are closer to the true value than the chips' approximations, and not equal to those.

#include "Sim/Decoder.h"

#include <float.h>
#include <math.h>

//===-- Functions -------------------------------------------------------------------------------===

// The chips' f32 transcendental instructions neither take nor give subnormals.
static double flush(double x) { return fabs(x) < FLT_MIN ? copysign(0, x) : x; }
static double turns(double x) { return 2 * M_PI * (x - rint(x)); }

static double median(double a, double b, double c) {
  if (isnan(a) || isnan(b) || isnan(c))
    return fmin(fmin(a, b), c);
  return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

static double scale(double a, double exponent) {
  return ldexp(a, (int)fmax(-1e5, fmin(exponent, 1e5)));
}

static double mantissaOf(double a) { return frexp(a, &(int){0}); }
static double exponentOf(double a) { return isfinite(a) && a != 0 ? ilogb(a) + 1 : 0; }

// Name, intrinsic, and value in terms of a, b and c.
#define FUNCTIONS(X)                                                                               \
  X(Sqrt, "sqrt", sqrt(a))                                                                         \
  X(Exp, "exp", exp(a))                                                                            \
  X(Exp2, "exp2", exp2(a))                                                                         \
  X(Exp10, "exp10", exp10(a))                                                                      \
  X(Log, "log", log(a))                                                                            \
  X(Log2, "log2", log2(a))                                                                         \
  X(Log10, "log10", log10(a))                                                                      \
  X(Pow, "@(pow|powi)", pow(a, b))                                                                 \
  X(Sin, "sin", sin(a))                                                                            \
  X(Cos, "cos", cos(a))                                                                            \
  X(Tan, "tan", tan(a))                                                                            \
  X(Asin, "asin", asin(a))                                                                         \
  X(Acos, "acos", acos(a))                                                                         \
  X(Atan, "atan", atan(a))                                                                         \
  X(Atan2, "atan2", atan2(a, b))                                                                   \
  X(Sinh, "sinh", sinh(a))                                                                         \
  X(Cosh, "cosh", cosh(a))                                                                         \
  X(Tanh, "tanh", tanh(a))                                                                         \
  X(Floor, "floor", floor(a))                                                                      \
  X(Ceil, "ceil", ceil(a))                                                                         \
  X(Trunc, "trunc", trunc(a))                                                                      \
  X(Round, "round", round(a))                                                                      \
  X(Rint, "@(rint|nearbyint|roundeven)", rint(a))                                                  \
  X(Ldexp, "ldexp", scale(a, b))                                                                   \
  X(Canonical, "canonicalize", isnan(a) ? NAN : a)                                                 \
  X(Median, "amdgcn.fmed3", median(a, b, c))                                                       \
  X(Mantissa, "amdgcn.frexp.mant", mantissaOf(a))                                                  \
  X(SinOfTurns, "amdgcn.sin", sin(turns(a)))                                                       \
  X(CosOfTurns, "amdgcn.cos", cos(turns(a)))

// The same, for instructions that flush subnormals in f32.
#define HARDWARE_FUNCTIONS(X)                                                                      \
  X(NativeExp2, "amdgcn.exp2", exp2(a))                                                            \
  X(NativeLog2, "amdgcn.log", log2(a))                                                             \
  X(NativeRcp, "amdgcn.rcp", 1 / a)                                                                \
  X(NativeRsq, "amdgcn.rsq", 1 / sqrt(a))                                                          \
  X(NativeSqrt, "amdgcn.sqrt", sqrt(a))

#define DEFINE(Name, intrinsic, expression)                                                        \
  static double compute##Name(double a, double b, double c) {                                      \
    (void)b, (void)c;                                                                              \
    return expression;                                                                             \
  }
#define DEFINE_FLUSHING(Name, intrinsic, expression)                                               \
  DEFINE(Name, intrinsic, expression)                                                              \
  static double flush##Name(double a, double b, double c) {                                        \
    return flush(compute##Name(flush(a), b, c));                                                   \
  }
FUNCTIONS(DEFINE)
HARDWARE_FUNCTIONS(DEFINE_FLUSHING)
DEFINE(Exponent, "", exponentOf(a))

#define INDEX(Name, intrinsic, expression) Name,
enum { FUNCTIONS(INDEX) HARDWARE_FUNCTIONS(INDEX) };

// For other types, and for f32.
#define PLAIN_PAIR(Name, intrinsic, expression) {compute##Name, compute##Name},
#define FLUSHING_PAIR(Name, intrinsic, expression) {compute##Name, flush##Name},
static FlySimMath *const functions[][2] = {FUNCTIONS(PLAIN_PAIR) HARDWARE_FUNCTIONS(FLUSHING_PAIR)};

//===-- Calls -----------------------------------------------------------------------------------===

// A scalar operand stands for every element.
static FlySimRows elementOf(FlySimDecoder *d, LLVMValueRef call, unsigned operand, unsigned index) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call, operand));
  return flySimElement(flySimOperand(d, call, operand), shape, index % shape.count);
}

static FlySimRows asDouble(FlySimDecoder *d, LLVMValueRef call, unsigned operand, unsigned index) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call, operand));
  FlySimRows element = elementOf(d, call, operand, index);
  return shape.number == FLY_SIM_INT
             ? flySimIntegerToFloat(d, element, shape.bits, true, FLY_SIM_F64)
             : flySimConvertFloat(d, element, shape.number, FLY_SIM_F64);
}

// `function` of each element of the operands, as the float or signed integer type `result`.
static FlySimRows mapFunction(FlySimDecoder *d, LLVMValueRef call, FlySimMath *function,
                              FlySimShape result) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < result.count; ++i) {
    FlySimRowList operands = {0};
    for (unsigned operand = 0; operand < LLVMGetNumArgOperands(call); ++operand)
      flySimAppend(d, &operands, asDouble(d, call, operand, i));
    FlySimRows value = flySimApplyMath(d, function, FLY_SIM_F64, flySimListRows(operands));
    flySimAppend(d, &rows,
                 result.number == FLY_SIM_INT
                     ? flySimFloatToInteger(d, value, FLY_SIM_F64, result.bits, true)
                     : flySimConvertFloat(d, value, FLY_SIM_F64, result.number));
  }
  return flySimListRows(rows);
}

static FlySimRows decodeFunction(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, call.value);
  return mapFunction(d, call.value, functions[call.variant][shape.number == FLY_SIM_F32], shape);
}

static FlySimRows decodeExponent(FlySimDecoder *d, FlySimCall call) {
  return mapFunction(d, call.value, computeExponent, flySimShapeOf(d, call.value));
}

static FlySimRows decodeFrexp(FlySimDecoder *d, FlySimCall call) {
  LLVMTypeRef pair = LLVMTypeOf(call.value);
  FlySimRows mantissa = mapFunction(d, call.value, computeMantissa,
                                    flySimShape(d, LLVMStructGetTypeAtIndex(pair, 0)));
  return flySimJoin(d, mantissa,
                    mapFunction(d, call.value, computeExponent,
                                flySimShape(d, LLVMStructGetTypeAtIndex(pair, 1))));
}

static FlySimRows decodeOperator(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, call.value);
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    FlySimRowList operands = {0};
    for (unsigned operand = 0; operand < LLVMGetNumArgOperands(call.value); ++operand)
      flySimAppend(d, &operands, elementOf(d, call.value, operand, i));
    flySimAppend(d, &rows, flySimFloatOp(d, call.variant, shape.number, flySimListRows(operands)));
  }
  return flySimListRows(rows);
}

// In order, from the start value if there is one.
static FlySimRows decodeReduction(FlySimDecoder *d, FlySimCall call) {
  unsigned vector = LLVMGetNumArgOperands(call.value) - 1;
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, vector));
  FlySimRows result = elementOf(d, call.value, 0, 0);
  for (unsigned i = vector ? 0 : 1; i < shape.count; ++i)
    result = flySimFloatOp(d, call.variant, shape.number,
                           flySimJoin(d, result, elementOf(d, call.value, vector, i)));
  return result;
}

// fabs, or with a second operand copysign.
static FlySimRows decodeSign(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, call.value);
  FlySimRows signBit = flySimInteger(d, UINT64_C(1) << (shape.bits - 1), shape.bits);
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    FlySimRows value = flySimChangeSign(d, LLVMAnd, shape.bits, elementOf(d, call.value, 0, i));
    if (LLVMGetNumArgOperands(call.value) == 2)
      value = flySimIntegerOp(
          d, LLVMOr, shape.bits, value,
          flySimIntegerOp(d, LLVMAnd, shape.bits, elementOf(d, call.value, 1, i), signBit));
    flySimAppend(d, &rows, value);
  }
  return flySimListRows(rows);
}

static FlySimRows decodeSaturatingCast(FlySimDecoder *d, FlySimCall call) {
  FlySimShape from = flySimShapeOf(d, LLVMGetOperand(call.value, 0));
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < from.count; ++i)
    flySimAppend(d, &rows,
                 flySimFloatToInteger(d, elementOf(d, call.value, 0, i), from.number,
                                      flySimShapeOf(d, call.value).bits, call.variant));
  return flySimListRows(rows);
}

// The operands are a value of `bits` bits, `mode` of them its mantissa, and a mask of classes.
static void runClassTest(FlySimWave *wave, const FlySimOp *op) {
  enum { SIGNALLING = 0, QUIET = 1, NEGATIVE_ZERO = 5, POSITIVE_ZERO = 6 };
  const uint64_t normal = UINT64_C(1) << op->mode, sign = UINT64_C(1) << (op->bits - 1);
  const uint64_t infinity = sign - normal;
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint64_t value = op->bits == 64 ? flySimIn64(wave, op, 0, lane) : flySimIn(wave, op, 0)[lane];
    uint64_t magnitude = value & ~sign;
    unsigned size = (magnitude > 0) + (magnitude >= normal) + (magnitude >= infinity);
    unsigned class = value & sign ? NEGATIVE_ZERO - size : POSITIVE_ZERO + size;
    if (magnitude > infinity)
      class = magnitude & normal / 2 ? QUIET : SIGNALLING;
    flySimOut(wave, op, 0)[lane] = flySimIn(wave, op, op->inCount - 1)[lane] >> class & 1;
  }
}

static FlySimRows decodeClassTest(FlySimDecoder *d, FlySimCall call) {
  static const unsigned mantissaBits[] = {
      [FLY_SIM_F16] = 10, [FLY_SIM_BF16] = 7, [FLY_SIM_F32] = 23, [FLY_SIM_F64] = 52};
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, 0));
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    FlySimRows operands =
        flySimJoin(d, elementOf(d, call.value, 0, i), elementOf(d, call.value, 1, i));
    FlySimOp *op = flySimEmit(d, runClassTest, operands, 1);
    op->bits = shape.bits;
    op->mode = mantissaBits[shape.number];
    flySimAppend(d, &rows, flySimResults(op));
  }
  return flySimListRows(rows);
}

#define ROW(Name, intrinsic, expression) {intrinsic, FLY_SIM_ANY_CHIP, decodeFunction, Name},

const FlySimIntrinsic flySimFloatIntrinsics[] = {
    {"@(fma|fmuladd)", FLY_SIM_ANY_CHIP, decodeOperator, FLY_SIM_FMA},
    {"@(minnum|minimumnum)", FLY_SIM_ANY_CHIP, decodeOperator, FLY_SIM_MINNUM},
    {"@(maxnum|maximumnum)", FLY_SIM_ANY_CHIP, decodeOperator, FLY_SIM_MAXNUM},
    {"minimum", FLY_SIM_ANY_CHIP, decodeOperator, FLY_SIM_MINIMUM},
    {"maximum", FLY_SIM_ANY_CHIP, decodeOperator, FLY_SIM_MAXIMUM},
    {"vector.reduce.fadd", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_FADD},
    {"vector.reduce.fmul", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_FMUL},
    {"vector.reduce.fmin", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_MINNUM},
    {"vector.reduce.fmax", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_MAXNUM},
    {"vector.reduce.fminimum", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_MINIMUM},
    {"vector.reduce.fmaximum", FLY_SIM_ANY_CHIP, decodeReduction, FLY_SIM_MAXIMUM},
    {"@(fabs|copysign)", FLY_SIM_ANY_CHIP, decodeSign},
    {"fptosi.sat", FLY_SIM_ANY_CHIP, decodeSaturatingCast, true},
    {"fptoui.sat", FLY_SIM_ANY_CHIP, decodeSaturatingCast, false},
    {"@(lround|llround)", FLY_SIM_ANY_CHIP, decodeFunction, Round},
    {"@(lrint|llrint)", FLY_SIM_ANY_CHIP, decodeFunction, Rint},
    {"frexp", FLY_SIM_ANY_CHIP, decodeFrexp},
    {"amdgcn.frexp.exp", FLY_SIM_ANY_CHIP, decodeExponent},
    {"@(is.fpclass|amdgcn.class)", FLY_SIM_ANY_CHIP, decodeClassTest},
    {"amdgcn.tanh", FLY_SIM_GFX1250, decodeFunction, Tanh},
    FUNCTIONS(ROW) HARDWARE_FUNCTIONS(ROW){0},
};
