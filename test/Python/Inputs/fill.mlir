// Fills 64 floats with 2, by a memset, which even the test double for HIP carries out.

!descriptor = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @unused() kernel { gpu.return }
  }

  func.func @fill(%y: !llvm.ptr) {
    %empty = llvm.mlir.zero : !descriptor
    %based = llvm.insertvalue %y, %empty[1] : !descriptor
    %count = llvm.mlir.constant(64 : i64) : i64
    %sized = llvm.insertvalue %count, %based[3, 0] : !descriptor
    %floats = builtin.unrealized_conversion_cast %sized : !descriptor to memref<64xf32>
    %two = arith.constant 2.0 : f32
    %start = gpu.wait async
    %done = gpu.memset async [%start] %floats, %two : memref<64xf32>, f32
    gpu.wait [%done]
    return
  }
}
