// Y[t] = the sum over k of weight[t, k] * W2[e] * ACT(gate, up), where e = ids[t, k] and
// (gate, up) = W1[e] * X[t], in 16 bits or with fp8 or fp4 products. Ids of no expert add nothing.
//
//   SCALES  W, CODES       one scale of W for each    X and ACT's result are quantised by
//   none    T
//   row     fp8            row, in f32                row
//   block   fp8            128x128, in f32            128 columns
//   mx      fp4 or fp8     32 columns, in E8M0        32 columns
//
// CODES is the type that they are quantised to. REQUANTIZE = false keeps ACT's result in T, and
// WEIGHT_FIRST applies the weight to gate and up instead. W1[e] has the rows for gate, then for up.
// The workspace has M * (TOPK * (2 * K + 6 * HIDDEN + 16) + 2 * K) + 16 * EXPERTS * BM + 256 bytes.
fly.import "common/activations.mlir"
fly.import "expert_tiles.mlir"
fly.import "requantize.mlir"

fly.param @T = bf16
fly.param @K = 4096
fly.param @HIDDEN = 1024
fly.param @EXPERTS = 8
fly.param @TOPK = 2
fly.param @ACT = (@gated_by, @silu)
fly.param @SCALES = "none"
fly.param @W = if @SCALES == "none" then @T else if @SCALES == "mx" then f4E2M1FN else @FP8
fly.param @CODES = @W
fly.param @REQUANTIZE = @SCALES <> "none"
fly.param @WEIGHT_FIRST = false
fly.param @BM = 32
fly.param @BN = 128

fly.param @UP_TILING = @tiling_for(@BM, @BN / 2)
fly.param @DOWN_TILING = @tiling_for(@BM, @BN)
fly.param @SCALE_TYPE = if @SCALES == "mx" then f8E8M0FNU else f32
// The rows and the depth of W that share a scale, where that is not a row.
fly.param @BLOCK = if @SCALES == "mx" then (1, 32) else (128, 128)
// ACT's result reaches an f32 scale unrounded.
fly.param @HIDDEN_TYPE = if @REQUANTIZE and @SCALES <> "mx" then f32 else @T

// An ACT, given its first argument; @swiglu is another.
fly.func @gated_by(%activation, %gate, %up) { fly.return %activation(%gate) * %up }

// An operand of the tile product, from codes and their scales as they are stored.
fly.func @operand(%matrix, %scales, %rows) {
  fly.return (%matrix, if %scales == () or rank(%scales) == 1 then %scales
                       else if @SCALES == "row" then %scales[*, 0]
                       else @per_block(%scales, %rows, @BLOCK[1]))
}

// The top or the bottom half of a vector or a matrix.
fly.func @half_of(%side, %t) {
  fly.return if %t == () then ()
        else if rank(%t) == 1 then logical_divide(%t, (size(%t) / 2):1)[*, %side]
        else logical_divide(%t, (@extent(%t, 0) / 2, *))[(*, %side), *]
}
fly.func @half_of_w1(%w1, %side) {
  fly.return @operand(@half_of(%side, %w1[0]), @half_of(%side, %w1[1]), @BLOCK[0])
}

fly.kernel @expert_up_tile(%hidden, %x, %w1, %plan) {
  fly.if @is_planned(%plan) {
    %halves = fly.let @tuple_of(2, (@half_of_w1, @each_of(%w1, (@of_expert, %plan))))
    %sums = fly.let @tile_products(@expert_place(@UP_TILING, %plan, @token_row),
                                   @operand(%x[0], %x[1], 1), %halves)
    %gate, %up = fly.let if @WEIGHT_FIRST then @each_of(%sums, (@weighted, @UP_TILING, %plan))
                         else %sums
    fly.do @store_tile(%hidden, @expert_place(@UP_TILING, %plan, @pair_row), @ACT(%gate, %up))
  }
}

fly.kernel @expert_down_tile(%terms, %hidden, %w2, %plan) {
  fly.if @is_planned(%plan) {
    %place = fly.let @expert_place(@DOWN_TILING, %plan, @pair_row)
    %matrix, %scales = fly.let @each_of(%w2, (@of_expert, %plan))
    %sums = fly.let @tile_product(%place, @operand(%hidden[0], %hidden[1], 1),
                                  @operand(%matrix, %scales, @BLOCK[0]))
    fly.do @store_tile(%terms, %place,
                       if @WEIGHT_FIRST then %sums else @weighted(@DOWN_TILING, %plan, %sums))
  }
}

// A token's terms are added in f32 in the order of its slots, so results repeat.
fly.kernel @add_terms(%y, %terms, %ids) {
  %token, %run = fly.let (@block_id(0), @block_id(1) * 256 + @thread_id())
  fly.if %run < @K / 8 {
    %sum = fly.let @zeros(f32, 8)
    fly.for %slot = 0 to @TOPK unroll {
      %term = fly.var @nth_run(%terms[%token * @TOPK + %slot, *], 8, %run)
      fly.set %sum = if @is_expert(%ids[%token, %slot]) then %sum + %term else %sum
    }
    fly.set @nth_run(%y[%token, *], 8, %run) = %sum
  }
}

// A row-major matrix in the part of the workspace that is still free. `%used` counts 16 bytes.
fly.func @allocate(%workspace, %used, %type, %rows, %columns) {
  %start = fly.let make_view(add_offset(get_iter(%workspace), 16 * %used[0]), 16:1)
  fly.set %used[0] = %used[0] + ceil_div(i64(%rows) * %columns * bits(%type), 128)
  fly.return make_view(get_iter(recast(%type, %start)), (%rows, %columns):(%columns, 1))
}

fly.func @every_row(%row) { fly.return true }
fly.func @is_routed(%ids, %pair) { fly.return @is_expert(@as_pairs(%ids)[%pair]) }

// (codes, scales)
fly.func @quantized(%allocate, %values, %is_used) {
  %rows, %columns = fly.let get_shape(%values)
  %codes = fly.let %allocate(@CODES, %rows, %columns)
  %groups = fly.let if @SCALES == "row" then 1 else %columns / @BLOCK[1]
  %scales = fly.let %allocate(@SCALE_TYPE, %rows, %groups)
  fly.do @quantize_matrix(%codes, %scales, %values, %is_used)
  fly.return (%codes, %scales)
}

fly.func @scales_of_w(%rows, %columns) {
  fly.return if @SCALES == "none" then ()
        else if @SCALES == "row" then f32[@EXPERTS, %rows]
        else @SCALE_TYPE[@EXPERTS, %rows / @BLOCK[0], %columns / @BLOCK[1]]
}

fly.func @check_formats() {
  %is_plain, %is_mx = fly.let (@SCALES == "none", @SCALES == "mx")
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert %is_plain or %is_mx or @SCALES == "row" or @SCALES == "block",
             "SCALES must be none, row, block or mx"
  fly.assert not %is_mx or @target == "gfx950", "MX scales need gfx950"
  fly.assert if %is_mx then @is_mx_code(@W) and @is_mx_code(@CODES)
             else @W == @CODES and @W == (if %is_plain then @T else @FP8),
             "W and CODES must be T without scales, fp4 or fp8 with MX, and else the chip's fp8"
  fly.assert if @REQUANTIZE then not %is_plain else not %is_mx,
             "REQUANTIZE needs scales, and MX needs REQUANTIZE"
  %unit = fly.let if %is_plain then 8 else if @SCALES == "row" then 16 else @BLOCK[1]
  fly.assert @K mod %unit == 0 and @HIDDEN mod %unit == 0,
             "K and HIDDEN must be multiples of 8, of 16 with row scales, or of a block"
}
fly.func @is_mx_code(%type) { fly.return %type == f4E2M1FN or %type == f8E4M3FN }

fly.entry @expert_block(
    %y: @T[%m, @K], %workspace: ui8[i64(%bytes)], %x: @T[%m, @K],
    %ids: i32[%m, @TOPK], %weights: f32[%m, @TOPK],
    %w1: @W[i64(@EXPERTS), 2 * @HIDDEN, @K], %w2: @W[i64(@EXPERTS), @K, @HIDDEN],
    %w1_scales: @scales_of_w(2 * @HIDDEN, @K), %w2_scales: @scales_of_w(@K, @HIDDEN)) {
  fly.do @check_formats()
  fly.assert i64(%m) * @TOPK * max(@K, @HIDDEN) < 1 << 31,
             "M * TOPK * K and M * TOPK * HIDDEN must be under 2^31"
  fly.assert %bytes >= i64(%m) * (@TOPK * (2 * @K + 6 * @HIDDEN + 16) + 2 * @K) +
                       16 * @EXPERTS * @BM + 256, "the workspace is too small"
  %allocate = fly.let (@allocate, %workspace, @zeros(i64, 1))
  %blocks, %pairs = fly.let (@most_blocks(%m), %m * @TOPK)
  %plan = fly.let (%allocate(i32, %blocks * @BM, 1)[*, 0], %allocate(f32, %blocks * @BM, 1)[*, 0],
                   %allocate(i32, %blocks, 1)[*, 0], %allocate(i32, 2, 1)[*, 0])
  %hidden, %terms = fly.let (%allocate(@HIDDEN_TYPE, %pairs, @HIDDEN), %allocate(@T, %pairs, @K))

  fly.do @sort_by_expert(%plan, %ids, %weights)
  %input = fly.let if @SCALES == "none" then (%x, ()) else @quantized(%allocate, %x, @every_row)
  fly.launch @expert_up_tile(%hidden, %input, (%w1, %w1_scales), %plan)
    grid (ceil_div(@HIDDEN, @BN / 2), %blocks) block @threads_of(@UP_TILING) waves_per_eu 2
  %between = fly.let if @REQUANTIZE then @quantized(%allocate, %hidden, (@is_routed, %ids))
                     else (%hidden, ())
  fly.launch @expert_down_tile(%terms, %between, (%w2, %w2_scales), %plan)
    grid (ceil_div(@K, @BN), %blocks) block @threads_of(@DOWN_TILING) waves_per_eu 2
  fly.launch @add_terms(%y, %terms, %ids) grid (%m, ceil_div(@K, 8 * 256)) block 256
}
