// The functions of Fly/Runtime.h that serve every kind of device.

#include "Runtime/Device.h"

#include <stdlib.h>

typedef struct FlyKernelState {
  FlyModuleState *module;
  const char *name;
  void *native;
  struct FlyKernelState *next;
} FlyKernelState;

static void passOn(void *userData, FlySeverity severity, FlySourceLocation at, const char *text) {
  FlyDeviceState *device = userData;
  device->errors += severity == FLY_ERROR;
  if (!at.file && severity != FLY_NOTE)
    at = device->location;
  FlyMessage message = {severity == FLY_ERROR     ? FlyMessageError
                        : severity == FLY_WARNING ? FlyMessageWarning
                                                  : FlyMessageNote,
                        flyStringFromCString(at.file ? at.file : ""), at.line, at.column,
                        flyStringFromCString(text)};
  if (device->handler.callback)
    device->handler.callback(&message, device->handler.userData);
}

FlyDiagnosticSink flyDeviceSink(FlyDeviceState *device) {
  return (FlyDiagnosticSink){passOn, device};
}

bool flyDeviceFail(FlyDeviceState *device, const char *format, ...) {
  FlyArena arena = {0};
  FlyText text = {&arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  passOn(device, FLY_ERROR, device->location, flyTextString(&text));
  flyArenaRelease(&arena);
  return false;
}

static FlyDeviceState *stateOf(FlyDevice device) { return device.ptr; }

void flyDeviceDestroy(FlyDevice device) {
  FlyDeviceState *state = stateOf(device);
  if (!state)
    return;
  for (FlyModuleState *module = state->modules, *next; module; module = next) {
    next = module->next;
    flyDeviceModuleDestroy((FlyDeviceModule){module});
  }
  state->kind->destroy(state);
}

FlyString flyDeviceGetChip(FlyDevice device) { return flyStringFromCString(stateOf(device)->chip); }

bool flyDeviceIsSimulator(FlyDevice device) { return stateOf(device)->kind->isSimulator; }

void flyDeviceSetPrintCallback(FlyDevice device, FlyStringCallback callback, void *userData) {
  stateOf(device)->print = callback;
  stateOf(device)->printData = userData;
}

void flyDevicePrint(FlyDeviceState *device, FlyString text) {
  if (device->print)
    device->print(text, device->printData);
}

//===-- Streams and events ----------------------------------------------------------------------===

static bool command(FlyDevice device, FlyQueueCommand what, FlyStream *stream, FlyEvent *event) {
  if (event && !event->ptr && what != FLY_EVENT_CREATE)
    return flyDeviceFail(stateOf(device), "the event is null");
  return stateOf(device)->kind->command(stateOf(device), what, stream, event);
}

bool flyDeviceSynchronize(FlyDevice device) {
  return command(device, FLY_DEVICE_SYNCHRONIZE, NULL, NULL);
}

FlyStream flyStreamCreate(FlyDevice device) {
  FlyStream stream = {0};
  return command(device, FLY_STREAM_CREATE, &stream, NULL) ? stream : (FlyStream){0};
}

bool flyStreamDestroy(FlyDevice device, FlyStream stream) {
  return !stream.ptr || command(device, FLY_STREAM_DESTROY, &stream, NULL);
}

bool flyStreamSynchronize(FlyDevice device, FlyStream stream) {
  return command(device, FLY_STREAM_SYNCHRONIZE, &stream, NULL);
}

bool flyStreamWaitForEvent(FlyDevice device, FlyStream stream, FlyEvent event) {
  return command(device, FLY_STREAM_WAIT_FOR_EVENT, &stream, &event);
}

FlyEvent flyEventCreate(FlyDevice device) {
  FlyEvent event = {0};
  return command(device, FLY_EVENT_CREATE, NULL, &event) ? event : (FlyEvent){0};
}

bool flyEventDestroy(FlyDevice device, FlyEvent event) {
  return !event.ptr || command(device, FLY_EVENT_DESTROY, NULL, &event);
}

bool flyEventRecord(FlyDevice device, FlyEvent event, FlyStream stream) {
  return command(device, FLY_EVENT_RECORD, &stream, &event);
}

bool flyEventSynchronize(FlyDevice device, FlyEvent event) {
  return command(device, FLY_EVENT_SYNCHRONIZE, NULL, &event);
}

bool flyEventMeasure(FlyDevice device, FlyEvent start, FlyEvent end, double *milliseconds) {
  return flyEventSynchronize(device, end) &&
         stateOf(device)->kind->measure(stateOf(device), start, end, milliseconds);
}

//===-- Memory ----------------------------------------------------------------------------------===

FlyDeviceAddress flyDeviceAllocate(FlyDevice device, size_t bytes) {
  return stateOf(device)->kind->allocate(stateOf(device), bytes);
}

bool flyDeviceFree(FlyDevice device, FlyDeviceAddress address) {
  return !address || stateOf(device)->kind->free(stateOf(device), address);
}

static bool copy(FlyDevice device, uint64_t to, uint64_t from, size_t bytes, FlyCopyKind kind,
                 FlyStream stream) {
  if (bytes && (!to || !from))
    return flyDeviceFail(stateOf(device), "cannot copy %zu bytes %s a null pointer", bytes,
                         to ? "from" : "to");
  return !bytes || stateOf(device)->kind->copy(stateOf(device), to, from, bytes, kind, stream);
}

bool flyDeviceUpload(FlyDevice device, FlyDeviceAddress to, const void *from, size_t bytes,
                     FlyStream stream) {
  return copy(device, to, (uintptr_t)from, bytes, FLY_COPY_TO_DEVICE, stream) &&
         flyStreamSynchronize(device, stream);
}

bool flyDeviceDownload(FlyDevice device, void *to, FlyDeviceAddress from, size_t bytes,
                       FlyStream stream) {
  return copy(device, (uintptr_t)to, from, bytes, FLY_COPY_TO_HOST, stream) &&
         flyStreamSynchronize(device, stream);
}

bool flyDeviceCopy(FlyDevice device, FlyDeviceAddress to, FlyDeviceAddress from, size_t bytes,
                   FlyStream stream) {
  return copy(device, to, from, bytes, FLY_COPY_ON_DEVICE, stream);
}

bool flyDeviceFill(FlyDevice device, FlyDeviceAddress to, uint8_t byte, size_t bytes,
                   FlyStream stream) {
  return !bytes || stateOf(device)->kind->fill(stateOf(device), to, byte, 1, bytes, stream);
}

//===-- Modules and launches --------------------------------------------------------------------===

FlyDeviceModule flyDeviceModuleCreate(FlyDevice device, FlyString image) {
  FlyDeviceState *state = stateOf(device);
  FlyArena arena = {0};
  FlyModuleState *module = FLY_NEW(&arena, FlyModuleState);
  image.data = flyArenaString(&arena, image.length ? image.data : "", image.length);
  *module = (FlyModuleState){state, .next = state->modules, .image = image, .arena = arena};
  module->native = state->kind->load(state, image);
  if (!module->native) {
    flyArenaRelease(&module->arena);
    return (FlyDeviceModule){0};
  }
  state->modules = module;
  return (FlyDeviceModule){module};
}

void flyDeviceModuleDestroy(FlyDeviceModule handle) {
  FlyModuleState *module = handle.ptr;
  if (!module)
    return;
  FlyModuleState **link = &module->device->modules;
  while (*link != module)
    link = &(*link)->next;
  *link = module->next;
  module->device->kind->unload(module->device, module->native);
  flyArenaRelease(&module->arena);
}

FlyDeviceKernel flyDeviceModuleGetKernel(FlyDeviceModule handle, FlyString name) {
  FlyModuleState *module = handle.ptr;
  for (FlyKernelState *kernel = module->kernels; kernel; kernel = kernel->next)
    if (strlen(kernel->name) == name.length && !memcmp(kernel->name, name.data, name.length))
      return (FlyDeviceKernel){kernel};

  const char *terminated = flyArenaString(&module->arena, name.data, name.length);
  void *native = module->device->kind->findKernel(module->device, module->native, terminated);
  if (!native)
    return (FlyDeviceKernel){0};
  FlyKernelState *kernel = FLY_NEW(&module->arena, FlyKernelState);
  *kernel = (FlyKernelState){module, terminated, native, module->kernels};
  module->kernels = kernel;
  return (FlyDeviceKernel){kernel};
}

static bool checkLaunch(FlyDeviceState *device, const char *name, const FlyLaunch *launch) {
  enum { MAX_WORKGROUP_SIZE = 1024 };
  const uint32_t *grid = launch->grid, *block = launch->block, *cluster = launch->cluster;
  double threads = (double)block[0] * block[1] * block[2];
  if (threads < 1 || threads > MAX_WORKGROUP_SIZE)
    return flyDeviceFail(device,
                         "cannot launch '%s' with a block of %u x %u x %u: a workgroup has 1 to %d "
                         "threads",
                         name, block[0], block[1], block[2], MAX_WORKGROUP_SIZE);
  bool hasClusters = cluster[0] || cluster[1] || cluster[2];
  for (int axis = 0; axis < 3; ++axis) {
    if ((uint64_t)grid[axis] * block[axis] > UINT32_MAX)
      return flyDeviceFail(device,
                           "cannot launch '%s' with %u workgroups of %u threads along %c: that is "
                           "2^32 threads or more",
                           name, grid[axis], block[axis], 'x' + axis);
    if (hasClusters && (!cluster[axis] || grid[axis] % cluster[axis]))
      return flyDeviceFail(
          device, "cannot launch '%s': clusters of %u do not divide %u workgroups along %c", name,
          cluster[axis], grid[axis], 'x' + axis);
  }
  return true;
}

bool flyDeviceKernelLaunch(FlyDeviceKernel handle, const FlyLaunch *launch, void *const *arguments,
                           size_t argumentCount) {
  FlyKernelState *kernel = handle.ptr;
  FlyDeviceState *device = kernel->module->device;
  if (!checkLaunch(device, kernel->name, launch))
    return false;
  return !launch->grid[0] || !launch->grid[1] || !launch->grid[2] ||
         device->kind->launch(device, kernel->native, kernel->name, launch, arguments,
                              argumentCount);
}
