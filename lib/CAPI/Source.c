// Getting modules from source text, and putting them together.

#include "Dialect/Source.h"

#include "CAPI/Driver.h"
#include "Transforms/Specialize/Modules.h"

MlirModule flyModuleCreateParse(MlirContext context, MlirStringRef source, MlirStringRef sourceName,
                                FlyDiagnosticCallback callback, void *userData) {
  FlyReporter reporter;
  flyReporterStart(&reporter, context, callback, userData);
  flyPrepareContext(context);
  MlirModule module = flySourceParse(context, source, sourceName);
  flyReporterEnd(&reporter);
  return module;
}

MlirLogicalResult flyModuleMerge(MlirModule module, MlirModule source,
                                 FlyDiagnosticCallback callback, void *userData) {
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), callback, userData);
  bool merged = flyMergeInput(mlirModuleGetOperation(module), source);
  flyReporterEnd(&reporter);
  return (MlirLogicalResult){merged};
}

MlirLogicalResult flyModuleDefine(MlirModule module, MlirStringRef name, MlirStringRef value,
                                  FlyDiagnosticCallback callback, void *userData) {
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), callback, userData);
  bool defined = flyDefineParameter(mlirModuleGetOperation(module), name, value);
  flyReporterEnd(&reporter);
  return (MlirLogicalResult){defined};
}
