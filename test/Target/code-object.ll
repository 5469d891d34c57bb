; RUN: target-driver gfx942 hsaco %s > %t.hsaco
; RUN: llvm-readelf --file-header --dyn-syms --notes %t.hsaco \
; RUN:   | FileCheck %s --implicit-check-not=hidden_ --implicit-check-not=twice
; RUN: target-driver gfx942 asm %s | FileCheck %s --check-prefix=ASM
;
; Line tables change nothing.
; RUN: %python %S/Inputs/with-lines.py %s %t.ll
; RUN: target-driver gfx942 hsaco %t.ll | cmp - %t.hsaco
;
; The linker runs more than once in a process, and gives the same bytes.
; RUN: target-driver gfx942 hsaco %s %s > %t.both && cat %t.hsaco %t.hsaco | cmp - %t.both

; CHECK: OS/ABI: AMDGPU - HSA
; CHECK-NEXT: ABI Version: 3
; CHECK: Type: DYN
; CHECK: Flags: {{.*}}gfx942
; CHECK: OBJECT {{.*}} scale.kd
; CHECK: .kernarg_segment_size: 8

; The kernel asks only for what it uses.
; ASM: .amdhsa_user_sgpr_count 2
; ASM: .amdhsa_system_sgpr_workgroup_id_y 0
; ASM: .amdhsa_system_vgpr_workitem_id 0

define float @twice(float %x) {
  %y = fmul float %x, 2.0
  ret float %y
}

define amdgpu_kernel void @scale(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="64,64" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %x = load float, ptr addrspace(1) %at
  %y = call float @twice(float %x)
  store float %y, ptr addrspace(1) %at
  ret void
}
