"""The WY form of each chunk: u and w from the inverse of I + a."""

import numpy as np
from chunked import (
    CHUNK,
    WHY_CDNA,
    by_chunk,
    by_token,
    exp,
    expect_by_token,
    limit_code,
    rounding_error,
    running_gates,
)
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import CDNA, Task, Trial, bf16, f16, f32, rounded


def wy(
    t: Trial,
    batch: int,
    tokens: int,
    heads: tuple[int, int],
    k: int = 128,
    v: int = 128,
    dtype: DTypeLike = bf16,
    beta_type: DTypeLike = bf16,
) -> None:
    key_heads, h = heads
    keys, values = (
        t.normal((batch, tokens, key_heads, k), dtype),
        t.normal((batch, tokens, h, v), dtype),
    )
    beta = t.uniform((batch, tokens, h), beta_type, 0, 1)
    gamma = running_gates(t, (batch, tokens, h))
    below = by_chunk(t.normal((batch, tokens, h, CHUNK), dtype, 0.1), h)
    inverse = rounded(by_token(np.tril(below, -1) + np.eye(CHUNK), tokens), dtype)
    w, u = t.output((batch, tokens, h, k), dtype), t.output(values.shape, dtype)
    kernel = t.compile(T=dtype, HEADS=h, KEY_HEADS=key_heads, K=k, V=v, BETA=beta_type)
    kernel(w, u, inverse, keys, values, beta, gamma)

    mixing = by_chunk(inverse, h) * by_chunk(beta, h).swapaxes(3, 4)
    for output, source, (gain, gain_error) in (
        (w, keys, exp(by_chunk(gamma, h).swapaxes(3, 4))),
        (u, values, (1, 0)),
    ):
        error = abs(mixing) * gain_error + rounding_error(mixing * gain, dtype)
        expect_by_token(
            t, output, Sums.of(mixing * gain, by_chunk(source, h).swapaxes(3, 4), error)
        )
    limit_code(kernel, keys)
    kernel.limit_traffic(w, u, inverse, values, narrow=0)


task = Task().only(*CDNA, because=WHY_CDNA)
task.case(wy, 2, 100, (2, 4), v=64).covers("s/wy_fast")
task.case(wy, 1, 64, (3, 3), k=64, dtype=f16, beta_type=f32)
task.case(wy, 1, 1000, (4, 8)).covers("s/wy_fast").full()
task.case(wy, 2, 8192, (16, 32)).timed()
