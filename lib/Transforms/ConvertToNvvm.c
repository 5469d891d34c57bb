// convert-fly-to-nvvm: the conversion to LLVM, for NVIDIA's chips.

#include "Transforms/Nvvm/Nvvm.h"

#include <mlir-c/Dialect/LLVM.h>

void flyAppendRegisters(FlyBuilder *b, FlyValueList *list, MlirValue value, FlyNumber part) {
  int64_t count = flyTotalBits(flyNumberOf(value)) / 32;
  value = flyEmitBitcast(b, value, flyRunOf(part.lanes ? flyIntNumber(32) : part, count));
  for (int64_t i = 0; i < count; ++i)
    FLY_PUSH(b->arena, *list, flyEmitBitcast(b, flyEmitSlice(b, value, i, 1), part));
}

MlirType flyRegistersType(FlyBuilder *b, FlyNumber part, int64_t count) {
  MlirType *fields = FLY_NEW_ARRAY(b->arena, MlirType, count);
  for (int64_t i = 0; i < count; ++i)
    fields[i] = flyNumberType(b, part);
  return count == 1 ? fields[0] : mlirLLVMStructTypeLiteralGet(b->context, count, fields, false);
}

MlirValue flyJoinRegisters(FlyBuilder *b, MlirValue result, FlyNumber part, int64_t count) {
  FlyValueList parts = {0};
  for (int64_t i = 0; i < count && count > 1; ++i)
    FLY_PUSH(b->arena, parts, flyEmitExtractField(b, result, flyNumberType(b, part), i));
  return parts.count ? flyEmitConcat(b, parts) : result;
}

// Atoms spell scopes as AMD does. PTX has none narrower than a block.
static const char *scopeNamed(const char *scope) {
  static const char *const names[][2] = {{"agent", "device"},
                                         {"cluster", "cluster"},
                                         {"workgroup", "block"},
                                         {"wavefront", "block"},
                                         {"singlethread", "block"}};
  for (size_t i = 0; i < FLY_COUNT(names); ++i)
    if (strcmp(scope, names[i][0]) == 0)
      return names[i][1];
  return NULL;
}

static MlirValue convertOp(FlyConversion *c, FlyOpCode code) {
  if (code == FLY_OP_MAKE_TMA_ATOM)
    return flyMakeTmaAtom(c);
  flyRefuse(&c->alg, "exists only on AMD's chips");
  return (MlirValue){0};
}

bool flyRunConvertToNvvm(MlirOperation root, const char *chip) {
  static const FlyVendor nvidia = {"NVVM",
                                   FLY_NVIDIA,
                                   flyNvvmResourceType,
                                   flyNvvmMakeResource,
                                   flyNvvmAccessBuffer,
                                   scopeNamed,
                                   flyNvvmCopy,
                                   flyNvvmMultiply,
                                   convertOp};
  return flyConvertFor(&nvidia, root, chip);
}
