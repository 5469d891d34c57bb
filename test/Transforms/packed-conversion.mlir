// RUN: fly report %s --target gfx942 | FileCheck %s
// LLVM would pack a vector of i4 on the stack.
// CHECK: scratch 0 bytes

fly.import "common/ids.mlir"

fly.kernel @narrow_row(%y, %x) {
  fly.set %y[@thread_id(), *] = %x[@thread_id(), *]
}

fly.entry @narrow(%y: f4E2M1FN[64, 32], %x: f32[64, 32]) {
  fly.launch @narrow_row(%y, %x) grid 1 block 64
}
