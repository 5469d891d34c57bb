// The steps behind CodeGen.h. Each lives in the file that its comment names.

#ifndef FLY_TARGET_STEPS_H
#define FLY_TARGET_STEPS_H

#include "Support/Map.h"
#include "Target/CodeGen.h"
#include "Target/Ir.h"

#include <llvm-c/TargetMachine.h>

#define FLY_AMDGPU_TRIPLE "amdgcn-amd-amdhsa"
#define FLY_NVPTX_TRIPLE "nvptx64-nvidia-cuda"

static inline const char *flyTripleOf(const FlyChip *chip) {
  return flyIsNvidia(chip) ? FLY_NVPTX_TRIPLE : FLY_AMDGPU_TRIPLE;
}

// One call of a function of CodeGen.h.
typedef struct FlyTargetJob {
  LLVMModuleRef module;
  const FlyChip *chip; // null for host code
  FlyDiagnosticSink sink;
  FlyArena arena;
  unsigned errors;
  FlyMap verdicts; // of the intrinsic table, by declaration
  struct {
    LLVMDiagnosticHandler handler;
    void *context;
  } displaced;
  // Where each function stood, kept for LLVM's messages once the line tables are gone.
  FLY_ARRAY(struct FlyFunctionPlace {
    const char *name;
    FlySourceLocation location;
  })
  places;
} FlyTargetJob;

// Job.c. Between these two, whatever LLVM reports goes to the job's sink.
void flyTargetBegin(FlyTargetJob *job, LLVMModuleRef module, const FlyChip *chip,
                    FlyDiagnosticSink sink);
// True if there was no error.
bool flyTargetEnd(FlyTargetJob *job);
// `at` is an instruction, a function, or null for the whole module.
FLY_PRINTF(3) void flyTargetError(FlyTargetJob *job, LLVMValueRef at, const char *format, ...);
void flyTargetRunPasses(FlyTargetJob *job, const char *pipeline);
// These drop the line tables. The object is relocatable.
void flyTargetGenerate(FlyTargetJob *job, FlyTargetOutputs outputs);
void flyTargetGenerateWith(FlyTargetJob *job, LLVMTargetMachineRef machine,
                           LLVMCodeGenFileType type, FlyText *out);

// Machine.c
LLVMTargetMachineRef flyTargetBorrowMachine(const FlyChip *chip);
void flyTargetReturnMachine(const FlyChip *chip, LLVMTargetMachineRef machine);

// Parts.c. Runs `step`, which gives a relocatable object, on each part of the module, and joins the
// results. False, with nothing done, if the module is better left whole.
enum { FLY_MAX_PARTS = 8 };
typedef void FlyTargetStep(FlyTargetJob *job, FlyTargetOutputs outputs);
bool flyTargetCompileInParts(FlyTargetJob *job, FlyTargetStep *step, FlyTargetOutputs outputs);

// Link.c. Takes up to FLY_MAX_PARTS objects.
void flyTargetLink(FlyTargetJob *job, const FlyText *objects, size_t count, FlyText *out);

// Prepare.c
// The static LDS of a kernel and its callees, without padding.
uint64_t flyTargetLdsBytes(FlyTargetJob *job, LLVMValueRef kernel);
void flyTargetVerify(FlyTargetJob *job);

// Intrinsics.c
void flyTargetCheckIntrinsics(FlyTargetJob *job);
// Whether the table says that the back end compiles this call.
bool flyTargetKnowsIntrinsic(FlyTargetJob *job, LLVMValueRef call);

// Buffers.c
void flyTargetLegalizeBufferAccesses(FlyTargetJob *job);

// Hazards.c
void flyTargetTrimMatrixOperands(FlyTargetJob *job);
void flyTargetOrderTransfers(FlyTargetJob *job);

// LdsAddresses.c
void flyTargetShortenLdsAddresses(FlyTargetJob *job);

// LinkDevice.c
void flyTargetLinkDeviceLibrary(FlyTargetJob *job);

// Ptx.c
LLVMTargetMachineRef flyTargetCreatePtxMachine(void);
void flyTargetDefineSharedMemory(FlyTargetJob *job);
void flyTargetEmitPtx(FlyTargetJob *job, FlyText *out);

// Predicates.c
void flyTargetPredicateAccesses(FlyTargetJob *job);

// Trial.c. As flyTargetGenerate, but what would abort LLVM is a located error.
void flyTargetGenerateSafely(FlyTargetJob *job, FlyTargetOutputs outputs);

#endif
