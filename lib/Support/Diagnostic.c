#include "Support/Diagnostic.h"

void flyDiagnose(FlyDiagnosticSink sink, FlySeverity severity, FlySourceLocation location,
                 const char *format, ...) {
  FlyArena arena = {0};
  FlyText message = {&arena};
  FLY_FORMAT_ARGUMENTS(&message, format);
  sink.handle(sink.userData, severity, location, flyTextString(&message));
  flyArenaRelease(&arena);
}
