// The loop for a shuffled B, which goes from memory straight into operand registers: the waves lie
// side by side, so no two want the same part of it. Only A passes through LDS.
fly.import "steps.mlir"

fly.func @direct_b_loop(%tiling, %a, %b, %steps) {
  %a_first, %threads = fly.let (%a(0)[0], @threads_of(%tiling))
  %type = fly.let type_of(%a_first)
  %mma = fly.let @product_mma(%tiling, %type, %type)
  %sums = fly.let @zero_sums(%tiling, @sum_type(%type))
  %tiles = fly.let (@shared_like(%a_first), @shared_like(%a_first))
  %runs = fly.var @runs_of(%a_first, %threads)
  // A is needed first, and loads complete in order.
  fly.do @schedule_barrier()
  %first = fly.var @part_of_b(%mma, %b(0)[0])
  %b_parts = fly.let (%first, registers(%type, get_shape(%first)))
  fly.do @schedule_barrier()
  fly.set @runs_of(%tiles[0], %threads) = %runs
  fly.do @fetch_to_registers(%runs, @runs_of(%a(1)[0], %threads), %a(1)[1])
  fly.do @for_each_step(%steps, 2, (@direct_b_step, %mma, %threads, %sums, %a, %b, %tiles, %runs,
                                    %b_parts))
  fly.return %sums
}

// The swizzle is for rows of 128 bytes, so longer ones are cut up.
fly.func @shared_like(%tile) {
  %type, %width = fly.let (type_of(%tile), 8 * @run_of(type_of(%tile)))
  fly.return group(@swizzled_tiles(%type, @extent(%tile, 0), %width, @extent(%tile, 1) / %width),
                   1, 3)
}

fly.func @runs_of(%tile, %threads) { fly.return group(@deal(%tile, %threads), 1, 3) }

// An operand in pieces of one block of rows and at least 16 bytes of K, as (piece, (rows, K)).
fly.func @in_pieces(%part) {
  %values = fly.let @extent(%part, 0)
  fly.return zipped_divide(%part, (%values, 1, ceil_div(@run_of(type_of(%part)), %values)))
}

// A step multiplies one piece of A at a time, and reads 32 bytes ahead. Its early pieces also load
// B for the next step, and its last quarter passes A on to LDS and loads it again.
fly.func @direct_b_step(%mma, %threads, %sums, %a, %b, %tiles, %runs, %b_parts, %k, %slot) {
  %from = fly.let @in_pieces(@part_of_a(%mma, %tiles[%slot]))
  %pieces = fly.let registers(type_of(%from), get_shape(%from))
  %b_tile, %b_skip = fly.let %b(%k + 1)
  %a_tile, %a_skip = fly.let %a(%k + 2)
  %b_next, %a_next = fly.let (@in_pieces(@part_of_b(%mma, %b_tile)), @runs_of(%a_tile, %threads))
  %count = fly.let @extent(%from, 1)
  %early, %lead = fly.let (3 * %count / 4, 256 / (@extent(%from, 0) * bits(type_of(%from))))
  %late = fly.let %count - %early
  fly.do @meet()
  fly.for %i = -%lead to %count unroll {
    fly.do @copy_turn(%pieces, %from, (), %i + %lead, %count)
    fly.do @copy_turn(@in_pieces(%b_parts[1 - %slot]), %b_next, %b_skip, %i + 1, %early + 1)
    fly.do @copy_turn(@runs_of(%tiles[1 - %slot], %threads), %runs, (), %i - %early, %late)
    fly.do @copy_turn(%runs, %a_next, %a_skip, %i - %early, %late)
    fly.do @schedule_barrier()
    fly.if %i >= 0 {
      fly.do @multiply_piece(%mma, %sums, %pieces[(*, *, *), %i], %b_parts[%slot], %i)
      fly.do @schedule_barrier()
    }
  }
}

// One of `%turns` even shares of a copy of (values, items). Any other turn does nothing. Only a
// copy from a buffer has a skip.
fly.func @copy_turn(%to, %from, %skip, %turn, %turns) {
  %items = fly.let @extent(%to, 1)
  fly.for %i = ceil_div(max(%turn, 0) * %items, %turns)
          to min(ceil_div(max(%turn + 1, 0) * %items, %turns), %items) unroll {
    fly.if %skip == () {
      fly.set %to[*, %i] = %from[*, %i]
    } else {
      fly.do @fetch_to_registers(%to[*, %i], %from[*, %i], %skip)
    }
  }
}

fly.func @multiply_piece(%mma, %sums, %piece, %b, %i) {
  %down = fly.let @extent(%sums, 2)
  fly.do @accumulate(%mma, logical_divide(%sums, (*, *, 1))[*, *, (*, %i mod %down)], %piece,
                     logical_divide(%b, (*, *, @extent(%piece, 2)))[*, *, (*, %i / %down)])
}
