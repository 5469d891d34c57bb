// gamma = scale * the running sum of g over tokens, starting afresh in each chunk. With REVERSE it
// runs from the chunk's end. A channel is a head, or a feature of a head.
fly.import "common/copies.mlir"
fly.import "common/wave.mlir"

fly.param @CHANNELS = 32
fly.param @CHUNK_SIZE = 64
fly.param @REVERSE = false

// A thread sums four channels over one part of a chunk. The parts lie side by side in a wave.
fly.param @PARTS = 8
fly.param @STEPS = @CHUNK_SIZE / @PARTS
fly.param @RUNS = ceil_div(@CHANNELS, 4)
fly.param @THREADS = 256

fly.func @in_order(%i, %count) { fly.return if @REVERSE then %count - 1 - %i else %i }

// Added one by one, so that this is exactly the last sum of the part before. Sums of negative gates
// then never rise, which later kernels would take for tokens out of order.
fly.func @earlier_parts(%total, %part) {
  %carry = fly.let @zeros(f32, 4)
  fly.for %i = 0 to @PARTS - 1 unroll {
    %other = fly.let @shuffle(%total, @lane_id() - %part + @in_order(%i, @PARTS))
    fly.set %carry = if %i < @in_order(%part, @PARTS) then %carry + %other else %carry
  }
  fly.return %carry
}

// A thread's part of a matrix of (token, channel), as (channel, token). Slices count the parts
// of all chunks.
fly.func @part_of(%matrix, %run, %slice) {
  %first = fly.let @address(%matrix, (@STEPS * %slice, 4 * %run))
  fly.return make_view(%first, select((@STEPS, 4):get_stride(%matrix), (1, 0)))
}

// Which of its runs the matrix has or, if a run may be cut short, which of its elements.
fly.func @present(%run, %slice, %tokens) {
  %first = fly.let @STEPS * %slice
  fly.return if @CHANNELS mod 4 == 0 then make_view(%first, @STEPS:1) < %tokens
             else make_view(%first, (4, @STEPS):(0, 1)) < %tokens and
                  make_view(4 * %run, 4:1) < @CHANNELS
}

fly.kernel @sum_in_chunks(%gamma, %g, %scale) {
  %thread, %batch = fly.let (@block_id(0) * @THREADS + @thread_id(), @block_id(1))
  %part, %run = fly.let (%thread mod @PARTS, %thread / @PARTS mod @RUNS)
  %slice = fly.let %thread / (@PARTS * @RUNS) * @PARTS + %part
  %present = fly.let @present(%run, %slice, @extent(%g, 1))
  %sums = fly.let @zeros(f32, (4, @STEPS))
  fly.do @copy_where(%sums, @part_of(%g[%batch, *, *], %run, %slice), %present)
  fly.for %i = 1 to @STEPS unroll {
    %here, %before = fly.let (%sums[*, @in_order(%i, @STEPS)], %sums[*, @in_order(%i - 1, @STEPS)])
    fly.set %here = %before + %here
  }
  %carry = fly.let @earlier_parts(%sums[*, @in_order(@STEPS - 1, @STEPS)], %part)
  fly.do @copy_where(@part_of(%gamma[%batch, *, *], %run, %slice), (%carry + %sums) * %scale,
                     %present)
}

fly.entry @chunk_cumsum(%gamma: f32[%batch, %tokens, @CHANNELS],
                        %g: f32[%batch, %tokens, @CHANNELS], %scale: f32) {
  fly.assert @CHUNK_SIZE > 0 and @CHUNK_SIZE <= 256 and @CHUNK_SIZE mod @PARTS == 0,
             "CHUNK_SIZE must be a multiple of 8, up to 256"
  %threads = fly.let ceil_div(%tokens, @CHUNK_SIZE) * @RUNS * @PARTS
  fly.launch @sum_in_chunks(%gamma, %g, %scale)
      grid (ceil_div(%threads, @THREADS), %batch) block @THREADS
}
