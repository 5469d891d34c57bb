// The products of a feed-forward layer in f16 or bf16: hidden = act(X * Wg^T) * (X * Wu^T) or
// act(X * Wu^T), and then Y = hidden * Wd.
//
// GATED = false leaves out Wg, and DOWN = false leaves out Y and Wd.
fly.import "common/activations.mlir"
fly.import "product.mlir"

fly.param @T = bf16
fly.param @K = 4096
fly.param @HIDDEN = 14336
fly.param @ACT = @silu
fly.param @GATED = true
fly.param @DOWN = true
fly.param @BM = 128
fly.param @BN = 128

fly.param @UP_TILING = @tiling_for(@BM, if @GATED then @BN / 2 else @BN)
fly.param @DOWN_TILING = @tiling_for(@BM, @BN)

fly.kernel @up_tile(%hidden, %x, %w_gate, %w_up) {
  %place = fly.let @block_place(@UP_TILING, %hidden)
  %weights = fly.let if @GATED then ((%w_gate, ()), (%w_up, ())) else ((%w_up, ()),)
  %sums = fly.let @tile_products(%place, (%x, ()), %weights)
  %active = fly.let @activate(@ACT, %sums[0])
  fly.do @store_tile(%hidden, %place, if @GATED then %active * %sums[1] else %active)
}

fly.kernel @down_tile(%y, %hidden, %w_down) {
  %place = fly.let @block_place(@DOWN_TILING, %y)
  fly.do @store_tile(%y, %place, @tile_product(%place, (%hidden, ()), (@transposed(%w_down), ())))
}

fly.entry @feed_forward(%y: if @DOWN then @T[%m, @K] else (), %hidden: @T[%m, @HIDDEN],
                        %x: @T[%m, @K], %w_gate: if @GATED then @T[@HIDDEN, @K] else (),
                        %w_up: @T[@HIDDEN, @K], %w_down: if @DOWN then @T[@HIDDEN, @K] else ()) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert not @DOWN or @K mod 8 == 0, "with DOWN, K must be a multiple of 8"
  fly.launch @up_tile(%hidden, %x, %w_gate, %w_up)
    grid @tile_count(@UP_TILING, %m, @HIDDEN) block @threads_of(@UP_TILING) waves_per_eu 2
  fly.if @DOWN {
    fly.launch @down_tile(%y, %hidden, %w_down)
      grid @tile_count(@DOWN_TILING, %m, @K) block @threads_of(@DOWN_TILING) waves_per_eu 2
  }
}
