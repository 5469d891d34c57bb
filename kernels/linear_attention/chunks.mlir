// What the chunked kernels share. A block of four waves works on 64 tokens of one head. In each
// product D += A * B^T, A comes through LDS, and a wave has 16 of the 64 rows of B in registers.
// The importing file defines T. A gate is a number for each token, and gamma is the running sum of
// the decay gate from chunk_cumsum. Where it rises from one token to another, the decay is 0.
fly.import "common/tiles.mlir"

fly.param @CHUNK = 64
fly.param @THREADS = 256
fly.param @RUN = @run_of(@T)

// Rows are taken in an order that gives a lane eight neighbours of D. They make a 16-byte store,
// and they are the eight that the lane needs if D is the next product's B.
fly.param @ROW_ORDER = (4, 4, 2):(1, 8, 4)

fly.func @chunk_mma() {
  fly.assert @IS_CDNA, "the chunked kernels need gfx942 or gfx950"
  %depth_order = fly.let if @T == f32 then (4, 4):(4, 1) else @RUNS_ALONG_K
  fly.return make_tiled_mma(@mma_16x16(@T), (1, 4, 1):(0, 1, 0),
                            (@ROW_ORDER, logical_product(@ROW_ORDER, 2:1), %depth_order))
}

fly.func @operand(%matrix, %which) {
  fly.return tiled_mma.partition(@chunk_mma(), %matrix, @thread_id(), %which)
}

// This lane's part of a D that lies transposed in memory, as all results do.
fly.func @result(%matrix) { fly.return @operand(@transposed(%matrix), "c") }

// Something with an entry for each row of D, as this lane's part of D. The lane has one column.
fly.func @by_row(%vector) { fly.return @operand(append(%vector, 64:0), "c") }
fly.func @row_numbers() { fly.return @by_row(make_view(0, (@CHUNK,):(1,))) }
fly.func @my_column() { fly.return @operand(make_view(0, (32, 64):(0, 1)), "c")[0] }

fly.func @zero_sums(%rows) { fly.return @zeros(f32, (4, %rows / 16, 1)) }

// `%b` is this lane's part of a B operand or of a D, and is rounded to T.
fly.func @accumulate(%sums, %a_lds, %b) {
  %a = fly.var @operand(%a_lds, "a")
  %rounded = fly.let @filled(@T, (@extent(%a, 0), 1, @extent(%a, 2)), %b)
  fly.do gemm(@chunk_mma(), %sums, %a, %rounded, %sums)
}

fly.func @product(%a_lds, %b) {
  %sums = fly.let @zero_sums(@extent(%a_lds, 0))
  fly.do @accumulate(%sums, %a_lds, %b)
  fly.return %sums
}

// LDS for an operand, in tiles of 128-byte rows. The rows lie in the order in which they are read,
// but each is followed by the eighth after it: a wave's `@paired_runs` then use all of gfx950's 64
// banks.
fly.func @operand_lds(%rows, %depth) {
  %width = fly.let 8 * @RUN
  %plain = fly.let ((8, 2, %rows / 16), (%width, %depth / %width)):
                   ((2 * %width, %width, 16 * %width), (1, %rows * %width))
  %tiles = fly.let shared(@T, make_composed_layout(swizzle(3, @floor_log2(@RUN), 4), 0, %plain))
  %order = fly.let logical_product(right_inverse(@ROW_ORDER), (%rows / 32):1)
  fly.return composition(%tiles, (%order, *))
}

// A thread's runs of a matrix that keeps its orientation between memory and LDS.
fly.func @row_runs(%matrix) {
  fly.return @deal(flat_divide(%matrix, (64, 8 * @RUN)), @THREADS)
}

// For one that is transposed: a run from each of two tokens, as (run, 2, tiles). Half a wave takes
// 2 runs, 8 features apart, of 32 tokens, so that the pairs it writes to LDS meet no bank twice.
fly.func @pair_of_tokens() { fly.return ((2, 16, 4, 2):(0, 1, 0, 16))[@thread_id()] }
fly.func @run_of_tile() {
  fly.return ((2, 16, 2, 2, 2):(8 / @RUN, 0, @RUN / 4, 4, 0))[@thread_id()]
}
fly.func @paired_runs(%chunk) {
  %runs = fly.let flat_divide(@transposed(%chunk), (@RUN, 2))[*, *, *, @pair_of_tokens()]
  fly.return logical_divide(%runs, (*, *, 8:1))[*, *, (@run_of_tile(), *)]
}

fly.func @pairs_first(%runs) { fly.return select(%runs, (1, 0, 2)) }

fly.func @stage_transposed(%lds, %runs) {
  fly.set @pairs_first(@paired_runs(@transposed(%lds))) = @pairs_first(%runs)
}

fly.func @unstage_transposed(%lds) {
  %pairs = fly.var @pairs_first(@paired_runs(@transposed(%lds)))
  fly.return @pairs_first(%pairs)
}

// One chunk of a matrix of (token, feature). Past the end it reads as 0 and is not written.
fly.func @chunk_of(%matrix, %chunk) { fly.return @clipped_rows(%matrix, %chunk * @CHUNK, @CHUNK) }

// The 64 columns, or rows, from 64 * i on.
fly.func @column_block(%t, %i) { fly.return logical_divide(%t, (*, 64:1))[*, (*, %i)] }
fly.func @row_block(%t, %i) { fly.return logical_divide(%t, (64:1, *))[(*, %i), *] }

// Each of the first 64 threads carries one token's gate to LDS.
fly.func @load_gate(%gates, %chunk) {
  %token = fly.let %chunk * @CHUNK + @thread_id()
  fly.return if @thread_id() < @CHUNK and %token < size(%gates) then f32(%gates[%token]) else 0
}

fly.func @gate_lds() { fly.return shared(f32, (@CHUNK,)) }

fly.func @stage_gate(%lds, %gate) {
  fly.if @thread_id() < @CHUNK {
    fly.set %lds[@thread_id()] = %gate
  }
}

// How much survives between two tokens.
fly.func @decay(%exponent) { fly.return if %exponent <= 0 then @exp(%exponent) else 0 }

fly.func @check_heads(%heads, %key_heads, %sizes) {
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert %key_heads > 0 and %heads mod %key_heads == 0, "HEADS must be a multiple of KEY_HEADS"
  fly.for %i = 0 to rank(%sizes) unroll {
    fly.assert %sizes[%i] > 0 and %sizes[%i] <= 256 and %sizes[%i] mod 64 == 0,
               "head sizes must be multiples of 64, up to 256"
  }
}
