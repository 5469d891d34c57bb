// Loading tiles of K and V straight into LDS, on gfx950 and gfx942.
//
// One load fills one line of LDS with a few consecutive keys, and each line is padded. A tile's
// rows are numbered down the lines first, so that neighbouring rows start in different banks. The
// products take the rows in that order; only the mods need to know which key is which.
fly.import "common/buffers.mlir"
fly.import "common/ids.mlir"
fly.import "common/math.mlir"
fly.import "common/tensors.mlir"

// Two slots each of K and V must fit: gfx942 has 64 KiB.
fly.param @TILE_KEYS = if @target == "gfx950" then 64 else 32
// In elements of 16 bits: what a lane loads, and what a wave does.
fly.param @STAGED_RUN = if @target == "gfx950" then 8 else 2
fly.param @STAGED_LINE = @STAGED_RUN * @wave_size
fly.param @V_PADDING = 32
// The elements that one buffer may span.
fly.param @LOG2_SPAN = 30

// The key that each row of a tile holds, for heads of size `%d`.
fly.func @key_of_row(%d) {
  %per_line = fly.let @STAGED_LINE / %d
  fly.return ((@TILE_KEYS / %per_line, %per_line),):((%per_line, 1),)
}

// Two tiles in LDS, as (rows, d, slots). The slots of K lie as far apart as those of V.
fly.func @padded_slots(%type, %d, %padding) {
  %rows = fly.let get_shape(@key_of_row(%d))[0]
  %pitch = fly.let @STAGED_LINE + %padding
  fly.return shared(%type, (%rows, %d, 2):((%pitch, %d), 1, %rows[0] * (@STAGED_LINE + @V_PADDING)))
}

// At one time the lanes read 16 bytes each from many rows of K, or 64 bytes from 4 rows of V.
fly.func @key_slots(%type, %d) { fly.return @padded_slots(%type, %d, 8) }
fly.func @value_slots(%type, %d) { fly.return @padded_slots(%type, %d, @V_PADDING) }

// So many rows of a matrix, from row `%first`, which must be the same in all lanes.
fly.func @rows_from(%matrix, %first, %count) {
  %pitch = fly.let 8 * i32(get_stride(%matrix)[0] / 8)
  fly.return make_view(add_offset(get_iter(%matrix), i64(%first) * %pitch),
                       (%count, @extent(%matrix, 1)):(%pitch, 1))
}

// Those rows through a buffer. From the `%present`th on they read as 0, without touching memory.
fly.func @guarded_rows(%rows, %present) {
  %count, %d = fly.let get_shape(%rows)
  %pitch = fly.let get_stride(%rows)[0]
  fly.return @through_buffer(%rows, max(min(%present, %count) * %pitch - (%pitch - %d), 0))
}

// All of them or none, through the longest buffer.
fly.func @rows_if(%exists, %rows) {
  fly.return @through_buffer(%rows, if %exists then 1 << @LOG2_SPAN else 0)
}

// A power of two, at least 1, of tiles that such a buffer spans.
fly.func @tiles_in_buffer(%matrix) {
  %log2_pitch = fly.let 32 - intrinsic("llvm.ctlz", i32, i32(get_stride(%matrix)[0]) - 1, false)
  fly.return 1 << max(@LOG2_SPAN - @floor_log2(@TILE_KEYS) - %log2_pitch, 0)
}

// How many loads a wave issues for a tile.
fly.func @loads_per_tile(%d, %waves) { fly.return @TILE_KEYS / %waves * %d / @STAGED_LINE }

// Starts to load this wave's share of a tile: the consecutive keys of the buffer `%keys`,
// `%skip` elements further on.
fly.func @start_loading(%slot, %keys, %skip, %wave) {
  %d = fly.let @extent(%keys, 1)
  %lanes_per_key = fly.let %d / @STAGED_RUN
  %runs = fly.let logical_divide(%keys, (@STAGED_LINE / %d, @STAGED_RUN))
  %from = fly.let %runs[(@lane_id() / %lanes_per_key, *), (*, @lane_id() mod %lanes_per_key)]
  %lines = fly.let logical_divide(%slot[(*, 0), *], (@extent(%from, 0), @STAGED_RUN))
  %to = fly.let %lines[(*, %wave), (*, 0)]
  fly.do @copy_skipping(atom("cdna3.buffer_copy_lds", 16 * @STAGED_RUN, type_of(%keys)),
                        @transposed(%to), @transposed(%from), %skip)
}
