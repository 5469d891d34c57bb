#include "Runtime/Gpu.h"

#include <stdlib.h>

const char *flyGpuEnvironment(const char *variable) {
  const char *value = secure_getenv(variable);
  return value && *value ? value : NULL;
}

bool flyGpuCheckOrdinal(FlyDeviceState *device, const char *platform, const char *vendor,
                        int ordinal, int count) {
  if (!count)
    return flyDeviceFail(device, "%s finds no %s GPU", platform, vendor);
  return (ordinal >= 0 && ordinal < count) ||
         flyDeviceFail(device, "there is no GPU %d: %s finds %d", ordinal, platform, count);
}

FlyDevice flyGpuKeep(FlyDeviceState *device, size_t bytes) {
  void *kept = malloc(bytes);
  if (kept)
    memcpy(kept, device, bytes);
  else
    flyDeviceFail(device, "out of memory");
  return (FlyDevice){kept};
}

FlyString flyGpuFindPtxTarget(const char *image) {
  static const char directive[] = ".target";
  for (const char *line = image; *line; line += strcspn(line, "\n")) {
    line += strspn(line, " \t\r\n");
    if (strncmp(line, directive, strlen(directive)) != 0)
      continue;
    const char *name = line + strlen(directive);
    name += strspn(name, " \t");
    if (!strncmp(name, "sm_", 3))
      return (FlyString){name, strcspn(name, " \t\r\n,/")};
  }
  return (FlyString){"", 0};
}

FlyGpuLaunchConfig flyGpuConfigureClusters(const FlyLaunch *launch,
                                           FlyGpuLaunchAttribute *attribute) {
  *attribute = (FlyGpuLaunchAttribute){FLY_GPU_ATTRIBUTE_CLUSTER_DIMENSION};
  FlyGpuLaunchConfig config = {.sharedMemBytes = launch->dynamicLdsBytes,
                               .stream = launch->stream.ptr,
                               .attrs = attribute,
                               .numAttrs = 1};
  memcpy(attribute->value.clusterDim, launch->cluster, sizeof launch->cluster);
  memcpy(config.gridDim, launch->grid, sizeof launch->grid);
  memcpy(config.blockDim, launch->block, sizeof launch->block);
  return config;
}
