// The functions that compiled host code calls. Objects from `fly compile --emit object` depend on
// them by name, so none may change.
//
// Most stand for the `mgpu` function of MLIR's lowering that has the same ending, and take the same
// arguments. They act on the device of the enclosing flyDeviceCallHostFunction.
//
// EncodeTensorMap takes the fields of a FlyTiledTensor, with `rank` numbers in each array. It
// writes 128 bytes, which need no alignment.

#ifndef FLY_RUNTIME_HOSTCALLS_H
#define FLY_RUNTIME_HOSTCALLS_H

#include "Fly/Runtime.h"

// The result, the name after "flyHost", and the parameters.
#define FLY_HOST_CALLS(X)                                                                          \
  X(void, SetLocation, const char *file, uint32_t line, uint32_t column)                           \
  X(void, Check, uint32_t holds, const char *message)                                              \
  X(void, PrintString, const char *text)                                                           \
  X(void, PrintInteger, int64_t value, uint32_t isUnsigned)                                        \
  X(void, PrintFloat, double value)                                                                \
  X(void *, ModuleLoad, const char *data, size_t size)                                             \
  X(void, ModuleUnload, void *image)                                                               \
  X(void *, ModuleGetFunction, void *image, const char *name)                                      \
  X(void, LaunchKernel, void *kernel, int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX, \
    int64_t blockY, int64_t blockZ, int32_t ldsBytes, void *stream, void **arguments,              \
    void **extra, size_t argumentCount)                                                            \
  X(void, LaunchClusterKernel, void *kernel, int64_t clusterX, int64_t clusterY, int64_t clusterZ, \
    int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX, int64_t blockY, int64_t blockZ,   \
    int32_t ldsBytes, void *stream, void **arguments, void **extra, size_t argumentCount)          \
  X(void, EncodeTensorMap, void *map, void *base, int32_t elementBytes, int32_t rank,              \
    const int64_t *extents, const int64_t *strideBytes, const int32_t *box, int32_t swizzleBytes)  \
  X(void *, StreamCreate, void)                                                                    \
  X(void, StreamDestroy, void *stream)                                                             \
  X(void, StreamSynchronize, void *stream)                                                         \
  X(void, StreamWaitEvent, void *stream, void *event)                                              \
  X(void *, EventCreate, void)                                                                     \
  X(void, EventDestroy, void *event)                                                               \
  X(void, EventRecord, void *event, void *stream)                                                  \
  X(void, EventSynchronize, void *event)                                                           \
  X(void *, MemAlloc, uint64_t bytes, void *stream, uint32_t isSharedWithHost)                     \
  X(void, MemFree, void *address, void *stream)                                                    \
  X(void, Memcpy, void *to, void *from, size_t bytes, void *stream)                                \
  X(void, Memset16, void *to, uint32_t value, size_t count, void *stream)                          \
  X(void, Memset32, void *to, uint32_t value, size_t count, void *stream)

#define FLY_DECLARE_HOST_CALL(Result, name, ...)                                                   \
  FLY_RUNTIME_EXPORTED Result flyHost##name(__VA_ARGS__);
FLY_HOST_CALLS(FLY_DECLARE_HOST_CALL)
#undef FLY_DECLARE_HOST_CALL

#endif
