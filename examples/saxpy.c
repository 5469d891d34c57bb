// Calls saxpy.mlir from C. docs/running.md has the commands that build this.

#include "saxpy.h"

#include <stdio.h>

static void print(const FlyMessage *message, void *stream) {
  fprintf(stream, "%.*s\n", (int)message->text.length, message->text.data);
}

int main(void) {
  FlyMessageHandler handler = {print, stderr};
#ifdef SIMULATE
  FlyDevice device = flyDeviceCreateSimulator(flyStringFromCString("gfx942"), handler);
#elif defined(NVIDIA)
  FlyDevice device = flyDeviceCreateCuda(0, handler);
#else
  FlyDevice device = flyDeviceCreateHip(0, handler);
#endif
  if (flyDeviceIsNull(device))
    return 1;

  float x[3] = {1, 2, 3}, y[3] = {10, 20, 30};
  FlyStream stream = flyStreamGetDefault();
  FlyDeviceAddress xOnDevice = flyDeviceAllocate(device, sizeof x);
  FlyDeviceAddress yOnDevice = flyDeviceAllocate(device, sizeof y);
  bool ok = flyDeviceUpload(device, xOnDevice, x, sizeof x, stream) &&
            flyDeviceUpload(device, yOnDevice, y, sizeof y, stream) &&
            launch_saxpy(device, 2.0f, xOnDevice, 3, yOnDevice, 3, stream) &&
            flyDeviceDownload(device, y, yOnDevice, sizeof y, stream);
  if (ok)
    printf("%g %g %g\n", y[0], y[1], y[2]);

  flyDeviceFree(device, xOnDevice);
  flyDeviceFree(device, yOnDevice);
  flyDeviceDestroy(device);
  return !ok;
}
