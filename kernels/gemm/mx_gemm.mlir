// C = A * B^T for fp4 or fp8 codes with an E8M0 scale for each 32 along K, for any M and N.
// A 16-bit A is quantised to B's type on the way. With ROW_SCALES, A has one f32 scale a row.
fly.import "product.mlir"

fly.param @A = f4E2M1FN
fly.param @B = f4E2M1FN
fly.param @OUT = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @ROW_SCALES = false
fly.param @SHUFFLED = false
// The rows and the depth of B that share a scale.
fly.param @BLOCK_N = 1
fly.param @BLOCK_K = 32
fly.param @BM = if bits(@A) == 16 then 32 else 128
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)

fly.func @is_mx_code(%type) { fly.return %type == f4E2M1FN or %type == f8E4M3FN or %type == f8E5M2 }

fly.kernel @mx_tile(%c, %a, %b, %a_scales, %b_scales) {
  %place = fly.let @block_place(@TILING, %c)
  %left = fly.let (%a, if @ROW_SCALES or %a_scales == () then %a_scales
                       else @per_block(%a_scales, 1, 32))
  %right = fly.let (if @SHUFFLED then @unshuffled(%b) else %b,
                    @per_block(%b_scales, @BLOCK_N, @BLOCK_K))
  fly.do @store_tile(%c, %place, @tile_product(%place, %left, %right))
}

fly.entry @mx_gemm(
    %c: @OUT[%m, @N], %a: @A[%m, @K], %b: @B[@N, @K],
    %a_scales: if @ROW_SCALES then f32[%m]
          else if bits(@A) == 16 then () else f8E8M0FNU[%m, @K / 32],
    %b_scales: f8E8M0FNU[ceil_div(@N, @BLOCK_N), ceil_div(@K, @BLOCK_K)]) {
  fly.assert @target == "gfx950", "only gfx950 has this MX instruction"
  fly.assert @K mod 32 == 0, "K must be a multiple of 32"
  fly.assert @is_mx_code(@B), "B must be fp4 or fp8"
  fly.assert @is_mx_code(@A) or @A == f16 or @A == bf16, "A must be fp4, fp8, f16 or bf16"
  fly.launch @mx_tile(%c, %a, %b, %a_scales, %b_scales)
    grid @tile_count(@TILING, %m, @N) block @threads_of(@TILING) waves_per_eu 2
}
