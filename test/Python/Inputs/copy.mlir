// y = x, in bytes.

!vector = !fly.memref<i8, global, ?:1>
!index = !fly.int_tuple<?>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @copy_kernel(%x: !vector, %y: !vector) kernel
        attributes {known_block_size = array<i32: 256, 1, 1>} {
      %shape = fly.get_shape(%x) : (!vector) -> !index
      %length = fly.get_scalar(%shape) : (!index) -> i32
      %thread = gpu.global_id x
      %i = arith.index_cast %thread : index to i32
      %inside = arith.cmpi slt, %i, %length : i32
      scf.if %inside {
        %at = fly.make_int_tuple(%i) : (i32) -> !index
        %xi = fly.memref.load(%x, %at) : (!vector, !index) -> i8
        fly.memref.store(%xi, %y, %at) : (i8, !vector, !index) -> ()
      }
      gpu.return
    }
  }

  func.func @copy(%x: !vector, %y: !vector, %stream: !gpu.async.token) {
    %xShape = fly.get_shape(%x) : (!vector) -> !index
    %yShape = fly.get_shape(%y) : (!vector) -> !index
    %xLength = fly.get_scalar(%xShape) : (!index) -> i32
    %yLength = fly.get_scalar(%yShape) : (!index) -> i32
    %agree = arith.cmpi eq, %xLength, %yLength : i32
    cf.assert %agree, "x and y must have the same length"

    %one = arith.constant 1 : index
    %threads = arith.constant 256 : index
    %length = arith.index_cast %xLength : i32 to index
    %blocks = arith.ceildivsi %length, %threads : index
    %done = gpu.launch_func async [%stream] @kernels::@copy_kernel blocks in (%blocks, %one, %one)
        threads in (%threads, %one, %one) args(%x : !vector, %y : !vector)
    return
  }
}
