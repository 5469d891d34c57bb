// Attention over keys that may each lie anywhere in memory. The block gathers 32 at a time into
// LDS, and each wave multiplies them with its own 16 queries: S = K * Q^T and O^T = V^T * P. Both
// are transposed so that a lane holds one query, and its scores are an operand just as they lie.
//
// A source of keys is two functions. `slot_of(key)` looks up where a key is, or gives a negative
// number to leave it out. `rows_at(key, slot)` gives (K, V), with `()` for a V that is K's start.
fly.import "attention/online_softmax.mlir"
fly.import "common/atoms.mlir"
fly.import "common/waits.mlir"

fly.param @WAVES = 4
fly.param @BLOCK_ROWS = 16 * @WAVES
fly.param @TILE = 32
// The threads that load one key. Together they take 128 bytes at a time.
fly.param @LOADERS = @WAVES * @wave_size / @TILE

fly.func @wave_mma(%order_of_m) {
  fly.return make_tiled_mma(@mma_16x16(@T), (1, 1, 1):(0, 0, 0), (%order_of_m, *, @RUNS_ALONG_K))
}

// A lane gets the scores of 8 consecutive keys.
fly.func @score_mma() { fly.return @wave_mma((4, 4, 2):(1, 8, 4)) }

// A lane gets neighbouring columns of V, so it can read them at once and transpose in registers.
fly.param @COLUMNS = if @DV mod 128 == 0 then 8 else 4
fly.func @value_mma() { fly.return @wave_mma((16, @COLUMNS):(@COLUMNS, 1)) }

fly.func @my_part(%mma, %t, %operand) {
  fly.return tiled_mma.partition(%mma, %t, @lane_id(), %operand)
}

// A vector as a matrix with that same vector in all 16 columns: a lane only ever touches its own.
fly.func @as_columns(%vector) { fly.return append(%vector, 16:0) }

// This thread's runs of the row of the key that it loads.
fly.func @my_runs(%row) {
  fly.return logical_divide(%row, (8, @LOADERS):(1, 8))[(*, @thread_id() mod @LOADERS), *]
}

fly.func @padded_tile(%columns) { fly.return shared(@T, (@TILE, %columns):(%columns + 8, 1)) }

fly.func @look_up(%source, %key, %end) { fly.return if %key < %end then %source[0](%key) else -1 }

// Keys that are left out become zeros: NaNs in their place would survive a weight of 0.
fly.func @fetch(%incoming, %source, %key, %slot) {
  %rows = fly.let %source[1](%key, %slot)
  fly.for %i = 0 to rank(%incoming) unroll {
    fly.set %incoming[%i] = if %slot >= 0 then @my_runs(%rows[%i]) else 0
  }
}

// Attention of this lane's `%query` over the keys from `%first` up to `%end`. `%logit(score, key)`
// gives base 2. Gives the unnormalised output and the softmax. An idle wave only helps to load.
fly.func @attend_keys(%query, %is_busy, %source, %shares_rows, %first, %end, %logit) {
  %k_tile, %penalties = fly.let (@padded_tile(@D), shared(f32, @TILE))
  %v_tile = fly.let if %shares_rows then composition(%k_tile, (*, @DV)) else @padded_tile(@DV)
  %tiles = fly.let (%k_tile, %v_tile)
  %k_runs = fly.let registers(@T, (8, @D / 64))
  %incoming = fly.let if %shares_rows then (%k_runs,) else (%k_runs, registers(@T, (8, @DV / 64)))
  %q = fly.var @my_part(@score_mma(), @transposed(@as_columns(%query)), "b")
  %out, %softmax = fly.let (@zeros(f32, (4, @DV / 16, 1)), @no_keys_yet())

  // Rows are fetched one tile ahead, and their slots two.
  %mine = fly.let @thread_id() / @LOADERS
  %slot = fly.var @look_up(%source, %first + %mine, %end)
  %next_slot = fly.var @look_up(%source, %first + @TILE + %mine, %end)
  fly.do @fetch(%incoming, %source, %first + %mine, %slot)
  fly.for %start = %first to %end step @TILE {
    fly.for %i = 0 to rank(%incoming) unroll {
      fly.set @my_runs(%tiles[%i][%mine, *]) = %incoming[%i]
    }
    fly.set %penalties[%mine] = if %slot >= 0 then 0.0 else -inf
    fly.set %slot = %next_slot
    fly.do @fetch(%incoming, %source, %start + @TILE + %mine, %slot)
    fly.set %next_slot = @look_up(%source, %start + 2 * @TILE + %mine, %end)
    fly.do @lds_barrier()
    fly.if %is_busy {
      fly.do @multiply_tile(%out, %softmax, %q, %tiles, %penalties, %start, %logit)
    }
    fly.do @lds_barrier()
  }
  fly.return (%out, %softmax)
}

fly.func @multiply_tile(%out, %softmax, %q, %tiles, %penalties, %start, %logit) {
  %keys = fly.var @my_part(@score_mma(), %tiles[0], "a")
  %scores = fly.let @zeros(f32, (4, @TILE / 16, 1))
  fly.do gemm(@score_mma(), %scores, %keys, %q, %scores)

  %numbers = fly.let @my_part(@score_mma(), @as_columns(make_view(%start, @TILE:1)), "c")
  %logits = fly.let map(%logit, %scores, %numbers) +
                    @my_part(@score_mma(), @as_columns(%penalties), "c")
  %weights = fly.let @T(@next_weights(%softmax, %out, %logits, 16))

  %by_key = fly.var select(@my_part(@value_mma(), @transposed(%tiles[1]), "a"), (1, 0, 2))
  %values = fly.var select(%by_key, (1, 0, 2))
  %depth = fly.let @extent(%values, 0)
  %operand = fly.let composition(%weights, (%depth, 1, 8 / %depth):(1, 0, %depth))
  fly.do gemm(@value_mma(), %out, %values, %operand, %out)
}

// `%row` is the output of this lane's query.
fly.func @store_output(%row, %out) {
  %mine = fly.let @my_part(@value_mma(), @as_columns(%row), "c")[*, *, 0]
  %runs = fly.let logical_divide(@transposed(%mine), (@COLUMNS, *))
  fly.set %runs = @transposed(%out[*, *, 0])
}
