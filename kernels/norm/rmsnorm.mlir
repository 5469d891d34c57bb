// y = w * x / sqrt(mean(x^2) + eps) along rows of any length N. A block keeps one row in registers.
fly.import "common/copies.mlir"
fly.import "common/wave.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @RUN = @run_of(@T)
// Two runs a thread, up to the largest block.
fly.param @THREADS = min(ceil_div(@N, 2 * @RUN * @wave_size) * @wave_size, 1024)

fly.kernel @rmsnorm_row(%y, %x, %w, %eps) {
  %row = fly.let @block_id(0)
  %values = fly.let f32(@load_row(%x[%row, *], @RUN, @THREADS, 0))
  %weights = fly.let @load_row(%w, @RUN, @THREADS, 0)
  %squares = fly.let @block_reduce(@add, @fold(@add, %values * %values), @THREADS)
  %scale = fly.let @rsqrt(%squares * (1.0 / @N) + %eps)
  fly.do @store_row(%y[%row, *], %values * %scale * %weights, @THREADS)
}

fly.entry @rmsnorm(%y: @T[i64(%m), @N], %x: @T[%m, @N], %w: @T[@N], %eps: f32) {
  fly.launch @rmsnorm_row(%y, %x, %w, %eps) grid %m block @THREADS
}
