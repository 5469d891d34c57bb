// Causal attention of packed queries over a paged 16-bit cache, with a window, a soft cap and split
// keys. A sequence's last query lines up with its last key, so one call serves decode and prefill.
fly.import "gathered/rows.mlir"

fly.param @T = bf16
// The head size of Q and K, and that of V and O.
fly.param @D = 128
fly.param @DV = @D
fly.param @KV_HEADS = 8
// The query heads of a KV head.
fly.param @GROUP = 4
// The tokens of a page.
fly.param @PAGE = 16
// A query sees this many keys, its own included. 0 means all.
fly.param @WINDOW = 0
// If not 0, a scaled score s becomes SOFT_CAP * tanh(s / SOFT_CAP).
fly.param @SOFT_CAP = 0.0
// Above 1, so many blocks share a row's keys, and a second kernel joins their parts.
fly.param @SPLITS = 1
// Whether `table` lists the slots of all sequences end to end, and `lengths` where each list
// starts.
fly.param @SLOT_LISTS = false
// Whether each query brings its own key and value, which follow those in the cache.
fly.param @NEW_KEYS = false

fly.param @HEADS = @KV_HEADS * @GROUP

fly.func @slot_of(%pages, %cached, %start, %key) {
  fly.return if not @NEW_KEYS or %key < %cached then @slot_in_pages(%pages, %key)
             else %start + %key - %cached
}

fly.func @rows_at(%caches, %new, %head, %cached, %key, %slot) {
  fly.return (@row_at(%caches[0], %new[0], %head, %key < %cached, %slot),
              @row_at(%caches[1], %new[1], %head, %key < %cached, %slot))
}

fly.func @row_at(%cache, %new, %head, %is_cached, %slot) {
  fly.return if not @NEW_KEYS or %is_cached then @by_slot(%cache)[%slot, %head, *]
             else %new[%slot, %head, *]
}

fly.kernel @paged_rows(%outputs, %q, %new, %caches, %query_starts, %table, %lengths, %scale) {
  %head = fly.let @block_id(1)
  %seq, %start, %queries, %first_row = fly.let @packed_place(%query_starts, @block_id(0), @GROUP,
                                                             @BLOCK_ROWS)
  %pages, %cached = fly.let if @SLOT_LISTS
    then (@address(%table, %lengths[%seq]), %lengths[%seq + 1] - %lengths[%seq])
    else (%table[%seq, *], %lengths[%seq])
  %source = fly.let ((@slot_of, %pages, %cached, %start), (@rows_at, %caches, %new, %head, %cached))
  fly.do @attend_rows(%outputs, %q, (%start, %queries, %first_row), %head, %source, false,
                      @uniform(%cached) + (if @NEW_KEYS then %queries else 0), %scale)
}

fly.entry @paged_attention(
    %o: @T[i64(%tokens), @HEADS, @DV],
    %parts: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS, @DV] else (),
    %maxima: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS] else (),
    %sums: if @SPLITS > 1 then f32[%tokens, @HEADS, @SPLITS] else (),
    %q: @T[%tokens, @HEADS, @D],
    %k_new: if @NEW_KEYS then @T[%tokens, @KV_HEADS, @D] else (),
    %v_new: if @NEW_KEYS then @T[%tokens, @KV_HEADS, @DV] else (),
    %k_cache: @T[i64(%pages), @PAGE, @KV_HEADS, @D],
    %v_cache: @T[%pages, @PAGE, @KV_HEADS, @DV],
    %query_starts: i32[%seqs + 1] align 4,
    %table: if @SLOT_LISTS then i32[%slots] else i32[(%seqs, %max_pages):(%table_pitch, 1)] align 4,
    %lengths: i32[if @SLOT_LISTS then %seqs + 1 else %seqs] align 4,
    %scale: f32) {
  fly.do @check_settings(%tokens, %pages)
  fly.assert @D mod 64 == 0 and @DV mod 64 == 0 and min(@D, @DV) > 0 and max(@D, @DV) <= 256,
             "D and DV must be 64, 128, 192 or 256"
  fly.assert @WINDOW >= 0 and @SOFT_CAP >= 0, "WINDOW and SOFT_CAP must not be negative"
  fly.assert not @SLOT_LISTS or @PAGE == 1, "SLOT_LISTS needs a PAGE of 1"
  %outputs = fly.let (%o, %parts, %maxima, %sums)
  fly.launch @paged_rows(%outputs, %q, (%k_new, %v_new), (%k_cache, %v_cache), %query_starts,
                         %table, %lengths, %scale)
    grid (@packed_blocks(i32(%tokens), %seqs, @GROUP, @BLOCK_ROWS), @KV_HEADS, @SPLITS)
    block @WAVES * @wave_size
  fly.do @launch_join(%outputs)
}
