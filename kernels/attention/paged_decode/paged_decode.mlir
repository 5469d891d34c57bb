// Attention of 1 to 4 queries a sequence over a paged fp8 cache. One kernel leaves a partial
// softmax for each part of each sequence in `parts`, `maxima` and `sums`, and a second joins them
// in `o`.
fly.import "softmax.mlir"

// The type of O.
fly.param @T = bf16
fly.param @D = 128
fly.param @KV_HEADS = 8
// The query heads of a KV head, and the queries of a sequence.
fly.param @GROUP = 16
fly.param @QUERIES = 1
// Whether the parts share each sequence evenly. If not, each has 256 tokens.
fly.param @FIXED_SPLITS = false
fly.param @SINKS = false
// The type of Q: bf16, f16 or the chip's fp8.
fly.param @Q_TYPE = @T
// The tokens of a cache block.
fly.param @BLOCK_SIZE = 16
// Whether a block of V is [BLOCK_SIZE / 16, D, 16], and not [D, BLOCK_SIZE].
fly.param @TRANSPOSED_V = false
// Whether K and V have a scale for each token, and not one for all.
fly.param @TOKEN_SCALES = false
// A query sees the tokens at distances 0 to WINDOW, or with -1 all up to itself.
fly.param @WINDOW = -1

// A block takes enough parts of 256 tokens that its queries are at most 1/32 of what it reads.
fly.param @PARTS_PER_BLOCK = if @FIXED_SPLITS then 1 else ceil_div(@ROWS * bits(@Q_TYPE), 128)

// The tiles (first, end) that a part has of the span.
fly.func @tiles_of(%part, %splits, %span) {
  %first, %end = fly.let (%span[0] / @PARTITION, ceil_div(%span[1], @PARTITION))
  %share = fly.let if @FIXED_SPLITS then ceil_div(%end - %first, %splits) else 1
  %start = fly.let if @FIXED_SPLITS then %first + %part * %share else %part
  fly.return (max(%start * @PARTITION, %span[0]) / @TILE,
              ceil_div(min((%start + %share) * @PARTITION, %span[1]), @TILE))
}

fly.kernel @decode_parts(%parts, %maxima, %sums, %q, %k, %v, %table, %lengths, %q_scale, %k_scale,
                         %v_scale, %scale) {
  %seq, %head, %first = fly.let (@block_id(0), @block_id(1), @block_id(2) * @PARTS_PER_BLOCK)
  %splits = fly.let @extent(%sums, 2)
  %length = fly.let @read_once(%lengths, %seq)
  %span = fly.let (if @WINDOW < 0 then 0 else max(%length - @QUERIES - @WINDOW, 0), %length)
  %staging, %board = fly.let @allocate_lds()

  %has_work = fly.let @tiles_of(%first, %splits, %span)[0] <
                      @tiles_of(%first + @PARTS_PER_BLOCK - 1, %splits, %span)[1]
  %codes, %row_scales = fly.let @load_queries((@query_row, %q, %seq, %head), %has_work, %board)
  %gain = fly.let %scale * @LOG2E * (if @Q_TYPE == @FP8 then @read_once(%q_scale, 0) else 1.0) *
                  (if @TOKEN_SCALES then 1.0 else @read_once(%k_scale, 0))
  %v_gain = fly.let if @TOKEN_SCALES then 1.0 else @read_once(%v_scale, 0)
  %held = fly.let if @BANDS == 1 then @query_operand(%codes, 0, %staging) else ()
  %queries = fly.let (%codes, %held, %row_scales * %gain)
  %cache = fly.let (@blocks_of(%k, %head), @blocks_of(%v, %head), %table[%seq, *],
                    if @TOKEN_SCALES then (%k_scale[*, %head, *], %v_scale[*, %head, *]) else ())

  fly.for %part = %first to min(%first + @PARTS_PER_BLOCK, %splits) {
    %state = fly.let @empty_state()
    %tiles = fly.let @tiles_of(%part, %splits, %span)
    fly.for %tile = %tiles[0] to %tiles[1] {
      fly.do @attend_tile(%state, %queries, %cache, %tile, %span, (%staging, %board))
    }
    fly.do @store_part(%parts[%seq, %head, %part, *, *], %maxima[%seq, %head, %part, *],
                       %sums[%seq, %head, %part, *], %state, %v_gain, %board)
    fly.do barrier()
  }
}

fly.entry @paged_decode(
    %o: @T[@QUERIES * %seqs, @KV_HEADS * @GROUP, @D],
    %parts: bf16[%seqs, @KV_HEADS, %splits, @ROWS, @D],
    %maxima: f32[%seqs, @KV_HEADS, %splits, @ROWS],
    %sums: f32[%seqs, @KV_HEADS, %splits, @ROWS],
    %q: @Q_TYPE[@QUERIES * %seqs, @KV_HEADS * @GROUP, @D],
    %k_cache: @FP8[i64(%blocks), @KV_HEADS, @D / 16, @BLOCK_SIZE, 16],
    %v_cache: if @TRANSPOSED_V then @FP8[%blocks, @KV_HEADS, @BLOCK_SIZE / 16, @D, 16]
              else @FP8[%blocks, @KV_HEADS, @D, @BLOCK_SIZE],
    %table: i32[(%seqs, %max_blocks):(%table_pitch, 1)] align 4,
    %lengths: i32[%seqs] align 4,
    %q_scale: if @Q_TYPE == @FP8 then f32[1] else () align 4,
    %k_scale: if @TOKEN_SCALES then f32[%blocks, @KV_HEADS, @BLOCK_SIZE] else f32[1] align 4,
    %v_scale: if @TOKEN_SCALES then f32[%blocks, @KV_HEADS, @BLOCK_SIZE] else f32[1] align 4,
    %sinks: if @SINKS then f32[@KV_HEADS * @GROUP] else () align 4,
    %scale: f32) {
  fly.assert @IS_CDNA or @target == "gfx1201", "paged decode is for gfx942, gfx950 and gfx1201"
  fly.assert @D == 128 or @D == 256, "D must be 128 or 256"
  fly.assert @Q_TYPE == bf16 or @Q_TYPE == f16 or @Q_TYPE == @FP8,
             "Q_TYPE must be bf16, f16 or the chip's fp8"
  fly.assert @BLOCK_SIZE >= 16 and @BLOCK_SIZE == 1 << @floor_log2(@BLOCK_SIZE),
             "BLOCK_SIZE must be a power of two, and at least 16"
  fly.do @check_rows()
  fly.assert if @FIXED_SPLITS then %splits > 0
             else %splits >= ceil_div(i64(%max_blocks) * @BLOCK_SIZE, @PARTITION),
             "there must be a part, and without FIXED_SPLITS one for each 256 tokens of the table"
  fly.launch @decode_parts(%parts, %maxima, %sums, %q, %k_cache, %v_cache, %table, %lengths,
                           %q_scale, %k_scale, %v_scale, %scale)
    grid (%seqs, @KV_HEADS, ceil_div(%splits, @PARTS_PER_BLOCK)) block @THREADS
  fly.do @launch_reduce(%o, %parts, %maxima, %sums, %splits, %lengths, %sinks)
}
