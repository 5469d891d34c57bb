// For toy-compiler.cpp: each of four threads takes a row from row-major to column-major order.

!rows = !fly.memref<f32, global, (4,8):(8,1)>
!columns = !fly.memref<f32, global, (4,8):(1,4)>

gpu.module @kernels {
  gpu.func @transpose(%from: !rows, %to: !columns) kernel {
    %thread = gpu.thread_id x
    %row = arith.index_cast %thread : index to i32
    "toy.copy_row"(%from, %to, %row) : (!rows, !columns, i32) -> ()
    gpu.return
  }
}
