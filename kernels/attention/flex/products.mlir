// The two products of attention for one wave and 32 queries: S = K * Q^T and O^T = V^T * P.
//
// Both are transposed so that lanes n and n + 32 hold query n, each with half of the keys and half
// of the output. A lane's scores are then an operand of the second product just as they lie.
fly.import "common/atoms.mlir"
fly.import "staging.mlir"

fly.param @WAVE_QUERIES = 32

fly.func @lane_query() { fly.return @lane_id() mod 32 }
fly.func @lane_half() { fly.return @lane_id() / 32 }

// How many elements of an operand a lane gives to one instruction.
fly.func @operand_size(%type) { fly.return @mma_depth(%type) / 4 }

// Registers that hold (depth, blocks) as an operand of `gemm`.
fly.func @as_operand(%values, %blocks) {
  %size, %depth = fly.let (@operand_size(type_of(%values)), size(%values) / %blocks)
  fly.return composition(%values, (%size, %blocks, %depth / %size):(1, %depth, %size))
}

// The two halves of a wave take turns along a head of Q or K, in runs of 16 bytes.
fly.func @runs_by_half(%d) { fly.return (8, 2, %d / 16):(1, 8, 16) }

// `%row` is this lane's query.
fly.func @read_query(%row) {
  %values = fly.var composition(%row, @runs_by_half(size(%row)))[*, @lane_half(), *]
  fly.return @as_operand(%values, 1)
}

fly.func @read_keys(%tile) {
  %blocks = fly.let @TILE_KEYS / 32
  %split = fly.let composition(@transposed(%tile),
                               (@runs_by_half(@extent(%tile, 1)), (32, %blocks):(1, 32)))
  %values = fly.var %split[(*, @lane_half(), *), (@lane_query(), *)]
  fly.return @as_operand(%values, %blocks)
}

// This lane's scores, as (16, blocks of 32 keys, 1).
fly.func @multiply_keys(%keys, %query) {
  %scores = fly.let @zeros(f32, (16, @TILE_KEYS / 32, 1))
  fly.do gemm(@mma_32x32(type_of(%keys)), %scores, %keys, %query, %scores)
  fly.return %scores
}

// The key within the tile of each of those scores.
fly.func @keys_of_scores(%d) {
  %rows = fly.let (4, 2, @TILE_KEYS / 8):(1, 4, 8)
  fly.return composition(make_view(0, @key_of_row(%d)), %rows)[*, @lane_half(), *]
}

// The column of V and O that each row of the second product stands for, as (32 rows, blocks). Any
// order would do. These give a lane runs of 16 bytes to store, with no exchange between lanes.
fly.func @column_of_row(%d) {
  %n = fly.let %d / 32
  fly.return if @target == "gfx950" then ((4, 2, (2, 2)), %n):((1, 8, (4, 16)), 32)
             else ((4, 2, 4), %n):((%n, 4 * %n, 8 * %n), 1)
}

fly.func @read_values(%tile) {
  %columns = fly.let @column_of_row(@extent(%tile, 1))
  fly.return if @target == "gfx950" then @read_transposing(%tile, %columns)
             else @read_and_transpose(%tile, %columns)
}

// Sixteen lanes read 4 rows of 16 columns, each lane 4 neighbours, and each receives a column.
fly.func @read_transposing(%tile, %columns) {
  %rows = fly.let (4, 2, 2, @TILE_KEYS / 16):(1, 4, 8, 16)
  %split = fly.let composition(%tile, (%rows, logical_divide(%columns, (4, *))))
  %lane = fly.let @lane_query()
  %quad = fly.let %lane mod 4 + %lane / 16 * 4
  %mine = fly.let %split[(%lane / 4 mod 4, @lane_half(), *, *), ((*, %quad), *)]
  %from = fly.let select(%mine, (2, 0, 3, 1))
  %values = fly.let registers(type_of(%tile), get_shape(%from))
  fly.do copy(atom("cdna4.lds_read_trans", 16, 64, type_of(%tile)), %from, %values)
  fly.return group(%values, 0, 2)
}

// Without such reads, a lane takes its neighbouring columns of a row at once, and transposes them
// in registers.
fly.func @read_and_transpose(%tile, %columns) {
  %split = fly.let composition(%tile, ((4, 2, @TILE_KEYS / 8):(1, 4, 8), %columns))
  %by_row = fly.var select(%split[(*, @lane_half(), *), (@lane_query(), *)], (2, 0, 1))
  %values = fly.var select(%by_row, (1, 0, 2))
  fly.return %values
}

// A lane's share of the output, before any tile.
fly.func @empty_output(%d) { fly.return @zeros(f32, (16, %d / 32, 1)) }

// `%weights` lie as the scores do.
fly.func @add_values(%output, %values, %weights) {
  fly.do gemm(@mma_32x32(type_of(%values)), %output, %values, @as_operand(%weights, 1), %output)
}

// `%row` is the output of this lane's query.
fly.func @write_output(%row, %output) {
  %columns = fly.let composition(%row, @column_of_row(size(%row)))
  %to, %from = fly.let (group(%columns[(*, @lane_half(), *), *], 0, 2), %output[*, *, 0])
  fly.if @target == "gfx950" {
    fly.set %to = %from
  } else {
    fly.set @transposed(%to) = @transposed(%from)
  }
}
