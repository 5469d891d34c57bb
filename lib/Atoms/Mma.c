// The matrix instructions, and which lane holds which element of their operands.

#include "Atoms/Atom.h"

// Sets of input types. Integers of any signedness go by their width.
enum {
  F32 = 1 << FLY_F32,
  F16 = 1 << FLY_F16,
  BF16 = 1 << FLY_BF16,
  FNUZ = 1 << FLY_F8E4M3FNUZ | 1 << FLY_F8E5M2FNUZ,
  F8 = 1 << FLY_F8E4M3FN | 1 << FLY_F8E5M2,
  F4 = 1 << FLY_F4E2M1FN,
  MX = F8 | 1 << FLY_F6E2M3FN | 1 << FLY_F6E3M2FN | F4,
  I8 = 1 << FLY_NUMBER_KIND_COUNT,
  I4 = 2 << FLY_NUMBER_KIND_COUNT,
};
#define I32 FLY_SIGNLESS

// clang-format off
const FlyMmaRow flyMmaRows[] = {
  {FLY_MFMA,         16, 16, 4,   F32,  FLY_F32,  FLY_GFX9,    FLY_AS_ELEMENTS, "mfma.f32.16x16x4f32"},
  {FLY_MFMA,         32, 32, 2,   F32,  FLY_F32,  FLY_GFX9,    FLY_AS_ELEMENTS, "mfma.f32.32x32x2f32"},
  {FLY_MFMA,         16, 16, 16,  F16,  FLY_F32,  FLY_GFX9,    FLY_AS_ELEMENTS, "mfma.f32.16x16x16f16"},
  {FLY_MFMA,         32, 32, 8,   F16,  FLY_F32,  FLY_GFX9,    FLY_AS_ELEMENTS, "mfma.f32.32x32x8f16"},
  {FLY_MFMA,         16, 16, 32,  F16,  FLY_F32,  FLY_GFX950,  FLY_AS_ELEMENTS, "mfma.f32.16x16x32.f16"},
  {FLY_MFMA,         32, 32, 16,  F16,  FLY_F32,  FLY_GFX950,  FLY_AS_ELEMENTS, "mfma.f32.32x32x16.f16"},
  // Only chips before gfx942 have these two. They are here so that their types can be read.
  {FLY_MFMA,         16, 16, 8,   BF16, FLY_F32,  0,           FLY_AS_I16,      "mfma.f32.16x16x8bf16"},
  {FLY_MFMA,         32, 32, 4,   BF16, FLY_F32,  0,           FLY_AS_I16,      "mfma.f32.32x32x4bf16"},
  {FLY_MFMA,         16, 16, 16,  BF16, FLY_F32,  FLY_GFX9,    FLY_AS_I16,      "mfma.f32.16x16x16bf16.1k"},
  {FLY_MFMA,         32, 32, 8,   BF16, FLY_F32,  FLY_GFX9,    FLY_AS_I16,      "mfma.f32.32x32x8bf16.1k"},
  {FLY_MFMA,         16, 16, 32,  BF16, FLY_F32,  FLY_GFX950,  FLY_AS_ELEMENTS, "mfma.f32.16x16x32.bf16"},
  {FLY_MFMA,         32, 32, 16,  BF16, FLY_F32,  FLY_GFX950,  FLY_AS_ELEMENTS, "mfma.f32.32x32x16.bf16"},
  // One instruction, but it reads the bytes as another format on each chip.
  {FLY_MFMA,         16, 16, 32,  FNUZ, FLY_F32,  FLY_GFX942,  FLY_AS_I64,      "mfma.f32.16x16x32.@.@"},
  {FLY_MFMA,         32, 32, 16,  FNUZ, FLY_F32,  FLY_GFX942,  FLY_AS_I64,      "mfma.f32.32x32x16.@.@"},
  {FLY_MFMA,         16, 16, 32,  F8,   FLY_F32,  FLY_GFX950,  FLY_AS_I64,      "mfma.f32.16x16x32.@.@"},
  {FLY_MFMA,         32, 32, 16,  F8,   FLY_F32,  FLY_GFX950,  FLY_AS_I64,      "mfma.f32.32x32x16.@.@"},
  {FLY_MFMA,         16, 16, 32,  I8,   I32,      FLY_GFX9,    FLY_AS_I64,      "mfma.i32.16x16x32.i8"},
  {FLY_MFMA,         32, 32, 16,  I8,   I32,      FLY_GFX9,    FLY_AS_I64,      "mfma.i32.32x32x16.i8"},
  {FLY_MFMA,         16, 16, 64,  I8,   I32,      FLY_GFX950,  FLY_AS_I32,      "mfma.i32.16x16x64.i8"},
  {FLY_MFMA,         32, 32, 32,  I8,   I32,      FLY_GFX950,  FLY_AS_I32,      "mfma.i32.32x32x32.i8"},
  {FLY_MFMA_SCALE,   16, 16, 128, MX,   FLY_F32,  FLY_GFX950,  FLY_AS_I32,      "mfma.scale.f32.16x16x128.f8f6f4"},
  {FLY_MFMA_SCALE,   32, 32, 64,  MX,   FLY_F32,  FLY_GFX950,  FLY_AS_I32,      "mfma.scale.f32.32x32x64.f8f6f4"},

  {FLY_GFX11_WMMA,   16, 16, 16,  F16,  FLY_F32,  FLY_GFX1100, FLY_AS_ELEMENTS, "wmma.f32.16x16x16.f16"},
  {FLY_GFX11_WMMA,   16, 16, 16,  BF16, FLY_F32,  FLY_GFX1100, FLY_AS_I16,      "wmma.f32.16x16x16.bf16"},
  {FLY_GFX11_WMMA,   16, 16, 16,  I8,   I32,      FLY_GFX1100, FLY_AS_I32,      "wmma.i32.16x16x16.iu8"},
  {FLY_GFX11_WMMA,   16, 16, 16,  I4,   I32,      FLY_GFX1100, FLY_AS_I32,      "wmma.i32.16x16x16.iu4"},

  {FLY_GFX120X_WMMA, 16, 16, 16,  F16,  FLY_F32,  FLY_GFX1201, FLY_AS_ELEMENTS, "wmma.f32.16x16x16.f16"},
  {FLY_GFX120X_WMMA, 16, 16, 16,  BF16, FLY_F32,  FLY_GFX1201, FLY_AS_I16,      "wmma.f32.16x16x16.bf16"},
  {FLY_GFX120X_WMMA, 16, 16, 16,  F8,   FLY_F32,  FLY_GFX1201, FLY_AS_I32,      "wmma.f32.16x16x16.@_@"},
  {FLY_GFX120X_WMMA, 16, 16, 16,  I8,   I32,      FLY_GFX1201, FLY_AS_I32,      "wmma.i32.16x16x16.iu8"},
  {FLY_GFX120X_WMMA, 16, 16, 16,  I4,   I32,      FLY_GFX1201, FLY_AS_I32,      "wmma.i32.16x16x16.iu4"},
  {FLY_GFX120X_WMMA, 16, 16, 32,  I4,   I32,      FLY_GFX1201, FLY_AS_I32,      "wmma.i32.16x16x32.iu4"},

  {FLY_GFX1250_WMMA, 16, 16, 4,   F32,  FLY_F32,  FLY_GFX1250, FLY_AS_ELEMENTS, "wmma.f32.16x16x4.f32"},
  {FLY_GFX1250_WMMA, 16, 16, 32,  F16,  FLY_F32,  FLY_GFX1250, FLY_AS_ELEMENTS, "wmma.f32.16x16x32.f16"},
  {FLY_GFX1250_WMMA, 16, 16, 32,  F16,  FLY_F16,  FLY_GFX1250, FLY_AS_ELEMENTS, "wmma.f16.16x16x32.f16"},
  {FLY_GFX1250_WMMA, 16, 16, 32,  BF16, FLY_F32,  FLY_GFX1250, FLY_AS_ELEMENTS, "wmma.f32.16x16x32.bf16"},
  {FLY_GFX1250_WMMA, 16, 16, 32,  BF16, FLY_BF16, FLY_GFX1250, FLY_AS_ELEMENTS, "wmma.bf16.16x16x32.bf16"},
  {FLY_GFX1250_WMMA, 16, 16, 64,  F8,   FLY_F32,  FLY_GFX1250, FLY_AS_I32,      "wmma.f32.16x16x64.@_@"},
  {FLY_GFX1250_WMMA, 16, 16, 64,  F8,   FLY_F16,  FLY_GFX1250, FLY_AS_I32,      "wmma.f16.16x16x64.@_@"},
  {FLY_GFX1250_WMMA, 16, 16, 128, F8,   FLY_F32,  FLY_GFX1250, FLY_AS_I32,      "wmma.f32.16x16x128.@_@"},
  {FLY_GFX1250_WMMA, 16, 16, 128, F8,   FLY_F16,  FLY_GFX1250, FLY_AS_I32,      "wmma.f16.16x16x128.@_@"},
  {FLY_GFX1250_WMMA, 16, 16, 64,  I8,   I32,      FLY_GFX1250, FLY_AS_I32,      "wmma.i32.16x16x64.iu8"},
  // LLVM 22 cannot select a 4-bit WMMA for gfx1250.
  {FLY_GFX1250_WMMA, 16, 16, 32,  I4,   I32,      FLY_GFX1250, FLY_AS_BYTES,    "wmma.i32.16x16x64.iu8"},
  {FLY_WMMA_SCALE,   16, 16, 128, MX,   FLY_F32,  FLY_GFX1250, FLY_AS_I32,      "wmma.scale.f32.16x16x128.f8f6f4"},
  {FLY_WMMA_SCALE,   32, 16, 128, F4,   FLY_F32,  FLY_GFX1250, FLY_AS_I32,      "wmma.scale.f32.32x16x128.f4"},

  {FLY_MMA_SYNC,     16, 8,  16,  F16,  FLY_F32,  FLY_NVIDIA,  FLY_AS_I32,      "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"},
  {FLY_MMA_SYNC,     16, 8,  16,  F16,  FLY_F16,  FLY_NVIDIA,  FLY_AS_I32,      "llvm.nvvm.mma.m16n8k16.row.col.f16.f16"},
  {FLY_MMA_SYNC,     16, 8,  16,  BF16, FLY_F32,  FLY_NVIDIA,  FLY_AS_I32,      "llvm.nvvm.mma.m16n8k16.row.col.bf16"},
  // LLVM 22 has no intrinsic for these, so the name is how PTX ends theirs.
  {FLY_WGMMA,        64, 256, 16, F16,  FLY_F32,  FLY_NVIDIA,  FLY_AS_ELEMENTS, "f32.f16.f16"},
  {FLY_WGMMA,        64, 256, 16, BF16, FLY_F32,  FLY_NVIDIA,  FLY_AS_ELEMENTS, "f32.bf16.bf16"},
};
// clang-format on
const size_t flyMmaRowCount = FLY_COUNT(flyMmaRows);

bool flyMmaRowTakes(const FlyMmaRow *row, FlyNumber input) {
  if (flyIsFloat(input))
    return row->inputs & 1u << input.kind;
  return row->inputs & (input.bits == 8 ? I8 : input.bits == 4 ? I4 : 0);
}

static bool takesTypes(const FlyMmaRow *row, const FlyAtomOp *op) {
  FlyNumber c = op->operands[2];
  return row->family == op->family && flyMmaRowTakes(row, op->operands[0]) &&
         flyMmaRowTakes(row, op->operands[1]) &&
         (flyIsFloat(c) ? c.kind == row->accumulator : c.bits == 32 && row->accumulator == I32);
}

static bool takesN(const FlyMmaRow *row, int64_t n) {
  return row->family == FLY_WGMMA ? n % 8 == 0 && n <= row->n : n == row->n;
}

const FlyMmaRow *flyMmaRow(const FlyAtomOp *op) {
  for (const FlyMmaRow *row = flyMmaRows; row != flyMmaRows + flyMmaRowCount; ++row)
    if (row->m == op->extents[0] && takesN(row, op->extents[1]) && row->k == op->extents[2] &&
        takesTypes(row, op))
      return row;
  return NULL;
}

static bool checkFma(FlyAlgebra *alg, const FlyAtomOp *op) {
  for (int i = 0; i < 3; ++i)
    if (op->extents[i] != 1 || !flyNumberSame(op->operands[i], op->operands[0]))
      return flyRefuse(alg, "universal_fma must be 1x1x1, with one type throughout");
  return true;
}

bool flyMmaOpCheck(FlyAlgebra *alg, const FlyAtomOp *op) {
  if (op->family == FLY_UNIVERSAL_FMA)
    return checkFma(alg, op);
  if (op->blockSize != 0 && op->blockSize != 16 && op->blockSize != 32)
    return flyRefuse(alg, "blockSize must be 16 or 32");
  if (op->modC && !flyIsFloat(op->operands[0]))
    return flyRefuse(alg, "modC must be 0 for integer inputs");
  if (flyMmaRow(op))
    return !flyIsFloat(op->operands[0]) || !(op->signA || op->signB || op->clamp) ||
           flyRefuse(alg, "signA, signB and clamp must be false for float inputs");
  FlyText sizes = {alg->arena};
  for (const FlyMmaRow *row = flyMmaRows; row != flyMmaRows + flyMmaRowCount; ++row)
    if (takesTypes(row, op))
      flyTextFormat(&sizes, "%s%dx%dx%d", sizes.length ? ", " : "", row->m, row->n, row->k);
  if (sizes.length && op->family == FLY_WGMMA)
    flyTextPut(&sizes, ", or with a smaller multiple of 8 as N");
  return flyRefuse(alg, "there is no %s; %s%s", flyAtomOpText(alg->arena, op),
                   sizes.length ? "for these types the sizes are " : "no size takes these types",
                   flyTextString(&sizes));
}

const char *flyMmaOpName(FlyArena *arena, const FlyAtomOp *op) {
  FlyText name = {arena};
  const FlyNumber *input = op->operands;
  const char *pattern = flyMmaRow(op)->name;
  if (op->blockSize == 16) {
    flyTextPut(&name, "wmma.scale16");
    pattern += strlen("wmma.scale");
  }
  for (const char *mark; (mark = strchr(pattern, '@')); pattern = mark + 1, ++input) {
    flyTextAppend(&name, pattern, (size_t)(mark - pattern));
    flyTextPut(&name, input->kind == FLY_F8E5M2 || input->kind == FLY_F8E5M2FNUZ ? "bf8" : "fp8");
  }
  flyTextPut(&name, pattern);
  return flyTextString(&name);
}

int flyMmaFormatCode(FlyNumber input) {
  static const int codes[FLY_NUMBER_KIND_COUNT] = {[FLY_F8E4M3FN] = 0,
                                                   [FLY_F8E5M2] = 1,
                                                   [FLY_F6E2M3FN] = 2,
                                                   [FLY_F6E3M2FN] = 3,
                                                   [FLY_F4E2M1FN] = 4};
  return codes[input.kind];
}

int64_t flyMmaThreads(const FlyAtomOp *op) {
  if (op->family == FLY_UNIVERSAL_FMA)
    return 1;
  if (op->family == FLY_WGMMA)
    return 128;
  return op->family == FLY_MFMA || op->family == FLY_MFMA_SCALE ? 64 : 32;
}

FlyNumber flyMmaFragment(const FlyAtomOp *op, FlyMmaOperand operand) {
  const int64_t *mnk = op->extents;
  if (operand >= FLY_MMA_C)
    return flyRunOf(op->operands[2], mnk[0] * mnk[1] / flyMmaThreads(op));
  if (op->family == FLY_WGMMA)
    return flyIntNumber(64);
  // On gfx1100 both halves of the wave hold the whole operand.
  int64_t holders = op->family == FLY_GFX11_WMMA ? 16 : flyMmaThreads(op);
  return flyRunOf(op->operands[operand], mnk[operand] * mnk[2] / holders);
}

// How many consecutive k a lane holds before the next group of lanes takes its turn. For unscaled
// instructions k is only a label, as long as A and B agree; these are the labels that FlyDSL uses.
static int64_t runOfK(const FlyAlgebra *alg, const FlyAtomOp *op, FlyNumber fragment) {
  bool scaled = op->family == FLY_MFMA_SCALE || op->family == FLY_WMMA_SCALE;
  bool relabelled = alg->alternative && op->operands[0].bits == op->operands[1].bits &&
                    op->extents[0] == op->extents[1];
  if (scaled && !relabelled)
    return fragment.bits == 8 ? 16 : 32;
  bool gfx1250 = op->family == FLY_GFX1250_WMMA || op->family == FLY_WMMA_SCALE;
  return gfx1250 && fragment.lanes > 8 ? 8 : flyLaneCount(fragment);
}

static const FlyLayout *twoModes(FlyAlgebra *alg, int64_t extent0, int64_t stride0, int64_t extent1,
                                 int64_t stride1) {
  return flyPair(alg, flyConstantLayout(alg, extent0, stride0),
                 flyConstantLayout(alg, extent1, stride1));
}

static const FlyLayout *accumulatorLayout(FlyAlgebra *alg, const FlyAtomOp *op) {
  int64_t m = op->extents[0], n = op->extents[1], groups = flyMmaThreads(op) / n;
  if (op->family == FLY_GFX11_WMMA)
    return flyPair(alg, twoModes(alg, n, m, groups, 1), flyConstantLayout(alg, 8, 2));
  int64_t run = flyMmaThreads(op) == 64 ? 4 : 8, runs = m / (run * groups);
  const FlyLayout *values = twoModes(alg, run, 1, runs, run * groups);
  return flyPair(alg, twoModes(alg, n, m, groups, run),
                 run == 8 && runs == 1 ? values->modes[0] : values);
}

// Every operand is made of 8x8 blocks, in which four lanes share a row and each holds two
// neighbours. A lane's blocks go down the rows first, and a warp takes 16 rows.
static const FlyLayout *nvidiaLayout(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand operand) {
  int64_t rows = op->extents[operand == FLY_MMA_B],
          columns = op->extents[operand >= FLY_MMA_C ? 1 : 2];
  FlyModes values = {0};
  FLY_PUSH(alg->arena, values, flyConstantLayout(alg, 2, rows));
  if (rows > 8)
    FLY_PUSH(alg->arena, values, flyConstantLayout(alg, 2, 8));
  if (columns > 8)
    FLY_PUSH(alg->arena, values, flyConstantLayout(alg, columns / 8, 8 * rows));
  FlyModes threads = {0};
  flyPushModes(alg, &threads, twoModes(alg, 4, 2 * rows, 8, 1), 0);
  if (rows > 16)
    FLY_PUSH(alg->arena, threads, flyConstantLayout(alg, rows / 16, 16));
  return flyPair(alg, flyTuple(alg, threads), flyTuple(alg, values));
}

const FlyLayout *flyMmaLayout(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand operand) {
  // A wgmma's inputs stay in shared memory, where every thread names all of them.
  if (op->family == FLY_WGMMA && operand < FLY_MMA_C)
    return flyPair(alg, flyConstantLayout(alg, flyMmaThreads(op), 0),
                   twoModes(alg, op->extents[operand], 1, op->extents[2], op->extents[operand]));
  if (op->family == FLY_MMA_SYNC || op->family == FLY_WGMMA)
    return nvidiaLayout(alg, op, operand);
  if (op->family == FLY_UNIVERSAL_FMA)
    return twoModes(alg, 1, 1, 1, 1);
  if (operand >= FLY_MMA_C)
    return accumulatorLayout(alg, op);

  // A 32-row operand on 16 lanes a group is two 16-row operands, one after the other.
  int64_t rows = op->extents[operand], lanes = op->extents[1], groups = flyMmaThreads(op) / lanes;
  int64_t run = runOfK(alg, op, flyMmaFragment(op, operand));
  bool repeated = op->family == FLY_GFX11_WMMA;
  FlyModes values = {0};
  FLY_PUSH(alg->arena, values, flyConstantLayout(alg, run, rows));
  if (run * groups < op->extents[2])
    FLY_PUSH(alg->arena, values,
             flyConstantLayout(alg, op->extents[2] / (run * groups), rows * run * groups));
  if (rows > lanes)
    FLY_PUSH(alg->arena, values, flyConstantLayout(alg, rows / lanes, lanes));
  return flyPair(alg, twoModes(alg, lanes, 1, groups, repeated ? 0 : rows * run),
                 flyTupleOrMode(alg, values));
}
