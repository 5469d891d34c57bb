// Attention on quantised operands. A wave has 32 queries, and forms S = K * Q^T and O^T = V^T * P
// with 32x32 instructions. Lanes n and n + 32 hold query n, and take turns along k in runs of 16
// bytes, in every operand. The keys are so ordered that a lane's scores are such runs of P.
fly.import "attention/online_softmax.mlir"
fly.import "common/tiles.mlir"
fly.import "common/waits.mlir"
fly.import "quantise.mlir"

fly.param @THREADS = 2 * @BLOCK_QUERIES

// The row of a 32-row block that each row of the instruction stands for. With it, a lane's 16
// results are consecutive.
fly.param @ROW_ORDER = (4, 2, 4):(1, 16, 4)

fly.func @lane_half() { fly.return @lane_id() / 32 }
fly.func @by_halves(%length) { fly.return (16, 2, %length / 32):(1, 16, 32) }

// gfx950's scaled instruction is the faster one for fp8 too.
fly.func @mma_for(%type) {
  fly.return if @target == "gfx950" and %type <> i8
             then atom("cdna4.mfma_scale", 32, 32, 64, %type, %type, f32) else @mma_32x32(%type)
}

// Registers of bytes (k, block) as an operand of that instruction.
fly.func @as_operand(%type, %bytes, %blocks) {
  %size = fly.let if @target == "gfx942" then 8 else if %type == i8 then 16 else 32
  %depth = fly.let size(%bytes) * 8 / bits(%type) / %blocks
  fly.return make_view(get_iter(recast(%type, %bytes)),
                       (%size, %blocks, %depth / %size):(1, %depth, %size))
}

// The operand that holds row `%row` of each 32 of a matrix of bytes.
fly.func @read_operand(%type, %matrix, %row) {
  %blocks = fly.let @extent(%matrix, 0) / 32
  %split = fly.let composition(@transposed(%matrix),
                               (@by_halves(@extent(%matrix, 1)), (32, %blocks):(1, 32)))
  %bytes = fly.var %split[(*, @lane_half(), *), (%row, *)]
  fly.return @as_operand(%type, %bytes, %blocks)
}

// Its MX scales: the halves of a wave take turns along a row's four.
fly.func @read_scales(%scales, %row) {
  %words = fly.var logical_divide(recast(i32, %scales)[*, 0], 32:1)[%row, *]
  %of_steps = fly.let registers(i32, (1, size(%words), 2))
  fly.for %step = 0 to 2 unroll {
    fly.set %of_steps[0, *, %step] = %words >> 8 * (2 * %step + @lane_half()) and 255
  }
  fly.return %of_steps
}

fly.func @nth_block(%matrix, %rows, %n) {
  fly.return flat_divide(%matrix, (%rows, @extent(%matrix, 1)))[*, *, %n, 0]
}

// This lane's query of a band of 32, and its scale or scales.
fly.func @read_query(%codes, %scales, %band) {
  %row = fly.let @lane_id() mod 32
  fly.return (@read_operand(@CODE, @nth_block(recast(i8, %codes), 32, %band), %row),
              if @IS_MX then @read_scales(@nth_block(%scales, 32, %band), %row)
              else %scales[32 * %band / @BLOCK_QUERIES])
}

// The products of a tile of keys with the query, times `%unit`.
fly.func @tile_logits(%query, %k_tile, %k_scales, %tile, %unit) {
  %row = fly.let @ROW_ORDER[@lane_id() mod 32]
  %keys = fly.let @read_operand(@CODE, %k_tile, %row)
  %scores = fly.let @zeros(@sum_type(@CODE), (16, @TILE / 32, 1))
  fly.if @IS_MX {
    fly.do gemm(@mma_for(@CODE), %scores, %keys, %query[0], %scores,
                @read_scales(@nth_block(%k_scales, @TILE, %tile), %row), %query[1])
  } else {
    fly.do gemm(@mma_for(@CODE), %scores, %keys, %query[0], %scores)
  }
  fly.return %scores * (if @IS_MX then %unit else %unit * %query[1] * %k_scales[%tile])
}

// Leaves the first `%count` keys of a tile.
fly.func @hide_after(%logits, %count) {
  %places = fly.let make_view(0, (16, @TILE / 32):(1, 32))
  fly.set %logits = if %places < %count - 16 * @lane_half() then %logits else -inf
}

fly.func @add_values(%out, %v_tile, %weights) {
  %values = fly.let @read_operand(@FP8, %v_tile, @ROW_ORDER[@lane_id() mod 32])
  %lifted = fly.let @to_fp8_in_range(%weights * @FP8_MAX)
  fly.do gemm(@mma_for(@FP8), %out, %values, @as_operand(@FP8, %lifted, 1), %out)
}

fly.func @scales_of(%scales, %b, %head) {
  fly.return if @IS_MX then %scales[%b, %head, *, *] else %scales[%b, %head, *]
}

// LDS holds two tiles: one is multiplied while the next arrives. The last queries come first, as a
// causal mask gives them the most work.
fly.kernel @attend_block(%o, %q_codes, %q_scales, %k_codes, %k_scales, %v_codes, %v_scales, %keys,
                         %scale) {
  %head, %b, %queries = fly.let (@block_id(0), @block_id(2), @extent(%o, 1))
  %block, %kv_head = fly.let (ceil_div(%queries, @BLOCK_QUERIES) - 1 - @block_id(1), %head / @GROUP)
  %band = fly.let %block * (@BLOCK_QUERIES / 32) + @wave_id()
  %i = fly.let 32 * %band + @lane_id() mod 32
  %query = fly.let @read_query(%q_codes[%b, %head, *, *], @scales_of(%q_scales, %b, %head), %band)
  %reach = fly.let (@keys_seen, %keys, %keys - %queries)
  %tiles = fly.let ceil_div(%reach((%block + 1) * @BLOCK_QUERIES - 1), @TILE)

  %k_bytes = fly.let recast(i8, %k_codes[%b, %kv_head, *, *])
  %fetch = fly.let (@fetch_tile, %k_bytes, recast(i8, %v_codes[%b, %kv_head, *, *, *]))
  %k_lds = fly.let @swizzled_tiles(i8, @TILE, @extent(%k_bytes, 1), 2)
  %v_lds = fly.let @swizzled_tiles(i8, @D, @TILE, 2)
  %out, %softmax = fly.let (@zeros(f32, (16, @D / 32, 1)), @no_keys_yet())
  fly.if %tiles > 0 {
    fly.do @stage_tile(%k_lds, %v_lds, %fetch(0), 0)
  }
  fly.for %tile = 0 to %tiles {
    %slot, %next = fly.let (%tile mod 2, %fetch(min(%tile + 1, %tiles - 1)))
    fly.do @lds_barrier()
    %logits = fly.let @tile_logits(%query, %k_lds[*, *, %slot], @scales_of(%k_scales, %b, %kv_head),
                                   %tile, %scale * @LOG2E)
    fly.if (%tile + 1) * @TILE > %reach(32 * %band) {
      fly.do @hide_after(%logits, %reach(%i) - %tile * @TILE)
    }
    fly.do @add_values(%out, %v_lds[*, *, %slot], @next_weights(%softmax, %out, %logits, 32))
    fly.do @stage_tile(%k_lds, %v_lds, %next, %slot xor 1)
  }

  %result = fly.let %out * (@softmax_norm(@softmax_totals(%softmax, 32)[1]) * (1 / @FP8_MAX))
  fly.if %i < %queries {
    fly.set @my_columns(%o[%b, %i, %head, *]) = %result * @my_columns(%v_scales[%b, %kv_head, *])
  }
}

fly.func @keys_seen(%keys, %shift, %query) {
  fly.return if @CAUSAL then @clamp(%query + %shift + 1, 0, %keys) else %keys
}

fly.func @my_columns(%row) {
  fly.return composition(%row, @by_halves(@D))[*, @lane_half(), *]
}

fly.func @fetch_tile(%k_bytes, %v_tiles, %tile) {
  %k = fly.var @deal(@nth_block(%k_bytes, @TILE, %tile), @THREADS)
  %v = fly.var @deal(%v_tiles[%tile, *, *], @THREADS)
  fly.return (%k, %v)
}

fly.func @stage_tile(%k_lds, %v_lds, %fetched, %slot) {
  fly.set @deal(%k_lds[*, *, %slot], @THREADS) = %fetched[0]
  fly.set @deal(%v_lds[*, *, %slot], @THREADS) = %fetched[1]
}
