// How a gpu.binary with the handler #fly.explicit_module, and its launches, become LLVM IR.
//
// No constructor loads such a module. The host calls two exported functions, which have FlyDSL's
// names, and so learns the module's handle and whether loading worked.

#ifndef FLY_DIALECT_EXPLICITMODULE_H
#define FLY_DIALECT_EXPLICITMODULE_H

#include <llvm-c/Types.h>
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// ExplicitModule.c

bool flyEmbedExplicitModule(MlirOperation binary, LLVMModuleRef host);

typedef struct FlyExplicitLaunch {
  MlirStringRef module, kernel;
  LLVMValueRef sizes[9];         // of the cluster, the grid and the block
  LLVMValueRef ldsBytes, stream; // like the cluster's sizes, null if absent
  LLVMValueRef *arguments;
  unsigned argumentCount;
} FlyExplicitLaunch;

void flyBuildExplicitLaunch(LLVMBuilderRef builder, const FlyExplicitLaunch *launch);

// ExplicitModuleHandler.cpp. Makes MLIR's translation call the two above.
__attribute__((visibility("hidden"))) void flyAttachExplicitModuleHandler(MlirContext context);

#ifdef __cplusplus
}
#endif

#endif
