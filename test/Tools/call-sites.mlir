// Front ends give ops the call sites that they were traced through, also outside kernels.
// RUN: fly run %s --device sim --target gfx942 | FileCheck %s
// CHECK: read 7

#inner = loc(callsite("helper.py":2:3 at "main.py":5:1))
#nested = loc(callsite(#inner at "main.py":9:1))
!lds = !fly.ptr<i32, shared>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%n: i32) kernel {
      %lds = fly.make_ptr() {dictAttrs = {allocBytes = 4, allocAlign = 4}} : () -> !lds loc(#inner)
      fly.ptr.store(%n, %lds) : (i32, !lds) -> () loc(#nested)
      %read = fly.ptr.load(%lds) : (!lds) -> i32
      gpu.printf "read %d\n", %read : i32
      gpu.return
    }
  }
  func.func @main() {
    %one = arith.constant 1 : index loc(#nested)
    %n = arith.constant 7 : i32
    gpu.launch_func @kernels::@kernel blocks in (%one, %one, %one) threads in (%one, %one, %one)
        args(%n : i32) loc(#inner)
    return
  }
}
