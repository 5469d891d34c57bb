// The simulator and programs through the C API.
//
// RUN: test-simulator-device %S/Inputs/scale.ll %S/Inputs/two-kernels.mlir

#include "Check.h"
#include "Fly/Program.h"
#include "Runtime/Inputs/Messages.h"

static char lastError[1024];

static void keepError(const FlyMessage *message, void *userData) {
  (void)userData;
  if (message->kind == FlyMessageError)
    snprintf(lastError, sizeof lastError, "%.*s", (int)message->text.length, message->text.data);
}

#define EXPECT(call) CHECK(call, "%s", lastError)
#define REFUSE(call, text)                                                                         \
  do {                                                                                             \
    *lastError = '\0';                                                                             \
    CHECK(!(call) && strstr(lastError, text), "got '%s'", lastError);                              \
  } while (0)

static const FlyMessageHandler handler = {keepError, NULL};
static const FlyStream defaultStream;

static FlyString string(const char *text) { return flyStringFromCString(text); }

static bool equals(FlyString given, const char *text) {
  return given.length == strlen(text) && !memcmp(given.data, text, given.length);
}

static void testMemory(FlyDevice device) {
  FlyDeviceAddress buffer = flyDeviceAllocate(device, 8);
  char text[9] = {0};
  EXPECT(buffer && buffer % 256 == 0 && flyDeviceFill(device, buffer, '.', 8, defaultStream));
  EXPECT(flyDeviceUpload(device, buffer + 1, "ab", 2, defaultStream));
  EXPECT(flyDeviceCopy(device, buffer + 5, buffer + 1, 2, defaultStream));
  EXPECT(flyDeviceDownload(device, text, buffer, 8, defaultStream) && !strcmp(text, ".ab..ab."));
  REFUSE(flyDeviceDownload(device, text, buffer + 1, 8, defaultStream), "within one buffer");
  REFUSE(flyDeviceFill(device, buffer, 0, 9, defaultStream), "within one buffer");
  REFUSE(flyDeviceFree(device, buffer + 1), "no buffer starts there");
  EXPECT(flyDeviceFree(device, buffer));
  REFUSE(flyDeviceAllocate(device, SIZE_MAX / 2), "there is no room");
}

static void testEvents(FlyDevice device) {
  FlyStream stream = flyStreamCreate(device);
  FlyEvent event = flyEventCreate(device);
  EXPECT(!flyStreamIsNull(stream) && flyEventRecord(device, event, stream));
  REFUSE(flyEventMeasure(device, event, event, &(double){0}), "the simulator gives no times");
  EXPECT(flyEventDestroy(device, event) && flyStreamDestroy(device, stream));
}

typedef struct Seen {
  uint64_t workgroups, written, writtenToBuffer, finished;
  FlyDeviceAddress buffer;
} Seen;

static void seeCount(const FlyCount *count, void *userData) {
  Seen *seen = userData;
  if (equals(count->name, "workgroups"))
    seen->workgroups = count->value;
  if (equals(count->name, "global_bytes_written") && count->scope == FlyCountTotal)
    seen->written = count->value;
  if (equals(count->name, "global_bytes_written") && count->buffer == seen->buffer)
    seen->writtenToBuffer = count->value;
}

static void seeProgress(FlyString kernel, uint64_t finished, uint64_t total, void *seen) {
  if (equals(kernel, "scale") && total == 2)
    ((Seen *)seen)->finished = finished;
}

static void testModule(FlyDevice device, FlyString ir) {
  REFUSE(flyDeviceModuleCreate(device, string("\177ELF")).ptr, "runs LLVM IR, not a code object");
  REFUSE(flyDeviceModuleCreate(device, string("define x")).ptr, "cannot read the LLVM IR");
  FlyDeviceModule module = flyDeviceModuleCreate(device, ir);
  REFUSE(flyDeviceModuleGetKernel(module, string("other")).ptr, "has no kernel 'other'");
  FlyDeviceKernel kernel = flyDeviceModuleGetKernel(module, string("scale"));

  _Alignas(256) float data[128] = {[0] = 1, [127] = 2};
  Seen seen = {.buffer = flySimulatorBorrow(device, data, sizeof data)};
  void *arguments[] = {&seen.buffer, &(float){3}};
  FlyLaunch launch = {{2, 1, 1}, {64, 1, 1}};
  EXPECT(flyDeviceKernelLaunch(kernel, &launch, arguments, 2) && data[127] == 6);
  flySimulatorSetOptimized(device, true);
  flySimulatorSetCounting(device, true);
  flySimulatorSetProgressCallback(device, seeProgress, &seen);
  EXPECT(flyDeviceKernelLaunch(kernel, &launch, arguments, 2) && data[0] == 9);
  flySimulatorSetProgressCallback(device, NULL, NULL);
  flySimulatorVisitCounts(device, seeCount, &seen);
  EXPECT(seen.workgroups == 2 && seen.finished == 2);
  EXPECT(seen.written == sizeof data && seen.writtenToBuffer == sizeof data);

  REFUSE(flyDeviceKernelLaunch(kernel, &launch, arguments, 1), "argument");
  flySimulatorSetStepLimit(device, 3);
  REFUSE(flyDeviceKernelLaunch(kernel, &launch, arguments, 2), "limit");
  flySimulatorSetStepLimit(device, 0);
  EXPECT(flyDeviceFree(device, seen.buffer));
  flyDeviceModuleDestroy(module);
}

static FlyProgram createProgram(FlyDevice device, FlyString text) {
  MlirContext context = mlirContextCreateWithThreading(false);
  MlirModule module =
      flyModuleCreateParse(context, mlirStringRefCreate(text.data, text.length),
                           mlirStringRefCreateFromCString("two-kernels.mlir"), NULL, NULL);
  FlyProgram program = flyProgramCreate(device, module, (FlyCompileOptions){NULL});
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return program;
}

static void testProgram(FlyDevice device, FlyString text) {
  // Two programs share a module on the device, and one outlives the other.
  FlyProgram first = createProgram(device, text), program = createProgram(device, text);
  EXPECT(first.ptr && program.ptr);
  flyProgramDestroy(first);
  FlyEntry run = flyProgramFindHostFunction(program, string(""));
  FlyEntry scale = flyProgramFindKernel(program, string("scale"));
  EXPECT(flyProgramGetNumEntries(program) == 3 && flyEntryIsNull(flyProgramGetEntry(program, 3)));
  EXPECT(equals(flyEntryGetName(run), "run") && !flyEntryIsKernel(run) && flyEntryIsKernel(scale));
  EXPECT(flyEntryGetNumArguments(run) == 3 && equals(flyEntryGetArgumentType(run, 2), "f32"));

  // x is two rows of three, four apart.
  _Alignas(256) float x[8] = {1, 2, 3, -1, 4, 5, 6, -1}, y[6] = {0};
  FlyArgument arguments[] = {
      {FlyArgumentTensor, .tensor = {flySimulatorBorrow(device, x, sizeof x), string("f32"), 2,
                                     (int64_t[]){2, 3}, (int64_t[]){4, 1}}},
      {FlyArgumentTensor,
       .tensor = {flySimulatorBorrow(device, y, sizeof y), string("f32"), 2, (int64_t[]){3, 2}}},
      {FlyArgumentInteger, 10}};
  EXPECT(flyEntryCallHostFunction(run, arguments, 3, defaultStream));
  static const float transposed[] = {10, 40, 20, 50, 30, 60};
  for (int i = 0; i < 6; ++i)
    EXPECT(y[i] == transposed[i] && x[3] == -1);

  FlyLaunch launch = {{1, 1, 1}, {2, 1, 1}};
  EXPECT(flyEntryLaunchKernel(scale, arguments + 1, 2, &launch) && y[1] == 400 && y[2] == 20);
  REFUSE(flyEntryLaunchKernel(run, arguments, 3, &launch), "'run' is a host function");
  REFUSE(flyEntryCallHostFunction(scale, arguments + 1, 2, defaultStream), "'scale' is a kernel");

  FlyTensor *tensor = &arguments[0].tensor, good = *tensor;
  tensor->strides = (int64_t[]){1, 2};
  REFUSE(flyEntryCallHostFunction(run, arguments, 3, defaultStream),
         "argument 0 of 'run' has in dimension 1 the stride 2, but must have 1");
  *tensor = good;
  tensor->address += 2;
  REFUSE(flyEntryCallHostFunction(run, arguments, 3, defaultStream), "not aligned to 4 bytes");
  *tensor = good;
  tensor->elementType = string("float32");
  REFUSE(flyEntryCallHostFunction(run, arguments, 3, defaultStream), "unknown element type");
  *tensor = good;
  tensor->shape = (int64_t[]){2, -3};
  REFUSE(flyEntryCallHostFunction(run, arguments, 3, defaultStream), "impossible shape (2, -3)");

  EXPECT(flyDeviceFree(device, good.address) && flyDeviceFree(device, arguments[1].tensor.address));
  flyProgramDestroy(program);
}

int main(int count, char **arguments) {
  REFUSE(flyDeviceCreateSimulator(string("gfx90a"), handler).ptr, "unknown target 'gfx90a'");
  FlyDevice device = flyDeviceCreateSimulator(string("gfx950"), handler);
  if (count != 3 || flyDeviceIsNull(device))
    return 1;
  EXPECT(flyDeviceIsSimulator(device) && equals(flyDeviceGetChip(device), "gfx950"));
  testMemory(device);
  testEvents(device);
  testModule(device, readSmallFile(arguments[1]));
  testProgram(device, readSmallFile(arguments[2]));
  flyDeviceDestroy(device);
  return finishChecks();
}
