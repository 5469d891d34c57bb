// The limits are those of cuTensorMapEncodeTiled, which does not say which one was broken.

#include "Runtime/TensorMap.h"

#include "Runtime/Device.h"

enum { GRANULE = 16, MAX_BOX = 256 };

#define REQUIRE(holds, ...)                                                                        \
  if (!(holds))                                                                                    \
  return flyDeviceFail(device, "cannot make a tensor map: " __VA_ARGS__)

static bool checkBox(FlyDeviceState *device, const FlyTiledTensor *tensor) {
  int32_t bytes = tensor->elementBytes, swizzle = tensor->swizzleBytes;
  REQUIRE(tensor->rank >= 1 && tensor->rank <= FLY_TENSOR_MAP_MAX_RANK,
          "the rank is %d, but must be from 1 to %d", tensor->rank, FLY_TENSOR_MAP_MAX_RANK);
  REQUIRE(bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8,
          "an element has %d bytes, but must have 1, 2, 4 or 8", bytes);
  REQUIRE(swizzle == 0 || swizzle == 32 || swizzle == 64 || swizzle == 128,
          "the swizzle spans %d bytes, but must span 0, 32, 64 or 128", swizzle);
  for (int i = 0; i < tensor->rank; ++i)
    REQUIRE(tensor->box[i] >= 1 && tensor->box[i] <= MAX_BOX,
            "the box has a side of %d, but each must be from 1 to %d", tensor->box[i], MAX_BOX);
  int32_t rowBytes = tensor->box[0] * bytes;
  REQUIRE(rowBytes % GRANULE == 0, "a row of the box has %d bytes, which is not a multiple of %d",
          rowBytes, GRANULE);
  REQUIRE(!swizzle || rowBytes <= swizzle,
          "a row of the box has %d bytes, more than the swizzle's %d", rowBytes, swizzle);
  return true;
}

static bool checkTensor(FlyDeviceState *device, const FlyTiledTensor *tensor) {
  REQUIRE(tensor->base % GRANULE == 0, "the tensor lies at %#llx, which is not aligned to %d bytes",
          (unsigned long long)tensor->base, GRANULE);
  for (int i = 0; i < tensor->rank; ++i) {
    long long extent = tensor->extents[i], stride = tensor->strideBytes[i];
    REQUIRE(extent >= 1 && extent <= 1ll << 32,
            "the tensor has an extent of %lld, but each must be from 0 to 2^32", extent);
    REQUIRE(i > 0 || stride == tensor->elementBytes,
            "the innermost stride is %lld bytes, but must be one element of %d", stride,
            tensor->elementBytes);
    REQUIRE(i == 0 || (stride >= 0 && stride < 1ll << 40 && stride % GRANULE == 0),
            "the tensor has a stride of %lld bytes, but each outer one must be a multiple of %d "
            "from 0 to below 2^40",
            stride, GRANULE);
  }
  return true;
}

bool flyDeviceEncodeTensorMap(FlyDevice handle, FlyTiledTensor tensor, FlyTensorMap *map) {
  FlyDeviceState *device = handle.ptr;
  *map = (FlyTensorMap){0};
  REQUIRE(device->kind->encodeTensorMap, "%s has no such thing", device->chip);
  if (!checkBox(device, &tensor))
    return false;
  for (int i = 0; i < tensor.rank; ++i) {
    if (!tensor.extents[i])
      return true;
    // Such a stride is never used, so other libraries leave any number there.
    if (tensor.extents[i] == 1)
      tensor.strideBytes[i] = i ? GRANULE : tensor.elementBytes;
  }
  return checkTensor(device, &tensor) && device->kind->encodeTensorMap(device, &tensor, map);
}
