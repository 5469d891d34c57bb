// The ping-pong loop. Two groups of four waves run one barrier apart, so each SIMD has one wave
// that multiplies while its other wave reads LDS and fetches.
fly.import "halves.mlir"

fly.func @ping_pong_loop(%tiling, %a, %b, %steps) {
  %source, %type = fly.let ((@half_of_step, %a, %b), type_of(%a(0)[0]))
  %mma = fly.let @product_mma(%tiling, %type, %type)
  %sums = fly.let @zero_sums(%tiling, @sum_type(%type))
  %start = fly.let if @target == "gfx950" then @start_direct else @start_staged
  %slots, %refill = fly.let %start(%source, @threads_of(%tiling))
  %is_late = fly.let @wave_id() >= 4
  fly.do @meet()
  fly.if %is_late {
    fly.do @bare_barrier()
  }
  fly.do @for_each_step(%steps, rank(%slots), (@ping_pong_step, %mma, %sums, %slots, %refill))
  fly.if not %is_late {
    fly.do @bare_barrier()
  }
  // The empty fetches past the last step.
  fly.do @wait_for_loads(0)
  fly.return %sums
}

// A round reads only the halves that it lacks. A round later both groups have read them, and they
// may be refilled.
fly.func @ping_pong_step(%mma, %sums, %slots, %refill, %k, %slot) {
  %parts = fly.let @half_parts(%mma, %slots[%slot])
  fly.for %round = 0 to 4 unroll {
    fly.do @each_of(((@A0, @B0), (@B1,), (@A1,), ())[%round],
                    (@read_half, %mma, %parts, %slots[%slot]))
    fly.do %refill(%k, %slot, %round)
    fly.do @meet()
    fly.do @set_priority(1)
    %quadrant, %a, %b = fly.let @round_of(%sums, %parts, %round)
    fly.do @accumulate(%mma, %quadrant, %a, %b)
    fly.do @set_priority(0)
    fly.do @schedule_barrier()
    fly.do @bare_barrier()
    fly.do @schedule_barrier()
  }
}

// On gfx950 each round starts the half that is seven further on. The step's one wait completes the
// next step, and leaves three halves in flight.
fly.func @start_direct(%source, %threads) {
  %slots, %load, %loads = fly.let @start_ring(%source, %threads, 7)
  fly.do @wait_for_loads(3 * %loads)
  fly.return (%slots, (@refill_direct, %load, %loads))
}

fly.func @refill_direct(%load, %loads, %k, %slot, %round) {
  fly.do %load(%k, %slot, %round + 7)
  fly.if %round == 3 {
    fly.do @wait_for_loads(3 * %loads)
  }
}

// On gfx942 LDS has one slot, and registers are the other. They are loaded again as soon as they
// have been written to LDS, so each load has a whole step to arrive.
fly.func @start_staged(%source, %threads) {
  %all = fly.let @shared_halves(%source, 4)
  %tiles = fly.let (%all[*, *, 0], %all[*, *, 1], %all[*, *, 2], %all[*, *, 3])
  %staged = fly.let @tuple_of(4, (@first_runs, %source, %threads))
  %pass_on = fly.let (@pass_on, %source, %threads, %tiles, %staged)
  fly.do @tuple_of(4, append(%pass_on, 1))
  fly.return ((%tiles,), (@refill_staged, %pass_on, size(%staged[0]) / @run_of(type_of(%all))))
}

fly.func @first_runs(%source, %threads, %half) {
  %runs = fly.var @deal(%source(0, %half)[0], %threads)
  fly.return %runs
}

// One wait serves both halves of a round, where LLVM would have one for each load.
fly.func @refill_staged(%pass_on, %loads, %k, %slot, %round) {
  fly.if %round mod 2 == 1 {
    fly.do @wait_for_loads(2 * %loads)
  }
  fly.do @each_of(((), (@A0, @B0), (), (@B1, @A1))[%round], append(%pass_on, %k + 2))
}

// Loads complete in order, so the waits are exact only if the loads always start in one order.
fly.func @pass_on(%source, %threads, %tiles, %staged, %next, %half) {
  fly.set @deal(%tiles[%half], %threads) = %staged[%half]
  %from, %skip = fly.let %source(%next, %half)
  fly.do @fetch_to_registers(%staged[%half], @deal(%from, %threads), %skip)
  fly.do @schedule_barrier()
}
