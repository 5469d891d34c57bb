// The operands of a tile product, and their way into LDS.
//
// An operand is (matrix, scales). The matrix is (rows, K) with a static K, in global memory. It may
// be row-major, `@unshuffled`, or a `@transposed` row-major matrix, whose rows cannot be gathered.
// Its scales are one of:
//
//   ()                                   none
//   a vector                             one for each row
//   @per_block(f32 scales, rows, depth)  one for each block
//   @per_block(E8M0 scales, rows, depth) the same, applied by the MX instruction of gfx950
fly.import "epilogue.mlir"
fly.import "quant/quantizers.mlir"

// A matrix of scales, viewed with an element for each element of the matrix that it scales.
fly.func @per_block(%scales, %rows, %depth) {
  %shape, %stride = fly.let (get_shape(%scales), get_stride(%scales))
  fly.return make_view(get_iter(%scales), ((%rows, %shape[0]), (%depth, %shape[1])):
                                          ((0, %stride[0]), (0, %stride[1])))
}

// The matrix whose memory holds tiles of 16 rows by 16 bytes, one after the other along K.
fly.func @unshuffled(%matrix) {
  %rows, %k = fly.let get_shape(%matrix)
  %run = fly.let @run_of(type_of(%matrix))
  fly.assert %rows mod 16 == 0 and %k mod %run == 0,
             "a shuffled matrix must have whole tiles of 16 rows by 16 bytes"
  fly.return make_view(get_iter(%matrix), ((16, %rows / 16), (%run, %k / %run)):
                                          ((%run, 16 * %k), (1, 16 * %run)))
}

// The type of scales that change along K, and the scales that do not; or else `()`.
fly.func @block_scale_type(%operand) {
  fly.return if %operand[1] <> () and rank(%operand[1]) == 2 then type_of(%operand[1]) else ()
}
fly.func @row_scales_of(%operand) {
  fly.return if @block_scale_type(%operand) == () then %operand[1] else ()
}

// The type in which an operand is multiplied. One of 16 bits is quantised to meet MX codes, and
// widens any other codes to its own type.
fly.func @multiplied_as(%operand, %other) {
  %own, %others = fly.let (type_of(%operand[0]), type_of(%other[0]))
  fly.return if bits(%own) == 16 and @block_scale_type(%other) == f8E8M0FNU then %others
        else if bits(%others) == 16 and @block_scale_type(%operand) <> f8E8M0FNU then %others
        else %own
}

// A stage takes one step of K at a time, through registers, to a tile in LDS. It is
// (fetch, commit, tile, scales): `fetch(step, is_last)` starts the loads, and `commit()` writes
// what they brought. The scales are `()`, or in LDS as (rows, blocks of the step).
fly.func @make_stage(%operand, %row_of, %type, %rows, %depth, %threads) {
  %tile = fly.let @swizzled_tiles(%type, %rows, %depth, 1)[*, *, 0]
  fly.return if get_layout(%operand[0])[0, 1] > 1
             then @transposing_stage(%operand, %row_of(0), %tile, %threads)
             else @row_stage(%operand, %row_of, %tile, %threads)
}

// Threads lie side by side along K, and each has a run in several rows. In a tile too small for
// them all, some repeat the work of others.
fly.func @row_stage(%operand, %row_of, %tile, %threads) {
  %matrix, %rows, %depth = fly.let (%operand[0], @extent(%tile, 0), @extent(%tile, 1))
  %is_quantized = fly.let bits(type_of(%matrix)) > bits(type_of(%tile))
  %run = fly.let if %is_quantized then 32 else @run_of(type_of(%matrix))
  %across = fly.let %depth / %run
  %down = fly.let min(%threads / %across, %rows)
  fly.assert %rows mod %down == 0, "the tile must give each thread whole runs"
  %row, %piece = fly.let (@thread_id() / %across mod %down, @thread_id() mod %across)
  %mine = fly.let make_view(%row, (%rows / %down):%down)
  %sources = fly.let @nearest_index(map(%row_of, %mine), @extent(%matrix, 0))
  %words = fly.let registers(i32, (%run * bits(type_of(%matrix)) / 32, size(%mine)))
  %runs = fly.let recast(type_of(%matrix), %words)

  %scale_type = fly.let if %is_quantized then f8E8M0FNU else @block_scale_type(%operand)
  %blocks = fly.let if %scale_type == f8E8M0FNU then %depth / 32 else 1
  fly.assert @block_scale_type(%operand) == () or not %is_quantized and
             get_shape(%operand[1])[1][0] mod (%depth / %blocks) == 0,
             "a block of scales must be a multiple of 32 deep for MX codes, and else of a step"
  %scale_tile = fly.let if %scale_type == () then ()
                        else shared(%scale_type, (%rows, %blocks):(%blocks, 1))
  %scales = fly.let if %scale_type == () then () else registers(%scale_type, size(%mine))

  %to = fly.let flat_divide(%tile, (%down, %run))[%row, *, *, %piece]
  %scales_to = fly.let if %scale_type == () then () else
    logical_divide(%scale_tile[*, %piece / (%across / %blocks)], %down:1)[%row, *]
  fly.return ((@fetch_runs, %runs, %scales, %operand, %sources, %piece, %across),
              (@commit_runs, %to, %scales_to, %runs, %scales), %tile, %scale_tile)
}

// LLVM takes vectors of 4-bit elements apart in scratch memory wherever branches meet.
fly.func @movable(%t) { fly.return if bits(type_of(%t)) < 8 then recast(i32, %t) else %t }

fly.func @fetch_runs(%runs, %scales, %operand, %sources, %piece, %across, %step, %is_last) {
  %run, %k = fly.let (@extent(%runs, 0), @extent(%operand[0], 1))
  %index = fly.let %step * %across + %piece
  %is_partial = fly.let %is_last and %k mod (%run * %across) > 0
  fly.if %is_partial {
    fly.set recast(i32, %runs) = 0
  }
  fly.for %i = 0 to size(%sources) unroll {
    %from = fly.let logical_divide(%operand[0][%sources[%i], *], %run:1)[*, %index]
    fly.if not %is_partial or %index < %k / %run {
      fly.set @movable(%runs[*, %i]) = @movable(%from)
    }
    fly.if %is_partial and %k mod %run > 0 and %index == %k / %run {
      fly.set composition(%runs[*, %i], (%k mod %run):1) = composition(%from, (%k mod %run):1)
    }
    fly.if @block_scale_type(%operand) <> () {
      %column = fly.let if %is_partial then min(%index * %run, %k - 1) else %index * %run
      fly.set %scales[%i] = %operand[1][%sources[%i], %column]
    }
  }
}

fly.func @commit_runs(%to, %scales_to, %runs, %scales) {
  fly.if bits(type_of(%runs)) > bits(type_of(%to)) {
    fly.for %i = 0 to size(%scales) unroll {
      %codes, %scale = fly.let @quantize_block(type_of(%to), f32(%runs[*, %i]))
      fly.set %to[*, %i] = %codes
      fly.set %scales[%i] = %scale
    }
  } else {
    fly.set %to = if type_of(%to) == bf16 and bits(type_of(%runs)) == 8 then @exact_bf16(%runs)
                  else %runs
  }
  fly.if %scales <> () {
    fly.set %scales_to = %scales
  }
}

// A code fits in the upper half of its f32. To round that would take gfx942 five instructions.
fly.func @exact_bf16(%codes) {
  fly.return logical_divide(coalesce(recast(bf16, f32(%codes))), 2:1)[1, *]
}

// As AITER's products quantise: the scale is 2^(e - 2) for fp4 and 2^(e - 8) for fp8, where e is
// the exponent of the largest magnitude, plus 1 if its significand is 1.75 or more.
fly.func @quantize_block(%type, %values) {
  %top = fly.let @floor_log2(i32(@largest_code(%type)))
  %scale = fly.let @power_of_two_scale(@amax(%values), %top, 1.75)
  fly.return (@to_codes(%type, %values * @mx_inverse(%scale)), %scale)
}

// For a matrix that is contiguous down its columns. A thread loads 16 bytes from each of a few
// neighbouring columns, and writes that patch by rows.
fly.func @transposing_stage(%operand, %first, %tile, %threads) {
  %matrix, %rows, %depth = fly.let (%operand[0], @extent(%tile, 0), @extent(%tile, 1))
  %run, %across = fly.let (@run_of(type_of(%matrix)), 16)
  %down = fly.let %rows / %run
  fly.assert type_of(%matrix) == type_of(%tile) and @block_scale_type(%operand) == (),
             "a transposed operand takes no conversion and no block scales"
  fly.assert @extent(%matrix, 0) mod %run == 0,
             "a transposed operand must have a multiple of 16 bytes in each line"
  fly.assert %down * %across <= %threads, "the tile is too wide for a transposed operand"
  %row, %piece = fly.let (@thread_id() / %across mod %down, @thread_id() mod %across)
  %patch = fly.let registers(type_of(%matrix), (%run, %depth / %across))
  %band = fly.let min(%first / %run + %row, @extent(%matrix, 0) / %run - 1)
  %from = fly.let logical_divide(%matrix, (%run, *))[(*, %band), *]
  %to = fly.let flat_divide(%tile, get_shape(%patch))[*, *, %row, %piece]
  fly.return ((@fetch_patch, %patch, %from, %piece, %across),
              (@store_run, @transposed(%to), @transposed(%patch)), %tile, ())
}

fly.func @fetch_patch(%patch, %from, %piece, %across, %step, %is_last) {
  %width, %k = fly.let (@extent(%patch, 1), @extent(%from, 1))
  fly.for %j = 0 to %width unroll {
    %column = fly.let (%step * %across + %piece) * %width + %j
    %inside = fly.let not %is_last or %k mod (%across * %width) == 0 or %column < %k
    fly.set %patch[*, %j] = if %inside then %from[*, %column] else 0
  }
}
