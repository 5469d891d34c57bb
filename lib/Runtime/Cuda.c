// The device that runs kernels on an NVIDIA GPU, through the driver's libcuda, which is loaded when
// such a device is created. It works in the GPU's primary context, as CUDA's runtime and so PyTorch
// do, which makes their memory and streams its own.

#include "Runtime/CudaApi.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Cuda {
  FlyDeviceState device;
  FlyCudaApi api;
  int gpu;
  int capability;     // 90 for sm_90
  int maxSharedBytes; // of one workgroup
  FlyCuContext context;
  bool hasPushedContext;
} Cuda;

typedef struct Module {
  FlyCuModule native;
  FlyArena arena; // holds this struct too, and the kernels
} Module;

typedef struct Kernel {
  FlyCuFunction native;
  int maxThreads, staticSharedBytes;
  // What the driver has been asked to allow, so that a later launch is a single call.
  int64_t allowedDynamicBytes;
  bool allowsLargeClusters;
} Kernel;

// A kernel must opt in to more.
enum { PORTABLE_SHARED_BYTES = 48 << 10, PORTABLE_CLUSTER_SIZE = 8 };

static const char libraryVariable[] = "FLY_CUDA_LIBRARY";

static Cuda *cudaOf(FlyDeviceState *device) { return (Cuda *)device; }

static const char *errorName(const Cuda *cuda, FlyCuResult error) {
  const char *name = NULL;
  return !cuda->api.cuGetErrorName(error, &name) && name ? name : "an unknown error";
}

static bool check(Cuda *cuda, const char *function, FlyCuResult error) {
  return !error || flyDeviceFail(&cuda->device, "%s failed with %s (%u)", function,
                                 errorName(cuda, error), error);
}

#define CALL_ANYWHERE(cuda, function, ...) check(cuda, #function, (cuda)->api.function(__VA_ARGS__))

// The current context belongs to the thread, and is the host program's current GPU too. So it is
// changed only if need be, and only until `leave`.
static bool enter(Cuda *cuda) {
  FlyCuContext current = NULL;
  if (!CALL_ANYWHERE(cuda, cuCtxGetCurrent, &current))
    return false;
  cuda->hasPushedContext = current != cuda->context;
  return !cuda->hasPushedContext || CALL_ANYWHERE(cuda, cuCtxPushCurrent, cuda->context);
}

static bool leave(Cuda *cuda, bool ok) {
  return (!cuda->hasPushedContext || CALL_ANYWHERE(cuda, cuCtxPopCurrent, &(FlyCuContext){0})) &&
         ok;
}

#define CALL(cuda, function, ...)                                                                  \
  (enter(cuda) && leave(cuda, CALL_ANYWHERE(cuda, function, __VA_ARGS__)))

static void destroy(FlyDeviceState *device) {
  CALL_ANYWHERE(cudaOf(device), cuDevicePrimaryCtxRelease, cudaOf(device)->gpu);
  free(device);
}

//===-- Memory, streams and events --------------------------------------------------------------===

static FlyDeviceAddress allocate(FlyDeviceState *device, size_t bytes) {
  FlyCuAddress address = 0;
  // The driver refuses 0 bytes.
  return CALL(cudaOf(device), cuMemAlloc, &address, bytes ? bytes : 1) ? address : 0;
}

static bool freeMemory(FlyDeviceState *device, FlyDeviceAddress address) {
  return CALL(cudaOf(device), cuMemFree, address);
}

static bool copy(FlyDeviceState *device, uint64_t to, uint64_t from, size_t bytes, FlyCopyKind kind,
                 FlyStream stream) {
  (void)kind; // the host and the GPU share one space of addresses
  return CALL(cudaOf(device), cuMemcpyAsync, to, from, bytes, stream.ptr);
}

static bool fill(FlyDeviceState *device, FlyDeviceAddress to, uint32_t value, unsigned valueBytes,
                 size_t count, FlyStream stream) {
  Cuda *cuda = cudaOf(device);
  if (valueBytes == 1)
    return CALL(cuda, cuMemsetD8Async, to, value, count, stream.ptr);
  if (valueBytes == 2)
    return CALL(cuda, cuMemsetD16Async, to, value, count, stream.ptr);
  return CALL(cuda, cuMemsetD32Async, to, value, count, stream.ptr);
}

static bool command(FlyDeviceState *device, FlyQueueCommand what, FlyStream *stream,
                    FlyEvent *event) {
  Cuda *cuda = cudaOf(device);
  switch (what) {
  case FLY_STREAM_CREATE:
    return CALL(cuda, cuStreamCreate, &stream->ptr, 0);
  case FLY_STREAM_DESTROY:
    return CALL(cuda, cuStreamDestroy, stream->ptr);
  case FLY_STREAM_SYNCHRONIZE:
    return CALL(cuda, cuStreamSynchronize, stream->ptr);
  case FLY_STREAM_WAIT_FOR_EVENT:
    return CALL(cuda, cuStreamWaitEvent, stream->ptr, event->ptr, 0);
  case FLY_EVENT_CREATE:
    return CALL(cuda, cuEventCreate, &event->ptr, 0);
  case FLY_EVENT_DESTROY:
    return CALL(cuda, cuEventDestroy, event->ptr);
  case FLY_EVENT_RECORD:
    return CALL(cuda, cuEventRecord, event->ptr, stream->ptr);
  case FLY_EVENT_SYNCHRONIZE:
    return CALL(cuda, cuEventSynchronize, event->ptr);
  case FLY_DEVICE_SYNCHRONIZE:
    break;
  }
  return CALL(cuda, cuCtxSynchronize, );
}

static bool measure(FlyDeviceState *device, FlyEvent start, FlyEvent end, double *milliseconds) {
  float elapsed = 0;
  bool ok = CALL(cudaOf(device), cuEventElapsedTime, &elapsed, start.ptr, end.ptr);
  *milliseconds = elapsed;
  return ok;
}

//===-- Modules ---------------------------------------------------------------------------------===

// PTX also serves later chips, unless its target ends in "a" for the features of that one alone.
static bool checkImage(Cuda *cuda, FlyString image) {
  FlyDeviceState *device = &cuda->device;
  if (!strncmp(image.data, ELFMAG, SELFMAG))
    return flyDeviceFail(device, "the image is a code object, but the GPU is an %s and takes PTX",
                         device->chip);
  FlyString target = flyGpuFindPtxTarget(image.data);
  if (!target.length)
    return flyDeviceFail(device, "the image is not PTX: it has no .target");
  char *suffix;
  long needed = strtol(target.data + strlen("sm_"), &suffix, 10);
  return (*suffix == 'a' ? needed == cuda->capability : needed <= cuda->capability) ||
         flyDeviceFail(device, "the image is PTX for %.*s, but the GPU is an %s",
                       (int)target.length, target.data, device->chip);
}

static bool compilePtx(Cuda *cuda, const char *ptx, FlyCuModule *module) {
  char log[4096] = "";
  unsigned options[] = {FLY_CU_JIT_ERROR_LOG_BUFFER, FLY_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(sizeof log - 1)};
  FlyCuResult error =
      cuda->api.cuModuleLoadDataEx(module, ptx, FLY_COUNT(options), options, values);
  if (!error)
    return true;
  int length = (int)strlen(log);
  while (length && isspace((unsigned char)log[length - 1]))
    --length;
  return flyDeviceFail(
      &cuda->device, "cuModuleLoadDataEx failed with %s (%u)%s%s%.*s", errorName(cuda, error),
      error, error == FLY_CUDA_ERROR_UNSUPPORTED_PTX_VERSION ? ", so the driver is too old" : "",
      length ? ":\n" : "", length, log);
}

static void *load(FlyDeviceState *device, FlyString image) {
  Cuda *cuda = cudaOf(device);
  FlyCuModule native = NULL;
  if (!checkImage(cuda, image) || !enter(cuda) ||
      !leave(cuda, compilePtx(cuda, image.data, &native)))
    return NULL;
  FlyArena arena = {0};
  Module *module = FLY_NEW(&arena, Module);
  *module = (Module){native, arena};
  return module;
}

static void unload(FlyDeviceState *device, void *loaded) {
  Module *module = loaded;
  (void)CALL(cudaOf(device), cuModuleUnload, module->native);
  flyArenaRelease(&module->arena);
}

static bool readKernel(Cuda *cuda, const Module *module, const char *name, Kernel *kernel) {
  FlyCuResult error = cuda->api.cuModuleGetFunction(&kernel->native, module->native, name);
  if (error == FLY_CUDA_ERROR_NOT_FOUND)
    return flyDeviceFail(&cuda->device, "the module has no kernel '%s'", name);
  return check(cuda, "cuModuleGetFunction", error) &&
         CALL_ANYWHERE(cuda, cuFuncGetAttribute, &kernel->maxThreads,
                       FLY_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->native) &&
         CALL_ANYWHERE(cuda, cuFuncGetAttribute, &kernel->staticSharedBytes,
                       FLY_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->native);
}

static void *findKernel(FlyDeviceState *device, void *loaded, const char *name) {
  Cuda *cuda = cudaOf(device);
  Module *module = loaded;
  Kernel found = {0};
  if (!enter(cuda) || !leave(cuda, readKernel(cuda, module, name, &found)))
    return NULL;
  // Negative if its static memory alone is more, so that it then opts in at its first launch.
  found.allowedDynamicBytes = PORTABLE_SHARED_BYTES - found.staticSharedBytes;
  return memcpy(FLY_NEW(&module->arena, Kernel), &found, sizeof found);
}

//===-- Launches --------------------------------------------------------------------------------===

// The driver's own answer to most of these is only CUDA_ERROR_INVALID_VALUE.
static bool checkLimits(Cuda *cuda, const Kernel *kernel, const char *name,
                        const FlyLaunch *launch) {
  static const uint32_t maxGrid[] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  enum { MAX_BLOCK_DEPTH = 64 };
  FlyDeviceState *device = &cuda->device;
  for (int axis = 0; axis < 3; ++axis)
    if (launch->grid[axis] > maxGrid[axis])
      return flyDeviceFail(device, "cannot launch '%s' with %u workgroups along %c: %s allows %u",
                           name, launch->grid[axis], 'x' + axis, device->chip, maxGrid[axis]);
  if (launch->block[2] > MAX_BLOCK_DEPTH)
    return flyDeviceFail(device, "cannot launch '%s' with %u threads along z: %s allows %d", name,
                         launch->block[2], device->chip, MAX_BLOCK_DEPTH);
  int threads = (int)(launch->block[0] * launch->block[1] * launch->block[2]);
  if (threads > kernel->maxThreads)
    return flyDeviceFail(device,
                         "cannot launch '%s' with %d threads in a workgroup: its registers and "
                         "launch bounds allow %d",
                         name, threads, kernel->maxThreads);
  return (int64_t)kernel->staticSharedBytes + launch->dynamicLdsBytes <= cuda->maxSharedBytes ||
         flyDeviceFail(device,
                       "cannot launch '%s' with %d static and %u dynamic bytes of shared memory: "
                       "%s allows %d in all",
                       name, kernel->staticSharedBytes, launch->dynamicLdsBytes, device->chip,
                       cuda->maxSharedBytes);
}

static bool optIn(Cuda *cuda, Kernel *kernel, const FlyLaunch *launch) {
  if (launch->dynamicLdsBytes > kernel->allowedDynamicBytes) {
    if (!CALL(cuda, cuFuncSetAttribute, kernel->native,
              FLY_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->dynamicLdsBytes))
      return false;
    kernel->allowedDynamicBytes = launch->dynamicLdsBytes;
  }
  uint64_t clusterSize = (uint64_t)launch->cluster[0] * launch->cluster[1] * launch->cluster[2];
  if (clusterSize <= PORTABLE_CLUSTER_SIZE || kernel->allowsLargeClusters)
    return true;
  kernel->allowsLargeClusters = CALL(cuda, cuFuncSetAttribute, kernel->native,
                                     FLY_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  return kernel->allowsLargeClusters;
}

static bool launchKernel(FlyDeviceState *device, void *found, const char *name,
                         const FlyLaunch *launch, void *const *arguments, size_t argumentCount) {
  Cuda *cuda = cudaOf(device);
  Kernel *kernel = found;
  if (!checkLimits(cuda, kernel, name, launch) || !optIn(cuda, kernel, launch))
    return false;
  void **parameters = argumentCount ? (void **)arguments : NULL;
  const uint32_t *grid = launch->grid, *block = launch->block;
  if (!launch->cluster[0])
    return CALL(cuda, cuLaunchKernel, kernel->native, grid[0], grid[1], grid[2], block[0], block[1],
                block[2], launch->dynamicLdsBytes, launch->stream.ptr, parameters, NULL);
  FlyGpuLaunchAttribute attribute;
  FlyGpuLaunchConfig config = flyGpuConfigureClusters(launch, &attribute);
  return CALL(cuda, cuLaunchKernelEx, &config, kernel->native, parameters, NULL);
}

static bool encodeTensorMap(FlyDeviceState *device, const FlyTiledTensor *tensor,
                            FlyTensorMap *map) {
  // A copy only moves bits, so an integer type stands for all of its size.
  static const unsigned types[] = {[1] = FLY_CU_TENSOR_MAP_DATA_TYPE_UINT8,
                                   [2] = FLY_CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                   [4] = FLY_CU_TENSOR_MAP_DATA_TYPE_UINT32,
                                   [8] = FLY_CU_TENSOR_MAP_DATA_TYPE_UINT64};
  static const uint8_t swizzles[] = {[0] = FLY_CU_TENSOR_MAP_SWIZZLE_NONE,
                                     [32] = FLY_CU_TENSOR_MAP_SWIZZLE_32B,
                                     [64] = FLY_CU_TENSOR_MAP_SWIZZLE_64B,
                                     [128] = FLY_CU_TENSOR_MAP_SWIZZLE_128B};
  static const uint32_t steps[FLY_TENSOR_MAP_MAX_RANK] = {1, 1, 1, 1, 1};
  return CALL(cudaOf(device), cuTensorMapEncodeTiled, map, types[tensor->elementBytes],
              tensor->rank, (void *)tensor->base, (const uint64_t *)tensor->extents,
              (const uint64_t *)tensor->strideBytes + 1, (const uint32_t *)tensor->box, steps,
              FLY_CU_TENSOR_MAP_INTERLEAVE_NONE, swizzles[tensor->swizzleBytes],
              FLY_CU_TENSOR_MAP_L2_PROMOTION_L2_128B, FLY_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static const FlyDeviceKind cudaKind = {
    false,  destroy,    allocate,     freeMemory,      copy, fill, command, measure, load,
    unload, findKernel, launchKernel, encodeTensorMap,
};

//===-- Finding the library and the GPU ---------------------------------------------------------===

bool flyCudaMayHaveDevice(void) {
  return flyGpuEnvironment(libraryVariable) || !access("/dev/nvidiactl", F_OK) ||
         !access("/dev/dxg", F_OK);
}

static void *openLibrary(Cuda *cuda) {
  const char *named = flyGpuEnvironment(libraryVariable);
  void *library = dlopen(named ? named : "libcuda.so.1", FLY_GPU_LIBRARY_FLAGS);
  if (!library && named)
    flyDeviceFail(&cuda->device, "cannot load CUDA from %s: %s", libraryVariable, dlerror());
  else if (!library)
    flyDeviceFail(&cuda->device, "cannot load NVIDIA's driver: %s; install it, or set %s",
                  dlerror(), libraryVariable);
  return library;
}

static bool findFunctions(Cuda *cuda, void *library) {
  FlyCudaApi *api = &cuda->api;
  const char *missing = NULL;
#define FIND(name, version, ...)                                                                   \
  api->name = dlsym(library, #name #version);                                                      \
  missing = api->name ? missing : #name #version;
  api->cuEventElapsedTime = dlsym(library, "cuEventElapsedTime_v2");
  if (!api->cuEventElapsedTime) {
    FIND(cuEventElapsedTime, , )
  }
  FLY_CUDA_FUNCTIONS(FIND)
#undef FIND
  return !missing ||
         flyDeviceFail(
             &cuda->device,
             "the CUDA library has no function %s: Fly needs a driver for CUDA 12 or later",
             missing);
}

static bool findGpu(Cuda *cuda, int ordinal) {
  int count = 0;
  FlyCuResult error = cuda->api.cuInit(0);
  if (error != FLY_CUDA_ERROR_NO_DEVICE &&
      !(check(cuda, "cuInit", error) && CALL_ANYWHERE(cuda, cuDeviceGetCount, &count)))
    return false;
  return flyGpuCheckOrdinal(&cuda->device, "CUDA", "NVIDIA", ordinal, count) &&
         CALL_ANYWHERE(cuda, cuDeviceGet, &cuda->gpu, ordinal);
}

static bool readAttribute(Cuda *cuda, unsigned attribute, int *value) {
  return CALL_ANYWHERE(cuda, cuDeviceGetAttribute, value, attribute, cuda->gpu);
}

static bool readChip(Cuda *cuda) {
  int major, minor;
  if (!readAttribute(cuda, FLY_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major) ||
      !readAttribute(cuda, FLY_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor))
    return false;
  cuda->capability = 10 * major + minor;
  snprintf(cuda->device.chip, sizeof cuda->device.chip, "sm_%d", cuda->capability);
  return readAttribute(cuda, FLY_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                       &cuda->maxSharedBytes);
}

FlyDevice flyDeviceCreateCuda(int ordinal, FlyMessageHandler handler) {
  Cuda cuda = {{&cudaKind, handler}};
  void *library = openLibrary(&cuda);
  if (!library || !findFunctions(&cuda, library) || !findGpu(&cuda, ordinal) || !readChip(&cuda) ||
      !CALL_ANYWHERE(&cuda, cuDevicePrimaryCtxRetain, &cuda.context, cuda.gpu))
    return (FlyDevice){0};
  FlyDevice kept = flyGpuKeep(&cuda.device, sizeof cuda);
  if (!kept.ptr)
    CALL_ANYWHERE(&cuda, cuDevicePrimaryCtxRelease, cuda.gpu);
  return kept;
}
