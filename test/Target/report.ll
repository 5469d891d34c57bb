; RUN: target-driver gfx950 report %s | FileCheck %s
; RUN: target-driver gfx950 json %s | %python -m json.tool | FileCheck %s --check-prefix=JSON
;
; The disassembler is the reference for the instruction count.
; RUN: target-driver gfx950 hsaco %s > %t.hsaco
; RUN: llvm-objdump -d %t.hsaco > %t.s && sed /s_endpgm/q %t.s | grep -c // > %t.both
; RUN: target-driver gfx950 report %s >> %t.both
; RUN: FileCheck %s --check-prefix=COUNT < %t.both
; COUNT: [[#COUNT:]]
; COUNT: instructions [[#COUNT]]

; 20,484 bytes are rounded up to 21,760, so 7 workgroups of 4 waves fit in 160 KiB.
@tile = internal addrspace(3) global [20484 x i8] poison, align 16

; CHECK-LABEL: kernel loops on gfx950
; CHECK:      spills 0
; CHECK-NEXT: scratch 0 bytes a lane
; CHECK-NEXT: static LDS 20484 of 163840 bytes
; CHECK-NEXT: occupancy 7 of 8 waves a SIMD, limited by LDS
; CHECK:      loop .LBB0_{{[0-9]+}} .LBB0_{{[0-9]+}}
; CHECK-NEXT: depth 1 2
; CHECK-NEXT: instructions
; CHECK-NEXT: matrix 0 2
; CHECK:      LDS reads 0 1
; CHECK-NEXT: LDS writes 1 0
; CHECK-NEXT: global loads 1 0
; CHECK-NEXT: global stores 1 0
; CHECK-NEXT: loads to LDS 1 0
; CHECK-NEXT: waits
; CHECK-NEXT: barriers 1 0
; JSON:      "name": "loops",
; JSON-NEXT: "vgprs": {{[0-9]+}},
; JSON-NEXT: "agprs": 0,
; JSON-NEXT: "sgprs": {{[0-9]+}},
; JSON-NEXT: "spills": 0,
; JSON-NEXT: "scratch_bytes": 0,
; JSON-NEXT: "lds_bytes": 20484,
; JSON-NEXT: "occupancy": 7,
; JSON:      "depth": 2,
; JSON:      "matrix": 2,
define amdgpu_kernel void @loops(ptr addrspace(1) %data, ptr addrspace(8) %buffer, i32 %n) "amdgpu-flat-work-group-size"="256,256" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %lane
  %shared = getelementptr <4 x float>, ptr addrspace(3) @tile, i32 %lane
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%nextI, %latch]
  %loaded = load volatile <4 x float>, ptr addrspace(1) %global
  store <4 x float> %loaded, ptr addrspace(3) %shared
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 16, i32 %lane, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.s.barrier()
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%nextJ, %inner]
  %sum = phi <4 x float> [%loaded, %outer], [%second, %inner]
  %from = getelementptr <4 x half>, ptr addrspace(3) %shared, i32 %j
  %a = load <4 x half>, ptr addrspace(3) %from
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %first, i32 0, i32 0, i32 0)
  %nextJ = add i32 %j, 1
  %moreJ = icmp slt i32 %nextJ, %n
  br i1 %moreJ, label %inner, label %latch
latch:
  store <4 x float> %second, ptr addrspace(1) %global
  %nextI = add i32 %i, 1
  %moreI = icmp slt i32 %nextI, %n
  br i1 %moreI, label %outer, label %done
done:
  ret void
}

; 102 VGPRs take 104, and with 25 AGPRs 136 of the 512.
; CHECK-LABEL: kernel registers on gfx950
; CHECK-NEXT: VGPRs 102
; CHECK-NEXT: AGPRs 25
; CHECK:      occupancy 3 of 8 waves a SIMD, limited by registers
; CHECK-NOT:  loop
define amdgpu_kernel void @registers() "amdgpu-flat-work-group-size"="64,64" {
  call void asm sideeffect "", "~{v101},~{a24}"()
  ret void
}

; A workgroup of 1,024 has 128 registers a lane, and these values need 160.
; CHECK-LABEL: kernel spills on gfx950
; CHECK:      spills {{[1-9][0-9]*}} {{[1-9][0-9]*}} VGPRs, 0 SGPRs
; CHECK-NEXT: scratch {{[1-9][0-9]*}} bytes a lane
define amdgpu_kernel void @spills(ptr addrspace(1) %data) {
  %a = load volatile <32 x i32>, ptr addrspace(1) %data
  %b = load volatile <128 x i32>, ptr addrspace(1) %data
  store volatile <32 x i32> %a, ptr addrspace(1) %data
  store volatile <128 x i32> %b, ptr addrspace(1) %data
  ret void
}

; A nameless block that is only fallen into has two comments on one line, and no label.
; CHECK-LABEL: kernel branch_in_loop on gfx950
; CHECK:      depth 1
; CHECK:      barriers 1
define amdgpu_kernel void @branch_in_loop(i32 %n, i32 %chosen) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %latch]
  %turn = and i32 %i, %chosen
  %meets = icmp eq i32 %turn, 0
  br i1 %meets, label %0, label %latch
0:
  call void @llvm.amdgcn.s.barrier()
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %head, label %done
done:
  ret void
}
