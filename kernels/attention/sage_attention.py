"""Sage attention, in stages: each quantised operand, and then attention over those operands."""

import functools

import numpy as np
from attention_reference import attend, causal, expect_attention
from numpy.typing import DTypeLike
from quant_reference import amax, mx_scale_for, scale_for, spread

from fly.task import (
    CDNA,
    Array,
    Task,
    Trial,
    at_least,
    bf16,
    e8m0,
    f16,
    f32,
    fp4,
    i8,
    rounded,
    roundoff,
    u8,
    unpack,
    wide,
)

U = roundoff(f32)
HADAMARD = functools.reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 7) / np.sqrt(128)


def by_head(x: Array, block: int) -> Array:
    """[batch, token, head, d] as [batch, head, token, d], filled up to whole blocks."""
    return np.pad(wide(x).swapaxes(1, 2), ((0, 0), (0, 0), (0, -x.shape[1] % block), (0, 0)))


def expect_nearest(
    t: Trial, codes: Array, exact: Array, error: Array, dtype: DTypeLike, packed: bool = False
) -> None:
    """Each code must be the nearest to some value within `error` of `exact`."""
    low, high = (wide(rounded(exact + sign * error, dtype)) for sign in (-1, 1))
    found = wide(unpack(codes, dtype) if packed else codes)
    t.expect(codes, np.fmin(np.fmax(found, low), high), packed=dtype if packed else None)


def expect_int8(t: Trial, codes: Array, scales: Array, x: Array) -> Array:
    """Checks them against `x`, and gives the values that they stand for."""
    expected = scale_for(i8, amax(x.reshape(*scales.shape, -1))[..., 0])
    t.expect(scales, expected, 4 * U * expected)
    steps = spread(scales, x.shape[2])[..., None]
    expect_nearest(t, codes, x / steps, 4 * U * abs(x) / steps, i8)
    return np.asarray(wide(codes) * steps)


def expect_mx(t: Trial, codes: Array, scales: Array, x: Array) -> Array:
    mixed, error = x @ HADAMARD, 10 * U * abs(x) @ abs(HADAMARD)
    low, high = (wide(mx_scale_for(fp4, amax(abs(mixed) + sign * error, 32))) for sign in (-1, 1))
    t.expect(scales, np.where(wide(scales) == low, low, high))
    steps = spread(scales, 128)
    expect_nearest(t, codes, mixed / steps, error / steps, fp4, packed=True)
    return np.asarray(wide(unpack(codes, fp4)) * steps)


def sage(
    t: Trial,
    queries: int,
    keys: int,
    batch: int = 1,
    heads: int = 2,
    group: int = 1,
    d: int = 128,
    mx: bool = False,
    is_causal: bool = False,
    dtype: DTypeLike = bf16,
) -> None:
    q = t.normal((batch, queries, heads * group, d), dtype, t.rng.uniform(0.5, 1, (queries, 1, 1)))
    # K has offsets that only centring removes, and the columns of V differ in size.
    offsets, gains = t.rng.normal(0, 8, (batch, 1, heads, d)), t.rng.uniform(0.2, 1, (heads, d))
    k = rounded(t.rng.standard_normal((batch, keys, heads, d)) + offsets, dtype)
    v = t.normal(k.shape, dtype, gains)
    scale = d**-0.5

    def room(x: Array, block: int) -> tuple[Array, Array]:
        *rows, tokens, _ = by_head(x, block).shape
        codes = t.output((*rows, tokens, d // 2), u8) if mx else t.output((*rows, tokens, d), i8)
        shape = (*rows, tokens, d // 32) if mx else (*rows, tokens // block)
        return codes, t.output(shape, e8m0 if mx else f32)

    o, q_room, k_room = t.output(q.shape, dtype), room(q, 128), room(k, 64)
    k_means, v_scales = t.output((batch, heads, d), f32), t.output((batch, heads, d), f32)
    v_codes = t.output((batch, heads, -(-keys // 64), d, 64), t.fp8)
    kernel = t.compile(T=dtype, D=d, GROUP=group, CODE=fp4 if mx else i8, CAUSAL=is_causal)
    kernel(o, *q_room, *k_room, k_means, v_codes, v_scales, q, k, v, scale)

    t.expect(k_means, wide(k).mean(axis=1), (8 + keys / 64) * U * abs(wide(k)).mean(axis=1))
    expect_rows = expect_mx if mx else expect_int8
    q_seen = expect_rows(t, *q_room, by_head(q, 128))
    k_seen = expect_rows(t, *k_room, by_head(wide(k) - wide(k_means)[:, None], 64))
    peaks = scale_for(t.fp8, abs(wide(v)).max(axis=1))
    t.expect(v_scales, peaks, 2 * U * peaks)
    steps = wide(v_scales)[:, :, None]
    tiles = (by_head(v, 64) / steps).reshape(batch, heads, -1, 64, d).swapaxes(3, 4)
    expect_nearest(t, v_codes, tiles, 3 * U * abs(tiles), t.fp8)
    v_seen = wide(v_codes).swapaxes(3, 4).reshape(batch, heads, -1, d) * steps

    # What remains is the rounding of the weights to fp8.
    is_seen = causal(queries, keys) if is_causal else np.ones((queries, keys), np.bool_)
    qs, ks, vs = (x.swapaxes(1, 2) for x in (q_seen, k_seen, v_seen))
    parts = [
        attend(qs[b, :queries], ks[b, :keys], vs[b, :keys], is_seen, scale) for b in range(batch)
    ]
    expect_attention(t, o, parts, bound=0.07, row_l2=0.06)

    # The public tasks compare with attention without any quantising.
    exact = np.stack([attend(q[b], k[b], v[b], is_seen, scale).output for b in range(batch)])
    t.public_reference(o, exact)
    assert abs(wide(o) - exact).max() <= (0.25 if mx else 0.05) * abs(exact).max()

    kernel.limit_loop(matrix=at_least(d // 16))
    for operand in (q, k, v, q_room[0], k_room[0], v_codes, o):
        kernel.limit_array(operand, narrow_bytes_read=0, narrow_bytes_written=0)


task = Task().only(*CDNA, because="it is written for MFMA in wave64")
NEEDS_MX = "only gfx950 has a scaled MFMA"
task.case(sage, queries=150, keys=200, heads=1, group=2, is_causal=True).covers("a/fav3_sage")
task.case(sage, queries=140, keys=200, mx=True).only("gfx950", because=NEEDS_MX).covers(
    "a/fav3_sage_mxfp4"
)
task.case(sage, queries=1, keys=64, d=96).refused("D must be 128, or with i8 also 64")
task.case(sage, queries=256, keys=1024, batch=2).full()
task.case(sage, queries=300, keys=65, d=64, is_causal=True, dtype=f16).full()
task.case(sage, queries=257, keys=257, batch=2, group=3, mx=True, is_causal=True).only(
    "gfx950", because=NEEDS_MX
).full()
task.case(sage, queries=8192, keys=8192, heads=32).timed(flops=4 * 32 * 8192**2 * 128)
