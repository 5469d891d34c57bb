; A read of one LDS variable does not wait for a load into another, however its address is formed.
;
; RUN: target-driver gfx950 asm %s | FileCheck %s

@loaded = internal addrspace(3) global [1024 x i32] poison, align 16
@read = internal addrspace(3) global [1024 x i32] poison, align 16

; CHECK: global_load_lds_dword
; CHECK-NOT: vmcnt
; CHECK: ds_read_b32
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @read, i32 %lane
  store i32 %lane, ptr addrspace(3) %own
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) @loaded, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %1 = getelementptr i32, ptr addrspace(3) %own, i32 %a
  %2 = getelementptr i64, ptr addrspace(3) %1, i32 %b
  %3 = getelementptr i32, ptr addrspace(3) %2, i32 %c
  %4 = getelementptr i64, ptr addrspace(3) %3, i32 %d
  %5 = getelementptr i32, ptr addrspace(3) %4, i32 %e
  %x = load i32, ptr addrspace(3) %5
  store i32 %x, ptr addrspace(1) %p
  ret void
}
