// Rotates Q and K by each token's position, and writes K and V to a paged cache, in one launch.
// Some blocks take K and V, and the others Q; or with GROUPED, a thread of K and V also takes the Q
// heads of their group.
fly.import "common/chips.mlir"
fly.import "common/tuples.mlir"
fly.import "rotation.mlir"

fly.param @T = bf16
fly.param @Q_HEADS = 32
fly.param @KV_HEADS = 8
fly.param @D = 128
fly.param @ROTARY_DIM = @D
fly.param @TRAILING = false
fly.param @PAIRING = "neox"
fly.param @TABLE_WIDTH = @ROTARY_DIM / 2
fly.param @INDEX = i32
fly.param @CACHE = @T
fly.param @BLOCK_SIZE = 16
fly.param @FLASH = true
fly.param @X = 16
fly.param @GROUPED = @IS_NVIDIA and @KV_HEADS > 0 and @Q_HEADS mod @KV_HEADS == 0 and
                     @Q_HEADS <= 8 * @KV_HEADS

fly.param @GROUP = if @GROUPED then @Q_HEADS / @KV_HEADS else 0
fly.param @IS_SCALED = @CACHE <> @T
// Long enough for 128-bit stores to the cache.
fly.param @RUN = @longest_run(@D, @run_of(@CACHE))

// Any of the three caches as (slot, head, d), where a slot is (place in its block, block).
fly.func @flash_slots(%cache) { fly.return group(select(%cache, (1, 0, 2, 3)), 0, 2) }
fly.func @value_slots(%cache) { fly.return group(select(%cache, (3, 0, 1, 2)), 0, 2) }
fly.func @key_slots(%cache) { fly.return group(group(select(%cache, (3, 0, 1, 4, 2)), 3, 5), 0, 2) }

fly.func @as_cached(%share, %scale) {
  fly.return if @IS_SCALED then @CACHE(%share * (1.0 / %scale[0])) else %share
}

// Blocks are numbered with those of K and V first. On NVIDIA's chips each of those is launched with
// the ones for the same tokens' Q, which is a little faster there.
fly.param @TEAM = if @GROUPED then 1 else 1 + ceil_div(@Q_HEADS, @KV_HEADS)

fly.func @my_block(%k) {
  %team = fly.let @block_id(0) / @TEAM
  fly.return if not @IS_NVIDIA then @block_id(0)
        else if @block_id(0) mod @TEAM == 0 then %team
        else @rotation_blocks(%k) + @block_id(0) - %team - 1
}

fly.func @rotated_query(%q, %cos_sin, %lane, %head, %token, %i) {
  %share = fly.let @load_share(%q[%token, %head * @GROUP + %i, *], %lane)
  fly.return @T(@rotated(%share, @D, (%lane, %head * @GROUP + %i, %token), %cos_sin))
}

fly.kernel @rotate_and_cache(%q_out, %k_out, %keys, %values, %q, %k, %v, %cos_sin, %slots,
                             %k_scale, %v_scale) {
  %block = fly.let @my_block(%k)
  %lane, %head, %token = fly.let @my_place(%block, @lanes_per_head(%k), @KV_HEADS)
  fly.if not @GROUPED and %block >= @rotation_blocks(%k) {
    fly.do @rotate_block(%q_out, %q, %block - @rotation_blocks(%k), %cos_sin)
  } else {
    fly.if %token < size(%slots) {
      %slot = fly.let %slots[%token]
      %value = fly.let @load_share(%v[%token, %head, *], %lane)
      %queries = fly.let @tuple_of(@GROUP, (@rotated_query, %q, %cos_sin, %lane, %head, %token))
      %key = fly.let @rotate_share(%k_out, %k, (%lane, %head, %token), %cos_sin)
      fly.for %i = 0 to @GROUP unroll {
        fly.do @store_share(%q_out[%token, %head * @GROUP + %i, *], %lane, %queries[%i])
      }
      fly.if %slot >= 0 {
        fly.do @store_share(%keys[%slot, %head, *], %lane, @as_cached(%key, %k_scale))
        fly.do @store_share(%values[%slot, %head, *], %lane, @as_cached(%value, %v_scale))
      }
    }
  }
}

// Each of Q, K and V has its own distance between tokens, so they may be parts of one projection.
fly.entry @rope_cache(
    %q_out: @T[(%tokens, @Q_HEADS, @D):(8 * %q_out_pitch, @D, 1)],
    %k_out: @T[(%tokens, @KV_HEADS, @D):(8 * %k_out_pitch, @D, 1)],
    %k_cache: if @FLASH then @CACHE[i64(%blocks), @BLOCK_SIZE, @KV_HEADS, @D]
              else @CACHE[i64(%blocks), @KV_HEADS, @D / @X, @BLOCK_SIZE, @X],
    %v_cache: if @FLASH then @CACHE[i64(%blocks), @BLOCK_SIZE, @KV_HEADS, @D]
              else @CACHE[i64(%blocks), @KV_HEADS, @D, @BLOCK_SIZE],
    %q: @T[(%tokens, @Q_HEADS, @D):(8 * %q_pitch, @D, 1)],
    %k: @T[(%tokens, @KV_HEADS, @D):(8 * %k_pitch, @D, 1)],
    %v: @T[(%tokens, @KV_HEADS, @D):(8 * %v_pitch, @D, 1)],
    %cos: @T[%max_position, @TABLE_WIDTH], %sin: @T[%max_position, @TABLE_WIDTH],
    %positions: @INDEX[%tokens] align bits(@INDEX) / 8,
    %slots: @INDEX[%tokens] align bits(@INDEX) / 8,
    %k_scale: if @IS_SCALED then f32[1] else () align 4,
    %v_scale: if @IS_SCALED then f32[1] else () align 4) {
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @CACHE == @T or @CACHE == @FP8, "CACHE must be T or the chip's fp8 type, @FP8"
  fly.assert @INDEX == i32 or @INDEX == i64, "INDEX must be i32 or i64"
  fly.assert @Q_HEADS > 0 and @KV_HEADS > 0 and @BLOCK_SIZE > 0,
             "Q_HEADS, KV_HEADS and BLOCK_SIZE must be positive"
  fly.assert not @GROUPED or @Q_HEADS mod @KV_HEADS == 0,
             "GROUPED needs Q_HEADS to be a multiple of KV_HEADS"
  fly.assert @D mod 8 == 0, "D must be a multiple of 8"
  fly.assert @FLASH or @D mod @X == 0 and (@X and @X - 1) == 0,
             "X must be a power of two that divides D"
  %keys, %values = fly.let if @FLASH then (@flash_slots(%k_cache), @flash_slots(%v_cache))
                           else (@key_slots(%k_cache), @value_slots(%v_cache))
  fly.launch @rotate_and_cache(%q_out, %k_out, %keys, %values, %q, %k, %v,
                               (@look_up, %cos, %sin, %positions), %slots, %k_scale, %v_scale)
      grid (if @IS_NVIDIA then @TEAM * @rotation_blocks(%k)
            else @rotation_blocks(%k) + (if @GROUPED then 0 else @rotation_blocks(%q)))
      block @THREADS
}
