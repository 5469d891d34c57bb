// RUN: fly-opt %s --fly-layout-lowering | FileCheck %s --check-prefix=DEVICE
// RUN: sed '/^gpu.module/,$d' %s | fly-opt --fly-layout-lowering --convert-vector-to-llvm --convert-to-llvm \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%llvm-libs/libmlir_c_runner_utils.so \
// RUN:   | FileCheck %s --match-full-lines

!composed = !fly.composed_layout<S<1,2,3> o (?,4) o (?,4):(1,8)>

func.func @main() {
  %n = arith.constant -7 : i32
  %v = arith.constant dense<[1.5, 2.0]> : vector<2xf32>
  %t = fly.make_int_tuple(%n) : (i32) -> !fly.int_tuple<(?,4)>
  %d = fly.static : !fly.int_tuple<(1,8)>
  %s = fly.static : !fly.swizzle<S<1,2,3>>
  %l = fly.make_layout(%t, %d) : (!fly.int_tuple<(?,4)>, !fly.int_tuple<(1,8)>) -> !fly.layout<(?,4):(1,8)>
  %c = fly.make_composed_layout(%s, %t, %l)
      : (!fly.swizzle<S<1,2,3>>, !fly.int_tuple<(?,4)>, !fly.layout<(?,4):(1,8)>) -> !composed
  // CHECK: 100% of -7: S<1,2,3> o (-7,4) o (-7,4):(1,8).
  fly.print(%n, %c) {format = "100% of {}: {}."} : (i32, !composed) -> ()
  // CHECK-NEXT: (-7,4) [1.5, 2]
  fly.print(%t, %v) : (!fly.int_tuple<(?,4)>, vector<2xf32>) -> ()
  return
}

gpu.module @kernels {
  gpu.func @device(%a: i8, %b: index, %c: f16, %d: f64, %e: i64) kernel {
    %t = fly.make_int_tuple(%e) : (i64) -> !fly.int_tuple<(?{i64},4)>
    // DEVICE: gpu.printf "%d%% %ld %.2f %.2lf (%ld,4)\0A", {{.*}} : i32, i64, f32, f64, i64
    fly.print(%a, %b, %c, %d, %t) {format = "{}% {} {} {} {}"}
        : (i8, index, f16, f64, !fly.int_tuple<(?{i64},4)>) -> ()
    gpu.return
  }
}
