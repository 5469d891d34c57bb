// The cvt instructions between f32, pairs of 16-bit floats and pairs of 8-bit floats. Of two f32
// operands, the first goes to the upper half of the result.

#include "Sim/Nvidia/Nvidia.h"

#include <math.h>

// In `mode`. The format is in `bits`.
enum { TOWARD_ZERO = 1, RELU = 2, SATURATES = 4 };

static uint32_t narrow(FlySmallFloat format, unsigned mode, float value) {
  static const float largest[] = {[FLY_FLOAT_F16] = 65504,
                                  [FLY_FLOAT_BF16] = 0x1.FEp127f,
                                  [FLY_FLOAT_E4M3] = 448,
                                  [FLY_FLOAT_E5M2] = 57344};
  if (isnan(value))
    return flySimLowBits(flySmallFloatBits(format) - 1);
  if (mode & RELU && signbit(value))
    return 0;
  if (mode & SATURATES)
    value = copysignf(fminf(fabsf(value), largest[format]), value);
  uint32_t code = flySmallFloatEncode(format, value);
  return code - (mode & TOWARD_ZERO && fabsf(flySmallFloatDecode(format, code)) > fabsf(value));
}

static void runNarrow(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes)
    flySimOut(wave, op, 0)[lane] =
        narrow(op->bits, op->mode, flySimAsFloat(flySimIn(wave, op, 0)[lane]));
}

static FlySimRow emitNarrow(FlySimDecoder *d, FlySimCall call, FlySimRow value) {
  FlySmallFloat format = call.variant;
  FlySimOp *op = flySimEmit(d, runNarrow, FLY_SIM_ROWS(value), 1);
  op->bits = format;
  op->mode =
      (flySimHasModifier(call.name, "rz") ? TOWARD_ZERO : 0) |
      (flySimHasModifier(call.name, "relu") ? RELU : 0) |
      (flySimHasModifier(call.name, "satfinite") || flySmallFloatBits(format) == 8 ? SATURATES : 0);
  return op->out[0];
}

static FlySimRows decodeNarrowing(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList codes = {0};
  for (unsigned i = LLVMGetNumArgOperands(call.value); i-- > 0;) {
    FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, i));
    for (unsigned j = 0; j < shape.count; ++j) {
      FlySimRows element = flySimElement(flySimOperand(d, call.value, i), shape, j);
      FlySimRow single = flySimConvertFloat(d, element, shape.number, FLY_SIM_F32).at[0];
      FLY_PUSH(d->arena, codes, emitNarrow(d, call, single));
    }
  }
  FlySimShape packed = {FLY_SIM_INT, flySmallFloatBits(call.variant), 1, (unsigned)codes.count};
  return flySimUnpackResult(d, call.value, flySimPack(d, flySimListRows(codes), packed));
}

// `data` holds the values of the codes.
static void runWiden(FlySimWave *wave, const FlySimOp *op) {
  const float *values = op->data;
  FLY_SIM_EACH_LANE (wave->lanes)
    flySimOut(wave, op, 0)[lane] =
        narrow(FLY_FLOAT_F16, op->mode, values[flySimIn(wave, op, 0)[lane] & 0xFF]);
}

static FlySimRows decodeWidening(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < 2; ++i) {
    FlySimRow code = flySimBits(d, flySimOperand(d, call.value, 0), 8 * i, 8);
    FlySimOp *op = flySimEmit(d, runWiden, FLY_SIM_ROWS(code), 1);
    op->data = flySimFloatTable(d, call.variant);
    op->mode = flySimHasModifier(call.name, "relu") ? RELU : 0;
    flySimAppend(d, &rows, flySimResults(op));
  }
  return flySimListRows(rows);
}

#define MODES ".r[nz]?(.relu)?(.satfinite)"

const FlySimIntrinsic flySimNvidiaConversionIntrinsics[] = {
    {"nvvm.@(f2f16|ff2f16x2)" MODES, FLY_SIM_SM90, decodeNarrowing, FLY_FLOAT_F16},
    {"nvvm.@(f2bf16|ff2bf16x2)" MODES, FLY_SIM_SM90, decodeNarrowing, FLY_FLOAT_BF16},
    {"nvvm.@(ff|f16x2).to.e4m3x2" MODES, FLY_SIM_SM90, decodeNarrowing, FLY_FLOAT_E4M3},
    {"nvvm.@(ff|f16x2).to.e5m2x2" MODES, FLY_SIM_SM90, decodeNarrowing, FLY_FLOAT_E5M2},
    {"nvvm.e4m3x2.to.f16x2" MODES, FLY_SIM_SM90, decodeWidening, FLY_FLOAT_E4M3},
    {"nvvm.e5m2x2.to.f16x2" MODES, FLY_SIM_SM90, decodeWidening, FLY_FLOAT_E5M2},
    {0},
};
