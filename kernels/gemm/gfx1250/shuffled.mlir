// Where the shuffled operands keep each element, as layouts over (row, column).
fly.import "common/tensors.mlir"

// Tiles of 16 rows by 16 bytes, so that half a wave reads 256 bytes in a row.
fly.func @shuffled_weights(%type, %bands, %pieces) {
  %run = fly.let @run_of(%type)
  fly.return ((16, %bands), (%run, %pieces)):((%run, 16 * %run * %pieces), (1, 16 * %run))
}

// In words, each with the four scales of one row for 128 of K. A wave reads 32 rows' words at once.
fly.func @shuffled_scales(%groups, %steps) {
  fly.return ((32, %groups), %steps):((1, 32 * %steps), 32)
}
