// The interleaved loop, for fp8 on gfx950. Each SIMD has one wave, with its sums in AGPRs. Between
// the matrix instructions of a round it reads one half from LDS, and loads one for two steps on.
fly.import "halves.mlir"

// Any access to global memory, which is all that a load into LDS counts as.
fly.param @GLOBAL_ACCESS = 0x10

fly.func @interleaved_loop(%tiling, %a, %b, %steps) {
  %type = fly.let type_of(%a(0)[0])
  // Other types take two instructions a step for each sum, and LLVM then moves the sums about.
  fly.assert @takes_mx_instruction(%type), "the interleaved loop needs fp8 on gfx950"
  %mma = fly.let @product_mma(%tiling, %type, %type)
  %sums = fly.let @zero_sums(%tiling, @sum_type(%type))
  %slots, %load, %loads = fly.let @start_ring((@half_of_step, %a, %b), @threads_of(%tiling), 8)
  %parts = fly.let @half_parts(%mma, %slots[0])
  fly.do @wait_for_loads(6 * %loads)
  fly.do @meet()
  fly.do @each_of((@A0, @B0), (@read_half, %mma, %parts, %slots[0]))
  fly.do @keep_in_agprs(%sums)
  fly.do @for_each_step(%steps, 2, (@interleaved_step, %mma, %sums, %parts, %slots, %load, %loads))
  fly.do @keep_in_agprs(%sums)
  fly.do @wait_for_loads(0)
  fly.return %sums
}

// Left to itself, LLVM keeps some of the sums in VGPRs and moves them about in the loop.
fly.func @keep_in_agprs(%sums) {
  %runs = fly.let group(%sums, 1, 3)
  fly.for %i = 0 to @extent(%runs, 1) unroll {
    fly.set %runs[*, %i] = asm("", "=a,0", type_of(%sums)[4], %runs[*, %i])
  }
}

// Counting from this step's first half, round r reads half r + 2 and loads half r + 8. One barrier
// serves two rounds.
fly.func @interleaved_step(%mma, %sums, %parts, %slots, %load, %loads, %k, %slot) {
  %products = fly.let @extent(%parts[@A0], 1) * @extent(%parts[@B0], 1)
  fly.for %round = 0 to 4 unroll {
    fly.if %round mod 2 == 0 {
      fly.do @wait_for_loads(4 * %loads)
      fly.do @meet()
    }
    fly.do @read_half(%mma, %parts, %slots[(%slot + %round / 2) mod 2], (%round + 2) mod 4)
    fly.do %load(%k, %slot, %round + 8)
    %quadrant, %a, %b = fly.let @round_of(%sums, %parts, %round)
    fly.do @accumulate(%mma, %quadrant, %a, %b)
    fly.do @interleave(%loads, ((@MFMA, 1), (@LDS_READ, 2), (@MFMA, %products / %loads - 1),
                                (@GLOBAL_ACCESS, 1)))
    fly.do @schedule_barrier()
  }
}
