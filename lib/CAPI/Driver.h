// The steps from a module to LLVM IR. Each reports to the module's context when it fails.

#ifndef FLY_CAPI_DRIVER_H
#define FLY_CAPI_DRIVER_H

#include "Atoms/Chip.h"
#include "CAPI/Reporter.h"
#include "Support/Array.h"

#include <llvm-c/Types.h>

typedef struct FlyOptions {
  FlyArena arena;
  const char *target; // may be empty
  FlyOutputFormat format;
  FLY_ARRAY(FlyOutputFormat) addedFormats;
  bool printsIr, times;
} FlyOptions;

// Registers all dialects and their translations to LLVM IR, unless that has been done.
void flyPrepareContext(MlirContext context);
// The chip in the options, or else in the module.
const FlyChip *flyChooseChip(MlirOperation module, const FlyOptions *options);
// Runs the passes that `pipeline` names. `options` may be null.
bool flyRunPipeline(MlirOperation module, const char *pipeline, const FlyOptions *options);
// A verified copy of the module in typed IR. Null on failure.
MlirOperation flySpecializeModule(MlirOperation module, const FlyChip *chip,
                                  const FlyOptions *options);
// Takes such a copy, or null, through the pipeline; the caller destroys it. Null on failure.
MlirOperation flyLowerModule(MlirOperation copy, const FlyChip *chip, const FlyOptions *options);
// LineTables.c. For the llvm.funcs of a lowered module.
bool flyAddLineTables(MlirOperation module);
// All gpu.modules of a lowered module as one LLVM module with line tables, as it is before
// flyTargetPrepare. Null on failure.
LLVMModuleRef flyTranslateModule(MlirOperation lowered, LLVMContextRef context);
// Hands such a module to `use`, for work that needs lines only in its messages. Line tables are
// costly, so it first runs without them, unheard, and runs again only if it had something to say.
typedef bool FlyTranslationUser(void *userData, LLVMModuleRef module, FlyDiagnosticSink sink);
bool flyUseTranslation(MlirOperation lowered, FlyTranslationUser *use, void *userData,
                       FlyDiagnosticSink sink);

#endif
