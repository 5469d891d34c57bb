// The part of CUDA's driver interface that Fly calls, declared here so that building needs no CUDA.
// It follows cuda.h, and a driver for CUDA 12.0 or later has all of it. Handles are pointers, and
// each constant is cuda.h's with FLY_ before it.

#ifndef FLY_RUNTIME_CUDAAPI_H
#define FLY_RUNTIME_CUDAAPI_H

#include "Runtime/Gpu.h"

#define FLY_CUDA_CONSTANTS(X)                                                                      \
  X(CUDA_ERROR_NO_DEVICE, 100)                                                                     \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                       \
  X(CUDA_ERROR_NOT_FOUND, 500)                                                                     \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                              \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                     \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                    \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                         \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                    \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                        \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                            \
  X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                                       \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                                                              \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                                                             \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                                                             \
  X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                                                             \
  X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                                                              \
  X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                                                                 \
  X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                                                                  \
  X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                                                                  \
  X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                                                                 \
  X(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                                                         \
  X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)

#define FLY_CUDA_CONSTANT(name, value) FLY_##name = (value),
enum { FLY_CUDA_CONSTANTS(FLY_CUDA_CONSTANT) };
#undef FLY_CUDA_CONSTANT

// The test of this file names cuda.h's own types instead.
#ifndef FLY_CUDA_TYPE
#define FLY_CUDA_TYPE(theirs, ours) ours
#endif
typedef FLY_CUDA_TYPE(CUresult, unsigned) FlyCuResult;
typedef FLY_CUDA_TYPE(CUdeviceptr, unsigned long long) FlyCuAddress;
typedef FLY_CUDA_TYPE(CUcontext, void *) FlyCuContext;
typedef FLY_CUDA_TYPE(CUstream, void *) FlyCuStream;
typedef FLY_CUDA_TYPE(CUevent, void *) FlyCuEvent;
typedef FLY_CUDA_TYPE(CUmodule, void *) FlyCuModule;
typedef FLY_CUDA_TYPE(CUfunction, void *) FlyCuFunction;
typedef FLY_CUDA_TYPE(CUtensorMap, FlyTensorMap) FlyCuTensorMap;
typedef FLY_CUDA_TYPE(CUlaunchConfig, FlyGpuLaunchConfig) FlyCuLaunchConfig;

// Each returns a CUresult. The second column ends the name of the version that cuda.h chooses; the
// plain name is then an older function. Enumerations are unsigned, and a CUdevice is an int.
#define FLY_CUDA_FUNCTIONS(X)                                                                      \
  X(cuGetErrorName, , FlyCuResult error, const char **name)                                        \
  X(cuInit, , unsigned flags)                                                                      \
  X(cuDeviceGetCount, , int *count)                                                                \
  X(cuDeviceGet, , int *gpu, int ordinal)                                                          \
  X(cuDeviceGetAttribute, , int *value, unsigned attribute, int gpu)                               \
  X(cuDevicePrimaryCtxRetain, , FlyCuContext *context, int gpu)                                    \
  X(cuDevicePrimaryCtxRelease, _v2, int gpu)                                                       \
  X(cuCtxGetCurrent, , FlyCuContext *context)                                                      \
  X(cuCtxPushCurrent, _v2, FlyCuContext context)                                                   \
  X(cuCtxPopCurrent, _v2, FlyCuContext *context)                                                   \
  X(cuCtxSynchronize, , void)                                                                      \
  X(cuMemAlloc, _v2, FlyCuAddress *address, size_t bytes)                                          \
  X(cuMemFree, _v2, FlyCuAddress address)                                                          \
  X(cuMemcpyAsync, , FlyCuAddress to, FlyCuAddress from, size_t bytes, FlyCuStream stream)         \
  X(cuMemsetD8Async, , FlyCuAddress to, unsigned char value, size_t count, FlyCuStream stream)     \
  X(cuMemsetD16Async, , FlyCuAddress to, unsigned short value, size_t count, FlyCuStream stream)   \
  X(cuMemsetD32Async, , FlyCuAddress to, unsigned value, size_t count, FlyCuStream stream)         \
  X(cuStreamCreate, , FlyCuStream *stream, unsigned flags)                                         \
  X(cuStreamDestroy, _v2, FlyCuStream stream)                                                      \
  X(cuStreamSynchronize, , FlyCuStream stream)                                                     \
  X(cuStreamWaitEvent, , FlyCuStream stream, FlyCuEvent event, unsigned flags)                     \
  X(cuEventCreate, , FlyCuEvent *event, unsigned flags)                                            \
  X(cuEventDestroy, _v2, FlyCuEvent event)                                                         \
  X(cuEventRecord, , FlyCuEvent event, FlyCuStream stream)                                         \
  X(cuEventSynchronize, , FlyCuEvent event)                                                        \
  X(cuModuleLoadDataEx, , FlyCuModule *module, const void *image, unsigned optionCount,            \
    unsigned *options, void **values)                                                              \
  X(cuModuleUnload, , FlyCuModule module)                                                          \
  X(cuModuleGetFunction, , FlyCuFunction *function, FlyCuModule module, const char *name)          \
  X(cuFuncGetAttribute, , int *value, unsigned attribute, FlyCuFunction function)                  \
  X(cuFuncSetAttribute, , FlyCuFunction function, unsigned attribute, int value)                   \
  X(cuLaunchKernel, , FlyCuFunction function, unsigned gridX, unsigned gridY, unsigned gridZ,      \
    unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedMemBytes,                    \
    FlyCuStream stream, void **kernelParams, void **extra)                                         \
  X(cuLaunchKernelEx, , const FlyCuLaunchConfig *config, FlyCuFunction function,                   \
    void **kernelParams, void **extra)                                                             \
  X(cuTensorMapEncodeTiled, , FlyCuTensorMap *map, unsigned type, uint32_t rank, void *base,       \
    const uint64_t *extents, const uint64_t *outerStrideBytes, const uint32_t *box,                \
    const uint32_t *steps, unsigned interleave, unsigned swizzle, unsigned promotion,              \
    unsigned fill)

typedef struct FlyCudaApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define FLY_CUDA_MEMBER(name, version, ...) FlyCuResult (*name)(__VA_ARGS__);
  FLY_CUDA_FUNCTIONS(FLY_CUDA_MEMBER)
#undef FLY_CUDA_MEMBER
  // From CUDA 12.8 on this is cuEventElapsedTime_v2, with the same parameters.
  FlyCuResult (*cuEventElapsedTime)(float *milliseconds, FlyCuEvent start, FlyCuEvent end);
} FlyCudaApi;

#endif
