// What the fuzzers share.

#ifndef FLY_TEST_FUZZ_H
#define FLY_TEST_FUZZ_H

#include "Dialect/Bridge.h"
#include "Fly/Compile.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition, const char *what, const char *detail) {
  if (condition)
    return;
  fprintf(stderr, "%s: %s\n", what, detail);
  abort();
}

// Keeps the first error in a FlyText.
static inline void keepFirstError(MlirDiagnosticSeverity severity, MlirStringRef file,
                                  unsigned line, unsigned column, MlirStringRef message,
                                  void *text) {
  (void)file, (void)line, (void)column;
  if (severity == MlirDiagnosticError && ((FlyText *)text)->length == 0)
    flyTextFormat(text, "error: %.*s", (int)message.length, message.data);
}

// Compiles down to LLVM IR, for a chip that depends on the input. Gives the first error, if any.
static inline const char *compileSomehow(FlyArena *arena, MlirModule module, size_t size) {
  FlyText error = {arena};
  FlyCompileOptions options =
      flyCompileOptionsCreate(flyGetTargetName((intptr_t)size % flyGetNumTargets()));
  flyCompileOptionsSetFormat(options, FlyOutputFormatLLVM);
  FlyCompilation compilation = flyCompilationCreate(module, options, keepFirstError, &error);
  require(flyCompilationIsNull(compilation) == (error.length != 0), "status and errors disagree",
          flyTextString(&error));
  flyCompilationDestroy(compilation);
  flyCompileOptionsDestroy(options);
  return flyTextString(&error);
}

// A context that is replaced now and then, since it keeps every type that it has seen.
static inline MlirContext recentContext(void) {
  static MlirContext context;
  static unsigned uses;
  if (uses++ % 500 == 0) {
    if (context.ptr)
      mlirContextDestroy(context);
    context = mlirContextCreateWithThreading(false);
  }
  return context;
}

#endif
