// Given after kernels/gemm/tuned_gemm.mlir, this makes the kernel as long as K asks.
fly.func @for_each_step(%steps, %slots, %step) {
  fly.for %k = 0 to %steps unroll {
    fly.do %step(%k, %k mod %slots)
  }
}
