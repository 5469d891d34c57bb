// Where a thread is. Blocks have one dimension here, and grids up to three.
fly.import "chips.mlir"

fly.func @thread_id() {
  fly.return intrinsic(if @IS_NVIDIA then "llvm.nvvm.read.ptx.sreg.tid.x"
                       else "llvm.amdgcn.workitem.id.x", i32)
}

fly.func @lane_id() { fly.return @thread_id() mod @wave_size }
fly.func @wave_id() { fly.return @uniform(@thread_id() / @wave_size) }

fly.func @block_id(%axis) {
  %amd = fly.let ("llvm.amdgcn.workgroup.id.x", "llvm.amdgcn.workgroup.id.y",
                  "llvm.amdgcn.workgroup.id.z")
  %nvidia = fly.let ("llvm.nvvm.read.ptx.sreg.ctaid.x", "llvm.nvvm.read.ptx.sreg.ctaid.y",
                     "llvm.nvvm.read.ptx.sreg.ctaid.z")
  fly.return intrinsic((if @IS_NVIDIA then %nvidia else %amd)[%axis], i32)
}

// A value that all lanes share, in a scalar register where code can ask for one.
fly.func @uniform(%x) {
  fly.return if @IS_NVIDIA then %x else intrinsic("llvm.amdgcn.readfirstlane", type_of(%x), %x)
}
