// Reads a matrix instruction's shape and types from its name, and its options from its operands.
//
// All lane maps follow one rule. The lanes fall into groups as wide as the tile, and the groups
// take turns with runs of k: slot s of group g holds k = (s / run * groups + g) * run + s % run.
// The rows of the result are dealt out likewise. Only the length of a run varies.

#include "Sim/Decoder.h"
#include "Sim/Matrix.h"

#include <stdlib.h>

// One letter for each operand. Where a letter comes twice, the first is for A and the second for B.
//   x factor      c accumulator   z must be 0     f format code    u is signed     n negates
//   m modifies C  l clamps        o odd results   e scale selector t scale format  s scale
typedef enum Form {
  MFMA,
  MFMA_SCALED,
  WMMA,
  WMMA_INTEGER,
  WMMA_INTEGER_1250,
  WMMA_NEGATING,
  WMMA_PLAIN_1250,
  WMMA_FORMATS
} Form;

static const char *const operandLetters[] = {
    [MFMA] = "xxczzz",
    [MFMA_SCALED] = "xxcffeses",
    [WMMA] = "xxco",
    [WMMA_INTEGER] = "uxuxcl",
    [WMMA_INTEGER_1250] = "uxuxc--l",
    [WMMA_NEGATING] = "nxnxmc",
    [WMMA_PLAIN_1250] = "xxmcetsets",
    [WMMA_FORMATS] = "fxfxmcetsets",
};

typedef struct Reader {
  FlySimDecoder *d;
  FlySimCall call;
  FlySimMatrix matrix;
  FlySimRowList operands;
} Reader;

// Null if the instruction has no such operand.
static LLVMValueRef operand(const Reader *r, char letter, unsigned which) {
  const char *letters = operandLetters[r->call.variant];
  for (unsigned i = 0; letters[i] && i < LLVMGetNumArgOperands(r->call.value); ++i)
    if (letters[i] == letter && which-- == 0)
      return LLVMGetOperand(r->call.value, i);
  return NULL;
}

static unsigned option(const Reader *r, char letter, unsigned which) {
  LLVMValueRef value = operand(r, letter, which);
  return value ? (unsigned)LLVMConstIntGetZExtValue(value) : 0;
}

//===-- Element types ---------------------------------------------------------------------------===

static void useFloats(Reader *r, FlySimFactor *factor, FlySmallFloat format) {
  factor->encoding = FLY_SIM_AS_TABLE;
  factor->bits = flySmallFloatBits(format);
  factor->values = flySimFloatTable(r->d, format);
}

static void useIntegers(Reader *r, FlySimFactor *factor, unsigned bits, bool isSigned) {
  FlyKey key = {{0, bits, 1 + isSigned}};
  float *values = flyMapGet(&r->d->tables, key);
  if (!values) {
    values = FLY_NEW_ARRAY(&r->d->module->arena, float, 1 << bits);
    for (unsigned code = 0; code < 1u << bits; ++code)
      values[code] = (float)(isSigned ? flySimSignExtend(code, bits) : code);
    flyMapSet(r->d->arena, &r->d->tables, key, values);
  }
  *factor = (FlySimFactor){FLY_SIM_AS_TABLE, values, bits};
  r->matrix.isInteger = true;
}

static bool startsWith(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

// `types` is what follows the shape in the name, such as "bf16.1k" or "fp8.bf8".
static void readElementType(Reader *r, FlySimFactor *factor, unsigned which, const char *types) {
  static const FlySmallFloat byCode[] = {FLY_FLOAT_E4M3, FLY_FLOAT_E5M2, FLY_FLOAT_E2M3,
                                         FLY_FLOAT_E3M2, FLY_FLOAT_E2M1};
  unsigned code = option(r, 'f', which);
  if (code >= FLY_COUNT(byCode))
    flySimFail(r->d, "there is no matrix format %u", code);
  else if (startsWith(types, "f8f6f4"))
    useFloats(r, factor, byCode[code]);
  else if (startsWith(types, "fp8") || startsWith(types, "bf8"))
    useFloats(r, factor, flySimNarrowFormat(r->d->chip, types + which * strlen("fp8.")));
  else if (startsWith(types, "f4"))
    useFloats(r, factor, FLY_FLOAT_E2M1);
  else if (startsWith(types, "i"))
    useIntegers(r, factor, strchr(types, '4') ? 4 : 8, types[1] != 'u' || option(r, 'u', which));
  else if (startsWith(types, "f16") || startsWith(types, "bf16"))
    *factor = (FlySimFactor){*types == 'f' ? FLY_SIM_AS_F16 : FLY_SIM_AS_BF16, .bits = 16};
  else
    *factor = (FlySimFactor){*types == 'f' ? FLY_SIM_AS_F32 : FLY_SIM_AS_XF32, .bits = 32};
}

//===-- Lane maps -------------------------------------------------------------------------------===

static unsigned depthRun(const Reader *r, unsigned bits, unsigned slots) {
  FlySimChipSet chip = r->d->chip->bit;
  if (chip == FLY_SIM_GFX1201 && bits == 16)
    return 4;
  if (chip == FLY_SIM_GFX1250 || r->call.variant == MFMA_SCALED)
    return bits == 32 ? 2 : bits == 16 ? 8 : bits == 8 ? 16 : 32;
  return slots;
}

static void mapFactor(Reader *r, FlySimFactor *factor, unsigned rows) {
  const FlySimMatrix *matrix = &r->matrix;
  unsigned size = r->d->chip->waveSize, width = matrix->n;
  unsigned groups = matrix->repeatsHalves ? 1 : size / width;

  unsigned slots = matrix->k / groups, run = depthRun(r, factor->bits, slots);
  for (unsigned group = 0; group < groups; ++group)
    for (unsigned slot = 0; slot < slots; ++slot)
      factor->depthStart[(slot / run * groups + group) * run + slot % run] =
          slot * size + group * width;
  // A taller A is two tiles, one after the other.
  for (unsigned row = 0; row < rows; ++row)
    factor->rowStart[row] = row / width * slots * size + row % width;
  factor->slots = rows / width * slots;
}

static void mapResult(Reader *r) {
  FlySimMatrix *matrix = &r->matrix;
  FlySimChipSet chip = r->d->chip->bit;
  unsigned groups = r->d->chip->waveSize / matrix->n;
  unsigned run = chip & FLY_SIM_GFX9 ? 4 : chip == FLY_SIM_GFX1100 ? 1 : 8;
  for (unsigned row = 0; row < matrix->m; ++row) {
    matrix->resultSlot[row] = row / run / groups * run + row % run;
    matrix->resultLane[row] = row / run % groups * matrix->n;
  }
}

//===-- Operands --------------------------------------------------------------------------------===

static void readFactor(Reader *r, FlySimFactor *factor, unsigned which, const char *types) {
  FlySimDecoder *d = r->d;
  readElementType(r, factor, which, types);
  if (d->failed)
    return;
  mapFactor(r, factor, which ? r->matrix.n : r->matrix.m);
  LLVMValueRef value = operand(r, 'x', which);
  FlySimShape shape = flySimShapeOf(d, value);
  unsigned given = shape.bits * shape.count, needed = factor->slots * factor->bits;
  // The optimiser trims an operand that is wider than its format code says.
  if (given < needed || (given > needed && !operand(r, 'f', which))) {
    flySimFail(d, "on %s operand %c of this instruction has %u bits, not %u", d->chip->name,
               "AB"[which], needed, given);
    return;
  }
  factor->firstWord = r->operands.count;
  factor->words = needed / 32;
  flySimAppend(d, &r->operands,
               flySimSlice(flySimPack(d, flySimValue(d, value), shape), 0, factor->words));
}

static void readScale(Reader *r, FlySimFactor *factor, unsigned which) {
  enum { E8M0 = 0, E4M3 = 2 };
  FlySimDecoder *d = r->d;
  unsigned selector = option(r, 'e', which), format = option(r, 't', which);
  unsigned rows = which ? r->matrix.n : r->matrix.m;
  bool picksByte = r->call.variant == MFMA_SCALED;
  if (selector >= (picksByte ? 4 : 32 / rows))
    flySimFail(d, "scale selector %u is not modelled for operand %c", selector, "AB"[which]);
  if (format != E8M0 && format != E4M3)
    flySimFail(d, "scale format %u is not modelled", format);
  if (format == E4M3)
    flySimDoubt(d, "which data formats take E4M3 scales is unconfirmed on hardware");
  if (!picksByte && LLVMIsNull(operand(r, 's', which)))
    flySimDoubt(
        d, "how gfx1250 reads a constant scale of 0 is unconfirmed; 0x7F7F7F7F means no scale");
  factor->scales = flySimFloatTable(d, format == E4M3 ? FLY_FLOAT_E4M3 : FLY_FLOAT_E8M0);
  factor->scaleWord = r->operands.count;
  factor->firstByte = picksByte ? selector : 0;
  factor->byteStep = !picksByte;
  factor->firstLane = picksByte ? 0 : 16 * selector;
  factor->laneStep = picksByte ? rows : 0;
  flySimAppend(d, &r->operands, flySimValue(d, operand(r, 's', which)));
}

static void readScales(Reader *r) {
  r->matrix.blockDepth = r->matrix.k;
  if (!strstr(r->call.name, ".scale"))
    return;
  // For two constant zeros the back end emits the instruction without scales.
  if (r->call.variant == MFMA_SCALED && LLVMIsNull(operand(r, 's', 0)) &&
      LLVMIsNull(operand(r, 's', 1)))
    return;
  r->matrix.blockDepth = strstr(r->call.name, ".scale16") ? 16 : 32;
  readScale(r, &r->matrix.a, 0);
  readScale(r, &r->matrix.b, 1);
}

// The type of C and D. Old forms hold bf16 in integers.
static FlySimNumber accumulatorType(const Reader *r) {
  return strstr(r->call.name, "wmma.f16.")    ? FLY_SIM_F16
         : strstr(r->call.name, "wmma.bf16.") ? FLY_SIM_BF16
                                              : FLY_SIM_F32;
}

static FlySimRows readAccumulator(Reader *r, FlySimRow row) {
  enum { NEGATE = 1, ABSOLUTE = 2 };
  FlySimRows value = flySimConvertFloat(r->d, FLY_SIM_ROWS(row), accumulatorType(r), FLY_SIM_F32);
  if (option(r, 'm', 0) & ABSOLUTE)
    value = flySimChangeSign(r->d, LLVMAnd, 32, value);
  return option(r, 'm', 0) & NEGATE ? flySimChangeSign(r->d, LLVMXor, 32, value) : value;
}

// Returns what follows the shape in the name.
static const char *readShape(FlySimMatrix *matrix, const char *name) {
  char *next = strchr(name, 'x');
  while (next[-1] != '.')
    --next;
  matrix->m = strtoul(next, &next, 10);
  matrix->n = strtoul(next + 1, &next, 10);
  matrix->k = strtoul(next + 1, &next, 10);
  return next + (*next == '.');
}

static FlySimRows decodeMatrix(FlySimDecoder *d, FlySimCall call) {
  Reader r = {d, call};
  FlySimMatrix *matrix = &r.matrix;
  const char *types = readShape(matrix, call.name);
  matrix->repeatsHalves = d->chip->bit == FLY_SIM_GFX1100;
  matrix->clamps = option(&r, 'l', 0);
  matrix->negates = option(&r, 'n', 0) != option(&r, 'n', 1);
  if (option(&r, 'z', 0) || option(&r, 'z', 1) || option(&r, 'z', 2))
    return flySimFail(d, "cbsz, abid and blgp other than 0 are not modelled");

  // On gfx1100 16-bit results take every other element, and the rest stay as they were in C.
  FlySimNumber number = accumulatorType(&r);
  unsigned slots = matrix->m * matrix->n / d->chip->waveSize,
           bits = number == FLY_SIM_F32 ? 32 : 16;
  unsigned step = bits == 16 && matrix->repeatsHalves ? 2 : 1, first = option(&r, 'o', 0);
  FlySimShape shape = flySimShapeOf(d, operand(&r, 'c', 0));
  if (shape.count != slots * step || shape.bits != bits || first >= step)
    return flySimFail(d, "on %s the accumulator of this instruction has %u elements of %u bits%s",
                      d->chip->name, slots * step, bits, first >= step ? ", and opsel is 0" : "");
  FlySimRowList result = {0};
  flySimAppend(d, &result, flySimValue(d, operand(&r, 'c', 0)));
  for (unsigned slot = 0; slot < slots; ++slot)
    flySimAppend(d, &r.operands, readAccumulator(&r, result.items[first + slot * step]));

  readFactor(&r, &matrix->a, 0, types);
  readFactor(&r, &matrix->b, 1, types);
  readScales(&r);
  mapResult(&r);
  FlySimOp *op = flySimEmitEffect(d, flySimRunMatrix, flySimListRows(r.operands), slots);
  op->data = FLY_SIM_KEEP(d, *matrix);
  for (unsigned slot = 0; slot < slots; ++slot)
    result.items[first + slot * step] =
        flySimConvertFloat(d, FLY_SIM_ROWS(op->out[slot]), FLY_SIM_F32, number).at[0];
  return flySimListRows(result);
}

#define F8_PAIR "@(fp8|bf8).@(fp8|bf8)"
enum { RDNA = FLY_SIM_GFX1100 | FLY_SIM_GFX1201 };

const FlySimIntrinsic flySimMatrixIntrinsics[] = {
    {"amdgcn.mfma.f32.@(16x16x4|32x32x2)f32", FLY_SIM_GFX9, decodeMatrix, MFMA},
    {"amdgcn.mfma.f32.@(16x16x8|32x32x4).xf32", FLY_SIM_GFX942, decodeMatrix, MFMA},
    {"amdgcn.mfma.f32.@(16x16x16|32x32x8)@(f16|bf16.1k)", FLY_SIM_GFX9, decodeMatrix, MFMA},
    {"amdgcn.mfma.i32.@(16x16x32|32x32x16).i8", FLY_SIM_GFX9, decodeMatrix, MFMA},
    {"amdgcn.mfma.f32.@(16x16x32|32x32x16)." F8_PAIR, FLY_SIM_GFX9, decodeMatrix, MFMA},
    {"amdgcn.mfma.f32.@(16x16x32|32x32x16).@(f16|bf16)", FLY_SIM_GFX950, decodeMatrix, MFMA},
    {"amdgcn.mfma.i32.@(16x16x64|32x32x32).i8", FLY_SIM_GFX950, decodeMatrix, MFMA},
    {"amdgcn.mfma.scale.f32.@(16x16x128|32x32x64).f8f6f4", FLY_SIM_GFX950, decodeMatrix,
     MFMA_SCALED},
    {"amdgcn.wmma.@(f32|f16|bf16).16x16x16.@(f16|bf16)", RDNA, decodeMatrix, WMMA},
    {"amdgcn.wmma.@(f16|bf16).16x16x16.@(f16|bf16).tied", FLY_SIM_GFX1100, decodeMatrix, WMMA},
    {"amdgcn.wmma.i32.16x16x16.@(iu8|iu4)", RDNA, decodeMatrix, WMMA_INTEGER},
    {"amdgcn.wmma.i32.16x16x32.iu4", FLY_SIM_GFX1201, decodeMatrix, WMMA_INTEGER},
    {"amdgcn.wmma.f32.16x16x16." F8_PAIR, FLY_SIM_GFX1201, decodeMatrix, WMMA},
    {"amdgcn.wmma.f32.16x16x4.f32", FLY_SIM_GFX1250, decodeMatrix, WMMA_NEGATING},
    {"amdgcn.wmma.@(f32|f16|bf16).16x16x32.@(f16|bf16)", FLY_SIM_GFX1250, decodeMatrix,
     WMMA_NEGATING},
    {"amdgcn.wmma.@(f32|f16).16x16x@(64|128)." F8_PAIR, FLY_SIM_GFX1250, decodeMatrix,
     WMMA_PLAIN_1250},
    {"amdgcn.wmma.i32.16x16x64.iu8", FLY_SIM_GFX1250, decodeMatrix, WMMA_INTEGER_1250},
    {"amdgcn.wmma?(.scale|.scale16).f32.16x16x128.f8f6f4", FLY_SIM_GFX1250, decodeMatrix,
     WMMA_FORMATS},
    {"amdgcn.wmma?(.scale|.scale16).f32.32x16x128.f4", FLY_SIM_GFX1250, decodeMatrix,
     WMMA_PLAIN_1250},
    {0},
};
