; LLVM's own remainder for PTX is x - trunc(x / y) * y, which is wrong for large quotients.
; RUN: target-driver sm_90 asm %s | FileCheck %s --implicit-check-not=div.rn

; CHECK: .entry remainders
define ptx_kernel void @remainders(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load <2 x float>, ptr addrspace(1) %p
  %b = frem <2 x float> %a, <float 2.5, float 7.0>
  store <2 x float> %b, ptr addrspace(1) %p
  %c = load bfloat, ptr addrspace(1) %q
  %d = frem bfloat %c, 3.0
  store bfloat %d, ptr addrspace(1) %q
  ret void
}
