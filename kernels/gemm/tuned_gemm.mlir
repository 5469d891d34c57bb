// C = act(a_scales[m] * b_scales[n] * A * B^T + bias) with a tuned main loop, for any M and whole
// tiles of N and K. Inputs are f16 or bf16, or with scales fp8 or int8.
//
// With SHUFFLED, B's memory holds tiles of 16 rows by 16 bytes. With SPLIT_K, that many blocks
// share a tile's K, and a second kernel sums their `partials` in a fixed order.
fly.import "common/activations.mlir"
fly.import "loops/direct_b.mlir"
fly.import "loops/interleaved.mlir"
fly.import "loops/ping_pong.mlir"
fly.import "operands.mlir"

fly.param @T = bf16
fly.param @OUT = if bits(@T) == 16 then @T else bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BIAS = false
fly.param @ACT = ()
// Or "interleaved", or "direct_b".
fly.param @LOOP = "ping_pong"
fly.param @SHUFFLED = @LOOP == "direct_b"
fly.param @SPLIT_K = 1
fly.param @BM = if @LOOP <> "direct_b" then 256
           else if bits(@T) == 8 and @target == "gfx942" then 128 else 64
fly.param @BN = 256
fly.param @BK = if @LOOP == "direct_b" then 128 else 1024 / bits(@T)

// The loop, its waves down and across, and how many of them a SIMD must have room for.
fly.param @PLAN = if @LOOP == "ping_pong" then (@ping_pong_loop, 2, 4, 2)
             else if @LOOP == "interleaved" then (@interleaved_loop, 2, 2, 1)
             else (@direct_b_loop, 1, 4, 2)
fly.param @TILING = (@BM, @BN, @PLAN[1], @PLAN[2])
fly.param @SUM_TILING = @tiling_for(16, 64)
fly.param @LARGEST_BAND = 1 << 30
fly.param @STEPS = @K / @BK / @SPLIT_K

// Its buffer ends with the band's last row, or is empty if there is no step k. So the skip never
// decides whether an access is in bounds.
fly.func @tile_of_step(%tile, %length, %stride, %k) {
  fly.return (@through_buffer(%tile, if %k < @STEPS then %length else 0), %k * %stride)
}

// The steps of this block's share of K, in the band of so many rows from `%first`.
fly.func @steps_of(%matrix, %first, %rows) {
  %band = fly.let logical_divide(%matrix, (%rows, *))[(*, %first / %rows), *]
  %last = fly.let get_layout(%band)[min(@extent(%matrix, 0) - %first, %rows) - 1, @STEPS * @BK - 1]
  %stride = fly.let if @STEPS > 1 then get_layout(%band)[0, @BK] else 0
  // The mask changes nothing, but shows LLVM that the size needs no clamping.
  fly.return (@tile_of_step, logical_divide(%band, (*, @BK))[*, (*, @block_id(1) * @STEPS)],
              (%last and @LARGEST_BAND - 1) + 1, %stride)
}

// This thread's part of C or of a partial sum, through a buffer that ends with the matrix.
fly.func @clipped_part(%c, %place) {
  %tiling, %row_of, %first_column = fly.let %place
  %band = fly.let logical_divide(@clipped_rows(%c, %row_of(0), %tiling[0]), (*, %tiling[1]))
  fly.return @like_sums(%tiling, %band[*, (*, %first_column / %tiling[1])])
}

// One row at a time, as the sums leave no registers for a second copy of them.
fly.func @finish_tile(%c, %place, %sums, %a_scales, %b_scales, %bias) {
  %by_row = fly.let if %a_scales == () then () else @by_row(%place, %a_scales)
  %by_column = fly.let if %b_scales == () then () else @by_column(%place, %b_scales)
  %terms = fly.let if %bias == () then -0.0 else @by_column(%place, %bias)
  %out = fly.let @clipped_part(%c, %place)
  fly.for %i = 0 to @extent(%sums, 2) unroll {
    fly.do @schedule_barrier()
    %scale = fly.let if %by_row == () then 1.0 else %by_row[0, 0, %i] * %by_column
    fly.set %out[*, *, %i] = @activate(@ACT, f32(%sums[*, *, %i]) * %scale + %terms)
  }
}

fly.kernel @tuned_tile(%c, %partials, %a, %b, %a_scales, %b_scales, %bias) {
  %place = fly.let @block_place(@TILING, %c)
  %weights = fly.let if @SHUFFLED then @unshuffled(%b) else %b
  %sums = fly.let @PLAN[0](@TILING, @steps_of(%a, %place[1](0), @BM),
                           @steps_of(%weights, %place[2], @BN), @STEPS)
  fly.if @SPLIT_K > 1 {
    fly.set @clipped_part(%partials[@block_id(1), *, *], %place) = %sums
  } else {
    fly.do @finish_tile(%c, %place, %sums, %a_scales, %b_scales, %bias)
  }
}

fly.kernel @sum_splits(%c, %partials, %a_scales, %b_scales, %bias) {
  %place = fly.let @block_place(@SUM_TILING, %c)
  %sums = fly.let @zero_sums(@SUM_TILING, f32)
  fly.for %split = 0 to @SPLIT_K unroll {
    fly.set %sums = %sums + @clipped_part(%partials[%split, *, *], %place)
  }
  fly.do @finish_tile(%c, %place, %sums, %a_scales, %b_scales, %bias)
}

fly.entry @tuned_gemm(%c: @OUT[%m, @N],
                      %partials: if @SPLIT_K > 1 then f32[@SPLIT_K, %m, @N] else (),
                      %a: @T[%m, @K], %b: @T[@N, @K],
                      %a_scales: if bits(@T) == 8 then f32[%m] else (),
                      %b_scales: if bits(@T) == 8 then f32[@N] else (),
                      %bias: if @BIAS then @OUT[@N] else ()) {
  fly.assert @T == f16 or @T == bf16 or bits(@T) == 8, "T must be f16, bf16, i8 or an fp8 type"
  fly.assert @LOOP == "ping_pong" or @LOOP == "interleaved" or @LOOP == "direct_b",
             "LOOP must be ping_pong, interleaved or direct_b"
  fly.assert @BK > 0 and @BK * bits(@T) mod 1024 == 0, "BK must be a multiple of 128 bytes"
  fly.assert @N mod @BN == 0, "N must be a multiple of BN"
  fly.assert @SPLIT_K > 0 and @K > 0 and @K mod (@SPLIT_K * @BK) == 0,
             "K must be a positive multiple of SPLIT_K * BK"
  fly.assert max(@BM, @BN) * @K <= @LARGEST_BAND, "a tile's rows must span at most 2^30 elements"
  fly.launch @tuned_tile(%c, %partials, %a, %b, %a_scales, %b_scales, %bias)
    grid (@tile_count(@TILING, %m, @N), @SPLIT_K) block @threads_of(@TILING) waves_per_eu @PLAN[3]
  fly.if @SPLIT_K > 1 {
    fly.launch @sum_splits(%c, %partials, %a_scales, %b_scales, %bias)
      grid @tile_count(@SUM_TILING, %m, @N) block @threads_of(@SUM_TILING)
  }
}
