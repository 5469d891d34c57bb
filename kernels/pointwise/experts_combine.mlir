// Joins a token's TOP_K expert outputs with its dense MLP's, y = (sum_k moe[k] + mlp) / sqrt(2).
fly.import "common/rows.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @TOP_K = 2

fly.param @RUN = @run_of(@T)
fly.param @MAX_HELD = 0

fly.kernel @combine_rows(%y, %moe, %mlp) {
  %sum = fly.var f32(@load(%mlp, 0))
  fly.for %k = 0 to @TOP_K unroll {
    fly.set %sum = %sum + @load(%moe[*, %k, *], 0)
  }
  fly.do @store(%y, 0, %sum * 0.7071067811865476)
}

fly.entry @experts_combine(%y: @T[i64(%m), @N], %moe: @T[%m, @TOP_K, @N], %mlp: @T[%m, @N]) {
  fly.assert @TOP_K > 0, "TOP_K must be positive"
  fly.launch @combine_rows(%y, %moe, %mlp) grid @row_blocks(%m) block @THREADS
}
