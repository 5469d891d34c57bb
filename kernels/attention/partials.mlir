// Joins the parts of a softmax that was split along its keys. Each part has its largest logit, the
// sum of its exponentials, and its output, already divided by that sum.
fly.import "common/wave.mlir"

// A wave takes 64 columns: 8 lanes lie side by side on one part, and the others on further parts.
fly.param @JOIN_RUN = 8
fly.param @JOIN_ACROSS = 8
fly.param @JOIN_DOWN = @wave_size / @JOIN_ACROSS

// The block that `@join_parts` needs for a row of so many columns.
fly.func @join_threads(%columns) {
  fly.assert %columns mod (@JOIN_RUN * @JOIN_ACROSS) == 0, "the head size must be a multiple of 64"
  fly.return %columns / (@JOIN_RUN * @JOIN_ACROSS) * @wave_size
}

// What to subtract from logits whose maximum is `%top`, so that a row without keys gives no NaN.
fly.func @softmax_base(%top) { fly.return if %top == -inf then 0.0 else %top }

// What to multiply by for a softmax whose exponentials add up to `%total`. Without keys it is 0.
fly.func @softmax_norm(%total) { fly.return if %total > 0 then @rcp(%total) else 0.0 }

// Stores one row of the output, from the first `%count` of `%parts` (part, column), `%maxima` and
// `%sums`. `%exp` is `@exp` or `@exp2`, as the maxima's units ask. `%sink` is one more logit, which
// has no value; -inf is none. A part whose sum is 0 is not read. Gives the row's maximum and sum.
fly.func @join_parts(%out, %parts, %maxima, %sums, %count, %exp, %sink) {
  %largest = fly.var f32(%sink)
  fly.for %part = @lane_id() to %count step @wave_size {
    fly.set %largest = max(%largest, %maxima[%part])
  }
  %top = fly.let @wave_reduce(max, %largest)
  %base = fly.let @softmax_base(%top)

  %run = fly.let @wave_id() * @JOIN_ACROSS + @lane_id() mod @JOIN_ACROSS
  %my_runs = fly.let logical_divide(%parts, (*, @JOIN_RUN))[*, (*, %run)]
  %weights = fly.var 0.0
  %values = fly.let @zeros(f32, @JOIN_RUN)
  fly.for %first = 0 to %count step @wave_size {
    %part = fly.let %first + @lane_id()
    %weight = fly.let if %part < %count then %sums[%part] * %exp(%maxima[%part] - %base) else 0.0
    fly.set %weights = %weights + %weight
    fly.set %values = %values + @weighted_runs(%my_runs, %first, %weight)
  }

  %total = fly.let @wave_reduce(@add, %weights) + %exp(f32(%sink) - %base)
  %row = fly.let @lanes_reduce(@add, %values, @JOIN_DOWN, @JOIN_ACROSS) * @softmax_norm(%total)
  fly.if @lane_id() < @JOIN_ACROSS {
    fly.set logical_divide(%out, @JOIN_RUN:1)[*, %run] = %row
  }
  fly.return (%top, %total)
}

// This lane's share of the sum over a wave's worth of parts, whose weights lie one in each lane.
// All loads are issued before the first is used.
fly.func @weighted_runs(%runs, %first, %weight) {
  %sources = fly.let make_view(0, @JOIN_ACROSS:@JOIN_DOWN) + @lane_id() / @JOIN_ACROSS
  %weights = fly.let map(@shuffle, %weight, %sources)
  %loaded = fly.let @zeros(type_of(%runs), (@JOIN_RUN, @JOIN_ACROSS))
  fly.for %i = 0 to @JOIN_ACROSS unroll {
    fly.if %weights[%i] <> 0 {
      fly.set %loaded[*, %i] = %runs[%first + %sources[%i], *]
    }
  }
  fly.return @fold_each(@add, @transposed(@transposed(%loaded) * %weights))
}
