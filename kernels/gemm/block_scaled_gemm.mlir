// C = A * B^T for any shape, where B is fp8 with an f32 scale for each 128x128 block, and A is fp8
// with one for each 128 of a row, or is 16-bit and has none.
fly.import "product.mlir"

fly.param @A = @FP8
fly.param @B = @FP8
fly.param @OUT = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @SHUFFLED = false
fly.param @BLOCK_N = 128
fly.param @BLOCK_K = 128
fly.param @BM = 64
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)
fly.param @K_BLOCKS = ceil_div(@K, @BLOCK_K)

fly.kernel @block_scaled_tile(%c, %a, %b, %a_scales, %b_scales) {
  %place = fly.let @block_place(@TILING, %c)
  %left = fly.let (%a, if %a_scales == () then () else @per_block(%a_scales, 1, @BLOCK_K))
  %right = fly.let (if @SHUFFLED then @unshuffled(%b) else %b,
                    @per_block(%b_scales, @BLOCK_N, @BLOCK_K))
  fly.do @store_tile(%c, %place, @tile_product(%place, %left, %right))
}

fly.entry @block_scaled_gemm(%c: @OUT[%m, @N], %a: @A[%m, @K], %b: @B[@N, @K],
                             %a_scales: if bits(@A) == 8 then f32[%m, @K_BLOCKS] else (),
                             %b_scales: f32[ceil_div(@N, @BLOCK_N), @K_BLOCKS]) {
  fly.assert bits(@B) == 8, "B must be i8, or an fp8 type of the chip"
  fly.assert @A == @B or @A == f16 or @A == bf16, "A must be f16, bf16 or the type of B"
  fly.launch @block_scaled_tile(%c, %a, %b, %a_scales, %b_scales)
    grid @tile_count(@TILING, %m, @N) block @threads_of(@TILING) waves_per_eu 2
}
