// What paged and latent attention share: a block's rows, their mask, split keys and the output. The
// rows of a KV head are its `@GROUP` query heads for each query in turn, so that they share tiles.
fly.import "attention/packed.mlir"
fly.import "tiles.mlir"

fly.func @logit(%scale, %position, %score, %key) {
  %x = fly.let %score * (%scale * @LOG2E)
  %capped = fly.let if @SOFT_CAP == 0 then %x
                    else @SOFT_CAP * @LOG2E * (1 - 2 * @rcp(1 + @exp2(%x * (2.0 / @SOFT_CAP))))
  %is_seen = fly.let %key <= %position and (@WINDOW == 0 or %position - %key < @WINDOW)
  fly.return if %is_seen then %capped else -inf
}

// The keys (first, end) of one split, among those that queries at these positions see.
fly.func @keys_of_split(%split, %least, %greatest) {
  %first = fly.let if @WINDOW == 0 then 0 else max(%least - @WINDOW + 1, 0)
  %share = fly.let ceil_div(max(%greatest + 1 - %first, 0), @SPLITS * @TILE) * @TILE
  fly.return (%first + %split * %share, min(%first + (%split + 1) * %share, %greatest + 1))
}

// `%place` is (first token, queries, first row) of this block's sequence, whose last query lines up
// with the last of `%length` keys. `%outputs` is (o, parts, maxima, sums).
fly.func @attend_rows(%outputs, %q, %place, %kv_head, %source, %shares_rows, %length, %scale) {
  %start, %queries, %first_row = fly.let %place
  %rows, %shift, %split = fly.let (%queries * @GROUP, %length - %queries, @block_id(2))
  fly.if %first_row < %rows {
    %last_row = fly.let min(%first_row + @BLOCK_ROWS, %rows) - 1
    %first, %end = fly.let @keys_of_split(%split, %shift + %first_row / @GROUP,
                                          %shift + %last_row / @GROUP)
    // A lane past the last row repeats that one, and stores nothing.
    %wave_row = fly.let %first_row + 16 * @wave_id()
    %row = fly.let min(%wave_row + @lane_id() mod 16, %last_row)
    %token, %head = fly.let (%start + %row / @GROUP, %kv_head * @GROUP + %row mod @GROUP)
    %out, %softmax = fly.let @attend_keys(%q[%token, %head, *], %wave_row < %rows, %source,
                                          %shares_rows, %first, %end,
                                          (@logit, %scale, %shift + %row / @GROUP))
    %top, %sum = fly.let @softmax_totals(%softmax, 16)
    fly.if %wave_row + @lane_id() mod 16 < %rows {
      %o, %parts, %maxima, %sums = fly.let %outputs
      fly.do @store_output(if @SPLITS == 1 then %o[%token, %head, *]
                           else %parts[%token, %head, %split, *], %out * @softmax_norm(%sum))
      fly.if @SPLITS > 1 and @lane_id() < 16 {
        fly.set %maxima[%token, %head, %split] = %top * @LN2
        fly.set %sums[%token, %head, %split] = %sum
      }
    }
  }
}

fly.func @slot_in_pages(%pages, %key) { fly.return %pages[%key / @PAGE] * @PAGE + %key mod @PAGE }

// A cache (page, row, ...) as (slot, ...).
fly.func @by_slot(%cache) {
  %slots = fly.let (@extent(%cache, 0) * @PAGE):get_stride(%cache)[1]
  fly.return make_view(get_iter(%cache), prepend(take(get_layout(%cache), 2, rank(%cache)), %slots))
}

fly.kernel @join_splits(%outputs) {
  %o, %parts, %maxima, %sums = fly.let %outputs
  %token, %head = fly.let (@block_id(0), @block_id(1))
  fly.do @join_parts(%o[%token, %head, *], %parts[%token, %head, *, *], %maxima[%token, %head, *],
                     %sums[%token, %head, *], @SPLITS, @exp, -inf)
}

fly.func @launch_join(%outputs) {
  fly.if @SPLITS > 1 {
    fly.launch @join_splits(%outputs)
      grid (@extent(%outputs[0], 0), @extent(%outputs[0], 1)) block @join_threads(@DV)
  }
}

fly.func @check_settings(%tokens, %pages) {
  fly.assert @IS_CDNA, "this attention is for gfx942 and gfx950"
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @PAGE >= 1 and @GROUP >= 1 and @SPLITS >= 1,
             "PAGE, SPLITS and the number of heads must be positive"
  fly.assert %tokens * @GROUP < 1 << 30 and %pages * @PAGE < 1 << 31,
             "there must be under 2^30 rows of queries for a KV head, and under 2^31 cache slots"
}
