// Softmax along rows, y = exp(x - max) / sum(exp(x - max)). Each thread sums under its own maximum,
// so a row that is too long for registers is read twice and not three times.
fly.import "common/rows.mlir"

fly.param @T = bf16
fly.param @N = 4096

fly.param @RUN = @run_of(@T)
fly.param @MAX_HELD = 64
// Finite, so that a thread with nothing but -inf sums zeros and not NaNs.
fly.param @LOWEST = -3.4028234663852886e38

fly.func @logits(%x, %step) { fly.return @masked(f32(@load(%x, %step)), %step, -inf) }

fly.kernel @softmax_rows(%y, %x) {
  %row = fly.let @kept((@logits, %x))
  %top = fly.var @LOWEST
  %sum = fly.var 0.0
  fly.for %step = 0 to @STEPS {
    %values = fly.let %row(%step)
    %higher = fly.let max(%top, @fold(max, %values))
    %earlier = fly.let if %step == 0 then 0 else %sum * @exp(%top - %higher)
    fly.set %sum = %earlier + @fold(@add, @exp(%values - %higher))
    fly.set %top = %higher
  }
  %shrink = fly.let @exp(%top - @team_reduce(max, %top))
  %scale = fly.let %shrink * @rcp(@team_reduce(@add, %sum * %shrink))
  // With one step these are the exponentials from above, which the optimiser reuses.
  fly.for %step = 0 to @STEPS {
    fly.do @store(%y, %step, @exp(%row(%step) - %top) * %scale)
  }
}

fly.entry @softmax(%y: @T[i64(%m), @N], %x: @T[%m, @N]) {
  fly.launch @softmax_rows(%y, %x) grid @row_blocks(%m) block @THREADS
}
