; One kernel for each report that is not about LDS races, with and without line tables.

; RUN: not sim-run %s gfx942 kernel=past_the_end grid=50 threads=4 zeros:650 2>&1 \
; RUN:   | FileCheck %s --check-prefix=END --match-full-lines
; END:      lib/common.mlir:3:5: error: out of bounds: 16-byte write at byte 2592 of the buffer of kernel argument 0, which has 2600 bytes [workgroup (2,0,0), wave 0, lane 34]
; END-NEXT: lib/kernel.mlir:20:7: note: called from here
; END-NOT:  {{.}}
define void @store_four(ptr addrspace(1) %p) noinline optnone !dbg !4 {
  store <4 x i32> zeroinitializer, ptr addrspace(1) %p, !dbg !DILocation(line: 3, column: 5, scope: !4)
  ret void
}

define amdgpu_kernel void @past_the_end(ptr addrspace(1) %out) !dbg !5 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %p = getelementptr [64 x <4 x i32>], ptr addrspace(1) %out, i32 %group, i32 %lane
  call void @store_four(ptr addrspace(1) %p), !dbg !DILocation(line: 20, column: 7, scope: !5)
  ret void
}

; RUN: not sim-run %s gfx942 kernel=global zeros:8 -16 2>&1 | FileCheck %s --check-prefix=BEFORE
; BEFORE: error: out of bounds: 16-byte read at byte -16 of the buffer of kernel argument 0, which has 32 bytes [workgroup (0,0,0), wave 0, lane 0], at `%v = load <4 x float>, ptr addrspace(1) %p, align 16`
; RUN: not sim-run %s gfx942 kernel=global zeros:8 4 2>&1 | FileCheck %s --check-prefix=ALIGN
; ALIGN: error: misaligned: 16-byte read at byte 4 of the buffer of kernel argument 0 claims alignment 16
; RUN: not sim-run %s gfx942 kernel=global 0 64 2>&1 | FileCheck %s --check-prefix=NULL
; NULL: error: out of bounds: 16-byte read at address 0x40, which is in no buffer
; RUN: sim-run %s gfx942 kernel=global zeros:8 16
define amdgpu_kernel void @global(ptr addrspace(1) %in, i64 %offset) {
  %p = getelementptr i8, ptr addrspace(1) %in, i64 %offset
  %v = load <4 x float>, ptr addrspace(1) %p, align 16
  ret void
}

; An access that stays inside LDS but leaves its variable is out of bounds too.
; RUN: not sim-run %s gfx942 kernel=lds lds=16 32 0 2>&1 | FileCheck %s --check-prefix=NEIGHBOUR
; NEIGHBOUR: error: out of bounds: 8-byte write at byte 32 of @first, which has 32 bytes
; RUN: not sim-run %s gfx942 kernel=lds lds=16 -8 0 2>&1 | FileCheck %s --check-prefix=BELOW
; BELOW: error: out of bounds: 8-byte write at byte -8 of @first
; RUN: not sim-run %s gfx942 kernel=lds lds=16 4 0 2>&1 | FileCheck %s --check-prefix=LDS-ALIGN
; LDS-ALIGN: error: misaligned: 8-byte write at byte 4 of @first claims alignment 8
; RUN: not sim-run %s gfx942 kernel=lds lds=16 0 16 2>&1 | FileCheck %s --check-prefix=DYNAMIC
; DYNAMIC: error: out of bounds: 8-byte write at byte 16 of dynamic LDS, which has 16 bytes
; RUN: sim-run %s gfx942 kernel=lds lds=24 24 16
@first = addrspace(3) global [32 x i8] undef, align 8
@dynamic = external addrspace(3) global [0 x i8], align 16

define amdgpu_kernel void @lds(i32 %i, i32 %j) {
  %q = getelementptr i8, ptr addrspace(3) @dynamic, i32 %j
  store i64 0, ptr addrspace(3) %q, align 8
  %p = getelementptr i8, ptr addrspace(3) @first, i32 %i
  store i64 0, ptr addrspace(3) %p, align 8
  ret void
}

; RUN: not sim-run %s gfx1201 kernel=private 2>&1 | FileCheck %s --check-prefix=PRIVATE
; PRIVATE: error: out of bounds: 4-byte write at byte 16 of %fragment, which has 16 bytes [workgroup (0,0,0), wave 0, lane 4]
define amdgpu_kernel void @private() {
  %fragment = alloca [4 x float], addrspace(5)
  %other = alloca [64 x float], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr float, ptr addrspace(5) %fragment, i32 %lane
  store float 0.0, ptr addrspace(5) %p
  ret void
}

; RUN: not sim-run %s gfx942 kernel=barrier block=128 70 2>&1 | FileCheck %s --check-prefix=LANES
; LANES: error: divergent barrier: only 6 of the wave's 64 lanes reach it [workgroup (0,0,0), wave 1, lane 6]
; RUN: not sim-run %s gfx942 kernel=barrier block=128 64 2>&1 | FileCheck %s --check-prefix=WAVES
; WAVES:      error: unmatched barrier: wave 1 never reaches the workgroup's barrier number 1 [workgroup (0,0,0), wave 0], at `call void @llvm.amdgcn.s.barrier()`
; WAVES-NEXT: note: wave 1 ended here, at `ret void`
; RUN: sim-run %s gfx942 kernel=barrier block=70 70
define amdgpu_kernel void @barrier(i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %count
  br i1 %inside, label %meet, label %end
meet:
  call void @llvm.amdgcn.s.barrier()
  br label %end
end:
  ret void
}

; RUN: not sim-run %s gfx942 kernel=endless grid=1000 steps=100000 2>&1 | FileCheck %s --check-prefix=STEPS
; STEPS: error: step limit: the workgroup has run 100000 instructions and may be in an endless loop [workgroup (0,0,0), wave 0, lane 9], at `br i1 %stuck
define amdgpu_kernel void @endless() {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %stuck = icmp eq i32 %lane, 9
  br i1 %stuck, label %loop, label %end
end:
  ret void
}

; RUN: not sim-run %s gfx942 kernel=stop 0 2>&1 | FileCheck %s --check-prefix=TRAP
; TRAP: error: the kernel trapped
; RUN: not sim-run %s gfx942 kernel=stop 1 2>&1 | FileCheck %s --check-prefix=UNREACHABLE
; UNREACHABLE: error: the kernel reached code that is marked unreachable
; RUN: not sim-run %s gfx942 kernel=stop 2 2>&1 | FileCheck %s --check-prefix=ASSUME
; ASSUME: error: an assumption of the kernel is false
; RUN: sim-run %s gfx942 kernel=stop 3
define amdgpu_kernel void @stop(i32 %how) {
  switch i32 %how, label %assume [i32 0, label %trap  i32 1, label %never]
trap:
  call void @llvm.trap()
  ret void
never:
  unreachable
assume:
  %large = icmp ugt i32 %how, 2
  call void @llvm.assume(i1 %large)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernel.mlir", directory: "lib")
!2 = !DIFile(filename: "lib/common.mlir", directory: "")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "store_four", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "past_the_end", file: !1, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DISubroutineType(types: !{})
