"""C = A * B^T in f16 or bf16, for any M."""

from numpy.typing import DTypeLike

from fly.task import Task, Trial, bf16, f16, f32, roundoff, wide


def gemm(t: Trial, m: int, n: int, k: int, dtype: DTypeLike = bf16, **tiling: int) -> None:
    a, b = t.normal((m, k), dtype), t.normal((n, k), dtype)
    c = t.output((m + 3, n), dtype)[:m]
    kernel = t.compile(T=dtype, N=n, K=k, **tiling)
    kernel(c, a, b)

    reference = wide(a) @ wide(b).T
    bound = roundoff(dtype) * abs(reference) + k * roundoff(f32) * (abs(wide(a)) @ abs(wide(b)).T)
    early = wide(a[:, :-32]) @ wide(b[:, :-32]).T
    t.expect(c, reference, bound, without_last_tile=early if m else None)
    kernel.limit(bank_conflicts=0)
    kernel.limit_assembly("s_cbranch_exec", 0)
    for operand in (a, b):
        kernel.limit_array(operand, narrow_bytes_read=0)


task = Task().also("sm_90")
task.case(gemm, m=131, n=256, k=160)
task.case(gemm, m=1, n=64, k=192, dtype=f16, BM=64, BN=64, BK=64)
task.case(gemm, m=70, n=256, k=576, BM=64, BN=64, BK=32, SLOTS=4)
task.case(gemm, m=8, n=100, k=64).refused("N must be a multiple of BN")
task.case(gemm, m=8, n=128, k=64, THREADS=32).refused("THREADS must be pairs of waves")
task.case(gemm, m=8, n=128, k=48).refused("K must be a positive multiple of BK")
for rows in [0, 1, 127, 128, 129, 1000]:
    task.case(gemm, m=rows, n=128, k=32, dtype=f16).full()
task.case(gemm, m=512, n=1024, k=4096).full()
task.case(gemm, m=300, n=256, k=1024, dtype=f16, BK=64).full()
for size in (4096, 8192):
    task.case(gemm, m=size, n=size, k=size).timed(flops=2 * size**3)
