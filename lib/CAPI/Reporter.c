#include "CAPI/Reporter.h"

#include "Dialect/Bridge.h"

MlirLocation flyFileLocation(FlyArena *arena, MlirLocation location) {
  if (mlirLocationIsAName(location))
    return flyFileLocation(arena, mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location))
    return flyFileLocation(arena, mlirLocationCallSiteGetCallee(location));
  if (mlirLocationIsAFileLineColRange(location))
    return location;
  MlirLocation found = {0};
  unsigned count = mlirLocationIsAFused(location) ? mlirLocationFusedGetNumLocations(location) : 0;
  MlirLocation *parts = FLY_NEW_ARRAY(arena, MlirLocation, count);
  if (count)
    mlirLocationFusedGetLocations(location, parts);
  for (unsigned i = 0; i < count && !found.ptr; ++i)
    found = flyFileLocation(arena, parts[i]);
  return found;
}

static void forward(FlyReporter *reporter, FlyArena *arena, MlirDiagnosticSeverity severity,
                    MlirLocation location, const char *message) {
  MlirLocation place = flyFileLocation(arena, location);
  if (!place.ptr)
    return reporter->callback(severity, flyStringRef(""), 0, 0, flyStringRef(message),
                              reporter->userData);
  reporter->callback(severity, mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(place)),
                     (unsigned)mlirLocationFileLineColRangeGetStartLine(place),
                     (unsigned)mlirLocationFileLineColRangeGetStartColumn(place),
                     flyStringRef(message), reporter->userData);
}

static MlirLogicalResult handleMlir(MlirDiagnostic diagnostic, void *userData) {
  static const char wholeOp[] = "see current operation";
  FlyArena arena = {0};
  FlyText message = {&arena};
  mlirDiagnosticPrint(diagnostic, flyAppendToText, &message);
  MlirLocation location = mlirDiagnosticGetLocation(diagnostic);
  // That note prints an op as it is halfway through lowering, which may be a whole kernel.
  if (strncmp(flyTextString(&message), wholeOp, strlen(wholeOp)) != 0)
    forward(userData, &arena, mlirDiagnosticGetSeverity(diagnostic), location,
            flyTextString(&message));
  for (; mlirLocationIsACallSite(location); location = mlirLocationCallSiteGetCaller(location))
    forward(userData, &arena, MlirDiagnosticNote, mlirLocationCallSiteGetCaller(location),
            "called from");
  flyArenaRelease(&arena);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); ++i)
    handleMlir(mlirDiagnosticGetNote(diagnostic, i), userData);
  return mlirLogicalResultSuccess();
}

static void handleOwn(void *userData, FlySeverity severity, FlySourceLocation at,
                      const char *message) {
  static const MlirDiagnosticSeverity severities[] = {[FLY_ERROR] = MlirDiagnosticError,
                                                      [FLY_WARNING] = MlirDiagnosticWarning,
                                                      [FLY_NOTE] = MlirDiagnosticNote};
  FlyReporter *reporter = userData;
  MlirStringRef file = flyStringRef(at.file ? at.file : "");
  if (reporter->callback)
    return reporter->callback(severities[severity], file, at.line, at.column, flyStringRef(message),
                              reporter->userData);
  MlirLocation location =
      at.file ? mlirLocationFileLineColGet(reporter->context, file, at.line, at.column)
              : mlirLocationUnknownGet(reporter->context);
  (severity == FLY_ERROR ? mlirEmitError : flyShimEmitWarning)(location, message);
}

void flyReporterStart(FlyReporter *reporter, MlirContext context, FlyDiagnosticCallback callback,
                      void *userData) {
  *reporter = (FlyReporter){context, callback, userData, .sink = {handleOwn, reporter}};
  if (callback)
    reporter->handler = mlirContextAttachDiagnosticHandler(context, handleMlir, reporter, NULL);
}

void flyReporterEnd(FlyReporter *reporter) {
  if (reporter->callback)
    mlirContextDetachDiagnosticHandler(reporter->context, reporter->handler);
}
