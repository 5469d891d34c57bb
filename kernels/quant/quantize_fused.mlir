// RMSNorm or a gated SiLU, kept in f32 and quantised to fp8 or i8 by row or by GROUP columns.
// FORM is one of:
//   "rmsnorm"   w * x / sqrt(mean(x^2) + eps)
//   "silu_mul"  silu(gate) * up, where a row of x is [gate, up]; amax counts as 1e-10 at least
// LIMIT is as in pointwise/activation.mlir, and the rest as in quantize_rows.mlir.
fly.import "common/activations.mlir"
fly.import "norm/normalize.mlir"
fly.import "scaled_rows.mlir"

fly.param @T = bf16
fly.param @Q = @FP8
fly.param @N = 4096
fly.param @FORM = "rmsnorm"
fly.param @GROUP = @N
fly.param @SMOOTH = false
fly.param @LIMIT = ()

fly.param @IS_NORM = @FORM == "rmsnorm"
fly.param @RUN = @run_of(@Q)
fly.param @MAX_HELD = if @IS_NORM or @GROUP == @N then 32 else 0

fly.func @silu_mul(%gate, %up) {
  %x, %y = fly.let @limited(%gate, %up, @LIMIT)
  fly.return @silu(%x) * %y
}

fly.kernel @quantize_fused_rows(%q, %scales, %x, %w, %smooth, %eps) {
  %factors = fly.let @source_or(%smooth, 1)
  %exact = fly.let if @IS_NORM then @rms_normalized(@source(%x), @source(%w), %eps)
                   else @zipped(@silu_mul, @source(@half(%x, 0)), @source(@half(%x, 1)))
  %floor = fly.let if @IS_NORM then 0 else 1.0e-10
  fly.do @store_quantized(%q, %scales, @zipped(@multiply, %exact, %factors), %floor)
}

fly.entry @quantize_fused(%q: @Q[i64(%m), @N], %scales: f32[%m, @N / @GROUP],
                          %x: @T[%m, if @IS_NORM then @N else 2 * @N],
                          %w: if @IS_NORM then @T[@N] else (),
                          %smooth: if @SMOOTH then f32[@N] else (),
                          %eps: if @IS_NORM then f32 else ()) {
  fly.assert @IS_NORM or @FORM == "silu_mul", "FORM must be rmsnorm or silu_mul"
  fly.assert @LIMIT == () or not @IS_NORM and @LIMIT > 0,
             "a LIMIT must be positive, and needs silu_mul"
  fly.do @check_groups()
  fly.launch @quantize_fused_rows(%q, %scales, %x, %w, %smooth, %eps)
      grid @row_blocks(%m) block @THREADS
}
