"""The output of chunked linear attention: from the state, and from the chunk's own tokens."""

import numpy as np
from chunked import (
    CHUNK,
    WHY_CDNA,
    by_chunk,
    decay,
    exp,
    expect_by_token,
    limit_code,
    rounding_error,
    running_gates,
)
from numpy.typing import DTypeLike
from product_reference import SUM_ERROR, Sums

from fly.task import CDNA, Task, Trial, bf16, f16

SCALE = 0.09375


def output(
    t: Trial,
    batch: int,
    tokens: int,
    heads: tuple[int, int],
    k: int = 128,
    v: int = 128,
    dtype: DTypeLike = bf16,
    unit_keys: bool = False,
) -> None:
    key_heads, h = heads
    sizes = (1, k**-0.5 if unit_keys else 1)
    q, keys = (t.normal((batch, tokens, key_heads, k), dtype, size) for size in sizes)
    values = t.normal((batch, tokens, h, v), dtype)
    states = t.normal((batch, -(-tokens // CHUNK), h, v, k), dtype, 4)
    gamma = running_gates(t, (batch, tokens, h))
    o = t.output(values.shape, dtype)
    kernel = t.compile(T=dtype, HEADS=h, KEY_HEADS=key_heads, K=k, V=v)
    kernel(o, q, keys, values, states, gamma, SCALE)

    queries, gammas = by_chunk(q, h), by_chunk(gamma, h)
    decayed, decay_error = (np.tril(x) for x in decay(gammas - gammas.swapaxes(3, 4)))
    scores = Sums.of(queries, by_chunk(keys, h)).times(Sums(decayed, decay_error, decayed))
    score_error = scores.error + rounding_error(scores.value, dtype)
    within = Sums.of(scores.value, by_chunk(values, h).swapaxes(3, 4), score_error)
    kept, kept_error = exp(gammas)
    before = Sums.of(queries, states).times(Sums(kept, kept_error, kept))
    error = within.error + before.error + SUM_ERROR * abs(before.value)
    parts = (before.value + within.value, error, before.value + within.early)
    expect_by_token(t, o, Sums(*(SCALE * part for part in parts)))
    limit_code(kernel, q, keys)
    kernel.limit_traffic(o, values, states, narrow=0)


task = Task().only(*CDNA, because=WHY_CDNA)
task.case(output, 2, 100, (2, 4))
# The public gate has an absolute tolerance, which takes keys as the delta rule has them.
task.case(output, 2, 100, (2, 4), unit_keys=True).covers("s/gdn_chunk_fwd_o")
task.case(output, 1, 64, (3, 3), k=64, v=192, dtype=f16)
task.case(output, 1, 1024, (4, 8), v=64).full()
task.case(output, 1, 1024, (4, 8), v=64, unit_keys=True).covers("s/gdn_chunk_fwd_o").full()
task.case(output, 1, 65, (1, 3), k=256).full()
task.case(output, 2, 8192, (16, 32)).timed()
