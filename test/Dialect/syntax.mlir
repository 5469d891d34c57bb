// RUN: fly-opt %s --mlir-print-local-scope | FileCheck %s
// RUN: fly-opt %s --mlir-print-op-generic | fly-opt --mlir-print-local-scope | FileCheck %s
// RUN: fly-opt %s --emit-bytecode | fly-opt --mlir-print-local-scope | FileCheck %s

// CHECK: @tuples(!fly.int_tuple<(4,(?,?{i64},?{div=8},?{i64 div=8}),*,-3,12884901893)>, !fly.int_tuple<(?,?,?{div=8})>, !fly.int_tuple<(2E1E0,0E0,?{div=2}E3)>, !fly.basis<2E1>)
func.func private @tuples(!fly.int_tuple<( 4, (?, ?{i64}, ?{div = 8}, ?{i64 div=8}), *, -3, 12884901893)>,
                          !fly.int_tuple<(?{i32}, ?{}, ?{div=-8})>,
                          !fly.int_tuple<(2E1E0, *E0, ?{div=2}E3)>, !fly.basis<2E1>)

// CHECK: @layouts(!fly.layout<(4,(2)):(1,(?))>, !fly.tile<[4|[*|(2,2):(1,4)]]>, !fly.tile<8:2>, !fly.swizzle<S<3,3,3>>, !fly.coord_swizzle<CS<2,0,[0, 1],1,[]>>)
func.func private @layouts(!fly.layout<(4, (2)) : (1, (?))>, !fly.tile<[4 | [* | (2,2):(1,4)]]>,
                           !fly.tile<8:2>, !fly.swizzle<S<3, 3, 3>>,
                           !fly.coord_swizzle<CS<2, 0, [0,1], 1, []>>)

// CHECK: @composed(!fly.composed_layout<S<1,2,3> o 0 o 4:1 o ? o 8:2>, !fly.composed_layout<4:1 o 0 o [S<1,2,3> o 1 o 8:2]>, !fly.composed_layout<S<1,2,3> o 0 o 8:2>)
func.func private @composed(!fly.composed_layout<S<1,2,3> o 0 o 4:1 o ? o 8:2>,
                            !fly.composed_layout<4:1 o 0 o [S<1,2,3> o 1 o 8:2]>,
                            !fly.composed_layout<S<1,2,3> o 0 o [8:2]>)

// CHECK: @pointers(!fly.ptr<f16, shared, align<8>, S<1,2,3>>, !fly.ptr<f32, global>, !fly.ptr<ui4, register, S<0,1,0>>, !fly.ptr<f32, generic, align<12>>, !fly.ptr<f4E2M1FN, #fly_rocdl.buffer_desc>, !fly.ptr<i1, 7 : i32>, !fly.ptr<i8, #gpu.address_space<workgroup>>)
func.func private @pointers(!fly.ptr<f16,  shared,  align<8>, S<1,2,3>>,
                            !fly.ptr<f32, #fly<address_space global>, align<4>, S<0,0,0>>,
                            !fly.ptr<ui4, register, S<0,1,0>>, !fly.ptr<f32, generic, align<12>>,
                            !fly.ptr<f4E2M1FN, #fly_rocdl.buffer_desc>, !fly.ptr<i1, 7:i32>,
                            !fly.ptr<i8, #gpu.address_space<workgroup>>)

// CHECK: @tensors(!fly.memref<bf16, shared, S<1,2,3> o 0 o 8:2, align<16>, S<2,4,3>>, !fly.coord_tensor<(0,?), (4,4):(1E0,1E1)>)
func.func private @tensors(!fly.memref<bf16, shared, S<1,2,3> o 0 o 8:2, align<16>, S<2,4,3>>,
                           !fly.coord_tensor<(0, ?), (4,4):(1E0,1E1)>)

// CHECK: @operations(!fly.universal_atomic<add, f32>, !fly.universal_atomic<max, i32, "agent">, !fly.universal_fma<1x1x1, (f32, f32) -> f32>, !fly_rocdl.cdna3.buffer_copy<128>, !fly_rocdl.cdna3.buffer_copy<32, cache = 2>, !fly_rocdl.cdna3.buffer_atomic<add, vector<2xf16>>, !fly_rocdl.cdna4.lds_read_trans<trans = 8b, 64>, !fly_rocdl.gfx1250.tdm<rank = 2, warps = 4, pad = 64, 8, cache = 0, barrier = true, timeout = false>)
func.func private @operations(!fly.universal_atomic< add, f32, "">, !fly.universal_atomic<max, i32, "agent">,
    !fly.universal_fma<1x1x1, (f32, f32) -> f32>, !fly_rocdl.cdna3.buffer_copy<128, cache = 0>,
    !fly_rocdl.cdna3.buffer_copy<32, cache=2>, !fly_rocdl.cdna3.buffer_atomic< add, vector<2xf16>>,
    !fly_rocdl.cdna4.lds_read_trans<trans = 8b, 64>,
    !fly_rocdl.gfx1250.tdm<rank = 2, warps = 4, pad = 64, 8, cache = 0, barrier = true, timeout = false>)

!element = f16
!mfma = !fly.mma_atom<!fly_rocdl.cdna3.mfma<16x16x16, (!element, f16) -> f32>>
!tiled = !fly.tiled_mma<!mfma, <(2,2,1):(1,2,0)>, <[*|*|*]>>
!copy = !fly.tiled_copy<!fly.copy_atom<!fly.universal_copy<64>, 16>, <(4,4):(4,1)>, <[16]>>
#space = #fly<address_space shared>
!tile = !fly.memref<!element, #space, (32,16):(16,1)>

// CHECK: @aliases(!fly.tiled_mma<!fly.mma_atom<!fly_rocdl.cdna3.mfma<16x16x16, (f16, f16) -> f32>>, !fly.layout<(2,2,1):(1,2,0)>>, !fly.tiled_copy<!fly.copy_atom<!fly.universal_copy<64>, 16>, !fly.layout<(4,4):(4,1)>, !fly.tile<[16]>>, !fly.memref<f16, shared, (32,16):(16,1)>)
func.func private @aliases(!tiled, !copy, !tile)

// CHECK: a = [#fly<int ?{div=2}>, #fly<basis 2E0>, #fly<int_tuple (1,2)>, #fly<layout 4:1>, #fly<composed_layout S<1,2,3> o 0 o 4:1>, #fly<tile [4|*]>, #fly<swizzle S<1,2,3>>, #fly<coord_swizzle CS<1,0,[0],0,[1]>>, #fly<align align<16>>, #fly<int 3>]
// CHECK-SAME: b = [#fly<address_space register>, #fly<mma_operand d>, #fly<atomic_op dec>, #fly<gemm_traversal_order kmn_serpentine>, #fly<cache_policy cache_always>, #fly_rocdl.buffer_desc]
func.func private @attributes() attributes {
  a = [#fly<int ?{div=2}>, #fly<basis 2E0>, #fly<int_tuple(1, 2)>, #fly<layout 4:1>,
       #fly<composed_layout S<1,2,3> o 0 o 4:1>, #fly<tile[4|*]>, #fly<swizzle S<1,2,3>>,
       #fly<coord_swizzle CS<1,0,[0],0,[1]>>, #fly<align align<16>>, #fly<int 3>],
  b = [#fly<address_space register>, #fly<mma_operand d>, #fly<atomic_op dec>,
       #fly<gemm_traversal_order kmn_serpentine>, #fly<cache_policy cache_always>,
       #fly_rocdl.buffer_desc]}

// CHECK: gpu.module @explicit<#fly.explicit_module>
gpu.module @explicit <#fly.explicit_module> {}

!a = !fly.memref<f16, register, (4,1,1):(1,0,0)>
!c = !fly.memref<f32, register, (4,1,1):(1,0,0)>
!buffer = !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy<32>, 32>

!scaled = !fly.mma_atom<!fly_rocdl.cdna4.mfma_scale<16x16x128, (f4E2M1FN, f4E2M1FN) -> f32, opselA = 0, opselB = 0>>
!sum = !fly.memref<f32, register, 4:1>
!fp4 = !fly.memref<i32, register, 4:1>
!scale = !fly.memref<i8, register, 4:1>

// CHECK-LABEL: @scales
func.func @scales(%scaled: !scaled, %sum: !sum, %fp4: !fp4, %scale: !scale, %order: !fly.layout<1:0>) {
  // CHECK: fly.gemm(%arg0, %arg1, [%arg2, %arg3], %arg2, %arg1) traversalLayout = %arg4 : ({{.*}}, !fly.memref<i8, register, 4:1>, !fly.memref<i32, register, 4:1>, !fly.memref<f32, register, 4:1>, !fly.layout<1:0>) -> ()
  fly.gemm(%scaled, %sum, [%fp4, %scale], %fp4, %sum) traversalLayout = %order
      : (!scaled, !sum, !fp4, !scale, !fp4, !sum, !fly.layout<1:0>) -> ()
  return
}

// CHECK-LABEL: @forms
func.func @forms(%mma: !tiled, %tile: !tile, %thread: !fly.int_tuple<?>, %c: !c, %n: i32) {
  // CHECK: fly.static : !fly.layout<1:0>
  %order = fly.static : !fly.layout<1:0>
  // CHECK: fly.make_mma_atom : !fly.mma_atom<
  %atom = fly.make_mma_atom : !mfma
  // CHECK: fly.make_copy_atom {valBits = 32 : i32} : !fly.copy_atom<
  %copy = fly.make_copy_atom {valBits = 32 : i32} : !buffer
  // CHECK: fly.get_dyn_shared() : !fly.ptr<i8, shared, align<1024>>
  %lds = fly.get_dyn_shared() : !fly.ptr<i8,  shared,  align<1024>>
  // CHECK: fly.make_fragment_like(%{{.*}}, f16) : (
  %a = fly.make_fragment_like(%c, f16) : (!c) -> !a
  // CHECK: fly.append<3> (%{{.*}}, %{{.*}}) : (
  %0 = fly.append<3> (%thread, %thread) : (!fly.int_tuple<?>, !fly.int_tuple<?>) -> !fly.int_tuple<(?,?,?)>
  // CHECK: fly.prepend (%{{.*}}, %{{.*}}) : (
  %1 = fly.prepend(%thread, %thread) : (!fly.int_tuple<?>, !fly.int_tuple<?>) -> !fly.int_tuple<(?,?)>
  // CHECK: fly.get_leaves(%{{.*}}) : (
  %2:2 = fly.get_leaves(%1) {dynamicOnly = false} : (!fly.int_tuple<(?,?)>) -> (i32, i32)
  // CHECK: fly.atom.set_value(%{{.*}}, "soffset", %{{.*}}) : (
  %3 = fly.atom.set_value(%copy, "soffset", %n) : (!buffer, i32) -> !buffer
  // CHECK: fly.tiled_mma.partition( a, %{{.*}}, %{{.*}}, %{{.*}}) : (
  %4 = fly.tiled_mma.partition(a, %mma, %tile, %thread)
      : (!tiled, !tile, !fly.int_tuple<?>) -> !fly.memref<f16, shared, (4,1,1):(1,0,0)>
  // CHECK: fly.mma.make_fragment( b, %{{.*}}, %{{.*}}, stages = 2) : (
  %5 = fly.mma.make_fragment(b, %mma, %tile, stages = 2)
      : (!tiled, !tile) -> !fly.memref<f16, register, (4,1,1,2):(1,0,0,4)>
  // CHECK: fly.gemm(%{{.*}}) traversalLayout = %{{.*}} : ({{.*}}, !fly.layout<1:0>) -> ()
  fly.gemm(%atom, %c, %a, %a, %c) traversalLayout = %order : (!mfma, !c, !a, !a, !c, !fly.layout<1:0>) -> ()
  // CHECK-COUNT-2: fly.extract_aligned_pointer_as_index %{{.*}} : <f32, register, (4,1,1):(1,0,0)> -> !llvm.ptr<5>
  %6 = fly.extract_aligned_pointer_as_index %c : <f32,  register, (4,1,1):(1,0,0)> -> !llvm.ptr<5>
  %7 = fly.extract_aligned_pointer_as_index %c : !c -> !llvm.ptr<5>
  return
}
