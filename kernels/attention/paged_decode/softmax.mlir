// The running softmax of a part. Its state is (output, maxima, sums, unit), with a maximum and a
// sum for each band. Logits are in base 2, and a sum is that of this lane's tokens alone. The
// output counts in steps of `unit / FP8_MAX`, where the unit is the largest token scale of V so
// far.
fly.import "products.mlir"

fly.func @empty_state() {
  fly.return (@zeros(f32, (@LANE_RESULTS, @D / 16 / @WAVES, @BANDS)), @filled(f32, @BANDS, -inf),
              @zeros(f32, @BANDS), @filled(f32, 1, if @TOKEN_SCALES then 0 else 1))
}

// Whether there are registers to load V along with K, and not only once K is used up.
fly.param @HOLDS_K_AND_V = @IS_CDNA or @BANDS * @D <= 512

// Folds one tile into the state.
fly.func @attend_tile(%state, %queries, %cache, %tile, %span, %lds) {
  %codes, %held, %gains = fly.let %queries
  %k, %v, %table, %scales = fly.let %cache
  %staging, %board = fly.let %lds
  %start = fly.let %tile * @TILE

  %pages = fly.let @load_pages(%table, %tile, %span)
  %k_tokens, %k_dims = fly.let @my_coordinates(@score_mma(), (@TILE, @D), "a")
  %v_dims, %v_tokens = fly.let @my_coordinates(@value_mma(), (@D, @TILE), "a")
  %keys = fly.let @load_keys(%k, %start + %k_tokens, %k_dims, %pages, %span)
  %k_scale, %v_scale = fly.let if not @TOKEN_SCALES then (1.0, 1.0)
                               else @load_token_scales(%scales, %tile, %pages, %span)
  %fetch_values = fly.let (@load_values, %v, %start + %v_tokens, %v_dims, %pages, %span)
  %early_values = fly.let if @HOLDS_K_AND_V then %fetch_values() else ()

  %tokens = fly.let @by_band(@my_coordinates(@score_mma(), (@TILE, 16 * @BANDS), "c")[0])
  %scores = fly.let @scores(@as_operand(%keys), %codes, %held, %staging)
  %values = fly.let if @HOLDS_K_AND_V then %early_values else %fetch_values()
  // Unpinned, the gains would be copied out for every score ahead of the loop.
  %logits = fly.let %scores * @pin(%gains) * @of_tokens(%k_scale, %tokens)
  fly.if %start < %span[0] + @QUERIES - 1 or %start + @TILE > %span[1] - @QUERIES + 1 {
    fly.do @hide_unseen(%logits, %span[1] - @QUERIES + @my_rows() / @GROUP - %start, %tokens)
    fly.do @clear_dead_values(%values, %start + %v_tokens, %span)
  }

  %weights, %lift = fly.let @rebase(%state, %logits, %v_scale, %board)
  fly.do @add_weighted_values(%state[0], @as_operand(%values),
                              %weights * @of_tokens(%lift, %tokens), %staging)
}

// Spreads a number that each lane has for its own token over the scores.
fly.func @of_tokens(%x, %tokens) {
  fly.return if @TOKEN_SCALES then map(@shuffle, %x, %tokens mod @WAVE_TOKENS) else %x
}

// Band by band: the booleans of all at once would not fit in the scalar registers.
fly.func @hide_unseen(%logits, %positions, %tokens) {
  fly.for %band = 0 to @BANDS unroll {
    %distances = fly.let %positions[%band] - %tokens[%band, *, *]
    %is_seen = fly.let if @WINDOW < 0 then %distances >= 0
                       else %distances >= 0 and %distances <= @WINDOW
    fly.set %logits[%band, *, *] = @pin(if %is_seen then %logits[%band, *, *] else -inf)
    fly.do @schedule_barrier()
  }
}

// Brings the state to the new maxima and unit, and adds the tile's exponentials to the sums. Gives
// those, and the factor that lifts the ones of this lane's token into the range of fp8.
fly.func @rebase(%state, %logits, %v_scale, %board) {
  %out, %top, %total, %unit = fly.let %state
  %new_unit = fly.let if @TOKEN_SCALES then max(%unit[0], @block_reduce(max, %v_scale, @THREADS))
                      else 1.0
  %per_unit = fly.let if @TOKEN_SCALES then @softmax_norm(%new_unit) else 1.0
  %new_top = fly.let max(%top, @across_block(max, @fold_each(max, %logits), %board))
  %base = fly.let map(@softmax_base, %new_top)
  %weights, %shrink = fly.let (@exp2(%logits - %base), @exp2(%top - %base))
  // Unpinned, the sum would be put off until after the second product, and hold every weight.
  fly.set %total = @pin(%total * %shrink + @fold_each(@add, %weights))
  fly.set @by_band(%out) = @by_band(%out) * (%shrink * (%unit[0] * %per_unit))
  fly.set %top = %new_top
  fly.set %unit = %new_unit
  fly.return (%weights, %v_scale * %per_unit * @FP8_MAX)
}

// `%part` is (row, d). Rows that only fill up the last band are not stored.
fly.func @store_part(%part, %maxima, %sums, %state, %v_scale, %board) {
  %out, %top, %total, %unit = fly.let %state
  %sum = fly.let @across_block(@add, %total, %board)
  %result = fly.let @by_band(%out) * (map(@softmax_norm, %sum) * (%unit[0] * %v_scale / @FP8_MAX))
  %padded = fly.let make_view(get_iter(%part), (@D, 16 * @BANDS):(1, @D))
  fly.for %band = 0 to @BANDS unroll {
    %row = fly.let @my_rows()[%band]
    fly.if %row < @ROWS {
      fly.set @my_part(@value_mma(), %padded, "c")[*, *, %band] = %result[%band, *, *]
    }
    fly.if %row < @ROWS and @thread_id() < 16 {
      fly.set %maxima[%row] = %top[%band] * @LN2
      fly.set %sums[%row] = %sum[%band]
    }
  }
}
