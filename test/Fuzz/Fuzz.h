// What the fuzzers share.

#ifndef FLY_TEST_FUZZ_H
#define FLY_TEST_FUZZ_H

#include "Check.h"
#include "Dialect/Bridge.h"
#include "Fly/Compile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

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

// Runs the pipeline, and for some inputs LLVM too, which is slower. Gives the first error, if any.
static inline const char *compileSomehow(FlyArena *arena, MlirModule module, size_t size) {
  FlyText error = {arena};
  FlyCompileOptions options =
      flyCompileOptionsCreate(flyGetTargetName((intptr_t)size % flyGetNumTargets()));
  flyCompileOptionsSetFormat(options, size % 16 ? FlyOutputFormatMLIR : FlyOutputFormatCodeObject);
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

// Replaces one number, since changed bytes seldom parse. Wherever the same number stands after the
// same few characters it is replaced too, so that a value keeps one type at all its uses.
static inline size_t mutateNumber(uint8_t *data, size_t size, size_t room, uint64_t seed) {
  static const char *const numbers[] = {"0",
                                        "1",
                                        "1",
                                        "2",
                                        "2",
                                        "3",
                                        "4",
                                        "6",
                                        "8",
                                        "16",
                                        "64",
                                        "-1",
                                        "?",
                                        "?",
                                        "?{div=4}",
                                        "?{i64}",
                                        "*",
                                        "1E0",
                                        "(2,2)",
                                        "(1)",
                                        "65536",
                                        "2147483648",
                                        "4611686018427387904",
                                        "9223372036854775807"};
  size_t start = size ? nextRandom(&seed) % size : 0;
  while (start < size && !(isdigit(data[start]) && start && !isalnum(data[start - 1])))
    ++start;
  if (start == size || nextRandom(&seed) % 4 == 0)
    return LLVMFuzzerMutate(data, size, room);
  size_t end = start, context = nextRandom(&seed) % 12 % start + 1;
  while (end < size && isdigit(data[end]))
    ++end;
  const char *number = numbers[nextRandom(&seed) % FLY_COUNT(numbers)], *text = (const char *)data;
  FlyArena arena = {0};
  FlyText changed = {&arena};
  for (size_t i = 0, length = end - start + context; i < size;) {
    bool matches = i + length <= size && memcmp(text + i, text + start - context, length) == 0;
    flyTextAppend(&changed, text + i, matches ? context : 1);
    flyTextPut(&changed, matches ? number : "");
    i += matches ? length : 1;
  }
  size = changed.length < room ? changed.length : room;
  memcpy(data, flyTextString(&changed), size);
  flyArenaRelease(&arena);
  return size;
}

#endif
