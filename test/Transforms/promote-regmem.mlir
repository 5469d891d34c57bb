// RUN: fly-opt %s --fly-promote-regmem-to-vectorssa | FileCheck %s --check-prefixes=CHECK,WHOLE
// RUN: fly-opt %s --fly-promote-regmem-to-vectorssa=split | FileCheck %s --check-prefixes=CHECK,SPLIT

!wide = !fly.ptr<f32, register>
!narrow = !fly.ptr<f8E5M2, register>

gpu.module @kernels {
  // CHECK-LABEL: @loop(
  // WHOLE-DAG: %[[WIDE:.*]] = ub.poison : vector<8xf32>
  // WHOLE-DAG: %[[NARROW:.*]] = ub.poison : vector<2xi8>
  // WHOLE: scf.for {{.*}} iter_args(%{{.*}} = %[[WIDE]], %{{.*}} = %[[NARROW]])
  // WHOLE: vector.insert_strided_slice {{.*}} {offsets = [4], strides = [1]}
  // SPLIT: scf.for {{.*}} -> (vector<4xf32>, i8)
  // SPLIT-NOT: vector.insert
  // CHECK: } {kept}
  // CHECK: vector.extract
  // CHECK-NOT: fly.
  gpu.func @loop(%n: index, %v: vector<4xf32>, %x: f8E5M2) -> f32 {
    %first = fly.make_ptr() {dictAttrs = {allocSize = 8}} : () -> !wide
    %second = fly.make_ptr() {dictAttrs = {allocSize = 2}} : () -> !narrow
    %four = fly.static : !fly.int_tuple<4>
    %half = fly.add_offset(%first, %four) : (!wide, !fly.int_tuple<4>) -> !wide
    scf.for %i = %n to %n step %n {
      fly.ptr.store(%x, %second) : (f8E5M2, !narrow) -> ()
      fly.ptr.store(%v, %half) : (vector<4xf32>, !wide) -> ()
    } {kept}
    %0 = fly.ptr.load(%half) : (!wide) -> f32
    gpu.return %0 : f32
  }
}

// CHECK-LABEL: @host(
// WHOLE: fly.make_ptr
// SPLIT-NOT: fly.make_ptr
func.func @host() -> f32 {
  %p = fly.make_ptr() {dictAttrs = {allocSize = 1}} : () -> !wide
  %0 = fly.ptr.load(%p) : (!wide) -> f32
  return %0 : f32
}
