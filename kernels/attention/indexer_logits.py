"""Indexer logits: the sum over heads of w * relu(scale * q . k) within each row's range of keys."""

import numpy as np

from fly.task import CDNA, Task, Trial, at_least, f32, i32, roundoff, wide


def logits(t: Trial, m: int, n: int, heads: int = 64, d: int = 128) -> None:
    q, k = t.normal((m, heads, d), t.fp8, 2), t.normal((n, d), t.fp8, 8)
    scales, weights = t.normal(n, f32, 0.1), t.normal((m, heads), f32)
    starts, ends = np.sort(t.integers((2, m), i32, 0, n), axis=0)
    # A range that reaches past both ends, and one that is empty.
    starts[:1], ends[:1], starts[1:2], ends[1:2] = -5, n + 70, n // 2, n // 3
    out = t.output((m + 1, n + 3), f32)[:m, :n]
    kernel = t.compile(HEADS=heads, D=d)
    kernel(out, q, k, scales, weights, starts, ends)

    is_inside = (starts[:, None] <= np.arange(n)) & (np.arange(n) < ends[:, None])
    keys = wide(k).T * wide(scales)
    terms = wide(weights)[..., None] * np.maximum(wide(q) @ keys, 0)
    size = (abs(wide(weights))[..., None] * (abs(wide(q)) @ abs(keys))).sum(axis=1)
    reference, early = (
        np.where(is_inside, x.sum(axis=1), -np.inf) for x in (terms, terms[:, :-16])
    )
    # n roundings add up to sqrt(n) of them, each of a partial sum near `size` / sqrt(n).
    t.expect(out, reference, 2 * roundoff(f32) * size, without_last_tile=early)
    for operand in (q, k):
        kernel.limit_array(operand, narrow_bytes_read=0)
    kernel.limit_array(out, global_bytes_written=out.nbytes)
    # Steps of keys that lie outside a row's range are not multiplied.
    visited = int((is_inside.sum(axis=1) + 2 * t.wave_size).sum())
    kernel.limit(matrix_flops=2 * heads * d * visited)
    kernel.limit_loop(matrix=at_least(heads * d // 128))


task = Task().only(*CDNA, "gfx1201", because="it needs a 16x16 fp8 instruction with 8 bytes a lane")
task.case(logits, m=7, n=1101).covers("a/fp8_mqa_logits")
task.case(logits, m=5, n=50, heads=32, d=64)
task.case(logits, m=4, n=64, heads=8).refused("HEADS must be 16, 32, 48 or 64")
task.case(logits, m=128, n=4096).full()
task.case(logits, m=61, n=113, heads=48).full()
task.case(logits, m=1, n=1, heads=16).full()
task.case(logits, m=4096, n=8192).timed()
