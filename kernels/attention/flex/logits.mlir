// Applying the mods to a lane's scores. They are (scale, score mod, mask, query). The scale is
// positive, and each mod is `()` or a function: of (scaled score, query, key), or of (query, key).
fly.import "common/copies.mlir"
fly.import "common/schedule.mlir"

fly.param @MOST_KEYS = (1 << 30) - 1

// What takes a modified score to base 2. The softmax multiplies by it in the instruction that
// subtracts the base, so neither the scale nor log2(e) costs an instruction of its own.
fly.func @logit_unit(%mods) { fly.return (if %mods[1] == () then %mods[0] else 1.0) * @LOG2E }

// `%keys` has the key of each score, in a tile that ends before `%end`. Keys from `%length` on are
// hidden; it is `()` if there can be none. `%is_whole` says that the mask shows all the others.
//
// The pins keep LLVM from making vectors of the mods, which would spill.
fly.func @apply_mods(%mods, %scores, %keys, %end, %length, %is_whole) {
  %scale, %score_mod, %mask, %query = fly.let %mods
  fly.if %score_mod <> () {
    fly.set %scores = @pin(map(@modified_score, %score_mod, %query, %length,
                               @pin(%scores * %scale), @as_sums(%keys)))
  }
  fly.if %mask <> () and @seldom(not %is_whole) {
    fly.do @hide_scores(%scores, %keys, (@is_shown, %mask, %query, %length))
  }
  fly.if %length <> () and @seldom(%length < %end) {
    fly.do @hide_scores(%scores, %keys, (@is_below, %length))
  }
}

// Eight at a time, since each condition takes two scalar registers until it is used.
fly.func @hide_scores(%scores, %keys, %is_kept) {
  fly.for %i = 0 to size(%scores) / 8 unroll {
    %some = fly.let @nth_run(%scores, 8, %i)
    fly.set %some = @pin(map(@kept_score, %is_kept, %some, @nth_run(%keys, 8, %i)))
    fly.do @schedule_barrier()
  }
}

fly.func @kept_score(%is_kept, %score, %key) { fly.return if %is_kept(%key) then %score else -inf }
fly.func @is_below(%length, %key) { fly.return %key < %length }

// A mod may index a tensor, so it is never asked about a key that does not exist.
fly.func @existing_key(%key, %length) {
  fly.return if %length == () then %key else min(%key, %length - 1)
}
fly.func @is_shown(%mask, %query, %length, %key) {
  fly.return %mask(%query, @existing_key(%key, %length))
}
fly.func @modified_score(%score_mod, %query, %length, %score, %key) {
  fly.return f32(%score_mod(%score, %query, @existing_key(%key, %length)))
}

// The same keys, as constants plus a base of which LLVM knows only the range. If it knew the low
// bits it would form each key with an `or`, and `key - query` would take two instructions.
fly.func @as_sums(%keys) {
  fly.return make_view(@pin(%keys[0]) and @MOST_KEYS, get_layout(%keys))
}
