"""What each chunk adds to a Mamba-2 state."""

import numpy as np
from chunked import WHY_CDNA, exp, limit_code, rounding_error
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import CDNA, Array, Task, Trial, bf16, f16, f32, rounded, wide


def ssd(
    t: Trial,
    batch: int,
    tokens: int,
    heads: tuple[int, int],
    p: int,
    n: int,
    chunk_size: int,
    dtype: DTypeLike = bf16,
) -> None:
    groups, h = heads
    chunks = -(-tokens // chunk_size)
    x, b = t.normal((batch, tokens, h, p), dtype), t.normal((batch, tokens, groups, n), dtype)
    # Past the last token the steps are 0, so the running sum stays.
    present = (np.arange(chunks * chunk_size) < tokens).reshape(chunks, chunk_size)
    steps = wide(t.uniform((batch, h, chunks, chunk_size), f32, 0.01, 0.11)) * present
    sums = wide(rounded((-np.exp(t.rng.normal(-1, 1, (h, 1, 1))) * steps).cumsum(axis=3), f32))
    dt, cumsum = (np.where(present, each, np.nan).astype(f32) for each in (steps, sums))
    states = t.output((batch, chunks, h, p, n), f32)
    kernel = t.compile(T=dtype, HEADS=h, GROUPS=groups, P=p, N=n, CHUNK_SIZE=chunk_size)
    kernel(states, x, b, dt, cumsum)

    def tokens_last(matrix: Array) -> Array:
        full = np.pad(wide(matrix), [(0, 0), (0, -tokens % chunk_size), (0, 0), (0, 0)])
        full = full.repeat(h // full.shape[2], axis=2)
        return np.moveaxis(full.reshape(batch, chunks, chunk_size, h, -1), 2, -1)

    gain, gain_error = (
        (steps * each).swapaxes(1, 2)[..., None, :] for each in exp(sums[..., -1:] - sums)
    )
    weighted = tokens_last(x) * gain
    error = abs(tokens_last(x)) * gain_error + rounding_error(weighted, dtype)
    Sums.of(weighted, tokens_last(b), error).expect(t, states)
    limit_code(kernel, states, x, b)


task = Task().only(*CDNA, because=WHY_CDNA)
for case in (
    task.case(ssd, 2, 300, (2, 4), p=64, n=128, chunk_size=128),
    task.case(ssd, 1, 128, (1, 3), p=96, n=80, chunk_size=64, dtype=f32),
    task.case(ssd, 2, 512, (1, 16), p=64, n=128, chunk_size=256).full(),
    task.case(ssd, 1, 384, (8, 24), p=128, n=64, chunk_size=128).full(),
    task.case(ssd, 2, 250, (2, 8), p=40, n=24, chunk_size=128, dtype=f16).full(),
):
    case.covers("s/ssd_chunk_state")
task.case(ssd, 1, 96, (1, 2), p=64, n=64, chunk_size=96).refused(
    "CHUNK_SIZE must be a multiple of 64"
)
task.case(ssd, 2, 8192, (8, 64), p=64, n=128, chunk_size=256).timed()
