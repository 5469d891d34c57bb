"""Prefill attention with GQA, over a batch or over packed sequences."""

import numpy as np
from attention_reference import attend, causal, expect_attention, starts_of
from numpy.typing import DTypeLike

from fly.task import CDNA, Task, Trial, at_least, bf16, f16


def prefill(
    t: Trial,
    seqs: tuple[tuple[int, int], ...],
    heads: int = 2,
    group: int = 2,
    d: int = 128,
    packed: bool = False,
    is_causal: bool = True,
    gain: float = 1,
    waves: int = 8,
    dtype: DTypeLike = bf16,
) -> None:
    """`seqs` has the queries and the keys of each sequence, which must be alike in a batch."""
    query_starts, key_starts = (starts_of(lengths) for lengths in zip(*seqs, strict=True))
    q = t.normal((query_starts[-1], heads * group, d), dtype, gain)
    k, v = (t.normal((key_starts[-1], heads, d), dtype) for _ in range(2))
    o, scale = t.output(q.shape, dtype), 0.9 * d**-0.5
    kernel = t.compile(T=dtype, D=d, GROUP=group, CAUSAL=is_causal, PACKED=packed, WAVES=waves)
    if packed:
        kernel(o, q, k, v, query_starts, key_starts, scale)
    else:
        kernel(*(x.reshape(len(seqs), -1, *x.shape[1:]) for x in (o, q, k, v)), None, None, scale)

    split = (
        np.split(x, at[1:-1]) for x, at in ((q, query_starts), (k, key_starts), (v, key_starts))
    )
    parts = [
        attend(own_q, own_k, own_v, causal(*shape) | (not is_causal), scale)
        for shape, own_q, own_k, own_v in zip(seqs, *split, strict=True)
    ]
    expect_attention(t, o, parts)
    kernel.limit_loop(matrix=at_least(d // 4))
    kernel.limit_array(o, narrow_bytes_written=0)


RAGGED = ((290, 290), (1, 1), (0, 0), (70, 70))
UNEQUAL = ((33, 500), (200, 64), (5, 0), (0, 9), (129, 129))

task = Task().only(*CDNA, because="it is written for MFMA in wave64")
task.case(prefill, ((130, 200),) * 2).named("batched").covers("a/mha")
task.case(prefill, RAGGED, heads=1, group=3, packed=True, gain=4).named("packed").covers(
    "s/prefill_attention"
)
task.case(prefill, RAGGED, d=96, packed=True).named("head size 96").refused("D must be 64 or 128")
task.case(prefill, ((1024, 1024),), is_causal=False, dtype=f16).named("not causal").full()
task.case(prefill, UNEQUAL, d=64, packed=True, waves=2, dtype=f16).named("unequal").full()
task.case(prefill, UNEQUAL, packed=True, is_causal=False, waves=4).named("unequal, all keys").full()
task.case(prefill, ((8192, 8192),), heads=8, group=4).named("8192 tokens, 32 heads, causal").timed(
    flops=2 * 32 * 8192**2 * 128
)
