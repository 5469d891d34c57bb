// Joins the partial outputs of paged decode attention, with an optional sink for each head. It
// takes the first `count` parts with FIXED_SPLITS, and otherwise one for each 256 tokens of a
// sequence.
fly.import "splits.mlir"

// The type of O.
fly.param @T = bf16
fly.param @D = 128
fly.param @KV_HEADS = 8
// The query heads of a KV head, and the queries of a sequence.
fly.param @GROUP = 16
fly.param @QUERIES = 1
// Whether the parts share each sequence evenly. If not, each has 256 tokens.
fly.param @FIXED_SPLITS = false
fly.param @SINKS = false

fly.entry @paged_reduce(%o: @T[@QUERIES * %seqs, @KV_HEADS * @GROUP, @D],
                        %parts: bf16[%seqs, @KV_HEADS, %splits, @ROWS, @D],
                        %maxima: f32[%seqs, @KV_HEADS, %splits, @ROWS],
                        %sums: f32[%seqs, @KV_HEADS, %splits, @ROWS],
                        %count: if @FIXED_SPLITS then i32 else (),
                        %lengths: if @FIXED_SPLITS then () else i32[%seqs] align 4,
                        %sinks: if @SINKS then f32[@KV_HEADS * @GROUP] else () align 4) {
  fly.do @check_rows()
  %most = fly.let if @FIXED_SPLITS then %count else %splits
  fly.assert %most >= 0 and %most <= %splits, "count must be from 0 to the number of parts"
  fly.do @launch_reduce(%o, %parts, %maxima, %sums, %most, %lengths, %sinks)
}
