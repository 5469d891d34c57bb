; data[i] *= factor, one element a thread, in workgroups of 64.
define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 64
  %index = add i32 %first, %lane
  %at = getelementptr float, ptr addrspace(1) %data, i32 %index
  %x = load float, ptr addrspace(1) %at
  %y = fmul float %x, %factor
  store float %y, ptr addrspace(1) %at
  ret void
}
