// Operands and results as PTX has them: 32-bit registers, and addresses in shared memory.

#include "Sim/Nvidia/Nvidia.h"

FlySimRows flySimPackedOperands(FlySimDecoder *d, LLVMValueRef call, unsigned first) {
  FlySimRowList rows = {0};
  for (unsigned i = first; i < LLVMGetNumArgOperands(call); ++i)
    flySimAppend(d, &rows, flySimPackedOperand(d, call, i));
  return flySimListRows(rows);
}

FlySimRows flySimUnpackResult(FlySimDecoder *d, LLVMValueRef call, FlySimRows words) {
  FlySimRowList rows = {0};
  FlySimLeaves leaves = flySimLeaves(d, LLVMTypeOf(call));
  unsigned first = 0;
  FLY_FOR_EACH (leaf, leaves) {
    FlySimShape shape = flySimShape(d, leaf->type);
    unsigned count = flySimLimbs(shape.bits * shape.count);
    if (first + count > words.count)
      break;
    flySimAppend(d, &rows, flySimUnpack(d, flySimSlice(words, first, count), shape));
    first += count;
  }
  return flySimListRows(rows);
}

FlySimRows flySimWidenSums(FlySimDecoder *d, FlySimRows words, FlySimNumber number) {
  FlySimRowList sums = {0};
  for (unsigned i = 0; number == FLY_SIM_F16 && i < 2 * words.count; ++i)
    flySimAppend(
        d, &sums,
        flySimConvertFloat(d, FLY_SIM_ROWS(flySimBits(d, words, 16 * i, 16)), number, FLY_SIM_F32));
  return number == FLY_SIM_F16 ? flySimListRows(sums) : words;
}

FlySimRows flySimNarrowSums(FlySimDecoder *d, FlySimRows sums, FlySimNumber number) {
  if (number != FLY_SIM_F16)
    return sums;
  FlySimRowList halves = {0};
  for (unsigned i = 0; i < sums.count; ++i)
    flySimAppend(d, &halves, flySimConvertFloat(d, flySimSlice(sums, i, 1), FLY_SIM_F32, number));
  return flySimPack(d, flySimListRows(halves), (FlySimShape){number, 16, 1, sums.count});
}

FlySimRow flySimSharedOperand(FlySimDecoder *d, LLVMValueRef call, unsigned index) {
  FlySimSpace space = flySimSpaceOf(LLVMGetOperand(call, index));
  FlySimRows pointer = flySimOperand(d, call, index);
  if (space == FLY_SIM_FLAT) {
    FlySimRow slot = flySimBits(d, pointer, FLY_SIM_SLOT_SHIFT, 32);
    flySimEmitCheck(
        d,
        flySimCompare(d, LLVMIntEQ, 32, FLY_SIM_ROWS(slot), flySimInteger(d, FLY_SIM_LDS_SLOT, 32)),
        "this instruction's generic pointer must point to LDS");
  } else if (space != FLY_SIM_LDS && space != FLY_SIM_CLUSTER_LDS) {
    flySimFail(d, "this instruction needs a pointer to LDS, not to address space %d", space);
  }
  return pointer.at[0];
}
