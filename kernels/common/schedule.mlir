// Hints for the order of instructions. None changes a result.

// Classes of instructions, which may be added up.
fly.param @VALU = 0x2
fly.param @SALU = 0x4
fly.param @MFMA = 0x8
fly.param @LDS_READ = 0x100
fly.param @LDS_WRITE = 0x200
fly.param @TRANSCENDENTAL = 0x400

// No instruction is moved across this point.
fly.func @schedule_barrier() { fly.do intrinsic("llvm.amdgcn.sched.barrier", (), 0) }

// Asks that the code before it be ordered as `%groups`, a tuple of (class, count), `%times` over.
fly.func @interleave(%times, %groups) {
  fly.for %i = 0 to %times * rank(%groups) unroll {
    %class, %count = fly.let %groups[%i mod rank(%groups)]
    fly.do intrinsic("llvm.amdgcn.sched.group.barrier", (), %class, %count, 0)
  }
}

// From 0 to 3. Of the waves on a SIMD, the highest issues first.
fly.func @set_priority(%level) { fly.do intrinsic("llvm.amdgcn.s.setprio", (), i16(%level)) }

// The same numbers, but computed by this point: the optimiser cannot sink them to their use.
fly.func @pin(%x) { fly.return map(asm, "", "=v,0", type_of(%x), %x) }

// The same condition, with the hint that it is usually false.
fly.func @seldom(%condition) { fly.return intrinsic("llvm.expect", i1, %condition, false) }
