// Streaming the rows of matrices through registers. A team of threads takes a row in runs, one tile
// at a time. Short rows share a wave. Long ones are split among blocks, or looped over if they are
// reduced. The importing file defines:
//   @N         the length of a row;
//   @RUN       the elements that a thread moves at once;
//   @MAX_HELD  the most elements that a thread may hold of a row, or 0 if rows are not reduced.
fly.import "copies.mlir"
fly.import "schedule.mlir"
fly.import "wave.mlir"

fly.param @RUNS = @N / @RUN
// Two loads of 16-bit elements a thread keep enough bytes in flight, and cost few registers.
// Where nothing is reduced, NVIDIA's chips are a little faster with one.
fly.param @USUAL_ROUNDS = if @IS_NVIDIA and @MAX_HELD == 0 then 1 else ceil_div(16, @RUN)
fly.param @TILES = max(1, ceil_div(@RUNS, if @MAX_HELD > 0 then 1024 * @MAX_HELD / @RUN
                                          else 256 * @USUAL_ROUNDS))
fly.param @TEAM = @team_of(ceil_div(@RUNS, @TILES * @USUAL_ROUNDS))
fly.param @ROUNDS = ceil_div(@RUNS, @TILES * @TEAM)
// What is left after the whole runs is dealt out element by element.
fly.param @TAIL = ceil_div(@N mod @RUN, @TEAM)

fly.param @BLOCK_ROWS = if @TEAM > @wave_size then 1 else 256 / @TEAM
fly.param @THREADS = @BLOCK_ROWS * @TEAM
fly.param @STEPS = if @MAX_HELD > 0 then @TILES else 1
fly.param @SPLITS = @TILES / @STEPS

// A power of two within a wave, or else whole waves.
fly.func @team_of(%threads) {
  fly.return if %threads <= @wave_size then 1 << @floor_log2(2 * %threads - 1)
             else min(ceil_div(%threads, @wave_size) * @wave_size, 1024)
}

// The grid for so many rows.
fly.func @row_blocks(%rows) {
  fly.assert @N > 0 and @N <= 1 << 26, "N must be from 1 to 2^26"
  fly.assert @TEAM == @team_of(@TEAM),
             "TEAM must be a power of two within a wave, or whole waves up to 1024 threads"
  fly.return ceil_div(%rows, @BLOCK_ROWS) * @SPLITS
}

fly.func @teammate() { fly.return @thread_id() mod @TEAM }
fly.func @team_id() { fly.return if @BLOCK_ROWS == 1 then 0 else @thread_id() / @TEAM }
fly.func @first_row(%block) { fly.return i64(%block / @SPLITS) * @BLOCK_ROWS }
fly.func @tile_at(%step) { fly.return @block_id(0) mod @SPLITS + %step }

// This team's row, in a buffer: past the last row it reads as 0. A vector is every team's row.
fly.func @row_in_block(%t, %block) {
  fly.return if rank(%t) == 1 then buffer(%t)
             else if @BLOCK_ROWS == 1 then buffer(%t[@first_row(%block), *])
             else @clipped_rows(%t, @first_row(%block), @BLOCK_ROWS)[@team_id(), *]
}

fly.func @my_row(%t) { fly.return @row_in_block(%t, @block_id(0)) }

// The left or right half of a matrix with 2 * N columns.
fly.func @half(%matrix, %side) { fly.return logical_divide(%matrix, (*, @N))[*, (*, %side)] }

// The `%i`th piece that this thread holds of a tile: its length, which such piece it is of the
// registers and of the row, and whether the row has it.
fly.func @piece(%tile, %i) {
  %run = fly.let (%tile * @ROUNDS + %i) * @TEAM + @teammate()
  %column = fly.let @RUNS * @RUN + (%i - @ROUNDS) * @TEAM + @teammate()
  fly.return if %i < @ROUNDS then (@RUN, %i, %run, %run < @RUNS)
             else (1, @ROUNDS * (@RUN - 1) + %i, %column, %tile == 0 and %column < @N)
}

// An absent run lies far outside the buffer. That needs no branch, so no load waits for another.
fly.func @run_if(%is_present, %row, %length, %index) {
  %column = fly.let %length * (if %is_present then %index else (1 << 28) / %length)
  fly.return make_view(add_offset(get_iter(%row), %column), %length:1)
}

// This thread's elements of a tile of a row that lies in a buffer. Absent ones are 0.
fly.func @load_tile(%row, %tile) {
  %values = fly.let registers(type_of(%row), @ROUNDS * @RUN + @TAIL)
  fly.for %i = 0 to @ROUNDS + @TAIL unroll {
    %length, %held, %index, %is_present = fly.let @piece(%tile, %i)
    fly.set @nth_run(%values, %length, %held) = @run_if(%is_present, %row, %length, %index)
  }
  fly.return %values
}

// These three take the step of a loop from 0 to @STEPS, which is just 0 unless rows are reduced.
fly.func @load(%t, %step) { fly.return @load_tile(@my_row(%t), @tile_at(%step)) }

fly.func @store(%t, %step, %values) {
  %row, %stored = fly.let (@my_row(%t), type_of(%t)(%values))
  fly.for %i = 0 to @ROUNDS + @TAIL unroll {
    %length, %held, %index, %is_present = fly.let @piece(@tile_at(%step), %i)
    fly.set @run_if(%is_present, %row, %length, %index) = @nth_run(%stored, %length, %held)
  }
}

// The values, with `%fill` for the absent ones.
fly.func @masked(%values, %step, %fill) {
  %result = fly.var %values
  fly.for %i = 0 to @ROUNDS + @TAIL unroll {
    %length, %held, %index, %is_present = fly.let @piece(@tile_at(%step), %i)
    %run = fly.let @nth_run(%result, %length, %held)
    fly.set %run = if %is_present then %run else %fill
  }
  fly.return %result
}

// For a vector with one number for each row.
fly.func @as_column(%vector) { fly.return make_view(get_iter(%vector), (size(%vector), 1):(1, 1)) }

fly.func @store_for_row(%vector, %value) {
  fly.set @run_if(@teammate() == 0, @my_row(@as_column(%vector)), 1, 0) = %value
}

fly.func @team_reduce(%f, %x) {
  fly.return if @TEAM > @wave_size then @block_reduce(%f, %x, @TEAM)
             else @lanes_reduce(%f, %x, @TEAM, 1)
}

// A source is a function from a step to this thread's values, for kernels that pass over a row more
// than once. If the row fits in registers, it is computed here and now, and else on every pass.
fly.func @kept(%source) { fly.return if @STEPS == 1 then @constant(%source(0)) else %source }
fly.func @constant(%value) { fly.return (@ignoring_step, %value) }
fly.func @ignoring_step(%value, %step) { fly.return %value }

// Without the barrier, LLVM moves loads down to their uses, past a reduction that could hide them.
fly.func @source(%t) {
  %source = fly.let @kept((@load, %t))
  fly.do @schedule_barrier()
  fly.return %source
}

// For an optional tensor, with the number that stands in for it.
fly.func @source_or(%t, %absent) {
  fly.return if %t == () then @constant(%absent) else @source(%t)
}

// The source of `%f(a, b)`.
fly.func @zipped(%f, %a, %b) { fly.return @kept((@zipped_at, %f, %a, %b)) }
fly.func @zipped_at(%f, %a, %b, %step) { fly.return %f(%a(%step), %b(%step)) }

// `%f` of a whole row, in f32. 0 must change nothing, as in a sum or the largest magnitude.
fly.func @row_reduce(%f, %source) {
  %total = fly.var 0.0
  fly.for %step = 0 to @STEPS {
    %part = fly.let @fold(%f, f32(%source(%step)))
    fly.set %total = if @STEPS == 1 then %part else %f(%total, %part)
  }
  fly.return @team_reduce(%f, %total)
}
