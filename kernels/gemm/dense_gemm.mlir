// C = act(A * B^T + bias) for f16 or bf16 inputs of any shape, alone or in batches.
fly.import "common/activations.mlir"
fly.import "product.mlir"

fly.param @T = bf16
fly.param @OUT = @T
fly.param @N = 4096
fly.param @K = 4096
fly.param @BATCHED = false
fly.param @BIAS = false
fly.param @ACT = ()
fly.param @BM = 128
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)

fly.kernel @dense_tile(%tensors) {
  %c, %a, %b, %bias = fly.let @each_of(%tensors, (@in_batch, @BATCHED))
  %place = fly.let @block_place(@TILING, %c)
  %sums = fly.let @tile_product(%place, (%a, ()), (%b, ()))
  fly.do @store_tile(%c, %place, @activate(@ACT, @add_bias(%place, %sums, %bias)))
}

fly.entry @dense_gemm(
    %c: if @BATCHED then @OUT[%batch, %m, @N] else @OUT[%m, @N],
    %a: if @BATCHED then @T[%batch, %m, @K] else @T[%m, @K],
    %b: if @BATCHED then @T[%batch, @N, @K] else @T[@N, @K],
    %bias: if not @BIAS then () else if @BATCHED then @OUT[%batch, @N] else @OUT[@N]) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.launch @dense_tile((%c, %a, %b, %bias))
    grid (@tile_count(@TILING, %m, @N), if @BATCHED then %batch else 1)
    block @threads_of(@TILING) waves_per_eu 2
}
