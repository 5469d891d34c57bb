// Sequences that are packed end to end. `%starts` has the first token of each, and then the total.
fly.import "common/wave.mlir"

// Sequence s is given the blocks from `starts[s] * rows_a_token / block_rows + s` on, which are
// enough for it. The host can thus size a grid without reading `%starts`; spare blocks have no
// rows.
fly.func @packed_blocks(%tokens, %seqs, %rows_a_token, %block_rows) {
  fly.return if %seqs == 0 then 0 else %tokens * %rows_a_token / %block_rows + %seqs
}

// A block's sequence, that one's first token and its length, and the block's first row within it.
fly.func @packed_place(%starts, %block, %rows_a_token, %block_rows) {
  %earlier = fly.var 0
  fly.for %s = 1 + @lane_id() to size(%starts) - 1 step @wave_size {
    fly.set %earlier = %earlier +
                       (if %starts[%s] * %rows_a_token / %block_rows + %s <= %block then 1 else 0)
  }
  %seq = fly.let @uniform(@wave_reduce(@add, %earlier))
  %start, %end = fly.let (@uniform(%starts[%seq]), @uniform(%starts[%seq + 1]))
  %first_block = fly.let %start * %rows_a_token / %block_rows + %seq
  fly.return (%seq, %start, %end - %start, (%block - %first_block) * %block_rows)
}
