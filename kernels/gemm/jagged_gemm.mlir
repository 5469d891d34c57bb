// Y = X * W[b] + bias[b] on rows offsets[b] to offsets[b + 1] - 1 of X, for each b, in f16 or bf16.
// W[b] is K by N, or with TRANSPOSED N by K. `max_rows` sizes the grid: it should be the length of
// the longest segment, but any positive value gives the same result.
fly.import "product.mlir"

fly.param @T = bf16
fly.param @N = 512
fly.param @K = 256
fly.param @INDEX = i32
fly.param @TRANSPOSED = false
fly.param @BIAS = true
fly.param @BM = 64
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)

fly.func @row_of_segment(%first, %end, %row) {
  fly.return if %first + %row < %end then %first + %row else -1
}

// The grid's `%down` rows of tiles go along a segment together.
fly.kernel @jagged_tiles(%y, %x, %offsets, %ws, %biases, %down) {
  %start, %end = fly.let (i32(%offsets[@block_id(1)]), i32(%offsets[@block_id(1) + 1]))
  %w, %bias = fly.let @each_of((%ws, %biases), (@in_batch, true))
  %weights = fly.let if @TRANSPOSED then %w else @transposed(%w)
  %i, %j = fly.let @tile_of_block(%down, ceil_div(@N, @BN))
  fly.for %first = %start + %i * @BM to %end step %down * @BM {
    %place = fly.let (@TILING, (@row_of_segment, %first, %end), %j * @BN)
    %sums = fly.let @tile_product(%place, (%x, ()), (%weights, ()))
    fly.do @store_tile(%y, %place, @add_bias(%place, %sums, %bias))
  }
}

fly.entry @jagged_gemm(%y: @T[%m, @N], %x: @T[%m, @K], %offsets: @INDEX[%batch + 1],
                       %w: if @TRANSPOSED then @T[%batch, @N, @K] else @T[%batch, @K, @N],
                       %bias: if @BIAS then @T[%batch, @N] else (), %max_rows: i32) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @TRANSPOSED or @N mod 8 == 0, "without TRANSPOSED, N must be a multiple of 8"
  fly.assert %max_rows > 0 or %m == 0, "max_rows must be positive"
  %down = fly.let ceil_div(min(%max_rows, %m), @BM)
  fly.launch @jagged_tiles(%y, %x, %offsets, %w, %bias, %down)
    grid (%down * ceil_div(@N, @BN), %batch) block @threads_of(@TILING) waves_per_eu 2
}
