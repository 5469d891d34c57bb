// Tile products over the blocks of a plan of sorting.mlir. Grid y is the block, and x the columns.
fly.import "gemm/product.mlir"
fly.import "sorting.mlir"

// The grid allows for the longest plan.
fly.func @is_planned(%plan) { fly.return @block_id(1) * @BM < %plan[3][0] }

// This block's expert's part of a tensor, if there is one.
fly.func @of_expert(%plan, %t) {
  %expert = fly.let %plan[2][@block_id(1)]
  fly.return if %t == () then () else if rank(%t) == 2 then %t[%expert, *] else %t[%expert, *, *]
}

// The row of an entry in a matrix with one for each token, or for each (token, slot) pair. That of
// padding lies past the end.
fly.func @token_row(%entry) { fly.return %entry mod @SLOT_UNIT }
fly.func @pair_row(%entry) { fly.return @token_row(%entry) * @TOPK + (%entry >> 24) }

fly.func @expert_place(%tiling, %plan, %row_of) {
  fly.return (%tiling, (@planned_row, %plan[0], %row_of), @block_id(0) * %tiling[1])
}
fly.func @planned_row(%entries, %row_of, %row) {
  fly.return %row_of(%entries[@block_id(1) * @BM + %row])
}

// Each row of sums times its routing weight.
fly.func @weighted(%tiling, %plan, %sums) {
  fly.return @scale_rows(@place_of(%tiling, @block_id(1), 0), %sums, %plan[1])
}
