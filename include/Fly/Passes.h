// Fly's passes and its pipeline, for a pass manager of your own.

#ifndef FLY_PASSES_H
#define FLY_PASSES_H

#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Makes `fly-pipeline`, Fly's passes and MLIR's own passes known by name. It may be called any
/// number of times, from any thread.
MLIR_CAPI_EXPORTED void flyRegisterPasses(void);

/// Adds Fly's dialects and MLIR's own, with the extensions that the pipeline needs.
MLIR_CAPI_EXPORTED void flyRegisterDialects(MlirDialectRegistry registry);

/// Appends the pipeline for a chip, such as "gfx942", to a pass manager on `builtin.module`. It
/// lowers each `gpu.module` to the LLVM dialect, with ROCDL or NVVM. On failure the callback gets
/// the reason.
MLIR_CAPI_EXPORTED MlirLogicalResult flyOpPassManagerAddPipeline(MlirOpPassManager passManager,
                                                                 MlirStringRef target,
                                                                 MlirStringCallback callback,
                                                                 void *userData);

#ifdef __cplusplus
}
#endif

#endif
