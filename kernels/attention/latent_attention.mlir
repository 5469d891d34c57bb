// Latent attention (MLA): all heads share one cached row of RANK + ROPE values a token, whose first
// RANK are also its V. It is causal over a block table, or with SPARSE over each query's own list.
fly.import "gathered/rows.mlir"

fly.param @T = bf16
fly.param @HEADS = 16
fly.param @RANK = 512
fly.param @ROPE = 64
// The tokens of a page.
fly.param @PAGE = 64
// Above 1, so many blocks share a row's keys, and a second kernel joins their parts.
fly.param @SPLITS = 1
// Whether `table` has a row of cache slots for each query, in which negative ones are ignored.
fly.param @SPARSE = false

fly.param @D = @RANK + @ROPE
fly.param @DV = @RANK
fly.param @GROUP = @HEADS
fly.param @WINDOW = 0
fly.param @SOFT_CAP = 0
fly.param @BLOCKS_A_TOKEN = ceil_div(@HEADS, @BLOCK_ROWS)

fly.func @latent_at(%cache, %key, %slot) { fly.return (@by_slot(%cache)[%slot, *], ()) }
fly.func @listed_slot(%slots, %key) { fly.return %slots[%key] }

fly.kernel @dense_rows(%outputs, %q, %cache, %query_starts, %table, %lengths, %scale) {
  %seq, %start, %queries, %first_row = fly.let @packed_place(%query_starts, @block_id(0), @HEADS,
                                                             @BLOCK_ROWS)
  %source = fly.let ((@slot_in_pages, %table[%seq, *]), (@latent_at, %cache))
  fly.do @attend_rows(%outputs, %q, (%start, %queries, %first_row), 0, %source, true,
                      @uniform(%lengths[%seq]), %scale)
}

// Each token is a sequence of one query, which sees all of its list.
fly.kernel @sparse_rows(%outputs, %q, %cache, %table, %scale) {
  %token, %block = fly.let (@block_id(0) / @BLOCKS_A_TOKEN, @block_id(0) mod @BLOCKS_A_TOKEN)
  %source = fly.let ((@listed_slot, %table[%token, *]), (@latent_at, %cache))
  fly.do @attend_rows(%outputs, %q, (%token, 1, %block * @BLOCK_ROWS), 0, %source, true,
                      @extent(%table, 1), %scale)
}

fly.entry @latent_attention(
    %o: @T[i64(%tokens), @HEADS, @RANK],
    %parts: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS, @RANK] else (),
    %maxima: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS] else (),
    %sums: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS] else (),
    %q: @T[%tokens, @HEADS, @RANK + @ROPE],
    %cache: @T[i64(%pages), @PAGE, @RANK + @ROPE],
    %query_starts: if @SPARSE then () else i32[%seqs + 1] align 4,
    %table: i32[(if @SPARSE then %tokens else %seqs, %entries):(%table_pitch, 1)] align 4,
    %lengths: if @SPARSE then () else i32[%seqs] align 4,
    %scale: f32) {
  fly.do @check_settings(%tokens, %pages)
  fly.assert @RANK mod 64 == 0 and @RANK > 0 and @RANK <= 512,
             "RANK must be a multiple of 64, up to 512"
  fly.assert @ROPE == 0 or @ROPE == 64, "ROPE must be 0 or 64"
  %outputs = fly.let (%o, %parts, %maxima, %sums)
  fly.if @SPARSE {
    fly.launch @sparse_rows(%outputs, %q, %cache, %table, %scale)
      grid (%tokens * @BLOCKS_A_TOKEN, 1, @SPLITS) block @WAVES * @wave_size
  } else {
    fly.launch @dense_rows(%outputs, %q, %cache, %query_starts, %table, %lengths, %scale)
      grid (@packed_blocks(i32(%tokens), %seqs, @HEADS, @BLOCK_ROWS), 1, @SPLITS)
      block @WAVES * @wave_size
  }
  fly.do @launch_join(%outputs)
}
