// Where a thread is. Blocks have one dimension here, and grids up to three.

fly.func @thread_id() { fly.return intrinsic("llvm.amdgcn.workitem.id.x", i32) }
fly.func @lane_id() { fly.return @thread_id() mod @wave_size }
fly.func @wave_id() { fly.return @uniform(@thread_id() / @wave_size) }

fly.func @block_id(%axis) {
  %names = fly.let ("llvm.amdgcn.workgroup.id.x", "llvm.amdgcn.workgroup.id.y",
                    "llvm.amdgcn.workgroup.id.z")
  fly.return intrinsic(%names[%axis], i32)
}

// A value that all lanes share, in a scalar register.
fly.func @uniform(%x) { fly.return intrinsic("llvm.amdgcn.readfirstlane", type_of(%x), %x) }
