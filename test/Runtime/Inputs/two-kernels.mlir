// `run` scales x in place, and then writes its transpose to y.

!matrix = !fly.memref<f32, global, (?,?):(?{i64},1)>
!coord = !fly.int_tuple<(?,?)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%x: !matrix, %factor: f32) kernel {
      %block = gpu.block_id x
      %thread = gpu.thread_id x
      %row = arith.index_cast %block : index to i32
      %column = arith.index_cast %thread : index to i32
      %at = fly.make_int_tuple(%row, %column) : (i32, i32) -> !coord
      %old = fly.memref.load(%x, %at) : (!matrix, !coord) -> f32
      %new = arith.mulf %old, %factor : f32
      fly.memref.store(%new, %x, %at) : (f32, !matrix, !coord) -> ()
      gpu.return
    }
    gpu.func @transpose(%x: !matrix, %y: !matrix) kernel {
      %block = gpu.block_id x
      %thread = gpu.thread_id x
      %row = arith.index_cast %block : index to i32
      %column = arith.index_cast %thread : index to i32
      %from = fly.make_int_tuple(%row, %column) : (i32, i32) -> !coord
      %to = fly.make_int_tuple(%column, %row) : (i32, i32) -> !coord
      %value = fly.memref.load(%x, %from) : (!matrix, !coord) -> f32
      fly.memref.store(%value, %y, %to) : (f32, !matrix, !coord) -> ()
      gpu.return
    }
  }
  func.func @run(%x: !matrix, %y: !matrix, %factor: f32, %stream: !gpu.async.token)
      attributes {llvm.emit_c_interface} {
    %shape = fly.get_shape(%x) : (!matrix) -> !coord
    %m, %n = fly.get_leaves(%shape) : (!coord) -> (i32, i32)
    %rows = arith.index_cast %m : i32 to index
    %columns = arith.index_cast %n : i32 to index
    %one = arith.constant 1 : index
    %lds = arith.constant 128 : i32
    %first = gpu.launch_func async [%stream] @kernels::@scale blocks in (%rows, %one, %one)
        threads in (%columns, %one, %one) dynamic_shared_memory_size %lds
        args(%x : !matrix, %factor : f32)
    gpu.launch_func @kernels::@transpose blocks in (%rows, %one, %one)
        threads in (%columns, %one, %one) args(%x : !matrix, %y : !matrix)
    return
  }
}
