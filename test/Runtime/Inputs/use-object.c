// Calls the host function of two-kernels.mlir from an object file: on the simulator with
// -DSIMULATE, and otherwise on the GPU.

#include "Messages.h"

// The test writes the header, so lint does not have it.
#if __has_include("two.h")
#include "two.h"

int main(void) {
#ifdef SIMULATE
  FlyDevice device = flyDeviceCreateSimulator(flyStringFromCString("gfx942"), printMessages);
#else
  FlyDevice device = flyDeviceCreateHip(0, printMessages);
#endif
  if (flyDeviceIsNull(device))
    return 1;
  float x[6] = {1, 2, 3, 4, 5, 6}, y[6];
  FlyStream stream = flyStreamCreate(device);
  FlyDeviceAddress from = flyDeviceAllocate(device, sizeof x);
  FlyDeviceAddress to = flyDeviceAllocate(device, sizeof y);
  bool ok = flyDeviceUpload(device, from, x, sizeof x, stream);
#ifdef EXPLICIT
  void *module = x;
  int32_t error = 1;
  ok = ok && !launch_run(device, from, 2, 3, 3, to, 3, 2, 2, 1.5f, stream);
  flydsl_gpu_module_init(&module, &error);
  ok = ok && !module && !error;
  flydsl_gpu_module_load_to_device(&module, &error);
  ok = ok && module && !error;
#endif
  ok = ok && launch_run(device, from, 2, 3, 3, to, 3, 2, 2, 1.5f, stream) &&
       flyDeviceDownload(device, y, to, sizeof y, stream);
  for (int i = 0; ok && i < 6; ++i)
    printf("%g ", y[i]);
  ok = flyDeviceFree(device, from) && flyDeviceFree(device, to) &&
       flyStreamDestroy(device, stream) && ok;
  flyDeviceDestroy(device);
  return !ok;
}
#endif
