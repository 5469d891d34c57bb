// What a host does with Fly, from text to results, for the tests that do it many times over.

#ifndef FLY_TEST_EMBEDDING_HOST_H
#define FLY_TEST_EMBEDDING_HOST_H

#include <Fly/Program.h>

#include <stdio.h>
#include <stdlib.h>

#define TEXT mlirStringRefCreateFromCString

static const char genericKernel[] = "fly.import \"norm/rmsnorm.mlir\"";

// Each fails at another stage.
static const struct {
  const char *source, *message;
} mistakes[] = {
    {"func.func @f(%l: !fly.layout<(2,3):1>) { return }", "(2,3)"},
    {"func.func @f(%l: !fly.layout<6:1>) {"
     "  %s = fly.size(%l) : (!fly.layout<6:1>) -> !fly.int_tuple<7>  return }",
     "yields !fly.int_tuple<6>"},
    {"gpu.module @m { gpu.func @k(%a: !fly.memref<f32, global, 1:1>, %b: !fly.memref<f32, shared, "
     "1:1>)"
     "kernel { %c = fly.make_copy_atom {valBits = 32 : i32} : !fly.copy_atom<"
     "!fly_rocdl.cdna4.global_load_async_lds<32>, 32>  fly.copy_atom_call(%c, %a, %b) : ("
     "!fly.copy_atom<!fly_rocdl.cdna4.global_load_async_lds<32>, 32>, !fly.memref<f32, global, "
     "1:1>,"
     "!fly.memref<f32, shared, 1:1>) -> ()  gpu.return } }",
     "does not exist on gfx942"},
    {"fly.import \"common/wave.mlir\"  fly.entry @e() { fly.assert 1 > 2, \"too small\" }",
     "too small"},
    {"gpu.module @m { gpu.func @k() kernel {"
     "  llvm.inline_asm has_side_effects \"v_nonsense\", \"\" : () -> ()  gpu.return } }",
     "invalid instruction"},
};
enum { MISTAKES = sizeof mistakes / sizeof *mistakes };

typedef struct Outcome {
  uint64_t hash; // of the code object; 0 if there is none
  char error[512];
} Outcome;

static void keepFirstError(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                           unsigned column, MlirStringRef message, void *userData) {
  (void)file, (void)line, (void)column;
  Outcome *outcome = userData;
  if (severity == MlirDiagnosticError && !*outcome->error)
    snprintf(outcome->error, sizeof outcome->error, "%.*s", (int)message.length, message.data);
}

static Outcome compile(MlirContext context, const char *source, const char *chip) {
  Outcome outcome = {0};
  MlirModule module =
      flyModuleCreateParse(context, TEXT(source), TEXT("input"), keepFirstError, &outcome);
  if (mlirModuleIsNull(module))
    return outcome;
  FlyCompileOptions options = flyCompileOptionsCreate(TEXT(chip));
  FlyCompilation object = flyCompilationCreate(module, options, keepFirstError, &outcome);
  if (!flyCompilationIsNull(object)) {
    MlirStringRef bytes = flyCompilationGetBytes(object);
    for (size_t i = 0; i < bytes.length; ++i)
      outcome.hash = (outcome.hash ^ (unsigned char)bytes.data[i]) * 0x100000001B3u;
    flyCompilationDestroy(object);
  }
  flyCompileOptionsDestroy(options);
  mlirModuleDestroy(module);
  return outcome;
}

static bool failsAsItShould(MlirContext context, size_t mistake) {
  Outcome outcome = compile(context, mistakes[mistake].source, "gfx942");
  bool right = !outcome.hash && strstr(outcome.error, mistakes[mistake].message);
  if (!right)
    fprintf(stderr, "expected '%s', got '%s'\n", mistakes[mistake].message, outcome.error);
  return right;
}

// Whether the host function of examples/saxpy.mlir gives y + a * x in the simulator.
static bool saxpyWorks(MlirContext context, const char *source, const char *chip, float a) {
  enum { LENGTH = 700 };
  float x[LENGTH], y[LENGTH];
  for (int i = 0; i < LENGTH; ++i)
    x[i] = (float)i, y[i] = 1;
  MlirModule module = flyModuleCreateParse(context, TEXT(source), TEXT("input"), NULL, NULL);
  FlyDevice device = flyDeviceCreateSimulator(flyStringFromCString(chip), (FlyMessageHandler){0});
  FlyProgram program = flyProgramCreate(device, module, (FlyCompileOptions){0});
  const int64_t shape[] = {LENGTH};
  FlyString f32 = flyStringFromCString("f32");
  const FlyArgument arguments[] = {
      {FlyArgumentFloat, .real = a},
      {FlyArgumentTensor, .tensor = {flySimulatorBorrow(device, x, sizeof x), f32, 1, shape}},
      {FlyArgumentTensor, .tensor = {flySimulatorBorrow(device, y, sizeof y), f32, 1, shape}}};
  bool right = !flyProgramIsNull(program) &&
               flyEntryCallHostFunction(flyProgramFindHostFunction(program, (FlyString){0}),
                                        arguments, 3, flyStreamGetDefault());
  for (int i = 0; i < LENGTH; ++i)
    right &= y[i] == 1 + a * (float)i;
  flyDeviceFree(device, arguments[1].tensor.address);
  flyDeviceFree(device, arguments[2].tensor.address);
  flyProgramDestroy(program);
  flyDeviceDestroy(device);
  mlirModuleDestroy(module);
  return right;
}

// The caller frees it.
static char *readText(const char *path) {
  FILE *file = fopen(path, "r");
  char *text = NULL;
  if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0) {
    perror(path);
    exit(1);
  }
  fclose(file);
  return text;
}

#endif
