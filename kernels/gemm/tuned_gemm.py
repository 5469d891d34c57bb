"""C = act(a_scales[m] * b_scales[n] * A * B^T + bias), and what each tuned main loop may cost."""

from math import ceil
from typing import NamedTuple

import activation_reference
from numpy.typing import DTypeLike
from product_reference import Sums, codes, scales, stored

from fly.task import CDNA, Case, Task, Trial, bf16, exactly, f16, f32, i8, wide


class Step(NamedTuple):
    """The rows of the default tile, a wave's instructions for a step of K, and the block's LDS."""

    rows: int
    matrix: int
    lds_reads: int
    global_loads: int
    loads_to_lds: int
    lds_writes: int
    barriers: int
    lds_kib: int


# By chip, loop and kind of input.
STEPS = {
    ("gfx950", "ping_pong", "fp8"): Step(256, 32, 24, 0, 8, 0, 8, 128),
    ("gfx950", "ping_pong", "int8"): Step(256, 64, 24, 0, 8, 0, 8, 128),
    ("gfx950", "ping_pong", "16"): Step(256, 64, 24, 0, 8, 0, 8, 128),
    ("gfx950", "interleaved", "fp8"): Step(256, 64, 32, 0, 16, 0, 2, 128),
    ("gfx950", "direct_b", "fp8"): Step(64, 16, 8, 10, 0, 2, 1, 16),
    ("gfx950", "direct_b", "int8"): Step(64, 32, 8, 10, 0, 2, 1, 16),
    ("gfx950", "direct_b", "16"): Step(64, 64, 16, 20, 0, 4, 1, 32),
    ("gfx942", "ping_pong", "fp8"): Step(256, 128, 24, 8, 0, 8, 8, 64),
    ("gfx942", "ping_pong", "int8"): Step(256, 128, 24, 8, 0, 8, 8, 64),
    ("gfx942", "ping_pong", "16"): Step(256, 128, 24, 8, 0, 8, 8, 64),
    ("gfx942", "direct_b", "fp8"): Step(128, 128, 16, 12, 0, 4, 1, 32),
    ("gfx942", "direct_b", "int8"): Step(128, 128, 16, 12, 0, 4, 1, 32),
    ("gfx942", "direct_b", "16"): Step(64, 128, 16, 20, 0, 4, 1, 32),
}
# A wait for all loads, in a block that ends as a loop does.
DRAIN_IN_LOOP = r"s_waitcnt.*vmcnt\(0\).*\n(?:[ \t].*\n)*?\s+s_cbranch"
FP8 = "fp8"


def tuned(
    t: Trial,
    loop: str,
    dtype: DTypeLike,
    m: int,
    n: int,
    k: int,
    out: DTypeLike = bf16,
    bias: bool = False,
    act: str = "",
    shuffled: bool | None = None,
    split: int = 1,
    **tile: int,
) -> None:
    kind = FP8 if dtype is FP8 else "int8" if dtype is i8 else "16"
    dtype = t.fp8 if kind == FP8 else dtype
    shuffled = loop == "direct_b" if shuffled is None else shuffled
    options = {"BIAS": bias, "ACT": f"@{act}" if act else None, "SHUFFLED": shuffled}
    kernel = t.compile(LOOP=loop, T=dtype, OUT=out, N=n, K=k, SPLIT_K=split, **options, **tile)
    step = STEPS[t.target, loop, kind]
    rows, columns = tile.get("BM", step.rows), tile.get("BN", 256)

    for exact in (False, True):
        a, b = codes(t, (m, k), dtype, exact), codes(t, (n, k), dtype, exact)
        sa, sb = scales(t, (m,), f32, exact), scales(t, (n,), f32, exact)
        terms = codes(t, (n,), out, exact) if bias else None
        c, weights = t.output((m + 3, n), out)[:m], stored(b, shuffled)
        partials = t.ignore(t.output((split, m, n), f32)) if split > 1 else None
        if kind == "16":
            kernel(c, partials, a, weights, None, None, terms)
            sums = Sums.of(a, b)
        else:
            kernel(c, partials, a, weights, sa, sb, terms)
            sums = Sums.of(wide(a) * sa[:, None], wide(b) * sb[:, None])
        sums = sums.plus(terms).through(getattr(activation_reference, act, None))
        sums.expect(t, c, exact and not act)
        if m:
            for operand, times in ((a, n // columns), (weights, ceil(m / rows))):
                read = times * operand.nbytes
                kernel.limit_array(operand, global_bytes_read=read, narrow_bytes_read=0)

    kernel.limit(bank_conflicts=0, assumed_bank_conflicts=0)
    kernel.limit_assembly("s_and_saveexec", 0)  # a descriptor in VGPRs, or a divergent branch
    kernel.limit_assembly(DRAIN_IN_LOOP, 0)
    if not tile and k * a.itemsize >= 1024 * split:
        kernel.limit(lds_bytes=1024 * step.lds_kib)
        unrolled = 1 if (t.target, loop) == ("gfx942", "ping_pong") else 2
        mix = {name: exactly(unrolled * getattr(step, name)) for name in step._fields[1:-1]}
        kernel.limit_loop("tuned_tile", vector_alu=0, accvgpr_moves=0, scratch_accesses=0, **mix)


def gfx950_only(case: Case) -> Case:
    return case.only("gfx950", because="it loads 16 bytes a lane straight into LDS")


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(tuned, "ping_pong", bf16, m=300, n=256, k=576, bias=True, act="gelu")
task.case(tuned, "ping_pong", FP8, m=130, n=256, k=1024)
gfx950_only(task.case(tuned, "interleaved", FP8, m=200, n=256, k=1152, bias=True))
task.case(tuned, "direct_b", FP8, m=131, n=256, k=1152, bias=True, act="silu")
task.case(tuned, "direct_b", bf16, m=65, n=256, k=1024)
task.case(
    tuned, "direct_b", i8, m=19, n=384, k=1536, out=f16, act="relu", split=3, BM=16, BN=128, BK=256
)
task.case(tuned, "direct_b", FP8, m=16, n=256, k=512, BM=16).refused("each thread whole runs")
task.case(tuned, "ping_pong", bf16, m=8, n=384, k=64).refused("N must be a multiple of BN")
task.case(tuned, "ping_pong", bf16, m=8, n=256, k=192, split=2).refused("of SPLIT_K * BK")

for dtype in (f16, i8):
    task.case(tuned, "ping_pong", dtype, 257, 512, 1152, out=f16, bias=True, act="silu").full()
    task.case(tuned, "direct_b", dtype, 257, 512, 1152, out=f16, bias=True, act="gelu").full()
for loop in ("ping_pong", "interleaved", "direct_b"):
    for case in (
        task.case(tuned, loop, FP8, 1, 256, 128, shuffled=loop != "direct_b"),
        task.case(tuned, loop, FP8, 255, 256, 256, out=f32),
        task.case(tuned, loop, FP8, 600, 384, 640, bias=True, BM=128, BN=128),
        task.case(tuned, loop, FP8, 40, 256, 2048, bias=True, split=2),
    ):
        (gfx950_only(case) if loop == "interleaved" else case).full()
task.case(tuned, "interleaved", bf16, m=8, n=256, k=64).refused("needs fp8 on gfx950").full()
task.case(tuned, "ping_pong", FP8, m=20, n=256, k=8320).full()
task.case(tuned, "ping_pong", bf16, m=0, n=256, k=64).full()
task.case(tuned, "direct_b", FP8, m=32, n=384, k=7168, split=14, BM=32, BN=64, BK=256).full()
task.case(tuned, "direct_b", bf16, m=32, n=384, k=7168, split=16, BM=32, BN=128, BK=64).full()
task.case(tuned, "direct_b", FP8, m=100, n=192, k=2048, BM=64, BN=64, BK=256).full()
task.case(tuned, "direct_b", bf16, m=16, n=256, k=1024, BM=16, BN=128, BK=256).full()

for loop in ("ping_pong", "direct_b"):
    task.case(tuned, loop, bf16, 8192, 8192, 8192).timed(flops=2 * 8192**3)
    task.case(tuned, loop, FP8, 8192, 8192, 8192).timed(flops=2 * 8192**3)
gfx950_only(task.case(tuned, "interleaved", FP8, 8192, 8192, 8192)).timed(flops=2 * 8192**3)
task.case(tuned, "direct_b", FP8, 32, 8192, 28672, split=4, BM=32, BN=64, BK=256).timed(
    flops=2 * 32 * 8192 * 28672
)
