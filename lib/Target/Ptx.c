// The back end for NVIDIA's chips. It ends at PTX, which needs nothing of CUDA.

#include "Target/Steps.h"

#include <pthread.h>

enum { PORTABLE_SHARED_BYTES = 48 * 1024 };

static void registerBackEnd(void) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

// PTX 8.0, of CUDA 12.0, is the first with all of Hopper.
LLVMTargetMachineRef flyTargetCreatePtxMachine(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerBackEnd);
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), FLY_NVPTX_TRIPLE, "sm_90a",
                                 "+ptx80", LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                 LLVMCodeModelDefault);
}

// LLVM gives an alloca in the local address space its generic address, which then faults.
static void allocateGenerically(LLVMValueRef allocation) {
  LLVMBuilderRef builder = flyIrBuilderBefore(allocation);
  LLVMValueRef generic = LLVMBuildArrayAlloca(builder, LLVMGetAllocatedType(allocation),
                                              LLVMGetOperand(allocation, 0), "");
  LLVMSetAlignment(generic, LLVMGetAlignment(allocation));
  flyIrReplace(allocation, LLVMBuildAddrSpaceCast(builder, generic, LLVMTypeOf(allocation), ""));
  LLVMDisposeBuilder(builder);
}

static void repairAllocations(FlyTargetJob *job) {
  FlyIrValues instructions = flyIrAllInstructions(&job->arena, job->module);
  FLY_FOR_EACH (at, instructions)
    if (LLVMIsAAllocaInst(*at) && LLVMGetPointerAddressSpace(LLVMTypeOf(*at)))
      allocateGenerically(*at);
}

// In PTX, shared memory that is only declared is the launch's dynamic part, whatever its size.
void flyTargetDefineSharedMemory(FlyTargetJob *job) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(job->module);
  for (LLVMValueRef at = LLVMGetFirstGlobal(job->module); at; at = LLVMGetNextGlobal(at)) {
    LLVMTypeRef type = LLVMGlobalGetValueType(at);
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(at)) == FLY_LDS_ADDRESS_SPACE &&
        LLVMTypeIsSized(type) && LLVMABISizeOfType(layout, type)) {
      LLVMSetInitializer(at, LLVMGetUndef(type));
      LLVMSetLinkage(at, LLVMInternalLinkage);
    }
  }
}

static bool hasLargeSharedMemory(FlyTargetJob *job) {
  uint64_t mostPadding = 0;
  for (LLVMValueRef at = LLVMGetFirstGlobal(job->module); at; at = LLVMGetNextGlobal(at))
    mostPadding += LLVMGetAlignment(at);
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions)
    if (flyIrIsKernel(*function) &&
        flyTargetLdsBytes(job, *function) + mostPadding > PORTABLE_SHARED_BYTES)
      return true;
  return false;
}

// PTX for sm_90 runs on later chips too, so only what needs sm_90a asks for it.
void flyTargetEmitPtx(FlyTargetJob *job, FlyText *out) {
  static const char target[] = ".target sm_90a";
  bool isLarge = hasLargeSharedMemory(job);
  repairAllocations(job);
  flyTargetPredicateAccesses(job);
  FlyText ptx = {&job->arena};
  flyTargetGenerateSafely(job, (FlyTargetOutputs){.assembly = &ptx});
  const char *text = flyTextString(&ptx), *line = strstr(text, target);
  if (line && !isLarge && !strstr(text, "wgmma.") && !strstr(text, "setmaxnreg.")) {
    flyTextAppend(out, text, (size_t)(line - text) + strlen(target) - 1);
    text = line + strlen(target);
  }
  flyTextPut(out, text);
}
