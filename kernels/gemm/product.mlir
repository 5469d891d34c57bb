// A block's tile of A * B^T with all its scales, for any shape. places.mlir says what a place is,
// and operands.mlir an operand. A whole kernel is:
//
//   %place = fly.let @block_place(@tiling_for(128, 128), %c)
//   %sums = fly.let @tile_product(%place, (%a, %a_scales), (%b, %b_scales))
//   fly.do @store_tile(%c, %place, @add_bias(%place, %sums, %bias))
fly.import "fragments.mlir"
fly.import "operands.mlir"

// The thread's sums, in f32. The whole block must call it.
fly.func @tile_product(%place, %a, %b) { fly.return @tile_products(%place, %a, (%b,))[0] }

// The same for a tuple of like Bs, such as (gate, up), with one pass over A. LDS holds one step of
// K, and registers the next. The last step, which alone may be partial, goes first.
fly.func @tile_products(%place, %a, %bs) {
  %tiling, %row_of, %first_column = fly.let %place
  %a_type, %b_type = fly.let (@multiplied_as(%a, %bs[0]), @multiplied_as(%bs[0], %a))
  %mma = fly.let @product_mma(%tiling, %a_type, %b_type)
  %depth = fly.let 1024 / max(bits(%a_type), bits(%b_type))
  %last = fly.let ceil_div(@extent(%a[0], 1), %depth) - 1
  fly.assert %last >= 0, "K must be positive"

  %a_stage = fly.let @make_stage(%a, %row_of, %a_type, %tiling[0], %depth, @threads_of(%tiling))
  %b_stages = fly.let @each_of(%bs, (@stage_of_b, %place, %b_type, %depth))
  %stages = fly.let prepend(%b_stages, %a_stage)
  %has_blocks = fly.let @block_scale_type(%a) == f32 or @block_scale_type(%bs[0]) == f32
  %sums = fly.let @each_of(%bs, (@fresh_sums, %tiling, if %has_blocks then f32
                                                       else @sum_type(%a_type)))
  fly.do @each_of(%stages, (@fetch_step, %last, true))
  fly.for %step = 0 to %last + 1 {
    fly.do @each_of(%stages, @commit_step)
    fly.do barrier()
    fly.if %last > 0 and %step < %last {
      fly.do @each_of(%stages, (@fetch_step, %step, false))
    }
    %a_part = fly.var @part_of_a(%mma, %a_stage[2])
    fly.for %i = 0 to rank(%bs) unroll {
      %b_part = fly.var @part_of_b(%mma, %b_stages[%i][2])
      fly.do @scaled_step(%tiling, %mma, %sums[%i], %a_part, %b_part, %a_stage[3], %b_stages[%i][3])
    }
    fly.do barrier()
  }
  fly.return @tuple_of(rank(%bs), (@with_row_scales, %place, %sums, %a, %bs))
}

fly.func @stage_of_b(%place, %type, %depth, %b) {
  fly.assert @block_scale_type(%b) <> f32 or get_shape(%b[1])[0][0] mod 4 == 0,
             "an f32 block scale of B must cover a multiple of 4 rows"
  fly.return @make_stage(%b, (@add, %place[2]), %type, %place[0][1], %depth, @threads_of(%place[0]))
}
fly.func @fresh_sums(%tiling, %type, %b) { fly.return @zero_sums(%tiling, %type) }
fly.func @fetch_step(%step, %is_last, %stage) { fly.do %stage[0](%step, %is_last) }
fly.func @commit_step(%stage) { fly.do %stage[1]() }

fly.func @with_row_scales(%place, %sums, %a, %bs, %i) {
  %scaled = fly.let @scale_rows(%place, f32(%sums[%i]), @row_scales_of(%a))
  fly.return @scale_columns(%place, %scaled, @row_scales_of(%bs[%i]))
}

// Adds one step's product, under the scales that the stages hold.
fly.func @scaled_step(%tiling, %mma, %sums, %a, %b, %a_scales, %b_scales) {
  %either = fly.let if %a_scales == () then %b_scales else %a_scales
  fly.assert %b_scales == () or type_of(%b_scales) == type_of(%either),
             "block scales must be all f32 or all E8M0"
  fly.if %either == () {
    fly.do @accumulate(%mma, %sums, %a, %b)
  } else {
    fly.if type_of(%either) == f32 {
      %step = fly.let @zero_sums(%tiling, @sum_type(type_of(%a)))
      fly.do @accumulate(%mma, %step, %a, %b)
      fly.set %sums = @fma(%step, @block_factors(%tiling, %a_scales, %b_scales), %sums)
    } else {
      fly.assert @takes_mx_instruction(type_of(%a)), "MX scales need gfx950, and fp8 or fp4 codes"
      fly.do gemm(%mma, %sums, %b, %a, %sums, @mx_operand(%tiling, @part_of_b, %b_scales, %b),
                  @mx_operand(%tiling, @part_of_a, %a_scales, %a))
    }
  }
}

// The product of the two f32 scales, to pair with sums. A run of sums shares one.
fly.func @block_factors(%tiling, %a_scales, %b_scales) {
  %rows, %columns = fly.let (@sum_rows(%tiling)[0, *, *], @sum_columns(%tiling)[0, *, *])
  %factors = fly.let map((@scale_of_row, %a_scales), %rows) *
                     map((@scale_of_row, %b_scales), %columns)
  fly.return make_view(get_iter(%factors), (4, size(%factors)):(0, 1))
}
fly.func @scale_of_row(%scales, %row) { fly.return if %scales == () then 1.0 else %scales[%row, 0] }

// Lane r + 16 * b carries the scale of block b of row r, as it would element (r, b) of an operand
// of the 16x16x4 instruction. The byte 127 means 1.
fly.func @mx_operand(%tiling, %part_of, %scales, %codes) {
  %lanes = fly.let @spread_mma(%tiling, @mma_16x16(f32), 4)
  fly.return if %scales == () then @filled(i32, (1, @extent(%codes, 1), @extent(%codes, 2)), 127)
             else i32(%part_of(%lanes, recast(ui8, %scales)))
}

// A tensor's slice for this block's batch, grid y; the tensor itself if there are no batches.
fly.func @in_batch(%is_batched, %t) {
  fly.return if not %is_batched or %t == () then %t
        else if rank(%t) == 2 then %t[@block_id(1), *]
        else %t[@block_id(1), *, *]
}
