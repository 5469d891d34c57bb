// One token of linear attention: updates the state S in pool[slots[t]]; then o = scale * S * q.
// The "delta" rule decays S by the gates of delta_gates, and adds beta * (v - S * k) * k^T. The
// "lightning" rule decays it by exp(-slope), and adds v * k^T. A negative slot gives o = 0.
fly.import "common/wave.mlir"
fly.import "gate.mlir"

fly.param @RULE = "delta"
fly.param @T = bf16
fly.param @HEADS = 32
fly.param @KEY_HEADS = @HEADS
fly.param @K = 128
fly.param @V = 128
fly.param @STATE = f32
fly.param @TRANSPOSED = @RULE == "lightning"
fly.param @L2_NORM = @RULE == "delta"
fly.param @WEIGHTS = f32

fly.param @IS_DELTA = @RULE == "delta"
fly.param @RUN = @run_of(@STATE)
// A wave takes whole rows of S, and eight lanes share each. Neighbouring lanes are neighbours in
// memory, along the rows or, if S is transposed, across them.
fly.param @ROWS = if @TRANSPOSED then @RUN else 2
fly.param @TEAMS = @wave_size / 8
fly.param @LANE_STRIDE = if @TRANSPOSED then @TEAMS else 1

fly.func @my_columns(%t) {
  %runs = fly.let logical_divide(%t, ((@RUN, 8):(1, @RUN), *))
  fly.return %runs[((*, @thread_id() / @LANE_STRIDE mod 8), *), *]
}

fly.func @my_rows(%t) {
  %team = fly.let if @TRANSPOSED then @thread_id() mod @TEAMS else @thread_id() / 8
  fly.return logical_divide(%t, (*, @ROWS:1))[*, (*, @block_id(0) * @TEAMS + %team)]
}

// Tensors here are (column, row), and a vector has one of either.
fly.func @columns_of(%vector) { fly.return group(@my_columns(append(%vector, 1:0)), 0, 2) }
fly.func @rows_of(%vector) { fly.return @my_rows(prepend(%vector, 1:0)) }

// Between (column, row) and the order in memory, in which accesses are wide.
fly.func @flipped(%s) { fly.return if @TRANSPOSED then @transposed(%s) else %s }

// For each row of `%s`, its product with a vector.
fly.func @row_dots(%s, %vector) {
  fly.return @lanes_reduce(@add, @fold_each(@add, @transposed(%s * %vector)), 8, @LANE_STRIDE)
}

fly.func @normalised(%x) {
  fly.return if @L2_NORM then %x * @rsqrt(@row_dots(%x, %x)[0] + 1.0e-6) else %x
}

fly.kernel @step_state(%o, %pool, %q, %k, %v, %slots, %a, %b, %a_log, %dt_bias, %slopes, %scale) {
  %head, %token = fly.let (@block_id(1), @block_id(2))
  %key_head, %slot = fly.let (%head / (@HEADS / @KEY_HEADS), %slots[%token])
  %out = fly.let @zeros(f32, @ROWS)
  fly.if %slot >= 0 {
    %whole = fly.let @flipped(@transposed(%pool[%slot, %head, *, *]))
    %saved = fly.let @flipped(group(@my_columns(@my_rows(%whole)), 0, 2))
    %state = fly.let @flipped(f32(%saved))
    %query = fly.let @normalised(f32(@columns_of(%q[%token, %key_head, *])))
    %key = fly.let @normalised(f32(@columns_of(%k[%token, %key_head, *])))
    %update = fly.var f32(@rows_of(%v[%token, %head, *]))

    %gate = fly.let if @IS_DELTA then @log_decay(%a[%token, %head], %a_log[%head], %dt_bias[%head])
                    else -%slopes[%head]
    fly.set %state = %state * @exp(%gate)
    fly.if @IS_DELTA {
      fly.set %update = (%update - @row_dots(%state, %key)) * @sigmoid(%b[%token, %head])
    }
    fly.for %row = 0 to @ROWS unroll {
      fly.set %state[*, %row] = %state[*, %row] + %update[%row] * %key
    }
    fly.set %saved = @flipped(%state)
    fly.set %out = @row_dots(%state, %query) * %scale
  }
  fly.if @thread_id() / @LANE_STRIDE mod 8 == 0 {
    fly.set @rows_of(%o[%token, %head, *]) = %out
  }
}

// q, k and v each have their own distance between tokens, so they may be parts of one projection.
fly.entry @decode_step(
    %o: @T[%tokens, @HEADS, @V],
    %pool: if @TRANSPOSED then @STATE[i64(%pool_size), @HEADS, @K, @V]
           else @STATE[i64(%pool_size), @HEADS, @V, @K],
    %q: @T[(%tokens, @KEY_HEADS, @K):(8 * %q_pitch, @K, 1)],
    %k: @T[(%tokens, @KEY_HEADS, @K):(8 * %k_pitch, @K, 1)],
    %v: @T[(%tokens, @HEADS, @V):(8 * %v_pitch, @V, 1)],
    %slots: i32[%tokens] align 4,
    %a: if @IS_DELTA then @T[%tokens, @HEADS] else (),
    %b: if @IS_DELTA then @T[%tokens, @HEADS] else (),
    %a_log: if @IS_DELTA then @WEIGHTS[@HEADS] else (),
    %dt_bias: if @IS_DELTA then @WEIGHTS[@HEADS] else (),
    %slopes: if @IS_DELTA then () else @WEIGHTS[@HEADS], %scale: f32) {
  fly.assert @IS_DELTA or @RULE == "lightning", "RULE must be delta or lightning"
  fly.assert @KEY_HEADS > 0 and @HEADS mod @KEY_HEADS == 0, "HEADS must be a multiple of KEY_HEADS"
  fly.assert @K mod (8 * @RUN) == 0 and @V mod (8 * @ROWS) == 0,
             "K must be a multiple of 128 bytes of state; V too if TRANSPOSED, and otherwise of 16"
  fly.launch @step_state(%o, %pool, %q, %k, %v, %slots, %a, %b, %a_log, %dt_bias, %slopes, %scale)
      grid (@V / (@TEAMS * @ROWS), @HEADS, %tokens) block @wave_size
}
