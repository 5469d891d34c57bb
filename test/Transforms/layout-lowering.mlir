// RUN: fly-opt %s --fly-layout-lowering --verify-diagnostics | FileCheck %s

!layout = !fly.layout<(4,8):(1,4)>
!pointer = !fly.ptr<f32, global>

// CHECK-LABEL: @constants_emit_nothing(
// CHECK-NEXT: %[[C:.*]] = arith.constant 14 : i32
// CHECK-NEXT: return %[[C]]
func.func @constants_emit_nothing() -> i32 {
  %two = arith.constant 2 : i32
  %l = fly.static : !layout
  %c = fly.make_coord(%two) : (i32) -> !fly.int_tuple<(?,3)>
  %i = fly.crd2idx(%c, %l) : (!fly.int_tuple<(?,3)>, !layout) -> !fly.int_tuple<?>
  %n = fly.get_scalar(%i) : (!fly.int_tuple<?>) -> i32
  return %n : i32
}

// CHECK-LABEL: @one_base(
// CHECK-SAME: %[[P:.*]]: !fly.ptr<f32, global>, %[[N:.*]]: i32
// CHECK-NEXT: %[[T:.*]] = fly.make_int_tuple(%[[N]])
// CHECK-NEXT: %[[BASE:.*]] = fly.add_offset(%[[P]], %[[T]])
// CHECK-NEXT: %[[K:.*]] = fly.make_int_tuple() : () -> !fly.int_tuple<128>
// CHECK-NEXT: %[[FAR:.*]] = fly.add_offset(%[[BASE]], %[[K]])
// CHECK-NEXT: return %[[BASE]], %[[FAR]]
func.func @one_base(%p: !pointer, %n: i32) -> (!pointer, !pointer) {
  %t = fly.make_int_tuple(%n) : (i32) -> !fly.int_tuple<?>
  %k = fly.static : !fly.int_tuple<64>
  %base = fly.add_offset(%p, %t) : (!pointer, !fly.int_tuple<?>) -> !pointer
  %0 = fly.add_offset(%p, %k) : (!pointer, !fly.int_tuple<64>) -> !pointer
  %1 = fly.add_offset(%0, %t) : (!pointer, !fly.int_tuple<?>) -> !pointer
  %2 = fly.add_offset(%1, %k) : (!pointer, !fly.int_tuple<64>) -> !pointer
  return %base, %2 : !pointer, !pointer
}

// CHECK-LABEL: @unseen_operand(
// CHECK-NEXT: fly.size(%arg0)
func.func @unseen_operand(%l: !fly.layout<?:1>) -> !fly.int_tuple<?> {
  %0 = fly.size(%l) : (!fly.layout<?:1>) -> !fly.int_tuple<?>
  return %0 : !fly.int_tuple<?>
}

// CHECK-LABEL: @allocation(
// CHECK: fly.make_ptr() {dictAttrs = {allocSize = 29 : i64}}
func.func @allocation() -> !fly.memref<f16, register, 8:4> {
  %l = fly.static : !fly.layout<8:4>
  %0 = fly.memref.alloca(%l) : (!fly.layout<8:4>) -> !fly.memref<f16, register, 8:4>
  return %0 : !fly.memref<f16, register, 8:4>
}

!mma = !fly.tiled_mma<!fly.mma_atom<!fly_rocdl.cdna4.mfma_scale<16x16x128, (f8E5M2, f8E5M2) -> f32, opselA = 0, opselB = 0>>, <(1,1,1):(0,0,0)>>
!tile = !fly.memref<i8, global, (16,128):(128,1)>
func.func @flydsl_order_of_k(%mma: !mma, %p: !fly.ptr<i8, global>, %n: i32) {
  %l = fly.static : !fly.layout<(16,128):(128,1)>
  %tile = fly.make_view(%p, %l) : (!fly.ptr<i8, global>, !fly.layout<(16,128):(128,1)>) -> !tile
  %t = fly.make_int_tuple(%n) : (i32) -> !fly.int_tuple<?>
  // expected-warning @below {{this type orders k as FlyDSL does}}
  %0 = fly.tiled_mma.partition(a, %mma, %tile, %t)
      : (!mma, !tile, !fly.int_tuple<?>) -> !fly.memref<i8, global, (32,1,1):(1,0,0)>
  return
}
