// Tensor maps: what NVIDIA's tensor copy engine knows of a tensor, and of the boxes that it moves.

#ifndef FLY_RUNTIME_TENSORMAP_H
#define FLY_RUNTIME_TENSORMAP_H

#include "Fly/Runtime.h"

enum { FLY_TENSOR_MAP_MAX_RANK = 5 };

// Only the device that encoded it can read it.
typedef struct FlyTensorMap {
  _Alignas(128) char bytes[128];
} FlyTensorMap;

// The innermost dimension is first. What a box has outside the tensor is read as zeros.
typedef struct FlyTiledTensor {
  FlyDeviceAddress base;
  int32_t elementBytes, rank;
  int32_t swizzleBytes; // 0, 32, 64 or 128
  int64_t extents[FLY_TENSOR_MAP_MAX_RANK], strideBytes[FLY_TENSOR_MAP_MAX_RANK];
  int32_t box[FLY_TENSOR_MAP_MAX_RANK];
} FlyTiledTensor;

// Checks the engine's limits first. The map of an empty tensor is all zeros, and must not be used.
bool flyDeviceEncodeTensorMap(FlyDevice device, FlyTiledTensor tensor, FlyTensorMap *map);

#endif
