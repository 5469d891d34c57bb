// What the tuned main loops share.
//
// A loop is called as `loop(tiling, a, b, steps)` and returns the thread's sums. `a(k)` and `b(k)`
// give the block's tiles for step k of K as (tile, skip): the first step's tile in a buffer, and
// how many elements further on this one lies. So a step changes one scalar offset, and no lane's.
// Past the last step the buffers are empty: a loop may fetch ahead to the end, and touch no memory.
fly.import "common/buffers.mlir"
fly.import "common/schedule.mlir"
fly.import "common/waits.mlir"
fly.import "../fragments.mlir"

// The atom needs whole runs of 16 bytes in registers, which an operand may not have.
fly.func @fetch_to_registers(%to, %from, %skip) {
  %runs = fly.let registers(type_of(%to), get_shape(%to))
  fly.do @copy_skipping(atom("cdna3.buffer_copy", 128, type_of(%to)), %runs, %from, %skip)
  fly.set %to = %runs
}

// Calls `%step(k, slot)` for each k. The slot, k mod `%slots`, is static, since LLVM tells the
// targets of loads apart only if they are separate registers or allocations.
fly.func @for_each_step(%steps, %slots, %step) {
  %looped = fly.let %steps - %steps mod %slots
  // LLVM would unroll a single trip, and spill in the straight code.
  %end = fly.let if %looped == %slots then asm("", "=s,0", i32, %looped) else %looped
  fly.for %first = 0 to %end step %slots {
    fly.for %slot = 0 to %slots unroll {
      fly.do %step(%first + %slot, %slot)
    }
  }
  fly.for %k = %looped to %steps unroll {
    fly.do %step(%k, %k mod %slots)
  }
}

// The waves meet once their LDS accesses are done, and no instruction is moved across.
fly.func @meet() {
  fly.do @schedule_barrier()
  fly.do @lds_barrier()
  fly.do @schedule_barrier()
}
