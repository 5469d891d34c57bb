// From the LLVM IR of one GPU module to an AMD code object.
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

// Optimises a prepared module.
bool flyTargetOptimize(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink);

// These two append to `out`. Generating code changes the module, so it serves only once.
bool flyTargetEmitAssembly(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                           FlyText *out);
bool flyTargetEmitCodeObject(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                             FlyText *out);

#endif
