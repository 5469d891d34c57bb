// An entry for each file of kernels/common. shared-parts.py has what they must give.
fly.import "common/narrow.mlir"
fly.import "common/schedule.mlir"
fly.import "common/tiles.mlir"
fly.import "common/waits.mlir"
fly.import "common/wave.mlir"

fly.param @THREADS = 3 * @wave_size

fly.kernel @write_ids(%out) {
  %mine = fly.let %out[@block_id(2), @block_id(1), @block_id(0), @thread_id(), *]
  %ids = fly.let (@block_id(0), @block_id(1), @block_id(2), @lane_id(), @wave_id(), @uniform(@thread_id()))
  fly.for %i = 0 to 6 unroll { fly.set %mine[%i] = %ids[%i] }
}
fly.entry @ids(%out: i32[4, 3, 2, @THREADS, 6]) {
  fly.launch @write_ids(%out) grid (2, 3, 4) block @THREADS
}

fly.kernel @apply_each(%out, %x) {
  %functions = fly.let (@abs, @floor, @round, @exp2, @exp, @sigmoid, @tanh, @rcp, @log2, @log, @sqrt, @rsqrt,
                        (@fma, 2, 3), (@multiply, 3), (@clamp, 0.5, -1))
  fly.for %i = 0 to rank(%functions) unroll {
    fly.set %out[%i, @thread_id(), *] = %functions[%i](%x[@thread_id(), *])
  }
}
fly.entry @math(%out: f32[15, 32, 2], %x: f16[32, 2]) { fly.launch @apply_each(%out, %x) grid 1 block 32 }

fly.func @horner(%total, %digit) { fly.return 10 * %total + %digit }
fly.kernel @fold_all(%out, %x) {
  fly.set %out[0, *] = @fold_each(@horner, %x)
  fly.set %out[1, 0] = @fold(@horner, %x)
  fly.set %out[1, 1] = @fold(@either, %x > 8) + 2 * @fold(@both, %x > 1)
  fly.do atomic("add", @address(%out, (1, 1)), 4 * @fold(max, %x[0, 0] + @zeros(i32, 1)))
}
fly.entry @folds(%out: i32[2, 2], %x: i8[2, 3]) { fly.launch @fold_all(%out, %x) grid 1 block 1 }

fly.kernel @exchange(%shuffled, %reduced, %x) {
  %t = fly.let @thread_id()
  fly.for %bit = 0 to @floor_log2(@wave_size) unroll {
    fly.set %shuffled[%bit, %t, *] = @shuffle_xor(%x[%t, *], 1 << %bit)
  }
  fly.set %shuffled[6, %t, *] = @shuffle(%x[%t, *], (5 * %t + 3) mod @wave_size)
  fly.set %reduced[0, %t, *] = @wave_reduce(@add, %x[%t, *])
  fly.set %reduced[1, %t, *] = @lanes_reduce(min, i32(%x[%t, *]), 4, @wave_size / 4)
  fly.for %i = 0 to 2 {
    fly.set %reduced[2, %t, %i] = @block_reduce(max, %x[%t, %i], @THREADS)
  }
  fly.set %reduced[3, %t, *] = @block_reduce(@add, %x[%t, *], @THREADS)
}
fly.entry @wave(%shuffled: f32[7, @THREADS, 2], %reduced: f32[4, @THREADS, 2], %x: f32[@THREADS, 2]) {
  fly.launch @exchange(%shuffled, %reduced, %x) grid 1 block @THREADS
}

fly.kernel @copy_parts(%by_element, %by_run, %row, %sum, %x, %kept) {
  %places = fly.let @deal_row(make_view(0, 1024:1), 4, 32)
  %from = fly.let @deal_row(make_view(get_iter(%x), 1024:1), 4, 32)
  fly.do @copy_where(@deal_row(%by_element, 4, 32), %from, %places < %kept)
  fly.do @copy_where(@deal_row(%by_run, 4, 32), %from, %places[3, *] < %kept)
  %values = fly.let @load_row(%x, 4, 32, 100)
  fly.do @store_row(%row, -%values, 32)
  fly.do atomic("add", get_iter(%sum), @fold(@add, %values))
}
fly.entry @copies(%by_element: i32[1024], %by_run: i32[1024], %row: i32[203], %sum: i32[1], %x: i32[203], %kept: i32) {
  fly.launch @copy_parts(%by_element, %by_run, %row, %sum, %x, %kept) grid 1 block 32
}

// Through LDS, with each hint and wait on the way, to a tile whose rows another wave wrote.
fly.kernel @move_tile(%out, %owners, %x) {
  %lds = fly.let @swizzled_tiles(f16, 32, 64, 1)[*, *, 0]
  %values = fly.var @deal(@clipped_rows(%x, 32 * @block_id(0), 32), 128)
  fly.if not @IS_NVIDIA { fly.do @wait_for_loads(0) }
  fly.do @set_priority(1)
  fly.set @deal(%lds, 128) = @pin(f32(%values))
  fly.do @interleave(2, ((@VALU + @SALU, 4), (@LDS_WRITE, 1)))
  fly.do @schedule_barrier()
  fly.do if @IS_NVIDIA then barrier() else @lds_barrier()
  fly.set @deal_runs(@clipped_rows(%out, 32 * @block_id(0), 32), 2, 128) = @deal_runs(%lds, 2, 128)
  fly.set @deal_runs(%owners, 4, 128) = @thread_id()
}
fly.entry @tiles(%out: f16[%m, 64], %owners: i32[8, 256], %x: f16[%m, 64]) {
  fly.launch @move_tile(%out, %owners, %x) grid 3 block 128
}

fly.kernel @wait_all() {
  fly.do @wait_for_loads(37)
  fly.do @schedule_barrier()
  fly.do @set_priority(2)
  fly.do @wait_for_lds(5)
  fly.if @target == "gfx1250" {
    fly.do @wait_for_tensors(3)
    fly.do @wait_for_async(4)
  }
}
fly.entry @waits() { fly.if not @IS_NVIDIA { fly.launch @wait_all() grid 1 block 1 } }

fly.kernel @convert(%fp8, %fp4, %x) {
  fly.set %fp8[@thread_id(), *] = @to_fp8(%x[@thread_id(), *])
  fly.set %fp4[@thread_id(), *] = @to_fp4(%x[@thread_id(), *])
}
fly.entry @narrow(%fp8: @FP8[32, 16], %fp4: f4E2M1FN[32, 16], %x: f32[32, 16]) {
  fly.launch @convert(%fp8, %fp4, %x) grid 1 block 32
}

fly.kernel @product(%c, %a, %b, %type, %atom) {
  %mma = fly.let make_tiled_mma(%atom, (1, 1, 1):(0, 0, 0))
  %out = fly.let tiled_mma.partition(%mma, %c, @thread_id(), "c")
  %sums = fly.let @zeros(@sum_type(%type), get_shape(%out))
  fly.do gemm(%mma, %sums, %type(tiled_mma.partition(%mma, %a, @thread_id(), "a")),
              %type(tiled_mma.partition(%mma, %b, @thread_id(), "b")), %sums)
  fly.set %out = %sums
}
fly.func @launch_products(%c, %a, %b, %type) {
  %atom = fly.let if bits(%type) == 16 then @portable_mma(%type) else @mma_16x16(%type)
  fly.launch @product(%c[0, *, *], %a, %b, %type, %atom) grid 1 block @wave_size
  fly.if @IS_CDNA {
    fly.launch @product(%c[1, *, *], %a, %b, %type, @mma_32x32(%type)) grid 1 block @wave_size
  }
}
fly.entry @atoms(%c: f32[5, 2, 32, 32], %a: i8[32, 64], %b: i8[32, 64]) {
  fly.do @launch_products(%c[0, *, *, *], %a, %b, f16)
  fly.do @launch_products(%c[1, *, *, *], %a, %b, bf16)
  fly.if not @IS_NVIDIA { fly.do @launch_products(%c[2, *, *, *], %a, %b, i8) }
  fly.if @IS_CDNA or @IS_GFX12 { fly.do @launch_products(%c[3, *, *, *], %a, %b, @FP8) }
  fly.if @IS_CDNA or @target == "gfx1250" { fly.do @launch_products(%c[4, *, *, *], %a, %b, f32) }
}
