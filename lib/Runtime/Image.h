// What the simulator loads, and how one image serves both kinds of device: a code object may be
// followed by the bitcode that it was compiled from, which HIP does not see.

#ifndef FLY_RUNTIME_IMAGE_H
#define FLY_RUNTIME_IMAGE_H

#include "Fly/Runtime.h"
#include "Support/Diagnostic.h"

#include <llvm-c/Types.h>

// Appends the module to `image`, which holds a code object or nothing.
void flyImageAppendIr(FlyText *image, LLVMModuleRef module);

// Reads such an image, bitcode or text. `name` is the file that it came from, or empty. Null after
// an error.
LLVMModuleRef flyImageReadIr(LLVMContextRef context, FlyString image, const char *name,
                             FlyDiagnosticSink sink);

#endif
