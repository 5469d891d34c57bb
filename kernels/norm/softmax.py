"""Softmax: y = exp(x - max) / sum(exp(x - max)) along each row."""

import numpy as np

from fly.task import DType, Task, Trial, bf16, exactly, f16, f32, rounded, roundoff, wide


def softmax(t: Trial, m: int, n: int, dtype: DType = bf16, passes: int = 1) -> None:
    logits = t.rng.standard_normal((m, n))
    # Rows that overflow or vanish unless the maximum is taken off, and a masked one.
    logits[1::4] = 8 * logits[1::4] + 200
    logits[2::4] -= 300
    logits[3::4, : n // 2] = -np.inf
    x, y = rounded(logits, dtype), t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n)
    kernel(y, x)

    below = wide(x).max(axis=1, keepdims=True) - wide(x)
    terms = np.exp(-below)
    reference = terms / terms.sum(axis=1, keepdims=True)
    short = terms / terms[:, : n - (n + 15) // 16].sum(axis=1, keepdims=True)
    # An exponent is rounded three times, and exponentials flush subnormal results.
    arithmetic = (24 + 3 * np.where(terms > 0, below, 0)) * roundoff(f32)
    bound = (roundoff(dtype) + arithmetic) * reference + 2.0**-126
    t.expect(y, reference, bound, without_last_tile=short)
    if n >= 128:
        kernel.limit_traffic(y, *[x] * passes)
    if n == 4096:
        # One for each of a thread's 16 elements, and one for its share of the sum.
        kernel.limit_assembly("v_exp_f32", exactly(17))


task = Task().also("sm_90")
task.case(softmax, m=4, n=4096).covers("a/softmax")
task.case(softmax, m=9, n=333, dtype=f16).covers("a/softmax")
task.case(softmax, m=300, n=3, dtype=f32).full()
task.case(softmax, m=0, n=128).full()
task.case(softmax, m=4, n=50257).full()
task.case(softmax, m=4, n=65536, dtype=f32).full()
task.case(softmax, m=4, n=151937, passes=2).full()
task.case(softmax, m=16384, n=8192).timed()
