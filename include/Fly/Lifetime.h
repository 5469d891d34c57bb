// Contexts and modules, for a binding that loads libFly.so and nothing else: that library exports
// none of MLIR's own functions.

#ifndef FLY_LIFETIME_H
#define FLY_LIFETIME_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A context that starts no threads, so the process may fork while it lives.
MLIR_CAPI_EXPORTED MlirContext flyContextCreate(void);
/// Destroy its modules first.
MLIR_CAPI_EXPORTED void flyContextDestroy(MlirContext context);
MLIR_CAPI_EXPORTED void flyModuleDestroy(MlirModule module);

#ifdef __cplusplus
}
#endif

#endif
