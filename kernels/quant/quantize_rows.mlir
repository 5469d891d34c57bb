// Quantises to fp8 or i8 by row, or by GROUP columns: scale = amax / FMAX, or 1 for zeros, and
// q = x / scale. With SMOOTH, x is first multiplied by a factor for each column. i8 is truncated.
fly.import "scaled_rows.mlir"

fly.param @T = bf16
fly.param @Q = @FP8
fly.param @N = 4096
fly.param @GROUP = @N
fly.param @SMOOTH = false

fly.param @RUN = @run_of(@Q)
fly.param @MAX_HELD = if @GROUP == @N then 32 else 0

fly.kernel @quantize_each_row(%q, %scales, %x, %smooth) {
  %values = fly.let @zipped(@multiply, @source(%x), @source_or(%smooth, 1))
  fly.do @store_quantized(%q, %scales, %values, 0)
}

fly.entry @quantize_rows(%q: @Q[i64(%m), @N], %scales: f32[%m, @N / @GROUP], %x: @T[%m, @N],
                         %smooth: if @SMOOTH then f32[@N] else ()) {
  fly.do @check_groups()
  fly.launch @quantize_each_row(%q, %scales, %x, %smooth) grid @row_blocks(%m) block @THREADS
}
