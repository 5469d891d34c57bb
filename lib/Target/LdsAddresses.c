// An LDS access waits for every pending load to LDS, unless LLVM knows that the two are in
// different variables. It learns that by following a variable's uses, but only through four
// getelementptrs. So a longer chain is started again from its variable, in a form that instruction
// selection undoes.

#include "Target/Steps.h"

enum { LONGEST_CHAIN = 4 };

static bool isOffset(LLVMValueRef pointer) {
  return LLVMIsAGetElementPtrInst(pointer) ||
         (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr);
}

static void shorten(LLVMValueRef offset) {
  LLVMValueRef base = LLVMGetOperand(offset, 0), variable = base;
  int length = 1;
  for (; isOffset(variable); ++length)
    variable = LLVMGetOperand(variable, 0);
  if (length <= LONGEST_CHAIN || !LLVMIsAGlobalVariable(variable) ||
      LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != FLY_LDS_ADDRESS_SPACE)
    return;
  LLVMContextRef context = LLVMGetValueContext(offset);
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  LLVMBuilderRef builder = flyIrBuilderBefore(offset);
  LLVMValueRef bytes = LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, base, word, ""),
                                    LLVMBuildPtrToInt(builder, variable, word, ""), "");
  LLVMSetOperand(offset, 0,
                 LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), variable, &bytes, 1, ""));
  LLVMDisposeBuilder(builder);
}

static bool loadsToLds(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) &&
         flyPatternMatches("llvm.amdgcn.*load.{,to.}lds*", flyIrCalleeName(instruction));
}

void flyTargetShortenLdsAddresses(FlyTargetJob *job) {
  if (!(job->chip->bit & FLY_GFX9))
    return;
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions) {
    FlyIrValues instructions = flyIrInstructions(&job->arena, *function);
    bool matters = false;
    FLY_FOR_EACH (instruction, instructions)
      matters |= loadsToLds(*instruction);
    FLY_FOR_EACH (instruction, instructions)
      if (matters && LLVMIsAGetElementPtrInst(*instruction) &&
          LLVMGetTypeKind(LLVMTypeOf(*instruction)) == LLVMPointerTypeKind)
        shorten(*instruction);
  }
}
