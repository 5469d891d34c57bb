// What the devices of both vendors share. HIP's interface is modelled on CUDA's.

#ifndef FLY_RUNTIME_GPU_H
#define FLY_RUNTIME_GPU_H

#include "Runtime/Device.h"

#include <dlfcn.h>

// A vendor's library stays loaded: it has threads and exit handlers of its own.
enum { FLY_GPU_LIBRARY_FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

// Null if it is unset or empty.
const char *flyGpuEnvironment(const char *variable);

// Whether trying a vendor is worth its time: the kernel's driver is there, or a library was named.
bool flyHipMayHaveDevice(void);
bool flyCudaMayHaveDevice(void);

// `platform` is "HIP" or "CUDA".
bool flyGpuCheckOrdinal(FlyDeviceState *device, const char *platform, const char *vendor,
                        int ordinal, int count);

// Moves a kind's state of that many bytes to the heap.
FlyDevice flyGpuKeep(FlyDeviceState *device, size_t bytes);

// What follows `.target` in a terminated image, such as "sm_90a". Empty if it is not PTX.
FlyString flyGpuFindPtxTarget(const char *image);

// CUlaunchAttribute and CUlaunchConfig, which ROCm 7 has as hipLaunchAttribute and
// HIP_LAUNCH_CONFIG.
enum { FLY_GPU_ATTRIBUTE_CLUSTER_DIMENSION = 4 };

typedef struct FlyGpuLaunchAttribute {
  int id;
  union {
    char pad[64];
    void *alignment;
    unsigned clusterDim[3];
  } value;
} FlyGpuLaunchAttribute;

typedef struct FlyGpuLaunchConfig {
  unsigned gridDim[3], blockDim[3];
  unsigned sharedMemBytes;
  void *stream;
  FlyGpuLaunchAttribute *attrs;
  unsigned numAttrs;
} FlyGpuLaunchConfig;

// The result points to `attribute`, which this fills.
FlyGpuLaunchConfig flyGpuConfigureClusters(const FlyLaunch *launch,
                                           FlyGpuLaunchAttribute *attribute);

#endif
