// Tries one call of an intrinsic or of inline assembly, in a module of its own.

#include "Target/CodeGen.h"
#include "Target/Steps.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>

static void keepFirst(void *text, FlySeverity severity, FlySourceLocation at, const char *message) {
  (void)at;
  if (severity == FLY_ERROR && !((FlyText *)text)->length)
    flyTextPut(text, message);
}

// LLVM's first line, without its place.
static void keepComplaint(FlyText *problem, const char *complaint) {
  static const char marker[] = "error: ";
  const char *start = strstr(complaint, marker);
  start = start ? start + strlen(marker) : complaint;
  flyTextFormat(problem, "LLVM refuses the call: %.*s", (int)strcspn(start, "\n"), start);
}

static void checkCall(LLVMContextRef context, const FlyChip *chip, const char *call,
                      FlyText *problem) {
  const char *text = flyFormat(problem->arena,
                               "target triple = \"%s\"\n"
                               "define %s_kernel void @trial(ptr %%p) {\n%s\nret void\n}\n",
                               flyTripleOf(chip), flyIsNvidia(chip) ? "ptx" : "amdgpu", call);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true);
  LLVMModuleRef module;
  char *complaint = NULL;
  if (LLVMParseIRInContext2(context, buffer, &module, &complaint) ||
      LLVMVerifyModule(module, LLVMReturnStatusAction, &complaint)) {
    keepComplaint(problem, complaint);
  } else {
    FlyTargetJob job;
    flyTargetBegin(&job, module, chip, (FlyDiagnosticSink){keepFirst, problem});
    flyTargetLegalizeBufferAccesses(&job);
    flyTargetTrimMatrixOperands(&job);
    flyTargetCheckIntrinsics(&job);
    flyTargetEnd(&job);
  }
  LLVMDisposeMessage(complaint);
  LLVMDisposeMemoryBuffer(buffer);
}

const char *flyTargetCheckCall(FlyArena *arena, const FlyChip *chip, const char *intrinsic,
                               const char *call) {
  unsigned id = intrinsic ? flyIrIntrinsicId(intrinsic) : 0;
  if (intrinsic && !id)
    return flyFormat(arena, "LLVM has no intrinsic '%s'", intrinsic);
  LLVMContextRef context = LLVMContextCreate();
  FlyText problem = {arena};
  checkCall(context, chip, call, &problem);
  if (problem.length && id && !LLVMIntrinsicIsOverloaded(id))
    flyTextFormat(&problem, "; its type is %s",
                  flyIrTypeText(arena, LLVMIntrinsicGetType(context, id, NULL, 0)));
  LLVMContextDispose(context);
  return problem.data;
}
