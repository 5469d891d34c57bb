// C = A * B^T in f16 or bf16, for any M, on every target. LDS holds SLOTS steps of K: one is
// multiplied while the others arrive.
fly.import "common/staging.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BM = 128
fly.param @BN = 128
fly.param @BK = 32
fly.param @THREADS = 256
fly.param @SLOTS = 2

fly.param @AHEAD = min(@SLOTS - 1, @K / @BK)

// This thread's share of a band of rows, by step.
fly.func @steps_of(%matrix, %band, %rows) {
  %tiles = fly.let flat_divide(@clipped_rows(%matrix, %band * %rows, %rows), (%rows, @BK))
  fly.return @deal(%tiles[*, *, 0, *], @THREADS)
}

fly.func @fill(%lds, %slot, %fetched) {
  fly.do @deposit(@deal(%lds[*, *, %slot], @THREADS), %fetched)
}

fly.func @multiply_step(%mma, %sums, %a_lds, %b_lds, %slot, %pending) {
  fly.do @await_batches(%pending)
  fly.do @multiply_tiles(%mma, %sums, %a_lds[*, *, %slot], %b_lds[*, *, %slot])
}

fly.kernel @gemm_tile(%c, %a, %b) {
  %i, %j = fly.let (@block_id(0), @block_id(1))
  %waves = fly.let (2, @THREADS / @wave_size / 2, 1):(1, 2, 0)
  %mma = fly.let make_tiled_mma(@portable_mma(@T), %waves, (*, *, @RUNS_ALONG_K))
  %tile = fly.let flat_divide(@clipped_rows(%c, %i * @BM, @BM), (@BM, @BN))[*, *, 0, %j]
  %out = fly.let @result_share(%mma, %tile)
  %a_steps, %a_lds = fly.let (@steps_of(%a, %i, @BM), @swizzled_tiles(@T, @BM, @BK, @SLOTS))
  %b_steps, %b_lds = fly.let (@steps_of(%b, %j, @BN), @swizzled_tiles(@T, @BN, @BK, @SLOTS))
  %sums = fly.let @zeros(f32, get_shape(%out))
  fly.for %k = 0 to @AHEAD unroll {
    fly.do @fill(%a_lds, %k, @fetch(%a_steps[*, *, *, %k]))
    fly.do @fill(%b_lds, %k, @fetch(%b_steps[*, *, *, %k]))
    fly.do @end_batch()
  }
  fly.for %k = 0 to @K / @BK - @AHEAD {
    %slot = fly.let %k mod @SLOTS
    %a_next = fly.let @fetch(%a_steps[*, *, *, %k + @AHEAD])
    %b_next = fly.let @fetch(%b_steps[*, *, *, %k + @AHEAD])
    fly.do @multiply_step(%mma, %sums, %a_lds, %b_lds, %slot, @AHEAD - 1)
    fly.do @fill(%a_lds, @slot_before(%slot, @SLOTS), %a_next)
    fly.do @fill(%b_lds, @slot_before(%slot, @SLOTS), %b_next)
    fly.do @end_batch()
  }
  fly.for %k = @K / @BK - @AHEAD to @K / @BK unroll {
    fly.do @multiply_step(%mma, %sums, %a_lds, %b_lds, %k mod @SLOTS, @K / @BK - 1 - %k)
  }
  fly.set %out = %sums
}

fly.entry @gemm(%c: @T[%m, @N], %a: @T[%m, @K], %b: @T[@N, @K]) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @BK == 32 or @BK == 64, "BK must be 32 or 64"
  fly.assert @SLOTS >= 2, "SLOTS must be at least 2"
  fly.assert @N mod @BN == 0, "N must be a multiple of BN"
  fly.assert @K mod @BK == 0 and @K > 0, "K must be a positive multiple of BK"
  fly.assert @BN mod 32 == 0 and @BM mod (8 * @THREADS / @wave_size) == 0,
             "the tile must give each wave whole 16x16 blocks"
  fly.launch @gemm_tile(%c, %a, %b) grid (ceil_div(%m, @BM), @N / @BN) block @THREADS
}
