// RUN: fly-opt %s --fly-convert-atom-call-to-ssa-form | FileCheck %s

!atom = !fly.copy_atom<!fly.universal_copy<32>, 8>
!memory = !fly.memref<f8E5M2, global, 4:1>
!pointer = !fly.ptr<f8E5M2, register>
!registers = !fly.memref<f8E5M2, register, (2,2):(1,2)>
!flag = !fly.memref<i1, register, 1:0>

// CHECK-LABEL: @copies(
// CHECK-SAME: %[[ATOM:[^:]*]]: {{.*}}, %[[M:[^:]*]]: !fly.memref{{.*}}, %[[R:[^:]*]]: !fly.ptr<f8E5M2, register>, %[[F:[^:]*]]: !fly.ptr<i1
func.func @copies(%atom: !atom, %m: !memory, %p: !pointer, %f: !fly.ptr<i1, register>) {
  %l = fly.static : !fly.layout<(2,2):(1,2)>
  %one = fly.static : !fly.layout<1:0>
  %r = fly.make_view(%p, %l) : (!pointer, !fly.layout<(2,2):(1,2)>) -> !registers
  %flag = fly.make_view(%f, %one) : (!fly.ptr<i1, register>, !fly.layout<1:0>) -> !flag

  // CHECK: %[[V:.*]] = fly.copy_atom_call_ssa(%[[ATOM]], %[[M]]) {operandSegmentSizes = array<i32: 1, 1, 0, 0>} : {{.*}} -> vector<4xi8>
  // CHECK-NEXT: fly.ptr.store(%[[V]], %[[R]])
  fly.copy_atom_call(%atom, %m, %r) : (!atom, !memory, !registers) -> ()

  // CHECK-NEXT: %[[OLD:.*]] = fly.ptr.load(%[[R]])
  // CHECK-NEXT: %[[IF:.*]] = fly.ptr.load(%[[F]]) {{.*}} -> i1
  // CHECK-NEXT: fly.copy_atom_call_ssa(%[[ATOM]], %[[M]], %[[OLD]], %[[IF]])
  fly.copy_atom_call(%atom, %m, %r, %flag) : (!atom, !memory, !registers, !flag) -> ()

  // CHECK: fly.copy_atom_call_ssa(%[[ATOM]], %[[M]], %[[M]], %{{.*}}) {{.*}} -> ()
  fly.copy_atom_call(%atom, %m, %m, %flag) : (!atom, !memory, !memory, !flag) -> ()

  // CHECK-NEXT: fly.copy_atom_call(%[[ATOM]], %[[M]], %[[M]])
  fly.copy_atom_call(%atom, %m, %m) : (!atom, !memory, !memory) -> ()
  return
}

!fma = !fly.mma_atom<!fly.universal_fma<1x1x1, (f32, f32) -> f32>>
!scalar = !fly.memref<f32, register, 1:1>
!out = !fly.memref<f32, global, 1:1>

// CHECK-LABEL: @products(
// CHECK: fly.mma_atom_call_ssa({{.*}}, f32, !fly.memref<f32, global, 1:1>, f32) -> f32
// CHECK: fly.mma_atom_call_ssa({{.*}}, !fly.memref<f32, global, 1:1>, f32, f32, f32) -> ()
func.func @products(%atom: !fma, %p: !fly.ptr<f32, register>, %out: !out) {
  %one = fly.static : !fly.layout<1:1>
  %r = fly.make_view(%p, %one) : (!fly.ptr<f32, register>, !fly.layout<1:1>) -> !scalar
  fly.mma_atom_call(%atom, %r, %r, %out, %r) : (!fma, !scalar, !scalar, !out, !scalar) -> ()
  fly.mma_atom_call(%atom, %out, %r, %r, %r) : (!fma, !out, !scalar, !scalar, !scalar) -> ()
  return
}
