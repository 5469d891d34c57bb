// Rotary position embedding of an image: the first half of each head turns by the token's row, and
// the second by its column.
fly.import "rotation.mlir"

fly.param @T = bf16
fly.param @HEADS = 8
fly.param @D = 128
fly.param @PAIRING = "neox"
fly.param @TABLE = @T
fly.param @TABLE_WIDTH = @D / 2

fly.param @ROTARY_DIM = @D / 2
fly.param @TRAILING = false
fly.param @RUN = @longest_run(@D / 2, 8)

// Each half is rotated as a head of its own.
fly.func @half_heads(%x) {
  %tokens = fly.let size(take(get_shape(%x), 0, 3))
  fly.return make_view(get_iter(%x), (%tokens, 2 * @HEADS, @D / 2):(@HEADS * @D, @D / 2, 1))
}

fly.func @by_row_or_column(%row_tables, %column_tables, %lane, %half, %token) {
  %height, %width = fly.let (@extent(%row_tables[0], 0), @extent(%column_tables[0], 0))
  %row, %column = fly.let (%token / %width mod %height, %token mod %width)
  %cos = fly.let if %half mod 2 == 0 then %row_tables[0][%row, *] else %column_tables[0][%column, *]
  %sin = fly.let if %half mod 2 == 0 then %row_tables[1][%row, *] else %column_tables[1][%column, *]
  fly.return (@table_share(%cos, %lane), @table_share(%sin, %lane))
}

fly.entry @rope_2d(%y: @T[%batch, %height, %width, @HEADS, @D],
                   %x: @T[%batch, %height, %width, @HEADS, @D],
                   %row_cos: @TABLE[%height, @TABLE_WIDTH], %row_sin: @TABLE[%height, @TABLE_WIDTH],
                   %column_cos: @TABLE[%width, @TABLE_WIDTH],
                   %column_sin: @TABLE[%width, @TABLE_WIDTH]) {
  fly.assert @D mod 4 == 0, "D must be a multiple of 4"
  %cos_sin = fly.let (@by_row_or_column, (%row_cos, %row_sin), (%column_cos, %column_sin))
  fly.launch @rotate_heads(@half_heads(%y), @half_heads(%x), %cos_sin)
      grid @rotation_blocks(@half_heads(%x)) block @THREADS
}
