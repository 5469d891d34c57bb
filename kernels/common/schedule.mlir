// Hints for the order of instructions. None changes a result. NVIDIA's assembler orders them by
// itself, so there the first three do nothing.
fly.import "chips.mlir"

// Classes of instructions, which may be added up.
fly.param @VALU = 0x2
fly.param @SALU = 0x4
fly.param @MFMA = 0x8
fly.param @LDS_READ = 0x100
fly.param @LDS_WRITE = 0x200
fly.param @TRANSCENDENTAL = 0x400

// No instruction is moved across this point.
fly.func @schedule_barrier() { fly.do @amd_hint("llvm.amdgcn.sched.barrier", 0) }

// Asks that the code before it be ordered as `%groups`, a tuple of (class, count), `%times` over.
fly.func @interleave(%times, %groups) {
  fly.for %i = 0 to (if @IS_NVIDIA then 0 else %times * rank(%groups)) unroll {
    %class, %count = fly.let %groups[%i mod rank(%groups)]
    fly.do intrinsic("llvm.amdgcn.sched.group.barrier", (), %class, %count, 0)
  }
}

// From 0 to 3. Of the waves on a SIMD, the highest issues first.
fly.func @set_priority(%level) { fly.do @amd_hint("llvm.amdgcn.s.setprio", i16(%level)) }

fly.func @amd_hint(%name, %x) { fly.do if @IS_NVIDIA then () else intrinsic(%name, (), %x) }

// The same numbers, but computed by this point: the optimiser cannot sink them to their use.
fly.func @pin(%x) {
  %register = fly.let if not @IS_NVIDIA then "=v,0"
                 else if type_of(%x) == f32 then "=f,0" else "=r,0"
  fly.return map(asm, "", %register, type_of(%x), %x)
}

// The same condition, with the hint that it is usually false.
fly.func @seldom(%condition) { fly.return intrinsic("llvm.expect", i1, %condition, false) }
