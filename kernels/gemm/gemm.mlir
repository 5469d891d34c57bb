// C = A * B^T in f16 or bf16, for any M, on every target. LDS holds SLOTS steps of K: one is
// multiplied while the others arrive.
fly.import "common/tile_product.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BM = 128
fly.param @BN = if @IS_NVIDIA and @N mod 256 == 0 then 256 else 128
fly.param @BK = if @IS_NVIDIA and @K mod 64 == 0 then 64 else 32
fly.param @THREADS = 256
fly.param @SLOTS = if @IS_NVIDIA then 3 else 2

// An operand is a band of rows, taken in some order, and its slots.
fly.func @operand(%matrix, %band, %order) {
  %rows = fly.let @clipped_rows(%matrix, %band * size(%order), size(%order))
  fly.return (composition(%rows, (%order, @K)), @swizzled_tiles(@T, size(%order), @BK, @SLOTS))
}

fly.func @fetch_step(%operand, %step, %slot) {
  %rows, %lds = fly.let %operand
  fly.return @fetch(@deal(%lds[*, *, %slot], @THREADS),
                    @deal(@columns_at(%rows, @BK, %step), @THREADS))
}

// The slot of the step before takes the next step that is still to come.
fly.func @run_step(%product, %a, %b, %step, %slot, %later) {
  %next, %free = fly.let (%step + @SLOTS - 1, @slot_before(%slot, @SLOTS))
  %copies = fly.let if %later < @SLOTS - 1 then ()
                    else (@fetch_step(%a, %next, %free), @fetch_step(%b, %next, %free))
  fly.do @await_batches(min(%later, @SLOTS - 2))
  fly.do @multiply_tiles(%product, %a[1][*, *, %slot], %b[1][*, *, %slot], %copies)
}

fly.kernel @gemm_tile(%c, %a_matrix, %b_matrix) {
  %i, %j, %order = fly.let (@block_id(0), @block_id(1), @column_order(@BN, @THREADS))
  %tile = fly.let @columns_at(@clipped_rows(%c, %i * @BM, @BM), @BN, %j)
  %out, %product = fly.let @start_product(@T, composition(%tile, (@BM, %order)), @THREADS)
  %a, %b = fly.let (@operand(%a_matrix, %i, @BM:1), @operand(%b_matrix, %j, %order))
  fly.for %k = 0 to min(@SLOTS - 1, @K / @BK) unroll {
    fly.do @deposit((@fetch_step(%a, %k, %k), @fetch_step(%b, %k, %k)))
  }
  fly.do @for_each_step(@K / @BK, @SLOTS, (@run_step, %product, %a, %b))
  fly.set %out = @sums_of(%product)
}

fly.entry @gemm(%c: @T[%m, @N], %a: @T[%m, @K], %b: @T[@N, @K]) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @BK == 32 or @BK == 64, "BK must be 32 or 64"
  fly.assert @SLOTS >= 2, "SLOTS must be at least 2"
  fly.assert @N mod @BN == 0, "N must be a multiple of BN"
  fly.assert @K mod @BK == 0 and @K > 0, "K must be a positive multiple of BK"
  fly.assert @THREADS > 0 and @THREADS mod (2 * @wave_size) == 0, "THREADS must be pairs of waves"
  %first, %second = fly.let @as_formed(@BM, @BN)
  fly.assert %first mod 32 == 0 and %second mod (16 * @waves_across(@THREADS)) == 0,
             "the tile must give each wave whole 16x16 blocks"
  fly.launch @gemm_tile(%c, %a, %b) grid (ceil_div(%m, @BM), @N / @BN) block @THREADS
}
