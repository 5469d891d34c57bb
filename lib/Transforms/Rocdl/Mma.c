// MFMA and WMMA.

#include "Transforms/Rocdl/Rocdl.h"

// Two words of nibbles become four of bytes and four of zeros. That reorders k, alike for A and B.
static MlirValue widenNibbles(FlyBuilder *b, MlirValue words, bool isSigned) {
  MlirValue halves[] = {words, flyEmitWithConstant(b, "arith.shrui", words, 4)};
  for (size_t i = 0; i < 2; ++i) {
    halves[i] = flyEmitWithConstant(b, "arith.andi", halves[i], 0x0F0F0F0F);
    if (!isSigned)
      continue;
    // 8 * 0x1E is 0xF0, so each sign bit fills its own high nibble.
    MlirValue signs = flyEmitWithConstant(b, "arith.andi", halves[i], 0x08080808);
    halves[i] =
        flyEmitBinary(b, "arith.ori", halves[i], flyEmitWithConstant(b, "arith.muli", signs, 0x1E));
  }
  MlirValue zeros = flyEmitConstant(b, mlirValueGetType(words), 0);
  return flyEmitConcat(b, FLY_VALUES(halves[0], halves[1], zeros, zeros));
}

static bool isConstant(FlyConversion *c, MlirValue value, int64_t constant) {
  FlyKnown known = flyKnownOf(&c->known, value);
  return known.isConstant &&
         known.bits == ((uint64_t)constant & flyAllBits(flyNumberOf(value).bits));
}

// A scale byte of 0 means 2^-127. But LLVM turns an MFMA whose scales are both the constant 0 into
// the shorter unscaled one, and FlyDSL's users rely on that. So two such zeros mean "no scale"
// here, on both chips, and "no scale" is passed in the form that each chip is sure to take.
static void readScales(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *scales) {
  scales[0] = flyAtomField(c, atom, "scale_a");
  scales[1] = flyAtomField(c, atom, "scale_b");
  bool zeros = isConstant(c, scales[0], 0) && isConstant(c, scales[1], 0);
  if (zeros)
    flyShimEmitWarning(c->builder.location,
                       "two constant scales of 0 are taken as no scale, though a "
                       "scale byte of 0 means 2^-127; 0x7F means 1");
  if (zeros ||
      (isConstant(c, scales[0], FLY_UNIT_SCALES) && isConstant(c, scales[1], FLY_UNIT_SCALES)))
    scales[0] = scales[1] = flyEmitConstant(&c->builder, mlirValueGetType(scales[0]),
                                            op->family == FLY_MFMA_SCALE ? 0 : FLY_UNIT_SCALES);
}

static MlirValue scaledMfma(FlyBuilder *b, const FlyAtomOp *op, const char *name,
                            const MlirValue *abc, const MlirValue *scales) {
  return flyCallRocdl(b, name, mlirValueGetType(abc[2]),
                      FLY_VALUES(abc[0], abc[1], abc[2],
                                 flyEmitInt(b, 32, flyMmaFormatCode(op->operands[0])),
                                 flyEmitInt(b, 32, flyMmaFormatCode(op->operands[1])),
                                 flyEmitInt(b, 32, op->opselA), scales[0],
                                 flyEmitInt(b, 32, op->opselB), scales[1]),
                      FLY_NO_NAMED);
}

static MlirValue scaledWmma(FlyBuilder *b, const FlyAtomOp *op, const char *name,
                            const MlirValue *abc, const MlirValue *scales) {
  FlyNamedList attributes = FLY_NAMED(
      {"scaleAType", flyIntAttr(b, 32, op->opselA)}, {"scaleBType", flyIntAttr(b, 32, op->opselB)},
      {"modC", flyIntAttr(b, 16, (int16_t)op->modC)},
      {"reuseA", mlirBoolAttrGet(b->context, op->reuseA)},
      {"reuseB", mlirBoolAttrGet(b->context, op->reuseB)},
      {"fmtA", flyIntAttr(b, 32, flyMmaFormatCode(op->operands[0]))},
      {"fmtB", flyIntAttr(b, 32, flyMmaFormatCode(op->operands[1]))});
  // The 32-row form takes only fp4, and so has no formats.
  if (op->extents[0] == 32)
    attributes.count -= 2;
  return flyCallRocdl(b, name, mlirValueGetType(abc[2]),
                      FLY_VALUES(abc[0], abc[1], abc[2], scales[0], scales[1]), attributes);
}

MlirValue flyRocdlMultiply(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc) {
  FlyBuilder *b = &c->builder;
  const char *name = flyMmaOpName(&c->arena, op);
  MlirType type = mlirValueGetType(abc[2]);
  if (op->family == FLY_MFMA) {
    MlirValue zero = flyEmitInt(b, 32, 0);
    return flyCallRocdl(b, name, type, FLY_VALUES(abc[0], abc[1], abc[2], zero, zero, zero),
                        FLY_NO_NAMED);
  }
  if (flyFieldCount(op)) {
    MlirValue scales[2];
    readScales(c, atom, op, scales);
    return (op->family == FLY_MFMA_SCALE ? scaledMfma : scaledWmma)(b, op, name, abc, scales);
  }
  if (flyMmaRow(op)->packing == FLY_AS_BYTES) {
    abc[0] = widenNibbles(b, abc[0], op->signA);
    abc[1] = widenNibbles(b, abc[1], op->signB);
  }
  FlyNamedList signs = FLY_NAMED({"signA", mlirBoolAttrGet(b->context, op->signA)},
                                 {"signB", mlirBoolAttrGet(b->context, op->signB)},
                                 {"clamp", mlirBoolAttrGet(b->context, op->clamp)});
  FlyNamedList modifier =
      FLY_NAMED({"modC", op->modC ? flyIntAttr(b, 16, op->modC) : mlirAttributeGetNull()});
  return flyCallRocdl(b, name, type, (FlyValueList){abc, 3},
                      flyIsFloat(op->operands[0]) ? modifier : signs);
}
