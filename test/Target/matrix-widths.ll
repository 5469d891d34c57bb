; An f8f6f4 input is cut to what its format needs. One that is too narrow is an error.
;
; RUN: split-file %s %t
; RUN: target-driver gfx950 prepared %t/mfma.ll | FileCheck %s --check-prefix=MFMA
; RUN: target-driver gfx950 asm %t/mfma.ll | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx950 -o %t/s
; RUN: target-driver gfx1250 prepared %t/wmma.ll | FileCheck %s --check-prefix=WMMA
; RUN: target-driver gfx1250 asm %t/wmma.ll | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -o %t/s
; RUN: not target-driver gfx950 asm %t/narrow.ll 2>&1 | FileCheck %s --check-prefix=NARROW

;--- mfma.ll
; MFMA: [[A:%.*]] = shufflevector <8 x i32> %a, {{.*}} <i32 0, i32 1, i32 2, i32 3>
; MFMA: call {{.*}}f8f6f4.v4i32.v6i32(<4 x i32> [[A]], <6 x i32>
define amdgpu_kernel void @k(<8 x i32> %a, <8 x i32> %b, i32 %scale, ptr addrspace(1) %out) {
  %d = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<8 x i32> %a, <8 x i32> %b, <4 x float> zeroinitializer, i32 4, i32 2, i32 0, i32 %scale, i32 0, i32 %scale)
  store <4 x float> %d, ptr addrspace(1) %out
  ret void
}

;--- wmma.ll
; WMMA: call {{.*}}f8f6f4.v8f32.v16i32.v12i32(i32 1, <16 x i32> %a, i32 3, <12 x i32>
define amdgpu_kernel void @k(<16 x i32> %a, <16 x i32> %b, ptr addrspace(1) %out) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4(i32 1, <16 x i32> %a, i32 3, <16 x i32> %b, i16 0, <8 x float> zeroinitializer)
  store <8 x float> %d, ptr addrspace(1) %out
  ret void
}

;--- narrow.ll
; NARROW: narrow.ll: error: invalid LLVM IR: invalid vector type for format
define amdgpu_kernel void @k(<4 x i32> %a) {
  %d = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<4 x i32> %a, <4 x i32> %a, <4 x float> zeroinitializer, i32 0, i32 4, i32 0, i32 0, i32 0, i32 0)
  ret void
}
