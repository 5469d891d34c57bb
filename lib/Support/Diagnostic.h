// Located messages from the parts of Fly that work below MLIR.

#ifndef FLY_SUPPORT_DIAGNOSTIC_H
#define FLY_SUPPORT_DIAGNOSTIC_H

#include "Support/Text.h"

// A note belongs to the error or warning before it.
typedef enum FlySeverity { FLY_ERROR, FLY_WARNING, FLY_NOTE } FlySeverity;

// `file` is null where the place is unknown.
typedef struct FlySourceLocation {
  const char *file;
  unsigned line, column;
} FlySourceLocation;

// The strings given to `handle` last only for the call.
typedef struct FlyDiagnosticSink {
  void (*handle)(void *userData, FlySeverity severity, FlySourceLocation location,
                 const char *message);
  void *userData;
} FlyDiagnosticSink;

FLY_PRINTF(4)
void flyDiagnose(FlyDiagnosticSink sink, FlySeverity severity, FlySourceLocation location,
                 const char *format, ...);

#endif
