"""Jagged add: y[r] = x[r] + dense[b], for the rows r of each segment b."""

import numpy as np

from fly.task import DType, Task, Trial, bf16, f16, i32, i64, wide


def jagged_add(
    t: Trial, segments: int, longest: int, n: int, dtype: DType = bf16, index: DType = i64
) -> None:
    lengths = t.rng.integers(min(1, longest), longest, segments, endpoint=True)
    if segments > 5:
        lengths[[0, 3, 4, -1]] = 0
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(index)
    x, dense = t.normal((int(offsets[-1]), n), dtype), t.normal((segments, n), dtype)
    y = t.output(x.shape, dtype)
    kernel = t.compile(T=dtype, N=n, INDEX=index)
    kernel(y, x, dense, offsets)
    t.expect(y, wide(x) + np.repeat(wide(dense), lengths, axis=0))
    kernel.limit_traffic(y, x)


task = Task().also("sm_90")
task.case(jagged_add, segments=13, longest=9, n=203).covers("g/jagged_dense_broadcast_add")
task.case(jagged_add, segments=129, longest=40, n=64, index=i32).full()
task.case(jagged_add, segments=8, longest=3, n=5000, dtype=f16)
task.case(jagged_add, segments=1, longest=20, n=512).full()
task.case(jagged_add, segments=0, longest=0, n=512).full()
task.case(jagged_add, segments=1024, longest=512, n=512).timed()
