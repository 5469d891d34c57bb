# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""The report's cycle estimates agree with the llvm-mca tool, and with the chips' peak rates."""

import json
import re
import sys
from pathlib import Path

from flytest import output

GEMM = f"{sys.argv[1]}/kernels/gemm/gemm.mlir"
CHIPS = ["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]


def write_loops(bodies):
    """A kernel for each list of instructions, which it repeats."""
    text = ""
    for number, body in enumerate(bodies):
        lines = "\\0A\\09".join(body)
        text += f"""
define amdgpu_kernel void @k{number}(i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void asm sideeffect "{lines}", ""()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}}"""
    Path("loops.ll").write_text(text + '!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}')


def loops_of(report):
    return [kernel["loops"][0] for kernel in json.loads(report)["kernels"]]


def by_the_tool(chip, assembly, loop):
    """What 100 more iterations add, in clock cycles for each."""
    label = re.escape(loop["label"])
    body = re.search(rf"^{label}:.*?s_cbranch\w+ {label}\n", assembly, re.S | re.M)[0]
    Path("body.s").write_text(body)
    command = ["llvm-mca", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "body.s"]
    first, second = (
        int(re.search(r"Total Cycles: +(\d+)", output(*command, f"-iterations={count}"))[1])
        for count in (100, 200)
    )
    return (second - first) / 100 * (4 if chip.startswith("gfx9") else 1)


for chip in CHIPS[:2]:
    (loop,) = loops_of(output("fly", "report", GEMM, "--target", chip, "--json"))
    assembly = output("fly", "compile", GEMM, "--target", chip, "--emit", "asm", "-o", "-")
    assert loop["estimated_cycles"] == by_the_tool(chip, assembly, loop), (chip, loop)
    assert loop["estimated_matrix_percent"] == round(
        100 * 16 * loop["matrix"] / loop["estimated_cycles"]
    )

CHAIN = ["global_load_dword v1, v[2:3], off", "v_exp_f32 v4, v1", *["v_mul_f32 v4, v4, v4"] * 9]
for chip in CHIPS:
    write_loops([CHAIN])
    (loop,) = loops_of(output("target-driver", chip, "json", "loops.ll"))
    expected = by_the_tool(chip, output("target-driver", chip, "asm", "loops.ll"), loop)
    # On gfx12 the tool also keeps results in order, which adds to the load's 320 cycles and the chain.
    least = 320 + 9 * 5 if chip.startswith("gfx12") else expected
    assert least <= loop["estimated_cycles"] <= expected, (chip, loop, expected)
    assert loop["estimated_matrix_percent"] == 0

# The instruction, the registers of C, A and B, and its clock cycles at the chip's peak rate.
MATRIX = {
    "gfx942": [
        ("v_mfma_f32_16x16x16_f16", 4, 2, 2, 16),
        ("v_mfma_f32_32x32x8_bf16", 16, 2, 2, 32),
        ("v_mfma_f32_16x16x32_fp8_fp8", 4, 2, 2, 16),
        ("v_mfma_f32_32x32x2_f32", 16, 1, 1, 64),
    ],
    "gfx950": [
        ("v_mfma_f32_16x16x32_bf16", 4, 4, 4, 16),
        ("v_mfma_f32_16x16x128_f8f6f4", 4, 8, 8, 32),
        ("v_mfma_f32_16x16x128_f8f6f4 cbsz:4 blgp:2", 4, 4, 6, 16),
        ("v_mfma_f32_32x32x64_f8f6f4 cbsz:1 blgp:1", 16, 8, 8, 64),
        ("v_mfma_f32_32x32x64_f8f6f4 cbsz:4 blgp:4", 16, 4, 4, 32),
    ],
    "gfx1100": [("v_wmma_f32_16x16x16_f16", 8, 8, 8, 32), ("v_wmma_i32_16x16x16_iu4", 8, 2, 2, 16)],
    "gfx1201": [("v_wmma_f32_16x16x16_bf16", 8, 4, 4, 16), ("v_wmma_i32_16x16x16_iu8", 8, 2, 2, 8)],
    "gfx1250": [
        ("v_wmma_f32_16x16x32_f16", 8, 8, 8, 8),
        ("v_wmma_i32_16x16x64_iu8", 8, 8, 8, 16),
        ("v_wmma_f32_16x16x4_f32", 8, 2, 2, 16),
    ],
}
COUNT = 48


def product(i, instruction, c, a, b):
    name, _, formats = instruction.partition(" ")
    c, a, b = (f"v[{at}:{at + n - 1}]" for at, n in ((32 + i % 4 * c, c), (0, a), (16, b)))
    return f"{name} {c}, {a}, {b}, {c} {formats}"


for chip, rows in MATRIX.items():
    write_loops([[product(i, *row[:4]) for i in range(COUNT)] for row in rows])
    for row, loop in zip(
        rows, loops_of(output("target-driver", chip, "json", "loops.ll")), strict=True
    ):
        assert 0 <= loop["estimated_cycles"] - COUNT * row[4] <= 4, (chip, row, loop)
        assert loop["estimated_matrix_percent"] >= 99, (chip, row, loop)

# A barrier's latency in the gfx12 models is a hint to the scheduler, of 2,000 cycles.
text = output("fly", "report", GEMM, "--target", "gfx1201")
assert 16 * 16 < int(re.search(r"estimated cycles +(\d+)", text)[1]) < 1000, text
assert "nothing was measured" in text and "has no matrix unit" in text, text

# Where the report and LLVM read inline assembly differently there is no guess, in that loop alone.
write_loops([["v_mov_b32 v0, v1", "s_nop 0\\0D s_nop 0"], ["v_mov_b32 v0, v1"]])
hidden, plain = loops_of(output("target-driver", "gfx942", "json", "loops.ll"))
assert hidden["estimated_cycles"] is None and hidden["estimated_matrix_percent"] is None, hidden
assert plain["estimated_cycles"] == 4 * plain["instructions"], plain
