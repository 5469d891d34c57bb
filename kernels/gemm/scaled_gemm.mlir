// C = act(a_scales[m] * b_scales[n] * A * B^T + bias) for fp8 or int8 inputs of any shape, alone or
// in batches. With SHUFFLED, B's memory holds tiles of 16 rows by 16 bytes.
fly.import "common/activations.mlir"
fly.import "product.mlir"

fly.param @T = @FP8
fly.param @OUT = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BATCHED = false
fly.param @SHUFFLED = false
fly.param @BIAS = false
fly.param @ACT = ()
fly.param @BM = 128
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)

fly.kernel @scaled_tile(%tensors) {
  %c, %a, %b, %a_scales, %b_scales, %bias = fly.let @each_of(%tensors, (@in_batch, @BATCHED))
  %place = fly.let @block_place(@TILING, %c)
  %sums = fly.let @tile_product(%place, (%a, %a_scales),
                                (if @SHUFFLED then @unshuffled(%b) else %b, %b_scales))
  fly.do @store_tile(%c, %place, @activate(@ACT, @add_bias(%place, %sums, %bias)))
}

fly.entry @scaled_gemm(
    %c: if @BATCHED then @OUT[%batch, %m, @N] else @OUT[%m, @N],
    %a: if @BATCHED then @T[%batch, %m, @K] else @T[%m, @K],
    %b: if @BATCHED then @T[%batch, @N, @K] else @T[@N, @K],
    %a_scales: if @BATCHED then f32[%batch, %m] else f32[%m],
    %b_scales: if @BATCHED then f32[%batch, @N] else f32[@N],
    %bias: if not @BIAS then () else if @BATCHED then @OUT[%batch, @N] else @OUT[@N]) {
  fly.assert bits(@T) == 8, "T must be i8, or an fp8 type of the chip"
  fly.launch @scaled_tile((%c, %a, %b, %a_scales, %b_scales, %bias))
    grid (@tile_count(@TILING, %m, @N), if @BATCHED then %batch else 1)
    block @threads_of(@TILING) waves_per_eu 2
}
