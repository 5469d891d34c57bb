// The HIP device against a test double, linked with libFlyRuntime alone.
//
// REQUIRES: hip-headers
// RUN: target-driver gfx942 hsaco %S/Inputs/scale.ll > %t.hsaco
// RUN: %hip-double -DROCM_7 -o %t.7.so && %hip-double -o %t.5.so
// RUN: env FLY_HIP_LIBRARY=%t.7.so HIP_DOUBLE_ARGUMENTS=p,4 test-hip 1 %t.hsaco \
// RUN:   | FileCheck %s --match-full-lines
// RUN: env FLY_HIP_LIBRARY=%t.5.so not test-hip 0 %t.hsaco | FileCheck %s --check-prefix=OLD
//
// Every call that fails is reported by name, and fails the function that made it.
// RUN: env FLY_HIP_LIBRARY=%t.7.so %python %S/Inputs/fail-each-call.py test-hip 1 %t.hsaco
//
// RUN: env FLY_HIP_LIBRARY=%t.7.so not test-hip 2 %t.hsaco | FileCheck %s --check-prefix=ORDINAL
// RUN: env FLY_HIP_LIBRARY=%t.none not test-hip 0 %t.hsaco | FileCheck %s --check-prefix=ABSENT
// RUN: env FLY_HIP_LIBRARY=libm.so.6 not test-hip 0 %t.hsaco | FileCheck %s --check-prefix=OTHER
// ORDINAL: error: there is no GPU 2: HIP finds 2
// ABSENT: error: cannot load HIP from FLY_HIP_LIBRARY: {{.*}}.none: cannot open
// OTHER: error: the HIP library has no function hip

#include "Runtime/HostCalls.h"
#include "Runtime/Inputs/Messages.h"
#include "Runtime/Inputs/Try.h"

static FlyDevice device;

static void createDevice(const char *ordinal) {
  // CHECK: hipGetDeviceCount -> 2 on GPU 0
  // CHECK-NEXT: hipGetDevicePropertiesR0600 1 on GPU 1
  // CHECK-NEXT: chip gfx1250
  device = flyDeviceCreateHip((int)strtol(ordinal, NULL, 10), printMessages);
  TRY(device.ptr && !flyDeviceIsSimulator(device));
  printf("chip %.*s\n", (int)flyDeviceGetChip(device).length, flyDeviceGetChip(device).data);
}

// CHECK-NEXT: hipStreamCreate -> 1 on GPU 1
// CHECK-NEXT: hipMalloc 256 -> buffer 1 on GPU 1
static void moveMemory(FlyDeviceAddress data, FlyStream stream) {
  // CHECK-NEXT: hipMalloc 1 -> buffer 2 on GPU 1
  // CHECK-NEXT: hipFree buffer 2 on GPU 1
  FlyDeviceAddress nothing = flyDeviceAllocate(device, 0);
  TRY(nothing && flyDeviceFree(device, nothing) && flyDeviceFree(device, 0));

  // CHECK-NEXT: hipMemsetD8Async 256 of 0x2e, stream 1 on GPU 1
  // CHECK-NEXT: hipMemcpyAsync 3 from buffer 0 to 1, stream 1 on GPU 1
  // CHECK-NEXT: hipStreamSynchronize 1 on GPU 1
  // CHECK-NEXT: hipMemcpyAsync 2 from buffer 1 to 1, stream 1 on GPU 1
  // CHECK-NEXT: hipMemcpyAsync 8 from buffer 1 to 0, stream 0 on GPU 1
  // CHECK-NEXT: hipStreamSynchronize 0 on GPU 1
  // CHECK-NEXT: abc.bc..
  char text[8];
  TRY(flyDeviceFill(device, data, '.', 256, stream));
  TRY(flyDeviceUpload(device, data, "abc", 3, stream));
  TRY(flyDeviceCopy(device, data + 4, data + 1, 2, stream));
  TRY(flyDeviceDownload(device, text, data, sizeof text, flyStreamGetDefault()));
  printf("%.8s\n", text);
}

static FlyDeviceKernel loadKernel(FlyString image) {
  // CHECK-NEXT: error: the image is PTX for sm_90, but the GPU is a gfx1250
  REFUSE(flyDeviceModuleCreate(device, flyStringFromCString(".target sm_90\n")).ptr);
  // CHECK-NEXT: error: the image is not a whole AMDGPU code object
  // CHECK-NEXT: hipModuleLoadData ELF for chip 0x4c -> 2 on GPU 1
  REFUSE(flyDeviceModuleCreate(device, (FlyString){image.data, image.length - 1}).ptr);
  FlyDeviceModule module = flyDeviceModuleCreate(device, image);
  TRY(module.ptr);

  // CHECK-NEXT: error: the module has no kernel 'absent'
  // CHECK-NEXT: hipModuleGetFunction scale of 2 -> 3 on GPU 1
  REFUSE(flyDeviceModuleGetKernel(module, flyStringFromCString("absent")).ptr);
  FlyDeviceKernel kernel = flyDeviceModuleGetKernel(module, (FlyString){"scales", 5});
  TRY(kernel.ptr && kernel.ptr == flyDeviceModuleGetKernel(module, (FlyString){"scale", 5}).ptr);
  return kernel;
}

static void launchAndTime(FlyDeviceKernel kernel, FlyDeviceAddress data, FlyStream stream) {
  // CHECK-NEXT: hipEventCreate -> 4 on GPU 1
  // CHECK-NEXT: hipEventCreate -> 5 on GPU 1
  // CHECK-NEXT: hipEventRecord 4, stream 1 on GPU 1
  FlyEvent start = flyEventCreate(device), end = flyEventCreate(device);
  TRY(start.ptr && end.ptr && flyEventRecord(device, start, stream));

  // CHECK-NEXT: hipModuleLaunchKernel 3, grid 4 6 8, block 64 2 1, LDS 512, stream 1 on GPU 1
  // CHECK-NEXT: argument buffer 1
  // CHECK-NEXT: argument 0000c03f
  void *arguments[] = {&data, &(float){1.5f}};
  FlyLaunch launch = {{4, 6, 8}, {64, 2, 1}, {0, 0, 0}, 512, stream};
  TRY(flyDeviceKernelLaunch(kernel, &launch, arguments, 2));

  // CHECK-NEXT: hipDrv{{.*}} 3, grid 4 6 8, block 64 2 1, LDS 512, stream 1, cluster 2 3 1 on GPU 1
  // CHECK-NEXT: argument buffer 1
  // CHECK-NEXT: argument 0000c03f
  // OLD: hipGetDeviceProperties 0
  // OLD-NEXT: chip gfx942{{$}}
  // OLD: error: cannot launch 'scale' in clusters: this HIP library has no hipDrvLaunchKernelEx
  launch = (FlyLaunch){{4, 6, 8}, {64, 2, 1}, {2, 3, 1}, 512, stream};
  TRY(flyDeviceKernelLaunch(kernel, &launch, arguments, 2));

  // CHECK-NEXT: hipEventRecord 5, stream 1 on GPU 1
  // CHECK-NEXT: hipStreamWaitEvent stream 0, event 5, flags 0 on GPU 1
  // CHECK-NEXT: hipEventSynchronize 5 on GPU 1
  // CHECK-NEXT: hipEventElapsedTime 4 to 5 on GPU 1
  // CHECK-NEXT: hipEventDestroy 4 on GPU 1
  // CHECK-NEXT: hipEventDestroy 5 on GPU 1
  double milliseconds;
  TRY(flyEventRecord(device, end, stream));
  TRY(flyStreamWaitForEvent(device, flyStreamGetDefault(), end));
  TRY(flyEventMeasure(device, start, end, &milliseconds) && milliseconds == 1.5);
  TRY(flyEventDestroy(device, start) && flyEventDestroy(device, end));
}

static void encodeTensorMap(void **map) {
  flyHostEncodeTensorMap(map, NULL, 1, 1, &(int64_t){16}, &(int64_t){1}, &(int32_t){16}, 0);
}

// None of these reaches HIP.
static void launchBadly(FlyDeviceKernel kernel) {
  TRY(flyDeviceKernelLaunch(kernel, &(FlyLaunch){{1, 0, 1}, {64, 1, 1}}, NULL, 0));
  // CHECK-NEXT: error: cannot launch 'scale' with a block of 64 x 4 x 8: {{.*}} 1 to 1024 threads
  REFUSE(flyDeviceKernelLaunch(kernel, &(FlyLaunch){{1, 1, 1}, {64, 4, 8}}, NULL, 0));
  // CHECK-NEXT: error: cannot launch 'scale' with 67108864 workgroups of 64 threads along x: {{.*}}
  REFUSE(flyDeviceKernelLaunch(kernel, &(FlyLaunch){{1 << 26, 1, 1}, {64, 1, 1}}, NULL, 0));
  // CHECK-NEXT: error: cannot launch 'scale': clusters of 2 do not divide 3 workgroups along y
  REFUSE(flyDeviceKernelLaunch(kernel, &(FlyLaunch){{1, 3, 1}, {64, 1, 1}, {1, 2, 1}}, NULL, 0));
  // CHECK-NEXT: error: cannot make a tensor map: gfx1250 has no such thing
  REFUSE(flyDeviceCallHostFunction(device, encodeTensorMap, (void *[16]){0}));
  // CHECK-NEXT: error: the event is null
  REFUSE(flyEventSynchronize(device, (FlyEvent){0}));
  // CHECK-NEXT: error: cannot copy 4 bytes from a null pointer
  REFUSE(flyDeviceUpload(device, 256, NULL, 4, flyStreamGetDefault()));
}

int main(int count, char **arguments) {
  TRY(count == 3);
  createDevice(arguments[1]);
  FlyStream stream = flyStreamCreate(device);
  FlyDeviceAddress data = flyDeviceAllocate(device, 256);
  TRY(stream.ptr && data);
  moveMemory(data, stream);
  FlyDeviceKernel kernel = loadKernel(readSmallFile(arguments[2]));
  launchAndTime(kernel, data, stream);
  launchBadly(kernel);

  // CHECK-NEXT: hipDeviceSynchronize all on GPU 1
  // CHECK-NEXT: hipFree buffer 1 on GPU 1
  // CHECK-NEXT: hipStreamDestroy 1 on GPU 1
  // CHECK-NEXT: hipModuleUnload 2 on GPU 1
  TRY(flyDeviceSynchronize(device) && flyDeviceFree(device, data));
  TRY(flyStreamDestroy(device, stream));
  flyDeviceDestroy(device);
  return 0;
}
