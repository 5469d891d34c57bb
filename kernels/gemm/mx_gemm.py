"""C = A * B^T for fp4 or fp8 codes with E8M0 scales."""

from math import ceil

import numpy as np
from numpy.typing import DTypeLike
from product_reference import Sums, codes, dequantized, scales, stored

from fly.task import Array, Task, Trial, bf16, e4m3, e8m0, f32, fp4, largest, rounded, wide


def quantized(x: Array, dtype: DTypeLike) -> Array:
    """The values that x has as MX codes. A block's peak rounds up from a significand of 1.75."""
    blocks = wide(x).reshape(len(x), -1, 32)
    significand, exponent = np.frexp(abs(blocks).max(axis=-1, keepdims=True))
    scale = 2.0 ** (exponent + (significand >= 0.875) - np.frexp(largest(dtype))[1])
    return wide(wide(rounded(blocks / scale, dtype)) * scale).reshape(x.shape)


def mx(
    t: Trial,
    m: int,
    n: int,
    k: int,
    a_type: DTypeLike = fp4,
    b_type: DTypeLike = fp4,
    row_scales: bool = False,
    block: tuple[int, int] = (1, 32),
    shuffled: bool = False,
    **tiling: int,
) -> None:
    rows, depth = block
    options = {"BLOCK_N": rows, "BLOCK_K": depth, "ROW_SCALES": row_scales, "SHUFFLED": shuffled}
    kernel = t.compile(A=a_type, B=b_type, N=n, K=k, **options, **tiling)
    for exact in (False, True):
        a, b = codes(t, (m, k), a_type, exact), codes(t, (n, k), b_type, exact)
        sb = scales(t, (ceil(n / rows), ceil(k / depth)), e8m0, exact)
        sa = scales(t, (m,), f32, exact) if row_scales else scales(t, (m, k // 32), e8m0, exact)
        left = dequantized(a, sa.reshape(m, -1), 1, k if row_scales else 32)
        if is_16_bit := a.itemsize == 2:
            a = rounded(left, a_type)
            a[0, :32] = 0
            left = quantized(a, b_type)
        c = t.output((m, n), bf16)
        kernel(c, stored(a), stored(b, shuffled), None if is_16_bit else sa, sb)
        Sums.of(left, dequantized(b, sb, rows, depth)).expect(t, c, exact)
    kernel.limit(bank_conflicts=0)


task = Task().only("gfx950", because="it needs the MX instruction")
task.case(mx, m=131, n=130, k=608).covers("t/gemm_afp4wfp4")
task.case(mx, m=33, n=80, k=512, shuffled=True, BM=32, BN=64).covers("t/gemm_a4w4")
task.case(mx, m=35, n=64, k=544, a_type=bf16, BM=32, BN=64).covers("t/gemm_a16wfp4")
task.case(mx, m=37, n=70, k=288, a_type=e4m3, row_scales=True, BM=32, BN=64).covers("t/gemm_a8wfp4")
task.case(mx, m=40, n=200, k=416, a_type=e4m3, b_type=e4m3, block=(128, 128), BM=32, BN=64).covers(
    "t/gemm_afp8wfp8", "a/gemm_afp8wfp8"
)
task.case(mx, m=8, n=64, k=48).refused("K must be a multiple of 32")
task.case(mx, m=8, n=64, k=64, a_type=f32).refused("A must be fp4, fp8, f16 or bf16").full()
for a_type, b_type in [(e4m3, e4m3), (e4m3, fp4), (fp4, e4m3), (bf16, fp4), (bf16, e4m3)]:
    task.case(mx, m=130, n=256, k=1024, a_type=a_type, b_type=b_type).full()
task.case(mx, m=1, n=3, k=32, BM=16, BN=64).full()
task.case(mx, m=4096, n=4096, k=4096).timed(flops=2 * 4096**3)
