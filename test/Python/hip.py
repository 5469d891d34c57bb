# REQUIRES: hip-headers
# RUN: clang -Wall -Werror -shared -fPIC %root/test/Runtime/Inputs/hip-double.c -o %t.so
# RUN: env FLY_HIP_LIBRARY=%t.so HIP_DOUBLE_ARGUMENTS=4,p,4,p,4 %python -u %s \
# RUN:   | FileCheck %s --implicit-check-not=hipMemcpy --implicit-check-not=hipMalloc
"""The binding on the test double for HIP, which logs each call and runs no kernel."""

import numpy as np
from checking import SAXPY, raises
from exporter import Exporter

import fly

saxpy = fly.compile(SAXPY)
assert saxpy.device.target == "gfx942" and not saxpy.device.is_simulator

# A GPU's tensors are passed as they are, and their library learns of the stream.
x = Exporter(40 << 56, [300], device=(10, 0), version=1)
y = Exporter(40 << 56, [300], device=(10, 0), offset=1 << 56)
saxpy(2, x, y, stream=7)
assert x.streams == y.streams == [7]
# CHECK:      hipModuleLaunchKernel {{.*}}, grid 2 1 1, block 256 1 1, LDS 0, stream 7
# CHECK-NEXT:   argument 00000040
# CHECK-NEXT:   argument buffer 40
# CHECK-NEXT:   argument 2c010000
# CHECK-NEXT:   argument buffer 41

with raises("cannot pass argument 1 of 'saxpy': it is on GPU 1, but the program runs on GPU 0"):
    saxpy(2, Exporter(40 << 56, [300], device=(10, 1)), y)

with raises("it is on an NVIDIA GPU, but the program runs on gfx942"):
    saxpy(2, Exporter(40 << 56, [300], device=(2, 0)), y)

# An array of the host is copied there and back.
host = np.arange(300, dtype=np.float32)
saxpy(2, x, host, stream=7)
assert (host == np.arange(300)).all()
# CHECK:      hipMalloc 1200 -> buffer 1
# CHECK-NEXT: hipMemcpyAsync 1200 from buffer 0 to 1, stream 7
# CHECK:      hipModuleLaunchKernel
# CHECK:        argument buffer 40
# CHECK:        argument buffer 1
# CHECK:      hipMemcpyAsync 1200 from buffer 1 to 0, stream 7
# CHECK:      hipFree buffer 1

print("timing")
assert saxpy.entry().time(2, x, y, warmups=1, runs=2) == 1.5
# CHECK:         timing
# CHECK-NEXT:    hipModuleLaunchKernel
# CHECK-COUNT-4: hipEventCreate
# CHECK-NEXT:    hipEventRecord [[START:[0-9]+]]
# CHECK-NEXT:    hipModuleLaunchKernel
# CHECK:         hipEventRecord [[END:[0-9]+]]
# CHECK:         hipEventElapsedTime [[START]] to [[END]]
# CHECK-COUNT-4: hipEventDestroy

with raises("this needs the simulator"):
    saxpy.device.set_optimized(True)
with raises("the device is a gfx942, but the target is gfx950"):
    fly.compile(SAXPY, target="gfx950", device=saxpy.device)
# CHECK: hipModuleUnload
