// Shuffles MX scales into the groups of 32 rows that the gfx1250 GEMM reads, and pads them with 1.
fly.import "common/ids.mlir"
fly.import "shuffled.mlir"

fly.kernel @shuffle_words(%shuffled, %scales, %groups, %steps) {
  %row = fly.let 32 * @block_id(0) + @thread_id() mod 32
  %step = fly.let 8 * @block_id(1) + @thread_id() / 32
  %to = fly.let make_view(get_iter(recast(i32, %shuffled)), @shuffled_scales(%groups, %steps))
  fly.if %step < %steps {
    fly.set %to[%row, %step] = if %row < @extent(%scales, 0) then recast(i32, %scales)[%row, %step]
                               else 0x7F7F7F7F
  }
}

fly.entry @shuffle_scales(%shuffled: f8E8M0FNU[32 * %groups, 4 * %steps],
                          %scales: f8E8M0FNU[%rows, 4 * %steps]) {
  fly.assert 32 * %groups >= %rows, "shuffled has fewer rows than scales"
  fly.launch @shuffle_words(%shuffled, %scales, %groups, %steps)
    grid (%groups, ceil_div(%steps, 8)) block 256
}
