// A gated activation, y = ACT(gate) * (up + UP_OFFSET), where a row of x is [gate, up]; or without
// GATED, y = ACT(x). ACT is any function, such as those of common/activations.mlir. A LIMIT clamps
// to gate <= LIMIT and |up| <= LIMIT first. WEIGHTS is the number of columns, 0, 1 or N, of a
// further factor. The SwiGLU of GPT-OSS is ACT = @quick_gelu, LIMIT = 7 and UP_OFFSET = 1.
fly.import "common/activations.mlir"
fly.import "common/rows.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @ACT = @silu
fly.param @GATED = true
fly.param @LIMIT = ()
fly.param @UP_OFFSET = 0
fly.param @WEIGHTS = 0
fly.param @WEIGHT_TYPE = f32

fly.param @RUN = @run_of(@T)
fly.param @MAX_HELD = 0

fly.func @gated(%x) {
  %gate, %up = fly.let @limited(@load(@half(%x, 0), 0), @load(@half(%x, 1), 0), @LIMIT)
  fly.return @ACT(f32(%gate)) * (if @UP_OFFSET == 0 then %up else %up + @UP_OFFSET)
}

fly.kernel @activate_rows(%y, %x, %weights) {
  %factor = fly.let if @WEIGHTS == 0 then 1
               else if @WEIGHTS == 1 then @my_row(%weights)[0]
               else @load(%weights, 0)
  fly.do @store(%y, 0, (if @GATED then @gated(%x) else @ACT(f32(@load(%x, 0)))) * %factor)
}

fly.entry @activation(%y: @T[i64(%m), @N], %x: @T[%m, if @GATED then 2 * @N else @N],
                      %weights: if @WEIGHTS == 0 then () else @WEIGHT_TYPE[%m, @WEIGHTS]) {
  fly.assert @WEIGHTS == 0 or @WEIGHTS == 1 or @WEIGHTS == @N, "WEIGHTS must be 0, 1 or N"
  fly.assert @GATED or @LIMIT == () and @UP_OFFSET == 0, "LIMIT and UP_OFFSET need GATED"
  fly.assert @LIMIT == () or @LIMIT > 0, "LIMIT must be positive, or () for none"
  fly.launch @activate_rows(%y, %x, %weights) grid @row_blocks(%m) block @THREADS
}
