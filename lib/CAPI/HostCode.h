// The host's side of a module: what can be called, and the object file that does it.

#ifndef FLY_CAPI_HOSTCODE_H
#define FLY_CAPI_HOSTCODE_H

#include "CAPI/Driver.h"
#include "CAPI/Signature.h"

typedef FLY_ARRAY(FlyEntrySignature) FlyEntrySignatures;

// A module on its way to a device or a file.
typedef struct FlyWholeModule {
  FlyEntrySignatures hostFunctions, kernels;
  FlyText image;  // all kernels
  FlyText object; // empty without host functions
  bool loadsExplicitly;
} FlyWholeModule;

typedef enum FlyDestination {
  FLY_FOR_SIMULATOR, // the image is IR
  FLY_FOR_GPU,       // a code object
  FLY_FOR_FILE,      // both
} FlyDestination;

// Takes a module that is not yet prepared. It serves only once.
bool flyBuildImage(LLVMModuleRef kernels, const FlyChip *chip, FlyDestination destination,
                   FlyDiagnosticSink sink, FlyText *image);

// Nothing in the result depends on the module or its context.
bool flyCompileWholeModule(FlyArena *arena, MlirOperation module, const FlyChip *chip,
                           const FlyOptions *options, FlyDestination destination,
                           FlyDiagnosticSink sink, FlyWholeModule *result);

#endif
