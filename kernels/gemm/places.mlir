// Which tile of C = A * B^T a block has, and which part of it a thread has.
//
// A tiling is (rows, columns, waves down, waves across). A place is (tiling, row_of, first column):
// row r of the tile is row `row_of(r)` of A and of C, and its columns, which are rows of B, run on
// from a multiple of the tile's width. Rows and columns that a matrix lacks, such as row -1, hold
// arbitrary values and are never stored.
//
// A thread's sums are shaped (4, across, down): runs of four neighbours in a row of C.
fly.import "common/tiles.mlir"

// Four waves, which lie side by side if the tile is flat.
fly.func @tiling_for(%rows, %columns) {
  %down = fly.let if %rows < 64 and %columns >= 64 then 1 else 2
  fly.return (%rows, %columns, %down, 4 / %down)
}

fly.func @threads_of(%tiling) { fly.return %tiling[2] * %tiling[3] * @wave_size }

// The place of tile (i, j) in a plain matrix.
fly.func @place_of(%tiling, %i, %j) {
  fly.return (%tiling, (@add, %i * %tiling[0]), %j * %tiling[1])
}

// The product is formed transposed, so B is the instruction's operand "a", and A is its "b".
fly.func @spread_mma(%tiling, %atom, %order_of_k) {
  %rows, %columns, %down, %across = fly.let %tiling
  fly.assert @IS_CDNA, "this product needs gfx942 or gfx950"
  fly.assert %rows > 0 and %rows mod (16 * %down) == 0 and
             %columns > 0 and %columns mod (16 * %across) == 0,
             "the tile must give each wave whole 16x16 blocks"
  fly.return make_tiled_mma(%atom, (%across, %down, 1):(1, %across, 0), (*, *, %order_of_k))
}

// The part of a (rows, columns) tile that pairs with this thread's sums.
fly.func @like_sums(%tiling, %tile) {
  %mma = fly.let @spread_mma(%tiling, @mma_16x16(f32), 4)
  fly.return tiled_mma.partition(%mma, @transposed(%tile), @thread_id(), "c")
}

// Within the tile: the row of each of the thread's sums, and its column.
fly.func @sum_rows(%tiling) {
  fly.return @like_sums(%tiling, make_view(0, (%tiling[0], %tiling[1]):(1, 0)))
}
fly.func @sum_columns(%tiling) {
  fly.return @like_sums(%tiling, make_view(0, (%tiling[0], %tiling[1]):(0, 1)))
}

fly.func @zero_sums(%tiling, %type) {
  fly.return @zeros(%type, (4, %tiling[1] / (16 * %tiling[3]), %tiling[0] / (16 * %tiling[2])))
}

// Blocks are dealt to the chip's 8 dies (XCDs) in turn, and each die has an L2 cache of its own.
// This renumbers them so that a die gets a consecutive range.
fly.func @die_major(%block, %blocks) {
  %die = fly.let %block mod 8
  fly.return %die * (%blocks / 8) + min(%die, %blocks mod 8) + %block / 8
}

// The (i, j) of block x of a grid of `%down * %across`. Tiles are numbered down bands of four rows,
// so those that a die runs together share rows of both A and B.
fly.func @tile_of_block(%down, %across) {
  %index = fly.let @die_major(@block_id(0), %down * %across)
  %top, %within = fly.let (4 * (%index / (4 * %across)), %index mod (4 * %across))
  %height = fly.let min(%down - %top, 4)
  fly.return (%top + %within mod %height, %within / %height)
}

// A grid's x for a matrix C, and the place of this block in it.
fly.func @tile_count(%tiling, %rows, %columns) {
  fly.return ceil_div(%rows, %tiling[0]) * ceil_div(%columns, %tiling[1])
}
fly.func @block_place(%tiling, %c) {
  %i, %j = fly.let @tile_of_block(ceil_div(@extent(%c, 0), %tiling[0]),
                                  ceil_div(@extent(%c, 1), %tiling[1]))
  fly.return @place_of(%tiling, %i, %j)
}
