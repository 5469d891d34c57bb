// RMSNorm along rows, y = w * x / sqrt(mean(x^2) + eps), alone or with a residual, and the L2 norm.
// With rms(x, w) for that formula, FORM is one of:
//   "plain"  y = rms(x, w)
//   "add"    sum = residual + x,          y = rms(sum, w)
//   "dual"   sum = residual + rms(x, w),  y = rms(sum, w2)
//   "l2"     y = x / sqrt(sum(x^2) + eps)
fly.import "normalize.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @FORM = "plain"

fly.param @RUN = @run_of(@T)
fly.param @ADDS = @FORM == "add" or @FORM == "dual"
fly.param @MAX_HELD = (if @ADDS then 3 else 4) * @RUN

fly.kernel @rmsnorm_rows(%y, %sum, %x, %residual, %w, %w2, %eps) {
  %input, %added = fly.let (@source(%x), @source_or(%residual, 0))
  %weights = fly.let @source_or(if @FORM == "dual" then %w2 else %w, 1)
  %branch = fly.let if @FORM == "dual" then @rms_normalized(%input, @source(%w), %eps) else %input
  %row = fly.let if @ADDS then @zipped(@rounded_sum, %branch, %added) else %input
  %scale = fly.let if @FORM == "l2" then @rsqrt(@sum_of_squares(%row) + %eps)
                   else @inverse_rms(%row, %eps)
  fly.for %step = 0 to @STEPS {
    %values = fly.let %row(%step)
    fly.do @store(%y, %step, %values * %scale * %weights(%step))
    fly.if @ADDS {
      fly.do @store(%sum, %step, %values)
    }
  }
}

fly.entry @rmsnorm(%y: @T[i64(%m), @N], %sum: if @ADDS then @T[%m, @N] else (),
                   %x: @T[%m, @N], %residual: if @ADDS then @T[%m, @N] else (),
                   %w: if @FORM == "l2" then () else @T[@N],
                   %w2: if @FORM == "dual" then @T[@N] else (), %eps: f32) {
  fly.assert @ADDS or @FORM == "plain" or @FORM == "l2", "FORM must be plain, add, dual or l2"
  fly.launch @rmsnorm_rows(%y, %sum, %x, %residual, %w, %w2, %eps)
      grid @row_blocks(%m) block @THREADS
}
