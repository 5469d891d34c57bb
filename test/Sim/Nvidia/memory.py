# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""Address spaces, alignment, masked accesses and banks on sm_90."""

import numpy as np
from simtest import NVIDIA, counts, fails, ptx_kernel, rng, run, same

# A value goes through each space, by generic pointers and others.
ROUND_TRIP = """%own = alloca [2 x i32]
  %local = addrspacecast ptr %own to ptr addrspace(5)
  %entry = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %generic = addrspacecast ptr addrspace(3) %entry to ptr
  store i32 %lane, ptr %generic
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %back = sub i32 0, %lane
  %end = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 63
  %shared = addrspacecast ptr %end to ptr addrspace(3)
  %mirror = getelementptr i32, ptr addrspace(3) %shared, i32 %back
  %x = load i32, ptr addrspace(3) %mirror
  store i32 %x, ptr addrspace(5) %local
  %y = load i32, ptr %own
  %isShared = call i1 @llvm.nvvm.isspacep.shared(ptr %generic)
  %isGlobal = call i1 @llvm.nvvm.isspacep.global(ptr %own)
  %z = select i1 %isShared, i32 %y, i32 -1
  %result = select i1 %isGlobal, i32 -2, i32 %z
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %to"""
for layout in ("", 'target datalayout = "e-p3:32:32-p5:32:32"\n'):
    for tile in ("addrspace(3) global [64 x i32] undef", "external addrspace(3) global [0 x i32]"):
        ir = ptx_kernel(ROUND_TRIP, "ptr addrspace(1) %out", f"{layout}@tile = {tile}")
        out = np.zeros(64, np.int32)
        run(ir, NVIDIA, out, block=64, lds=256)
        same(out, np.arange(64)[::-1], layout + tile)
        fails("out of bounds: 4-byte write at byte 256", ir, NVIDIA, out, block=65, lds=256)
        fails("LDS race", ir.replace("call void", "; "), NVIDIA, out, block=64, lds=256)


def copier(instructions):
    body = f"""%p = getelementptr i8, ptr %in, i32 %offset
      %q = getelementptr i8, ptr %out, i32 %offset
      {instructions}"""
    return ptx_kernel(body, "ptr %in, ptr %out, i32 %offset")


data = rng.integers(1, 256, 64).astype(np.uint8)
for size, align, pieces in [(16, 16, 1), (16, 8, 2), (16, 2, 8), (12, 16, 2), (7, 4, 3), (7, 1, 7)]:
    t = f"<{size} x i8>"
    ir = copier(f"%x = load {t}, ptr %p, align {align}\nstore {t} %x, ptr %q, align {align}")
    out = np.zeros_like(data)
    found = counts(ir, NVIDIA, data, out, align, block=1)
    same(out, np.where((np.arange(64) - align) // size == 0, data, 0), t)
    assert found["global_loads"] == found["global_stores"] == pieces, (size, align)
    assert found["narrow_bytes_read"] == (0 if pieces == 1 else size)
    if align > 1:
        fails("misaligned", ir, NVIDIA, data, out, align // 2, block=1)
out = np.zeros_like(data)
ir = copier("call void @llvm.memcpy(ptr align 4 %q, ptr align 8 %p, i32 24, i1 0)")
assert counts(ir, NVIDIA, data, out, 8, block=1)["global_loads"] == 6
same(out[8:33], [*data[8:32], 0], "memcpy")

# The buffers end with the elements that are present, so any other would be out of bounds.
MASKED = """%first = mul i32 %lane, 4
  %p = getelementptr i32, ptr %in, i32 %first
  %q = getelementptr i32, ptr %out, i32 %first
  %left = sub i32 %n, %first
  %one = insertelement <4 x i32> poison, i32 %left, i32 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %each = icmp sgt <4 x i32> %all, <i32 0, i32 1, i32 2, i32 3>
  %splat = shufflevector <4 x i1> %each, <4 x i1> poison, <4 x i32> zeroinitializer
  %x = call <4 x i32> @llvm.masked.load(ptr align 16 %p, <4 x i1> MASK, <4 x i32> splat (i32 7))
  call void @llvm.masked.store(<4 x i32> %x, ptr align 16 %q, <4 x i1> MASK)
  %r = getelementptr i32, ptr %seen, i32 %first
  store <4 x i32> %x, ptr %r"""
for mask, n, loads in [("%splat", 40, 1), ("%each", 42, 4), ("%splat", 0, 0)]:
    ir = ptx_kernel(MASKED.replace("MASK", mask), "ptr %in, ptr %out, ptr %seen, i32 %n")
    data = rng.integers(100, 200, n).astype(np.int32)
    out, seen = np.zeros_like(data), np.zeros(128, np.int32)
    found = counts(ir, NVIDIA, data, out, seen, n)
    same(seen, [*data, *[7] * (128 - n)], mask)
    assert (out == data).all()
    assert (found["global_loads"], found["global_bytes_read"]) == (loads, 4 * n)
    assert found["narrow_bytes_written"] == (4 * n if loads == 4 else 0)

for dwords in (1, 2, 4):
    for access in (f"load <{dwords} x i32>", f"store <{dwords} x i32> zeroinitializer"):
        body = f"""%from = getelementptr i32, ptr %starts, i32 %lane
          %start = load i32, ptr %from
          %p = getelementptr i32, ptr addrspace(3) @tile, i32 %start
          call void @llvm.memset(ptr addrspace(3) align 16 @tile, i8 0, i32 2048, i1 0)
          {access}, ptr addrspace(3) %p"""
        ir = ptx_kernel(body, "ptr %starts", "@tile = addrspace(3) global [512 x i32] undef")
        starts = rng.integers(0, 128, 32).astype(np.int32) * dwords
        expected = sum(
            np.bincount(np.unique(phase) % 32).max() - 1 for phase in starts.reshape(dwords, -1)
        )
        assert counts(ir, NVIDIA, starts)["bank_conflicts"] == expected > 0, access
