// Builds a kernel through MLIR's C API, compiles it, and runs it in the simulator. The kernel
// transposes a 4x8 matrix, a row to a thread. Fly infers the type of every view.

#include <Fly/Dialects.h>
#include <Fly/Passes.h>
#include <Fly/Program.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include <stdio.h>
#include <stdlib.h>

#define TEXT mlirStringRefCreateFromCString
#define VALUES(...)                                                                                \
  sizeof((MlirValue[]){__VA_ARGS__}) / sizeof(MlirValue), (MlirValue[]) { __VA_ARGS__ }

enum { ROWS = 4, COLUMNS = 8 };

static MlirContext context;
static MlirLocation here;

static void require(bool succeeded) {
  if (!succeeded)
    exit(1); // after a diagnostic
}

static MlirOperationState start(const char *name, size_t count, const MlirValue *operands) {
  MlirOperationState state = mlirOperationStateGet(TEXT(name), here);
  mlirOperationStateAddOperands(&state, (intptr_t)count, operands);
  return state;
}

static void setAttribute(MlirOperationState *state, const char *name, MlirAttribute value) {
  MlirNamedAttribute named = mlirNamedAttributeGet(mlirIdentifierGet(context, TEXT(name)), value);
  mlirOperationStateAddAttributes(state, 1, &named);
}

static MlirValue append(MlirBlock block, MlirOperationState state) {
  MlirOperation op = mlirOperationCreate(&state);
  require(!mlirOperationIsNull(op));
  mlirBlockAppendOwnedOperation(block, op);
  return mlirOperationGetNumResults(op) ? mlirOperationGetResult(op, 0) : (MlirValue){NULL};
}

static MlirValue inferred(MlirBlock block, MlirOperationState state) {
  mlirOperationStateEnableResultTypeInference(&state);
  return append(block, state);
}

static MlirValue typed(MlirBlock block, MlirOperationState state, MlirType type) {
  mlirOperationStateAddResults(&state, 1, &type);
  return append(block, state);
}

// Appends a symbol with one block, and returns that.
static MlirBlock define(MlirBlock parent, MlirOperationState state, const char *name,
                        intptr_t count, const MlirType *arguments) {
  MlirRegion region = mlirRegionCreate();
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  for (intptr_t i = 0; i < count; ++i)
    mlirBlockAddArgument(body, arguments[i], here);
  mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  setAttribute(&state, "sym_name", mlirStringAttrGet(context, TEXT(name)));
  append(parent, state);
  return body;
}

static MlirType pair(MlirType first, MlirType second) {
  return flyIntTupleTypeGet(here, 2, (MlirType[]){first, second});
}

static MlirType constants(int first, int second) {
  return pair(flyIntTupleTypeGetConstant(here, first), flyIntTupleTypeGetConstant(here, second));
}

// The thread's row of a matrix with these strides.
static MlirValue rowOf(MlirBlock body, MlirValue pointer, MlirType strides, MlirValue coordinate) {
  MlirType type = flyLayoutTypeGet(here, constants(ROWS, COLUMNS), strides);
  MlirValue layout = typed(body, start("fly.static", 0, NULL), type);
  MlirValue matrix = inferred(body, start("fly.make_view", VALUES(pointer, layout)));
  return inferred(body, start("fly.slice", VALUES(matrix, coordinate)));
}

static void buildKernel(MlirBlock kernels) {
  MlirType pointer = flyPointerTypeGet(here, mlirF32TypeGet(context),
                                       flyAddressSpaceAttrGet(context, FlyAddressSpaceGlobal), 16);
  const MlirType arguments[] = {pointer, pointer};
  MlirOperationState function = start("gpu.func", 0, NULL);
  setAttribute(&function, "gpu.kernel", mlirUnitAttrGet(context));
  setAttribute(&function, "function_type",
               mlirTypeAttrGet(mlirFunctionTypeGet(context, 2, arguments, 0, NULL)));
  MlirBlock body = define(kernels, function, "transpose", 2, arguments);

  MlirOperationState id = start("gpu.thread_id", 0, NULL);
  setAttribute(&id, "dimension", mlirAttributeParseGet(context, TEXT("#gpu<dim x>")));
  MlirValue index = inferred(body, id);
  MlirValue thread =
      typed(body, start("arith.index_cast", VALUES(index)), mlirIntegerTypeGet(context, 32));
  MlirValue row = typed(body, start("fly.make_coord", VALUES(thread)),
                        pair(flyIntTupleTypeGetDynamic(here, 32, 1), flyIntTupleTypeGetNone(here)));

  MlirValue from = rowOf(body, mlirBlockGetArgument(body, 0), constants(COLUMNS, 1), row);
  MlirValue to = rowOf(body, mlirBlockGetArgument(body, 1), constants(1, ROWS), row);
  MlirValue values = inferred(body, start("fly.memref.load_vec", VALUES(from)));
  append(body, start("fly.memref.store_vec", VALUES(values, to)));
  append(body, start("gpu.return", 0, NULL));
}

static void printText(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

static void printMessage(const FlyMessage *message, void *stream) {
  fprintf(stream, "%.*s\n", (int)message->text.length, message->text.data);
}

static void compile(MlirModule module) {
  FlyCompileOptions options = flyCompileOptionsCreate(TEXT("gfx942"));
  FlyCompilation object = flyCompilationCreate(module, options, NULL, NULL);
  require(!flyCompilationIsNull(object));
  printf("a code object of %zu bytes\n", flyCompilationGetBytes(object).length);
  flyCompilationDestroy(object);
  flyCompileOptionsDestroy(options);
}

static void run(MlirModule module) {
  FlyMessageHandler handler = {printMessage, stderr};
  FlyDevice device = flyDeviceCreateSimulator(flyStringFromCString("gfx942"), handler);
  FlyProgram program = flyProgramCreate(device, module, (FlyCompileOptions){NULL});
  require(!flyProgramIsNull(program));

  float matrix[ROWS * COLUMNS];
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    matrix[i] = (float)i;
  const int64_t length = ROWS * COLUMNS;
  FlyDeviceAddress from = flyDeviceAllocate(device, sizeof matrix);
  FlyDeviceAddress to = flyDeviceAllocate(device, sizeof matrix);
  FlyString f32 = flyStringFromCString("f32");
  const FlyArgument arguments[] = {
      {.kind = FlyArgumentTensor, .tensor = {from, f32, 1, &length, NULL}},
      {.kind = FlyArgumentTensor, .tensor = {to, f32, 1, &length, NULL}}};
  FlyLaunch launch = {.grid = {1, 1, 1}, .block = {ROWS, 1, 1}};
  FlyEntry kernel = flyProgramFindKernel(program, flyStringFromCString("transpose"));
  require(flyDeviceUpload(device, from, matrix, sizeof matrix, launch.stream) &&
          flyEntryLaunchKernel(kernel, arguments, 2, &launch) &&
          flyDeviceDownload(device, matrix, to, sizeof matrix, launch.stream));
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    printf("%g%c", matrix[i], (i + 1) % ROWS ? ' ' : '\n');

  flyDeviceFree(device, from);
  flyDeviceFree(device, to);
  flyProgramDestroy(program);
  flyDeviceDestroy(device);
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  flyRegisterDialects(registry);
  context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextGetOrLoadDialect(context, TEXT("arith"));
  mlirContextGetOrLoadDialect(context, TEXT("gpu"));
  mlirContextGetOrLoadDialect(context, TEXT("fly"));
  here = mlirLocationUnknownGet(context);

  MlirModule module = mlirModuleCreateEmpty(here);
  buildKernel(define(mlirModuleGetBody(module), start("gpu.module", 0, NULL), "kernels", 0, NULL));
  mlirOperationPrint(mlirModuleGetOperation(module), printText, stdout);
  compile(module);
  run(module);

  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
