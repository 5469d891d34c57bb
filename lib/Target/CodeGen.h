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

// Sets the triple, data layout and chip, links the device functions that the module calls, and
// refuses whatever the back end would abort on or silently miscompile for this chip.
bool flyTargetPrepare(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink);

// Why LLVM or the chip would refuse a call; null if nothing is known against it. `call` is LLVM's
// text, and may first load its operands from `ptr %p`. `intrinsic` is null for inline assembly.
const char *flyTargetCheckCall(FlyArena *arena, const FlyChip *chip, const char *intrinsic,
                               const char *call);

// Optimises a prepared module.
bool flyTargetOptimize(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink);

// These two append to `out`. Generating code changes the module, so it serves only once.
bool flyTargetEmitAssembly(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                           FlyText *out);
bool flyTargetEmitCodeObject(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                             FlyText *out);

#endif
