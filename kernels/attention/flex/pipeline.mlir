// The loop of a workgroup over tiles of keys. A step has four phases, with a barrier after each:
//
//   memory    read K(n) from LDS, start loading K(n + 1)
//   matrix    S(n) = K(n) * Q^T, beside the end of the softmax of tile n - 1
//   memory    apply the mods to S(n) and find its maximum; read V(n - 1), start loading V(n)
//   matrix    O += V(n - 1)^T * P(n - 1), beside the start of the softmax of tile n
//
// Of eight waves, the last four run one phase behind. Each SIMD then has one wave in a matrix phase
// and one in a memory phase.
fly.import "logits.mlir"
fly.import "products.mlir"
fly.import "softmax.mlir"
fly.import "visibility.mlir"

// Attention of 32 queries a wave over a range of tiles. Gives (output, base, sum): this lane's part
// of its query's output, for `@write_output`, and the results of `@normalise_output`.
//
//   %query    this lane's row of Q
//   %cache    (K, V, page_of, length). K and V have one layout, (pages, keys of a page, d), and
//             `page_of(key)` gives a page, also for keys past the length. `()` in its place means
//             that they are (keys, d). A wave's `@TILE_KEYS / %waves` keys must share a page
//   %mods     as logits.mlir describes them
//   %queries  the least and the greatest query that this wave gives to the mask
//   %tiles    (first, end), the same for all waves
fly.func @attend(%query, %cache, %mods, %queries, %tiles, %waves) {
  %type, %d = fly.let (type_of(%query), size(%query))
  %slots = fly.let (@key_slots(%type, %d), @value_slots(%type, %d))
  %operand, %wave = fly.let (@read_query(%query), @wave_id())
  %softmax, %output = fly.let (@start_softmax(), @empty_output(%d))
  %mask = fly.let %mods[2]
  %reach = fly.let if %cache[2] == () then min(@plan_reach(%mask), @tiles_in_buffer(%cache[0]))
                   else @plan_reach(%mask)
  fly.for %first = %tiles[0] to %tiles[1] step %reach {
    %end = fly.let min(%first + %reach, %tiles[1])
    %plan = fly.let @plan_tiles(%mask, %queries, %first, %end, %cache[3], %waves)
    fly.if %plan[0] > 0 {
      // Else LLVM would keep all that follows from the wave's number in registers between plans.
      %job = fly.let (%operand, %cache, %slots, %mods, asm("", "=s,0", i32, %wave), %waves)
      fly.do @follow_plan(%job, %plan, %softmax, %output)
    }
  }
  fly.return prepend(@normalise_output(%softmax, %output), %output)
}

// The first step has no earlier tile to finish, and the last tile is finished after the loop.
fly.func @follow_plan(%job, %plan, %softmax, %output) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  %count, %first, %after, %is_whole, %low = fly.let %plan
  %is_staggered = fly.let %waves == 8
  %pending = fly.let registers(f32, @TILE_KEYS / 2)
  %state = fly.let (%softmax, %output, %pending)

  %here, %ahead = fly.let (@place_of(%job, %first), @place_of(%job, %after(%first)))
  fly.do @load_first_tile(%job, 0, %here)
  fly.do @end_memory_phase(0)
  fly.if %is_staggered and %wave >= 4 {
    fly.do @bare_barrier()
  }

  fly.do @tile_step(%job, %plan, %state, %here, %ahead, 0, true, %count > 1)
  %slot = fly.var 1
  fly.for %n = 1 to %count {
    fly.do @tile_step(%job, %plan, %state, %here, %ahead, %slot, false, %n + 1 < %count)
    fly.set %slot = %slot xor 1
  }

  %weights = fly.let @finish_weights(%softmax, %pending, type_of(%query))
  fly.do @end_memory_phase(0)
  fly.if %is_staggered and %wave < 4 {
    fly.do @bare_barrier()
  }
  fly.do @add_values(%output, @read_values(%slots[1][*, *, (%count - 1) mod 2]), %weights)
}

// Moves `%here` and `%ahead` on by a tile.
fly.func @tile_step(%job, %plan, %state, %here, %ahead, %slot, %is_first, %has_next) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  %count, %first, %after, %is_whole, %low = fly.let %plan
  %softmax, %output, %pending = fly.let %state
  %d, %unit = fly.let (@extent(%slots[0], 1), @logit_unit(%mods))
  %loads = fly.let @loads_per_tile(%d, %waves)
  %interleaved = fly.let if %is_first then 0 else @TILE_KEYS / 32 * @extent(%query, 2)

  // Each load comes after the reads of its array: before them, LLVM would have them wait for it.
  %keys = fly.let @read_keys(%slots[0][*, *, %slot])
  fly.do @load_later_tile(%job, 0, %ahead, %slot xor 1, %low, %has_next)
  fly.do @end_memory_phase(%loads)

  %later = fly.let @place_of(%job, %after(%ahead[0][0]))
  %scores = fly.let @multiply_keys(%keys, %query)
  %weights = fly.let if %is_first then ()
                     else @pin_all(@finish_weights(%softmax, %pending, type_of(%query)))
  fly.do @pin_all(%softmax[1])
  fly.do @end_matrix_phase(%interleaved, 3)

  %start = fly.let %here[0][0] * @TILE_KEYS
  fly.do @apply_mods(%mods, @pin_all(%scores), @keys_of_scores(%d) + %start, %start + @TILE_KEYS,
                     if %is_first then %cache[3] else (), %is_whole(%here[0][0]))
  %values = fly.let if %is_first then () else @read_values(%slots[1][*, *, %slot xor 1])
  fly.do if %is_first then @load_first_tile(%job, 1, %here)
         else @load_later_tile(%job, 1, %here, %slot, %low, true)
  %base, %has_moved = fly.let @next_base(%softmax, %scores, %unit)
  fly.do @end_memory_phase(%loads)

  fly.if not %is_first {
    fly.do @add_values(%output, %values, %weights)
  }
  fly.do @begin_weights(%pending, %scores, %unit, %base)
  fly.do @pin_all(%pending)
  fly.do @end_matrix_phase(%interleaved, 2)
  // A first step nearly always moves the base, and a branch there costs LLVM much time.
  fly.if %is_first or @seldom(%has_moved) {
    fly.do @rebase(%softmax, %output, %base)
  }
  fly.for %i = 0 to 2 unroll {
    fly.set %here[%i] = %ahead[%i]
    fly.set %ahead[%i] = %later[%i]
  }
}

fly.func @first_key_of_wave(%job, %tile) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  fly.return %tile * @TILE_KEYS + %wave * (@TILE_KEYS / %waves)
}

// Where this wave's keys of a tile are, as (tile, page). It is looked up a step before their first
// load. The two have registers of their own, as LLVM finds no induction variables in a vector.
fly.func @place_of(%job, %tile) {
  %page_of, %key = fly.let (%job[1][2], @first_key_of_wave(%job, max(%tile, 0)))
  fly.return (@filled(i32, 1, %tile), @filled(i32, 1, if %page_of == () then 0 else %page_of(%key)))
}

// This wave's rows of a tile of K, if `%which` is 0, or of V.
fly.func @rows_of_wave(%job, %which, %tile, %page) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  %all, %key = fly.let (%cache[%which], @first_key_of_wave(%job, %tile))
  fly.return if %cache[2] == () then @rows_from(%all, %key, @TILE_KEYS / %waves)
    else @rows_from(%all[@uniform(%page), *, *], %key mod @extent(%all, 1), @TILE_KEYS / %waves)
}

// These start the loads. Only a plan's first tile can lack keys, which become zeros.
fly.func @load_first_tile(%job, %which, %place) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  %rows = fly.let @rows_of_wave(%job, %which, %place[0][0], %place[1][0])
  %present = fly.let %cache[3] - @first_key_of_wave(%job, %place[0][0])
  fly.do @start_loading(%slots[%which][*, *, 0], @guarded_rows(%rows, %present), 0, %wave)
}

// Without pages, one buffer from the plan's tile `%low` serves them all.
fly.func @load_later_tile(%job, %which, %place, %slot, %low, %exists) {
  %query, %cache, %slots, %mods, %wave, %waves = fly.let %job
  %origin = fly.let if %cache[2] == () then %low else %place[0][0]
  %rows = fly.let @rows_of_wave(%job, %which, %origin, %place[1][0])
  %skip = fly.let (%place[0][0] - %origin) * @TILE_KEYS * get_stride(%rows)[0]
  fly.do @start_loading(%slots[%which][*, *, %slot], @rows_if(%exists, %rows), %skip, %wave)
}

// Keeps the optimiser from moving the work on these registers into a later phase.
fly.func @pin_all(%t) {
  %words = fly.let recast(f32, %t)
  fly.set %words = @pin(%words)
  fly.return %t
}

// All but the wave's last `%in_flight` loads must have landed. That is a phase before anyone reads
// them, so the waves that run behind have waited too.
fly.func @end_memory_phase(%in_flight) {
  fly.do @schedule_barrier()
  fly.do @wait_for_loads(%in_flight)
  fly.do @lds_barrier()
  fly.do @set_priority(1)
  fly.do @schedule_barrier()
}

// Each matrix instruction covers an exponential and `%others` vector instructions.
fly.func @end_matrix_phase(%instructions, %others) {
  fly.do @interleave(%instructions, ((@MFMA, 1), (@VALU, %others), (@TRANSCENDENTAL, 1)))
  fly.do @schedule_barrier()
  fly.do @set_priority(0)
  fly.do @bare_barrier()
  fly.do @schedule_barrier()
}
