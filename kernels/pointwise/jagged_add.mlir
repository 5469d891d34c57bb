// Adds a row of a dense matrix to each segment of a jagged one: y[r] = x[r] + dense[b] for
// offsets[b] <= r < offsets[b + 1]. Offsets go from 0 to the number of rows, and never fall. Blocks
// are dealt rows and not segments, so uneven lengths leave none idle.
fly.import "common/rows.mlir"
fly.import "common/search.mlir"

fly.param @T = bf16
fly.param @N = 512
fly.param @INDEX = i64

fly.param @RUN = @run_of(@T)
fly.param @MAX_HELD = 0

// All lanes read the same offsets, with scalar loads, which do not queue behind those of x.
fly.func @my_segment(%offsets, %segments) {
  %first = fly.let @first_row(@block_id(0))
  %ends = fly.let @segments_of(%offsets, %segments, %first + make_view(0, 2:(@BLOCK_ROWS - 1)))
  %segment = fly.var %ends[0]
  fly.for %later = %ends[0] + 1 to %ends[1] + 1 {
    fly.set %segment = if %offsets[%later] <= %first + @team_id() then %later else %segment
  }
  fly.return %segment
}

fly.kernel @add_to_rows(%y, %x, %dense, %offsets) {
  %values = fly.let @load(%x, 0)
  %addend = fly.let buffer(%dense)[@my_segment(%offsets, @extent(%dense, 0)), *]
  fly.do @store(%y, 0, %values + @load_tile(%addend, @tile_at(0)))
}

fly.entry @jagged_add(%y: @T[i64(%m), @N], %x: @T[%m, @N], %dense: @T[%segments, @N],
                      %offsets: @INDEX[%segments + 1]) {
  fly.assert @INDEX == i32 or @INDEX == i64, "INDEX must be i32 or i64"
  fly.assert %segments > 0 or %m == 0, "the rows need a segment"
  fly.assert %segments <= (1 << 28) / @N, "dense may have 2^28 elements at most"
  fly.launch @add_to_rows(%y, %x, %dense, %offsets) grid @row_blocks(%m) block @THREADS
}
