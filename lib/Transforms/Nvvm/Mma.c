// mma.sync.

#include "Transforms/Nvvm/Nvvm.h"

// The intrinsics take f16 in pairs, and bf16 as words.
static FlyNumber registerOf(FlyNumber element) {
  return element.kind == FLY_F16   ? flyVectorOf(element, 2)
         : element.kind == FLY_F32 ? element
                                   : flyIntNumber(32);
}

MlirValue flyNvvmMultiply(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc) {
  (void)atom;
  FlyBuilder *b = &c->builder;
  FlyValueList operands = {0};
  for (int i = 0; i < 3; ++i)
    flyAppendRegisters(b, &operands, abc[i], registerOf(op->operands[i]));
  FlyNumber sum = registerOf(op->operands[2]);
  int64_t count = flyTotalBits(flyNumberOf(abc[2])) / 32;
  MlirValue result =
      flyEmitIntrinsic(b, flyMmaRow(op)->name, flyRegistersType(b, sum, count), operands);
  return flyJoinRegisters(b, result, sum, count);
}
