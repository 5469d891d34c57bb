// Fly's declarations of the driver's interface agree with cuda.h. It passes if it compiles.
//
// REQUIRES: cuda-headers
// RUN: %cc -I%root/lib -isystem %cuda-include -DWITH_CUDA_H -fsyntax-only %s
// RUN: %cuda-double -isystem %cuda-include -DWITH_CUDA_H -o %t.so
// RUN: env FLY_CUDA_LIBRARY=%t.so test-cuda 0 | FileCheck %S/cuda.c --match-full-lines

#ifdef WITH_CUDA_H
#include <cuda.h>

// The header's types take the place of Fly's, which must be passed alike.
#define FLY_CUDA_TYPE(theirs, ours)                                                                \
  __typeof__(__builtin_choose_expr(                                                                \
      sizeof(theirs) == sizeof(ours) && _Alignof(theirs) <= _Alignof(ours), *(theirs *)0, "size"))
#endif

#include "Runtime/CudaApi.h"

#ifdef WITH_CUDA_H
#define CHECK_CONSTANT(name, value) _Static_assert((int)(name) == (int)FLY_##name, #name);
FLY_CUDA_CONSTANTS(CHECK_CONSTANT)
_Static_assert((int)CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION == FLY_GPU_ATTRIBUTE_CLUSTER_DIMENSION,
               "");

// The plain name is a macro for the version that the header chooses.
#define TEXT(name) #name
#define CHECK_FUNCTION(name, version, ...)                                                         \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), CUresult(__VA_ARGS__)), #name);    \
  _Static_assert(__builtin_strcmp(TEXT(name), #name #version) == 0, #name);
FLY_CUDA_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_FIELD(Theirs, theirs, Ours, ours)                                                    \
  _Static_assert(offsetof(Theirs, theirs) == offsetof(Ours, ours), #theirs)
#define CHECK_CONFIG(theirs, ours) CHECK_FIELD(CUlaunchConfig, theirs, FlyGpuLaunchConfig, ours)
CHECK_CONFIG(gridDimZ, gridDim[2]);
CHECK_CONFIG(blockDimX, blockDim);
CHECK_CONFIG(sharedMemBytes, sharedMemBytes);
CHECK_CONFIG(hStream, stream);
CHECK_CONFIG(attrs, attrs);
CHECK_CONFIG(numAttrs, numAttrs);
CHECK_FIELD(CUlaunchAttribute, id, FlyGpuLaunchAttribute, id);
CHECK_FIELD(CUlaunchAttribute, value.clusterDim.z, FlyGpuLaunchAttribute, value.clusterDim[2]);
_Static_assert(sizeof(CUlaunchAttribute) == sizeof(FlyGpuLaunchAttribute), "");
#endif
