// What a kind of device implements. Device.c builds Fly/Runtime.h on it, and checks there whatever
// is alike for all kinds.

#ifndef FLY_RUNTIME_DEVICE_H
#define FLY_RUNTIME_DEVICE_H

#include "Fly/Runtime.h"
#include "Runtime/TensorMap.h"
#include "Support/Diagnostic.h"

typedef struct FlyDeviceState FlyDeviceState;

typedef enum FlyCopyKind {
  FLY_COPY_TO_DEVICE,
  FLY_COPY_TO_HOST,
  FLY_COPY_ON_DEVICE,
  FLY_COPY_ANYWHERE, // the addresses tell
} FlyCopyKind;

typedef enum FlyQueueCommand {
  FLY_STREAM_CREATE,
  FLY_STREAM_DESTROY,
  FLY_STREAM_SYNCHRONIZE,
  FLY_STREAM_WAIT_FOR_EVENT,
  FLY_EVENT_CREATE,
  FLY_EVENT_DESTROY,
  FLY_EVENT_RECORD,
  FLY_EVENT_SYNCHRONIZE,
  FLY_DEVICE_SYNCHRONIZE,
} FlyQueueCommand;

// Each reports its own failure. Sizes are never 0, except for `allocate`.
typedef struct FlyDeviceKind {
  bool isSimulator;
  void (*destroy)(FlyDeviceState *device);
  FlyDeviceAddress (*allocate)(FlyDeviceState *device, size_t bytes);
  bool (*free)(FlyDeviceState *device, FlyDeviceAddress address);
  bool (*copy)(FlyDeviceState *device, uint64_t to, uint64_t from, size_t bytes, FlyCopyKind kind,
               FlyStream stream);
  // With `count` values of 1, 2 or 4 bytes.
  bool (*fill)(FlyDeviceState *device, FlyDeviceAddress to, uint32_t value, unsigned valueBytes,
               size_t count, FlyStream stream);
  // Reads or sets the stream and the event, as far as the command has them.
  bool (*command)(FlyDeviceState *device, FlyQueueCommand command, FlyStream *stream,
                  FlyEvent *event);
  bool (*measure)(FlyDeviceState *device, FlyEvent start, FlyEvent end, double *milliseconds);
  // The image is terminated, and lasts until `unload`.
  void *(*load)(FlyDeviceState *device, FlyString image);
  void (*unload)(FlyDeviceState *device, void *module);
  void *(*findKernel)(FlyDeviceState *device, void *module, const char *name);
  bool (*launch)(FlyDeviceState *device, void *kernel, const char *name, const FlyLaunch *launch,
                 void *const *arguments, size_t argumentCount);
  // Null for a kind that has none. The tensor is within the limits, and not empty.
  bool (*encodeTensorMap)(FlyDeviceState *device, const FlyTiledTensor *tensor, FlyTensorMap *map);
} FlyDeviceKind;

// The first member of each kind's own state.
struct FlyDeviceState {
  const FlyDeviceKind *kind;
  FlyMessageHandler handler;
  FlyStringCallback print; // may be null
  void *printData;
  char chip[32];
  struct FlyModuleState *modules;
  FlySourceLocation location; // of the host code that is calling, if that is known
  uint64_t errors;
};

typedef struct FlyModuleState {
  FlyDeviceState *device;
  void *native;
  struct FlyKernelState *kernels;
  struct FlyModuleState *next;
  // For a module that host code loaded, what it is found by again; otherwise 0.
  uint64_t hash;
  FlyString image;
  FlyArena arena;
} FlyModuleState;

// Always false.
FLY_PRINTF(2) bool flyDeviceFail(FlyDeviceState *device, const char *format, ...);
void flyDevicePrint(FlyDeviceState *device, FlyString text);
// A sink that passes on to the device's handler.
FlyDiagnosticSink flyDeviceSink(FlyDeviceState *device);

// Only for a simulator, and only in libFly.
struct FlySimMemory *flySimulatorMemory(FlyDeviceState *device);

#endif
