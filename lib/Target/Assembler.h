// LLVM's assembler as a function, for which it has no C API.

#ifndef FLY_TARGET_ASSEMBLER_H
#define FLY_TARGET_ASSEMBLER_H

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

// A relocatable object, for the caller to dispose of. Null, without a word, if the text is refused.
LLVMMemoryBufferRef flyAssemble(LLVMTargetMachineRef handle, const char *assembly);

#ifdef __cplusplus
}
#endif

#endif
