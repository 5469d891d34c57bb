// The cvt intrinsics: to and from fp8, fp6 and fp4, with or without a scale, a few at a time.
// A name ends with the type of the result and that of the source.

#include "Sim/Decoder.h"

#include <math.h>

FlySmallFloat flySimNarrowFormat(const FlySimChip *chip, const char *name) {
  bool isBrain = name[0] == 'b';
  if (name[2] == '8' && chip->bit == FLY_SIM_GFX942)
    return isBrain ? FLY_FLOAT_E5M2_FNUZ : FLY_FLOAT_E4M3_FNUZ;
  if (name[2] == '8')
    return isBrain ? FLY_FLOAT_E5M2 : FLY_FLOAT_E4M3;
  if (name[2] == '6')
    return isBrain ? FLY_FLOAT_E3M2 : FLY_FLOAT_E2M3;
  return name[2] == '4' ? FLY_FLOAT_E2M1 : FLY_FLOAT_BF16;
}

const float *flySimFloatTable(FlySimDecoder *d, FlySmallFloat format) {
  float *values = flyMapGet(&d->tables, (FlyKey){{format}});
  if (values)
    return values;
  values = FLY_NEW_ARRAY(&d->module->arena, float, 256);
  for (unsigned code = 0; code < 256; ++code)
    values[code] = flySmallFloatDecode(format, code);
  flyMapSet(d->arena, &d->tables, (FlyKey){{format}}, values);
  return values;
}

// One letter for each operand:
//   v values   o old result   s f32 whose exponent is the scale   r random bits
//   i the part of the result to write, or of the source to read   b scale bytes   e their selector
typedef enum Form {
  PLAIN,
  PAIR,
  STOCHASTIC,
  STOCHASTIC_16,
  SCALED,
  SCALED_PAIR,
  SCALED_VECTOR,
  BLOCK_SCALED
} Form;

static const char *const operandLetters[] = {
    [PLAIN] = "vi",   [PAIR] = "vvoi",         [STOCHASTIC] = "vroi",    [STOCHASTIC_16] = "ovri",
    [SCALED] = "vsi", [SCALED_PAIR] = "ovvsi", [SCALED_VECTOR] = "ovsi", [BLOCK_SCALED] = "vbe",
};

// Its index, or -1.
static int findOperand(FlySimCall call, char letter) {
  const char *letters = operandLetters[call.variant], *found = strchr(letters, letter);
  return found && found - letters < LLVMGetNumArgOperands(call.value) ? (int)(found - letters) : -1;
}

static unsigned selectedPart(FlySimCall call) {
  int index = findOperand(call, 'i');
  return index < 0 ? 0 : (unsigned)flySimImmediate(call.value, index);
}

// As an E8M0 code.
static FlySimRow scaleCode(FlySimDecoder *d, FlySimCall call) {
  int index = findOperand(call, 's');
  return index < 0 ? flySimWord(d, 127) : flySimBits(d, flySimOperand(d, call.value, index), 23, 8);
}

//===-- Narrowing -------------------------------------------------------------------------------===

typedef struct Narrowing {
  FlySmallFloat format;
  const float *scales;
  bool truncates;
} Narrowing;

static uint32_t truncateTo(FlySmallFloat format, double value) {
  uint32_t code = flySmallFloatEncode(format, value);
  if (!(fabsf(flySmallFloatDecode(format, code)) > fabs(value)))
    return code;
  // Below the smallest negative number of a format without -0 comes its NaN.
  return isnan(flySmallFloatDecode(format, code - 1)) ? 0 : code - 1;
}

// The operands are an f32, its scale, and what to add to its bits.
static void runNarrow(FlySimWave *wave, const FlySimOp *op) {
  const Narrowing *narrowing = op->data;
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint32_t bits = flySimIn(wave, op, 0)[lane];
    if (fabsf(flySimAsFloat(bits)) < 0x1p127f)
      bits += flySimIn(wave, op, 2)[lane];
    double value = (double)flySimAsFloat(bits) / narrowing->scales[flySimIn(wave, op, 1)[lane]];
    if (isnan(value) && flySmallFloatBits(narrowing->format) < 8)
      flySimWarn(
          wave, op->site, (int)lane,
          "a NaN is converted to a format that has none; what the chips give is unconfirmed");
    flySimOut(wave, op, 0)[lane] = narrowing->truncates
                                       ? truncateTo(narrowing->format, value)
                                       : flySmallFloatEncode(narrowing->format, value);
  }
}

// As many of the highest random bits as the mantissa loses.
static FlySimRow randomBits(FlySimDecoder *d, FlySimCall call, FlySmallFloat format) {
  int index = findOperand(call, 'r');
  if (index < 0)
    return flySimWord(d, 0);
  flySimDoubt(
      d, "stochastic rounding is unconfirmed on hardware: single results may differ by one step");
  unsigned kept = format == FLY_FLOAT_BF16                                    ? 7
                  : format == FLY_FLOAT_E4M3 || format == FLY_FLOAT_E4M3_FNUZ ? 3
                                                                              : 2;
  return flySimBits(d, flySimOperand(d, call.value, index), 9 + kept, 23 - kept);
}

static FlySimRows narrow(FlySimDecoder *d, FlySimCall call, FlySmallFloat format, bool truncates) {
  Narrowing narrowing = {format, flySimFloatTable(d, FLY_FLOAT_E8M0), truncates};
  const Narrowing *kept = FLY_SIM_KEEP(d, narrowing);
  FlySimRow scale = scaleCode(d, call), random = randomBits(d, call, format);
  FlySimRowList codes = {0};
  for (int i = findOperand(call, 'v'); operandLetters[call.variant][i] == 'v'; ++i) {
    FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, i));
    for (unsigned j = 0; j < shape.count; ++j) {
      FlySimRows element = flySimElement(flySimOperand(d, call.value, i), shape, j);
      FlySimRow single = flySimConvertFloat(d, element, shape.number, FLY_SIM_F32).at[0];
      FlySimOp *op = flySimEmit(d, runNarrow, FLY_SIM_ROWS(single, scale, random), 1);
      op->data = kept;
      flySimAppend(d, &codes, flySimResults(op));
    }
  }
  return flySimListRows(codes);
}

static FlySimRows decodeNarrowing(FlySimDecoder *d, FlySimCall call) {
  const char *type = strrchr(call.name, '.') - 1;
  while (type[-1] != '.')
    --type;
  FlySmallFloat format = flySimNarrowFormat(d->chip, type);
  FlySimRows codes = narrow(d, call, format, findOperand(call, 'r') >= 0);
  FlySimShape result = flySimShapeOf(d, call.value);
  unsigned bits = flySmallFloatBits(format);
  FlySimShape packed = {FLY_SIM_INT, bits, 1, result.bits * result.count / bits};

  int old = findOperand(call, 'o');
  if (old >= 0) {
    uint64_t first = (uint64_t)selectedPart(call) * codes.count, end = first + codes.count;
    if (end > packed.count)
      return flySimFail(d, "the result has no part %u", selectedPart(call));
    FlySimRows olds = flySimUnpack(d, flySimPackedOperand(d, call.value, old), packed);
    codes = flySimJoin(d, flySimJoin(d, flySimSlice(olds, 0, first), codes),
                       flySimSlice(olds, end, packed.count - end));
  }
  return flySimUnpack(d, flySimPack(d, codes, packed), result);
}

static FlySimRows decodeTowardZero(FlySimDecoder *d, FlySimCall call) {
  return narrow(d, call, FLY_FLOAT_F16, true);
}

//===-- Widening --------------------------------------------------------------------------------===

static void runLookUp(FlySimWave *wave, const FlySimOp *op) {
  const float *values = op->data;
  const uint32_t *code = flySimIn(wave, op, 0);
  uint32_t *result = flySimOut(wave, op, 0);
  for (size_t lane = 0; lane < wave->size; ++lane)
    result[lane] = flySimFloatBits(values[code[lane] & 0xFF]);
}

static FlySimRow lookUp(FlySimDecoder *d, FlySmallFloat format, FlySimRow code) {
  FlySimOp *op = flySimEmit(d, runLookUp, FLY_SIM_ROWS(code), 1);
  op->data = flySimFloatTable(d, format);
  return op->out[0];
}

// Lane l reads lane l % 16 of the half-wave in `mode`, at the byte in `bits`. For fp6 and fp4 the
// upper half-wave takes the byte after that.
enum { UPPER_HALF = 1, NEXT_BYTE_ABOVE = 2 };

static void runBlockScale(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireAllLanes(wave, op, "a conversion with block scales"))
    return;
  for (size_t lane = 0; lane < wave->size; ++lane) {
    unsigned byte = op->bits + (op->mode & NEXT_BYTE_ABOVE && lane >= 16);
    size_t source = lane % 16 + (op->mode & UPPER_HALF ? 16 : 0);
    flySimOut(wave, op, 0)[lane] = flySimIn(wave, op, 0)[source] >> 8 * byte & 0xFF;
  }
}

// The selector is read as MLIR's amdgpu.scaled_ext_packed_matrix writes it, for blocks of 32.
static FlySimRow blockScaleCode(FlySimDecoder *d, FlySimCall call, unsigned bits) {
  unsigned selector = flySimImmediate(call.value, findOperand(call, 'e'));
  if (selector % 2 || selector >= (bits == 8 ? 16 : 8))
    flySimFail(d, "scale selector %u is not modelled: only those for blocks of 32 are", selector);
  flySimDoubt(d, "which scale byte cvt.scale takes follows MLIR, and is unconfirmed on hardware");
  FlySimOp *op =
      flySimEmit(d, runBlockScale, flySimOperand(d, call.value, findOperand(call, 'b')), 1);
  op->bits = bits == 8 ? selector / 2 % 4 : selector & 2;
  op->mode = bits == 8 ? selector / 8 : selector / 4 | NEXT_BYTE_ABOVE;
  return op->out[0];
}

static FlySimRows decodeWidening(FlySimDecoder *d, FlySimCall call) {
  FlySmallFloat format = flySimNarrowFormat(d->chip, strrchr(call.name, '.') + 1);
  FlySimShape result = flySimShapeOf(d, call.value);
  FlySimRows source = flySimPackedOperand(d, call.value, 0);
  unsigned bits = flySmallFloatBits(format);
  uint64_t first = (uint64_t)selectedPart(call) * result.count;
  if ((first + result.count) * bits > 32 * source.count)
    return flySimFail(d, "the source has no part %u", selectedPart(call));
  FlySimRow scale =
      lookUp(d, FLY_FLOAT_E8M0,
             call.variant == BLOCK_SCALED ? blockScaleCode(d, call, bits) : scaleCode(d, call));
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < result.count; ++i) {
    FlySimRow value = lookUp(d, format, flySimBits(d, source, (first + i) * bits, bits));
    if (call.variant != PLAIN)
      value = flySimFloatOp(d, FLY_SIM_FMUL, FLY_SIM_F32, FLY_SIM_ROWS(value, scale)).at[0];
    flySimAppend(d, &rows, flySimConvertFloat(d, FLY_SIM_ROWS(value), FLY_SIM_F32, result.number));
  }
  return flySimListRows(rows);
}

static FlySimRows decodeSixteenths(FlySimDecoder *d, FlySimCall call) {
  FlySimRow nibble = flySimBits(d, flySimOperand(d, call.value, 0), 0, 4);
  FlySimRow value = flySimIntegerToFloat(d, FLY_SIM_ROWS(nibble), 4, true, FLY_SIM_F32).at[0];
  return flySimFloatOp(d, FLY_SIM_FMUL, FLY_SIM_F32,
                       FLY_SIM_ROWS(value, flySimWord(d, flySimFloatBits(1.0f / 16))));
}

#define F8 "@(fp8|bf8)"
#define F6 "@(fp6|bf6)"
#define F8_OR_F4 "@(fp8|bf8|fp4)"
#define WIDE "@(f32|f16|bf16)"
enum { WITH_FP8 = FLY_SIM_GFX9 | FLY_SIM_GFX12 };

const FlySimIntrinsic flySimConversionIntrinsics[] = {
    {"amdgcn.cvt.pk." F8 ".f32", WITH_FP8, decodeNarrowing, PAIR},
    {"amdgcn.cvt.sr." F8 ".f32", WITH_FP8, decodeNarrowing, STOCHASTIC},
    {"amdgcn.cvt.sr.bf16.f32", FLY_SIM_GFX950, decodeNarrowing, STOCHASTIC_16},
    {"amdgcn.cvt?(.pk).f32." F8, WITH_FP8, decodeWidening, PLAIN},
    {"amdgcn.cvt.scalef32.pk." F8_OR_F4 ".f32", FLY_SIM_GFX950, decodeNarrowing, SCALED_PAIR},
    {"amdgcn.cvt.scalef32.pk." F8_OR_F4 ".@(f16|bf16)", FLY_SIM_GFX950, decodeNarrowing,
     SCALED_VECTOR},
    {"amdgcn.cvt.scalef32.pk32." F6 ".@(f16|bf16)", FLY_SIM_GFX950, decodeNarrowing, SCALED},
    {"amdgcn.cvt.scalef32.f32." F8, FLY_SIM_GFX950, decodeWidening, SCALED},
    {"amdgcn.cvt.scalef32.pk." WIDE "." F8_OR_F4, FLY_SIM_GFX950, decodeWidening, SCALED},
    {"amdgcn.cvt.scalef32.pk32." WIDE "." F6, FLY_SIM_GFX950, decodeWidening, SCALED},
    {"amdgcn.cvt.scalef32.@(pk8." F8_OR_F4 "|pk16." F6 ")." WIDE, FLY_SIM_GFX1250, decodeNarrowing,
     SCALED},
    {"amdgcn.cvt.scale.@(pk8|pk16)." WIDE ".*", FLY_SIM_GFX1250, decodeWidening, BLOCK_SCALED},
    {"amdgcn.cvt.pkrtz", FLY_SIM_ANY_CHIP, decodeTowardZero, PAIR},
    {"amdgcn.cvt.off.f32.i4", FLY_SIM_ANY_CHIP, decodeSixteenths},
    {0},
};
