// mma.sync and wgmma.

#include "Transforms/Nvvm/Nvvm.h"

// The intrinsics take f16 in pairs, and bf16 as words.
static FlyNumber registerOf(FlyNumber element) {
  return element.kind == FLY_F16   ? flyVectorOf(element, 2)
         : element.kind == FLY_F32 ? element
                                   : flyIntNumber(32);
}

// The sums are updated in place, and are not ready until the kernel has waited for them.
static MlirValue multiplyByWarpgroup(FlyBuilder *b, const FlyAtomOp *op, const MlirValue *abc) {
  FlyNumber sum = op->operands[2];
  FlyValueList operands = {0};
  flyAppendRegisters(b, &operands, abc[2], sum);
  int count = (int)operands.count;
  FLY_PUSH(b->arena, operands, abc[0]);
  FLY_PUSH(b->arena, operands, abc[1]);
  FlyText sums = {b->arena}, outputs = {b->arena}, ties = {b->arena};
  for (int i = 0; i < count; ++i) {
    flyTextFormat(&sums, "%s$%d", i ? ", " : "", i);
    flyTextPut(&outputs, "=f,");
    flyTextFormat(&ties, "%d,", i);
  }
  const char *text =
      flyFormat(b->arena,
                "{ .reg .pred p; setp.ne.b32 p, 1, 0; wgmma.mma_async.sync.aligned.m64n%dk16.%s "
                "{%s}, $%d, $%d, p, 1, 1, 0, 0; }",
                (int)op->extents[1], flyMmaRow(op)->name, sums.data, 2 * count, 2 * count + 1);
  MlirValue result =
      flyEmitAssembly(b, text, flyFormat(b->arena, "%s%sl,l,~{memory}", outputs.data, ties.data),
                      flyRegistersType(b, sum, count), operands);
  return flyJoinRegisters(b, result, sum, count);
}

MlirValue flyNvvmMultiply(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc) {
  (void)atom;
  FlyBuilder *b = &c->builder;
  if (op->family == FLY_WGMMA)
    return multiplyByWarpgroup(b, op, abc);
  FlyValueList operands = {0};
  for (int i = 0; i < 3; ++i)
    flyAppendRegisters(b, &operands, abc[i], registerOf(op->operands[i]));
  FlyNumber sum = registerOf(op->operands[2]);
  int64_t count = flyTotalBits(flyNumberOf(abc[2])) / 32;
  MlirValue result =
      flyEmitIntrinsic(b, flyMmaRow(op)->name, flyRegistersType(b, sum, count), operands);
  return flyJoinRegisters(b, result, sum, count);
}
