// How a sequence is split into parts, and the kernel that joins them again.
fly.import "attention/partials.mlir"

fly.param @PARTITION = 256
// The queries that share a KV head: row `a * GROUP + g` is query `a` of its head `g`.
fly.param @ROWS = @QUERIES * @GROUP

// A number that one lane reads for its wave.
fly.func @read_once(%t, %i) { fly.return @uniform(if @lane_id() == 0 then %t[%i] else 0) }

// One row of Q or O.
fly.func @query_row(%t, %seq, %kv_head, %row) {
  fly.return %t[%seq * @QUERIES + %row / @GROUP, @query_head(%kv_head, %row), *]
}

fly.func @query_head(%kv_head, %row) { fly.return %kv_head * @GROUP + %row mod @GROUP }

// A block for each row. It takes `%count` parts, or fewer where `%lengths` are given and say so.
fly.kernel @reduce_row(%o, %parts, %maxima, %sums, %count, %lengths, %sinks) {
  %seq, %kv_head, %row = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %used = fly.let if @FIXED_SPLITS then %count
                  else min(ceil_div(@read_once(%lengths, %seq), @PARTITION), %count)
  %sink = fly.let if @SINKS then @read_once(%sinks, @query_head(%kv_head, %row)) else -inf
  fly.do @join_parts(@query_row(%o, %seq, %kv_head, %row), %parts[%seq, %kv_head, *, %row, *],
                     %maxima[%seq, %kv_head, *, %row], %sums[%seq, %kv_head, *, %row], %used, @exp,
                     %sink)
}

fly.func @check_rows() {
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @GROUP >= 1 and @GROUP <= 16, "GROUP must be from 1 to 16"
  fly.assert @QUERIES >= 1 and @QUERIES <= 4, "QUERIES must be from 1 to 4"
}

fly.func @launch_reduce(%o, %parts, %maxima, %sums, %count, %lengths, %sinks) {
  fly.launch @reduce_row(%o, %parts, %maxima, %sums, %count, %lengths, %sinks)
    grid (@extent(%sums, 0), @KV_HEADS, @ROWS) block @join_threads(@D)
}
