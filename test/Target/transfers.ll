; LLVM's optimiser does not know that tensor transfers and their waits touch LDS.
;
; RUN: target-driver gfx1250 optimized %s | FileCheck %s
; RUN: target-driver gfx1250 asm %s \
; RUN:   | FileCheck %s --check-prefix=ASM --implicit-check-not=s_wait_tensorcnt \
; RUN:       --implicit-check-not=s_wait_asynccnt --implicit-check-not=s_wait_storecnt
;
; Left alone it makes all three mistakes. Once this fails, the repair can go.
; RUN: opt -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -S %s | FileCheck %s --check-prefix=ALONE

@lds = internal addrspace(3) global [64 x i32] poison

; CHECK-LABEL: @store_is_kept(
; CHECK: store i32 1, ptr addrspace(3) @lds
; CHECK: call void @llvm.amdgcn.tensor.store.from.lds
; ASM-LABEL: store_is_kept:
; ASM: ds_store_b32
; ASM: s_wait_dscnt 0x0
; ASM: tensor_store_from_lds
; ASM: s_wait_tensorcnt 0x0
; ALONE-LABEL: @store_is_kept(
; ALONE-NOT: store i32 1
define amdgpu_kernel void @store_is_kept(<4 x i32> %base, <8 x i32> %shape) {
  %group = insertelement <4 x i32> %base, i32 ptrtoint (ptr addrspace(3) @lds to i32), i32 1
  store i32 1, ptr addrspace(3) @lds
  call void @llvm.amdgcn.tensor.store.from.lds.d2(<4 x i32> %group, <8 x i32> %shape, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  store i32 2, ptr addrspace(3) @lds
  ret void
}

; CHECK-LABEL: @value_is_fresh(
; CHECK: call void @llvm.amdgcn.s.wait.tensorcnt
; CHECK: load i32, ptr addrspace(3) @lds
; ASM-LABEL: value_is_fresh:
; ASM-COUNT-2: tensor_load_to_lds
; ASM: s_wait_tensorcnt 0x1
; ASM: ds_load_b32
; ALONE-LABEL: @value_is_fresh(
; ALONE: store i32 7, ptr addrspace(1)
define amdgpu_kernel void @value_is_fresh(<4 x i32> %base, <8 x i32> %shape, ptr addrspace(1) %out) {
  %group = insertelement <4 x i32> %base, i32 ptrtoint (ptr addrspace(3) @lds to i32), i32 1
  store i32 7, ptr addrspace(3) @lds
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %group, <8 x i32> %shape, i32 0)
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %base, <8 x i32> %shape, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 1)
  %v = load i32, ptr addrspace(3) @lds
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @reads_stay_apart(
; CHECK: load i32, ptr addrspace(3) @lds
; CHECK: call void @llvm.amdgcn.s.wait.asynccnt
; CHECK: load i32, ptr addrspace(3) @lds
; ASM-LABEL: reads_stay_apart:
; ASM: ds_load_b32
; ASM: s_wait_asynccnt 0x0
; ASM: ds_load_b32
; ALONE-LABEL: @reads_stay_apart(
; ALONE: store i32 0, ptr addrspace(1)
define amdgpu_kernel void @reads_stay_apart(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %in, ptr addrspace(3) @lds, i32 0, i32 0)
  %before = load i32, ptr addrspace(3) @lds
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  %after = load i32, ptr addrspace(3) @lds
  %change = sub i32 %after, %before
  store i32 %change, ptr addrspace(1) %out
  ret void
}
