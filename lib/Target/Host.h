// From the LLVM IR of a module's host code, as MLIR lowers it, to an object file for this machine.

#ifndef FLY_TARGET_HOST_H
#define FLY_TARGET_HOST_H

#include "Support/Diagnostic.h"

#include <llvm-c/Types.h>

// For each entry NAME the object exports `void fly_call_NAME(void **arguments)`.
#define FLY_HOST_ENTRY_PREFIX "fly_call_"
// Of the same type, in place of constructors and destructors, which a JIT does not run.
#define FLY_HOST_CONSTRUCTORS "fly_run_constructors"
#define FLY_HOST_DESTRUCTORS "fly_run_destructors"

typedef struct FlyHostOptions {
  const char *const *entries;
  size_t entryCount;
  bool isForJit;
} FlyHostOptions;

// The object calls the functions of Runtime/HostCalls.h. The module serves only once.
bool flyTargetEmitHostObject(LLVMModuleRef module, FlyHostOptions options, FlyDiagnosticSink sink,
                             FlyText *out);

#endif
