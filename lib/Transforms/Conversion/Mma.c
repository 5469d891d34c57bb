// MMA atom calls, in both forms.

#include "Transforms/Conversion/Conversion.h"

static FlyNumber packedType(const FlyMmaRow *row, FlyNumber fragment) {
  static const unsigned widths[] = {
      [FLY_AS_I16] = 16, [FLY_AS_I32] = 32, [FLY_AS_I64] = 64, [FLY_AS_BYTES] = 32};
  if (!row || row->packing == FLY_AS_ELEMENTS)
    return flyStorageOf(fragment);
  return flyRunOf(flyIntNumber(widths[row->packing]),
                  flyTotalBits(fragment) / widths[row->packing]);
}

static MlirValue multiplyAdd(FlyConversion *c, const FlyAtomOp *op, const MlirValue *abc) {
  FlyBuilder *b = &c->builder;
  FlyNumber type = op->operands[0];
  if (flyIsFloat(type) && type.bits < 16)
    flyRefuse(&c->alg, "there is no arithmetic on %s", flyNumberText(&c->arena, type));
  MlirValue product = flyEmitBinary(b, flyIsFloat(type) ? "llvm.fmul" : "llvm.mul", abc[0], abc[1]);
  return flyEmitBinary(b, flyIsFloat(type) ? "llvm.fadd" : "llvm.add", product, abc[2]);
}

MlirValue flyConvertMmaCall(FlyConversion *c) {
  MlirValue none = {0}, atom = flyOperandAt(c->op, 0), abc[3];
  const FlyAtomOp *op = flyTypeOf(atom)->op;
  if (!flyCheckAtom(c, op))
    return none;
  intptr_t first = mlirOperationGetNumOperands(c->op) - 3;
  for (FlyMmaOperand i = FLY_MMA_A; i <= FLY_MMA_C; ++i)
    abc[i] =
        flyReadOperand(c, flyOperandAt(c->op, first + i),
                       packedType(i == FLY_MMA_C ? NULL : flyMmaRow(op), flyMmaFragment(op, i)),
                       (FlyBufferOptions){0});
  MlirValue result = op->family == FLY_UNIVERSAL_FMA ? multiplyAdd(c, op, abc)
                                                     : c->vendor->multiply(c, atom, op, abc);
  if (first == 1)
    return flyEmitBitcast(&c->builder, result, flyNumberOf(flyResultOf(c->op)));
  flyStore(c, flyPlaceOf(c, flyOperandAt(c->op, 1)), result, (FlyBufferOptions){0});
  return none;
}
