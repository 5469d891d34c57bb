# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`fly-check --coverage` counts a public task only for a passing case of a proper kernel."""

from collections import Counter

import numpy as np
from checking import INPUTS, fly_check, records, write, write_task
from flytest import run_all

from fly.task import bf16, e4m3, e8m0, f32, fp4, i8, i32, u8
from fly.task.public import PUBLIC_TASKS

START = f"""
from rows import rows
wide_accesses = lambda kernel, x, y: kernel.limit_traffic(x, y)
any_accesses = lambda kernel, x, y: kernel.limit_traffic(x, y, narrow=1)
task = Task("{INPUTS}/rows.mlir")
"""
WHOLE = """
task.case(rows, then=wide_accesses).named("wide").covers("t/rope_fwd", "a/softmax", "t/hgemm")
task.case(rows, then=any_accesses).named("narrow").covers("a/rope_fwd", "t/moe_topk_softmax", "s/wy_fast")
task.case(rows, BUG="short").covers("s/wy_fast")
task.case(rows, m=1).covers("a/mha").full()
task.case(rows, m=2).covers("a/mla").only("gfx950", because="needs MX")
"""
OTHERS = """
def ragged(t):
    x, y = t.normal(3, f32), t.output(3, f32)
    kernel = t.compile("three.mlir", entry="three")
    kernel(y, x)
    t.expect(y, x)
    kernel.limit_traffic(x, y, narrow=1)
def product(t):
    a, b, c = t.integers((64, 1), f32, -2, 2), t.integers((64, 1), f32, -2, 2), t.output((64, 4), f32)
    t.compile("three.mlir", entry="product")(c, a, b)
    whole = wide(a).reshape(4, 16).T @ wide(b).reshape(4, 16)
    t.expect(c, whole.reshape(4, 4, 16).transpose(0, 2, 1).reshape(64, 4))
task.case(rows, then=wide_accesses).covers("t/gelu_fast")
task.case(ragged)
task.case(product).covers("a/gemm_a16w16")
"""
THREE = """
fly.kernel @move(%y, %x) { fly.set %y = %x }
fly.entry @three(%y: f32[3], %x: f32[3]) { fly.launch @move(%y, %x) grid 1 block 1 }
fly.kernel @multiply(%c, %a, %b) {
  %i = fly.let intrinsic("llvm.amdgcn.workitem.id.x", i32)
  %zero = fly.let registers(f32, 4)
  fly.set %zero = 0
  fly.set %c[%i, *] = intrinsic("llvm.amdgcn.mfma.f32.16x16x4f32", f32[4], %a[%i, 0], %b[%i, 0], %zero, 0, 0, 0)
}
fly.entry @product(%c: f32[64, 4], %a: f32[64, 1], %b: f32[64, 1]) {
  fly.launch @multiply(%c, %a, %b) grid 1 block 64
}
"""


def test_the_list():
    assert Counter(name[0] for name in PUBLIC_TASKS) == {"t": 48, "a": 26, "s": 21, "g": 4}
    assert len({task.operator for task in PUBLIC_TASKS.values()}) == 36
    chips = Counter(task.targets for task in PUBLIC_TASKS.values())
    assert sum(count for targets, count in chips.items() if "gfx942" not in targets) == 11
    assert all("gfx950" in targets for targets in chips)


def test_gates():
    # A public task, a type, a reference, an output that just passes, and one that does not.
    for name, dtype, reference, near, far in (
        ("t/hgemm", f32, [100, 0], [100, 0.99], [100, 1.01]),
        ("a/mha", f32, [100, 0], [101, 0.009], [100, 0.011]),
        ("a/mha", bf16, [-np.inf, 1], [-np.inf, 1], [-1e30, 1]),
        ("a/rope_fwd", f32, [1], [1.19], [1.21]),
        ("a/fav3_sage", f32, [100, 0], [100, 4.9], [100, 5.1]),
        ("a/fav3_sage_mxfp4", f32, [100, 0], [100, 24], [100, 26]),
        ("s/gdn_chunk_fwd_h", f32, [0] * 20, [9] + [0] * 19, [9, 9] + [0] * 18),
        ("t/smoothquant", i8, [100, 3], [101, 2], [100, 5]),
        ("t/smoothquant", f32, [100, 1], [100.09, 1], [100, 1.002]),
        ("t/per_token_fp8_quant", e4m3, [16], [18], [20]),
        ("t/dynamic_mxfp8_quant", e8m0, [4], [4], [8]),
        ("t/quant_mxfp4", u8, [0x21], [0x21], [0x22]),
        ("t/quant_mxfp4", fp4, [2], [2], [3]),
        ("t/moe_sorting", f32, [1], [1], [1.000001]),
        ("t/moe_topk_softmax", i32, [255], [255], [254]),
        ("s/fused_moe_router", i32, [255], [255], [254]),
    ):
        gate, exact = PUBLIC_TASKS[name].gate, np.array(reference, float)
        verdicts = [gate.admits(np.array(got, float).astype(dtype), exact) for got in (near, far)]
        assert verdicts == [True, False], (name, dtype)


def test_gates_and_chips_count():
    cases = """
def off(t, by, public=None):
    x, y = t.uniform(3, f32, 1, 2), t.output(3, f32)
    t.compile("three.mlir", entry="three")(y, x)
    t.expect(y, wide(x) * (1 + by), 0.04 * wide(x))
    if public is not None:
        t.public_reference(y, wide(x) * (1 + public))
task.case(off, 0.005).covers("t/moe_topk_softmax")
task.case(off, 0.02).covers("t/moe_topk_sigmoid")
task.case(off, 0.02, public=0).covers("t/moe_topk_softplus")
task.case(off, 0, public=0.02).covers("t/moe_biased_grouped_topk")
task.case(off, 0).covers("t/moe_sorting").only(*CDNA, because="of a whim")
"""
    write("gates/three.mlir", THREE.partition("fly.kernel @multiply")[0])
    task = write_task("gates/off.py", START + cases)
    rows = {row["name"]: row["obstacle"] for row in records(task, "--coverage")["coverage"]}
    assert {name for name in rows if not rows[name]} == {
        "t/moe_topk_softmax",
        "t/moe_topk_softplus",
    }
    for name in ("t/moe_topk_sigmoid", "t/moe_biased_grouped_topk"):
        assert "(y) of 'three' misses the public gate: max|err| / max|ref| <= 0.01" in rows[name]
    assert rows["t/moe_sorting"] == "none of its cases ran on gfx1201"


def test_what_counts():
    write_task("suite/whole.py", START + WHOLE)
    write_task("suite/others.py", START + OTHERS)
    write("suite/three.mlir", THREE)
    result = records("suite", "--coverage", "--target=gfx942", status=1)
    rows = {row["name"]: row for row in result["coverage"]}
    covered = {name for name, row in rows.items() if row["covered"]}
    assert covered == {"t/rope_fwd", "t/moe_topk_softmax", "t/gelu_fast", "a/gemm_a16w16"}, covered
    for name, obstacle in {
        "a/softmax": "no multiple of 16 bytes",
        "t/hgemm": "no matrix instruction on gfx942",
        "a/rope_fwd": "`narrow` at most",
        "s/wy_fast": "'rows BUG=short' fails on gfx942",
        "a/mha": "none of its cases ran",
        "a/mla": "none of its cases ran",
        "t/moe": "no case names it",
    }.items():
        assert obstacle in rows[name]["obstacle"], rows[name]
    text = fly_check("suite/others.py", "--coverage", "--target=gfx942").stdout
    assert text.endswith(
        "2 of 99 public tasks are covered, leaving aside gfx950 and gfx1201\n3 passed, 0 failed, 0 skipped\n"
    )
    text = fly_check(
        "suite/others.py", "--validate", "--target=gfx942", "-k", "product", status=1
    ).stdout
    assert "it multiplies matrices, but no check has `without_last_tile`" in text


run_all(globals())
