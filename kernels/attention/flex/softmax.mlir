// The online softmax of one query, which two lanes share. It works in base 2, in steps that the
// pipeline places beside the matrix instructions.
//
// Its state is (base, sum). A key weighs 2^(logit - base), and the sum is that of this lane's keys.
fly.import "common/schedule.mlir"
fly.import "common/wave.mlir"

// The base lags the largest logit by up to this, so that the output is seldom rescaled.
fly.param @RESCALE_LAG = 8

// The base starts finite, so that a hidden key weighs 0 rather than 2^(inf - inf).
fly.func @start_softmax() { fly.return (@filled(f32, 1, -3.4e38), @zeros(f32, 1)) }

// gfx950's maximum passes a NaN on, which saves quieting each of its inputs first.
fly.func @larger(%a, %b) {
  fly.return if @target == "gfx950" then intrinsic("llvm.maximum", f32, %a, %b) else max(%a, %b)
}

// Given a chain of these, LLVM would spend a tenth of the compile on failing to vectorise it.
fly.func @largest(%t) {
  fly.return if @target == "gfx950" then intrinsic("llvm.vector.reduce.fmaximum", f32, %t)
             else intrinsic("llvm.vector.reduce.fmax", f32, %t)
}

// The base for a tile whose logits are `%scores` times the positive `%unit`, and whether that of
// any lane has moved.
fly.func @next_base(%softmax, %scores, %unit) {
  %base = fly.let %softmax[0][0]
  %top = fly.let @butterfly(@larger, @largest(%scores), 32) * %unit
  %moves = fly.let %top > %base + @RESCALE_LAG
  // Rounded up: with a logit like -1e12, the product's error alone would overflow a weight.
  fly.return (@pin(if %moves then @fma(@abs(%top), 1.2e-7, %top) else %base),
              @lane_bits(%moves) <> 0)
}

fly.func @half_of(%t, %which) { fly.return logical_divide(%t, (size(%t) / 2):1)[*, %which] }

// Leaves the weights of the first half of the keys in `%pending`, and the others' exponents.
fly.func @begin_weights(%pending, %scores, %unit, %base) {
  fly.set %pending = @fma(%scores, %unit, -%base)
  fly.set @half_of(%pending, 0) = @exp2(@half_of(%pending, 0))
}

// The tile's weights, which are added to the sum before they are rounded to `%type`.
fly.func @finish_weights(%softmax, %pending, %type) {
  %sum = fly.let %softmax[1]
  fly.set @half_of(%pending, 1) = @exp2(@half_of(%pending, 1))
  fly.set %sum = %sum + @fold(@add, %pending)
  fly.return @rounded_weights(%pending, %type)
}

// gfx942 has no conversion to bf16, and LLVM's takes five instructions. This addition rounds ties
// up, and may lose a NaN, which still reaches the output through the sum.
fly.func @rounded_weights(%weights, %type) {
  fly.return if @target == "gfx950" or %type <> bf16 then %type(%weights)
             else @upper_halves(recast(i32, %weights) + 0x8000)
}

fly.func @upper_halves(%words) {
  %halves = fly.var logical_divide(recast(bf16, %words), 2:1)[1, *]
  fly.return %halves
}

// One matrix instruction's sums at a time: LLVM is slow to take a longer vector apart.
fly.func @scale_blocks(%output, %factor) {
  fly.for %i = 0 to @extent(%output, 1) unroll {
    fly.set %output[*, %i, *] = %output[*, %i, *] * %factor
  }
}

// Brings what has been summed to a new base. A lane whose base has not moved multiplies by 1.
fly.func @rebase(%softmax, %output, %new) {
  %base, %sum = fly.let %softmax
  %shrink = fly.let @exp2(%base[0] - %new)
  fly.set %base = %new
  fly.do @scale_blocks(%output, %shrink)
  fly.set %sum = %sum * %shrink
}

// Divides the output by the sum of all weights, and gives (base, that sum). With no visible key,
// the output stays 0 and these are (-inf, 0).
fly.func @normalise_output(%softmax, %output) {
  %base, %sum = fly.let (%softmax[0][0], @butterfly(@add, %softmax[1][0], 32))
  fly.do @scale_blocks(%output, if %sum == 0 then 0 else @rcp(%sum))
  fly.return (if %sum == 0 then -inf else %base, %sum)
}

// In natural units.
fly.func @log_sum_exp(%base, %sum) { fly.return (%base + @log2(%sum)) * @LN2 }
