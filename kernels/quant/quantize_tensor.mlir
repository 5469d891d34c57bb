// Quantises a tensor to fp8 or i8 with one scale, q = x / scale. With DYNAMIC it first stores
// scale = amax / FMAX, or 1 for zeros, and otherwise the scale is given. i8 is truncated.
fly.import "common/rows.mlir"
fly.import "quantizers.mlir"

fly.param @T = bf16
fly.param @Q = @FP8
fly.param @N = 4096
fly.param @DYNAMIC = true
// The blocks that look for amax: enough to fill the largest chip, as each ends with an atomic.
fly.param @MAX_SEARCHERS = 2048

fly.param @RUN = @run_of(@Q)
fly.param @MAX_HELD = 0

fly.kernel @clear_scale(%scale) {
  fly.set %scale[0] = 0
}

// Leaves the scale at 0 if all of x is. Positive floats are ordered as their bits are.
fly.kernel @raise_scale(%scale, %x, %blocks, %searchers) {
  %top = fly.var 0.0
  fly.for %block = @block_id(0) to %blocks step %searchers {
    fly.set %top = max(%top, @amax(@load_tile(@row_in_block(%x, %block), %block mod @SPLITS)))
  }
  %amax = fly.let @block_reduce(max, %top, @THREADS)
  fly.if @thread_id() == 0 and %amax > 0 {
    fly.do atomic("max", get_iter(recast(i32, %scale)), recast(i32, @scale_for(@Q, %amax)))
  }
}

// Other blocks may read the scale before or after 0 becomes 1, and use 1 either way.
fly.kernel @quantize_tiles(%q, %scale, %x) {
  %values, %found = fly.let (@load(%x, 0), %scale[0])
  %is_zero = fly.let @DYNAMIC and %found == 0
  fly.do @store(%q, 0, @quantize_by(@Q, %values, if %is_zero then 1 else %found))
  fly.if %is_zero and @block_id(0) == 0 and @thread_id() == 0 {
    fly.set %scale[0] = 1
  }
}

fly.entry @quantize_tensor(%q: @Q[i64(%m), @N], %scale: f32[1] align 4, %x: @T[%m, @N]) {
  fly.assert bits(@Q) == 8, "Q must have 8 bits"
  fly.assert @MAX_SEARCHERS > 0, "MAX_SEARCHERS must be positive"
  %blocks = fly.let @row_blocks(%m)
  fly.if @DYNAMIC {
    %searchers = fly.let i32(min(%blocks, @MAX_SEARCHERS))
    fly.launch @clear_scale(%scale) grid 1 block 1
    fly.launch @raise_scale(%scale, %x, i32(%blocks), %searchers)
        grid %searchers block @THREADS
  }
  // An empty tensor gets its scale too.
  fly.launch @quantize_tiles(%q, %scale, %x) grid max(%blocks, 1) block @THREADS
}
