"""RMSNorm: y = w * x / sqrt(mean(x^2) + eps), along each row."""

import numpy as np
from numpy.typing import DTypeLike

from fly.task import Task, Trial, bf16, f16, f32, roundoff, wide

EPS = 0.01


def rmsnorm(t: Trial, m: int, n: int, dtype: DTypeLike = bf16) -> None:
    x, w, y = t.normal((m, n), dtype, 0.5), t.normal(n, dtype), t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n)
    kernel(y, x, w, EPS)

    def normalised(summed: int) -> np.ndarray:
        squares = (wide(x[:, :summed]) ** 2).sum(axis=1, keepdims=True)
        return np.asarray(wide(w) * wide(x) / np.sqrt(squares / n + EPS))

    reference = normalised(n)
    bound = (roundoff(dtype) + 16 * roundoff(f32)) * abs(reference)
    t.expect(y, reference, bound, without_last_tile=normalised(n - (n + 15) // 16) if m else None)
    if n >= 256:
        kernel.limit_traffic(x, y)


task = Task()
task.case(rmsnorm, m=5, n=4096).covers("t/rmsnorm2d")
task.case(rmsnorm, m=3, n=2883, dtype=f16).covers("a/rmsnorm")
task.case(rmsnorm, m=2, n=7, dtype=f32)
task.case(rmsnorm, m=0, n=128).full()
for hidden in [768, 5120, 7168, 8192, 16384, 32768]:
    task.case(rmsnorm, m=64, n=hidden).full()
