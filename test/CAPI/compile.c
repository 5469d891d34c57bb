// RUN: test-capi-compile
// RUN: test-capi-compile-static

// Building ops with inferred types, running the pipeline, and compiling, as a host would.

#include "Fly/Compile.h"
#include "Check.h"
#include "Fly/Dialects.h"
#include "Fly/Passes.h"

#include <mlir-c/BuiltinAttributes.h>

static const char source[] =
    "gpu.module @kernels {\n"
    "  gpu.func @fill(%tile: !fly.tile<4>, %flag: i8, %v: f32,\n"
    "                 %t: !fly.memref<f32, global, (?,?):(?{i64},1)>, %n: i16) kernel {\n"
    "    %at = fly.static : !fly.int_tuple<(1,2)>\n"
    "    fly.memref.store(%v, %t, %at)\n"
    "        : (f32, !fly.memref<f32, global, (?,?):(?{i64},1)>, !fly.int_tuple<(1,2)>) -> ()\n"
    "    %lds = fly.make_ptr() {dictAttrs = {allocBytes = 100000, allocAlign = 4}}\n"
    "        : () -> !fly.ptr<i8, shared>\n"
    "    %raw = fly.to_llvm_ptr(%lds) {llvm_address_space = 3 : i32}\n"
    "        : (!fly.ptr<i8, shared>) -> !llvm.ptr<3>\n"
    "    llvm.store volatile %flag, %raw : i8, !llvm.ptr<3>\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

typedef struct Log {
  char text[1 << 14];
} Log;

static MlirStringRef str(const char *text) { return mlirStringRefCreateFromCString(text); }

static void append(MlirStringRef text, void *userData) {
  Log *log = userData;
  size_t used = strlen(log->text);
  snprintf(log->text + used, sizeof log->text - used, "%.*s", (int)text.length, text.data);
}

static void record(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                   unsigned column, MlirStringRef message, void *log) {
  char place[64];
  snprintf(place, sizeof place, ":%u:%u: %s: ", line, column,
           severity == MlirDiagnosticError ? "error" : "other");
  append(file, log);
  append(str(place), log);
  append(message, log);
}

static MlirLogicalResult recordInContext(MlirDiagnostic diagnostic, void *log) {
  mlirDiagnosticPrint(diagnostic, append, log);
  return mlirLogicalResultSuccess();
}

static FlyCompilation compile(MlirModule module, const char *target, FlyOutputFormat format,
                              FlyDiagnosticCallback callback, Log *log) {
  FlyCompileOptions options = flyCompileOptionsCreate(str(target));
  flyCompileOptionsSetFormat(options, format);
  log->text[0] = '\0';
  FlyCompilation compilation = flyCompilationCreate(module, options, callback, log);
  flyCompileOptionsDestroy(options);
  return compilation;
}

static void testErrorsLeaveTheContextUsable(MlirModule module) {
  static const struct {
    const char *target;
    int format;
    const char *message;
  } cases[] = {{"gfx942", FlyOutputFormatCodeObject, "fill.mlir:2:"},
               {"gfx90a", FlyOutputFormatCodeObject, "error: unknown target 'gfx90a'"},
               {"", FlyOutputFormatCodeObject, "error: no target is given"},
               {"gfx950", 7, "cannot be compiled to the unknown format 7"}};
  Log log;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    CHECK(flyCompilationIsNull(
              compile(module, cases[i].target, (FlyOutputFormat)cases[i].format, record, &log)) &&
              strstr(log.text, cases[i].message),
          "%s", log.text);

  MlirContext context = mlirModuleGetContext(module);
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(context, recordInContext, &log, NULL);
  CHECK(flyCompilationIsNull(compile(module, "gfx942", FlyOutputFormatCodeObject, NULL, &log)) &&
            strstr(log.text, "100000"),
        "%s", log.text);
  mlirContextDetachDiagnosticHandler(context, handler);

  log.text[0] = '\0';
  MlirModule bad =
      flyModuleCreateParse(context, str("\n!t = !fly.layout<4>"), str("bad.mlir"), record, &log);
  CHECK(mlirModuleIsNull(bad) && strstr(log.text, "bad.mlir:2:19: error: expected ':'"), "%s",
        log.text);
}

static void testCodeObjectAndArguments(MlirModule module) {
  static const FlyKernelArgument expected[] = {{0, 1, 1, false, 1},
                                               {4, 4, 4, false, 2},
                                               {8, 8, 8, true, 3},
                                               {16, 16, 1, false, 3},
                                               {32, 2, 2, false, 4}};
  Log log;
  FlyCompilation object = compile(module, "gfx950", FlyOutputFormatCodeObject, record, &log);
  FlyCompilation assembly = compile(module, "gfx950", FlyOutputFormatAssembly, record, &log);
  CHECK(!flyCompilationIsNull(object) && !flyCompilationIsNull(assembly) && !*log.text, "%s",
        log.text);
  MlirStringRef bytes = flyCompilationGetBytes(object);
  CHECK(bytes.length > 1000 && memcmp(bytes.data, "\177ELF", 4) == 0, "%zu bytes", bytes.length);

  FlyKernel kernel = flyCompilationGetKernel(object, 0);
  CHECK(flyCompilationGetNumKernels(object) == 1 &&
            mlirStringRefEqual(flyKernelGetName(kernel), str("fill")) &&
            flyKernelGetNumArguments(kernel) == 5,
        "kernel");
  for (intptr_t i = 0; i < 5; ++i) {
    FlyKernelArgument a = flyKernelGetArgument(kernel, i), e = expected[i];
    CHECK(a.offset == e.offset && a.size == e.size && a.alignment == e.alignment &&
              a.isPointer == e.isPointer && a.source == e.source,
          "argument %d", (int)i);
    char metadata[80];
    snprintf(metadata, sizeof metadata, ".offset:         %zu\n        .size:           %zu\n",
             a.offset, a.size);
    CHECK(strstr(flyCompilationGetBytes(assembly).data, metadata), "LLVM disagrees on %d", (int)i);
  }
  flyCompilationDestroy(object);
  flyCompilationDestroy(assembly);
}

static void testSeveralOutputsAreThoseOfSeveralCompilations(MlirModule module) {
  Log log = {""};
  FlyCompileOptions options = flyCompileOptionsCreate(str("gfx950"));
  for (int format = FlyOutputFormatAssembly; format <= FlyOutputFormatReportJSON; ++format)
    flyCompileOptionsAddFormat(options, format);
  FlyCompilation all = flyCompilationCreate(module, options, record, &log);
  for (int format = 0; format <= FlyOutputFormatReportJSON; ++format) {
    FlyCompilation one = compile(module, "gfx950", format, record, &log);
    CHECK(mlirStringRefEqual(flyCompilationGetOutput(all, format), flyCompilationGetBytes(one)) &&
              !flyCompilationGetOutput(one, format ^ 1).length &&
              !flyCompilationGetOutput(one, (FlyOutputFormat)7).length,
          "format %d", format);
    flyCompilationDestroy(one);
  }
  flyCompilationDestroy(all);
  flyCompileOptionsAddFormat(options, (FlyOutputFormat)7);
  CHECK(flyCompilationIsNull(flyCompilationCreate(module, options, record, &log)) &&
            strstr(log.text, "the unknown format 7"),
        "%s", log.text);
  flyCompileOptionsDestroy(options);
}

static void testOwnPassManager(MlirModule module) {
  Log log = {""};
  MlirPassManager passes = mlirPassManagerCreate(mlirModuleGetContext(module));
  MlirOpPassManager top = mlirPassManagerGetAsOpPassManager(passes);
  CHECK(mlirLogicalResultIsFailure(flyOpPassManagerAddPipeline(top, str("sm_1"), append, &log)) &&
            strstr(log.text, "unknown target"),
        "%s", log.text);
  flyRegisterPasses();
  CHECK(mlirLogicalResultIsSuccess(
            mlirOpPassManagerAddPipeline(top, str("fly-canonicalize"), append, &log)) &&
            mlirLogicalResultIsSuccess(flyOpPassManagerAddPipeline(
                top, flyGetTargetName(flyGetNumTargets() - 1), append, &log)) &&
            mlirLogicalResultIsSuccess(
                mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))),
        "%s", log.text);
  mlirOperationPrint(mlirModuleGetOperation(module), append, &log);
  CHECK(strstr(log.text, "llvm.func @fill") && !strstr(log.text, "fly."), "%s", log.text);
  mlirPassManagerDestroy(passes);
}

static void testInferredOps(MlirContext context) {
  MlirLocation at = mlirLocationUnknownGet(context);
  MlirType layout = mlirTypeParseGet(context, str("!fly.layout<(2,3,?):(1,2,6)>"));
  MlirBlock block = mlirBlockCreate(1, &layout, &at);
  for (int32_t mode = 2; mode <= 3; ++mode) {
    Log log = {""};
    MlirDiagnosticHandlerID handler =
        mlirContextAttachDiagnosticHandler(context, recordInContext, &log, NULL);
    MlirOperationState state = mlirOperationStateGet(str("fly.get"), at);
    MlirNamedAttribute path = {mlirIdentifierGet(context, str("mode")),
                               mlirDenseI32ArrayGet(context, 1, &mode)};
    mlirOperationStateAddOperands(&state, 1, (MlirValue[]){mlirBlockGetArgument(block, 0)});
    mlirOperationStateAddAttributes(&state, 1, &path);
    mlirOperationStateEnableResultTypeInference(&state);
    MlirOperation op = mlirOperationCreate(&state);
    CHECK(mlirOperationIsNull(op) == (mode == 3), "%s", log.text);
    if (op.ptr) {
      mlirTypePrint(mlirValueGetType(mlirOperationGetResult(op, 0)), append, &log);
      mlirBlockAppendOwnedOperation(block, op);
    }
    CHECK(strstr(log.text, mode == 3 ? "has no mode 3" : "!fly.layout<?:6>"), "%s", log.text);
    mlirContextDetachDiagnosticHandler(context, handler);
  }
  mlirBlockDestroy(block);
}

int main(void) {
  MlirContext context = mlirContextCreate();
  Log log = {""};
  MlirModule module = flyModuleCreateParse(context, str(source), str("fill.mlir"), record, &log);
  if (mlirModuleIsNull(module))
    return puts(log.text), 1;
  testErrorsLeaveTheContextUsable(module);
  testCodeObjectAndArguments(module);
  testSeveralOutputsAreThoseOfSeveralCompilations(module);
  testOwnPassManager(module);
  testInferredOps(context);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return finishChecks();
}
