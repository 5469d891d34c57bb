"""C = A * B^T in f16 or bf16 with wgmma and the tensor copy engine, for any M."""

from numpy.typing import DTypeLike

from fly.task import Task, Trial, bf16, f16, f32, roundoff, wide


def gemm(t: Trial, m: int, n: int, k: int, dtype: DTypeLike = bf16, **tiling: int) -> None:
    a, b = t.normal((m, k), dtype), t.normal((n, k), dtype)
    c = t.output((m + 3, n), dtype)[:m]
    kernel = t.compile(T=dtype, N=n, K=k, **tiling)
    kernel(c, a, b)

    reference = wide(a) @ wide(b).T
    bound = roundoff(dtype) * abs(reference) + k * roundoff(f32) * (abs(wide(a)) @ abs(wide(b)).T)
    early = wide(a[:, :-8]) @ wide(b[:, :-8]).T
    t.expect(c, reference, bound, without_last_tile=early if m else None)
    kernel.limit(bank_conflicts=0)


task = Task().only("sm_90", because="it uses wgmma and the tensor copy engine")
# Few blocks, so that each takes several tiles.
task.case(gemm, m=600, n=520, k=328, BLOCKS=4, GROUP=2)
task.case(gemm, m=65, n=256, k=64, dtype=f16, BM=64, BN=128, SLOTS=2, CLUSTER=1, BLOCKS=3)
task.case(gemm, m=0, n=8, k=8)
task.case(gemm, m=8, n=100, k=64).refused("N and K must be positive multiples of 8")
for rows in [1, 255, 256, 257]:
    task.case(gemm, m=rows, n=264, k=72, dtype=f16).full()
task.case(gemm, m=4500, n=2048, k=512).full()
for size in (4096, 8192):
    task.case(gemm, m=size, n=size, k=size).timed(flops=2 * size**3)
