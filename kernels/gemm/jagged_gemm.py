"""Y = X * W[b] + bias[b] on the rows of each segment b."""

import numpy as np
from numpy.typing import DTypeLike
from product_reference import Sums, codes

from fly.task import CDNA, Task, Trial, bf16, f16, i32, i64


def jagged(
    t: Trial,
    lengths: tuple[int, ...],
    n: int,
    k: int,
    dtype: DTypeLike = bf16,
    index: DTypeLike = i32,
    transposed: bool = False,
    bias: bool = True,
    max_rows: int | None = None,
    **tiling: int,
) -> None:
    """Two rows before the first segment, and two after the last, belong to none."""
    offsets = np.cumsum([2, *lengths]).astype(index)
    m, batch = offsets[-1] + 2, len(lengths)
    options = {"INDEX": index, "TRANSPOSED": transposed, "BIAS": bias}
    kernel = t.compile(T=dtype, N=n, K=k, **options, **tiling)
    for exact in (False, True):
        x, w = codes(t, (m, k), dtype, exact), codes(t, (batch, n, k), dtype, exact)
        terms = codes(t, (batch, n), dtype, exact) if bias else None
        y = t.output((m, n), dtype)
        weights = w if transposed else w.swapaxes(1, 2).copy()
        kernel(y, x, offsets, weights, terms, max(lengths) if max_rows is None else max_rows)
        for b in np.flatnonzero(lengths):
            rows = slice(offsets[b], offsets[b + 1])
            sums = Sums.of(x[rows], w[b]).plus(None if terms is None else terms[b])
            sums.expect(t, y[rows], exact)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(jagged, (33, 0, 1, 70), n=70, k=100, transposed=True, max_rows=40, BM=32, BN=64).covers(
    "t/jagged_dense_bmm"
)
task.case(jagged, (5, 67, 0), n=136, k=99, index=i64).covers("g/jagged_dense_bmm_broadcast_add")
task.case(jagged, (5,), n=60, k=64).refused("N must be a multiple of 8")
task.case(jagged, (5,), n=64, k=64, max_rows=0, BM=16).refused("max_rows must be positive").full()
task.case(jagged, (300, 64, 0, 129, 7), n=512, k=256, dtype=f16, bias=False).full()
task.case(jagged, (128, 200), n=128, k=128, transposed=True, BM=128).full()
task.case(jagged, (100, 900, 24, 1024) * 32, n=512, k=512).named("128 segments").timed(
    flops=2 * 65536 * 512**2
)
