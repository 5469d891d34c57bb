"""The gates of the gated delta rule."""

from gate_reference import log_decay, strength
from numpy.typing import DTypeLike

from fly.task import Task, Trial, bf16, f16, f32


def gates(
    t: Trial, tokens: int, heads: int, dtype: DTypeLike = bf16, weights: DTypeLike = f32
) -> None:
    # Wide enough for 1 + e^x to round to 1, and to e^x.
    a, b = t.normal((tokens, heads), dtype, 10), t.normal((tokens, heads), dtype, 5)
    a[:1, :1] = 200
    a_log, dt_bias = t.normal(heads, weights), t.normal(heads, weights)
    g, beta = t.output(a.shape, f32), t.output(a.shape, f32)
    kernel = t.compile(T=dtype, HEADS=heads, WEIGHTS=weights)
    kernel(g, beta, a, b, a_log, dt_bias)
    t.expect(g, *log_decay(a, a_log, dt_bias))
    t.expect(beta, *strength(b))
    if a.size >= 160:
        kernel.limit_traffic(g, beta, a, b)


task = Task()
task.case(gates, 70, 32).covers("s/fused_gdn_gating")
task.case(gates, 411, 5, dtype=f16, weights=f16)
for shape in [(0, 32), (1, 32), (512, 32), (1, 4), (16, 4), (128, 128)]:
    task.case(gates, *shape).covers("s/fused_gdn_gating").full()
task.case(gates, 32 * 32768, 32).timed()
