"""Quantisation by row or group: scale = amax / FMAX, or 1 for zeros, and q = x / scale."""

import numpy as np
from quant_reference import amax, expect_quantized

from fly.task import DType, Task, Trial, bf16, f16, f32, i8, largest, roundoff, wide


def quantize(
    t: Trial,
    m: int,
    n: int,
    codes: DType | None = None,
    group: int = 0,
    smooth: bool = False,
    dtype: DType = bf16,
    passes: int = 1,
) -> None:
    codes, group = codes or t.fp8, group or n
    gains = 2 ** t.rng.uniform(-8, 8, (m, n // group))
    gains[1::4, 0] = 0
    x = t.normal((m, n), dtype, np.repeat(gains, group, axis=1))
    x[::4, -1] *= 40
    factors = t.uniform(n, f32, 0.5, 2) if smooth else None
    q, scales = t.output((m, n), codes), t.output((m, n // group), f32)
    kernel = t.compile(T=dtype, Q=codes, N=n, GROUP=group, SMOOTH=smooth)
    kernel(q, scales, x, factors)
    exact = wide(x) * (1 if factors is None else wide(factors))
    expect_quantized(t, q, scales, exact, smooth * roundoff(f32) * abs(exact))
    assert (amax(q, group) == largest(codes) * (gains > 0)).all(), "amax takes the largest code"
    if group >= 32:
        kernel.limit_traffic(q, scales, *[x] * passes)


def bad_group(t: Trial) -> None:
    t.compile(N=960, GROUP=96)


task = Task().also("sm_90")
task.case(quantize, m=5, n=2051).covers("t/per_token_fp8_quant", "a/dynamic_quant_fp8")
task.case(quantize, m=5, n=1024, codes=i8).covers("t/per_token_i8_quant", "a/dynamic_quant_fp8")
task.case(quantize, m=6, n=640, group=128).covers("t/per_1x128_fp8_quant")
task.case(quantize, m=9, n=515, codes=i8, smooth=True).covers("t/smoothquant")
task.case(bad_group).refused("GROUP must be")
task.case(quantize, m=3, n=7168, group=128, dtype=f16).full()
task.case(quantize, m=3, n=1536, codes=i8, group=512, smooth=True, dtype=f32).full()
task.case(quantize, m=70, n=48, group=16).full()
task.case(quantize, m=300, n=7, codes=i8).full()
task.case(quantize, m=0, n=128).full()
task.case(quantize, m=2, n=32767, smooth=True).full()
task.case(quantize, m=2, n=53249, codes=i8, passes=2).full()
task.case(quantize, m=16384, n=8192).timed()
task.case(quantize, m=16384, n=7168, group=128).timed()
