// Chooses a token's experts from its logits. A team of neighbouring lanes takes a token, and each
// lane holds consecutive experts of one group. The importing file defines @EXPERTS, @TOPK, @SCORE,
// @RENORMALIZE, @GROUPS and @KEPT_GROUPS.
fly.import "common/activations.mlir"
fly.import "common/copies.mlir"
fly.import "common/wave.mlir"

fly.param @GROUP_SIZE = @EXPERTS / @GROUPS
fly.param @GROUP_LANES = min(@power_of_two_from(ceil_div(@GROUP_SIZE, 8)),
                             @wave_size / @power_of_two_from(@GROUPS))
fly.param @TEAM_LANES = @GROUP_LANES * @power_of_two_from(@GROUPS)
fly.param @HELD = 8 * ceil_div(@GROUP_SIZE, 8 * @GROUP_LANES)

fly.func @power_of_two_from(%n) { fly.return 1 << @floor_log2(2 * %n - 1) }

fly.func @check_selection() {
  fly.assert @EXPERTS > 0 and @EXPERTS <= 1024, "EXPERTS must be from 1 to 1024"
  fly.assert @GROUPS > 0 and @GROUPS <= 32 and @EXPERTS mod @GROUPS == 0,
             "GROUPS must divide EXPERTS, and be at most 32"
  fly.assert @GROUPS == 1 or @GROUP_SIZE >= 2, "a group needs two experts"
  fly.assert @KEPT_GROUPS > 0 and @KEPT_GROUPS <= @GROUPS, "KEPT_GROUPS must be from 1 to GROUPS"
  fly.assert @TOPK > 0 and @TOPK <= @KEPT_GROUPS * @GROUP_SIZE,
             "TOPK must be from 1 to the number of experts that are kept"
}

// Two of the choices for @SCORE; @sigmoid is another. It takes a lane's logits, -inf for absent
// experts, and must not decrease.
fly.func @softmax(%logits) {
  %powers = fly.let @exp(%logits - @lanes_reduce(max, @fold(max, %logits), @TEAM_LANES, 1))
  fly.return %powers * @rcp(@lanes_reduce(@add, @fold(@add, %powers), @TEAM_LANES, 1))
}
fly.func @sqrt_softplus(%logits) { fly.return @sqrt(@softplus(%logits)) }

// This lane's group, and the place in that of its first expert.
fly.func @my_group() { fly.return @thread_id() mod @TEAM_LANES / @GROUP_LANES }
fly.func @my_first() { fly.return @thread_id() mod @GROUP_LANES * @HELD }

fly.func @my_experts() { fly.return make_view(@my_group() * @GROUP_SIZE + @my_first(), @HELD:1) }
fly.func @is_held(%places) { fly.return @my_group() < @GROUPS and %places < @GROUP_SIZE }

// This lane's part of a vector with an element for each expert, in f32.
fly.func @load_experts(%vector) {
  %runs = fly.let (8, @HELD / 8):(1, 8)
  %values = fly.let @zeros(type_of(%vector), get_shape(%runs))
  %places = fly.let make_view(@my_first(), %runs)
  fly.do @copy_where(%values, make_view(@address(%vector, @my_experts()[0]), %runs),
                     map(@is_held, if @GROUP_SIZE mod 8 == 0 then %places[0, *] else %places))
  fly.return coalesce(f32(%values))
}

// The largest key among so many lanes and its expert, the first on a tie. That key becomes -inf.
fly.func @take_best(%keys, %lanes) {
  %best = fly.let @lanes_reduce(max, @fold(max, %keys), %lanes, 1)
  %candidates = fly.let if %keys == %best then @my_experts() else @EXPERTS
  %expert = fly.let @lanes_reduce(min, @fold(min, %candidates), %lanes, 1)
  fly.set %keys = if @my_experts() == %expert then -inf else %keys
  fly.return (%best, %expert)
}

// Whether this lane's group is among those whose two best keys have the largest sums.
fly.func @is_group_kept(%keys) {
  %rest = fly.var %keys
  %sum = fly.let @take_best(%rest, @GROUP_LANES)[0] + @take_best(%rest, @GROUP_LANES)[0]
  %leader = fly.let @lane_id() / @TEAM_LANES * @TEAM_LANES
  %better = fly.var 0
  fly.for %group = 0 to @GROUPS unroll {
    %other = fly.let @shuffle(%sum, %leader + %group * @GROUP_LANES)
    fly.set %better = %better + i32(%other > %sum or %other == %sum and %group < @my_group())
  }
  fly.return %better < @KEPT_GROUPS
}

// (weights, experts), best first, in every lane of the team. `%bias` may be `()`.
fly.func @select_experts(%logits, %bias) {
  %is_held = fly.let map(@is_held, make_view(@my_first(), @HELD:1))
  %scores = fly.let @SCORE(if %is_held then %logits else -inf)
  // Logits tell apart experts whose scores round to one number.
  %merits = fly.let if %bias <> () then %scores + %bias
                    else if @GROUPS > 1 then %scores else %logits
  // Every expert, even with a NaN, ranks above those that are absent or taken.
  %keys = fly.var if %is_held then max(%merits, -1.0e38) else -inf
  fly.if @KEPT_GROUPS < @GROUPS {
    fly.set %keys = if @is_group_kept(%keys) then %keys else -inf
  }
  %weights, %experts = fly.let (registers(f32, @TOPK), registers(i32, @TOPK))
  fly.for %k = 0 to @TOPK unroll {
    fly.set %experts[%k] = @take_best(%keys, @TEAM_LANES)[1]
    %chosen = fly.let if %is_held and @my_experts() == %experts[%k] then %scores else 0
    fly.set %weights[%k] = @lanes_reduce(@add, @fold(@add, %chosen), @TEAM_LANES, 1)
  }
  fly.return (if @RENORMALIZE then %weights * @rcp(max(@fold(@add, %weights), 1.0e-37))
              else %weights, %experts)
}
