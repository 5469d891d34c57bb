// The logits of a sparse-attention indexer in fp8: the sum over heads h of weights[m, h] *
// relu(k_scales[n] * dot(q[m, h], k[n])) where starts[m] <= n < ends[m], and -inf elsewhere.
fly.import "common/atoms.mlir"
fly.import "common/copies.mlir"
fly.import "common/wave.mlir"

fly.param @HEADS = 64
fly.param @D = 128

// A wave keeps the heads of one row in registers, and takes a key for each lane at a step. The
// waves of a block have neighbouring rows and the same keys, so that they share them in the cache.
fly.param @WAVES = 4
fly.param @KEYS_PER_BLOCK = 1024
// The lanes that hold different heads of one key.
fly.param @PEERS = @wave_size / 16

// This order of k makes a lane's inputs to two instructions one run of 16 bytes.
fly.func @heads_by_keys() {
  fly.return make_tiled_mma(@mma_16x16(@FP8), (1, 1, 1):(0, 0, 0),
                            (*, *, (8, @PEERS, 2):(1, 16, 8)))
}

fly.func @my_part(%t, %operand) {
  fly.return tiled_mma.partition(@heads_by_keys(), %t, @lane_id(), %operand)
}

// A vector of the heads, or with (0, 1) of the keys, spread over this lane's scores.
fly.func @spread(%vector, %stride) {
  fly.return @my_part(make_view(get_iter(%vector), (@HEADS, @wave_size):%stride), "c")
}

// The logit of key `%first` plus this lane's number.
fly.func @step_logit(%heads, %weights, %k, %k_scales, %first) {
  %keys = fly.var @my_part(@clipped_rows(%k, %first, @wave_size), "b")
  %scales = fly.var @spread(@clipped_rows(append(%k_scales, 1:1), %first, @wave_size), (0, 1))
  %scores = fly.let @zeros(f32, get_shape(%scales))
  fly.do gemm(@heads_by_keys(), %scores, %heads, %keys, %scores)
  %terms = fly.let max(%scores * %scales, 0) * %weights
  %sums = fly.let @lanes_reduce(@add, @fold_each(@add, select(%terms, (2, 0, 1))), @PEERS, 16)
  fly.return @fold(@add, if make_view(0, @PEERS:1) == @lane_id() / 16 then %sums else 0)
}

fly.kernel @index_rows(%logits, %q, %k, %k_scales, %weights, %starts, %ends) {
  %row, %origin = fly.let (@block_id(0) * @WAVES + @wave_id(), @block_id(1) * @KEYS_PER_BLOCK)
  %limit = fly.let min(%origin + @KEYS_PER_BLOCK, size(%k_scales))
  fly.if %row < size(%starts) {
    %start, %end = fly.let (@uniform(%starts[%row]), @uniform(%ends[%row]))
    %heads = fly.var @my_part(%q[%row, *, *], "a")
    %head_weights = fly.var @spread(%weights[%row, *], (1, 0))[*, *, 0]
    fly.for %first = %origin to %limit step @wave_size {
      %key = fly.let %first + @lane_id()
      %logit = fly.let if %first < %end and %first + @wave_size > %start
                       then @step_logit(%heads, %head_weights, %k, %k_scales, %first) else 0.0
      fly.if %key < %limit {
        fly.set %logits[%row, %key] = if %key >= %start and %key < %end then %logit else -inf
      }
    }
  }
}

fly.entry @indexer_logits(%logits: f32[(i64(%m), %n):(%pitch, 1)] align 4,
                          %q: @FP8[%m, @HEADS, @D], %k: @FP8[%n, @D], %k_scales: f32[%n] align 4,
                          %weights: f32[%m, @HEADS],
                          %starts: i32[%m] align 4, %ends: i32[%m] align 4) {
  fly.assert @IS_CDNA or @target == "gfx1201", "the indexer is for gfx942, gfx950 and gfx1201"
  fly.assert @HEADS == 16 or @HEADS == 32 or @HEADS == 48 or @HEADS == 64,
             "HEADS must be 16, 32, 48 or 64"
  fly.assert @D == 64 or @D == 128, "D must be 64 or 128"
  fly.launch @index_rows(%logits, %q, %k, %k_scales, %weights, %starts, %ends)
    grid (ceil_div(%m, @WAVES), ceil_div(%n, @KEYS_PER_BLOCK)) block @WAVES * @wave_size
}
