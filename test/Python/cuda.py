# RUN: %cuda-double -o %t.so
# RUN: env FLY_CUDA_LIBRARY=%t.so CUDA_DOUBLE_ARGUMENTS=p %python -u %s %root | FileCheck %s
"""The binding on the test double for CUDA, which logs each call and runs no kernel."""

import sys

from checking import raises
from exporter import Exporter

import fly

softmax = fly.compile(f"{sys.argv[1]}/kernels/norm/softmax.mlir", target="sm_90", T="f32", N=64)
assert softmax.device.kind == "cuda" and fly.Device.simulator("sm_90").kind == "sim"

# DLPack's number for CUDA's default stream is 1.
y, x = (Exporter(buffer << 56, [3, 64], device=(2, 0), version=1) for buffer in (40, 41))
softmax(y, x)
# CHECK: cuLaunchKernel {{.*}} stream 0

# A later call is a launch and nothing else, which a graph can capture.
print("again")
softmax(y, x, stream=7)
print("done")
assert x.streams == y.streams == [1, 7]
# CHECK:      again
# CHECK-NEXT: cuLaunchKernel {{.*}} stream 7
# CHECK-NEXT:   argument buffer 40
# CHECK-NEXT: done

with raises("it is on GPU 1, but the program runs on GPU 0"):
    softmax(y, Exporter(41 << 56, [3, 64], device=(2, 1)))
with raises("it is on an AMD GPU, but the program runs on sm_90"):
    softmax(y, Exporter(41 << 56, [3, 64], device=(10, 0)))
with raises("sm_80, but Fly compiles only for"):
    fly.Program(softmax.module, fly.Device.cuda(1))
