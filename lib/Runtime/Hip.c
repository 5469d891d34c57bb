// The device that runs kernels on an AMD GPU, through libamdhip64. The library is loaded when such
// a device is created.

#include "Runtime/HipApi.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Hip {
  FlyDeviceState device;
  FlyHipApi api;
  int ordinal;
} Hip;

static const char libraryVariable[] = "FLY_HIP_LIBRARY";

static Hip *hipOf(FlyDeviceState *device) { return (Hip *)device; }

static const char *errorName(const Hip *hip, int error) {
  const char *name = hip->api.hipGetErrorName(error);
  return name ? name : "an unknown error";
}

static bool check(Hip *hip, const char *function, int error) {
  return !error || flyDeviceFail(&hip->device, "%s failed with %s (%d)", function,
                                 errorName(hip, error), error);
}

// HIP's current device belongs to the thread, and the host program may have changed it.
static bool activate(Hip *hip) {
  return check(hip, "hipSetDevice", hip->api.hipSetDevice(hip->ordinal));
}

#define CALL(hip, function, ...)                                                                   \
  (activate(hip) && check(hip, #function, (hip)->api.function(__VA_ARGS__)))

static void destroy(FlyDeviceState *device) { free(device); }

static FlyDeviceAddress allocate(FlyDeviceState *device, size_t bytes) {
  void *address = NULL;
  // For 0 bytes HIP gives a null pointer.
  return CALL(hipOf(device), hipMalloc, &address, bytes ? bytes : 1) ? (uintptr_t)address : 0;
}

static bool freeMemory(FlyDeviceState *device, FlyDeviceAddress address) {
  return CALL(hipOf(device), hipFree, (void *)address);
}

static bool copy(FlyDeviceState *device, uint64_t to, uint64_t from, size_t bytes, FlyCopyKind kind,
                 FlyStream stream) {
  static const int kinds[] = {
      [FLY_COPY_TO_DEVICE] = FLY_HIP_COPY_HOST_TO_DEVICE,
      [FLY_COPY_TO_HOST] = FLY_HIP_COPY_DEVICE_TO_HOST,
      [FLY_COPY_ON_DEVICE] = FLY_HIP_COPY_DEVICE_TO_DEVICE,
      [FLY_COPY_ANYWHERE] = FLY_HIP_COPY_DEFAULT,
  };
  return CALL(hipOf(device), hipMemcpyAsync, (void *)to, (void *)from, bytes, kinds[kind],
              stream.ptr);
}

static bool fill(FlyDeviceState *device, FlyDeviceAddress to, uint32_t value, unsigned valueBytes,
                 size_t count, FlyStream stream) {
  Hip *hip = hipOf(device);
  if (valueBytes == 1)
    return CALL(hip, hipMemsetD8Async, (void *)to, value, count, stream.ptr);
  if (valueBytes == 2)
    return CALL(hip, hipMemsetD16Async, (void *)to, value, count, stream.ptr);
  return CALL(hip, hipMemsetD32Async, (void *)to, value, count, stream.ptr);
}

static bool command(FlyDeviceState *device, FlyQueueCommand what, FlyStream *stream,
                    FlyEvent *event) {
  Hip *hip = hipOf(device);
  switch (what) {
  case FLY_STREAM_CREATE:
    return CALL(hip, hipStreamCreate, &stream->ptr);
  case FLY_STREAM_DESTROY:
    return CALL(hip, hipStreamDestroy, stream->ptr);
  case FLY_STREAM_SYNCHRONIZE:
    return CALL(hip, hipStreamSynchronize, stream->ptr);
  case FLY_STREAM_WAIT_FOR_EVENT:
    return CALL(hip, hipStreamWaitEvent, stream->ptr, event->ptr, 0);
  case FLY_EVENT_CREATE:
    return CALL(hip, hipEventCreate, &event->ptr);
  case FLY_EVENT_DESTROY:
    return CALL(hip, hipEventDestroy, event->ptr);
  case FLY_EVENT_RECORD:
    return CALL(hip, hipEventRecord, event->ptr, stream->ptr);
  case FLY_EVENT_SYNCHRONIZE:
    return CALL(hip, hipEventSynchronize, event->ptr);
  case FLY_DEVICE_SYNCHRONIZE:
    break;
  }
  return activate(hip) && check(hip, "hipDeviceSynchronize", hip->api.hipDeviceSynchronize());
}

static bool measure(FlyDeviceState *device, FlyEvent start, FlyEvent end, double *milliseconds) {
  float elapsed = 0;
  bool ok = CALL(hipOf(device), hipEventElapsedTime, &elapsed, start.ptr, end.ptr);
  *milliseconds = elapsed;
  return ok;
}

// HIP is given no size, and trusts the image's own header. The section table ends the file.
static bool isWholeCodeObject(FlyString image) {
  Elf64_Ehdr header;
  if (image.length < sizeof header)
    return false;
  memcpy(&header, image.data, sizeof header);
  return !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_machine == EM_AMDGPU &&
         header.e_shoff <= image.length &&
         (size_t)header.e_shnum * header.e_shentsize <= image.length - header.e_shoff;
}

static void *load(FlyDeviceState *device, FlyString image) {
  Hip *hip = hipOf(device);
  void *module = NULL;
  if (!isWholeCodeObject(image)) {
    FlyString target = flyGpuFindPtxTarget(image.data);
    if (target.length)
      flyDeviceFail(device, "the image is PTX for %.*s, but the GPU is a %s", (int)target.length,
                    target.data, device->chip);
    else
      flyDeviceFail(device, "the image is not a whole AMDGPU code object");
    return NULL;
  }
  if (!activate(hip))
    return NULL;
  int error = hip->api.hipModuleLoadData(&module, image.data);
  if (error)
    flyDeviceFail(device, "hipModuleLoadData failed with %s (%d); is the code object for %s?",
                  errorName(hip, error), error, device->chip);
  return error ? NULL : module;
}

static void unload(FlyDeviceState *device, void *module) {
  (void)CALL(hipOf(device), hipModuleUnload, module);
}

static void *findKernel(FlyDeviceState *device, void *module, const char *name) {
  Hip *hip = hipOf(device);
  void *function = NULL;
  if (!activate(hip))
    return NULL;
  int error = hip->api.hipModuleGetFunction(&function, module, name);
  if (error == FLY_HIP_ERROR_NOT_FOUND)
    flyDeviceFail(device, "the module has no kernel '%s'", name);
  else
    check(hip, "hipModuleGetFunction", error);
  return error ? NULL : function;
}

static bool launchClusters(Hip *hip, void *kernel, const char *name, const FlyLaunch *launch,
                           void **arguments) {
  if (!hip->api.hipDrvLaunchKernelEx)
    return flyDeviceFail(&hip->device,
                         "cannot launch '%s' in clusters: this HIP library has no "
                         "hipDrvLaunchKernelEx",
                         name);
  FlyGpuLaunchAttribute attribute;
  FlyGpuLaunchConfig config = flyGpuConfigureClusters(launch, &attribute);
  return CALL(hip, hipDrvLaunchKernelEx, &config, kernel, arguments, NULL);
}

static bool launchKernel(FlyDeviceState *device, void *kernel, const char *name,
                         const FlyLaunch *launch, void *const *arguments, size_t argumentCount) {
  void **parameters = argumentCount ? (void **)arguments : NULL;
  const uint32_t *grid = launch->grid, *block = launch->block, *cluster = launch->cluster;
  if (cluster[0] > 1 || cluster[1] > 1 || cluster[2] > 1)
    return launchClusters(hipOf(device), kernel, name, launch, parameters);
  return CALL(hipOf(device), hipModuleLaunchKernel, kernel, grid[0], grid[1], grid[2], block[0],
              block[1], block[2], launch->dynamicLdsBytes, launch->stream.ptr, parameters, NULL);
}

static const FlyDeviceKind hipKind = {
    false,   destroy, allocate, freeMemory, copy,       fill,
    command, measure, load,     unload,     findKernel, launchKernel,
};

//===-- Finding the library and the GPU ---------------------------------------------------------===

bool flyHipMayHaveDevice(void) {
  return flyGpuEnvironment(libraryVariable) || !access("/dev/kfd", F_OK) ||
         !access("/dev/dxg", F_OK);
}

static void *openLibrary(Hip *hip) {
  const char *named = flyGpuEnvironment(libraryVariable);
  if (named) {
    void *library = dlopen(named, FLY_GPU_LIBRARY_FLAGS);
    if (!library)
      flyDeviceFail(&hip->device, "cannot load HIP from %s: %s", libraryVariable, dlerror());
    return library;
  }

  // First the copy that the process already has, whose streams and memory it may pass us. Then the
  // loader's own search, and ROCm's folder.
  static const char *const versions[] = {"", ".7", ".6", ".5"};
  const char *rocm = flyGpuEnvironment("ROCM_PATH") ? flyGpuEnvironment("ROCM_PATH") : "/opt/rocm";
  for (int place = 0; place < 3; ++place)
    for (size_t i = 0; i < FLY_COUNT(versions); ++i) {
      char path[4096];
      snprintf(path, sizeof path, "%s%slibamdhip64.so%s", place == 2 ? rocm : "",
               place == 2 ? "/lib/" : "", versions[i]);
      void *library = dlopen(path, FLY_GPU_LIBRARY_FLAGS | (place == 0 ? RTLD_NOLOAD : 0));
      if (library)
        return library;
    }
  flyDeviceFail(&hip->device,
                "cannot load libamdhip64.so, HIP's library: install ROCm, or set ROCM_PATH or %s",
                libraryVariable);
  return NULL;
}

static bool findFunctions(Hip *hip, void *library) {
  FlyHipApi *api = &hip->api;
  const char *missing = NULL;
#define FIND(name, ...)                                                                            \
  api->name = dlsym(library, #name);                                                               \
  missing = api->name ? missing : #name;
  FLY_HIP_FUNCTIONS(FIND)
  FIND(hipGetErrorName, )
  api->hipGetDeviceProperties = dlsym(library, "hipGetDevicePropertiesR0600");
  if (!api->hipGetDeviceProperties) {
    FIND(hipGetDeviceProperties, )
  }
#undef FIND
  api->hipDrvLaunchKernelEx = dlsym(library, "hipDrvLaunchKernelEx");
  return !missing || flyDeviceFail(&hip->device, "the HIP library has no function %s", missing);
}

static bool checkOrdinal(Hip *hip) {
  int count = 0, error = hip->api.hipGetDeviceCount(&count);
  bool isAbsence = error == FLY_HIP_ERROR_NO_DEVICE || error == FLY_HIP_ERROR_INVALID_DEVICE;
  return (isAbsence || check(hip, "hipGetDeviceCount", error)) &&
         flyGpuCheckOrdinal(&hip->device, "HIP", "AMD", hip->ordinal, isAbsence ? 0 : count);
}

// hipDeviceProp_t has changed between versions. In each, the product's name comes first, and the
// only other text is gcnArchName, such as "gfx942:sramecc+:xnack-". So it is searched for.
static bool readChip(Hip *hip) {
  enum { PRODUCT_NAME_BYTES = 256, ROOM = 16384 };
  _Alignas(16) char properties[ROOM] = {0};
  if (!CALL(hip, hipGetDeviceProperties, properties, hip->ordinal))
    return false;
  for (const char *at = properties + PRODUCT_NAME_BYTES; at < properties + ROOM / 2; at += 4)
    if (!strncmp(at, "gfx", 3) && isdigit((unsigned char)at[3])) {
      snprintf(hip->device.chip, sizeof hip->device.chip, "%.*s", (int)strcspn(at, ":"), at);
      return true;
    }
  return flyDeviceFail(&hip->device, "HIP does not name the chip of GPU %d", hip->ordinal);
}

FlyDevice flyDeviceCreateHip(int ordinal, FlyMessageHandler handler) {
  Hip hip = {{&hipKind, handler}, .ordinal = ordinal};
  void *library = openLibrary(&hip);
  if (!library || !findFunctions(&hip, library) || !checkOrdinal(&hip) || !readChip(&hip))
    return (FlyDevice){0};
  return flyGpuKeep(&hip.device, sizeof hip);
}
