"""RMSNorm or silu(gate) * up, and then quantisation by row or group with no rounding between."""

import numpy as np
from activation_reference import activation_error, limited, silu
from quant_reference import expect_quantized

from fly.task import DType, Task, Trial, bf16, f16, f32, i8, roundoff, wide

EPS = 0.01


def rmsnorm(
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
    x, w = t.normal((m, n), dtype, 0.5), t.normal(n, dtype)
    x[1::4] = 0
    factors = t.uniform(n, f32, 0.5, 2) if smooth else None
    q, scales = t.output((m, n), codes), t.output((m, n // group), f32)
    kernel = t.compile(T=dtype, Q=codes, N=n, GROUP=group, SMOOTH=smooth)
    kernel(q, scales, x, w, factors, EPS)
    exact = wide(w) * wide(x) / np.sqrt((wide(x) ** 2).mean(axis=1, keepdims=True) + EPS)
    exact *= 1 if factors is None else wide(factors)
    expect_quantized(t, q, scales, exact, 16 * roundoff(f32) * abs(exact))
    kernel.limit_traffic(q, scales, *[x] * passes)


def silu_mul(
    t: Trial, m: int, n: int, group: int = 0, codes: DType | None = None, limit: float | None = None
) -> None:
    codes, group = codes or t.fp8, group or n
    x = t.normal((m, 2 * n), bf16, 3)
    # Under the floor on amax.
    x[1, n : n + group] = 0
    x[2, n : n + group] *= 2.0**-42
    q, scales = t.output((m, n), codes), t.output((m, n // group), f32)
    kernel = t.compile(Q=codes, N=n, FORM="silu_mul", GROUP=group, LIMIT=limit)
    kernel(q, scales, x)
    gate, up = limited(x[:, :n], x[:, n:], limit)
    expect_quantized(t, q, scales, silu(gate) * up, activation_error(silu(gate)) * abs(up), 1e-10)
    kernel.limit_traffic(q, scales, x)


task = Task().also("sm_90")
task.case(rmsnorm, m=3, n=2048).covers("t/rmsnorm2d_dynamicquant")
task.case(rmsnorm, m=5, n=771, codes=i8, smooth=True).covers("t/rmsnorm2d_smoothquant")
task.case(silu_mul, m=5, n=768, group=128).covers("t/silu_and_mul_quant")
task.case(rmsnorm, m=3, n=4099, codes=i8, dtype=f16).covers("t/rmsnorm2d_dynamicquant").full()
task.case(rmsnorm, m=2, n=20480, group=128).full()
task.case(rmsnorm, m=2, n=32768, smooth=True).full()
task.case(rmsnorm, m=2, n=40001, codes=i8, passes=3).full()
task.case(silu_mul, m=3, n=14336, group=128, limit=2.5).full()
task.case(silu_mul, m=3, n=2883, codes=i8).full()
task.case(rmsnorm, m=16384, n=8192).timed()
