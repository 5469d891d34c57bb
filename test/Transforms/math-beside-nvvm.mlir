// Math ops call the device library even in a context that has loaded NVVM.
//
// RUN: fly-opt %s --fly-pipeline=target=gfx942 | FileCheck %s

module attributes {test.other_target = #nvvm.target} {
  gpu.module @kernels {
    // CHECK: llvm.call @__ocml_expm1_f32
    gpu.func @k(%p: !llvm.ptr<1>, %x: f32) kernel {
      %y = math.expm1 %x : f32
      llvm.store %y, %p : f32, !llvm.ptr<1>
      gpu.return
    }
  }
}
