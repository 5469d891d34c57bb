; Triton sets the bits above the sixteen that count.
;
; RUN: target-driver gfx950 asm %s | FileCheck %s

; CHECK: s_waitcnt vmcnt(4)
define amdgpu_kernel void @k() {
  call void @llvm.amdgcn.s.waitcnt(i32 -49164)
  ret void
}
