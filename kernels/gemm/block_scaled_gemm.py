"""C = A * B^T with an f32 scale for each block of B, and of A if that has 8 bits."""

from math import ceil

from numpy.typing import DTypeLike
from product_reference import Sums, codes, dequantized, scales, stored

from fly.task import CDNA, Task, Trial, bf16, f16, f32, i8


def block_scaled(
    t: Trial,
    m: int,
    n: int,
    k: int,
    a_type: DTypeLike | None = None,
    b_type: DTypeLike | None = None,
    block: tuple[int, int] = (128, 128),
    shuffled: bool = False,
    **tiling: int,
) -> None:
    """By default B is fp8, and A has the type of B."""
    b_type, (rows, depth) = b_type or t.fp8, block
    options = {"BLOCK_N": rows, "BLOCK_K": depth, "SHUFFLED": shuffled}
    kernel = t.compile(A=a_type or b_type, B=b_type, N=n, K=k, **options, **tiling)
    for exact in (False, True):
        a, b = codes(t, (m, k), a_type or b_type, exact), codes(t, (n, k), b_type, exact)
        sa = None if a_type else scales(t, (m, ceil(k / depth)), f32, exact)
        sb = scales(t, (ceil(n / rows), ceil(k / depth)), f32, exact)
        c = t.output((m, n), bf16)
        kernel(c, a, stored(b, shuffled), sa, sb)
        left = a if sa is None else dequantized(a, sa, 1, depth)
        Sums.of(left, dequantized(b, sb, rows, depth)).expect(t, c, exact)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(block_scaled, m=70, n=200, k=400).covers(
    "t/gemm_a8w8_blockscale", "a/gemm_a8w8_blockscale"
)
task.case(block_scaled, m=20, n=144, k=320, a_type=bf16, BM=32, BN=64).covers(
    "t/gemm_a16w8_blockscale", "a/gemm_a16w8_blockscale"
)
task.case(block_scaled, m=8, n=64, k=128, block=(128, 64)).refused("else of a step")
task.case(block_scaled, m=8, n=64, k=128, block=(1, 128)).refused("a multiple of 4 rows").full()
task.case(block_scaled, m=130, n=384, k=1024, shuffled=True).full()
task.case(block_scaled, m=65, n=131, k=777, a_type=f16, block=(32, 64)).full()
task.case(block_scaled, m=1, n=130, k=515, b_type=i8, block=(64, 256), BM=16).full()
task.case(block_scaled, m=4096, n=4096, k=4096).timed(flops=2 * 4096**3)
