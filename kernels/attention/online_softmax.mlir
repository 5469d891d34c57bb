// The running softmax of one query, whose keys are shared out among lanes that lie `%stride` apart.
// Its state is (maximum, sum): the maximum in base 2, and the sum over this lane's keys alone.
fly.import "partials.mlir"

fly.func @no_keys_yet() { fly.return (@filled(f32, 1, -inf), @zeros(f32, 1)) }

fly.func @over_query(%f, %x, %stride) {
  fly.return @lanes_reduce(%f, %x, @wave_size / %stride, %stride)
}

// The weights of a tile of logits, which are at most 1. `%out` is rescaled to match.
fly.func @next_weights(%softmax, %out, %logits, %stride) {
  %top, %sum = fly.let %softmax
  %new_top = fly.let max(%top[0], @over_query(max, @fold(max, %logits), %stride))
  %base = fly.let @softmax_base(%new_top)
  %weights, %shrink = fly.let (@exp2(%logits - %base), @exp2(%top[0] - %base))
  fly.set %sum = %sum * %shrink + @fold(@add, %weights)
  fly.set %out = %out * %shrink
  fly.set %top = %new_top
  fly.return %weights
}

// The maximum and the sum over all keys.
fly.func @softmax_totals(%softmax, %stride) {
  fly.return (%softmax[0][0], @over_query(@add, %softmax[1][0], %stride))
}
