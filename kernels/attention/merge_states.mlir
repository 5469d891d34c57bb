// Merges the attention outputs of two sets of keys: lse = ln(e^lse_a + e^lse_b), and
// o = e^(lse_a - lse) * o_a + e^(lse_b - lse) * o_b. An infinite lse, of either sign, marks a row
// without keys, whose output is ignored. `o` and `lse` may be one of the inputs.
fly.import "common/copies.mlir"
fly.import "partials.mlir"

fly.param @T = bf16
fly.param @D = 128

fly.param @RUN = @run_of(@T)
fly.param @WAVES = 4
// A wave holds two runs a lane. Its rows are so many that the next wave starts on a run, even if
// they then take several steps.
fly.param @HELD = 2 * @RUN * @wave_size
fly.param @GRAIN = @RUN / min(@RUN, @D and -@D)
fly.param @ROWS = min(max(@HELD / (@D * @GRAIN), 1) * @GRAIN, @wave_size)
fly.param @STEPS = ceil_div(@ROWS * @D, @HELD)
fly.param @ROUNDS = ceil_div(@ROWS * @D, @STEPS * @RUN * @wave_size)

// The merged lse of one row, and the weights of its two outputs.
fly.func @merge_lse(%lse_a, %lse_b, %row, %is_mine) {
  %a, %b = fly.let (@lse_of(%lse_a, %row, %is_mine), @lse_of(%lse_b, %row, %is_mine))
  %base = fly.let @softmax_base(max(%a, %b))
  %weight_a, %weight_b = fly.let (@exp(%a - %base), @exp(%b - %base))
  %norm = fly.let @softmax_norm(%weight_a + %weight_b)
  fly.return (%base + @log(%weight_a + %weight_b), %weight_a * %norm, %weight_b * %norm)
}

fly.func @lse_of(%lse, %row, %is_mine) {
  %value = fly.let if %is_mine then %lse[%row] else inf
  fly.return if %value == inf then -inf else %value
}

// This lane's (run, round) of the elements that start at `%start`.
fly.func @my_runs(%start, %shape) {
  %run, %rounds = fly.let %shape
  %runs = fly.let (%run, @wave_size, %rounds):(1, %run, %run * @wave_size)
  fly.return make_view(%start, %runs)[*, @lane_id(), *]
}

fly.func @runs_of(%matrix, %row, %done, %shape) {
  fly.return @my_runs(add_offset(get_iter(%matrix[%row, *]), %done), %shape)
}

// `%weight` is that of the wave's row with this lane's number.
fly.func @weighted(%values, %places, %weight) {
  %rows = fly.let (if @D mod @RUN == 0 then %places[0, *] else @transposed(%places)) / @D
  %weights = fly.let map(@shuffle, %weight, %rows)
  fly.return @transposed(map(@weigh, @transposed(%values), %weights))
}

fly.func @weigh(%value, %weight) { fly.return if %weight == 0 then 0.0 else %value * %weight }

// Merges whole runs of the wave's rows, from the element `%done` on. An input may be `%lse`, so
// that is stored only with the last of them.
fly.func @merge_runs(%tensors, %first, %rows, %done, %shape, %is_last) {
  %o, %lse, %o_a, %lse_a, %o_b, %lse_b = fly.let %tensors
  %places = fly.let @my_runs(%done, %shape)
  %keep = fly.let %places[0, *] + %shape[0] <= %rows * @D
  %a, %b = fly.let (@zeros(@T, %shape), @zeros(@T, %shape))
  fly.do @copy_where(%a, @runs_of(%o_a, %first, %done, %shape), %keep)
  fly.do @copy_where(%b, @runs_of(%o_b, %first, %done, %shape), %keep)
  %row, %is_mine = fly.let (%first + @lane_id(), @lane_id() < %rows)
  %total, %of_a, %of_b = fly.let @merge_lse(%lse_a, %lse_b, %row, %is_mine)
  fly.if %is_mine and %is_last {
    fly.set %lse[%row] = %total
  }
  %merged = fly.let @T(@weighted(%a, %places, %of_a) + @weighted(%b, %places, %of_b))
  fly.do @copy_where(@runs_of(%o, %first, %done, %shape), %merged, %keep)
}

// The rows are contiguous, so a wave takes its own as one stretch: a run may lie in two of them.
fly.kernel @merge_rows(%o, %lse, %o_a, %lse_a, %o_b, %lse_b) {
  %first = fly.let (i64(@block_id(0)) * @WAVES + @wave_id()) * @ROWS
  %rows = fly.let i32(min(size(%lse) - %first, @ROWS))
  %merge = fly.let (@merge_runs, (%o, %lse, %o_a, %lse_a, %o_b, %lse_b), %first, %rows)
  fly.if @GRAIN > 1 and %rows > 0 and %rows * @D mod @RUN <> 0 {
    fly.do %merge(%rows * @D / @RUN * @RUN, (1, 1), false)
  }
  fly.for %step = 0 to @STEPS {
    fly.do %merge(%step * @ROUNDS * @wave_size * @RUN, (@RUN, @ROUNDS), %step == @STEPS - 1)
  }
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
