"""Causal attention of packed queries over a paged cache: decode, prefill, and both at once."""

import numpy as np
from attention_reference import attend, causal, expect_attention, paged, split_buffers, starts_of
from numpy.typing import DTypeLike

from fly.task import CDNA, Task, Trial, at_least, bf16, f16, i32


def attention(
    t: Trial,
    seqs: tuple[tuple[int, int], ...],
    heads: int = 2,
    group: int = 4,
    d: int = 128,
    dv: int = 0,
    page: int = 16,
    window: int = 0,
    cap: float = 0.0,
    splits: int = 1,
    lists: bool = False,
    new_keys: bool = False,
    gain: float = 1,
    dtype: DTypeLike = bf16,
) -> None:
    """`seqs` has the queries and the cached keys of each sequence."""
    queries, lengths = zip(*seqs, strict=True)
    tokens, starts, dv, scale = sum(queries), starts_of(queries), dv or d, 0.9 * d**-0.5
    table, slots, pages = paged(t, lengths, page)
    live = np.concatenate(slots)
    q = t.normal((tokens, heads * group, d), dtype, gain)
    caches = [t.output((pages * page, heads, size), dtype) for size in (d, dv)]
    for cache in caches:
        cache[live] = t.normal((len(live), *cache.shape[1:]), dtype)
    new = [t.normal((tokens * new_keys, heads, size), dtype) for size in (d, dv)]

    o = t.output((tokens, heads * group, dv), dtype)
    kernel = t.compile(
        T=dtype, D=d, DV=dv, KV_HEADS=heads, GROUP=group, PAGE=page, WINDOW=window, SOFT_CAP=cap,
        SPLITS=splits, SLOT_LISTS=lists, NEW_KEYS=new_keys,
    )  # fmt: skip
    kernel(
        o, *split_buffers(t, o, splits), q, *(x if new_keys else None for x in new),
        *(cache.reshape(pages, page, heads, -1) for cache in caches), starts,
        *((live.astype(i32), starts_of(lengths)) if lists else (table, np.array(lengths, i32))),
        scale,
    )  # fmt: skip

    parts = []
    for own, start, end in zip(slots, starts, starts[1:], strict=False):
        k, v = (np.concatenate([x[own], y[start:end]]) for x, y in zip(caches, new, strict=True))
        parts.append(attend(q[start:end], k, v, causal(end - start, len(k), window), scale, cap))
    expect_attention(t, o, parts)
    kernel.limit_loop(matrix=at_least((d + dv) // 16))
    kernel.limit_array(o, narrow_bytes_written=0 if dv % 128 == 0 else o.nbytes)
    for cache in caches:
        kernel.limit_array(cache, narrow_bytes_read=0)
        if set(queries) == {1}:
            kernel.limit_array(cache, global_bytes_read=cache[live].nbytes)


MIXED = ((1, 290), (37, 100), (0, 20), (5, 3), (18, 18), (1, 0))
DECODE = ((1, 1), (1, 31), (1, 32), (1, 33), (1, 0), (1, 400))
EXTEND = ((40, 0), (7, 131), (1, 33))

task = Task().only(*CDNA, because="it is written for MFMA in wave64")
task.case(attention, MIXED, window=70, cap=5.0, splits=2, gain=4).named("unified").covers(
    "a/unified_attention"
)
task.case(attention, DECODE, group=7, page=1, lists=True, splits=4).named("decode").covers(
    "s/decode_attention"
)
task.case(attention, EXTEND, group=3, page=1, lists=True, new_keys=True).named("extend").covers(
    "s/extend_attention"
)
task.case(attention, DECODE, lists=True).named("lists of pages").refused("needs a PAGE of 1")
task.case(attention, DECODE, d=96).named("head size 96").refused("must be 64, 128, 192 or 256")

task.case(attention, MIXED, d=64, group=1, page=48, dtype=f16).named("heads of 64").full()
task.case(attention, MIXED, d=256, group=16, page=64, gain=4).named("heads of 256").full()
task.case(attention, MIXED, window=1).named("own key only").full()
task.case(attention, ((2, 9),) * 150, heads=1).named("150 sequences").full()
task.case(attention, ((1, 4099), (300, 1000)), splits=8).named("long").full()
task.case(attention, EXTEND, d=192, dv=128, new_keys=True, window=50, cap=30.0, splits=3).named(
    "extend over pages"
).full()
task.case(attention, ((1, 4096),) * 32, heads=8, splits=4).named("decode 32 of 4096").timed()
