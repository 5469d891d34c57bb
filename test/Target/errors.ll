; Each part must fail with a message at the right line, and with status 1.
;
; DEFINE: %{part} =
; DEFINE: %{chip} = gfx942
; DEFINE: %{cut} = %python %S/Inputs/with-lines.py %s %t.ll %{part}
; DEFINE: %{check} = %{cut} && not target-driver %{chip} hsaco %t.ll 2>&1 \
; DEFINE:   | FileCheck %s --check-prefix=%{part} --implicit-check-not=error:

;--- TRIPLE
; REDEFINE: %{part} = TRIPLE
; RUN: %{check}
; TRIPLE: .ll: error: the module is for nvptx64-nvidia-cuda, not for an AMD GPU
target triple = "nvptx64-nvidia-cuda"

;--- CHIP
; REDEFINE: %{part} = CHIP
; RUN: %{check}
; CHIP: errors.ll:[[@LINE+1]]:1: error: 'a' was compiled for gfx1100, but the target is gfx942
define amdgpu_kernel void @a() "target-cpu"="gfx1100" {
  ret void
}
; CHIP: errors.ll:[[@LINE+1]]:1: error: 'b' asks for waves of 32 lanes, but on gfx942 they have 64
define amdgpu_kernel void @b() "target-features"="+wavefrontsize32" {
  ret void
}

;--- CALLS
; REDEFINE: %{part} = CALLS
; RUN: %{check}
declare void @missing()
declare void @llvm.amdgcn.asyncmark()
declare float @__ocml_exp2_f32(double)
define amdgpu_kernel void @k() {
; CALLS: errors.ll:[[@LINE+1]]:3: error: call to 'missing', which neither the module nor Fly's device library defines
  call void @missing()
  call void @missing()
; CALLS: errors.ll:[[@LINE+1]]:3: error: LLVM 22 has no intrinsic 'llvm.amdgcn.asyncmark'
  call void @llvm.amdgcn.asyncmark()
; CALLS: errors.ll:[[@LINE+1]]:3: error: '__ocml_exp2_f32' has the type float (float), but is called as float (double)
  call float @__ocml_exp2_f32(double 1.0)
; CALLS: errors.ll:[[@LINE+1]]:3: error: 'k' is a kernel, which only the host can start
  call void @k()
  ret void
}

;--- VARIABLE
; REDEFINE: %{part} = VARIABLE
; RUN: %{check}
@outside = external addrspace(1) global i32
; VARIABLE: errors.ll:[[@LINE+1]]:1: error: 'k' uses the variable 'outside', which has no definition
define amdgpu_kernel void @k() {
  store i32 1, ptr addrspace(1) @outside
  ret void
}

;--- PRINTF
; The simulator runs this, so only the last step refuses it.
; REDEFINE: %{part} = PRINTF
; RUN: %{check}
; RUN: not target-driver gfx942 asm %t.ll 2>&1 | FileCheck %s --check-prefix=PRINTF
; RUN: target-driver gfx942 optimized %t.ll | grep 'call.*__ockl_printf_begin'
declare i64 @__ockl_printf_begin(i64)
define amdgpu_kernel void @k() {
; PRINTF: errors.ll:[[@LINE+1]]:3: error: printing from a kernel works only in the simulator
  call i64 @__ockl_printf_begin(i64 0)
  ret void
}

;--- LDS
; REDEFINE: %{part} = LDS
; RUN: %{check}
; RUN: target-driver gfx950 report %t.ll | grep 'static LDS *65540'
@first = internal addrspace(3) global [65536 x i8] poison
@second = internal addrspace(3) global i32 poison
define void @helper() {
  store volatile i32 1, ptr addrspace(3) @second
  ret void
}
; LDS: errors.ll:[[@LINE+1]]:1: error: 'k' uses 65540 bytes of LDS, but a workgroup on gfx942 has 65536
define amdgpu_kernel void @k() {
  store volatile i8 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @first, i32 9)
  call void @helper()
  ret void
}

;--- PADDING
; Only the back end knows how the variables are laid out.
; REDEFINE: %{part} = PADDING
; RUN: %{check}
@first = internal addrspace(3) global [32772 x i8] poison, align 1024
@second = internal addrspace(3) global [32000 x i8] poison, align 1024
@third = internal addrspace(3) global [4 x i8] poison, align 1024
define amdgpu_kernel void @other() {
  ret void
}
; PADDING: errors.ll:[[@LINE+1]]:1: error: local memory ({{[0-9]+}}) exceeds limit (65536) in function 'k'
define amdgpu_kernel void @k() {
  store volatile i8 1, ptr addrspace(3) @first
  store volatile i8 1, ptr addrspace(3) @second
  store volatile i8 1, ptr addrspace(3) @third
  ret void
}

;--- TABLE
; REDEFINE: %{part} = TABLE
; RUN: %{check}
define amdgpu_kernel void @k(ptr addrspace(8) %buffer, ptr addrspace(3) %lds) {
; TABLE: errors.ll:[[@LINE+1]]:3: error: gfx942 has no llvm.amdgcn.cvt.scalef32.pk.f32.fp8: it needs gfx950
  call <2 x float> @llvm.amdgcn.cvt.scalef32.pk.f32.fp8(i32 1, float 1.0, i1 false)
; TABLE: errors.ll:[[@LINE+1]]:3: error: gfx942 has no llvm.amdgcn.mfma.i32.16x16x16i8: it belongs to older chips
  call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x16i8(i32 0, i32 0, <4 x i32> poison, i32 0, i32 0, i32 0)
; TABLE: errors.ll:[[@LINE+1]]:3: error: on gfx942, llvm.amdgcn.raw.ptr.buffer.atomic.fadd takes the types f32 or v2f16 or f64, not v2bf16, which are for gfx950, gfx1201 and gfx1250
  call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(<2 x bfloat> poison, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %lds, i32 4, i32 0, i32 0, i32 0, i32 0)
; TABLE: errors.ll:[[@LINE+1]]:3: error: on gfx942, argument 3 of llvm.amdgcn.raw.ptr.buffer.load.lds must be one of 1,2,4, not 16
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %lds, i32 16, i32 0, i32 0, i32 0, i32 0)
; TABLE: errors.ll:[[@LINE+1]]:3: error: on gfx942, argument 3 of llvm.amdgcn.update.dpp must be one of {{.*}}, not 353
  call i32 @llvm.amdgcn.update.dpp(i32 0, i32 1, i32 353, i32 15, i32 15, i1 false)
  ret void
}

;--- BUFFER
; REDEFINE: %{part} = BUFFER
; RUN: %{check}
define amdgpu_kernel void @k(ptr addrspace(8) %buffer) {
; BUFFER: errors.ll:[[@LINE+1]]:3: error: a buffer access moves a number or a vector of up to 4096 bytes, not [2 x i32]
  call [2 x i32] @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret void
}

;--- UNLISTED
; The table has neither intrinsic. gfx942 has the first.
; REDEFINE: %{part} = UNLISTED
; RUN: %{check}
; RUN: target-driver gfx950 asm %t.ll | grep v_prng_b32
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %a = call i32 @llvm.amdgcn.sad.u8(i32 %x, i32 3, i32 4)
; UNLISTED: errors.ll:[[@LINE+1]]:3: error: cannot compile llvm.amdgcn.prng.b32 for gfx942: LLVM has no instruction for it
  %b = call i32 @llvm.amdgcn.prng.b32(i32 %a)
  store i32 %b, ptr addrspace(1) %out
  ret void
}

;--- ABORT
; REDEFINE: %{part} = ABORT
; RUN: %{check}
define amdgpu_kernel void @k(ptr addrspace(1) %out, fp128 %x) {
; ABORT: errors.ll:[[@LINE+1]]:3: error: cannot compile 'fmul fp128 %x, %x' for gfx942: LLVM
  %y = fmul fp128 %x, %x
  store fp128 %y, ptr addrspace(1) %out
  ret void
}

;--- SELECT
; LLVM 22 cannot convert bf16 to i1.
; REDEFINE: %{part} = SELECT
; RUN: %{check}
define amdgpu_kernel void @k(ptr addrspace(1) %out, bfloat %x) {
; SELECT: errors.ll:[[@LINE+1]]:3: error: cannot compile 'fptosi bfloat %x to i1' for gfx942: LLVM has no instruction for it
  %y = fptosi bfloat %x to i1
  store i1 %y, ptr addrspace(1) %out
  ret void
}

;--- ASSEMBLY
; REDEFINE: %{part} = ASSEMBLY
; RUN: %{check}
; RUN: not target-driver gfx942 asm %t.ll 2>&1 | FileCheck %s --check-prefix=ASSEMBLY
define amdgpu_kernel void @k() {
  call void asm sideeffect "s_nop 1", ""()
; ASSEMBLY: errors.ll:[[@LINE+1]]:3: error: cannot compile this inline assembly for gfx942: invalid instruction
  call void asm sideeffect "v_frobnicate v0", ""()
  ret void
}

;--- CONSTRAINT
; REDEFINE: %{part} = CONSTRAINT
; RUN: %{check}
define amdgpu_kernel void @k(i32 %x) {
; CONSTRAINT: errors.ll:[[@LINE+1]]:3: error: cannot compile this inline assembly for gfx942: {{.*}}constraint 'q'
  call void asm sideeffect "s_nop $0", "q"(i32 %x)
  ret void
}

;--- ENCODING
; REDEFINE: %{part} = ENCODING
; RUN: %{check}
define amdgpu_kernel void @k() {
; ENCODING: errors.ll:[[@LINE+1]]:3: error: cannot compile this inline assembly for gfx942: it needs an instruction that the chip lacks
  call void asm sideeffect ".long 0xFFFFFFFF", ""()
  ret void
}

;--- TOGETHER
; Each is right alone, so the function takes the blame.
; REDEFINE: %{part} = TOGETHER
; RUN: %{check}
; TOGETHER: errors.ll:[[@LINE+1]]:1: error: cannot compile the module for gfx942: {{.*}}'again' is already defined
define amdgpu_kernel void @k() {
  call void asm sideeffect "again: s_nop 0", ""()
  call void asm sideeffect "again: s_nop 1", ""()
  ret void
}

;--- LINK
; REDEFINE: %{part} = LINK
; RUN: %{check}
; LINK: .ll: error: cannot link the code object: undefined symbol: nowhere
module asm ".data"
module asm ".quad nowhere"

;--- INVALID
; With line tables the parser would run the verifier itself.
; RUN: split-file %s %t && not target-driver gfx942 asm %t/INVALID 2>&1 | FileCheck %s --check-prefix=INVALID
; INVALID: error: invalid LLVM IR: Instruction does not dominate all uses!: %b = add i32 1, 1
define amdgpu_kernel void @k() {
  %a = add i32 %b, 1
  %b = add i32 1, 1
  ret void
}
