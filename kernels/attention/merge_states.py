"""Merges two attention outputs by their log-sum-exps."""

import numpy as np
from numpy.typing import DTypeLike

from fly.task import Task, Trial, bf16, f16, f32, roundoff, wide


def merge(t: Trial, rows: int, d: int, dtype: DTypeLike = bf16, in_place: bool = False) -> None:
    # Far from 0, so that only differences can be exponentiated.
    lse_a, lse_b = t.normal((2, rows), f32, 2) + t.normal(rows, f32, 100)
    lse_a, lse_b = lse_a.copy(), lse_b.copy()
    lse_a[1::7], lse_a[2::7], lse_b[1::5], lse_b[2::9] = -np.inf, np.inf, np.inf, -np.inf
    o_a, o_b = t.normal((rows, d), dtype), t.normal((rows, d), dtype)

    logs = np.where(np.isinf([lse_a, lse_b]), -np.inf, wide(np.stack([lse_a, lse_b])))
    total = np.logaddexp(*logs)
    distances = logs - np.where(np.isinf(total), 0, total)
    terms = np.exp(distances)[..., None] * wide(np.stack([o_a, o_b]))
    o_a[np.isinf(lse_a)], o_b[np.isinf(lse_b)] = np.nan, np.nan

    o = o_a if in_place else t.output((rows + 1, d), dtype)[:rows]
    lse = lse_a if in_place else t.output(rows + 1, f32)[:rows]
    kernel = t.compile(T=dtype, D=d)
    kernel(o, lse, o_a, lse_a, o_b, lse_b)

    # An exponential's relative error grows with its argument.
    steps = 8 + 3 * np.nan_to_num(-distances, posinf=0)[..., None]
    reference = terms.sum(axis=0)
    bound = roundoff(dtype) * abs(reference) + roundoff(f32) * (steps * abs(terms)).sum(axis=0)
    t.expect(o, reference, bound)
    t.expect(lse, total, roundoff(f32) * (8 + abs(total)))
    if d >= 64 and rows:
        kernel.limit_traffic(o, lse, o_a, lse_a, o_b, lse_b)


task = Task()
task.case(merge, rows=148, d=128).covers("s/merge_state")
task.case(merge, rows=67, d=75, dtype=f16, in_place=True)
task.case(merge, rows=19, d=1023, in_place=True)
task.case(merge, rows=70, d=96, dtype=f32).covers("s/merge_state")
task.case(merge, rows=4, d=2048).refused("D must be from 1 to 1024")
for count, size in [(0, 128), (1000, 3), (4096, 32), (613, 48), (4099, 256), (130, 512), (9, 1024)]:
    task.case(merge, rows=count, d=size).full()
task.case(merge, rows=9, d=1022, dtype=f32, in_place=True).full()
task.case(merge, rows=16384 * 32, d=128).timed()
