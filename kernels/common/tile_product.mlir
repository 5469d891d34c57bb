// A block's C += A * B^T of 16-bit floats, from row-major tiles in LDS, on every target.
fly.import "schedule.mlir"
fly.import "staging.mlir"

// AMD's chips form the product transposed, which there leaves neighbours in a row of C in one lane.
fly.func @as_formed(%of_a, %of_b) {
  fly.return if @IS_NVIDIA then (%of_a, %of_b) else (%of_b, %of_a)
}

// Two waves lie along the first operand, and the rest along the second.
fly.func @waves_across(%threads) { fly.return %threads / @wave_size / 2 }

// The order in which to take the rows of B, and the columns of C. NVIDIA's instruction gives a lane
// pairs of columns, and this makes up to four of them neighbours.
fly.func @column_order(%columns, %threads) {
  %waves = fly.let @waves_across(%threads)
  %pairs = fly.let %columns / 8 / %waves
  %run = fly.let if %pairs mod 4 == 0 then 4 else 2
  fly.return if not @IS_NVIDIA then %columns:1
             else (2, 4, %waves, %run, %pairs / %run):(1, 2 * %run, 8 * %run, 2, 8 * %run * %waves)
}

// Gives this thread's share of the tile of C, and a product. That holds the sums, and on NVIDIA's
// chips the fragments that were read last, to have work while the next are read.
fly.func @start_product(%type, %c, %threads) {
  %waves = fly.let (2, @waves_across(%threads), 1):(1, 2, 0)
  %mma = fly.let make_tiled_mma(@portable_mma(%type), %waves, (*, *, @RUNS_ALONG_K))
  %out = fly.let tiled_mma.partition(%mma, select(%c, @as_formed(0, 1)), @thread_id(), "c")
  %held = fly.let if not @IS_NVIDIA then ()
                  else (@zeros(%type, (8, @extent(%out, 1))), @zeros(%type, (4, @extent(%out, 2))))
  fly.return (%out, (%mma, @zeros(f32, get_shape(%out)), %held))
}

fly.func @sums_of(%product) {
  %mma, %sums, %held = fly.let %product
  fly.do if %held == () then () else gemm(%mma, %sums, %held[0], %held[1], %sums, "mnk_serpentine")
  fly.return %sums
}

// Adds the product of two tiles, and meanwhile deposits the copies.
fly.func @multiply_tiles(%product, %a, %b, %copies) {
  %mma, %sums, %held = fly.let %product
  fly.if @IS_NVIDIA {
    %slices = fly.let @extent(%a, 1) / 16
    fly.for %k = 0 to %slices unroll {
      %left = fly.let @load_matrices(%mma, @columns_at(%a, 16, %k), "a")
      %right = fly.let @load_matrices(%mma, @columns_at(%b, 16, %k), "b")
      fly.do @deposit_part(%copies, %k, %slices)
      fly.do @sums_of(%product)
      fly.set %held[0] = %left
      fly.set %held[1] = %right
    }
  } else {
    // gfx1100's fragments are twice as large, and LLVM would read all of them at once.
    %depth = fly.let if @target == "gfx1100" then 32 else @extent(%a, 1)
    fly.for %k = 0 to @extent(%a, 1) / %depth unroll {
      fly.do if %k > 0 then @schedule_barrier() else ()
      %left = fly.var tiled_mma.partition(%mma, @columns_at(%b, %depth, %k), @thread_id(), "a")
      %right = fly.var tiled_mma.partition(%mma, @columns_at(%a, %depth, %k), @thread_id(), "b")
      fly.do gemm(%mma, %sums, %left, %right, %sums)
    }
    fly.do @deposit(%copies)
  }
}

// A thread's fragments are pairs from 8x8 blocks, which ldmatrix takes four at a time. Lane
// 8 * b + r names row r of block b: the 8 elements that start where lane 4 * r's pair does.
fly.func @load_matrices(%mma, %tile, %role) {
  %m, %k = fly.let (@extent(%tile, 0), @extent(%tile, 1))
  %runs = fly.let composition(%tile, (%m, (8, %k / 8), 8):(1, (0, 8 * %m), %m))
  %holder = fly.let @thread_id() / 32 * 32 + @thread_id() mod 8 * 4
  %blocks = fly.let tiled_mma.partition(%mma, %runs, %holder, %role)
  %count = fly.let size(%blocks) / 8
  %rows = fly.let composition(%blocks, (8, %count / 8, 4):(%count, 8, 2))[*, *, @lane_id() / 8]
  %fragments = fly.let registers(type_of(%tile), get_shape(%rows))
  fly.do copy(atom("sm75.ldmatrix", 128, type_of(%tile)), %rows, %fragments)
  fly.return %fragments
}
