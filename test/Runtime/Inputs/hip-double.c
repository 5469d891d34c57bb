// Stands in for libamdhip64, and prints each call. It includes HIP's own header, so the compiler
// holds every definition to the real prototype. It runs no kernel.
//
// Built with -DROCM_7 it also has what that version added, as its header declares it. Variables:
//   HIP_DOUBLE_FAIL       a function that fails
//   HIP_DOUBLE_ARGUMENTS  the sizes of the kernel arguments to print, such as "p,16,4"; p is a
//                         pointer

#define __HIP_PLATFORM_AMD__ // NOLINT(bugprone-reserved-identifier)
#include "Double.h"

#include <hip/hip_runtime_api.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { GPUS = 2 };
static int currentGpu;

static hipError_t logged(const char *function) {
  printf(" on GPU %d\n", currentGpu);
  fflush(stdout);
  return isFailing("HIP_DOUBLE_FAIL", function) ? hipErrorLaunchFailure : hipSuccess;
}

const char *hipGetErrorName(hipError_t error) {
  return error == hipErrorLaunchFailure ? "hipErrorLaunchFailure" : "hipErrorUnknown";
}

hipError_t hipGetDeviceCount(int *count) {
  *count = GPUS;
  return LOG("-> %d", GPUS);
}

hipError_t hipSetDevice(int ordinal) {
  currentGpu = ordinal;
  return isFailing("HIP_DOUBLE_FAIL", __func__) ? hipErrorLaunchFailure : hipSuccess;
}

static const char *chipOf(int ordinal) { return ordinal ? "gfx1250" : "gfx942:sramecc+:xnack-"; }

#ifdef ROCM_7
// gcnArchName has moved to byte 1160 of 1472.
hipError_t hipGetDevicePropertiesR0600(char *properties, int ordinal) {
  memset(properties, 0x11, 1472);
  snprintf(properties, 256, "gfx000 is only a product name");
  snprintf(properties + 1160, 256, "%s", chipOf(ordinal));
  return LOG("%d", ordinal);
}
#endif

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int ordinal) {
  memset(properties, 0x11, sizeof *properties);
  snprintf(properties->name, sizeof properties->name, "gfx000 is only a product name");
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", chipOf(ordinal));
  return LOG("%d", ordinal);
}

hipError_t hipDeviceSynchronize(void) { return LOG("all"); }

hipError_t hipMalloc(void **address, size_t size) {
  *address = (void *)allocateBuffer(size);
  return LOG("%zu -> buffer %d", size, bufferCount);
}

hipError_t hipFree(void *address) {
  freeBuffer(BUFFER(address));
  return LOG("buffer %d", BUFFER(address));
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  hipMemcpyKind actual = !BUFFER(from) ? hipMemcpyHostToDevice
                         : BUFFER(to)  ? hipMemcpyDeviceToDevice
                                       : hipMemcpyDeviceToHost;
  if (kind != actual && kind != hipMemcpyDefault)
    return hipErrorInvalidMemcpyDirection;
  memcpy(onHost(to, size), onHost(from, size), size);
  return LOG("%zu from buffer %d to %d, stream %d", size, BUFFER(from), BUFFER(to), ID(stream));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                            hipStream_t stream) {
  memset(onHost(to, count), value, count);
  return LOG("%zu of %#x, stream %d", count, value, ID(stream));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                             hipStream_t stream) {
  onHost(to, 2 * count);
  return LOG("%zu of %#x, stream %d", count, value, ID(stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  fillBuffer(to, &value, sizeof value, count);
  return LOG("%zu of %#x, stream %d", count, value, ID(stream));
}

hipError_t hipStreamCreate(hipStream_t *stream) {
  *stream = (hipStream_t)++handles;
  return LOG("-> %d", ID(*stream));
}

hipError_t hipStreamDestroy(hipStream_t stream) { return LOG("%d", ID(stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return LOG("%d", ID(stream)); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return LOG("stream %d, event %d, flags %u", ID(stream), ID(event), flags);
}

hipError_t hipEventCreate(hipEvent_t *event) {
  *event = (hipEvent_t)++handles;
  return LOG("-> %d", ID(*event));
}

hipError_t hipEventDestroy(hipEvent_t event) { return LOG("%d", ID(event)); }
hipError_t hipEventSynchronize(hipEvent_t event) { return LOG("%d", ID(event)); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return LOG("%d, stream %d", ID(event), ID(stream));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
  *milliseconds = 1.5f;
  return LOG("%d to %d", ID(start), ID(stop));
}

// The low byte of e_flags names the chip: 0x4c is gfx942.
hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  *module = (hipModule_t)++handles;
  return LOG("%.3s for chip %#x -> %d", (const char *)image + 1, ((const unsigned char *)image)[48],
             ID(*module));
}

hipError_t hipModuleUnload(hipModule_t module) { return LOG("%d", ID(module)); }

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  if (!strcmp(name, "absent"))
    return hipErrorNotFound;
  *function = (hipFunction_t)++handles;
  return LOG("%s of %d -> %d", name, ID(module), ID(*function));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX, unsigned gridY,
                                 unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                                 unsigned sharedBytes, hipStream_t stream, void **arguments,
                                 void **extra) {
  hipError_t error = LOG("%d, grid %u %u %u, block %u %u %u, LDS %u, stream %d", ID(function),
                         gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, ID(stream));
  printArguments("HIP_DOUBLE_ARGUMENTS", arguments);
  return extra ? hipErrorInvalidValue : error;
}

#ifdef ROCM_7
typedef struct {
  int id;
  char pad[4];
  union {
    char pad[64];
    void *pointer;
    struct {
      unsigned x, y, z;
    } clusterDim;
  } value;
} LaunchAttribute;

typedef struct {
  unsigned gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes;
  hipStream_t stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
} LaunchConfig;

hipError_t hipDrvLaunchKernelEx(const LaunchConfig *c, hipFunction_t function, void **arguments,
                                void **extra) {
  enum { CLUSTER_DIMENSION = 4 };
  const LaunchAttribute *a = c->attributes;
  if (c->attributeCount != 1 || a->id != CLUSTER_DIMENSION)
    return hipErrorInvalidValue;
  hipError_t error =
      LOG("%d, grid %u %u %u, block %u %u %u, LDS %u, stream %d, cluster %u %u %u", ID(function),
          c->gridX, c->gridY, c->gridZ, c->blockX, c->blockY, c->blockZ, c->sharedBytes,
          ID(c->stream), a->value.clusterDim.x, a->value.clusterDim.y, a->value.clusterDim.z);
  printArguments("HIP_DOUBLE_ARGUMENTS", arguments);
  return extra ? hipErrorInvalidValue : error;
}
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
