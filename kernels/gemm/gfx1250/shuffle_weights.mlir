// Shuffles fp8 or fp4 weights into the tiles of 16 rows by 16 bytes that the gfx1250 GEMM reads.
fly.import "common/ids.mlir"
fly.import "shuffled.mlir"

fly.param @T = f8E4M3FN

// A block takes 16 pieces of a band's rows, so both sides move in stretches of 256 bytes.
fly.kernel @shuffle_pieces(%shuffled, %weights, %bands, %pieces) {
  %row = fly.let (@thread_id() / 16, @block_id(1))
  %piece = fly.let 16 * @block_id(0) + @thread_id() mod 16
  %to = fly.let make_view(get_iter(%shuffled), @shuffled_weights(@T, %bands, %pieces))
  fly.if %piece < %pieces {
    fly.set %to[%row, (*, %piece)] = logical_divide(%weights, (16, @run_of(@T)))[%row, (*, %piece)]
  }
}

fly.entry @shuffle_weights(%shuffled: @T[16 * i64(%bands), @run_of(@T) * %pieces],
                           %weights: @T[16 * %bands, @run_of(@T) * %pieces]) {
  fly.assert @T == f8E4M3FN or @T == f4E2M1FN, "T must be f8E4M3FN or f4E2M1FN"
  fly.launch @shuffle_pieces(%shuffled, %weights, %bands, %pieces)
    grid (ceil_div(%pieces, 16), %bands) block 256
}
