# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""mma.sync, ldmatrix and stmatrix, against the fragment formulas of the PTX ISA manual."""

import ml_dtypes
import numpy as np
from simtest import NVIDIA, counts, fails, per_lane, ptx_kernel, rng, same

lane = np.arange(32)[:, None]
group, thread = lane >> 2, lane % 4


def fragment_a(matrix):
    i = np.arange(matrix.shape[1] // 2)
    row = np.where((i < 2) | ((i >= 4) & (i < 6)), group, group + 8)
    return matrix[row, thread * 2 + (i & 1) + np.where(i < 4, 0, 8)]


def fragment_b(matrix):
    i = np.arange(matrix.shape[0] // 4)
    return matrix[thread * 2 + (i & 1) + np.where(i < 2, 0, 8), group]


def fragment_c(matrix):
    i = np.arange(4)
    return matrix[np.where(i < 2, group, group + 8), thread * 2 + (i & 1)]


def registers(name, t, values):
    words = np.ascontiguousarray(values).view(np.uint32)
    return {f"{name}{i}": (t, column) for i, column in enumerate(words.T)}


FORMS = [
    ("f32.f32", "<2 x half>", np.float16, "float", np.float32),
    ("f16.f16", "<2 x half>", np.float16, "<2 x half>", np.float16),
    ("bf16", "i32", ml_dtypes.bfloat16, "float", np.float32),
]
for k in (8, 16):
    for name, t, dtype, sum_t, sum_dtype in FORMS:
        a, b, c = (rng.integers(-8, 9, shape) for shape in [(16, k), (k, 8), (16, 8)])
        sums = registers("c", sum_t, fragment_c(c).astype(sum_dtype))
        inputs = registers("a", t, fragment_a(a).astype(dtype))
        inputs |= registers("b", t, fragment_b(b).astype(dtype)) | sums
        result = "{" + ", ".join([sum_t] * len(sums)) + "}"
        operands = ", ".join(f"{t} %{name}" for name, (t, _) in inputs.items())
        call = f"call {result} @llvm.nvvm.mma.m16n8k{k}.row.col.{name}({operands})"
        (d,) = per_lane(NVIDIA, inputs, [(result, 4 * len(sums), call)])
        same(d.view(sum_dtype).astype(np.int64), fragment_c(a @ b + c), call)

operands = ", ".join(["i32 0"] * 6 + ["float 0.0"] * 4)
ir = ptx_kernel(f"call {result} @llvm.nvvm.mma.m16n8k16.row.col.bf16({operands})")
found = counts(ir, NVIDIA, block=64)
assert (found["matrix_instructions"], found["matrix_flops"]) == (2, 2 * 2 * 16 * 8 * 16)
fails("needs every lane", ir, NVIDIA, block=31)


def mover(instructions):
    """The tile comes from memory and goes back. %row is where the lane points, %p its registers."""
    body = f"""%at = getelementptr i32, ptr %starts, i32 %lane
      %start = load i32, ptr %at
      %row = getelementptr i16, ptr addrspace(3) @tile, i32 %start
      %p = getelementptr [4 x i32], ptr %registers, i32 %lane
      call void @llvm.memcpy(ptr addrspace(3) align 16 @tile, ptr align 16 %tile, i32 1024, i1 0)
      {instructions}
      call void @llvm.memcpy(ptr align 16 %tile, ptr addrspace(3) align 16 @tile, i32 1024, i1 0)"""
    before = "@tile = addrspace(3) global [512 x i16] undef, align 16"
    return ptx_kernel(body, "ptr %tile, ptr %starts, ptr %registers", before)


for count in (1, 2, 4):
    for trans in ("", ".trans"):
        starts = rng.permutation(64)[:32].astype(np.int32) * 8
        starts[8 * count :] = -12345
        places = (starts[: 8 * count, None] + np.arange(8)).reshape(count, 8, 8)
        conflicts = sum(np.bincount(matrix[:, 0] // 8 % 8).max() - 1 for matrix in places)
        places = places.swapaxes(1, 2) if trans else places
        places = places[:, group, thread * 2 + np.arange(2)].swapaxes(0, 1).reshape(32, -1)
        form = f"matrix.sync.aligned.m8n8.x{count}{trans}.b16(ptr addrspace(3) %row"

        t = "i32" if count == 1 else "{" + ", ".join(["i32"] * count) + "}"
        load = mover(f"%x = call {t} @llvm.nvvm.ld{form})\nstore {t} %x, ptr %p")
        tile, held = rng.permutation(512).astype(np.int16), np.zeros((32, 8), np.int16)
        assert counts(load, NVIDIA, tile, starts, held)["bank_conflicts"] == conflicts
        same(held[:, : 2 * count], tile[places], form)

        lines = ["%v = load [4 x i32], ptr %p"]
        lines += [f"%v{i} = extractvalue [4 x i32] %v, {i}" for i in range(count)]
        lines += [f"call void @llvm.nvvm.st{form}{''.join(f', i32 %v{i}' for i in range(count))})"]
        held, expected = rng.integers(-999, 0, (32, 8)).astype(np.int16), tile.copy()
        expected[places] = held[:, : 2 * count]
        found = counts(mover("\n".join(lines)), NVIDIA, tile, starts, held)
        same(tile, expected, form)
        assert found["bank_conflicts"] == conflicts

fails("misaligned", load, NVIDIA, tile, starts + 4, held)
fails("ldmatrix needs every lane", load, NVIDIA, tile, starts, held, block=31)
generic = "call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16(ptr %tile)"
fails("must point to LDS", mover(generic), NVIDIA, tile, starts, held)
