// Merges the attention outputs of two sets of keys: lse = ln(e^lse_a + e^lse_b), and
// o = e^(lse_a - lse) * o_a + e^(lse_b - lse) * o_b. An infinite lse, of either sign, marks a row
// without keys, whose output is ignored. `o` and `lse` may be one of the inputs.
fly.import "common/copies.mlir"
fly.import "partials.mlir"

fly.param @T = bf16
fly.param @D = 128

fly.param @RUN = @run_of(@T)
fly.param @WAVES = 4
// The rows of a wave: about two runs a lane, and so many that the next wave starts on a run.
fly.param @ROWS = min(ceil_div(2 * @wave_size, @D) * @RUN, @wave_size)
fly.param @ROUNDS = ceil_div(@ROWS * @D, @RUN * @wave_size)

// Stores the merged lse of one row, and gives the weights of its two outputs.
fly.func @merge_lse(%lse, %lse_a, %lse_b, %row, %is_mine) {
  %a, %b = fly.let (@lse_of(%lse_a, %row, %is_mine), @lse_of(%lse_b, %row, %is_mine))
  %base = fly.let @softmax_base(max(%a, %b))
  %weight_a, %weight_b = fly.let (@exp(%a - %base), @exp(%b - %base))
  fly.if %is_mine {
    fly.set %lse[%row] = %base + @log(%weight_a + %weight_b)
  }
  %norm = fly.let @softmax_norm(%weight_a + %weight_b)
  fly.return (%weight_a * %norm, %weight_b * %norm)
}

fly.func @lse_of(%lse, %row, %is_mine) {
  %value = fly.let if %is_mine then %lse[%row] else inf
  fly.return if %value == inf then -inf else %value
}

// This lane's (run, round) of the elements that start at `%start`.
fly.func @my_runs(%start) {
  %runs = fly.let (@RUN, @wave_size, @ROUNDS):(1, @RUN, @RUN * @wave_size)
  fly.return make_view(%start, %runs)[*, @lane_id(), *]
}

// `%weight` is that of the wave's row with this lane's number.
fly.func @weighted(%values, %weight) {
  %places = fly.let @my_runs(0)
  %rows = fly.let (if @D mod @RUN == 0 then %places[0, *] else @transposed(%places)) / @D
  %weights = fly.let map(@shuffle, %weight, %rows)
  fly.return @transposed(map(@weigh, @transposed(%values), %weights))
}

fly.func @weigh(%value, %weight) { fly.return if %weight == 0 then 0.0 else %value * %weight }

// The rows are contiguous, so a wave takes its own as one stretch: a run may lie in two of them.
fly.kernel @merge_rows(%o, %lse, %o_a, %lse_a, %o_b, %lse_b) {
  %first = fly.let (i64(@block_id(0)) * @WAVES + @wave_id()) * @ROWS
  %rows = fly.let i32(min(size(%lse) - %first, @ROWS))
  %is_inside = fly.let @my_runs(0) < %rows * @D
  %keep = fly.let if @D mod @RUN == 0 then %is_inside[0, *] else %is_inside
  %a, %b = fly.let (@zeros(@T, (@RUN, @ROUNDS)), @zeros(@T, (@RUN, @ROUNDS)))
  fly.do @copy_where(%a, @my_runs(get_iter(%o_a[%first, *])), %keep)
  fly.do @copy_where(%b, @my_runs(get_iter(%o_b[%first, *])), %keep)
  %weights = fly.let @merge_lse(%lse, %lse_a, %lse_b, %first + @lane_id(), @lane_id() < %rows)
  %merged = fly.let @T(@weighted(%a, %weights[0]) + @weighted(%b, %weights[1]))
  fly.do @copy_where(@my_runs(get_iter(%o[%first, *])), %merged, %keep)
}

// A row is one head of one token.
fly.entry @merge_states(%o: @T[i64(%rows), @D], %lse: f32[%rows] align 4,
                        %o_a: @T[%rows, @D], %lse_a: f32[%rows] align 4,
                        %o_b: @T[%rows, @D], %lse_b: f32[%rows] align 4) {
  fly.assert @T == bf16 or @T == f16 or @T == f32, "T must be bf16, f16 or f32"
  fly.assert @D >= 1 and @D <= 1024, "D must be from 1 to 1024"
  fly.launch @merge_rows(%o, %lse, %o_a, %lse_a, %o_b, %lse_b)
    grid ceil_div(%rows, @WAVES * @ROWS) block @WAVES * @wave_size
}
