// Which tiles of keys a workgroup visits, and in which of them a wave must mask its scores.
//
// A plan is (count, first, after, is_whole, low): how many tiles to visit, the first, a function
// from each to the next, one that tells whether the mask shows this wave all of a tile, and the
// lowest tile that it covers. What follows the last is not to be loaded, and may be negative.
//
// Tiles are visited from the highest down, so only a plan's first can reach past the last key.
fly.import "common/math.mlir"
fly.import "common/waits.mlir"
fly.import "common/wave.mlir"
fly.import "staging.mlir"

// The tiles that one plan can cover. Under a mask, each lane judges one.
fly.func @plan_reach(%mask) { fly.return if %mask == () then 1 << 30 else @wave_size }

// For the tiles from `%low` up to `%end`, of `%length` keys in all. `%mask` is `()` or a function
// of (query, key), and `%queries` are this wave's least and greatest.
fly.func @plan_tiles(%mask, %queries, %low, %end, %length, %waves) {
  fly.return if %mask == () then (%end - %low, %end - 1, (@add, -1), @any_tile, %low)
             else @plan_masked(%mask, %queries, %low, %end, %length, %waves)
}

fly.func @any_tile(%tile) { fly.return true }

fly.func @plan_masked(%mask, %queries, %low, %end, %length, %waves) {
  %tile = fly.let min(%low + @lane_id(), %end - 1)
  %keys = fly.let (%tile * @TILE_KEYS, min((%tile + 1) * @TILE_KEYS, %length) - 1)
  %sees_all, %may_see = fly.let bounds(%mask, %queries, %keys)
  // The waves share their tiles and barriers, so all visit what any of them may see.
  %visited = fly.let @union_of_waves(@lane_bits(%may_see and %low + @lane_id() < %end), %waves)
  fly.return (i32(intrinsic("llvm.ctpop", i64, %visited)), @highest_tile(%visited, %low),
              (@highest_tile_below, %visited, %low), (@has_tile, @lane_bits(%sees_all), %low),
              %low)
}

fly.func @union_of_waves(%bits, %waves) {
  %of_wave = fly.let shared(i64, %waves)
  fly.set %of_wave[@wave_id()] = %bits
  fly.do @lds_barrier()
  %union = fly.let @uniform(@fold(@either, %of_wave))
  fly.do @lds_barrier()
  fly.return %union
}

// Sets of tiles, in which bit 0 stands for the tile `%low`.
fly.func @has_tile(%bits, %low, %tile) { fly.return (%bits >> (%tile - %low) and 1) <> 0 }
fly.func @highest_tile(%bits, %low) {
  fly.return %low + 63 - i32(intrinsic("llvm.ctlz", i64, %bits, false))
}
fly.func @highest_tile_below(%bits, %low, %tile) {
  fly.return @highest_tile(%bits and (i64(1) << (%tile - %low and 63)) - 1, %low)
}
