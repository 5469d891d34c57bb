"""Expert combine: y = (sum_k moe[t, k] + mlp[t]) / sqrt(2)."""

import numpy as np

from fly.task import DType, Task, Trial, bf16, f16, f32, roundoff, wide


def combine(t: Trial, m: int, top_k: int, n: int, dtype: DType = bf16) -> None:
    moe, mlp = t.normal((m, top_k, n), dtype), t.normal((m, n), dtype, 2)
    y = t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n, TOP_K=top_k)
    kernel(y, moe, mlp)
    terms = np.concatenate([wide(mlp)[:, None], wide(moe)], axis=1) / np.sqrt(2)
    reference = terms.sum(axis=1)
    bound = roundoff(dtype) * abs(reference) + (top_k + 2) * roundoff(f32) * abs(terms).sum(axis=1)
    t.expect(y, reference, bound, without_last_tile=terms[:, :-1].sum(axis=1))
    kernel.limit_traffic(y, moe, mlp)


task = Task().also("sm_90")
task.case(combine, m=7, top_k=3, n=517).covers("s/experts_combine")
task.case(combine, m=3, top_k=8, n=7168, dtype=f16).covers("s/experts_combine").full()
task.case(combine, m=5, top_k=1, n=4097, dtype=f32).covers("s/experts_combine")
task.case(combine, m=0, top_k=2, n=128).full()
task.case(combine, m=2048, top_k=8, n=7168).timed()
