// LLVM's first compile for a chip maps its code and fills its tables, which takes as long as a
// small kernel does. Another processor can do that while MLIR is still at work.

#include "Support/System.h"
#include "Target/Steps.h"

#include <stdatomic.h>

static void ignore(void *userData, FlySeverity severity, FlySourceLocation at, const char *text) {
  (void)userData, (void)severity, (void)at, (void)text;
}

static void *compileEmptyKernel(void *chip) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
  LLVMValueRef kernel = LLVMAddFunction(module, "empty", type);
  LLVMSetFunctionCallConv(kernel, LLVMAMDGPUKERNELCallConv);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, (FlyDiagnosticSink){ignore});
  if (flyTargetPrepare(module, chip, job.sink) && flyTargetOptimize(module, chip, job.sink))
    flyTargetGenerate(&job, (FlyTargetOutputs){&(FlyText){&job.arena}});
  flyTargetEnd(&job);
  LLVMContextDispose(context);
  return NULL;
}

FlyWarmUp flyTargetStartWarmUp(const FlyChip *chip) {
  static atomic_bool hasStarted[FLY_CHIP_COUNT];
  FlyWarmUp warmUp = {0};
  if (!flyIsNvidia(chip) && !atomic_exchange(&hasStarted[chip - flyChips], true) &&
      flyProcessorCount() > 1)
    warmUp.isRunning = !pthread_create(&warmUp.thread, NULL, compileEmptyKernel, (void *)chip);
  return warmUp;
}

void flyTargetEndWarmUp(FlyWarmUp warmUp) {
  if (warmUp.isRunning)
    pthread_join(warmUp.thread, NULL);
}
