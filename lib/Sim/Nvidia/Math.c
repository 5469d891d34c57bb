// NVIDIA's arithmetic instructions. The approximate ones are computed in double precision, so they
// are closer to the true value than the chip's, and not equal to those.

#include "Sim/Nvidia/Nvidia.h"

#include <math.h>

//===-- Floats ----------------------------------------------------------------------------------===

// div.approx multiplies by a reciprocal that is never subnormal.
static double divideRoughly(double a, double b) {
  return fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b;
}

#define ANY_TYPE "?(.ftz)?(.sat).@(f|d)"

// Name, intrinsics, and value in terms of a and b.
#define FUNCTIONS(X)                                                                               \
  X(Exp2, "ex2.approx?(.ftz)", exp2(a))                                                            \
  X(Log2, "lg2.approx" ANY_TYPE, log2(a))                                                          \
  X(Sin, "sin.approx" ANY_TYPE, sin(a))                                                            \
  X(Cos, "cos.approx" ANY_TYPE, cos(a))                                                            \
  X(Reciprocal, "rcp.@(approx|rn)" ANY_TYPE, 1 / a)                                                \
  X(InverseRoot, "rsqrt.approx" ANY_TYPE, 1 / sqrt(a))                                             \
  X(Root, "sqrt?(.approx|.rn)" ANY_TYPE, sqrt(a))                                                  \
  X(RoughQuotient, "div.approx" ANY_TYPE, divideRoughly(a, b))                                     \
  X(Floor, "floor" ANY_TYPE, floor(a))                                                             \
  X(Ceil, "ceil" ANY_TYPE, ceil(a))                                                                \
  X(Trunc, "trunc" ANY_TYPE, trunc(a))                                                             \
  X(Nearest, "round" ANY_TYPE, rint(a))                                                            \
  X(Magnitude, "fabs?(.ftz)", fabs(a))                                                             \
  X(Saturated, "saturate" ANY_TYPE, a > 0 ? fmin(a, 1) : 0)

#define DEFINE(Name, intrinsic, expression)                                                        \
  static double compute##Name(double a, double b, double c) {                                      \
    (void)b, (void)c;                                                                              \
    return expression;                                                                             \
  }
FUNCTIONS(DEFINE)

// A variant is one of these, or OPERATOR plus a FlySimFloatOp.
#define INDEX(Name, intrinsic, expression) Name,
enum { FUNCTIONS(INDEX) OPERATOR };
#define POINTER(Name, intrinsic, expression) compute##Name,
static FlySimMath *const functions[] = {FUNCTIONS(POINTER)};

// With .ftz, subnormal operands and results become zeros of the same sign.
static FlySimRows flush(FlySimDecoder *d, FlySimCall call, FlySimShape shape, FlySimRows value) {
  static const uint64_t exponents[] = {[FLY_SIM_F16] = 0x7C00,
                                       [FLY_SIM_BF16] = 0x7F80,
                                       [FLY_SIM_F32] = 0x7F800000,
                                       [FLY_SIM_F64] = UINT64_C(0x7FF) << 52};
  if (!flySimHasModifier(call.name, "ftz"))
    return value;
  const unsigned bits = shape.bits;
  FlySimRows exponent =
      flySimIntegerOp(d, LLVMAnd, bits, value, flySimInteger(d, exponents[shape.number], bits));
  FlySimRows sign =
      flySimIntegerOp(d, LLVMAnd, bits, value, flySimInteger(d, UINT64_C(1) << (bits - 1), bits));
  return flySimSelect(d, flySimCompare(d, LLVMIntEQ, bits, exponent, flySimInteger(d, 0, bits)),
                      sign, value);
}

static FlySimRows decodeFloats(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, call.value);
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    FlySimRowList list = {0};
    for (unsigned j = 0; j < LLVMGetNumArgOperands(call.value); ++j)
      flySimAppend(d, &list,
                   flush(d, call, shape, flySimElement(flySimOperand(d, call.value, j), shape, i)));
    FlySimRows in = flySimListRows(list);
    FlySimRows value = call.variant >= OPERATOR
                           ? flySimFloatOp(d, call.variant - OPERATOR, shape.number, in)
                           : flySimApplyMath(d, functions[call.variant], shape.number, in);
    if (flySimHasModifier(call.name, "sat"))
      value = flySimApplyMath(d, computeSaturated, shape.number, value);
    flySimAppend(d, &rows, flush(d, call, shape, value));
  }
  return flySimListRows(rows);
}

// Rounds by the function in the variant, and saturates.
static FlySimRows decodeToInteger(FlySimDecoder *d, FlySimCall call) {
  FlySimShape from = flySimShapeOf(d, LLVMGetOperand(call.value, 0));
  FlySimRows value = flush(d, call, from, flySimOperand(d, call.value, 0));
  value = flySimApplyMath(d, functions[call.variant], from.number, value);
  return flySimFloatToInteger(d, value, from.number, 32, !strstr(call.name, "2u"));
}

//===-- Integers --------------------------------------------------------------------------------===

// Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign.
static void runPermute(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint64_t bytes = flySimIn64(wave, op, 0, lane);
    uint32_t selector = flySimIn(wave, op, 2)[lane], result = 0;
    for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
      uint32_t byte = bytes >> 8 * (selector & 7) & 0xFF;
      result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    flySimOut(wave, op, 0)[lane] = result;
  }
}

static FlySimRows decodePermute(FlySimDecoder *d, FlySimCall call) {
  return flySimResults(flySimEmit(d, runPermute, flySimPackedOperands(d, call.value, 0), 1));
}

// The variant says whether it is signed.
static FlySimRows decodeHighProduct(FlySimDecoder *d, FlySimCall call) {
  unsigned bits = flySimShapeOf(d, call.value).bits;
  FlySimRows a = flySimResize(d, flySimOperand(d, call.value, 0), bits, 2 * bits, call.variant);
  FlySimRows b = flySimResize(d, flySimOperand(d, call.value, 1), bits, 2 * bits, call.variant);
  FlySimRows product = flySimIntegerOp(d, LLVMMul, 2 * bits, a, b);
  return flySimResize(
      d, flySimIntegerOp(d, LLVMLShr, 2 * bits, product, flySimInteger(d, bits, 2 * bits)),
      2 * bits, bits, false);
}

#define ROW(Name, intrinsic, expression) {"nvvm." intrinsic, FLY_SIM_SM90, decodeFloats, Name},
#define HALVES_TOO ".@(f|d|?(b)f16?(x2))"
#define TO_INTEGER(mode) "nvvm.[fd]2?(u)i." mode "?(.ftz)"

const FlySimIntrinsic flySimNvidiaMathIntrinsics[] = {
    {"nvvm.add.rn" ANY_TYPE, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_FADD},
    {"nvvm.mul.rn" ANY_TYPE, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_FMUL},
    {"nvvm.div.@(full?(.ftz)|rn" ANY_TYPE ")", FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_FDIV},
    {"nvvm.fma.rn?(.ftz)?(.sat)" HALVES_TOO, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_FMA},
    {"nvvm.fmin?(.ftz)" HALVES_TOO, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_MINNUM},
    {"nvvm.fmax?(.ftz)" HALVES_TOO, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_MAXNUM},
    {"nvvm.fmin?(.ftz).nan" HALVES_TOO, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_MINIMUM},
    {"nvvm.fmax?(.ftz).nan" HALVES_TOO, FLY_SIM_SM90, decodeFloats, OPERATOR + FLY_SIM_MAXIMUM},
    {TO_INTEGER("rn"), FLY_SIM_SM90, decodeToInteger, Nearest},
    {TO_INTEGER("rz"), FLY_SIM_SM90, decodeToInteger, Trunc},
    {TO_INTEGER("rm"), FLY_SIM_SM90, decodeToInteger, Floor},
    {TO_INTEGER("rp"), FLY_SIM_SM90, decodeToInteger, Ceil},
    {"nvvm.prmt", FLY_SIM_SM90, decodePermute},
    {"nvvm.mulhi.@(s|i|ll)", FLY_SIM_SM90, decodeHighProduct, true},
    {"nvvm.mulhi.u@(s|i|ll)", FLY_SIM_SM90, decodeHighProduct, false},
    FUNCTIONS(ROW){0},
};
