; These are compiled in place, without a trial in a copy of the process, so no chip may abort on them.
;
; RUN: target-driver gfx942 asm %s | FileCheck %s
; RUN: target-driver gfx950 asm %s | FileCheck %s
; RUN: target-driver gfx1100 asm %s | FileCheck %s
; RUN: target-driver gfx1201 asm %s | FileCheck %s
; RUN: target-driver gfx1250 asm %s | FileCheck %s
;
; One in an SGPR needs the trial, since that cannot hold what differs between lanes.
; RUN: sed 's/"=v,0"(i32 .lane)/"=s,0"(i32 %%lane)/' %s > %t.ll
; RUN: not target-driver gfx942 hsaco %t.ll 2>&1 | grep 'error: cannot compile'
; RUN: not target-driver gfx942 asm %t.ll 2>&1 | grep 'error: cannot compile'
; RUN: sed 's/lshr i32 .first, 6/lshr i32 %%first, %%thread/' %s > %t.ll
; RUN: not target-driver gfx942 hsaco %t.ll 2>&1 | grep 'error: cannot compile'

; CHECK-LABEL: pins:
; CHECK-COUNT-3: ;;#ASMSTART
define amdgpu_kernel void @pins(ptr addrspace(1) %p, i32 %uniform) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a = call i32 asm sideeffect "", "=v,0"(i32 %uniform)
  %b = call i32 asm sideeffect "", "=v,0"(i32 %lane)
  %c = call float asm sideeffect "", "=v,0"(float 0.0)
  store volatile i32 %a, ptr addrspace(1) %p
  store volatile i32 %b, ptr addrspace(1) %p
  store volatile float %c, ptr addrspace(1) %p
  ret void
}

; An SGPR can hold the first lane's value, even under a branch that parts the lanes.
; CHECK-LABEL: scalar:
; CHECK-COUNT-3: ;;#ASMSTART
define amdgpu_kernel void @scalar(ptr addrspace(1) %p) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %thread)
  %wave = lshr i32 %first, 6
  br label %loop
loop:
  %a = call i32 asm sideeffect "", "=s,0"(i32 %first)
  %b = call i32 asm sideeffect "", "=s,0"(i32 %wave)
  %c = call i32 asm sideeffect "", "=s,0"(i32 7)
  %own = load volatile i32, ptr addrspace(1) %p
  %goesOn = icmp ult i32 %own, %thread
  br i1 %goesOn, label %loop, label %end
end:
  %ab = add i32 %a, %b
  %abc = xor i32 %ab, %c
  store i32 %abc, ptr addrspace(1) %p
  ret void
}

; The optimiser makes such narrow integers of bit tricks.
; CHECK-LABEL: narrow:
; CHECK: s_endpgm
define amdgpu_kernel void @narrow(ptr addrspace(1) %p, i4 %uniform, float %x) {
  %loaded = load volatile i4, ptr addrspace(1) %p
  %reversed = call i4 @llvm.bitreverse.i4(i4 %loaded)
  %quotient = sdiv i4 %reversed, %uniform
  store volatile i4 %quotient, ptr addrspace(1) %p
  %real = sitofp i4 %loaded to float
  %product = fmul float %real, %x
  %pair = fptoui float %product to i2
  %flags = bitcast i2 %pair to <2 x i1>
  %bytes = zext <2 x i1> %flags to <2 x i8>
  store volatile <2 x i8> %bytes, ptr addrspace(1) %p
  ret void
}
