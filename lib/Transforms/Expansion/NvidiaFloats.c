#include "Transforms/Expansion/NvidiaFloats.h"

bool flyNvidiaConverts(const FlyChip *chip, FlyNumber narrow) {
  return chip && flyIsNvidia(chip) && (narrow.kind == FLY_F8E4M3FN || narrow.kind == FLY_F8E5M2);
}

static const char *pairName(FlyNumber narrow) {
  return narrow.kind == FLY_F8E5M2 ? "e5m2x2" : "e4m3x2";
}

// The instructions take pairs, so an odd element is given twice.
static MlirValue pairAt(FlyBuilder *b, MlirValue x, int64_t first) {
  if (first + 1 < flyLaneCount(flyNumberOf(x)))
    return flyEmitSlice(b, x, first, 2);
  MlirValue last = flyEmitSlice(b, x, first, 1);
  return flyEmitConcat(b, FLY_VALUES(last, last));
}

static MlirValue firstElements(FlyBuilder *b, MlirValue x, FlyNumber type) {
  return flyEmitBitcast(b, flyEmitSlice(b, x, 0, flyLaneCount(type)), type);
}

MlirValue flyEmitNvidiaWiden(FlyBuilder *b, MlirValue narrow) {
  FlyNumber type = flyNumberOf(narrow), half = flyFloatNumber(FLY_F16);
  const char *name = flyFormat(b->arena, "llvm.nvvm.%s.to.f16x2.rn", pairName(type));
  MlirValue codes = flyEmitBitcast(b, narrow, flyStorageOf(type));
  FlyValueList pairs = {0};
  for (int64_t i = 0; i < flyLaneCount(type); i += 2) {
    MlirValue pair = flyEmitBitcast(b, pairAt(b, codes, i), flyIntNumber(16));
    FLY_PUSH(b->arena, pairs,
             flyEmitIntrinsic(b, name, flyNumberType(b, flyVectorOf(half, 2)), FLY_VALUES(pair)));
  }
  MlirValue halves = firstElements(b, flyEmitConcat(b, pairs), flyVectorOf(half, type.lanes));
  return flyEmitConversion(b, "arith.extf", halves,
                           flyNumberType(b, flyVectorOf(flyFloatNumber(FLY_F32), type.lanes)));
}

MlirValue flyEmitWidenPairs(FlyBuilder *b, MlirValue halves) {
  int64_t count = flyNumberOf(halves).lanes;
  MlirValue words = flyEmitBitcast(b, halves, flyVectorOf(flyIntNumber(32), count / 2));
  MlirValue low = flyEmitWithConstant(b, "arith.shli", words, 16);
  MlirValue both =
      flyEmitConcat(b, FLY_VALUES(low, flyEmitWithConstant(b, "arith.andi", words, -0x10000)));
  int64_t *sources = FLY_NEW_ARRAY(b->arena, int64_t, count);
  for (int64_t i = 0; i < count; ++i)
    sources[i] = i / 2 + i % 2 * (count / 2);
  return flyEmitBitcast(b, flyEmitPermute(b, both, sources, count),
                        flyVectorOf(flyFloatNumber(FLY_F32), count));
}

MlirValue flyEmitNvidiaNarrow(FlyBuilder *b, MlirValue wide, FlyNumber type) {
  type = flyVectorOf(type, flyNumberOf(wide).lanes);
  const char *name = flyFormat(b->arena, "llvm.nvvm.ff.to.%s.rn", pairName(type));
  FlyValueList pairs = {0};
  for (int64_t i = 0, count = flyLaneCount(type); i < count; i += 2) {
    MlirValue low = flyEmitSlice(b, wide, i, 1),
              high = i + 1 < count ? flyEmitSlice(b, wide, i + 1, 1) : low;
    FLY_PUSH(b->arena, pairs, flyEmitIntrinsic(b, name, flyIntType(b, 16), FLY_VALUES(high, low)));
  }
  MlirValue codes = flyEmitBitcast(b, flyEmitConcat(b, pairs),
                                   flyVectorOf(flyIntNumber(8), 2 * (int64_t)pairs.count));
  return firstElements(b, codes, type);
}
