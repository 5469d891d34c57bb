// fly-expand-for-chip: rewrites the ops that MLIR's own lowering cannot take on this chip.

#include "Transforms/Expansion/NarrowFloats.h"
#include "Transforms/Expansion/NvidiaFloats.h"

static FlyNumber elementOf(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return flyNumberOfType(mlirTypeIsAVector(type) ? mlirShapedTypeGetElementType(type) : type);
}

// convert-arith-to-amdgpu takes the two 8-bit formats that the chip converts itself.
static bool needsExpansion(FlyNumber type, const FlyChip *chip) {
  FlyChipSet native = type.kind == FLY_F8E4M3FNUZ || type.kind == FLY_F8E5M2FNUZ ? FLY_GFX942
                      : type.kind == FLY_F8E4M3FN || type.kind == FLY_F8E5M2
                          ? FLY_GFX950 | FLY_GFX12
                          : 0;
  return flyIsFloat(type) && type.bits <= 8 && !(chip && (native & chip->bit));
}

static MlirValue resize(FlyBuilder *b, MlirValue value, FlyNumber to) {
  return flyEmitConversion(b, elementOf(value).bits < to.bits ? "arith.extf" : "arith.truncf",
                           value, flyTypeLike(mlirValueGetType(value), flyNumberType(b, to)));
}

static MlirValue expandConversion(FlyBuilder *b, MlirOperation op, const FlyChip *chip) {
  MlirValue value = flyOperandAt(op, 0);
  FlyNumber from = elementOf(value), to = elementOf(flyResultOf(op));
  unsigned lanes = flyNumberOf(value).lanes;
  if (chip && flyIsNvidia(chip) && from.kind == FLY_BF16 && to.kind == FLY_F32 && lanes &&
      lanes % 2 == 0)
    return flyEmitWidenPairs(b, value);
  bool expandsFrom = needsExpansion(from, chip), expandsTo = needsExpansion(to, chip);
  if ((!expandsFrom && !expandsTo) || !flyIsFloat(from) || !flyIsFloat(to) ||
      flyAttributeOf(op, "roundingmode").ptr)
    return (MlirValue){0};
  value = flyNvidiaConverts(chip, flyNumberOf(value)) ? flyEmitNvidiaWiden(b, value)
          : expandsFrom                               ? flyEmitWidenFloat(b, value, from)
                                                      : resize(b, value, flyFloatNumber(FLY_F32));
  return expandsTo ? flyEmitNarrowFloat(b, value, to) : resize(b, value, to);
}

// The arith op for the attribute #gpu<all_reduce_op NAME>, which has no C accessor.
static const char *combinerOf(FlyArena *arena, MlirOperation op) {
  FlyText text = {arena};
  mlirAttributePrint(flyAttributeOf(op, "op"), flyAppendToText, &text);
  const char *name = strchr(flyTextString(&text), ' ') + 1;
  int length = (int)strcspn(name, ">");
  const char *suffix = length > 3 ? "" : flyIsFloat(elementOf(flyResultOf(op))) ? "f" : "i";
  return flyFormat(arena, "arith.%.*s%s", length, name, suffix);
}

static MlirValue exchange(FlyBuilder *b, MlirValue value, int64_t distance, unsigned waveSize) {
  FlyTypeList types = FLY_LIST(FlyTypeList, MlirType, mlirValueGetType(value), flyIntType(b, 1));
  return flyResultOf(
      flyCreate(b, "gpu.shuffle", types,
                FLY_VALUES(value, flyEmitInt(b, 32, distance), flyEmitInt(b, 32, waveSize)),
                FLY_NAMED({"mode", flyParsedAttr(b, "#gpu<shuffle_mode xor>")}), 0));
}

// A butterfly, which needs every lane of a cluster to be active.
static bool expandReduction(FlyBuilder *b, MlirOperation op, const FlyChip *chip,
                            MlirValue *result) {
  if (!chip)
    return flyOpError(op, "needs a target, for the size of a wave");
  MlirAttribute sizeAttribute = flyAttributeOf(op, "cluster_size");
  MlirAttribute strideAttribute = flyAttributeOf(op, "cluster_stride");
  int64_t size =
      sizeAttribute.ptr ? (uint32_t)mlirIntegerAttrGetValueSInt(sizeAttribute) : chip->waveSize;
  int64_t stride = strideAttribute.ptr ? (uint32_t)mlirIntegerAttrGetValueSInt(strideAttribute) : 1;
  if (size > chip->waveSize / stride)
    return flyOpError(op, "has a cluster that reaches past the %u lanes of a wave on %s",
                      chip->waveSize, chip->name);
  const char *combiner = combinerOf(b->arena, op);
  *result = flyOperandAt(op, 0);
  for (int64_t step = 1; step < size; step *= 2)
    *result =
        flyEmitBinary(b, combiner, *result, exchange(b, *result, step * stride, chip->waveSize));
  return true;
}

// MLIR's folds of vector ops take a scalar constant for a number, and crash if it is none. They
// cannot see into this extraction, which the translation to LLVM folds away.
static void hideConstant(FlyBuilder *b, MlirOperation op) {
  FlyNumber number = flyNumberOf(flyResultOf(op));
  if (number.kind == FLY_NO_NUMBER || number.lanes)
    return;
  flyInsertBefore(b, op);
  MlirValue vector = flyEmit(b, mlirIdentifierStr(mlirOperationGetName(op)).data,
                             flyNumberType(b, flyVectorOf(number, 1)), FLY_NO_VALUES, FLY_NO_NAMED);
  MlirValue first = flyEmitInt(b, 32, 0);
  mlirValueReplaceAllUsesOfWith(flyResultOf(op),
                                flyEmit(b, "llvm.extractelement", mlirValueGetType(flyResultOf(op)),
                                        FLY_VALUES(vector, first), FLY_NO_NAMED));
  mlirOperationDestroy(op);
}

static bool expand(FlyBuilder *b, MlirOperation op, const char *option) {
  static const char *const opaque[] = {"llvm.mlir.undef", "llvm.mlir.poison", "llvm.mlir.zero",
                                       NULL};
  if (flyOpIsOneOf(op, opaque)) {
    hideConstant(b, op);
    return true;
  }
  bool reduces = flyOpIs(op, "gpu.subgroup_reduce");
  if (!reduces && !flyOpIs(op, "arith.extf") && !flyOpIs(op, "arith.truncf"))
    return true;
  const FlyChip *chip;
  MlirValue result = {0};
  flyInsertBefore(b, op);
  if (!flyChipFor(op, option, &chip) || (reduces && !expandReduction(b, op, chip, &result)))
    return false;
  if (!reduces)
    result = expandConversion(b, op, chip);
  if (result.ptr) {
    mlirValueReplaceAllUsesOfWith(flyResultOf(op), result);
    mlirOperationDestroy(op);
  }
  return true;
}

bool flyRunExpandForChip(MlirOperation root, const char *chip) {
  FlyArena arena = {0};
  FlyBuilder b = flyBuilder(&arena, root);
  FlyOpList ops = flyOpsIn(&arena, root);
  bool succeeded = true;
  for (size_t i = 1; i < ops.count && succeeded; ++i)
    succeeded = expand(&b, ops.items[i], chip);
  flyArenaRelease(&arena);
  return succeeded;
}
