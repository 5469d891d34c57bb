// Devices, and what runs on them: memory, streams, events, modules and launches.
//
// This header needs no MLIR. Everything in it is in libFly. The small libFlyRuntime has all but the
// last section, and depends only on the C library.
//
// A function that fails returns false, 0 or a null handle, and has sent at least one error to the
// device's handler. A device and all that belongs to it may be used by one thread at a time;
// separate devices are independent.

#ifndef FLY_RUNTIME_H
#define FLY_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FLY_RUNTIME_EXPORTED __attribute__((visibility("default")))

// Not owned, and not necessarily terminated.
typedef struct FlyString {
  const char *data;
  size_t length;
} FlyString;

static inline FlyString flyStringFromCString(const char *text) {
  FlyString string = {text, strlen(text)};
  return string;
}

// Receives a text or a file in one or more pieces.
typedef void (*FlyStringCallback)(FlyString piece, void *userData);

//===-- Messages --------------------------------------------------------------------------------===

// A note belongs to the error or warning before it.
typedef enum FlyMessageKind { FlyMessageError, FlyMessageWarning, FlyMessageNote } FlyMessageKind;

typedef struct FlyMessage {
  FlyMessageKind kind;
  FlyString file;        // empty where there is no place
  uint32_t line, column; // 0 where unknown
  FlyString text;
} FlyMessage;

// The message lasts only for the call. With a null callback, messages are dropped.
typedef struct FlyMessageHandler {
  void (*callback)(const FlyMessage *message, void *userData);
  void *userData;
} FlyMessageHandler;

//===-- Devices ---------------------------------------------------------------------------------===

typedef struct FlyDevice {
  void *ptr;
} FlyDevice;

static inline bool flyDeviceIsNull(FlyDevice device) { return !device.ptr; }

// The GPU that HIP numbers `ordinal`. This loads libamdhip64, or the file that the environment
// variable FLY_HIP_LIBRARY names. Each later call makes this GPU the thread's current one in HIP.
FLY_RUNTIME_EXPORTED FlyDevice flyDeviceCreateHip(int ordinal, FlyMessageHandler handler);

// The GPU that CUDA numbers `ordinal`. This loads libcuda.so.1, or the file that FLY_CUDA_LIBRARY
// names. It works in the GPU's primary context, and leaves each thread's current one as it was.
FLY_RUNTIME_EXPORTED FlyDevice flyDeviceCreateCuda(int ordinal, FlyMessageHandler handler);

// Also unloads its modules. Free its memory, streams and events first.
FLY_RUNTIME_EXPORTED void flyDeviceDestroy(FlyDevice device);

// The target to compile for, such as "gfx942" or "sm_90". It lasts as long as the device.
FLY_RUNTIME_EXPORTED FlyString flyDeviceGetChip(FlyDevice device);

FLY_RUNTIME_EXPORTED bool flyDeviceIsSimulator(FlyDevice device);

// Where the text goes that host functions print, and kernels in the simulator. At first it is
// dropped.
FLY_RUNTIME_EXPORTED void flyDeviceSetPrintCallback(FlyDevice device, FlyStringCallback callback,
                                                    void *userData);

// Waits for all streams.
FLY_RUNTIME_EXPORTED bool flyDeviceSynchronize(FlyDevice device);

//===-- Streams and events ----------------------------------------------------------------------===

// Work on one stream runs in order. A null stream is the default one. On a GPU `ptr` is the
// hipStream_t or CUstream, so a stream made elsewhere can be used. The simulator finishes all work
// at once.
typedef struct FlyStream {
  void *ptr;
} FlyStream;

static inline bool flyStreamIsNull(FlyStream stream) { return !stream.ptr; }

static inline FlyStream flyStreamGetDefault(void) {
  FlyStream stream = {NULL};
  return stream;
}

FLY_RUNTIME_EXPORTED FlyStream flyStreamCreate(FlyDevice device);
FLY_RUNTIME_EXPORTED bool flyStreamDestroy(FlyDevice device, FlyStream stream);
FLY_RUNTIME_EXPORTED bool flyStreamSynchronize(FlyDevice device, FlyStream stream);

// A point in a stream. On a GPU `ptr` is the hipEvent_t or CUevent.
typedef struct FlyEvent {
  void *ptr;
} FlyEvent;

static inline bool flyEventIsNull(FlyEvent event) { return !event.ptr; }

FLY_RUNTIME_EXPORTED FlyEvent flyEventCreate(FlyDevice device);
FLY_RUNTIME_EXPORTED bool flyEventDestroy(FlyDevice device, FlyEvent event);
FLY_RUNTIME_EXPORTED bool flyEventRecord(FlyDevice device, FlyEvent event, FlyStream stream);
FLY_RUNTIME_EXPORTED bool flyEventSynchronize(FlyDevice device, FlyEvent event);

// Later work on the stream starts only after the event.
FLY_RUNTIME_EXPORTED bool flyStreamWaitForEvent(FlyDevice device, FlyStream stream, FlyEvent event);

// Waits for `end`, and gives the time from `start` to it. An error on the simulator, which has no
// times.
FLY_RUNTIME_EXPORTED bool flyEventMeasure(FlyDevice device, FlyEvent start, FlyEvent end,
                                          double *milliseconds);

//===-- Memory ----------------------------------------------------------------------------------===

// What a kernel takes as a pointer. The host must not read through it. On a GPU, memory
// allocated elsewhere serves too.
typedef uint64_t FlyDeviceAddress;

// Aligned to 256 bytes, with unspecified contents. Even 0 bytes have an address.
FLY_RUNTIME_EXPORTED FlyDeviceAddress flyDeviceAllocate(FlyDevice device, size_t bytes);

// Freeing address 0 does nothing.
FLY_RUNTIME_EXPORTED bool flyDeviceFree(FlyDevice device, FlyDeviceAddress address);

// These two run after the earlier work of the stream, and return when they are done.
FLY_RUNTIME_EXPORTED bool flyDeviceUpload(FlyDevice device, FlyDeviceAddress to, const void *from,
                                          size_t bytes, FlyStream stream);
FLY_RUNTIME_EXPORTED bool flyDeviceDownload(FlyDevice device, void *to, FlyDeviceAddress from,
                                            size_t bytes, FlyStream stream);

// These two are only queued.
FLY_RUNTIME_EXPORTED bool flyDeviceCopy(FlyDevice device, FlyDeviceAddress to,
                                        FlyDeviceAddress from, size_t bytes, FlyStream stream);
FLY_RUNTIME_EXPORTED bool flyDeviceFill(FlyDevice device, FlyDeviceAddress to, uint8_t byte,
                                        size_t bytes, FlyStream stream);

//===-- Modules and launches --------------------------------------------------------------------===

typedef struct FlyDeviceModule {
  void *ptr;
} FlyDeviceModule;

static inline bool flyDeviceModuleIsNull(FlyDeviceModule module) { return !module.ptr; }

// A HIP device takes a code object, and a CUDA device PTX. The simulator takes LLVM IR for its
// chip, as text or bitcode. The image is copied.
FLY_RUNTIME_EXPORTED FlyDeviceModule flyDeviceModuleCreate(FlyDevice device, FlyString image);

// Its kernels must have finished.
FLY_RUNTIME_EXPORTED void flyDeviceModuleDestroy(FlyDeviceModule module);

// Lasts as long as its module.
typedef struct FlyDeviceKernel {
  void *ptr;
} FlyDeviceKernel;

static inline bool flyDeviceKernelIsNull(FlyDeviceKernel kernel) { return !kernel.ptr; }

FLY_RUNTIME_EXPORTED FlyDeviceKernel flyDeviceModuleGetKernel(FlyDeviceModule module,
                                                              FlyString name);

typedef struct FlyLaunch {
  uint32_t grid[3];    // in workgroups; with a 0 among them, nothing runs
  uint32_t block[3];   // in threads
  uint32_t cluster[3]; // in workgroups; all 0 for no clusters
  uint32_t dynamicLdsBytes;
  FlyStream stream;
} FlyLaunch;

// Queues the kernel. `arguments` has a pointer to the value of each of its arguments, and they are
// read before this returns. Only the simulator can check their number.
FLY_RUNTIME_EXPORTED bool flyDeviceKernelLaunch(FlyDeviceKernel kernel, const FlyLaunch *launch,
                                                void *const *arguments, size_t argumentCount);

//===-- Host functions --------------------------------------------------------------------------===

// A compiled host function. It takes a pointer to each of its flattened arguments.
typedef void (*FlyHostFunction)(void **arguments);

// Runs it with its launches going to `device`, which loads each module when it is first needed.
// After an error the function's remaining launches are skipped. The header that
// `fly compile --emit object` writes wraps this call for each host function.
FLY_RUNTIME_EXPORTED bool flyDeviceCallHostFunction(FlyDevice device, FlyHostFunction function,
                                                    void **arguments);

//===-- The simulator, only in libFly -----------------------------------------------------------===

// It gives results, faults and counts, but no times. A fault makes its launch fail.
FLY_RUNTIME_EXPORTED FlyDevice flyDeviceCreateSimulator(FlyString chip, FlyMessageHandler handler);

// The first GPU of that chip's vendor if it is that chip, or else the simulator. With an empty
// `chip` any GPU will do, AMD's before NVIDIA's, and without one it is an error.
FLY_RUNTIME_EXPORTED FlyDevice flyDeviceCreateDefault(FlyString chip, FlyMessageHandler handler);

// The functions below do nothing on another kind of device; those that can fail, fail.

// Which IR later launches run. At first it is the IR as written, in which faults are best sought:
// the optimiser erases races. The optimised IR is what a GPU would run, and what counts are for.
FLY_RUNTIME_EXPORTED void flySimulatorSetOptimized(FlyDevice device, bool optimized);

// How many IR instructions the waves of one workgroup may run in all. 0 restores the default.
FLY_RUNTIME_EXPORTED void flySimulatorSetStepLimit(FlyDevice device, uint64_t steps);

// Called on the launching thread as workgroups finish.
typedef void (*FlyProgressCallback)(FlyString kernel, uint64_t finished, uint64_t total,
                                    void *userData);
FLY_RUNTIME_EXPORTED void
flySimulatorSetProgressCallback(FlyDevice device, FlyProgressCallback callback, void *userData);

// Makes the caller's memory a device buffer, without a copy, until flyDeviceFree.
FLY_RUNTIME_EXPORTED FlyDeviceAddress flySimulatorBorrow(FlyDevice device, void *host,
                                                         size_t bytes);

// Turning counting on starts from zero; launches then add up. Turning it off keeps the counts.
FLY_RUNTIME_EXPORTED void flySimulatorSetCounting(FlyDevice device, bool counting);

// The totals, and a table by source line.
FLY_RUNTIME_EXPORTED void flySimulatorPrintCounts(FlyDevice device, FlyStringCallback callback,
                                                  void *userData);

typedef enum FlyCountScope { FlyCountTotal, FlyCountOfLine, FlyCountOfBuffer } FlyCountScope;

typedef struct FlyCount {
  FlyString name; // such as "global_bytes_read"
  uint64_t value;
  FlyCountScope scope;
  FlyString file; // with `line`, for FlyCountOfLine; empty for code without line tables
  uint32_t line;
  FlyDeviceAddress buffer; // for FlyCountOfBuffer
} FlyCount;

// Visits every total, and then every count of a line or a buffer that is not 0.
FLY_RUNTIME_EXPORTED void flySimulatorVisitCounts(FlyDevice device,
                                                  void (*visit)(const FlyCount *, void *userData),
                                                  void *userData);

#ifdef __cplusplus
}
#endif

#endif
