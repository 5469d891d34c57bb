#include "Support/Diagnostic.h"

void flyDiagnose(FlyDiagnosticSink sink, FlySeverity severity, FlySourceLocation location,
                 const char *format, ...) {
  FlyArena arena = {0};
  FlyText message = {&arena};
  va_list arguments;
  va_start(arguments, format);
  flyTextFormatList(&message, format, arguments);
  va_end(arguments);
  sink.handle(sink.userData, severity, location, flyTextString(&message));
  flyArenaRelease(&arena);
}
