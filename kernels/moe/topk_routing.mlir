// Each token's TOPK experts by score + bias, with their scores as weights, from a matrix of logits.
// SCORE is @softmax, @sigmoid or @sqrt_softplus. With GROUPS, the choice is among the KEPT_GROUPS
// whose two best experts have the largest sums. RENORMALIZE makes the weights add up to 1, and then
// they are multiplied by `scale`. The best expert comes first, and of equals the lowest.
fly.import "selection.mlir"

fly.param @T = bf16
fly.param @EXPERTS = 256
fly.param @TOPK = 8
fly.param @SCORE = @softmax
fly.param @BIAS = false
fly.param @RENORMALIZE = true
fly.param @GROUPS = 1
fly.param @KEPT_GROUPS = @GROUPS

fly.param @BLOCK_TOKENS = 256 / @TEAM_LANES

fly.kernel @route_tokens(%weights, %ids, %logits, %bias, %scale) {
  %token = fly.let @block_id(0) * @BLOCK_TOKENS + @thread_id() / @TEAM_LANES
  %is_present = fly.let %token < @extent(%logits, 0)
  %mine = fly.let if %is_present then @load_experts(%logits[%token, *]) else 0
  %chosen = fly.let @select_experts(%mine, if @BIAS then @load_experts(%bias) else ())
  fly.if %is_present and @thread_id() mod @TEAM_LANES == 0 {
    fly.set %weights[%token, *] = %chosen[0] * %scale
    fly.set %ids[%token, *] = %chosen[1]
  }
}

fly.entry @topk_routing(%weights: f32[%m, @TOPK], %ids: i32[%m, @TOPK], %logits: @T[%m, @EXPERTS],
                        %bias: if @BIAS then f32[@EXPERTS] else (), %scale: f32) {
  fly.do @check_selection()
  fly.launch @route_tokens(%weights, %ids, %logits, %bias, %scale)
    grid ceil_div(%m, @BLOCK_TOKENS) block 256
}
