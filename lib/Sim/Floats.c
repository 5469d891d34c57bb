// Floating-point arithmetic and conversion on one element, to IEEE rules, with subnormals.
// A 16-bit operation is done in a wider type and then rounded, which for the basic operators gives
// the correctly rounded result.

#include "Sim/Decoder.h"

#include <math.h>

// Expressions that see the operands as a, b and c. Missing operands repeat the first.
#define FLOAT_HANDLER(name, expression)                                                            \
  FLY_SIM_VECTORIZED static void name(FlySimWave *wave, const FlySimOp *op) {                      \
    const uint32_t *x = flySimIn(wave, op, 0), *y = flySimIn(wave, op, op->inCount > 1);           \
    const uint32_t *z = flySimIn(wave, op, op->inCount > 2 ? 2 : 0);                               \
    __attribute__((unused)) const uint32_t mode = op->mode;                                        \
    uint32_t *result = flySimOut(wave, op, 0);                                                     \
    FLY_SIM_ALL_LANES (wave) {                                                                     \
      __attribute__((unused)) const float a = flySimAsFloat(x[lane]), b = flySimAsFloat(y[lane]),  \
                                          c = flySimAsFloat(z[lane]);                              \
      result[lane] = (expression);                                                                 \
    }                                                                                              \
  }

//===-- Arithmetic ------------------------------------------------------------------------------===

// Of two numbers, with -0 below +0.
#define SMALLER(a, b) ((a) < (b) || ((a) == (b) && signbit(a)) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) || ((a) == (b) && signbit(b)) ? (a) : (b))

#define OPERATION(Name, expression)                                                                \
  FLOAT_HANDLER(run##Name, flySimFloatBits(expression))                                            \
  static double compute##Name(double a, double b, double c) {                                      \
    (void)c;                                                                                       \
    return expression;                                                                             \
  }

OPERATION(Add, a + b)
OPERATION(Sub, a - b)
OPERATION(Mul, (a * b))
OPERATION(Div, a / b)
OPERATION(MinNum, isnan(b) ? a : SMALLER(a, b))
OPERATION(MaxNum, isnan(b) ? a : LARGER(a, b))
OPERATION(Minimum, isnan(a) ? a : SMALLER(a, b))
OPERATION(Maximum, isnan(a) ? a : LARGER(a, b))
FLOAT_HANDLER(runFma, flySimFloatBits(fmaf(a, b, c)))

static double computeRem(double a, double b, double c) {
  (void)c;
  return fmod(a, b);
}

static const struct {
  FlySimHandler *run; // on f32
  FlySimMath *function;
} operations[] = {
    [FLY_SIM_FADD] = {runAdd, computeAdd},
    [FLY_SIM_FSUB] = {runSub, computeSub},
    [FLY_SIM_FMUL] = {runMul, computeMul},
    [FLY_SIM_FDIV] = {runDiv, computeDiv},
    [FLY_SIM_FREM] = {NULL, computeRem},
    [FLY_SIM_FMA] = {runFma, fma},
    [FLY_SIM_MINNUM] = {runMinNum, computeMinNum},
    [FLY_SIM_MAXNUM] = {runMaxNum, computeMaxNum},
    [FLY_SIM_MINIMUM] = {runMinimum, computeMinimum},
    [FLY_SIM_MAXIMUM] = {runMaximum, computeMaximum},
};

FlySimMath *flySimFloatFunction(FlySimFloatOp op) { return operations[op].function; }

static double doubleOperand(const FlySimWave *wave, const FlySimOp *op, size_t index, size_t lane) {
  return 2 * index < op->inCount ? flySimAsDouble(flySimIn64(wave, op, 2 * index, lane)) : 0;
}

static void setLong(FlySimWave *wave, const FlySimOp *op, size_t lane, uint64_t bits) {
  flySimOut(wave, op, 0)[lane] = (uint32_t)bits;
  flySimOut(wave, op, 1)[lane] = (uint32_t)(bits >> 32);
}

static void runMath(FlySimWave *wave, const FlySimOp *op) {
  FlySimMath *function = *(FlySimMath *const *)op->data;
  FLY_SIM_EACH_LANE (wave->lanes)
    setLong(wave, op, lane,
            flySimDoubleBits(function(doubleOperand(wave, op, 0, lane),
                                      doubleOperand(wave, op, 1, lane),
                                      doubleOperand(wave, op, 2, lane))));
}

static FlySimRows convertAll(FlySimDecoder *d, FlySimRows values, FlySimNumber from,
                             FlySimNumber to) {
  unsigned limbs = from == FLY_SIM_F64 ? 2 : 1;
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < values.count; i += limbs)
    flySimAppend(d, &rows, flySimConvertFloat(d, flySimSlice(values, i, limbs), from, to));
  return flySimListRows(rows);
}

FlySimRows flySimApplyMath(FlySimDecoder *d, FlySimMath *function, FlySimNumber number,
                           FlySimRows operands) {
  FlySimOp *op = flySimEmit(d, runMath, convertAll(d, operands, number, FLY_SIM_F64), 2);
  op->data = FLY_SIM_KEEP(d, function);
  return flySimConvertFloat(d, flySimResults(op), FLY_SIM_F64, number);
}

FlySimRows flySimFloatOp(FlySimDecoder *d, FlySimFloatOp kind, FlySimNumber number,
                         FlySimRows operands) {
  // The chips have a fused f16 multiply-add, which f32 is too narrow to stand in for.
  if (number == FLY_SIM_F64 || !operations[kind].run ||
      (kind == FLY_SIM_FMA && number == FLY_SIM_F16))
    return flySimApplyMath(d, operations[kind].function, number, operands);
  FlySimOp *op =
      flySimEmit(d, operations[kind].run, convertAll(d, operands, number, FLY_SIM_F32), 1);
  return flySimConvertFloat(d, flySimResults(op), FLY_SIM_F32, number);
}

// LLVM's predicates have one bit for each outcome: equal, greater, less, unordered.
#define HOLDS(predicate, a, b)                                                                     \
  (((((a) == (b)) | ((a) > (b)) << 1 | ((a) < (b)) << 2 | isunordered(a, b) << 3) &                \
    (predicate)) != 0)

FLOAT_HANDLER(runCompare, HOLDS(mode, a, b))

static void runCompareDoubles(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    double a = doubleOperand(wave, op, 0, lane), b = doubleOperand(wave, op, 1, lane);
    flySimOut(wave, op, 0)[lane] = HOLDS(op->mode, a, b);
  }
}

FlySimRow flySimFloatCompare(FlySimDecoder *d, LLVMRealPredicate predicate, FlySimNumber number,
                             FlySimRows a, FlySimRows b) {
  if (number == FLY_SIM_F64)
    return flySimCompute(d, runCompareDoubles, flySimJoin(d, a, b), predicate);
  return flySimCompute(d, runCompare, convertAll(d, flySimJoin(d, a, b), number, FLY_SIM_F32),
                       predicate);
}

FlySimRows flySimChangeSign(FlySimDecoder *d, LLVMOpcode opcode, unsigned bits, FlySimRows value) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  return flySimIntegerOp(d, opcode, bits, value,
                         flySimInteger(d, opcode == LLVMAnd ? ~sign : sign, bits));
}

//===-- Between floats --------------------------------------------------------------------------===

static inline uint32_t floatToHalf(uint32_t bits) {
  uint32_t magnitude = bits & 0x7FFFFFFF;
  // Adding 0.5 leaves a subnormal half, rounded, in the low bits of the sum.
  uint32_t subnormal = flySimFloatBits(flySimAsFloat(magnitude) + 0.5f) - flySimFloatBits(0.5f);
  uint32_t normal = (magnitude - (112u << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  uint32_t finite = magnitude < flySimFloatBits(0x1p-14f) ? subnormal : normal;
  uint32_t special = magnitude > flySimFloatBits(INFINITY) ? 0x7E00 : 0x7C00;
  return (bits >> 16 & 0x8000) | (magnitude < flySimFloatBits(0x1p16f) ? finite : special);
}

static inline uint32_t floatToBfloat(uint32_t bits) {
  return isnan(flySimAsFloat(bits)) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

FLOAT_HANDLER(runWidenHalf, flySimFloatBits(flySimHalfToFloat(x[lane])))
FLOAT_HANDLER(runWidenBfloat, x[lane] << 16)
FLOAT_HANDLER(runNarrowToHalf, floatToHalf(x[lane]))
FLOAT_HANDLER(runNarrowToBfloat, floatToBfloat(x[lane]))

FLY_SIM_VECTORIZED static void runWidenFloat(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *value = flySimIn(wave, op, 0);
  uint32_t *low = flySimOut(wave, op, 0), *high = flySimOut(wave, op, 1);
  FLY_SIM_ALL_LANES (wave) {
    uint64_t bits = flySimDoubleBits(flySimAsFloat(value[lane]));
    low[lane] = (uint32_t)bits;
    high[lane] = (uint32_t)(bits >> 32);
  }
}

// With `mode` set it rounds to odd, after which a second rounding to 16 bits is still correct.
FLY_SIM_VECTORIZED static void runNarrowDouble(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *low = flySimIn(wave, op, 0), *high = flySimIn(wave, op, 1), toOdd = op->mode;
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_ALL_LANES (wave) {
    double value = flySimAsDouble(low[lane] | (uint64_t)high[lane] << 32);
    float nearest = (float)value;
    uint32_t above = fabs((double)nearest) > fabs(value),
             below = fabs((double)nearest) < fabs(value);
    result[lane] = (flySimFloatBits(nearest) - (above & toOdd)) | ((above | below) & toOdd);
  }
}

FlySimRows flySimConvertFloat(FlySimDecoder *d, FlySimRows value, FlySimNumber from,
                              FlySimNumber to) {
  if (from == to)
    return flySimJoin(d, value, (FlySimRows){0});
  FlySimRow single = value.at[0];
  if (from == FLY_SIM_F64)
    single = flySimCompute(d, runNarrowDouble, value, to != FLY_SIM_F32);
  else if (from != FLY_SIM_F32)
    single = flySimCompute(d, from == FLY_SIM_F16 ? runWidenHalf : runWidenBfloat, value, 0);
  if (to == FLY_SIM_F32)
    return flySimOneRow(d, single);
  FlySimHandler *run = to == FLY_SIM_F64   ? runWidenFloat
                       : to == FLY_SIM_F16 ? runNarrowToHalf
                                           : runNarrowToBfloat;
  return flySimResults(flySimEmit(d, run, FLY_SIM_ROWS(single), to == FLY_SIM_F64 ? 2 : 1));
}

//===-- Between floats and integers -------------------------------------------------------------===

enum { SIGNED = 1, WILL_NARROW = 2 };

FLOAT_HANDLER(runWordToFloat,
              flySimFloatBits(mode &SIGNED ? (float)(int32_t)x[lane] : (float)x[lane]))

static void runLongToDouble(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint64_t value = flySimIn64(wave, op, 0, lane);
    bool negative = op->mode & SIGNED && (int64_t)value < 0;
    uint64_t magnitude = negative ? -value : value;
    // Folding the low bits into one makes this conversion exact and leaves the rounding to the
    // next.
    if (op->mode & WILL_NARROW && magnitude >> 53 && magnitude & 0x7FF)
      magnitude = (magnitude & ~UINT64_C(0x7FF)) | 0x800;
    setLong(wave, op, lane, flySimDoubleBits(negative ? -(double)magnitude : (double)magnitude));
  }
}

static bool checkConvertible(FlySimDecoder *d, unsigned bits) {
  if (bits > 64)
    flySimFail(d, "conversion between floats and integers of %u bits is not modelled", bits);
  return bits <= 64;
}

FlySimRows flySimIntegerToFloat(FlySimDecoder *d, FlySimRows value, unsigned bits, bool isSigned,
                                FlySimNumber to) {
  checkConvertible(d, bits);
  if (bits <= 24 || (bits <= 32 && to == FLY_SIM_F32)) {
    FlySimRow single =
        flySimCompute(d, runWordToFloat, flySimResize(d, value, bits, 32, isSigned), isSigned);
    return flySimConvertFloat(d, FLY_SIM_ROWS(single), FLY_SIM_F32, to);
  }
  FlySimOp *op = flySimEmit(d, runLongToDouble, flySimResize(d, value, bits, 64, isSigned), 2);
  op->mode = (isSigned ? SIGNED : 0) | (to == FLY_SIM_F64 ? 0 : WILL_NARROW);
  return flySimConvertFloat(d, flySimResults(op), FLY_SIM_F64, to);
}

static void runDoubleToLong(FlySimWave *wave, const FlySimOp *op) {
  unsigned magnitudeBits = op->bits - (op->mode & SIGNED);
  const double limit = ldexp(1, (int)magnitudeBits), lowest = op->mode & SIGNED ? -limit : 0;
  FLY_SIM_EACH_LANE (wave->lanes) {
    double value = doubleOperand(wave, op, 0, lane);
    value = isnan(value) ? 0 : value < lowest ? lowest : value;
    setLong(wave, op, lane,
            value >= limit ? flySimLowBits(magnitudeBits)
            : value < 0    ? (uint64_t)(int64_t)value
                           : (uint64_t)value);
  }
}

FlySimRows flySimFloatToInteger(FlySimDecoder *d, FlySimRows value, FlySimNumber from,
                                unsigned bits, bool isSigned) {
  checkConvertible(d, bits);
  FlySimOp *op = flySimEmit(d, runDoubleToLong, flySimConvertFloat(d, value, from, FLY_SIM_F64), 2);
  op->bits = bits;
  op->mode = isSigned;
  return flySimResize(d, flySimResults(op), 64, bits, false);
}
