// The part of HIP's C interface that Fly calls, declared here so that building needs no ROCm.
// It follows hip/hip_runtime_api.h and is the same from ROCm 5 to 7, except where noted. Handles
// are pointers and enumerations are ints.

#ifndef FLY_RUNTIME_HIPAPI_H
#define FLY_RUNTIME_HIPAPI_H

#include "Runtime/Gpu.h"

enum {
  FLY_HIP_ERROR_NO_DEVICE = 100,
  FLY_HIP_ERROR_INVALID_DEVICE = 101,
  FLY_HIP_ERROR_NOT_FOUND = 500,
  FLY_HIP_COPY_HOST_TO_DEVICE = 1,
  FLY_HIP_COPY_DEVICE_TO_HOST = 2,
  FLY_HIP_COPY_DEVICE_TO_DEVICE = 3,
  FLY_HIP_COPY_DEFAULT = 4,
};

// The functions that every version has. Each returns a hipError_t.
#define FLY_HIP_FUNCTIONS(X)                                                                       \
  X(hipGetDeviceCount, int *count)                                                                 \
  X(hipSetDevice, int ordinal)                                                                     \
  X(hipDeviceSynchronize, void)                                                                    \
  X(hipMalloc, void **address, size_t bytes)                                                       \
  X(hipFree, void *address)                                                                        \
  X(hipMemcpyAsync, void *to, const void *from, size_t bytes, int kind, void *stream)              \
  X(hipMemsetD8Async, void *to, unsigned char value, size_t count, void *stream)                   \
  X(hipMemsetD16Async, void *to, unsigned short value, size_t count, void *stream)                 \
  X(hipMemsetD32Async, void *to, int value, size_t count, void *stream)                            \
  X(hipStreamCreate, void **stream)                                                                \
  X(hipStreamDestroy, void *stream)                                                                \
  X(hipStreamSynchronize, void *stream)                                                            \
  X(hipStreamWaitEvent, void *stream, void *event, unsigned flags)                                 \
  X(hipEventCreate, void **event)                                                                  \
  X(hipEventDestroy, void *event)                                                                  \
  X(hipEventRecord, void *event, void *stream)                                                     \
  X(hipEventSynchronize, void *event)                                                              \
  X(hipEventElapsedTime, float *milliseconds, void *start, void *stop)                             \
  X(hipModuleLoadData, void **module, const void *image)                                           \
  X(hipModuleUnload, void *module)                                                                 \
  X(hipModuleGetFunction, void **function, void *module, const char *name)                         \
  X(hipModuleLaunchKernel, void *function, unsigned gridX, unsigned gridY, unsigned gridZ,         \
    unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedMemBytes, void *stream,      \
    void **kernelParams, void **extra)

typedef struct FlyHipApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define FLY_HIP_MEMBER(name, ...) int (*name)(__VA_ARGS__);
  FLY_HIP_FUNCTIONS(FLY_HIP_MEMBER)
#undef FLY_HIP_MEMBER
  const char *(*hipGetErrorName)(int error);
  // From ROCm 6 on this is hipGetDevicePropertiesR0600, which fills a different struct.
  int (*hipGetDeviceProperties)(void *properties, int ordinal);
  // Null before ROCm 7.
  int (*hipDrvLaunchKernelEx)(const FlyGpuLaunchConfig *config, void *function, void **kernelParams,
                              void **extra);
} FlyHipApi;

#endif
