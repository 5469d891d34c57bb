// The two products of paged decode. Both are formed transposed, K * Q^T and V^T * P^T, so the
// cache is always operand A, and a lane holds one query of each band of 16 rows. The waves share
// out the tokens of the first product and the dimensions of the second.
fly.import "common/atoms.mlir"
fly.import "common/narrow.mlir"
fly.import "common/schedule.mlir"
fly.import "cache.mlir"

fly.param @BANDS = ceil_div(@ROWS, 16)
// The lanes of a wave that hold the same query.
fly.param @PEERS = @wave_size / 16
// What a lane holds of one instruction's result.
fly.param @LANE_RESULTS = 16 / @PEERS

// This order of k makes a lane's inputs to two instructions one run of 16 bytes.
fly.func @tiled_product(%order_of_m) {
  fly.return make_tiled_mma(@mma_16x16(@FP8), (@WAVES, 1, 1):(1, 0, 0),
                            (%order_of_m, *, (8, @PEERS, 2):(1, 16, 8)))
}

// Each wave's tokens are consecutive.
fly.func @score_mma() {
  fly.return @tiled_product((16, @WAVES, @WAVE_TOKENS / 16):(1, @WAVE_TOKENS, 16))
}

fly.func @value_mma() { fly.return @tiled_product(*) }

// The pin keeps LLVM from computing every offset ahead of the loops, each in a register of its own.
fly.func @pinned_thread() { fly.return @pin(@thread_id()) and (@THREADS - 1) }

fly.func @my_part(%mma, %t, %operand) {
  fly.return tiled_mma.partition(%mma, %t, @pinned_thread(), %operand)
}

// The row and the column of each element that this thread holds of a matrix.
fly.func @my_coordinates(%mma, %shape, %operand) {
  fly.return (@my_part(%mma, make_view(0, %shape:(1, 0)), %operand),
              @my_part(%mma, make_view(0, %shape:(0, 1)), %operand))
}

// An accumulator with its bands first, so that a number for each band broadcasts over it.
fly.func @by_band(%t) { fly.return select(%t, (2, 0, 1)) }

fly.func @my_rows() { fly.return make_view(0, @BANDS:16) + @pinned_thread() mod 16 }

// LDS: a band of Q or of P in fp8, and a number from each wave for each row.
fly.func @allocate_lds() {
  fly.return (shared(@FP8, make_composed_layout(swizzle(4, 4, 4), 0, (16, 256):(256, 1))),
              shared(f32, (@WAVES, 16, @BANDS)))
}

// Joins what the waves have for each row. A barrier must precede the next use of `%board`.
fly.func @across_block(%f, %x, %board) {
  %mine = fly.let %board[*, @pinned_thread() mod 16, *]
  %of_wave = fly.let @lanes_reduce(%f, %x, @PEERS, 16)
  fly.if @lane_id() < 16 {
    fly.set %mine[@wave_id(), *] = %of_wave
  }
  fly.do barrier()
  fly.return @fold_each(%f, @transposed(%mine))
}

// The fp8 codes of a thread's 16 elements of a row of Q, and the row's scale.
fly.func @quantised(%run) {
  %top = fly.let @lanes_reduce(max, @fold(max, @abs(%run)), @D / 16, 1)
  fly.return (@to_fp8_in_range(%run * @FP8_MAX / (if %top > 0 then %top else 1.0)),
              %top * (1.0 / @FP8_MAX))
}

// The row of a band of Q, and the run of 16 in it, that this thread loads. Rows from 16 on are
// idle.
fly.func @my_query_run() { fly.return (@thread_id() / (@D / 16), @thread_id() mod (@D / 16)) }

// The block reads Q once. Gives this thread's codes (16, band), and the scales of its own rows.
fly.func @load_queries(%row_at, %is_needed, %board) {
  %row, %run = fly.let @my_query_run()
  %codes = fly.let registers(@FP8, (16, @BANDS))
  fly.for %band = 0 to @BANDS unroll {
    %values = fly.let if %is_needed and %row < min(@ROWS - 16 * %band, 16)
                      then logical_divide(%row_at(16 * %band + %row), 16:1)[*, %run] else 0
    %narrow, %scale = fly.let if @Q_TYPE == @FP8 then (%values, 1.0) else @quantised(%values)
    fly.set %codes[*, %band] = %narrow
    fly.if %row < 16 and %run == 0 {
      fly.set %board[0, %row, %band] = %scale
    }
  }
  fly.do barrier()
  %scales = fly.var %board[0, @lane_id() mod 16, *]
  fly.do barrier()
  fly.return (%codes, %scales)
}

// Passes a band of Q through LDS, from which every wave takes all of it as a B operand.
fly.func @query_operand(%codes, %band, %staging) {
  %row, %run = fly.let @my_query_run()
  fly.if @BANDS > 1 {
    fly.do barrier()
  }
  fly.if %row < 16 {
    fly.set logical_divide(%staging[%row, *], 16:1)[*, %run] = %codes[*, %band]
  }
  fly.do barrier()
  %operand = fly.var @my_part(@score_mma(), composition(%staging, (*, @D)), "b")
  fly.return %operand
}

// K * Q^T, by band. One band stays in registers, as `%held`; several would not fit, and take turns.
fly.func @scores(%keys, %codes, %held, %staging) {
  %scores = fly.let @zeros(f32, (@LANE_RESULTS, @WAVE_TOKENS / 16, @BANDS))
  fly.for %band = 0 to @BANDS unroll {
    %operand = fly.let if @BANDS == 1 then %held else @query_operand(%codes, %band, %staging)
    %sums = fly.let append(%scores[*, *, %band], 1:0)
    fly.do gemm(@score_mma(), %sums, %keys, %operand, %sums)
  }
  fly.return @by_band(%scores)
}

// Adds V^T * P^T to `%out`. Each wave converts its own tokens of P, and all read them from LDS.
fly.func @add_weighted_values(%out, %values, %weights, %staging) {
  %p = fly.let composition(%staging, (*, @TILE))
  fly.for %band = 0 to @BANDS unroll {
    fly.if %band > 0 {
      fly.do barrier()
    }
    fly.set @my_part(@score_mma(), @transposed(%p), "c") = @to_fp8_in_range(%weights[%band, *, *])
    fly.do barrier()
    %operand = fly.var @my_part(@value_mma(), %p, "b")
    %sums = fly.let append(%out[*, *, %band], 1:0)
    fly.do gemm(@value_mma(), %sums, %values, %operand, %sums)
  }
}
