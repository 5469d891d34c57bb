// Routes the diagnostics of MLIR and of the parts below it to one FlyDiagnosticCallback.

#ifndef FLY_CAPI_REPORTER_H
#define FLY_CAPI_REPORTER_H

#include "Fly/Compile.h"
#include "Support/Diagnostic.h"

// Must not move between its start and its end.
typedef struct FlyReporter {
  MlirContext context;
  FlyDiagnosticCallback callback; // if null, the context's own handlers get everything
  void *userData;
  MlirDiagnosticHandlerID handler;
  FlyDiagnosticSink sink;
} FlyReporter;

void flyReporterStart(FlyReporter *reporter, MlirContext context, FlyDiagnosticCallback callback,
                      void *userData);
void flyReporterEnd(FlyReporter *reporter);

// The innermost place in a file that the location names; null if it names none.
MlirLocation flyFileLocation(FlyArena *arena, MlirLocation location);

#endif
