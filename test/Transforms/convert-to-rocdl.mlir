// RUN: fly-opt %s --split-input-file --verify-diagnostics --convert-fly-to-rocdl | FileCheck %s

// CHECK: @types(!llvm.ptr, !llvm.ptr<1>, !llvm.ptr<3>, !llvm.ptr<5>, !llvm.ptr, !llvm.struct<(ptr<8>, i32)>, !llvm.struct<()>, !llvm.struct<(i32, i32, i32)>, vector<2xi4>) -> i8
func.func private @types(!fly.ptr<f32, generic>, !fly.memref<f32, global, 4:1>, !fly.ptr<f32, shared>,
    !fly.ptr<f32, register>, !fly.ptr<f32, 9>, !fly.ptr<f32, #fly_rocdl.buffer_desc>,
    !fly.copy_atom<!fly.universal_copy<32>, 32>,
    !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy_lds<32>, 32>, vector<2xf4E2M1FN>) -> f8E5M2

// -----

!lds = !fly.ptr<i8, shared, align<1024>>

// CHECK-LABEL: gpu.module @lds
// CHECK-NEXT: llvm.mlir.global external @__shared_alloc_1() {addr_space = 3 : i32, alignment = 32 : i64, dso_local} : !llvm.array<96 x i8>
// CHECK-NEXT: llvm.mlir.global external @__dynamic_shared_0() {addr_space = 3 : i32, alignment = 1024 : i64, dso_local} : !llvm.array<0 x i8>
// CHECK-COUNT-2: llvm.mlir.addressof @__dynamic_shared_0
gpu.module @lds {
  llvm.mlir.global external @__shared_alloc_0() {addr_space = 3 : i32} : i32
  func.func @f() -> (!fly.ptr<f32, shared>, !lds, !lds) {
    %0 = fly.make_ptr() {dictAttrs = {allocBytes = 96, allocAlign = 32}} : () -> !fly.ptr<f32, shared>
    %1 = fly.get_dyn_shared() : !lds
    %2 = fly.get_dyn_shared() : !lds
    return %0, %1, %2 : !fly.ptr<f32, shared>, !lds, !lds
  }
}

// -----

!buffer = !fly.ptr<f16, #fly_rocdl.buffer_desc>
!view = !fly.memref<f16, #fly_rocdl.buffer_desc, 8:1>
!atom = !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy<128, cache = 2>, 16>

// With no bound in sight, soffset stays in its scalar register.
// CHECK-LABEL: @scalar_offset(
// CHECK-DAG: %[[TWO:.*]] = arith.constant 2 : i32
// CHECK: %[[BYTES:.*]] = arith.muli %arg1, %[[TWO]]
// CHECK: rocdl.raw.ptr.buffer.load %{{.*}}, %{{.*}}, %[[BYTES]], %[[TWO]] : vector<4xi32>
func.func @scalar_offset(%view: !view, %n: i32) -> (vector<8xf16>, !llvm.ptr<8>) {
  %plain = fly.make_copy_atom {valBits = 16 : i32} : !atom
  %atom = fly.atom.set_value(%plain, "soffset", %n) : (!atom, i32) -> !atom
  %0 = fly.copy_atom_call_ssa(%atom, %view) {operandSegmentSizes = array<i32: 1, 1, 0, 0>}
      : (!atom, !view) -> vector<8xf16>
  %p = fly.get_iter(%view) : (!view) -> !buffer
  %1 = fly_rocdl.get_buffer_rsrc(%p) : (!buffer) -> !llvm.ptr<8>
  return %0, %1 : vector<8xf16>, !llvm.ptr<8>
}

// -----

!atom = !fly.mma_atom<!fly_rocdl.cdna3.mfma<16x16x4, (f32, f32) -> f32>>
!d = !fly.memref<f32, shared, 4:1>

// CHECK-LABEL: @result_in_memory(
// CHECK: %[[D:.*]] = rocdl.mfma.f32.16x16x4f32
// CHECK: llvm.store %[[D]], %arg1
// CHECK: llvm.addrspacecast %arg1 : !llvm.ptr<3> to !llvm.ptr
func.func @result_in_memory(%atom: !atom, %d: !d, %x: f32, %c: vector<4xf32>) -> !llvm.ptr {
  fly.mma_atom_call_ssa(%atom, %d, %x, %x, %c) : (!atom, !d, f32, f32, vector<4xf32>) -> ()
  %unused = fly.assume(%x, %x) : (f32, f32) -> f32
  %p = fly.extract_aligned_pointer_as_index %d : !d -> !llvm.ptr
  return %p : !llvm.ptr
}

// -----

!atom = !fly.mma_atom<!fly_rocdl.cdna3.mfma<16x16x4, (f32, f32) -> f32>>
gpu.module @own_target [#rocdl.target<chip = "gfx1201">] {
  func.func @f(%atom: !atom, %x: f32, %c: vector<4xf32>) -> vector<4xf32> {
    // expected-error @below {{does not exist on gfx1201, only on gfx942 and gfx950}}
    %0 = fly.mma_atom_call_ssa(%atom, %x, %x, %c) : (!atom, f32, f32, vector<4xf32>) -> vector<4xf32>
    return %0 : vector<4xf32>
  }
}

// -----

func.func @not_lowered(%l: !fly.layout<?:1>) -> !fly.int_tuple<?> {
  // expected-error @below {{cannot be converted to ROCDL; run fly-rewrite-func-signature and fly-layout-lowering first}}
  %0 = fly.size(%l) : (!fly.layout<?:1>) -> !fly.int_tuple<?>
  return %0 : !fly.int_tuple<?>
}

// -----

// expected-error @below {{holds a !fly.layout<?:1>, which has no LLVM type}}
func.func private @not_flattened(!fly.layout<?:1>)

// -----

func.func @hidden_offset(%p: !fly.ptr<i8, global>, %t: !fly.int_tuple<?>) -> !fly.ptr<i8, global> {
  // expected-error @below {{needs its tuple straight from fly.make_int_tuple}}
  %0 = fly.add_offset(%p, %t) : (!fly.ptr<i8, global>, !fly.int_tuple<?>) -> !fly.ptr<i8, global>
  return %0 : !fly.ptr<i8, global>
}

// -----

func.func @assumed(%x: f32) -> f32 {
  // expected-error @below {{'fly.assume' op cannot be converted to ROCDL}}
  %0 = fly.assume(%x, %x) : (f32, f32) -> f32
  return %0 : f32
}

// -----

func.func @wrong_space(%p: !fly.ptr<i8, global>) -> !llvm.ptr<3> {
  // expected-error @below {{is no cast, and its pointer is in LLVM's address space 1}}
  %0 = fly.to_llvm_ptr(%p) {llvm_address_space = 3 : i32} : (!fly.ptr<i8, global>) -> !llvm.ptr<3>
  return %0 : !llvm.ptr<3>
}

// -----

func.func @lds_on_the_host() -> !fly.ptr<i8, shared, align<1024>> {
  // expected-error @below {{needs LDS, so it must be inside a gpu.module}}
  %0 = fly.get_dyn_shared() : !fly.ptr<i8, shared, align<1024>>
  return %0 : !fly.ptr<i8, shared, align<1024>>
}

// -----

func.func @global_allocation() -> !fly.ptr<i8, global> {
  // expected-error @below {{can only allocate registers and LDS}}
  %0 = fly.make_ptr() : () -> !fly.ptr<i8, global>
  return %0 : !fly.ptr<i8, global>
}

// -----

func.func @registers_of_no_size() -> !fly.ptr<i8, register> {
  // expected-error @below {{needs allocSize in dictAttrs}}
  %0 = fly.make_ptr() : () -> !fly.ptr<i8, register>
  return %0 : !fly.ptr<i8, register>
}

// -----

func.func @lds_of_no_size() -> !fly.ptr<i8, shared> {
  // expected-error @below {{needs allocBytes and allocAlign in dictAttrs}}
  %0 = fly.make_ptr() : () -> !fly.ptr<i8, shared>
  return %0 : !fly.ptr<i8, shared>
}

// -----

func.func @odd_nibbles(%p: !fly.ptr<i4, global>) -> vector<1025xi4> {
  // expected-error @below {{reads vector<1025xi4>, which ends inside a byte}}
  %0 = fly.ptr.load(%p) : (!fly.ptr<i4, global>) -> vector<1025xi4>
  return %0 : vector<1025xi4>
}

// -----

!atom = !fly.mma_atom<!fly.universal_fma<1x1x1, (f8E5M2, f8E5M2) -> f8E5M2>>
func.func @narrow_fma(%atom: !atom, %x: i8) -> i8 {
  // expected-error @below {{there is no arithmetic on f8E5M2}}
  %0 = fly.mma_atom_call_ssa(%atom, %x, %x, %x) : (!atom, i8, i8, i8) -> i8
  return %0 : i8
}

// -----

!atom = !fly.copy_atom<!fly_rocdl.cdna3.buffer_copy_lds<32>, 32>
!from = !fly.memref<f32, #fly_rocdl.buffer_desc, 1:1>
!to = !fly.memref<f32, shared, 1:1>
func.func @run_time_immediate(%atom: !atom, %from: !from, %to: !to) {
  // expected-error @below {{needs a constant from 0 to 4095 as the atom's imm_offset}}
  fly.copy_atom_call(%atom, %from, %to) : (!atom, !from, !to) -> ()
  return
}

// -----

!atom = !fly.copy_atom<!fly_rocdl.gfx1250.tdm<rank = 2, warps = 1, pad = 0, 0, cache = 0, barrier = false, timeout = false>, 0>
!from = !fly.memref<f32, global, (4,4):(?,1)>
!to = !fly.memref<f32, shared, 16:1>
func.func @hidden_stride(%from: !from, %to: !to) {
  %atom = fly.make_copy_atom {valBits = 0 : i32} : !atom
  // expected-error @below {{cannot see the run-time stride of mode 0; set stride_0}}
  fly.copy_atom_call(%atom, %from, %to) : (!atom, !from, !to) -> ()
  return
}

// -----

!p = !fly.ptr<f32, global>
%early = fly.recast_iter(%late) : (!p) -> !p
// expected-error @below {{is used before it is defined}}
%late = fly.recast_iter(%early) : (!p) -> !p
