// What each chunk adds to a Mamba-2 state: states[p, n] = the sum over its tokens l of x[l, p] *
// b[l, n] * dt[l] * exp(cumsum[last] - cumsum[l]). The last chunk may lack tokens.
fly.import "chunks.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @GROUPS = 1
fly.param @P = 64
fly.param @N = 128
fly.param @CHUNK_SIZE = 256

fly.param @BLOCKS = (ceil_div(@N, 64), ceil_div(@P, 64))

// A thread's runs of 64 tokens and 64 columns, with zeros for the columns that the matrix lacks.
fly.func @load_block(%matrix, %step, %block) {
  %runs = fly.let @paired_runs(@column_block(@chunk_of(%matrix, %step), %block))
  %columns = fly.let @paired_runs(make_view(64 * %block, (@CHUNK, 64):(0, 1)))
  %loaded = fly.let @zeros(@T, get_shape(%runs))
  fly.do @copy_where(%loaded, %runs, %columns[0, *, *] < @extent(%matrix, 1))
  fly.return %loaded
}

// A block gives 64 x 64 of one state, and takes the chunk 64 tokens at a time.
fly.kernel @sum_outer_products(%states, %x, %b, %dt, %cumsum) {
  %head, %batch = fly.let (@block_id(1), @block_id(2))
  %n_block = fly.let @block_id(0) mod @BLOCKS[0]
  %p_block = fly.let @block_id(0) / @BLOCKS[0] mod @BLOCKS[1]
  %chunk = fly.let @block_id(0) / size(@BLOCKS)
  %b_lds, %x_lds, %gains = fly.let (@operand_lds(64, @CHUNK), @operand_lds(64, @CHUNK), @gate_lds())
  %tokens = fly.let min(@extent(%x, 1) - %chunk * @CHUNK_SIZE, @CHUNK_SIZE)
  %present = fly.let %tokens:1
  %steps = fly.let make_view(get_iter(%dt[%batch, %head, %chunk, *]), %present)
  %sums_so_far = fly.let make_view(get_iter(%cumsum[%batch, %head, %chunk, *]), %present)
  %last = fly.let %sums_so_far[%tokens - 1]
  %sums = fly.let @zero_sums(64)
  fly.for %i = 0 to ceil_div(%tokens, @CHUNK) {
    %step = fly.let %chunk * (@CHUNK_SIZE / @CHUNK) + %i
    %b_runs = fly.let @load_block(%b[%batch, *, %head / (@HEADS / @GROUPS), *], %step, %n_block)
    %x_runs = fly.let @load_block(%x[%batch, *, %head, *], %step, %p_block)
    %gain = fly.let @load_gate(%steps, %i) * @exp(%last - @load_gate(%sums_so_far, %i))
    fly.do barrier()
    fly.do @stage_transposed(%b_lds, %b_runs)
    fly.do @stage_transposed(%x_lds, %x_runs)
    fly.do @stage_gate(%gains, %gain)
    fly.do barrier()
    %along_depth = fly.let @operand(prepend(%gains, 64:0), "b")
    fly.do @accumulate(%sums, %b_lds, @operand(%x_lds, "b") * %along_depth)
  }
  %blocks = fly.let flat_divide(%states[%batch, %chunk, %head, *, *], (64, 64))
  %columns = fly.let 64 * %n_block + @row_numbers()[0, *, *]
  fly.if 64 * %p_block + @my_column() < @P {
    fly.do @copy_where(@result(%blocks[*, *, %p_block, %n_block]), %sums, %columns < @N)
  }
}

fly.entry @ssd_chunk_state(%states: f32[%batch, %chunks, @HEADS, @P, @N],
                           %x: @T[%batch, %tokens, @HEADS, @P],
                           %b: @T[%batch, %tokens, @GROUPS, @N],
                           %dt: f32[%batch, @HEADS, %chunks, @CHUNK_SIZE],
                           %cumsum: f32[%batch, @HEADS, %chunks, @CHUNK_SIZE]) {
  fly.assert @T == bf16 or @T == f16 or @T == f32, "T must be bf16, f16 or f32"
  fly.assert @GROUPS > 0 and @HEADS mod @GROUPS == 0, "HEADS must be a multiple of GROUPS"
  fly.assert @P mod @RUN == 0 and @N mod @RUN == 0, "P and N must be multiples of 16 bytes"
  fly.assert @CHUNK_SIZE > 0 and @CHUNK_SIZE mod @CHUNK == 0, "CHUNK_SIZE must be a multiple of 64"
  fly.assert %chunks == ceil_div(%tokens, @CHUNK_SIZE), "states must have one entry for each chunk"
  fly.launch @sum_outer_products(%states, %x, %b, %dt, %cumsum)
      grid (size(@BLOCKS) * %chunks, @HEADS, %batch) block @THREADS
}
