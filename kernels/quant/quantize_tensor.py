"""Quantisation with one scale, which is given or is amax / FMAX: q = x / scale."""

import numpy as np
from quant_reference import expect_scaled, scale_for

from fly.task import DType, Task, Trial, bf16, f16, f32, i8, roundoff, wide


def dynamic(
    t: Trial,
    m: int,
    n: int,
    codes: DType | None = None,
    dtype: DType = bf16,
    gain: float = 3,
    searchers: int = 2048,
) -> None:
    codes = codes or t.fp8
    x, q, scale = t.normal((m, n), dtype, gain), t.output((m, n), codes), t.output(1, f32)
    x[-1:, -1] = -6 * gain
    kernel = t.compile(T=dtype, Q=codes, N=n, MAX_SEARCHERS=searchers)
    kernel(q, scale, x)
    reference = scale_for(codes, abs(wide(x)).max(initial=0)[None])
    short = scale_for(codes, abs(wide(x[:, :-1])).max(initial=0)[None]) if x.any() else None
    t.expect(scale, reference, 2 * roundoff(f32) * reference, without_last_tile=short)
    expect_scaled(t, q, wide(x), scale)
    # No code is known until all of x has been seen, so x is read twice.
    kernel.limit_traffic(q, x, x)


def static(t: Trial, m: int, n: int, codes: DType | None = None, dtype: DType = bf16) -> None:
    """The scale is small enough that some values saturate."""
    codes = codes or t.fp8
    x, q, scale = t.normal((m, n), dtype, 3), t.output((m, n), codes), np.array([0.017], f32)
    kernel = t.compile(T=dtype, Q=codes, N=n, DYNAMIC=False)
    kernel(q, scale, x)
    expect_scaled(t, q, wide(x), scale)
    kernel.limit_traffic(q, x)


task = Task().also("sm_90")
task.case(dynamic, m=11, n=1027, searchers=2).covers(
    "t/per_tensor_fp8_quant", "a/dynamic_quant_fp8"
)
task.case(static, m=5, n=512, codes=i8).covers("a/dynamic_quant_fp8")
task.case(dynamic, m=3, n=9001, codes=i8, dtype=f16).covers("a/dynamic_quant_fp8").full()
task.case(static, m=3, n=4096).covers("a/dynamic_quant_fp8").full()
task.case(dynamic, m=70, n=128, gain=0).full()
task.case(dynamic, m=0, n=128).full()
task.case(dynamic, m=16384, n=8192).timed()
