// RUN: fly report %s --target gfx1250 | FileCheck %s
// RUN: fly compile %s --target gfx1250 --emit llvm -o - | FileCheck %s --check-prefix=IR
// LLVM would join and cut vectors of i4 on the stack.
// CHECK: scratch 0 bytes
// IR-NOT: shufflevector <{{[0-9]+}} x i4>

fly.import "common/ids.mlir"

fly.kernel @square(%c, %a) {
  %wmma = fly.let atom("gfx1250.wmma_scale", 16, 16, 128, f4E2M1FN, f4E2M1FN, f32)
  %mma = fly.let make_tiled_mma(%wmma, (1, 1, 1):(0, 0, 0))
  %runs = fly.var tiled_mma.partition(%mma, %a, @thread_id(), "a")
  %sums = fly.var tiled_mma.partition(%mma, %c, @thread_id(), "c")
  fly.do gemm(%mma, %sums, %runs, %runs, %sums)
  fly.set tiled_mma.partition(%mma, %c, @thread_id(), "c") = %sums
}

fly.entry @gram(%c: f32[32, 32], %a: f4E2M1FN[32, 128]) {
  fly.launch @square(%c, %a) grid 1 block 32
}
