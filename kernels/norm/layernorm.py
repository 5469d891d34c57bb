"""LayerNorm, y = w * (x - mean) / sqrt(variance + eps) + b along each row, and its gated forms."""

import activation_reference as activations
import numpy as np

from fly.task import Array, DType, Task, Trial, bf16, f16, f32, roundoff, wide

EPS = 0.01
# A sum over a row, and the few operations after it.
ARITHMETIC = 16 * roundoff(f32)


def moments(x: Array, summed: int, centered: bool) -> tuple[Array, Array]:
    """Each row's mean and 1 / sqrt(variance + eps), from sums over its first columns."""
    n, part = x.shape[1], wide(x[:, :summed])
    mean = part.sum(axis=1, keepdims=True) / n * centered
    return mean, 1 / np.sqrt(((part - mean) ** 2).sum(axis=1, keepdims=True) / n + EPS)


def layernorm(
    t: Trial,
    m: int,
    n: int,
    dtype: DType = bf16,
    residual: bool = False,
    gate: str = "",
    centered: bool = True,
    weight: bool = True,
    bias: bool = True,
    statistics: bool = False,
    offset: float = 1,
    passes: int = 1,
) -> None:
    x = (t.normal((m, n), f32, 0.5) + offset * t.normal((m, 1), f32)).astype(dtype)
    added = t.normal((m, n), dtype) if residual else None
    gates = t.normal((m, n), dtype, 2) if gate else None
    w, b = (t.normal(n, dtype) if present else None for present in (weight, bias))
    y, total = t.output((m, n), dtype), t.output((m, n), dtype) if residual else None
    means, scales = (t.output(m, f32) if statistics else None for _ in range(2))
    kernel = t.compile(
        T=dtype,
        N=n,
        WEIGHT=weight,
        BIAS=bias,
        RESIDUAL=residual,
        GATE=f"@{gate}" if gate else None,
        CENTERED=centered,
        STATISTICS=statistics,
    )
    kernel(y, total, means, scales, x, added, gates, w, b, EPS)
    if n >= 128:
        streamed = [y, total, gates, *[x, added] * passes]
        kernel.limit_traffic(*(array for array in streamed if array is not None))
    if total is not None and added is not None:
        t.expect(total, wide(x) + wide(added))

    row = wide(x if total is None else total)
    weights, biases = wide(1 if w is None else w), wide(0 if b is None else b)
    factor = np.ones(1) if gates is None else getattr(activations, gate)(gates)
    mean, scale = moments(row, n, centered)
    short_mean, short_scale = moments(row, n - (n + 15) // 16, centered)
    term = (row - mean) * scale * weights
    mean_error = ARITHMETIC * abs(row).mean(axis=1, keepdims=True) * centered
    error = ARITHMETIC * (abs(term) + abs(biases)) + mean_error * scale * abs(weights)
    reference = (term + biases) * factor
    bound = roundoff(dtype) * abs(reference) + error * abs(factor)
    if gate:
        bound += abs(term + biases) * activations.activation_error(factor)
    short = ((row - short_mean) * short_scale * weights + biases) * factor
    t.expect(y, reference, bound, without_last_tile=short)
    if means is not None and scales is not None:
        t.expect(means, mean[:, 0], mean_error[:, 0])
        t.expect(scales, scale[:, 0], ARITHMETIC * scale[:, 0])


task = Task().also("sm_90")
task.case(layernorm, m=3, n=2883, statistics=True).covers(
    "t/layernorm2d", "a/layernorm", "g/layer_norm"
)
task.case(layernorm, m=5, n=1024, residual=True).covers("t/layernorm2d_with_add")
task.case(layernorm, m=35, n=128, gate="silu", centered=False, bias=False).covers(
    "s/fused_norm_gate"
)
task.case(layernorm, m=9, n=250, dtype=f16, gate="sigmoid").covers("s/fused_norm_gate").full()
task.case(layernorm, m=3, n=8192, dtype=f16).covers("a/layernorm").full()
task.case(layernorm, m=3, n=1000, dtype=f32, offset=1000, statistics=True).full()
task.case(layernorm, m=300, n=5, weight=False, bias=False, statistics=True).full()
task.case(layernorm, m=0, n=128).full()
task.case(layernorm, m=2, n=24575, residual=True, gate="silu").full()
task.case(layernorm, m=2, n=50001, passes=3).full()
task.case(layernorm, m=16384, n=8192).timed()
