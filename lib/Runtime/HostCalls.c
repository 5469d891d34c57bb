// Host code passes no context and expects no status, so the device and whether anything has failed
// are kept for each thread. After a failure, only the calls that release something still act.

#include "Runtime/HostCalls.h"

#include "Runtime/Device.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct HostCall {
  FlyDeviceState *device;
  uint64_t errorsBefore;
} HostCall;

static _Thread_local HostCall current;

static FlyDevice device(void) { return (FlyDevice){current.device}; }

static bool isWell(void) {
  return current.device && current.device->errors == current.errorsBefore;
}

bool flyDeviceCallHostFunction(FlyDevice handle, FlyHostFunction function, void **arguments) {
  FlyDeviceState *state = handle.ptr;
  HostCall outer = current;
  FlySourceLocation outerLocation = state->location;
  current = (HostCall){state, state->errors};
  function(arguments);
  bool ok = isWell();
  state->location = outerLocation;
  current = outer;
  return ok;
}

void flyHostSetLocation(const char *file, uint32_t line, uint32_t column) {
  if (current.device)
    current.device->location = (FlySourceLocation){file, line, column};
}

void flyHostCheck(uint32_t holds, const char *message) {
  if (!holds && isWell())
    flyDeviceFail(current.device, "%s", message);
}

void flyHostPrintString(const char *text) {
  if (isWell())
    flyDevicePrint(current.device, flyStringFromCString(text));
}

void flyHostPrintInteger(int64_t value, uint32_t isUnsigned) {
  char text[32];
  snprintf(text, sizeof text, isUnsigned ? "%llu" : "%lld", (long long)value);
  flyHostPrintString(text);
}

void flyHostPrintFloat(double value) {
  char text[32];
  snprintf(text, sizeof text, "%g", value);
  flyHostPrintString(text);
}

//===-- Modules ---------------------------------------------------------------------------------===

// An object file "loads" its modules before main, when there is no device yet, and may then be
// called on several. So its handle is only the image, which each device loads when it needs it.
typedef struct Image {
  FlyString bytes;
  uint64_t hash;
} Image;

// FNV-1a, and never 0.
static uint64_t hashOf(FlyString bytes) {
  uint64_t hash = 0xCBF29CE484222325u;
  for (size_t i = 0; i < bytes.length; ++i)
    hash = (hash ^ (unsigned char)bytes.data[i]) * 0x100000001B3u;
  return hash ? hash : 1;
}

static FlyModuleState *findLoaded(const Image *image) {
  FlyModuleState *module = current.device->modules;
  while (module && (module->hash != image->hash || module->image.length != image->bytes.length))
    module = module->next;
  return module;
}

static FlyModuleState *loadOnDevice(const Image *image) {
  FlyModuleState *module = findLoaded(image);
  if (!module)
    module = flyDeviceModuleCreate(device(), image->bytes).ptr;
  if (module)
    module->hash = image->hash;
  return module;
}

void *flyHostModuleLoad(const char *data, size_t size) {
  Image image = {{data, size}, hashOf((FlyString){data, size})};
  if (current.device && !(isWell() && loadOnDevice(&image)))
    return NULL;
  Image *kept = malloc(sizeof image);
  if (kept)
    *kept = image;
  return kept;
}

void flyHostModuleUnload(void *image) {
  FlyModuleState *module = image && current.device ? findLoaded(image) : NULL;
  if (module) {
    flyDeviceSynchronize(device());
    flyDeviceModuleDestroy((FlyDeviceModule){module});
  }
  free(image);
}

void *flyHostModuleGetFunction(void *image, const char *name) {
  if (isWell() && !image)
    flyDeviceFail(current.device, "cannot launch '%s': its module has not been loaded", name);
  FlyDeviceModule module = {image && isWell() ? loadOnDevice(image) : NULL};
  return module.ptr ? flyDeviceModuleGetKernel(module, flyStringFromCString(name)).ptr : NULL;
}

//===-- Launches --------------------------------------------------------------------------------===

static void narrow(const char *what, int64_t x, int64_t y, int64_t z, uint32_t sizes[3]) {
  if ((uint64_t)(x | y | z) > UINT32_MAX && isWell())
    flyDeviceFail(current.device,
                  "cannot launch a %s of %lld x %lld x %lld: each size must be from 0 to 2^32 - 1",
                  what, (long long)x, (long long)y, (long long)z);
  sizes[0] = x;
  sizes[1] = y;
  sizes[2] = z;
}

void flyHostLaunchClusterKernel(void *kernel, int64_t clusterX, int64_t clusterY, int64_t clusterZ,
                                int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX,
                                int64_t blockY, int64_t blockZ, int32_t ldsBytes, void *stream,
                                void **arguments, void **extra, size_t argumentCount) {
  (void)extra;
  FlyLaunch launch = {.dynamicLdsBytes = ldsBytes, .stream = {stream}};
  narrow("cluster", clusterX, clusterY, clusterZ, launch.cluster);
  narrow("grid", gridX, gridY, gridZ, launch.grid);
  narrow("block", blockX, blockY, blockZ, launch.block);
  if (ldsBytes < 0 && isWell())
    flyDeviceFail(current.device, "cannot launch with %d bytes of dynamic LDS", ldsBytes);
  if (isWell())
    flyDeviceKernelLaunch((FlyDeviceKernel){kernel}, &launch, arguments, argumentCount);
}

void flyHostLaunchKernel(void *kernel, int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX,
                         int64_t blockY, int64_t blockZ, int32_t ldsBytes, void *stream,
                         void **arguments, void **extra, size_t argumentCount) {
  flyHostLaunchClusterKernel(kernel, 0, 0, 0, gridX, gridY, gridZ, blockX, blockY, blockZ, ldsBytes,
                             stream, arguments, extra, argumentCount);
}

void flyHostEncodeTensorMap(void *map, void *base, int32_t elementBytes, int32_t rank,
                            const int64_t *extents, const int64_t *strideBytes, const int32_t *box,
                            int32_t swizzleBytes) {
  FlyTiledTensor tensor = {(uintptr_t)base, elementBytes, rank, swizzleBytes};
  for (int i = 0; i < rank && i < FLY_TENSOR_MAP_MAX_RANK; ++i) {
    tensor.extents[i] = extents[i];
    tensor.strideBytes[i] = strideBytes[i];
    tensor.box[i] = box[i];
  }
  FlyTensorMap aligned;
  if (isWell() && flyDeviceEncodeTensorMap(device(), tensor, &aligned))
    memcpy(map, &aligned, sizeof aligned);
}

//===-- Streams, events and memory --------------------------------------------------------------===

void *flyHostStreamCreate(void) { return isWell() ? flyStreamCreate(device()).ptr : NULL; }

void flyHostStreamDestroy(void *stream) {
  if (current.device)
    flyStreamDestroy(device(), (FlyStream){stream});
}

void flyHostStreamSynchronize(void *stream) {
  if (isWell())
    flyStreamSynchronize(device(), (FlyStream){stream});
}

void flyHostStreamWaitEvent(void *stream, void *event) {
  if (isWell())
    flyStreamWaitForEvent(device(), (FlyStream){stream}, (FlyEvent){event});
}

void *flyHostEventCreate(void) { return isWell() ? flyEventCreate(device()).ptr : NULL; }

void flyHostEventDestroy(void *event) {
  if (current.device)
    flyEventDestroy(device(), (FlyEvent){event});
}

void flyHostEventRecord(void *event, void *stream) {
  if (isWell())
    flyEventRecord(device(), (FlyEvent){event}, (FlyStream){stream});
}

void flyHostEventSynchronize(void *event) {
  if (isWell())
    flyEventSynchronize(device(), (FlyEvent){event});
}

void *flyHostMemAlloc(uint64_t bytes, void *stream, uint32_t isSharedWithHost) {
  (void)stream;
  flyHostCheck(!(isSharedWithHost & 0xFF), "memory shared with the host is not supported");
  return isWell() ? (void *)flyDeviceAllocate(device(), bytes) : NULL;
}

void flyHostMemFree(void *address, void *stream) {
  flyHostStreamSynchronize(stream);
  if (current.device)
    flyDeviceFree(device(), (uintptr_t)address);
}

void flyHostMemcpy(void *to, void *from, size_t bytes, void *stream) {
  if (bytes && isWell())
    current.device->kind->copy(current.device, (uintptr_t)to, (uintptr_t)from, bytes,
                               FLY_COPY_ANYWHERE, (FlyStream){stream});
}

static void fill(void *to, uint32_t value, unsigned valueBytes, size_t count, void *stream) {
  if (count && isWell())
    current.device->kind->fill(current.device, (uintptr_t)to, value, valueBytes, count,
                               (FlyStream){stream});
}

void flyHostMemset16(void *to, uint32_t value, size_t count, void *stream) {
  fill(to, value & 0xFFFF, 2, count, stream);
}

void flyHostMemset32(void *to, uint32_t value, size_t count, void *stream) {
  fill(to, value, 4, count, stream);
}
