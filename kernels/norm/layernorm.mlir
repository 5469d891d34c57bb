// LayerNorm along rows, y = w * (x - mean) / sqrt(variance + eps) + b, with an optional residual
// and gate. With RESIDUAL, sum = x + residual is stored, and normalised in place of x. GATE is a
// function such as @silu or @sigmoid, and y is then multiplied by GATE(gate). Without CENTERED the
// mean is taken for 0, as in RMSNorm. STATISTICS stores each row's mean and its reciprocal root.
fly.import "common/activations.mlir"
fly.import "normalize.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @WEIGHT = true
fly.param @BIAS = true
fly.param @RESIDUAL = false
fly.param @GATE = ()
fly.param @CENTERED = true
fly.param @STATISTICS = false

fly.param @RUN = @run_of(@T)
fly.param @MAX_HELD = (if @RESIDUAL or @GATE <> () then 3 else 4) * @RUN

// The variance is summed from these, as mean(x^2) - mean^2 would cancel.
fly.func @deviations(%row, %mean, %step) { fly.return @masked(%row(%step) - %mean, %step, 0) }

fly.kernel @layernorm_rows(%y, %sum, %means, %scales, %x, %residual, %gate, %w, %b, %eps) {
  %input, %added = fly.let (@source(%x), @source_or(%residual, 0))
  %gates, %weights, %biases = fly.let (@source_or(%gate, 0), @source_or(%w, 1), @source_or(%b, 0))
  %row = fly.let if @RESIDUAL then @zipped(@rounded_sum, %input, %added) else %input
  %mean = fly.let if @CENTERED then @row_reduce(@add, %row) * (1.0 / @N) else 0.0
  %centered = fly.let if @CENTERED then @kept((@deviations, %row, %mean)) else %row
  %scale = fly.let @inverse_rms(%centered, %eps)
  fly.for %step = 0 to @STEPS {
    %values = fly.let %row(%step)
    %normal = fly.let %centered(%step) * %scale * %weights(%step) + %biases(%step)
    fly.do @store(%y, %step, if @GATE == () then %normal else %normal * @GATE(%gates(%step)))
    fly.if @RESIDUAL {
      fly.do @store(%sum, %step, %values)
    }
  }
  fly.if @STATISTICS {
    fly.do @store_for_row(%means, %mean)
    fly.do @store_for_row(%scales, %scale)
  }
}

fly.entry @layernorm(%y: @T[i64(%m), @N], %sum: if @RESIDUAL then @T[%m, @N] else (),
                     %mean: if @STATISTICS then f32[%m] else (),
                     %rstd: if @STATISTICS then f32[%m] else (),
                     %x: @T[%m, @N], %residual: if @RESIDUAL then @T[%m, @N] else (),
                     %gate: if @GATE == () then () else @T[%m, @N],
                     %w: if @WEIGHT then @T[@N] else (), %b: if @BIAS then @T[@N] else (),
                     %eps: f32) {
  fly.launch @layernorm_rows(%y, %sum, %mean, %rstd, %x, %residual, %gate, %w, %b, %eps)
      grid @row_blocks(%m) block @THREADS
}
