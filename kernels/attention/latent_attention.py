"""Latent attention (MLA), causal over a block table or over each query's own list of keys."""

import numpy as np
from attention_reference import attend, causal, expect_attention, paged, split_buffers, starts_of
from numpy.typing import DTypeLike

from fly.task import CDNA, Task, Trial, at_least, bf16, f16, i32

ROPE = 64
SCALE = 0.11


def dense(
    t: Trial,
    seqs: tuple[tuple[int, int], ...],
    heads: int = 16,
    rank: int = 512,
    page: int = 64,
    splits: int = 1,
    dtype: DTypeLike = bf16,
) -> None:
    """`seqs` has the queries and the keys of each sequence."""
    queries, lengths = zip(*seqs, strict=True)
    starts = starts_of(queries)
    table, slots, pages = paged(t, lengths, page)
    q = t.normal((sum(queries), heads, rank + ROPE), dtype)
    rows = t.output((pages * page, 1, rank + ROPE), dtype)
    rows[np.concatenate(slots)] = t.normal((sum(lengths), 1, rank + ROPE), dtype)

    o = t.output((len(q), heads, rank), dtype)
    kernel = t.compile(T=dtype, HEADS=heads, RANK=rank, PAGE=page, SPLITS=splits)
    cache = rows.reshape(pages, page, -1)
    kernel(o, *split_buffers(t, o, splits), q, cache, starts, table, np.array(lengths, i32), SCALE)

    parts = [
        attend(q[start:end], rows[own], rows[own, :, :rank], causal(end - start, len(own)), SCALE)
        for own, start, end in zip(slots, starts, starts[1:], strict=False)
    ]
    expect_attention(t, o, parts)
    kernel.limit_loop(matrix=at_least((2 * rank + ROPE) // 16))
    # A block of 64 rows reads a key once, for both products.
    reads = sum(-(-count * heads // 64) * length for count, length in seqs)
    kernel.limit_array(cache, global_bytes_read=reads * rows[0].nbytes, narrow_bytes_read=0)


def sparse(
    t: Trial, tokens: int, listed: int, heads: int = 16, rank: int = 512, splits: int = 1
) -> None:
    pages, page = listed // 8 + 1, 16
    table = np.stack([t.distinct(listed, i32, pages * page) for _ in range(tokens)])
    # Holes anywhere, a first tile without keys, and a query without any.
    table[t.rng.random(table.shape) < 0.2], table[1, :40], table[2] = -1, -1, -1
    q = t.normal((tokens, heads, rank + ROPE), bf16)
    rows = t.output((pages * page, 1, rank + ROPE), bf16)
    rows[table[table >= 0]] = t.normal((int((table >= 0).sum()), 1, rank + ROPE), bf16)

    o = t.output((tokens, heads, rank), bf16)
    kernel = t.compile(HEADS=heads, RANK=rank, PAGE=page, SPLITS=splits, SPARSE=True)
    cache = rows.reshape(pages, page, -1)
    kernel(o, *split_buffers(t, o, splits), q, cache, None, table, None, SCALE)

    keys = [rows[slots[slots >= 0]] for slots in table]
    parts = [
        attend(query[None], own, own[..., :rank], causal(1, len(own)), SCALE)
        for query, own in zip(q, keys, strict=True)
    ]
    expect_attention(t, o, parts)
    reads = -(-heads // 64) * sum(own.nbytes for own in keys)
    kernel.limit_array(cache, global_bytes_read=reads, narrow_bytes_read=0)


task = Task().only(*CDNA, because="it is written for MFMA in wave64")
task.case(dense, seqs=((1, 150), (6, 70), (1, 0)), splits=2).covers("a/mla")
task.case(sparse, tokens=4, listed=77).covers("a/unified_attention_sparse_mla")
task.case(dense, seqs=((1, 1),), rank=1024).refused("RANK must be a multiple of 64, up to 512")
task.case(dense, seqs=((1, 1027), (3, 3)), heads=128, page=1).full()
task.case(dense, seqs=((70, 200), (1, 33)), heads=5, rank=256, dtype=f16, page=16).full()
task.case(sparse, tokens=3, listed=512, heads=80, rank=256, splits=4).full()
task.case(dense, seqs=((1, 8192),) * 32, splits=16).named("decode 32 of 8192").timed()
