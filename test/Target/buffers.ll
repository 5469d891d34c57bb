; RUN: target-driver gfx950 optimized %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: target-driver gfx1201 optimized %s | FileCheck %s --check-prefixes=CHECK,RDNA
; RUN: target-driver gfx942 hsaco %s > %t && target-driver gfx1100 hsaco %s > %t
; RUN: target-driver gfx1250 hsaco %s > %t
; RUN: target-driver gfx950 asm %s | FileCheck %s --check-prefix=ASM

; CHECK-LABEL: @bytes(
; CHECK: [[V:%.*]] = {{.*}}call <4 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v4i32({{.*}}%buffer, i32 %at, i32 0, i32 2){{.*}}!nontemporal
; CHECK: store <4 x i32> [[V]]
define amdgpu_kernel void @bytes(ptr addrspace(8) %buffer, i32 %at, ptr addrspace(1) %out) {
  %v = call <16 x i8> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %at, i32 0, i32 2), !nontemporal !{i32 1}
  store <16 x i8> %v, ptr addrspace(1) %out
  ret void
}

; An offset that masks a lane must not wrap into the buffer.
; CHECK-LABEL: @wide(
; CHECK: buffer.load.v4{{.32}}({{.*}}%buffer, i32 %at, i32 %s,
; CHECK: [[NEXT:%.*]] = {{.*}}@llvm.uadd.sat.i32(i32 %at, i32 16)
; CHECK: buffer.load.v4{{.32}}({{.*}}%buffer, i32 [[NEXT]], i32 %s,
define amdgpu_kernel void @wide(ptr addrspace(8) %buffer, i32 %at, i32 %s, ptr addrspace(1) %out) {
  %v = call <8 x float> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %at, i32 %s, i32 0)
  store <8 x float> %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @odd(
; CHECK-NEXT: buffer.store.i32(i32 67305985, {{.*}}%buffer, i32 100,
; CHECK-NEXT: buffer.store.i16(i16 1541, {{.*}}%buffer, i32 104,
; CHECK-NEXT: buffer.store.i8(i8 7, {{.*}}%buffer, i32 106,
; CHECK-NEXT: buffer.store.i8(i8 1, {{.*}}%buffer, i32 0,
; CHECK-NEXT: buffer.store.v2i32(<2 x i32> <i32 0, i32 1072693248>,
define amdgpu_kernel void @odd(ptr addrspace(8) %buffer) {
  call void @llvm.amdgcn.raw.ptr.buffer.store(<7 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7>, ptr addrspace(8) %buffer, i32 100, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store(i1 true, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store(double 1.0, ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
  ret void
}

; CHECK-LABEL: @pointers(
; CHECK: buffer.load.v4i32(
; CHECK: buffer.store.v4i32(
define amdgpu_kernel void @pointers(ptr addrspace(8) %buffer) {
  %v = call <2 x ptr addrspace(1)> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store(<2 x ptr addrspace(1)> %v, ptr addrspace(8) %buffer, i32 64, i32 0, i32 0)
  ret void
}

; The optimiser narrows this load to five halves.
; CHECK-LABEL: @narrowed(
; CHECK: buffer.load.v2i32(
; CHECK: buffer.load.i16(
define amdgpu_kernel void @narrowed(ptr addrspace(8) %buffer, i32 %at, ptr addrspace(1) %out) {
  %v = call <8 x half> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
  %some = shufflevector <8 x half> %v, <8 x half> poison, <2 x i32> <i32 0, i32 4>
  store <2 x half> %some, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @hazard(
; GFX9: [[SUM:%.*]] = {{.*}}@llvm.uadd.sat.i32(i32 %at, i32 %s)
; GFX9: buffer.store.v4f32({{.*}}%buffer, i32 [[SUM]], i32 0,
; RDNA: buffer.store.v4f32({{.*}}%buffer, i32 %at, i32 %s,
; CHECK: buffer.store.i32({{.*}}%buffer, i32 %at, i32 %s,
; ASM-LABEL: hazard:
; ASM: buffer_store_dwordx4 v[{{.*}}], v{{[0-9]+}}, s[{{.*}}], 0 offen
define amdgpu_kernel void @hazard(ptr addrspace(8) %buffer, i32 %at, i32 %s, <4 x float> %v) {
  call void @llvm.amdgcn.raw.ptr.buffer.store(<4 x float> %v, ptr addrspace(8) %buffer, i32 %at, i32 %s, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store(i32 1, ptr addrspace(8) %buffer, i32 %at, i32 %s, i32 0)
  ret void
}
