// RMS norm of each query head and of the one shared KV head, which is weighted, and then rotary
// embedding of a slice of each.
fly.import "common/wave.mlir"
fly.import "rotation.mlir"

fly.param @T = bf16
fly.param @Q_HEADS = 16
fly.param @D = 512
fly.param @ROTARY_DIM = 64
fly.param @TRAILING = true
fly.param @PAIRING = "gptj"
fly.param @TABLE = @T
fly.param @TABLE_WIDTH = @ROTARY_DIM / 2
fly.param @INDEX = i64

fly.param @RUN = @longest_run(@D, 8)
// The lanes that sum over a head are a power of two, so some may have no share of it.
fly.param @SHARES = @D / (2 * @RUN)
fly.param @LANES = 1 << @floor_log2(2 * @SHARES - 1)

fly.func @norm_and_rotate(%y, %x, %weight, %block, %cos_sin, %eps) {
  %lane, %head, %token = fly.let @my_place(%block, @LANES, @extent(%x, 1))
  %has_share = fly.let %token < @extent(%x, 0) and %lane < @SHARES
  %share = fly.var f32(if %has_share then @load_share(%x[%token, %head, *], %lane) else 0)
  %squares = fly.let @lanes_reduce(@add, @fold(@add, %share * %share), @LANES, 1)
  fly.if %has_share {
    %normed = fly.let %share * @rsqrt(%squares * (1.0 / @D) + %eps)
    %weighted = fly.let if %weight == () then %normed else %normed * @load_share(%weight, %lane)
    fly.do @store_share(%y[%token, %head, *], %lane,
                        @rotated(%weighted, @D, (%lane, %head, %token), %cos_sin))
  }
}

fly.kernel @norm_and_rotate_heads(%q_out, %kv_out, %q, %kv, %kv_weight, %cos_sin, %eps) {
  %q_blocks = fly.let @blocks_for(%q, @LANES)
  fly.if @block_id(0) < %q_blocks {
    fly.do @norm_and_rotate(%q_out, %q, (), @block_id(0), %cos_sin, %eps)
  } else {
    fly.do @norm_and_rotate(%kv_out, %kv, %kv_weight, @block_id(0) - %q_blocks, %cos_sin, %eps)
  }
}

fly.func @as_one_head(%rows) { fly.return select(append(%rows, 1:0), (0, 2, 1)) }

fly.entry @qk_norm_rope(
    %q_out: @T[(%tokens, @Q_HEADS, @D):(8 * %q_out_pitch, @D, 1)],
    %kv_out: @T[(%tokens, @D):(8 * %kv_out_pitch, 1)],
    %q: @T[(%tokens, @Q_HEADS, @D):(8 * %q_pitch, @D, 1)],
    %kv: @T[(%tokens, @D):(8 * %kv_pitch, 1)], %kv_weight: @T[@D],
    %cos: @TABLE[%max_position, @TABLE_WIDTH], %sin: @TABLE[%max_position, @TABLE_WIDTH],
    %positions: @INDEX[%tokens] align bits(@INDEX) / 8, %eps: f32) {
  fly.assert @LANES <= @wave_size, "a head must fit in one wave, at 16 elements a lane"
  fly.launch @norm_and_rotate_heads(%q_out, @as_one_head(%kv_out), %q, @as_one_head(%kv),
                                    %kv_weight, (@look_up, %cos, %sin, %positions), %eps)
      grid @blocks_for(%q, @LANES) + @blocks_for(@as_one_head(%kv), @LANES) block @THREADS
}
