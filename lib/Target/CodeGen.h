// From the LLVM IR of one GPU module to an AMD code object. For NVIDIA's chips both the
// assembly and the code object are PTX, which the driver compiles.
//
// Errors take their locations from the module's line tables, where it has them. A function that
// fails has sent at least one error to the sink. Separate LLVM contexts may be used at once.

#ifndef FLY_TARGET_CODEGEN_H
#define FLY_TARGET_CODEGEN_H

#include "Atoms/Chip.h"
#include "Support/Diagnostic.h"

#include <llvm-c/Types.h>
#include <pthread.h>

const char *flyTargetDataLayout(FlyArena *arena, const FlyChip *chip);

// Sets the triple, data layout and chip, links the device functions that the module calls, and
// refuses whatever the back end would abort on or silently miscompile for this chip.
bool flyTargetPrepare(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink);

// Why LLVM or the chip would refuse a call; null if nothing is known against it. `call` is LLVM's
// text, and may first load its operands from `ptr %p`. `intrinsic` is null for inline assembly.
const char *flyTargetCheckCall(FlyArena *arena, const FlyChip *chip, const char *intrinsic,
                               const char *call);

// Optimises a prepared module.
bool flyTargetOptimize(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink);

// Appends the assembly of a module as it is. Generating code changes it, so it serves only once.
bool flyTargetEmitAssembly(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                           FlyText *out);

// Where code is appended; null for what is not wanted.
typedef struct FlyTargetOutputs {
  FlyText *codeObject, *assembly;
} FlyTargetOutputs;

// Optimises a prepared module and generates its code, once for both outputs, and on several threads
// if it has several kernels. The sink hears only from the caller's thread.
bool flyTargetCompile(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                      FlyTargetOutputs outputs);

// The first time for a chip, readies LLVM on another thread. End it before generating code.
typedef struct FlyWarmUp {
  pthread_t thread;
  bool isRunning;
} FlyWarmUp;

FlyWarmUp flyTargetStartWarmUp(const FlyChip *chip);
void flyTargetEndWarmUp(FlyWarmUp warmUp);

#endif
