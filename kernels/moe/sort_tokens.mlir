// Sorts (token, slot) pairs by expert, stably, into runs that are padded to blocks of BM rows.
// sorting.mlir describes the outputs. With n = M * TOPK they need room for
// (n + min(EXPERTS, n) * (BM - 1)) / BM blocks, and what is not used keeps its contents.
fly.import "sorting.mlir"

fly.param @EXPERTS = 256
fly.param @TOPK = 8
fly.param @BM = 32

fly.entry @sort_tokens(%entries: i32[%places], %entry_weights: f32[%places],
                       %block_experts: i32[%blocks], %totals: i32[2],
                       %ids: i32[%m, @TOPK], %weights: f32[%m, @TOPK]) {
  fly.assert min(%places / @BM, %blocks) >= @most_blocks(%m),
             "the outputs are too short for some routings"
  fly.do @sort_by_expert((%entries, %entry_weights, %block_experts, %totals), %ids, %weights)
}
