// The inline PTX that MLIR writes for mbarriers, tensor copies and wgmma. Every 8 rows of A are the
// same 8, so each sum is one that can be checked by hand.

// RUN: mlir-opt %s --convert-nvvm-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: FileCheck %s --check-prefix=ASM < %t.ll
// RUN: %python -c "import numpy; (numpy.arange(128) // 8).astype('f2').tofile(r'%t.in')"
// RUN: sim-run %t.ll sm_90 block=128 file:%t.in map:2,0,8,2,8,16,16,16 zeros:128 256 show=1 \
// RUN:   | FileCheck %s
// RUN: not sim-run %t.ll sm_90 block=128 file:%t.in map:2,0,8,2,8,16,16,16 zeros:128 512 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STUCK

// ASM: asm sideeffect "@$2 mbarrier.init
// ASM: asm sideeffect "@$2 mbarrier.arrive.expect_tx
// ASM: asm sideeffect "@$5 cp.async.bulk.tensor.2d
// ASM: asm sideeffect "{{.*}}mbarrier.try_wait.parity
// ASM: asm sideeffect "{{.*}}wgmma.mma_async

// Row r has eight of r and eight of r + 8. Thread t has row t / 4 times row 2 (t % 4), negated.
// CHECK: -512 -640 -768 -896 -576 -736 -896 -1056 -640
// STUCK: error: deadlock: phase 0 of the mbarrier at byte 0 of @full never completes

!sums = !llvm.struct<(f32, f32, f32, f32)>
llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<128 x f16>
llvm.mlir.global internal @full() {addr_space = 3 : i32} : i64

llvm.func @square(%map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant},
                  %out: !llvm.ptr, %bytes: i32) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %isFirst = arith.cmpi eq, %thread, %zero : i32
  %full = llvm.mlir.addressof @full : !llvm.ptr<3>
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %box = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
  nvvm.mbarrier.init %full, %one, predicate = %isFirst : !llvm.ptr<3>, i32, i1
  nvvm.barrier0
  nvvm.mbarrier.arrive.expect_tx %full, %bytes, predicate = %isFirst : !llvm.ptr<3>, i32, i1
  nvvm.cp.async.bulk.tensor.shared.cluster.global %box, %map, %full, box[%zero, %zero]
      predicate = %isFirst : !llvm.ptr<7>, !llvm.ptr
  nvvm.mbarrier.try_wait.parity %full, %zero, %bytes : !llvm.ptr<3>, i32, i32

  %address = llvm.ptrtoint %tile : !llvm.ptr<3> to i64
  %four = arith.constant 4 : i64
  %field = arith.constant 0x3FFF : i64
  %halvesOfK128BytesApart = arith.constant 0x80000 : i64
  %chunks = arith.shrui %address, %four : i64
  %start = arith.andi %chunks, %field : i64
  %descriptor = arith.ori %start, %halvesOfK128BytesApart : i64
  %nothing = llvm.mlir.poison : !sums
  nvvm.wgmma.fence.aligned
  %sums = nvvm.wgmma.mma_async %descriptor, %descriptor, %nothing, #nvvm.shape<m = 64, n = 8, k = 16>,
      D [<f32>, #nvvm.wgmma_scale_out<zero>], A [<f16>, #nvvm.wgmma_scale_in<neg>, <row>],
      B [<f16>, #nvvm.wgmma_scale_in<one>, <col>] : !sums -> !sums
  nvvm.wgmma.commit.group.sync.aligned
  nvvm.wgmma.wait.group.sync.aligned 0
  %first = llvm.extractvalue %sums[0] : !sums
  %whole = arith.fptosi %first : f32 to i32
  %to = llvm.getelementptr %out[%thread] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %whole, %to : i32, !llvm.ptr
  llvm.return
}
