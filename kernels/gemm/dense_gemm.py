"""C = act(A * B^T + bias) in f16 or bf16, alone or in batches."""

import activation_reference
from numpy.typing import DTypeLike
from product_reference import Sums, codes

from fly.task import CDNA, Task, Trial, bf16, f16, f32


def dense(
    t: Trial,
    m: int,
    n: int,
    k: int,
    dtype: DTypeLike = bf16,
    out: DTypeLike | None = None,
    batch: int = 0,
    bias: bool = False,
    act: str = "",
    **tiling: int,
) -> None:
    out, batches = out or dtype, (batch,) if batch else ()
    options = {"BATCHED": batch > 0, "BIAS": bias, "ACT": f"@{act}" if act else None}
    kernel = t.compile(T=dtype, OUT=out, N=n, K=k, **options, **tiling)
    for exact in (False, True):
        a, b = codes(t, (*batches, m, k), dtype, exact), codes(t, (*batches, n, k), dtype, exact)
        terms = codes(t, (*batches, n), out, exact) if bias else None
        c = t.output((*batches, m, n), out)
        kernel(c, a, b, terms)
        sums = Sums.of(a, b).plus(None if terms is None else terms[..., None, :])
        sums.through(getattr(activation_reference, act, None)).expect(t, c, exact and not act)
        if k % 8 == 0:
            kernel.limit_array(a, narrow_bytes_read=0)
            kernel.limit_array(b, narrow_bytes_read=0)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(dense, m=131, n=256, k=192).covers("t/hgemm")
task.case(dense, m=35, n=67, k=141, dtype=f16, bias=True, act="gelu_tanh", BM=32, BN=64).covers(
    "a/gemm_a16w16"
)
task.case(dense, m=19, n=72, k=96, batch=3, bias=True, BM=16, BN=64).covers(
    "t/batched_gemm_bf16", "a/batched_gemm_bf16"
)
task.case(dense, m=8, n=64, k=64, dtype=f32).refused("T must be f16 or bf16")
task.case(dense, m=8, n=64, k=64, BM=24).refused("whole 16x16 blocks").full()
for shape in [(0, 64, 64), (1, 1, 1), (3, 5, 2), (700, 330, 520)]:
    task.case(dense, *shape, out=f32, BM=64, BN=64).full()
task.case(dense, m=129, n=384, k=2048, batch=2, act="relu").full()
task.case(dense, m=4096, n=4096, k=4096).timed(flops=2 * 4096**3)
