"""Weights into tiles of 16 rows by 16 bytes."""

from formats import shuffled_weights, stored
from numpy.typing import DTypeLike

from fly.task import Task, Trial, e4m3, f16, fp4


def shuffle(t: Trial, n: int, k: int, dtype: DTypeLike = e4m3) -> None:
    weights = stored(t.normal((n, k), dtype, 2))
    shuffled = t.output(weights.shape, weights.dtype)
    kernel = t.compile(T=dtype)
    kernel(shuffled, weights)
    t.expect(shuffled, shuffled_weights(weights))
    kernel.limit_traffic(shuffled, weights, narrow=0)


task = Task().only("gfx1250", because="the layout is that of the gfx1250 GEMM")
task.case(shuffle, n=48, k=384)
task.case(shuffle, n=32, k=640, dtype=fp4)
task.case(shuffle, n=24, k=128).refused("multiple of 16")
task.case(shuffle, n=16, k=128, dtype=f16).refused("T must be f8E4M3FN or f4E2M1FN")
task.case(shuffle, n=512, k=7168, dtype=fp4).full()
task.case(shuffle, n=18432, k=7168).timed()
