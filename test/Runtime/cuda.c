// The CUDA device against a test double, linked with libFlyRuntime alone.
//
// RUN: %cuda-double -o %t.so
// RUN: env FLY_CUDA_LIBRARY=%t.so test-cuda 0 | FileCheck %s --match-full-lines
//
// Every call that fails is reported by name, and fails the function that made it.
// RUN: env FLY_CUDA_LIBRARY=%t.so %python %S/Inputs/fail-each-call.py test-cuda 0
//
// RUN: rm -rf %t && mkdir %t && cp %t.so %t/libcuda.so.1
// RUN: env LD_LIBRARY_PATH=%t not test-cuda 1 | FileCheck %s --check-prefix=OLD
// RUN: env FLY_CUDA_LIBRARY=%t.so not test-cuda 2 | FileCheck %s --check-prefix=ORDINAL
// RUN: env FLY_CUDA_LIBRARY=%t.so CUDA_DOUBLE_NO_GPU=1 not test-cuda 0 \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: env FLY_CUDA_LIBRARY=%t.none not test-cuda 0 | FileCheck %s --check-prefix=ABSENT
// RUN: env FLY_CUDA_LIBRARY=libm.so.6 not test-cuda 0 | FileCheck %s --check-prefix=OTHER
// OLD: cuMemAlloc_v2 256 -> buffer 1 on GPU 1
// OLD: error: the image is PTX for sm_90a, but the GPU is an sm_80
// ORDINAL: error: there is no GPU 2: CUDA finds 2
// NONE: error: CUDA finds no NVIDIA GPU
// ABSENT: error: cannot load CUDA from FLY_CUDA_LIBRARY: {{.*}}.none: cannot open
// OTHER: error: the CUDA library has no function cu{{.*}}: Fly needs a driver for CUDA 12 or later

#include "Runtime/HostCalls.h"
#include "Runtime/Inputs/Messages.h"
#include "Runtime/Inputs/Try.h"

#include <dlfcn.h>
#include <pthread.h>

static FlyDevice device;
static FlyDeviceAddress data;
static FlyStream stream;

static void createDevice(const char *ordinal) {
  // CHECK: cuInit 0
  // CHECK: cuDevicePrimaryCtxRetain 0
  // CHECK-NEXT: chip sm_90
  device = flyDeviceCreateCuda((int)strtol(ordinal, NULL, 10), printMessages);
  TRY(device.ptr && !flyDeviceIsSimulator(device));
  printf("chip %s\n", flyDeviceGetChip(device).data);

  // CHECK-NEXT: cuStreamCreate flags 0 -> 1 on GPU 0
  // CHECK-NEXT: cuMemAlloc_v2 256 -> buffer 1 on GPU 0
  stream = flyStreamCreate(device);
  data = flyDeviceAllocate(device, 256);
  TRY(stream.ptr && data);
}

static void *moveMemory(void *unused) {
  // CHECK-NEXT: cuMemAlloc_v2 1 -> buffer 2 on GPU 0
  // CHECK-NEXT: cuMemFree_v2 buffer 2 on GPU 0
  FlyDeviceAddress nothing = flyDeviceAllocate(device, 0);
  TRY(nothing && flyDeviceFree(device, nothing));

  // CHECK-NEXT: cuMemsetD8Async 256 of 0x2e, stream 1 on GPU 0
  // CHECK-NEXT: cuMemcpyAsync 3 from buffer 0 to 1, stream 1 on GPU 0
  // CHECK-NEXT: cuStreamSynchronize 1 on GPU 0
  // CHECK-NEXT: cuMemcpyAsync 2 from buffer 1 to 1, stream 1 on GPU 0
  // CHECK-NEXT: cuMemcpyAsync 8 from buffer 1 to 0, stream 1 on GPU 0
  // CHECK-NEXT: cuStreamSynchronize 1 on GPU 0
  // CHECK-NEXT: abc.bc..
  char text[8];
  TRY(flyDeviceFill(device, data, '.', 256, stream));
  TRY(flyDeviceUpload(device, data, "abc", 3, stream));
  TRY(flyDeviceCopy(device, data + 4, data + 1, 2, stream));
  TRY(flyDeviceDownload(device, text, data, sizeof text, stream));
  printf("%.8s\n", text);
  return unused;
}

static FlyDeviceModule load(const char *image) {
  return flyDeviceModuleCreate(device, flyStringFromCString(image));
}

static FlyDeviceModule loadModules(void) {
  // CHECK-NEXT: error: the image is a code object, but the GPU is an sm_90 and takes PTX
  // CHECK-NEXT: error: the image is not PTX: it has no .target
  // CHECK-NEXT: error: the image is not PTX: it has no .target
  // CHECK-NEXT: error: the image is PTX for sm_100, but the GPU is an sm_90
  // CHECK-NEXT: error: the image is PTX for sm_70a, but the GPU is an sm_90
  // CHECK-NEXT: error: cuModuleLoadDataEx failed with CUDA_ERROR_INVALID_PTX (218):
  // CHECK-NEXT: ptxas application ptx input, line 3; fatal
  REFUSE(load("\177ELF").ptr || load("").ptr || load("// .target sm_90\n\n").ptr);
  REFUSE(load(".target sm_100, debug").ptr || load(".target sm_70a").ptr);
  REFUSE(load(".version 8.0\n.target sm_80\nnonsense").ptr);

  // CHECK-NEXT: cuModuleLoadDataEx .target sm_90a -> 2 on GPU 0
  // CHECK-NEXT: error: the module has no kernel 'absent'
  static const char image[] = "//\n\n.version 8.0\n.target sm_90a\n\0nonsense for the simulator";
  FlyDeviceModule module = flyDeviceModuleCreate(device, (FlyString){image, sizeof image - 1});
  TRY(module.ptr);
  REFUSE(flyDeviceModuleGetKernel(module, flyStringFromCString("absent")).ptr);
  return module;
}

static bool launch(FlyDeviceKernel kernel, FlyLaunch how) {
  return flyDeviceKernelLaunch(kernel, &how, NULL, 0);
}

static void launchKernels(FlyDeviceModule module) {
  // CHECK-NEXT: cuModuleGetFunction scale of 2 -> 3 on GPU 0
  // CHECK-COUNT-2: cuFuncGetAttribute {{.*}}
  FlyDeviceKernel kernel = flyDeviceModuleGetKernel(module, flyStringFromCString("scale"));
  TRY(kernel.ptr);

  // With its static KiB, this is all that it may have without opting in.
  // CHECK-NEXT: cuLaunchKernel 3, grid 4 6 8, block 64 2 1, shared 48128, stream 1 on GPU 0
  // CHECK-NEXT: cuFuncSetAttribute 8 of 3 to 48129 on GPU 0
  // CHECK-COUNT-2: cuLaunchKernel 3, {{.*}} shared 48129, {{.*}}
  TRY(launch(kernel, (FlyLaunch){{4, 6, 8}, {64, 2, 1}, {0}, 47 << 10, stream}));
  for (int i = 0; i < 2; ++i)
    TRY(launch(kernel, (FlyLaunch){{1, 1, 1}, {32, 1, 1}, {0}, (47 << 10) + 1}));

  // CHECK-NEXT: {{.*}}Ex 3, grid 4 6 8, block 64 2 1, shared 5, stream 1, cluster 2 3 1 on GPU 0
  // CHECK-NEXT: cuFuncSetAttribute 14 of 3 to 1 on GPU 0
  // CHECK-NEXT: cuLaunchKernelEx 3, {{.*}} cluster 4 2 2 on GPU 0
  TRY(launch(kernel, (FlyLaunch){{4, 6, 8}, {64, 2, 1}, {2, 3, 1}, 5, stream}));
  TRY(launch(kernel, (FlyLaunch){{4, 6, 8}, {64, 2, 1}, {4, 2, 2}}));

  // CHECK-NEXT: error: cannot launch 'scale' with 65536 workgroups along y: sm_90 allows 65535
  // CHECK-NEXT: error: cannot launch 'scale' with 65 threads along z: sm_90 allows 64
  // CHECK-NEXT: error: cannot launch 'scale' with 544 threads in a workgroup: {{.*}} allow 512
  // CHECK-NEXT: error: {{.*}} 1024 static and 231425 dynamic bytes {{.*}} allows 232448 in all
  REFUSE(launch(kernel, (FlyLaunch){{1, 1 << 16, 1}, {32, 1, 1}}));
  REFUSE(launch(kernel, (FlyLaunch){{1, 1, 1}, {1, 1, 65}}));
  REFUSE(launch(kernel, (FlyLaunch){{1, 1, 1}, {32, 17, 1}}));
  REFUSE(launch(kernel, (FlyLaunch){{1, 1, 1}, {32, 1, 1}, {0}, (226 << 10) + 1}));

  // Static memory alone can pass the mark.
  // CHECK: cuFuncSetAttribute 8 of 4 to 0 on GPU 0
  // CHECK-NEXT: cuLaunchKernel 4, {{.*}}
  kernel = flyDeviceModuleGetKernel(module, flyStringFromCString("large"));
  TRY(kernel.ptr && launch(kernel, (FlyLaunch){{1, 1, 1}, {32, 1, 1}}));
}

static void measureTime(void) {
  // CHECK-NEXT: cuEventCreate flags 0 -> 5 on GPU 0
  // CHECK-NEXT: cuEventCreate flags 0 -> 6 on GPU 0
  // CHECK-NEXT: cuEventRecord 5, stream 1 on GPU 0
  // CHECK-NEXT: cuEventRecord 6, stream 1 on GPU 0
  // CHECK-NEXT: cuStreamWaitEvent stream 0, event 6, flags 0 on GPU 0
  // CHECK-NEXT: cuEventSynchronize 6 on GPU 0
  // CHECK-NEXT: cuEventElapsedTime{{(_v2)?}} 5 to 6 on GPU 0
  // CHECK-NEXT: cuEventDestroy_v2 5 on GPU 0
  // CHECK-NEXT: cuEventDestroy_v2 6 on GPU 0
  FlyEvent start = flyEventCreate(device), end = flyEventCreate(device);
  TRY(flyEventRecord(device, start, stream) && flyEventRecord(device, end, stream));
  double milliseconds;
  TRY(flyStreamWaitForEvent(device, flyStreamGetDefault(), end));
  TRY(flyEventMeasure(device, start, end, &milliseconds) && milliseconds == 1.5);
  TRY(flyEventDestroy(device, start) && flyEventDestroy(device, end));
}

typedef struct Tiled {
  int32_t elementBytes, rank;
  int64_t extents[3], strides[3];
  int32_t box[3], swizzle, offset;
} Tiled;

static _Alignas(64) char unalignedMap[1 + 128];

static void encodeFromHostCode(void **arguments) {
  const Tiled *t = *arguments;
  flyHostEncodeTensorMap(unalignedMap + 1, (void *)(data + t->offset), t->elementBytes, t->rank,
                         t->extents, t->strides, t->box, t->swizzle);
}

static bool encode(Tiled tensor) {
  return flyDeviceCallHostFunction(device, encodeFromHostCode, (void *[]){&tensor});
}

static void encodeTensorMaps(void) {
  // CHECK-NEXT: {{.*}}Tiled buffer 1, type 1, swizzle 3, 64/1 of 70:0, 8/1 of 9:160 on GPU 0
  TRY(encode((Tiled){2, 2, {70, 9}, {2, 160}, {64, 8}, 128}));
  TRY(unalignedMap[1] == 'M' && unalignedMap[128] == 'M');
  // CHECK-NEXT: {{.*}} type 4, swizzle 0, 2/1 of 4:0, 1/1 of 1:16, 3/1 of 5:32 on GPU 0
  TRY(encode((Tiled){8, 3, {4, 1, 5}, {8, 7, 32}, {2, 1, 3}}));
  TRY(encode((Tiled){1, 2, {16, 0}, {1, 3}, {16, 1}}) && !unalignedMap[1]);

  // CHECK-NEXT: error: cannot make a tensor map: the rank is 0, but must be from 1 to 5
  // CHECK-NEXT: error: {{.*}}: an element has 3 bytes, but must have 1, 2, 4 or 8
  // CHECK-NEXT: error: {{.*}}: the swizzle spans 16 bytes, but must span 0, 32, 64 or 128
  // CHECK-NEXT: error: {{.*}}: the box has a side of 272, but each must be from 1 to 256
  // CHECK-NEXT: error: {{.*}}: a row of the box has 8 bytes, which is not a multiple of 16
  // CHECK-NEXT: error: {{.*}}: a row of the box has 64 bytes, more than the swizzle's 32
  // CHECK-NEXT: error: {{.*}}: the tensor lies at 0x{{.*}}8, which is not aligned to 16 bytes
  // CHECK-NEXT: error: {{.*}}: the tensor has an extent of -1, but each must be from 0 to 2^32
  // CHECK-NEXT: error: {{.*}}: the innermost stride is 2 bytes, but must be one element of 1
  // CHECK-NEXT: error: {{.*}}: the tensor has a stride of 24 bytes, but each outer one {{.*}}
  static const Tiled wrong[] = {
      {1, 0},
      {3, 1},
      {1, 1, .swizzle = 16},
      {1, 1, {16}, {1}, {272}},
      {1, 1, {16}, {1}, {8}},
      {4, 1, {16}, {4}, {16}, 32},
      {1, 1, {16}, {1}, {16}, .offset = 8},
      {1, 1, {-1}, {1}, {16}},
      {1, 1, {16}, {2}, {16}},
      {1, 2, {16, 2}, {1, 24}, {16, 1}},
  };
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i)
    REFUSE(encode(wrong[i]));
}

// The program's own context, for this GPU or another, is still current after Fly's calls.
static void synchronizeWithinContext(uintptr_t context) {
  void *library = dlopen(getenv("FLY_CUDA_LIBRARY"), RTLD_NOW), *popped = NULL;
  unsigned (*push)(void *) = dlsym(library, "cuCtxPushCurrent_v2");
  unsigned (*pop)(void **) = dlsym(library, "cuCtxPopCurrent_v2");
  TRY(!push((void *)context) && flyDeviceSynchronize(device));
  TRY(!pop(&popped) && popped == (void *)context);
}

int main(int count, char **arguments) {
  TRY(count == 2);
  createDevice(arguments[1]);
  pthread_t thread;
  TRY(!pthread_create(&thread, NULL, moveMemory, NULL) && !pthread_join(thread, NULL));
  launchKernels(loadModules());
  measureTime();
  encodeTensorMaps();

  // CHECK-COUNT-2: cuCtxSynchronize all on GPU 0
  // CHECK-NEXT: cuMemFree_v2 buffer 1 on GPU 0
  // CHECK-NEXT: cuStreamDestroy_v2 1 on GPU 0
  // CHECK-NEXT: cuModuleUnload 2 on GPU 0
  // CHECK-NEXT: cuDevicePrimaryCtxRelease_v2 0, with 0 contexts pushed
  synchronizeWithinContext(100);
  synchronizeWithinContext(101);
  TRY(flyDeviceFree(device, data) && flyStreamDestroy(device, stream));
  flyDeviceDestroy(device);
  return 0;
}
