// A ring of slots in LDS, and the copies that fill it. AMD's chips carry a tile there in registers,
// and NVIDIA's copy it asynchronously.
fly.import "tiles.mlir"

fly.func @columns_at(%matrix, %count, %i) {
  fly.return logical_divide(%matrix, (*, %count))[*, (*, %i)]
}

// Begins a copy of runs to LDS, as `@deal` gives them. The result is to be deposited.
fly.func @fetch(%to, %from) {
  %fetched = fly.var if @IS_NVIDIA then 0 else %from
  fly.return (%to, if @IS_NVIDIA then %from else %fetched)
}

// Makes one batch of a tuple of such copies.
fly.func @deposit(%copies) {
  fly.if @IS_NVIDIA {
    fly.do @deposit_part(%copies, 0, 1)
  } else {
    fly.for %i = 0 to rank(%copies) unroll {
      fly.set %copies[%i][0] = %copies[%i][1]
    }
  }
}

// On NVIDIA's chips, the same in parts that other work may come between.
fly.func @deposit_part(%copies, %part, %parts) {
  fly.for %i = 0 to rank(%copies) unroll {
    %to, %from = fly.let (group(%copies[%i][0], 1, -1), group(%copies[%i][1], 1, -1))
    %runs = fly.let @extent(%to, 1)
    fly.for %run = ceil_div(%part * %runs, %parts) to ceil_div((%part + 1) * %runs, %parts) unroll {
      fly.do copy(atom("sm80.cp_async", 128, type_of(%to)), %from[*, %run], %to[*, %run])
    }
  }
  fly.if %part == %parts - 1 and rank(%copies) > 0 {
    fly.do intrinsic("llvm.nvvm.cp.async.commit.group", ())
  }
}

// The threads meet, and all but their last `%pending` batches have arrived.
fly.func @await_batches(%pending) {
  fly.do if @IS_NVIDIA then intrinsic("llvm.nvvm.cp.async.wait.group", (), %pending) else ()
  fly.do barrier()
}

// Calls `%work(step, slot, later)` for each step. `later` is static: how many steps follow, or
// `%slots - 1` if more do. NVIDIA's chips take a whole turn at a time, which makes slots static.
fly.func @for_each_step(%steps, %slots, %work) {
  %together = fly.let if @IS_NVIDIA then %slots else 1
  %looped = fly.let max(%steps - %slots + 1, 0) / %together * %together
  fly.for %k = 0 to %looped step %together {
    fly.for %i = 0 to %together unroll {
      fly.do %work(%k + %i, if @IS_NVIDIA then %i else %k mod %slots, %slots - 1)
    }
  }
  fly.for %k = %looped to %steps unroll {
    fly.do %work(%k, %k mod %slots, min(%steps - %k, %slots) - 1)
  }
}

fly.func @slot_before(%slot, %slots) {
  fly.return if %slots == 2 then %slot xor 1 else (%slot + %slots - 1) mod %slots
}
