// Quantises Q, K and V for Sage attention. Each kernel has a block for each batch and head, and
// fills up the last block of tokens with zeros.
fly.import "common/copies.mlir"
fly.import "common/narrow.mlir"
fly.import "common/wave.mlir"
fly.import "quant/quantizers.mlir"

fly.param @BLOCK_QUERIES = 128
fly.param @TILE = 64
fly.param @IS_MX = @CODE == f4E2M1FN

// For 64 columns of one head: the mean of K, and the scale of V.
fly.kernel @measure_columns(%k_means, %v_scales, %k, %v) {
  %b, %head, %keys = fly.let (@block_id(2), @block_id(1), @extent(%k, 1))
  %run = fly.let 8 * @block_id(0) + @thread_id() mod 8
  %sums, %peaks = fly.let (@zeros(f32, 8), @zeros(f32, 8))
  fly.for %key = @thread_id() / 8 to %keys step 64 {
    fly.set %sums = %sums + @nth_run(%k[%b, %key, %head, *], 8, %run)
    fly.set %peaks = max(%peaks, @abs(@nth_run(%v[%b, %key, %head, *], 8, %run)))
  }
  %total, %peak = fly.let (@down_columns(@add, %sums), @down_columns(max, %peaks))
  fly.if @thread_id() < 64 {
    %column = fly.let 64 * @block_id(0) + @thread_id()
    fly.set %k_means[%b, %head, %column] = %total / max(%keys, 1)
    fly.set %v_scales[%b, %head, %column] = @scale_for(@FP8, %peak)
  }
}

// Joins the 64 threads that have each run. Lane n gets column n.
fly.func @down_columns(%f, %run) {
  %of_waves = fly.let shared(f32, (64, 8))
  %joined = fly.let @lanes_reduce(%f, %run, 8, 8)
  fly.if @lane_id() < 8 {
    fly.set @nth_run(%of_waves[*, @wave_id()], 8, @lane_id()) = %joined
  }
  fly.do barrier()
  fly.return @fold(%f, %of_waves[@lane_id(), *])
}

// The orthonormal Hadamard transform of a head of 128, of which 4 lanes hold 32 values each. It
// leaves Q * K^T as it is, and spreads outliers over all columns.
fly.func @rotated(%x) {
  %y = fly.var %x
  fly.for %bit = 0 to 5 unroll {
    %pairs = fly.let composition(%y, (1 << %bit, 2, 16 >> %bit):(1, 1 << %bit, 2 << %bit))
    %difference = fly.let %pairs[*, 0, *] - %pairs[*, 1, *]
    fly.set %pairs[*, 0, *] = %pairs[*, 0, *] + %pairs[*, 1, *]
    fly.set %pairs[*, 1, *] = %difference
  }
  fly.for %distance = 1 to 3 unroll {
    %sign = fly.let if (@lane_id() and %distance) == 0 then 1.0 else -1.0
    fly.set %y = @shuffle_xor(%y, %distance) + %sign * %y
  }
  fly.return %y * 0.08838834764831845
}

// `%rows` tokens of Q, or of K less its `%means`. A thread has 32 values, which is one MX group.
fly.kernel @quantise_rows(%codes, %scales, %x, %means, %rows) {
  %block, %head, %b = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %token, %group = fly.let (%block * %rows + @thread_id() / (@D / 32), @thread_id() mod (@D / 32))
  %centre = fly.let if %means == () then 0.0 else @nth_run(%means[%b, %head, *], 32, %group)
  %values = fly.let if %token < @extent(%x, 1)
                    then @nth_run(%x[%b, %token, %head, *], 32, %group) - %centre else 0.0
  %out = fly.let @nth_run(%codes[%b, %head, %token, *], 32, %group)
  fly.if @IS_MX {
    %mixed = fly.let @rotated(%values)
    %narrow, %scale = fly.let @quantize_mx(@CODE, %mixed, @amax(%mixed))
    fly.set %out = %narrow
    fly.set %scales[%b, %head, %token, %group] = %scale
  } else {
    %scale = fly.let @scale_for(i8, @block_reduce(max, @amax(%values), %rows * @D / 32))
    fly.set %out = i8(@round(%values * @rcp(%scale)))
    fly.if @thread_id() == 0 {
      fly.set %scales[%b, %head, %block] = %scale
    }
  }
}

// One tile of V, transposed to (column, key). A thread has 16 keys of 8 columns.
fly.kernel @quantise_values(%codes, %scales, %v) {
  %tile, %head, %b = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %run, %keys = fly.let (@thread_id() mod (@D / 8), @thread_id() / (@D / 8))
  %values = fly.let registers(@T, (8, 16))
  fly.for %i = 0 to 16 unroll {
    %key = fly.let %tile * @TILE + 16 * %keys + %i
    fly.set %values[*, %i] = if %key < @extent(%v, 1)
                             then @nth_run(%v[%b, %key, %head, *], 8, %run) else 0
  }
  %scaled = fly.let %values * @rcp(@nth_run(%scales[%b, %head, *], 8, %run))
  %out = fly.let flat_divide(%codes[%b, %head, %tile, *, *], (8, 16))[*, *, %run, %keys]
  fly.set @transposed(%out) = @to_fp8_in_range(@transposed(%scaled))
}
