# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""cp.async: what it moves, and which waits and barriers make that safe to read."""

import numpy as np
from simtest import NVIDIA, counts, fails, ptx_kernel, rng, run, same

BEFORE = "@tile = addrspace(3) global [2 x [1024 x i8]] undef, align 16"
PARAMETERS = "ptr addrspace(1) %in, ptr %out, ptr %sizes"
STEPS = {
    "commit": "call void @llvm.nvvm.cp.async.commit.group()",
    "wait0": "call void @llvm.nvvm.cp.async.wait.group(i32 0)",
    "wait1": "call void @llvm.nvvm.cp.async.wait.group(i32 1)",
    "all": "call void @llvm.nvvm.cp.async.wait.all()",
    "barrier": "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)",
    "fence": "fence seq_cst\ncall void @llvm.nvvm.membar.gl()",
}


def program(steps, form="cg.shared.global.16", size=16):
    """Two warps copy to stage 0 or 1, and each reads what the other copied, or its own."""
    t = f"<{size} x i8>"
    lines = [
        "%other = xor i32 %lane, 32",
        f"%from = getelementptr {t}, ptr addrspace(1) %in, i32 %lane",
        f"%to = getelementptr {t}, ptr %out, i32 %lane",
        "%at = getelementptr i32, ptr %sizes, i32 %lane",
        "%size = load i32, ptr %at",
    ]
    for i, step in enumerate(steps.split()):
        if step in STEPS:
            lines.append(STEPS[step])
            continue
        who = "%other" if step.startswith("read") else "%lane"
        lines.append(f"%p{i} = getelementptr [{1024 // size} x {t}], ptr addrspace(3) @tile,")
        lines.append(f"  i32 {step[-1]}, i32 {who}")
        if step.startswith("copy"):
            rest = ", i32 %size" if form.endswith(".s") else ""
            lines.append(f"call void @llvm.nvvm.cp.async.{form}(ptr addrspace(3) %p{i},")
            lines.append(f"  ptr addrspace(1) %from{rest})")
        elif step.startswith("clear"):
            lines.append(f"store {t} zeroinitializer, ptr addrspace(3) %p{i}")
        else:
            lines.append(f"%x{i} = load {t}, ptr addrspace(3) %p{i}\nstore {t} %x{i}, ptr %to")
    return ptx_kernel("\n".join(lines), PARAMETERS, BEFORE)


for cache, size in [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)]:
    for suffix in ("", ".s"):
        ir = program("copy0 all barrier read0", f"{cache}.shared.global.{size}{suffix}", size)
        data, out = rng.integers(1, 256, (64, size)).astype(np.uint8), np.ones((64, size), np.uint8)
        sizes = (rng.integers(0, size + 1, 64) if suffix else np.full(64, size)).astype(np.int32)
        if suffix:
            sizes[60:] = 0  # and these lanes point past the end
        found = counts(ir, NVIDIA, data[: 60 if suffix else 64].copy(), out, sizes, block=64)
        same(np.roll(out, 32, 0), np.where(np.arange(size) < sizes[:, None], data, 0), ir)
        assert found["global_bytes_read"] == sizes.sum() + sizes.nbytes
        assert (found["global_loads"], found["lds_transfers"], found["lds_writes"]) == (4, 2, 0)
        assert found["lds_bytes_written"] == data.size
fails("cannot read 17", ir, NVIDIA, data, out, np.full(64, 17, np.int32), block=64)

for steps, message in {
    "copy0 commit wait0 own0": None,
    "copy0 commit copy1 commit wait1 barrier read0": None,
    "copy0 commit commit wait1 barrier read0": None,
    "copy0 all barrier read0 barrier copy0": None,
    "copy0 own0": "missing wait",
    "copy0 wait0 own0": "missing wait",
    "copy0 commit fence barrier read0": "missing wait",
    "copy0 commit copy1 commit wait1 barrier read1": "missing wait",
    "copy0 commit clear0": "missing wait",
    "copy0 commit barrier wait0 read0": "missing wait",
    "copy0 commit wait0 read0": "LDS race",
    "copy0 all barrier read0 copy0 all": "LDS race",
}.items():
    if message:
        fails(message, program(steps), NVIDIA, data, out, sizes, block=64)
    else:
        run(program(steps), NVIDIA, data, out, sizes, block=64)
