// Prints the seconds that Fly's pipeline takes on a module: time-lowering CHIP < FILE
// libFly exports no pass manager for Python to time, and MLIR's own report is too coarse.

#include "Fly/Compile.h"
#include "Fly/Passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void complain(MlirStringRef text, void *userData) {
  (void)userData;
  fwrite(text.data, 1, text.length, stderr);
}

static double timeOnce(MlirPassManager passes, MlirContext context, const char *text) {
  MlirModule module = flyModuleCreateParse(context, mlirStringRefCreateFromCString(text),
                                           mlirStringRefCreateFromCString("input"), NULL, NULL);
  double start = now();
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))))
    exit(1);
  double seconds = now() - start;
  mlirModuleDestroy(module);
  return seconds;
}

static double timeInNewContext(const char *chip, const char *text) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  flyRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerEnableVerifier(passes, false);
  if (mlirLogicalResultIsFailure(
          flyOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                      mlirStringRefCreateFromCString(chip), complain, NULL)))
    exit(1);
  // This loads the dialects, as FlyDSL does when it creates a context.
  timeOnce(passes, context, "module {}");
  double seconds = timeOnce(passes, context, text);
  mlirPassManagerDestroy(passes);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return seconds;
}

int main(int argc, char **argv) {
  char *text = NULL;
  if (argc != 2 || getdelim(&text, &(size_t){0}, '\0', stdin) < 0) {
    fputs("usage: time-lowering CHIP < FILE\n", stderr);
    free(text);
    return 2;
  }
  // The first run only warms the process.
  timeInNewContext(argv[1], text);
  printf("%.6f\n", timeInNewContext(argv[1], text));
  free(text);
  return 0;
}
