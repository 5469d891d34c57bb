// Multimodal rotary embedding of Q and K: a token has three positions (time, height and width), and
// each pair of a head turns by one of them.
fly.import "rotation.mlir"

fly.param @T = bf16
fly.param @Q_HEADS = 28
fly.param @KV_HEADS = 4
fly.param @D = 128
fly.param @ROTARY_DIM = @D
fly.param @PAIRING = "neox"
fly.param @SECTIONS = (16, 24, 24)
fly.param @INTERLEAVED = false
fly.param @TABLE = f32
fly.param @INDEX = i64

fly.param @TRAILING = false
fly.param @RUN = @longest_run(@D, 8)
fly.param @RUNS_HAVE_ONE_AXIS = not @INTERLEAVED and (@SECTIONS[0] or @SECTIONS[1]) mod @RUN == 0

// Interleaved, the axes take turns until the height and the width have had their sections.
fly.func @axis_of(%pair) {
  %times, %heights, %widths = fly.let @SECTIONS
  fly.return if not @INTERLEAVED then i32(%pair >= %times) + i32(%pair >= %times + %heights)
        else if %pair / 3 < (if %pair mod 3 == 1 then %heights else %widths) then %pair mod 3
        else 0
}

// A lane's cosines and sines at one position, as (run, 2).
fly.func @entries(%cos_sin, %position, %lane) {
  %by_lane = fly.let (@RUN, @ROTARY_DIM / (2 * @RUN), 2):(1, @RUN, @ROTARY_DIM / 2)
  fly.return composition(%cos_sin[%position, *], %by_lane)[*, %lane, *]
}

fly.func @by_axis(%cos_sin, %positions, %lane, %head, %token) {
  %axes = fly.let map(@axis_of, make_view(@RUN * %lane, @RUN:1))
  %first = fly.let if @RUNS_HAVE_ONE_AXIS then %axes[0] else 0
  %chosen = fly.var @entries(%cos_sin, %positions[%first, %token], %lane)
  fly.for %axis = 1 to (if @RUNS_HAVE_ONE_AXIS then 1 else 3) unroll {
    %others = fly.let @entries(%cos_sin, %positions[%axis, %token], %lane)
    fly.set %chosen = if %axes == %axis then %others else %chosen
  }
  fly.return (%chosen[*, 0], %chosen[*, 1])
}

fly.kernel @rotate_q_and_k(%q_out, %k_out, %q, %k, %cos_sin) {
  fly.if @block_id(0) < @rotation_blocks(%q) {
    fly.do @rotate_block(%q_out, %q, @block_id(0), %cos_sin)
  } else {
    fly.do @rotate_block(%k_out, %k, @block_id(0) - @rotation_blocks(%q), %cos_sin)
  }
}

// A row of the table has the cosines of all pairs, and then their sines.
fly.entry @mrope(%q_out: @T[(%tokens, @Q_HEADS, @D):(8 * %q_out_pitch, @D, 1)],
                 %k_out: @T[(%tokens, @KV_HEADS, @D):(8 * %k_out_pitch, @D, 1)],
                 %q: @T[(%tokens, @Q_HEADS, @D):(8 * %q_pitch, @D, 1)],
                 %k: @T[(%tokens, @KV_HEADS, @D):(8 * %k_pitch, @D, 1)],
                 %cos_sin: @TABLE[%max_position, @ROTARY_DIM],
                 %positions: @INDEX[(3, %tokens):(%axis_pitch, 1)] align bits(@INDEX) / 8) {
  fly.assert rank(@SECTIONS) == 3 and @SECTIONS[0] + @SECTIONS[1] + @SECTIONS[2] == @ROTARY_DIM / 2,
             "the three SECTIONS must add up to the number of pairs"
  fly.launch @rotate_q_and_k(%q_out, %k_out, %q, %k, (@by_axis, %cos_sin, %positions))
      grid @rotation_blocks(%q) + @rotation_blocks(%k) block @THREADS
}
