"""The reducers of paged decode, alone: O = sum(w * part) / (sum(w) + e^sink), w = sum * e^max."""

import numpy as np
from numpy.typing import DTypeLike

from fly.dtypes import Array
from fly.task import CDNA, Task, Trial, bf16, f16, f32, i32, roundoff, wide

KV_HEADS = 2


def reduce(
    t: Trial,
    splits: int,
    count: int | None = None,
    lengths: tuple[int, ...] = (),
    group: int = 3,
    queries: int = 1,
    d: int = 128,
    sinks: bool = False,
    dtype: DTypeLike = bf16,
) -> None:
    """Takes `count` parts of three sequences, or those that `lengths` call for."""
    used = np.array([-(-length // 256) for length in lengths] if count is None else [count] * 3)
    shape = (len(used), KV_HEADS, splits, queries * group)
    # Without sinks the maxima lie far from 0, where only their differences can be exponentiated.
    maxima = t.normal(shape, f32, 2) + np.float32(0 if sinks else -300)
    sums, parts = t.uniform(shape, f32, 1, 40), t.normal((*shape, d), bf16)
    is_empty = t.rng.random(shape) < 0.2
    is_empty[-1, 0, :, 0] = True
    maxima[is_empty], sums[is_empty], parts[is_empty] = -np.inf, 0, 0
    sink = t.normal(KV_HEADS * group, f32, 3) + np.float32(4) if sinks else None

    def joined(values: Array, counts: Array) -> Array:
        is_used = np.arange(splits)[:, None] < counts[:, None, None, None]
        weights = np.where(is_used, wide(sums) * np.exp(wide(maxima)), 0)
        total = weights.sum(axis=2)
        if sink is not None:
            total += np.tile(np.exp(wide(sink)).reshape(KV_HEADS, group), queries)
        rows = np.einsum("skpr,skprd->skrd", weights, values)
        rows /= np.where(total > 0, total, 1)[..., None]
        by_query = rows.reshape(-1, KV_HEADS, queries, group, d).swapaxes(1, 2)
        return np.asarray(by_query.reshape(-1, KV_HEADS * group, d))

    reference, early = joined(wide(parts), used), joined(wide(parts), used - 1)
    bound = 2 * roundoff(dtype) * joined(abs(wide(parts)), used)
    for seq, first_unused in enumerate(used):
        for array in (parts, maxima, sums):
            array[seq, :, first_unused:] = np.nan
        maxima[seq, 0, first_unused:] = 1e30

    o = t.output(reference.shape, dtype)
    kernel = t.compile(
        T=dtype, D=d, KV_HEADS=KV_HEADS, GROUP=group, QUERIES=queries,
        FIXED_SPLITS=count is not None, SINKS=sinks,
    )  # fmt: skip
    kernel(o, parts, maxima, sums, count, np.array(lengths, i32) if count is None else None, sink)
    t.expect(o, reference, bound, without_last_tile=early)
    kernel.limit(lds_bytes=0, barriers=0)
    live_bytes = int(used.sum()) * parts[0, :, 0].nbytes
    kernel.limit_array(parts, global_bytes_read=live_bytes, narrow_bytes_read=0)
    kernel.limit_array(o, global_bytes_written=o.nbytes, narrow_bytes_written=0)


task = Task().only(*CDNA, "gfx1201", because="paged decode is for these chips")
task.case(reduce, splits=70, lengths=(0, 1, 256, 257, 1027, 17000))
task.case(reduce, splits=8, count=5, queries=2, d=256, sinks=True, dtype=f16)
task.case(reduce, splits=4, count=5).refused("count must be from 0 to the number of parts")
task.case(reduce, splits=1024, lengths=(0, 262144, 100000), group=16, sinks=True).full()
for taken in [0, 1, 8]:
    task.case(reduce, splits=8, count=taken, group=16, queries=4).full()
task.case(reduce, splits=32, lengths=(8192,) * 128, group=16).named("128 of 8192").timed()
