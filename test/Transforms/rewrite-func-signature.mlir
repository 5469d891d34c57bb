// RUN: fly-opt %s --fly-rewrite-func-signature --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=LOC
// RUN: fly-opt %s --fly-rewrite-func-signature | FileCheck %s

!matrix = !fly.memref<f16, global, (?,?):(?{i64},1)>
!static = !fly.layout<4:1>

// CHECK: @types(
// CHECK-SAME: !llvm.struct<packed (i32, i64)>,
// CHECK-SAME: !llvm.struct<packed (struct<packed (i64)>)>,
// CHECK-SAME: !llvm.struct<packed (struct<packed (struct<packed (i32)>)>, struct<packed (i64)>, struct<packed (struct<packed (i32, i32)>)>)>,
// CHECK-SAME: !llvm.struct<packed (struct<packed (i32)>, struct<packed (struct<packed (i64)>)>)>,
// CHECK-SAME: !fly.ptr<f32, shared, align<16>>,
// CHECK-SAME: !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy<32>, 32>, f32) -> !llvm.struct<packed (i32)>
func.func private @types(
    !fly.int_tuple<(?,(4,?{i64}))>, !static, !fly.layout<4:?{i64}>,
    !fly.composed_layout<(?,?):(1,8) o ?{i64} o ?:1>, !fly.coord_tensor<(?,0), ?{i64}:1E0>,
    !fly.memref<f32, shared, 4:1, align<16>>, !fly.copy_atom<!fly.universal_copy<32>, 32>,
    !fly.tile<[4]>, !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy<32>, 32>, f32)
    -> (!static, !fly.int_tuple<?>)

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK: gpu.func @kernel(%[[P:.*]]: !fly.ptr<f16, global> {llvm.noalias}, %[[L:.*]]: !llvm.struct<packed (struct<packed (i32, i32)>, struct<packed (i64)>)>, %{{.*}}: i32 {llvm.noundef})
    // CHECK: llvm.extractvalue %[[L]]
    // CHECK: fly.make_view(%[[P]],
    // LOC: gpu.func @kernel(%{{.*}}: !fly.ptr<f16, global> {llvm.noalias} loc("matrix"), %{{.*}} loc("matrix"),
    gpu.func @kernel(%s: !static, %m: !matrix {llvm.noalias} loc("matrix"), %n: i32 {llvm.noundef}) kernel {
      gpu.return
    }
  }

  // CHECK-LABEL: func.func @host(
  // CHECK: llvm.insertvalue
  // CHECK: gpu.launch_func async [%{{.*}}] @kernels::@kernel
  // CHECK-SAME: args(%{{.*}} : !fly.ptr<f16, global>, %{{.*}} : !llvm.struct<packed (struct<packed (i32, i32)>, struct<packed (i64)>)>, %{{.*}} : i32)
  func.func @host(%s: !static, %m: !matrix, %n: i32, %stream: !gpu.async.token) {
    %one = arith.constant 1 : index
    %done = gpu.launch_func async [%stream] @kernels::@kernel blocks in (%one, %one, %one)
        threads in (%one, %one, %one) dynamic_shared_memory_size %n
        args(%s : !static, %m : !matrix, %n : i32)
    return
  }
}

// CHECK-LABEL: @loop(
// CHECK: scf.while ({{.*}}) : (!llvm.struct<packed (i32)>) -> !llvm.struct<packed (i32)>
// CHECK: } attributes {kept}
func.func @loop(%t: !fly.int_tuple<?>, %s: !static, %go: i1) -> !fly.int_tuple<?> {
  %r:2 = scf.while (%x = %t, %y = %s) : (!fly.int_tuple<?>, !static) -> (!static, !fly.int_tuple<?>) {
    scf.condition(%go) %y, %x : !static, !fly.int_tuple<?>
  } do {
  ^body(%y: !static, %x: !fly.int_tuple<?>):
    scf.yield %x, %y : !fly.int_tuple<?>, !static
  } attributes {kept}
  return %r#1 : !fly.int_tuple<?>
}
