// Dealing tiles out to the threads of a block, and laying them out in LDS.
fly.import "atoms.mlir"
fly.import "copies.mlir"

// This thread's runs of a tensor's first two modes, as (run, down, across, further modes). Threads
// lie side by side along mode 1, so that a wave touches whole lines of memory.
fly.func @deal_runs(%t, %run, %threads) {
  %across = fly.let min(@extent(%t, 1) / %run, %threads)
  %down = fly.let %threads / %across
  fly.assert %down * %across == %threads and @extent(%t, 0) mod %down == 0 and
             @extent(%t, 1) mod (%across * %run) == 0, "the tile must give each thread whole runs"
  %copy = fly.let make_tiled_copy(atom("universal_copy", 8 * %run, i8),
                                  ((%across, %down), %run):((%down * %run, 1), %down),
                                  (%down, %across * %run))
  fly.return tiled_copy.partition_src(%copy, %t, @thread_id())
}

// The same in runs of 16 bytes.
fly.func @deal(%t, %threads) { fly.return @deal_runs(%t, @run_of(type_of(%t)), %threads) }

// `%slots` row-major tiles in LDS, as (rows, columns, slots). With rows of 64 or 128 bytes, the
// 16-byte accesses of `@deal` and of 16x16 matrix operands meet no bank twice.
fly.func @swizzled_tiles(%type, %rows, %columns, %slots) {
  fly.return shared(%type, @swizzled_layout(%type, %rows, %columns, %slots))
}

fly.func @swizzled_layout(%type, %rows, %columns, %slots) {
  %run = fly.let @run_of(%type)
  %per_row = fly.let @floor_log2(%columns / %run)
  %swizzle = fly.let swizzle(min(%per_row, 3), @floor_log2(%run), max(%per_row, 3))
  %plain = fly.let (%rows, %columns, %slots):(%columns, 1, %rows * %columns)
  fly.return make_composed_layout(%swizzle, 0, %plain)
}
