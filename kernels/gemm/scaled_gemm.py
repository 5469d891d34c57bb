"""C = act(a_scales[m] * b_scales[n] * A * B^T + bias) for fp8 or int8 inputs."""

import activation_reference
from numpy.typing import DTypeLike
from product_reference import Sums, codes, scales, stored

from fly.task import CDNA, Task, Trial, bf16, f16, f32, i8, wide


def scaled(
    t: Trial,
    m: int,
    n: int,
    k: int,
    dtype: DTypeLike | None = None,
    out: DTypeLike = bf16,
    batch: int = 0,
    bias: bool = False,
    shuffled: bool = False,
    act: str = "",
    **tiling: int,
) -> None:
    dtype, batches = dtype or t.fp8, (batch,) if batch else ()
    options = {"BATCHED": batch > 0, "BIAS": bias, "ACT": f"@{act}" if act else None}
    kernel = t.compile(T=dtype, OUT=out, N=n, K=k, SHUFFLED=shuffled, **options, **tiling)
    for exact in (False, True):
        a, b = codes(t, (*batches, m, k), dtype, exact), codes(t, (*batches, n, k), dtype, exact)
        sa, sb = scales(t, (*batches, m), f32, exact), scales(t, (*batches, n), f32, exact)
        terms = codes(t, (*batches, n), out, exact) if bias else None
        c = t.output((*batches, m, n), out)
        kernel(c, a, stored(b, shuffled), sa, sb, terms)
        sums = Sums.of(wide(a) * sa[..., None], wide(b) * sb[..., None])
        sums = sums.plus(None if terms is None else terms[..., None, :])
        sums.through(getattr(activation_reference, act, None)).expect(t, c, exact and not act)
        if k % 16 == 0:
            kernel.limit_array(a, narrow_bytes_read=0)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(scaled, m=37, n=70, k=300, bias=True, BM=32, BN=64).covers(
    "t/gemm_a8w8", "t/gemm_a8w8_per_token_scale", "a/gemm_a8w8"
)
task.case(scaled, m=70, n=80, k=288, shuffled=True, BM=64, BN=64).covers("t/gemm_a8w8_bpreshuffle")
task.case(scaled, m=33, n=64, k=256, dtype=i8, batch=2, bias=True, BM=32, BN=64).covers(
    "t/batched_gemm_a8w8", "a/batched_gemm_a8w8"
)
task.case(scaled, m=8, n=24, k=64, shuffled=True).refused("whole tiles of 16 rows by 16 bytes")
task.case(scaled, m=8, n=64, k=64, dtype=f16).refused("T must be i8, or an fp8 type").full()
task.case(scaled, m=130, n=200, k=1000, dtype=i8, out=f16, bias=True).covers(
    "t/gemm_a8w8", "a/gemm_a8w8"
).full()
task.case(scaled, m=257, n=256, k=1024, batch=2, shuffled=True, act="silu").full()
task.case(scaled, m=1, n=1, k=3, BM=32, BN=64).full()
task.case(scaled, m=4096, n=4096, k=4096).timed(flops=2 * 4096**3)
