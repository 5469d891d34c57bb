// C[t, k] = weight[t, k] * X[t] * W[expert of (t, k)]^T in f16 or bf16. The last four arguments
// come from sort_tokens, with the same BM. Pairs that it left out keep their rows of C.
fly.import "expert_tiles.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @EXPERTS = 8
fly.param @TOPK = 2
fly.param @WEIGHTED = true
fly.param @BM = 32
fly.param @BN = 128

fly.param @TILING = @tiling_for(@BM, @BN)

fly.kernel @expert_tile(%c, %x, %w, %plan) {
  fly.if @is_planned(%plan) {
    %sums = fly.let @tile_product(@expert_place(@TILING, %plan, @token_row), (%x, ()),
                                  (@of_expert(%plan, %w), ()))
    fly.do @store_tile(%c, @expert_place(@TILING, %plan, @pair_row),
                       if @WEIGHTED then @weighted(@TILING, %plan, %sums) else %sums)
  }
}

fly.entry @expert_gemm(%c: @T[%m, @TOPK, @N], %x: @T[%m, @K], %w: @T[i64(@EXPERTS), @N, @K],
                       %entries: i32[%places],
                       %entry_weights: if @WEIGHTED then f32[%places] else (),
                       %block_experts: i32[%blocks], %totals: i32[2]) {
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert min(%places / @BM, %blocks) >= @most_blocks(%m),
             "the sorted entries are too short for some routings"
  fly.launch @expert_tile(make_view(get_iter(%c), (%m * @TOPK, @N):(@N, 1)), %x, %w,
                          (%entries, %entry_weights, %block_experts, %totals))
    grid (ceil_div(@N, @BN), @most_blocks(%m)) block @threads_of(@TILING) waves_per_eu 2
}
