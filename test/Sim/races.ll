; The classic LDS races, each with the place of both accesses, and their corrected twins.

@tile = addrspace(3) global [2 x [128 x i32]] undef

; Each thread writes its own word and reads the mirrored one, for %trips trips. The flags switch on
; the barrier between the two and the one after them. With %buffers = 2 trips alternate.
define amdgpu_kernel void @mirror(ptr addrspace(1) %out, i32 %trips, i1 %between, i1 %after,
                                  i32 %buffers) !dbg !3 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = sub i32 127, %id
  br label %write
write:
  %trip = phi i32 [0, %entry], [%next, %latch]
  %half = urem i32 %trip, %buffers
  %mine = getelementptr [128 x i32], ptr addrspace(3) @tile, i32 %half, i32 %id
  %theirs = getelementptr [128 x i32], ptr addrspace(3) @tile, i32 %half, i32 %other
  store i32 %id, ptr addrspace(3) %mine, !dbg !DILocation(line: 10, column: 3, scope: !3)
  call void @barrier_if(i1 %between), !dbg !DILocation(line: 11, column: 3, scope: !3)
  %value = load i32, ptr addrspace(3) %theirs, !dbg !DILocation(line: 12, column: 3, scope: !3)
  call void @barrier_if(i1 %after), !dbg !DILocation(line: 13, column: 3, scope: !3)
  br label %latch
latch:
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %write, label %end
end:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define void @barrier_if(i1 %wanted) {
  br i1 %wanted, label %meet, label %end
meet:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %end
end:
  ret void
}

; DEFINE: %{run} = sim-run %s gfx942 block=128 grid=20 threads=3 show=0 zeros:128

; RUN: not %{run} 1 0 0 1 2>&1 | FileCheck %s --check-prefix=NONE --match-full-lines
; NONE:      k.mlir:10:3: error: LDS race: no barrier separates this write at byte 256 of @tile from another wave's read [workgroup (0,0,0), wave 1, lane 0]
; NONE-NEXT: k.mlir:12:3: note: the read is here [wave 0, lane 63]
; NONE-NOT:  {{.}}

; With one barrier the first trip is right, and the second write meets a late read.
; RUN: %{run} 1 1 0 1 2>&1 | FileCheck %s --check-prefix=CLEAN
; RUN: not %{run} 2 1 0 1 2>&1 | FileCheck %s --check-prefix=LATE
; LATE:      k.mlir:12:3: error: LDS race: no barrier separates this read at byte 508 of @tile from another wave's write
; LATE-NEXT: k.mlir:10:3: note: the write is here [wave 1, lane 63]

; RUN: %{run} 5 1 1 1 2>&1 | FileCheck %s --check-prefix=CLEAN
; RUN: %{run} 5 1 0 2 2>&1 | FileCheck %s --check-prefix=CLEAN
; CLEAN-NOT: {{.}}
; CLEAN:     {{^}}127 126 125 {{.*}} 2 1 0{{$}}

; With one wave, half of what is read is never written.
; RUN: not sim-run %s gfx942 block=64 zeros:128 1 1 0 1 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
; UNWRITTEN: k.mlir:12:3: error: uninitialised LDS: this read takes byte 508 of @tile, which nothing wrote [workgroup (0,0,0), wave 0, lane 0]

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.mlir", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "mirror", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
