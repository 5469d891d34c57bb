// gpu.printf as MLIR lowers it. Lines come in the order of workgroups, then of lanes.

// RUN: mlir-opt %s --convert-gpu-to-rocdl="runtime=HIP chipset=gfx942" --reconcile-unrealized-casts \
// RUN:   | sed -e '1d' -e 's/gpu.module @kernels/module/' | head -n -2 \
// RUN:   | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: sim-run %t.ll gfx942 kernel=greet grid=30 block=2 threads=4 -5 \
// RUN:   | FileCheck %s --match-full-lines --strict-whitespace
// RUN: not sim-run %t.ll gfx942 kernel=forget 2>&1 | FileCheck %s --check-prefix=FORGET

//      CHECK:group 0, lane 0
// CHECK-NEXT:group 0, lane 1
// CHECK-NEXT:-5|4294967291|fffffffb|  -5|-5  |-0005|-5.00|-5.000000e+00|A|100%
// CHECK-NEXT:-5|4294967291|fffffffb|  -5|-5  |-0005|-5.00|-5.000000e+00|A|100%
// CHECK-NEXT:group 1, lane 0
//      CHECK:group 28, lane 1
//      CHECK:group 29, lane 0

// FORGET: error: printf: a conversion in the format is unknown or has no argument of its kind

gpu.module @kernels {
  gpu.func @greet(%n: i32) kernel {
    %group = gpu.block_id x
    %lane = gpu.thread_id x
    gpu.printf "group %ld, lane %lu\n", %group, %lane : index, index
    %x = arith.sitofp %n : i32 to f32
    %letter = arith.constant 65 : i8
    gpu.printf "%d|%u|%x|%4d|%-4i|%05d|%.2f|%e|%c|100%%\n", %n, %n, %n, %n, %n, %n, %x, %x, %letter
        : i32, i32, i32, i32, i32, i32, f32, f32, i8
    gpu.return
  }

  gpu.func @forget() kernel {
    gpu.printf "%s\n"
    gpu.return
  }
}
