// Bisection over the offsets of segments that lie end to end.
fly.import "schedule.mlir"
fly.import "tensors.mlir"

fly.func @offset_at(%offsets, %i) { fly.return %offsets[%i] }

// For each of some rows, the last segment that starts at or before it. There must be a segment.
fly.func @segments_of(%offsets, %segments, %rows) {
  %found = fly.let @zeros(i32, size(%rows))
  %bits = fly.let 32 - intrinsic("llvm.ctlz", i32, %segments - 1, false)
  %step = fly.var 1 << %bits
  fly.for %round = 0 to %bits {
    fly.set %step = %step >> 1
    %probes = fly.let min(%found + %step, %segments - 1)
    fly.set %found = if map((@offset_at, %offsets), %probes) <= %rows then %probes else %found
    // Or else LLVM moves the caller's earlier loads down past the search.
    fly.do @schedule_barrier()
  }
  fly.return %found
}
