// Reads tiles of the paged fp8 cache straight into matrix operands, 16 bytes at a time. A `%span`
// is the tokens (begin, end) that some query sees: nothing outside it is followed or read.
fly.import "splits.mlir"

fly.param @THREADS = 256
fly.param @WAVES = @THREADS / @wave_size
// The tokens of a step. In wave32 there are no registers for 256 beside more or longer queries.
fly.param @TILE = if @IS_CDNA or @ROWS <= 16 and @D == 128 then 256 else 128
fly.param @WAVE_TOKENS = @TILE / @WAVES

// Whether any of so many tokens from `%first` on lies in the span.
fly.func @is_live(%span, %first, %count) {
  fly.return %first + %count > %span[0] and %first < %span[1]
}

// A tile's entries of the block table, one in each of a wave's first lanes.
fly.func @load_pages(%table, %tile, %span) {
  %first = fly.let %tile * @TILE + @lane_id() * @BLOCK_SIZE
  fly.return if @lane_id() * @BLOCK_SIZE < @TILE and @is_live(%span, %first, @BLOCK_SIZE)
             then %table[%first / @BLOCK_SIZE] else 0
}

fly.func @page_of(%pages, %token) { fly.return @shuffle(%pages, %token mod @TILE / @BLOCK_SIZE) }

// The first byte of each block, for one KV head.
fly.func @blocks_of(%cache, %head) { fly.return group(%cache, 2, -1)[*, %head, 0] }

// The runs of one block, as (byte, dimension, slot). A run of K is 16 dimensions of one token, and
// one of V is one dimension of 16 tokens; all of those name the same run.
fly.param @KEY_RUNS = (16, (16, @D / 16), @BLOCK_SIZE):(1, (0, 16 * @BLOCK_SIZE), 16)
fly.param @VALUE_RUNS = (16, @D, (16, @BLOCK_SIZE / 16)):
                        (if @TRANSPOSED_V then (1, 16, (0, 16 * @D)) else (1, @BLOCK_SIZE, (0, 16)))

// The runs (dword, dimension, token) that start at these coordinates. A run has `%width` tokens.
fly.func @load_runs(%blocks, %layout, %width, %dims, %tokens, %pages, %span) {
  %runs = fly.let @zeros(i32, (4, size(%dims), size(%tokens)))
  %my_pages = fly.let map(@page_of, %pages, %tokens)
  fly.for %j = 0 to size(%tokens) unroll {
    fly.if @is_live(%span, %tokens[%j], %width) {
      %block = fly.let make_view(@address(%blocks, %my_pages[%j]), %layout)
      fly.for %i = 0 to size(%dims) unroll {
        fly.set %runs[*, %i, %j] = recast(i32, %block[*, %dims[%i], %tokens[%j] mod @BLOCK_SIZE])
      }
    }
  }
  fly.return %runs
}

// Of the coordinates (byte, m, k) of an A operand, those at which a run starts, along k.
fly.func @run_starts(%coordinates) { fly.return logical_divide(%coordinates[0, 0, *], 2:1)[0, *] }

// Runs (dword, k, m) as an A operand. Each feeds two instructions.
fly.func @as_operand(%runs) {
  %k, %m = fly.let (@extent(%runs, 1), @extent(%runs, 2))
  fly.return composition(recast(@FP8, %runs), (8, %m, (2, %k)):(1, 16 * %k, (8, 16)))
}

fly.func @load_keys(%blocks, %tokens, %dims, %pages, %span) {
  fly.return @load_runs(%blocks, @KEY_RUNS, 1, @run_starts(%dims), %tokens[0, *, 0], %pages, %span)
}

fly.func @load_values(%blocks, %tokens, %dims, %pages, %span) {
  %runs = fly.let @load_runs(%blocks, @VALUE_RUNS, 16, %dims[0, *, 0], @run_starts(%tokens), %pages,
                             %span)
  fly.return select(%runs, (0, 2, 1))
}

// A run of V that crosses an end of the span may hold NaNs, which a weight of 0 would not cancel.
fly.func @clear_dead_values(%runs, %tokens, %span) {
  fly.for %k = 0 to @extent(%runs, 1) unroll {
    %firsts = fly.let make_view(0, 4:4) + @run_starts(%tokens)[%k]
    %live = fly.let @low_bytes(%span[1] - %firsts) xor @low_bytes(%span[0] - %firsts)
    fly.set %runs[*, %k, *] = %runs[*, %k, *] and %live
  }
}

fly.func @low_bytes(%count) { fly.return i32((i64(1) << 8 * @clamp(%count, 0, 4)) - 1) }

// The scales (of K, of V) of a wave's tokens, one in each lane.
fly.func @load_token_scales(%scales, %tile, %pages, %span) {
  %token = fly.let %tile * @TILE + @wave_id() * @WAVE_TOKENS + @lane_id()
  %page, %slot = fly.let (@page_of(%pages, %token), %token mod @BLOCK_SIZE)
  %is_mine = fly.let @lane_id() < @WAVE_TOKENS and @is_live(%span, %token, 1)
  fly.return (if %is_mine then %scales[0][%page, %slot] else 0.0,
              if %is_mine then %scales[1][%page, %slot] else 0.0)
}
