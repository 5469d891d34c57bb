// Forward attention with the user's own score and mask mods, for GQA, any lengths, paged KV and
// split keys. docs/flex-attention.md says how to write a mod.
fly.import "attention/partials.mlir"
fly.import "mods.mlir"
fly.import "pipeline.mlir"

fly.param @T = bf16
fly.param @D = 128
fly.param @SCORE_MOD = ()
fly.param @MASK_MOD = ()
fly.param @EXTRA = ()
fly.param @TOP_LEFT = false
fly.param @SCALE = if @D == 64 then 0.125 else 0.08838834764831845
fly.param @LSE = false
fly.param @PAGE = 0
fly.param @SPLITS = 1
fly.param @WAVES = 8

fly.param @BLOCK_QUERIES = @WAVES * @WAVE_QUERIES

// Workgroups go round the chiplets in turn. With the KV head fastest, those that read one head
// share an L2 cache. The last queries come first, as a causal mask gives them the most work.
fly.func @block_place(%heads, %kv_heads, %queries) {
  %kv_head = fly.let @block_id(0) mod %kv_heads
  %head = fly.let %kv_head * (%heads / %kv_heads) + @block_id(0) / %kv_heads
  %block = fly.let ceil_div(%queries, @BLOCK_QUERIES) - 1 - @block_id(1)
  fly.return (@block_id(2) / @SPLITS, %head, %kv_head, %block, @block_id(2) mod @SPLITS)
}

// Entries of the table past the context may hold anything, and are not read.
fly.func @page_of_key(%pages, %length, %key) { fly.return %pages[min(%key, %length - 1) / @PAGE] }

fly.func @cache_of(%k, %v, %table, %context, %b, %kv_head) {
  %length = fly.let if @PAGE == 0 then @extent(%k, 1) else @uniform(%context[%b])
  %pages, %page_of = fly.let if @PAGE == 0 then (%b, ())
                             else (*, (@page_of_key, %table[%b, *], %length))
  fly.return (%k[%pages, *, %kv_head, *], %v[%pages, *, %kv_head, *], %page_of, %length)
}

fly.func @user_score(%b, %h, %shift, %extra, %score, %q, %kv) {
  fly.return @SCORE_MOD(%score, %b, %h, %q, %kv, %shift, %extra)
}
fly.func @user_mask(%b, %h, %shift, %extra, %q, %kv) {
  fly.return @MASK_MOD(%b, %h, %q, %kv, %shift, %extra)
}

fly.kernel @flex_block(%o, %lse, %split_o, %split_ml, %q, %k, %v, %table, %context, %extra) {
  %queries = fly.let @extent(%q, 1)
  %b, %h, %kv_head, %block, %split = fly.let @block_place(@extent(%q, 2), @extent(%k, 2), %queries)
  %cache = fly.let @cache_of(%k, %v, %table, %context, %b, %kv_head)

  // A lane past the last query repeats that one, and stores nothing.
  %first = fly.let %block * @BLOCK_QUERIES + @wave_id() * @WAVE_QUERIES
  %i = fly.let min(%first + @lane_query(), %queries - 1)
  %span = fly.let (min(%first, %queries - 1), min(%first + @WAVE_QUERIES, %queries) - 1)

  %shift = fly.let if @TOP_LEFT then 0 else %cache[3] - %queries
  %mods = fly.let (@SCALE, if @SCORE_MOD == () then () else (@user_score, %b, %h, %shift, %extra),
                   if @MASK_MOD == () then () else (@user_mask, %b, %h, %shift, %extra), %i)
  %all_tiles = fly.let ceil_div(%cache[3], @TILE_KEYS)
  %share = fly.let ceil_div(%all_tiles, @SPLITS)
  %tiles = fly.let (%split * %share, min((%split + 1) * %share, %all_tiles))
  %output, %base, %sum = fly.let @attend(%q[%b, %i, %h, *], %cache, %mods, %span, %tiles, @WAVES)

  fly.if %first + @lane_query() < %queries {
    %row = fly.let if @SPLITS == 1 then %o[%b, %i, %h, *] else %split_o[%split, %b, %h, %i, *]
    fly.do @write_output(%row, %output)
    fly.if @SPLITS > 1 and @lane_half() == 0 {
      fly.set %split_ml[%split, %b, %h, %i, 0] = %base
      fly.set %split_ml[%split, %b, %h, %i, 1] = %sum
    }
    fly.if @SPLITS == 1 and @LSE and @lane_half() == 0 {
      fly.set %lse[%b, %h, %i] = @log_sum_exp(%base, %sum)
    }
  }
}

fly.kernel @flex_join(%o, %lse, %split_o, %split_ml) {
  %i, %h, %b = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %totals = fly.let %split_ml[*, %b, %h, %i, *]
  %base, %sum = fly.let @join_parts(%o[%b, %i, %h, *], %split_o[*, %b, %h, %i, *], %totals[*, 0],
                                    %totals[*, 1], @SPLITS, @exp2, -inf)
  fly.if @LSE and @thread_id() == 0 {
    fly.set %lse[%b, %h, %i] = @log_sum_exp(%base, %sum)
  }
}

fly.func @extra_type(%slot, %batch, %heads, %queries, %keys) {
  fly.return if %slot < rank(@EXTRA) then @EXTRA[%slot](%batch, %heads, %queries, %keys) else ()
}

fly.entry @flex_attention(
    %o: @T[i64(%b), %sq, %hq, @D],
    %lse: if @LSE then f32[%b, %hq, %sq] else (),
    %split_o: if @SPLITS > 1 then f32[@SPLITS, %b, %hq, %sq, @D] else (),
    %split_ml: if @SPLITS > 1 then f32[@SPLITS, %b, %hq, %sq, 2] else (),
    %q: @T[%b, %sq, %hq, @D],
    %k: if @PAGE > 0 then @T[i64(%pages), @PAGE, %hkv, @D] else @T[%b, %skv, %hkv, @D],
    %v: if @PAGE > 0 then @T[%pages, @PAGE, %hkv, @D] else @T[%b, %skv, %hkv, @D],
    %table: if @PAGE > 0 then i32[%b, %max_pages] else (),
    %context: if @PAGE > 0 then i32[%b] else (),
    %extra0: @extra_type(0, %b, %hq, %sq, if @PAGE > 0 then @PAGE * %max_pages else %skv),
    %extra1: @extra_type(1, %b, %hq, %sq, if @PAGE > 0 then @PAGE * %max_pages else %skv),
    %extra2: @extra_type(2, %b, %hq, %sq, if @PAGE > 0 then @PAGE * %max_pages else %skv),
    %extra3: @extra_type(3, %b, %hq, %sq, if @PAGE > 0 then @PAGE * %max_pages else %skv)) {
  fly.assert @IS_CDNA, "flex attention needs gfx950 or gfx942"
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @D == 64 or @D == 128, "D must be 64 or 128"
  fly.assert @SCALE > 0, "SCALE must be positive; a score mod can change the sign"
  fly.assert @WAVES == 2 or @WAVES == 4 or @WAVES == 8, "WAVES must be 2, 4 or 8"
  fly.assert @PAGE >= 0 and @PAGE mod (64 / @WAVES) == 0, "PAGE must be a multiple of 64 / WAVES"
  fly.assert @SPLITS >= 1, "SPLITS must be positive"
  fly.assert rank(@EXTRA) <= 4, "there are at most four extra arguments"
  fly.assert %hkv > 0 and %hq mod %hkv == 0, "the query heads must be a multiple of the KV heads"
  fly.assert (if @PAGE > 0 then i64(%max_pages) * @PAGE else %skv) <= @MOST_KEYS,
             "a sequence must have under 2^30 keys"

  fly.launch @flex_block(%o, %lse, %split_o, %split_ml, %q, %k, %v, %table, %context,
                         (%extra0, %extra1, %extra2, %extra3))
    grid (%hq, ceil_div(%sq, @BLOCK_QUERIES), %b * @SPLITS) block @WAVES * @wave_size
  fly.if @SPLITS > 1 {
    fly.launch @flex_join(%o, %lse, %split_o, %split_ml) grid (%sq, %hq, %b) block @join_threads(@D)
  }
}
