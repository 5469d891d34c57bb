"""Activations: y = act(gate) * up for rows [gate, up], with clamps and weights, or y = act(x)."""

import activation_reference as activations
import numpy as np

from fly.task import Array, DType, Task, Trial, bf16, f16, f32, roundoff, wide


def expect_product(t: Trial, y: Array, activated: Array, factor: Array) -> None:
    reference = activated * factor
    rounding = (roundoff(y.dtype) + 3 * roundoff(f32)) * abs(reference)
    t.expect(y, reference, rounding + activations.activation_error(activated) * abs(factor))


def gated(
    t: Trial,
    act: str,
    m: int,
    n: int,
    dtype: DType = bf16,
    limit: float | None = None,
    up_offset: int = 0,
    weights: int = 0,
) -> None:
    x, y = t.normal((m, 2 * n), dtype, 4), t.output((m, n), dtype)
    w = t.normal((m, weights), f32) if weights else None
    kernel = t.compile(
        T=dtype, N=n, ACT=f"@{act}", LIMIT=limit, UP_OFFSET=up_offset, WEIGHTS=weights
    )
    kernel(y, x, w)
    gate, up = activations.limited(x[:, :n], x[:, n:], limit)
    factor = (up + up_offset) * (1 if w is None else wide(w))
    expect_product(t, y, getattr(activations, act)(gate), factor)
    if n >= 128:
        kernel.limit_traffic(y, x, *([w] if w is not None and weights == n else []))


def plain(t: Trial, act: str, m: int, n: int, dtype: DType = bf16) -> None:
    """Each row has a scale of its own, to reach both tails."""
    x = t.normal((m, n), dtype, np.geomspace(0.01, 1000, m)[:, None])
    y = t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n, ACT=f"@{act}", GATED=False)
    kernel(y, x)
    expect_product(t, y, getattr(activations, act)(x), np.ones(1))
    kernel.limit_traffic(y, x)


def limit_without_gate(t: Trial) -> None:
    t.compile(GATED=False, LIMIT=7)


task = Task().also("sm_90")
task.case(gated, "silu", m=2, n=5003).covers("t/silu_and_mul", "a/fused_silu_mul")
task.case(gated, "gelu", m=5, n=1024).covers("t/gelu_and_mul")
task.case(gated, "gelu_tanh", m=19, n=192).covers("t/gelu_tanh_and_mul")
task.case(gated, "quick_gelu", m=3, n=2880, limit=7, up_offset=1).covers("t/swiglu_and_mul")
task.case(gated, "silu", m=21, n=256, limit=2.5, weights=1).covers("a/fused_clamp_act_mul")
task.case(plain, "gelu_tanh", m=6, n=1001).covers("t/gelu_fast")
task.case(limit_without_gate).refused("need GATED")
task.case(gated, "gelu", m=5, n=387, dtype=f16, limit=3, weights=387).covers(
    "a/fused_clamp_act_mul"
).full()
task.case(gated, "silu", m=8, n=28672, dtype=f16).covers("a/fused_silu_mul").full()
task.case(gated, "silu", m=300, n=3).full()
task.case(gated, "silu", m=0, n=128).full()
for name in ["silu", "gelu", "gelu_tanh", "quick_gelu", "softplus", "relu"]:
    task.case(plain, name, m=16, n=1024, dtype=f32).full()
task.case(gated, "silu", m=4096, n=14336).timed()
