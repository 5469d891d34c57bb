// RUN: fly-opt %s --split-input-file --verify-diagnostics --fly-rocdl-cluster-attr | FileCheck %s
// RUN: sed '/^\/\/ -----/,$d' %s | fly compile - --target gfx1250 --emit asm -o - | FileCheck %s --check-prefix=ASM

// CHECK: llvm.func @old() attributes {passthrough = ["noinline", ["amdgpu-cluster-dims", "2,2,1"]]}
llvm.func @old() attributes {passthrough = ["noinline"], rocdl.cluster_dims = "2,2,1"}

// ASM: .cluster_dims:
// ASM-NEXT: - 4
gpu.module @kernels {
  gpu.func @k() kernel attributes {rocdl.cluster_dims = "4,1,1"} { gpu.return }
}

// -----

// expected-error @below {{needs a string like "2,1,1" as its rocdl.cluster_dims}}
llvm.func @f() attributes {rocdl.cluster_dims = "2,2"}
