// Stands in for libcuda, and prints each call that does work. It runs no kernel. With -DWITH_CUDA_H
// it includes CUDA's own header, and the compiler holds every definition to the real prototype.
//
// Like the driver, it refuses work unless a context is current, and launches for which the kernel
// has not opted in. Its first GPU is an sm_90, and its second an sm_80. Variables:
//   CUDA_DOUBLE_FAIL       a function that fails
//   CUDA_DOUBLE_ARGUMENTS  as for the HIP double
//   CUDA_DOUBLE_NO_GPU     if set, there is none

#include "Double.h"

#ifdef WITH_CUDA_H
#include <cuda.h>
#define FLY_CUDA_TYPE(theirs, ours) theirs
#endif

#include "Runtime/CudaApi.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, INVALID_PTX = 218, LAUNCH_FAILED = 719 };
enum { GPUS = 2, FIRST_CONTEXT = 100, MAX_HANDLES = 1024 };

static _Thread_local uintptr_t contexts[4]; // a stack, with none at its bottom
static _Thread_local int depth;
static struct {
  int staticBytes, dynamicBytes;
  bool allowsLargeClusters;
} kernels[MAX_HANDLES];

static FlyCuResult status(const char *function) {
  return isFailing("CUDA_DOUBLE_FAIL", function) ? LAUNCH_FAILED : 0;
}

static FlyCuResult logged(const char *function) {
  printf(" on GPU %d\n", (int)contexts[depth] - FIRST_CONTEXT);
  fflush(stdout);
  return depth ? status(function) : INVALID_CONTEXT;
}

#define LOG_WITHOUT_CONTEXT(format, ...)                                                           \
  (printf("%s " format "\n", __func__, __VA_ARGS__), fflush(stdout), status(__func__))
#define NEW_HANDLE(handle) (*(handle) = (void *)++handles)

FlyCuResult cuGetErrorName(FlyCuResult error, const char **name) {
  *name = error == LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED"
          : error == INVALID_PTX ? "CUDA_ERROR_INVALID_PTX"
                                 : NULL;
  return *name ? 0 : INVALID_VALUE;
}

FlyCuResult cuInit(unsigned flags) {
  return getenv("CUDA_DOUBLE_NO_GPU") ? 100 : LOG_WITHOUT_CONTEXT("%u", flags);
}

FlyCuResult cuDeviceGetCount(int *count) {
  *count = GPUS;
  return LOG_WITHOUT_CONTEXT("-> %d", GPUS);
}

FlyCuResult cuDeviceGet(int *gpu, int ordinal) {
  *gpu = ordinal;
  return LOG_WITHOUT_CONTEXT("%d", ordinal);
}

FlyCuResult cuDeviceGetAttribute(int *value, unsigned attribute, int gpu) {
  *value = attribute == 75 ? 9 - gpu : attribute == 97 ? 227 << 10 : 0;
  return LOG_WITHOUT_CONTEXT("%u of %d", attribute, gpu);
}

FlyCuResult cuDevicePrimaryCtxRetain(FlyCuContext *context, int gpu) {
  *context = (void *)(FIRST_CONTEXT + (uintptr_t)gpu);
  return LOG_WITHOUT_CONTEXT("%d", gpu);
}

FlyCuResult cuDevicePrimaryCtxRelease_v2(int gpu) {
  return LOG_WITHOUT_CONTEXT("%d, with %d contexts pushed", gpu, depth);
}

FlyCuResult cuCtxGetCurrent(FlyCuContext *context) {
  *context = (void *)contexts[depth];
  return status(__func__);
}

FlyCuResult cuCtxPushCurrent_v2(FlyCuContext context) {
  if (depth + 1 == FLY_COUNT(contexts) || contexts[depth] == (uintptr_t)context)
    abort();
  if (!status(__func__))
    contexts[++depth] = (uintptr_t)context;
  return status(__func__);
}

FlyCuResult cuCtxPopCurrent_v2(FlyCuContext *context) {
  if (!depth)
    abort();
  *context = (void *)contexts[depth--];
  return status(__func__);
}

FlyCuResult cuCtxSynchronize(void) { return LOG("all"); }

FlyCuResult cuMemAlloc_v2(FlyCuAddress *address, size_t size) {
  *address = allocateBuffer(size);
  return size ? LOG("%zu -> buffer %d", size, BUFFER(*address)) : INVALID_VALUE;
}

FlyCuResult cuMemFree_v2(FlyCuAddress address) {
  freeBuffer(BUFFER(address));
  return LOG("buffer %d", BUFFER(address));
}

FlyCuResult cuMemcpyAsync(FlyCuAddress to, FlyCuAddress from, size_t size, FlyCuStream stream) {
  memcpy(onHost((void *)to, size), onHost((void *)from, size), size);
  return LOG("%zu from buffer %d to %d, stream %d", size, BUFFER(from), BUFFER(to), ID(stream));
}

#define MEMSET(name, Value)                                                                        \
  FlyCuResult name(FlyCuAddress to, Value value, size_t count, FlyCuStream stream) {               \
    fillBuffer((void *)to, &value, sizeof value, count);                                           \
    return LOG("%zu of %#x, stream %d", count, value, ID(stream));                                 \
  }
MEMSET(cuMemsetD8Async, unsigned char)
MEMSET(cuMemsetD16Async, unsigned short)
MEMSET(cuMemsetD32Async, unsigned)

FlyCuResult cuStreamCreate(FlyCuStream *stream, unsigned flags) {
  return LOG("flags %u -> %d", flags, ID(NEW_HANDLE(stream)));
}

FlyCuResult cuStreamDestroy_v2(FlyCuStream stream) { return LOG("%d", ID(stream)); }
FlyCuResult cuStreamSynchronize(FlyCuStream stream) { return LOG("%d", ID(stream)); }

FlyCuResult cuStreamWaitEvent(FlyCuStream stream, FlyCuEvent event, unsigned flags) {
  return LOG("stream %d, event %d, flags %u", ID(stream), ID(event), flags);
}

FlyCuResult cuEventCreate(FlyCuEvent *event, unsigned flags) {
  return LOG("flags %u -> %d", flags, ID(NEW_HANDLE(event)));
}

FlyCuResult cuEventDestroy_v2(FlyCuEvent event) { return LOG("%d", ID(event)); }
FlyCuResult cuEventSynchronize(FlyCuEvent event) { return LOG("%d", ID(event)); }

FlyCuResult cuEventRecord(FlyCuEvent event, FlyCuStream stream) {
  return LOG("%d, stream %d", ID(event), ID(stream));
}

// cuda.h renames this to the newer version, so both get tested.
FlyCuResult cuEventElapsedTime(float *milliseconds, FlyCuEvent start, FlyCuEvent end) {
  *milliseconds = 1.5f;
  return LOG("%d to %d", ID(start), ID(end));
}

FlyCuResult cuModuleLoadDataEx(FlyCuModule *module, const void *image, unsigned optionCount,
                               unsigned *options, void **values) {
  const char *target = strstr(image, ".target");
  if (!target || optionCount != 2 || options[0] != 5 || options[1] != 6)
    return INVALID_VALUE;
  if (strstr(image, "nonsense")) {
    snprintf(values[0], (size_t)values[1], "ptxas application ptx input, line 3; fatal\n");
    return INVALID_PTX;
  }
  return LOG("%.*s -> %d", (int)strcspn(target, ",\n"), target, ID(NEW_HANDLE(module)));
}

FlyCuResult cuModuleUnload(FlyCuModule module) { return LOG("%d", ID(module)); }

FlyCuResult cuModuleGetFunction(FlyCuFunction *function, FlyCuModule module, const char *name) {
  if (!strcmp(name, "absent"))
    return 500;
  int id = ID(NEW_HANDLE(function));
  kernels[id].staticBytes = strcmp(name, "large") ? 1024 : 200 << 10;
  kernels[id].dynamicBytes = (48 << 10) - kernels[id].staticBytes;
  return LOG("%s of %d -> %d", name, ID(module), id);
}

FlyCuResult cuFuncGetAttribute(int *value, unsigned attribute, FlyCuFunction function) {
  *value = attribute == 0 ? 512 : kernels[ID(function)].staticBytes;
  return LOG("%u of %d", attribute, ID(function));
}

FlyCuResult cuFuncSetAttribute(FlyCuFunction function, unsigned attribute, int value) {
  if (attribute == 8)
    kernels[ID(function)].dynamicBytes = value;
  if (attribute == 14)
    kernels[ID(function)].allowsLargeClusters = value;
  return LOG("%u of %d to %d", attribute, ID(function), value);
}

static FlyCuResult finishLaunch(FlyCuResult error, FlyCuFunction function, unsigned sharedBytes,
                                void **arguments, void **extra) {
  printArguments("CUDA_DOUBLE_ARGUMENTS", arguments);
  return extra || (int)sharedBytes > kernels[ID(function)].dynamicBytes ? INVALID_VALUE : error;
}

FlyCuResult cuLaunchKernel(FlyCuFunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                           unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                           FlyCuStream stream, void **arguments, void **extra) {
  FlyCuResult error = LOG("%d, grid %u %u %u, block %u %u %u, shared %u, stream %d", ID(function),
                          gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, ID(stream));
  return finishLaunch(error, function, sharedBytes, arguments, extra);
}

FlyCuResult cuLaunchKernelEx(const FlyCuLaunchConfig *config, FlyCuFunction function,
                             void **arguments, void **extra) {
  FlyGpuLaunchConfig c;
  memcpy(&c, config, sizeof c);
  const unsigned *grid = c.gridDim, *block = c.blockDim, *cluster = c.attrs->value.clusterDim;
  if (c.numAttrs != 1 || c.attrs->id != 4 ||
      (cluster[0] * cluster[1] * cluster[2] > 8 && !kernels[ID(function)].allowsLargeClusters))
    return INVALID_VALUE;
  FlyCuResult error =
      LOG("%d, grid %u %u %u, block %u %u %u, shared %u, stream %d, cluster %u %u %u", ID(function),
          grid[0], grid[1], grid[2], block[0], block[1], block[2], c.sharedMemBytes, ID(c.stream),
          cluster[0], cluster[1], cluster[2]);
  return finishLaunch(error, function, c.sharedMemBytes, arguments, extra);
}

FlyCuResult cuTensorMapEncodeTiled(FlyCuTensorMap *map, unsigned type, uint32_t rank, void *base,
                                   const uint64_t *extents, const uint64_t *strides,
                                   const uint32_t *box, const uint32_t *steps, unsigned interleave,
                                   unsigned swizzle, unsigned promotion, unsigned fill) {
  if ((uintptr_t)map % 64 || interleave || promotion != 2 || fill)
    return INVALID_VALUE;
  memset(map, 'M', sizeof *map);
  printf("%s buffer %d, type %u, swizzle %u", __func__, BUFFER(base), type, swizzle);
  for (uint32_t i = 0; i < rank; ++i)
    printf(", %u/%u of %zu:%zu", box[i], steps[i], (size_t)extents[i],
           i ? (size_t)strides[i - 1] : 0);
  return logged(__func__);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
