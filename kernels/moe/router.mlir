// Each token's TOPK experts and their weights, from the logits cap * tanh(X * W^T / cap) + bias.
// A cap of 0 is none. W is EXPERTS by K, or without TRANSPOSED K by EXPERTS. SCORE and RENORMALIZE
// are as in topk_routing.mlir. SHARED_EXPERT adds a last slot with the id EXPERTS and the weight 1.
fly.import "gemm/product.mlir"
fly.import "selection.mlir"

fly.param @T = bf16
fly.param @K = 4096
fly.param @EXPERTS = 16
fly.param @TOPK = 2
fly.param @SCORE = @softmax
fly.param @BIAS = false
fly.param @RENORMALIZE = false
fly.param @SHARED_EXPERT = false
fly.param @TRANSPOSED = true

fly.param @GROUPS = 1
fly.param @KEPT_GROUPS = 1
fly.param @SLOTS = if @SHARED_EXPERT then @TOPK + 1 else @TOPK
// One tile has all the experts, so the logits never leave LDS.
fly.param @TILING = if @EXPERTS <= 32 then @tiling_for(32, 32)
                    else @tiling_for(16, ceil_div(@EXPERTS, 64) * 64)

fly.func @soft_cap(%logits, %cap) {
  fly.return if %cap == 0 then %logits else %cap * @tanh(%logits * (1 / %cap))
}

fly.kernel @route_tile(%weights, %ids, %x, %w, %bias, %cap) {
  %rows, %columns = fly.let (@TILING[0], @TILING[1])
  %place = fly.let @place_of(@TILING, @block_id(0), 0)
  %sums = fly.let @tile_product(%place, (%x, ()), (if @TRANSPOSED then %w else @transposed(%w), ()))
  %logits = fly.let shared(f32, (%rows, %columns):(%columns + 4, 1))
  fly.set @like_sums(@TILING, %logits) = @add_bias(%place, @soft_cap(%sums, %cap), %bias)
  fly.do barrier()

  %teams = fly.let @threads_of(@TILING) / @TEAM_LANES
  fly.for %first = 0 to %rows step %teams {
    %row = fly.let %first + @thread_id() / @TEAM_LANES
    %token = fly.let @block_id(0) * %rows + %row
    %chosen = fly.let @select_experts(@load_experts(%logits[%row mod %rows, *]), ())
    fly.if %row < %rows and %token < @extent(%x, 0) and @thread_id() mod @TEAM_LANES == 0 {
      fly.set %weights[%token, *] = @in_slots(%chosen[0], 1)
      fly.set %ids[%token, *] = @in_slots(%chosen[1], @EXPERTS)
    }
  }
}

fly.func @in_slots(%chosen, %shared) {
  %slots = fly.let @filled(type_of(%chosen), @SLOTS, %shared)
  fly.set composition(%slots, @TOPK:1) = %chosen
  fly.return %slots
}

fly.entry @router(%weights: f32[%m, @SLOTS], %ids: i32[%m, @SLOTS], %x: @T[%m, @K],
                  %w: if @TRANSPOSED then @T[@EXPERTS, @K] else @T[@K, @EXPERTS],
                  %bias: if @BIAS then f32[@EXPERTS] else (), %cap: f32) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @EXPERTS <= 256, "EXPERTS must be at most 256"
  fly.assert @TRANSPOSED or @EXPERTS mod 8 == 0 and @EXPERTS <= 128,
             "without TRANSPOSED, EXPERTS must be a multiple of 8 up to 128"
  fly.do @check_selection()
  fly.launch @route_tile(%weights, %ids, %x, %w, %bias, %cap)
    grid ceil_div(%m, @TILING[0]) block @threads_of(@TILING)
}
