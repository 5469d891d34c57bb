// gpu.printf as MLIR lowers it for NVIDIA: a call of vprintf.

// RUN: mlir-opt %s --convert-gpu-to-nvvm --reconcile-unrealized-casts \
// RUN:   | sed -e '1d' -e 's/gpu.module @kernels/module/' | head -n -2 \
// RUN:   | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: sim-run %t.ll sm_90 kernel=greet grid=2 block=2 -5 \
// RUN:   | FileCheck %s --match-full-lines --strict-whitespace
// RUN: not sim-run %t.ll sm_90 kernel=forget 1 2>&1 | FileCheck %s --check-prefix=FORGET

//      CHECK:-5|group 0|fffffffb|-5.00|   A|lane 0|100%
// CHECK-NEXT:-5|group 0|fffffffb|-5.00|   A|lane 1|100%
// CHECK-NEXT:-5|group 1|fffffffb|-5.00|   A|lane 0|100%
// CHECK-NEXT:-5|group 1|fffffffb|-5.00|   A|lane 1|100%

// FORGET: error: out of bounds: 4-byte read at byte 4

gpu.module @kernels {
  gpu.func @greet(%n: i32) kernel {
    %group = gpu.block_id x
    %lane = gpu.thread_id x
    %x = arith.sitofp %n : i32 to f32
    %width = arith.constant 4 : i32
    %letter = arith.constant 65 : i32
    gpu.printf "%d|group %ld|%x|%.2f|%*c|lane %lu|100%%\n", %n, %group, %n, %x, %width, %letter, %lane
        : i32, index, i32, f32, i32, i32, index
    gpu.return
  }

  gpu.func @forget(%n: i32) kernel {
    gpu.printf "%d %d\n", %n : i32
    gpu.return
  }
}
