// C = A * B^T in f16 or bf16, for any M, on every target. LDS holds two steps of K: one is
// multiplied while the next arrives.
fly.import "common/tiles.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BM = 128
fly.param @BN = 128
fly.param @BK = 32
fly.param @THREADS = 256

// This thread's share of a band of rows, by step, and two slots of LDS that start with step 0.
fly.func @stage(%matrix, %band, %rows) {
  %tiles = fly.let flat_divide(@clipped_rows(%matrix, %band * %rows, %rows), (%rows, @BK))
  %steps = fly.let @deal(%tiles[*, *, 0, *], @THREADS)
  %lds = fly.let @swizzled_tiles(@T, %rows, @BK, 2)
  fly.set @deal(%lds[*, *, 0], @THREADS) = %steps[*, *, *, 0]
  fly.return (%steps, %lds)
}

// The product is formed transposed, B * A^T, which leaves neighbours in a row of C in one lane.
fly.func @multiply_step(%mma, %sums, %a_tile, %b_tile) {
  fly.do barrier()
  %b = fly.var tiled_mma.partition(%mma, %b_tile, @thread_id(), "a")
  %a = fly.var tiled_mma.partition(%mma, %a_tile, @thread_id(), "b")
  fly.do gemm(%mma, %sums, %b, %a, %sums)
}

fly.kernel @gemm_tile(%c, %a, %b) {
  %i, %j = fly.let (@block_id(0), @block_id(1))
  %waves = fly.let (2, @THREADS / @wave_size / 2, 1):(1, 2, 0)
  %mma = fly.let make_tiled_mma(@mma_16x16(@T), %waves, (*, *, @RUNS_ALONG_K))
  %tile = fly.let flat_divide(@clipped_rows(%c, %i * @BM, @BM), (@BM, @BN))[*, *, 0, %j]
  %out = fly.let tiled_mma.partition(%mma, @transposed(%tile), @thread_id(), "c")
  %a_steps, %a_lds = fly.let @stage(%a, %i, @BM)
  %b_steps, %b_lds = fly.let @stage(%b, %j, @BN)
  %sums = fly.let @zeros(f32, get_shape(%out))
  %last = fly.let @K / @BK - 1
  fly.for %k = 0 to %last {
    %slot = fly.let %k mod 2
    %a_next = fly.var %a_steps[*, *, *, %k + 1]
    %b_next = fly.var %b_steps[*, *, *, %k + 1]
    fly.do @multiply_step(%mma, %sums, %a_lds[*, *, %slot], %b_lds[*, *, %slot])
    fly.set @deal(%a_lds[*, *, %slot xor 1], @THREADS) = %a_next
    fly.set @deal(%b_lds[*, *, %slot xor 1], @THREADS) = %b_next
  }
  fly.do @multiply_step(%mma, %sums, %a_lds[*, *, %last mod 2], %b_lds[*, *, %last mod 2])
  fly.set %out = %sums
}

fly.entry @gemm(%c: @T[%m, @N], %a: @T[%m, @K], %b: @T[@N, @K]) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @BK == 32 or @BK == 64, "BK must be 32 or 64"
  fly.assert @N mod @BN == 0, "N must be a multiple of BN"
  fly.assert @K mod @BK == 0 and @K > 0, "K must be a positive multiple of BK"
  fly.assert @BN mod 32 == 0 and @BM mod (8 * @THREADS / @wave_size) == 0,
             "the tile must give each wave whole 16x16 blocks"
  fly.launch @gemm_tile(%c, %a, %b) grid (ceil_div(%m, @BM), @N / @BN) block @THREADS
}
