; Counts in total and by source line. Three workgroups of two waves each run this once.

; RUN: sim-run %s gfx942 grid=3 block=128 threads=2 stats=1 zeros:8192 | FileCheck %s --match-full-lines

; CHECK:      workgroups 3
; CHECK-NEXT: waves 6
; CHECK-NEXT: instructions 78
; CHECK-NEXT: matrix_instructions 6
; CHECK-NEXT: matrix_flops 12288
; CHECK-NEXT: barriers 6
; CHECK-NEXT: global_loads 12
; CHECK-NEXT: global_stores 6
; CHECK-NEXT: global_atomics 6
; CHECK-NEXT: global_bytes_read 9216
; CHECK-NEXT: global_bytes_written 7680
; CHECK-NEXT: narrow_bytes_read 3072
; CHECK-NEXT: narrow_bytes_written 1536
; CHECK-NEXT: global_transactions 486
; CHECK-NEXT: lds_reads 6
; CHECK-NEXT: lds_writes 6
; CHECK-NEXT: lds_transfers 0
; CHECK-NEXT: lds_bytes_read 1536
; CHECK-NEXT: lds_bytes_written 6144
; CHECK-NEXT: bank_conflicts 36
; CHECK-NEXT: assumed_bank_conflicts 0

; CHECK:      global read  global written  transactions  LDS read  LDS written  conflicts  assumed  matrix  line
; CHECK-NEXT:        6144            6144            96         0            0          0        0       0  k.mlir:1
; CHECK-NEXT:        1536               0           384         0            0          0        0       0  k.mlir:2
; CHECK-NEXT:           0               0             0         0         6144          0        0       0  k.mlir:3
; CHECK-NEXT:           0               0             0      1536            0         36        0       6  k.mlir:4
; CHECK-NEXT:        1536            1536             6         0            0          0        0       0  (no line)

@tile = addrspace(3) global [128 x <4 x float>] undef

define amdgpu_kernel void @count(ptr addrspace(1) %data) !dbg !3 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %dense = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %id
  %sparse = getelementptr [64 x float], ptr addrspace(1) %data, i32 %id
  %lds = getelementptr <4 x float>, ptr addrspace(3) @tile, i32 %id
  %c = load <4 x float>, ptr addrspace(1) %dense, !dbg !DILocation(line: 1, column: 1, scope: !3)
  %a = load float, ptr addrspace(1) %sparse, !dbg !DILocation(line: 2, scope: !3)
  store <4 x float> %c, ptr addrspace(3) %lds, !dbg !DILocation(line: 3, scope: !3)
  call void @llvm.amdgcn.s.barrier()
  %b = load float, ptr addrspace(3) %lds, !dbg !DILocation(line: 4, scope: !3)
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %b, <4 x float> %c, i32 0, i32 0, i32 0), !dbg !DILocation(line: 4, scope: !3)
  store <4 x float> %d, ptr addrspace(1) %dense, !dbg !DILocation(line: 1, column: 9, scope: !3)
  %old = atomicrmw add ptr addrspace(1) %data, i32 0 monotonic
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.mlir", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "count", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
