#include "Transforms/Expansion/NarrowFloats.h"

enum { F32_MANTISSA = 23, F32_BIAS = 127, F32_INFINITY = 0x7F800000, F32_NAN = 0x7FC00000 };

typedef enum Specials {
  NO_SPECIALS,
  NAN_AT_TOP,        // the largest magnitude is NaN
  INFINITY_AND_NANS, // as in IEEE 754
  NAN_AS_MINUS_ZERO,
} Specials;

typedef struct Format {
  int mantissa, bias;
  Specials specials;
} Format;

// E8M0 has neither a sign nor subnormals, and is handled apart.
static const Format formats[FLY_NUMBER_KIND_COUNT] = {
    [FLY_F8E4M3FN] = {3, 7, NAN_AT_TOP},
    [FLY_F8E5M2] = {2, 15, INFINITY_AND_NANS},
    [FLY_F8E4M3FNUZ] = {3, 8, NAN_AS_MINUS_ZERO},
    [FLY_F8E5M2FNUZ] = {2, 16, NAN_AS_MINUS_ZERO},
    [FLY_F8E4M3] = {3, 7, INFINITY_AND_NANS},
    [FLY_F8E3M4] = {4, 3, INFINITY_AND_NANS},
    [FLY_F8E4M3B11FNUZ] = {3, 11, NAN_AS_MINUS_ZERO},
    [FLY_F6E2M3FN] = {3, 1, NO_SPECIALS},
    [FLY_F6E3M2FN] = {2, 3, NO_SPECIALS},
    [FLY_F4E2M1FN] = {1, 1, NO_SPECIALS},
};

static MlirValue convert(FlyBuilder *b, const char *name, MlirValue x, FlyNumber element) {
  return flyEmitConversion(b, name, x, flyTypeLike(mlirValueGetType(x), flyNumberType(b, element)));
}

static MlirValue asFloat(FlyBuilder *b, MlirValue bits) {
  return convert(b, "arith.bitcast", bits, flyFloatNumber(FLY_F32));
}

static MlirValue asBits(FlyBuilder *b, MlirValue x) {
  return convert(b, "arith.bitcast", x, flyIntNumber(32));
}

static MlirValue like(FlyBuilder *b, MlirValue x, int64_t constant) {
  return flyEmitConstant(b, mlirValueGetType(x), constant);
}

// `value` where `x` compares so with `bound`, and elsewhere `otherwise`.
static MlirValue where(FlyBuilder *b, MlirValue x, FlyPredicate predicate, int64_t bound,
                       int64_t value, MlirValue otherwise) {
  return flyEmitSelect(b, flyEmitCompare(b, predicate, x, like(b, x, bound)), like(b, x, value),
                       otherwise);
}

static int64_t powerOfTwoBits(int exponent) {
  return (int64_t)(exponent + F32_BIAS) << F32_MANTISSA;
}

static int64_t infinityCode(Format format, int64_t signBit) {
  return signBit - (1 << format.mantissa);
}

MlirValue flyEmitWidenFloat(FlyBuilder *b, MlirValue narrow, FlyNumber type) {
  MlirValue code = convert(
      b, "arith.extui", convert(b, "arith.bitcast", narrow, flyStorageOf(type)), flyIntNumber(32));
  if (type.kind == FLY_F8E8M0FNU) {
    MlirValue bits = flyEmitWithConstant(b, "arith.shli", code, F32_MANTISSA);
    bits = where(b, code, FLY_EQ, 0, 1 << (F32_MANTISSA - 1), bits);
    return asFloat(b, where(b, code, FLY_EQ, 0xFF, F32_NAN, bits));
  }
  // In f32's fields the value is too small by the difference of the biases, subnormal or not.
  Format format = formats[type.kind];
  int64_t signBit = 1 << (type.bits - 1);
  MlirValue magnitude = flyEmitWithConstant(b, "arith.andi", code, signBit - 1);
  MlirValue small = flyEmitWithConstant(b, "arith.shli", magnitude, F32_MANTISSA - format.mantissa);
  MlirValue factor = like(b, code, powerOfTwoBits(F32_BIAS - format.bias));
  MlirValue bits = asBits(b, flyEmitBinary(b, "arith.mulf", asFloat(b, small), asFloat(b, factor)));
  if (format.specials == NAN_AT_TOP)
    bits = where(b, magnitude, FLY_EQ, signBit - 1, F32_NAN, bits);
  if (format.specials == NAN_AS_MINUS_ZERO)
    bits = where(b, code, FLY_EQ, signBit, F32_NAN, bits);
  if (format.specials == INFINITY_AND_NANS) {
    bits = where(b, magnitude, FLY_EQ, infinityCode(format, signBit), F32_INFINITY, bits);
    bits = where(b, magnitude, FLY_UGT, infinityCode(format, signBit), F32_NAN, bits);
  }
  MlirValue sign = flyEmitWithConstant(
      b, "arith.shli", flyEmitBinary(b, "arith.xori", code, magnitude), 32 - type.bits);
  return asFloat(b, flyEmitBinary(b, "arith.ori", bits, sign));
}

// The code of a magnitude, as if the exponent had no upper limit.
static MlirValue roundMagnitude(FlyBuilder *b, MlirValue magnitude, Format format) {
  int dropped = F32_MANTISSA - format.mantissa;
  MlirValue odd = flyEmitWithConstant(b, "arith.andi",
                                      flyEmitWithConstant(b, "arith.shrui", magnitude, dropped), 1);
  MlirValue normal =
      flyEmitWithConstant(b, "arith.addi", flyEmitBinary(b, "arith.addi", magnitude, odd),
                          (1 << (dropped - 1)) - 1 - powerOfTwoBits(-format.bias));
  normal = flyEmitWithConstant(b, "arith.shrui", normal, dropped);

  // Adding a number whose last bit is the subnormal step has the FPU do the rounding.
  MlirValue anchor = like(b, magnitude, powerOfTwoBits(1 - format.bias + dropped));
  MlirValue sum =
      asBits(b, flyEmitBinary(b, "arith.addf", asFloat(b, magnitude), asFloat(b, anchor)));
  MlirValue isSubnormal =
      flyEmitCompare(b, FLY_ULT, magnitude, like(b, magnitude, powerOfTwoBits(1 - format.bias)));
  return flyEmitSelect(b, isSubnormal, flyEmitBinary(b, "arith.subi", sum, anchor), normal);
}

static MlirValue narrowCode(FlyBuilder *b, MlirValue bits, FlyNumber type) {
  MlirValue magnitude = flyEmitWithConstant(b, "arith.andi", bits, INT32_MAX);
  // As in MLIR's own expansion, E8M0 just keeps the exponent.
  if (type.kind == FLY_F8E8M0FNU)
    return flyEmitWithConstant(b, "arith.shrui", magnitude, F32_MANTISSA);
  Format format = formats[type.kind];
  int64_t signBit = 1 << (type.bits - 1);
  int64_t overflow = format.specials == INFINITY_AND_NANS   ? infinityCode(format, signBit)
                     : format.specials == NAN_AS_MINUS_ZERO ? signBit
                                                            : signBit - 1;
  MlirValue code =
      flyEmitWithConstant(b, "arith.minui", roundMagnitude(b, magnitude, format), overflow);
  if (format.specials == INFINITY_AND_NANS)
    code = where(b, magnitude, FLY_UGT, F32_INFINITY, signBit - 1, code);
  MlirValue sign = flyEmitWithConstant(
      b, "arith.shrui", flyEmitBinary(b, "arith.xori", bits, magnitude), 32 - type.bits);
  if (format.specials == NAN_AS_MINUS_ZERO)
    sign = where(b, code, FLY_EQ, 0, 0, sign);
  return flyEmitBinary(b, "arith.ori", code, sign);
}

// LLVM would give a kernel scratch memory to pack a vector of i4, so this does it by shifts.
static MlirValue packNibbles(FlyBuilder *b, MlirValue codes, int64_t dwordCount) {
  MlirValue *dwords = FLY_NEW_ARRAY(b->arena, MlirValue, dwordCount);
  for (int64_t i = 0; i < dwordCount; ++i) {
    dwords[i] = flyEmitSlice(b, codes, 8 * i, 1);
    for (int64_t j = 1; j < 8; ++j) {
      MlirValue code = flyEmitSlice(b, codes, 8 * i + j, 1);
      dwords[i] = flyEmitBinary(b, "arith.ori", dwords[i],
                                flyEmitWithConstant(b, "arith.shli", code, 4 * j));
    }
  }
  return flyEmitConcat(b, (FlyValueList){dwords, (size_t)dwordCount});
}

MlirValue flyEmitNarrowFloat(FlyBuilder *b, MlirValue wide, FlyNumber type) {
  MlirValue code = narrowCode(b, asBits(b, wide), type);
  int64_t count = flyLaneCount(flyNumberOf(wide));
  if (type.bits == 4 && count % 8 == 0)
    return flyEmitBitcast(b, packNibbles(b, code, count / 8), flyVectorOf(type, count));
  return convert(b, "arith.bitcast", convert(b, "arith.trunci", code, flyStorageOf(type)), type);
}
