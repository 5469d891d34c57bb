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
