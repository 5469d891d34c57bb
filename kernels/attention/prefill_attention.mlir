// Prefill attention with GQA, causal or not, over a batch or over sequences that are packed end to
// end. A sequence's last query lines up with its last key.
fly.import "flex/pipeline.mlir"
fly.import "packed.mlir"

fly.param @T = bf16
fly.param @D = 128
// The query heads of a KV head.
fly.param @GROUP = 1
fly.param @CAUSAL = true
// Whether tensors are [tokens, heads, D], with the start of each sequence and then the total in
// `query_starts` and `key_starts`. If not, they are [batch, tokens, heads, D].
fly.param @PACKED = false
// A wave has 32 queries, so fewer suit short sequences.
fly.param @WAVES = 8

fly.param @BLOCK_QUERIES = @WAVES * @WAVE_QUERIES
// As many as the LDS leaves room for.
fly.param @WAVES_PER_SIMD = if @WAVES >= (if @target == "gfx950" then 4 else 8) then 2 else 1

// Each gives a block's first query, and its sequence's (O, Q, K, V) as (token, head, d).
fly.func @batched_sequence(%o, %q, %k, %v, %block) {
  %b = fly.let @block_id(2)
  fly.return (%block * @BLOCK_QUERIES,
              (%o[%b, *, *, *], %q[%b, *, *, *], %k[%b, *, *, *], %v[%b, *, *, *]))
}

fly.func @packed_sequence(%o, %q, %k, %v, %block, %query_starts, %key_starts) {
  %seq, %start, %queries, %first = fly.let @packed_place(%query_starts, %block, 1, @BLOCK_QUERIES)
  %key_start = fly.let @uniform(%key_starts[%seq])
  %keys = fly.let @uniform(%key_starts[%seq + 1]) - %key_start
  fly.return (%first, (@tokens(%o, %start, %queries), @tokens(%q, %start, %queries),
                       @tokens(%k, %key_start, %keys), @tokens(%v, %key_start, %keys)))
}

fly.func @tokens(%t, %first, %count) {
  fly.return make_view(get_iter(%t[%first, *, *]), (%count, @extent(%t, 1), @D):get_stride(%t))
}

fly.func @is_not_ahead(%shift, %query, %key) { fly.return %key <= %query + %shift }

// The last queries come first, as a causal mask gives them the most work.
fly.kernel @prefill_block(%all_o, %all_q, %all_k, %all_v, %query_starts, %key_starts, %blocks,
                          %scale) {
  %head, %block = fly.let (@block_id(0), %blocks - 1 - @block_id(1))
  %block_first, %sequence = fly.let if @PACKED
    then @packed_sequence(%all_o, %all_q, %all_k, %all_v, %block, %query_starts, %key_starts)
    else @batched_sequence(%all_o, %all_q, %all_k, %all_v, %block)
  %o, %q, %k, %v = fly.let %sequence
  %queries, %keys = fly.let (@extent(%q, 0), @extent(%k, 0))
  fly.if %block_first < %queries {
    // A lane past the last query repeats that one, and stores nothing.
    %first = fly.let %block_first + @wave_id() * @WAVE_QUERIES
    %i = fly.let min(%first + @lane_query(), %queries - 1)
    %span = fly.let (min(%first, %queries - 1), min(%first + @WAVE_QUERIES, %queries) - 1)
    %cache = fly.let (%k[*, %head / @GROUP, *], %v[*, %head / @GROUP, *], (), %keys)
    %mods = fly.let (%scale, (), if @CAUSAL then (@is_not_ahead, %keys - %queries) else (), %i)
    %tiles = fly.let (0, ceil_div(%keys, @TILE_KEYS))
    %output = fly.let @attend(%q[%i, %head, *], %cache, %mods, %span, %tiles, @WAVES)[0]
    fly.if %first + @lane_query() < %queries {
      fly.do @write_output(%o[%i, %head, *], %output)
    }
  }
}

fly.entry @prefill_attention(
    %o: if @PACKED then @T[i64(%queries), @GROUP * %kv_heads, @D]
        else @T[i64(%seqs), %queries, @GROUP * %kv_heads, @D],
    %q: if @PACKED then @T[%queries, @GROUP * %kv_heads, @D]
        else @T[%seqs, %queries, @GROUP * %kv_heads, @D],
    %k: if @PACKED then @T[i64(%keys), %kv_heads, @D] else @T[%seqs, %keys, %kv_heads, @D],
    %v: if @PACKED then @T[%keys, %kv_heads, @D] else @T[%seqs, %keys, %kv_heads, @D],
    %query_starts: if @PACKED then i32[%seqs + 1] else () align 4,
    %key_starts: if @PACKED then i32[%seqs + 1] else () align 4,
    %scale: f32) {
  fly.assert @IS_CDNA, "prefill attention is for gfx942 and gfx950"
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @D == 64 or @D == 128, "D must be 64 or 128"
  fly.assert @WAVES == 2 or @WAVES == 4 or @WAVES == 8, "WAVES must be 2, 4 or 8"
  fly.assert %scale > 0, "the scale must be positive"
  fly.assert max(%queries, %keys) <= @MOST_KEYS, "there must be under 2^30 queries and keys"
  %blocks = fly.let if @PACKED then @packed_blocks(i32(%queries), %seqs, 1, @BLOCK_QUERIES)
                    else ceil_div(%queries, @BLOCK_QUERIES)
  fly.launch @prefill_block(%o, %q, %k, %v, %query_starts, %key_starts, %blocks, %scale)
    grid (@GROUP * %kv_heads, %blocks, if @PACKED then 1 else %seqs)
    block @WAVES * @wave_size waves_per_eu @WAVES_PER_SIMD
}
