# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""Special registers, arguments and the limits of a launch on sm_90."""

import numpy as np
from simtest import NVIDIA, fails, kernel, ptx_kernel, run, same

NAMES = [f"{name}.{axis}" for name in ("ctaid", "tid", "nctaid", "ntid") for axis in "zyx"]
NAMES += ["laneid", "warpsize", "lanemask.lt", "lanemask.ge"]
SIZES = (2, 3, 4, 3, 5, 7)
lines = [f"%r{i} = call i32 @llvm.nvvm.read.ptx.sreg.{name}()" for i, name in enumerate(NAMES)]
array = f"[{len(NAMES)} x i32]"
for size in reversed(SIZES[1:]):
    array = f"[{size} x {array}]"
place = ", ".join(f"i32 %r{i}" for i in range(6))
for i in range(len(NAMES)):
    lines.append(f"%p{i} = getelementptr {array}, ptr %out, {place}, i32 {i}")
    lines.append(f"store i32 %r{i}, ptr %p{i}")
out = np.zeros((*SIZES, len(NAMES)), np.uint32)
run(ptx_kernel("\n".join(lines), "ptr %out"), NVIDIA, out, grid="4,3,2", block="7,5,3")
same(out[..., :6], np.stack(np.indices(SIZES), -1), "ids")
assert (out[..., 6:12] == SIZES).all() and (out[..., 13] == 32).all()
lane = np.arange(105) % 32
same(out[1, 2, 3, ..., 12], lane, "laneid")
same(out[1, 2, 3, ..., 14], 2**lane - 1, "lanemask.lt")
same(out[1, 2, 3, ..., 15], 2**32 - 2**lane, "lanemask.ge")

# A byval argument is aligned as it says, and cannot be written.
PARAMETERS = 'ptr %out, i8 %a, ptr byval([3 x i32]) align 64 "nvvm.grid_constant" %s, i16 %b'
body = """%p = getelementptr i32, ptr %s, i32 2
  %x = load i32, ptr %p
  %address = ptrtoint ptr %s to i32
  %low = and i32 %address, 63
  %wide = zext i16 %b to i32
  %y = add i32 %x, %low
  %z = add i32 %y, %wide
  store i32 %z, ptr %out"""
out = np.zeros(1, np.int32)
struct = "hex:" + np.int32([1, 2, 300]).tobytes().hex()
run(ptx_kernel(body, PARAMETERS), NVIDIA, out, 9, struct, 40)
assert out[0] == 340
fails("is constant", ptx_kernel("store i32 0, ptr %s", PARAMETERS), NVIDIA, out, 9, struct, 40)

EMPTY = ptx_kernel("")
run(EMPTY, NVIDIA, grid="1,65535", block=1)
fails("more than 65535 workgroups along y", EMPTY, NVIDIA, grid="1,65536")
fails("more than 65535 workgroups along z", EMPTY, NVIDIA, grid="1,1,65536")
fails("more than 64 threads along z", EMPTY, NVIDIA, block="1,1,65")
fails("blocks of 1 to 1024 threads", EMPTY, NVIDIA, block=1025)
bounded = ptx_kernel("", attributes='"nvvm.maxntid"="16,4" "target-cpu"="sm_90a"')
run(bounded, NVIDIA, block=64)
fails("blocks of 1 to 64 threads", bounded, NVIDIA, block=65)
exact = ptx_kernel("", attributes='"nvvm.reqntid"="64"')
run(exact, NVIDIA, block=64)
fails("requires the block (64,1,1)", exact, NVIDIA, block="32,2")
fails("compiled for sm_80", ptx_kernel("", attributes='"target-cpu"="sm_80"'), NVIDIA)

both = ptx_kernel(
    "store i8 0, ptr addrspace(3) @fixed\nstore i8 0, ptr addrspace(3) @rest",
    before="""@fixed = addrspace(3) global [1024 x i8] undef
      @rest = external addrspace(3) global [0 x i8]""",
)
run(both, NVIDIA, lds=226 * 1024)
fails("but sm_90 has 232448", both, NVIDIA, lds=226 * 1024 + 1)

# Neither maker's code runs on the other's chips.
fails("not for nvptx64", 'target triple = "amdgcn-amd-amdhsa"' + EMPTY, NVIDIA)
fails("not for amdgcn", 'target triple = "nvptx64-nvidia-cuda"' + EMPTY, "gfx942")
fails("sm_90 does not have", ptx_kernel("call void @llvm.amdgcn.s.barrier()"), NVIDIA)
fails("sm_90 does not have", ptx_kernel("call float @llvm.amdgcn.rcp(float 1.0)"), NVIDIA)
fails("gfx942 does not have", kernel("call void @llvm.nvvm.membar.gl()"), "gfx942")
