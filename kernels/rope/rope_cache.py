"""Fused RoPE and KV-cache write."""

import itertools
import math

import numpy as np
from numpy.typing import DTypeLike
from rotary import configured, expect_rotation, rotated_part, rotation

from fly.task import Array, Task, Trial, bf16, exactly, f16, f32, i32, i64, largest, rounded, wide

MAX_POSITION = 8192


def projections(
    t: Trial, shape: tuple[int, int, int], q_heads: int, dtype: DTypeLike, fused: bool
) -> list[Array]:
    """Q, K and V: three arrays, or views of one."""
    tokens, kv_heads, d = shape
    parts = np.split(t.normal((tokens, q_heads + 2 * kv_heads, d), dtype), [q_heads, -kv_heads], 1)
    return parts if fused else [part.copy() for part in parts]


def expect_codes(t: Trial, cache: Array, at: object, source: Array, scale: float) -> None:
    """A scale that is no power of two may tip a near tie, and so cost one code."""
    quotient = np.clip(wide(source) / scale, -largest(t.fp8), largest(t.fp8))
    t.expect(cache, quotient, at=at, codes=0 if math.frexp(scale)[0] == 0.5 else 1)
    t.expect(
        cache,
        quotient,
        abs(wide(rounded(quotient, t.fp8)) - quotient) + 2.0**-21 * abs(quotient),
        at=at,
    )


def rope_cache(
    t: Trial,
    tokens: int,
    heads: tuple[int, int],
    d: int,
    dtype: DTypeLike = bf16,
    index: DTypeLike = i32,
    flash: bool = True,
    full_tables: bool = False,
    fp8_scales: tuple[float, float] | None = None,
    block_size: int = 16,
    x: int = 16,
    pairing: str = "neox",
    rotary_dim: int | None = None,
    trailing: bool = False,
    in_place: bool = False,
) -> None:
    q_heads, kv_heads = heads
    q, k, v = projections(t, (tokens, kv_heads, d), q_heads, dtype, fused=in_place)
    q_out, k_out = (q, k) if in_place else (t.output(q.shape, dtype), t.output(k.shape, dtype))
    rotary_dim = rotary_dim or d
    part = rotated_part(d, rotary_dim, trailing)
    width = rotary_dim if full_tables else rotary_dim // 2
    cos, sin = (t.normal((MAX_POSITION, width), dtype) for _ in range(2))
    positions = t.integers(tokens, index, 0, MAX_POSITION - 1)

    blocks = tokens // block_size + 3
    slots = t.distinct(tokens, index, blocks * block_size)
    # The low word of the last is not negative.
    slots[1::9], slots[3::9], slots[5::9] = -1, -7, np.iinfo(slots.dtype).min
    cached = slots >= 0

    cache_type = t.fp8 if fp8_scales else dtype
    k_shape: tuple[int, ...] = (blocks, block_size, kv_heads, d)
    v_shape = k_shape
    if not flash:
        k_shape, v_shape = (
            (blocks, kv_heads, d // x, block_size, x),
            (blocks, kv_heads, d, block_size),
        )
    k_cache, v_cache = t.output(k_shape, cache_type), t.output(v_shape, cache_type)
    scales = [np.array([scale], f32) for scale in fp8_scales or ()]

    kernel = t.compile(
        T=dtype, Q_HEADS=q_heads, KV_HEADS=kv_heads, D=d, ROTARY_DIM=rotary_dim,
        TRAILING=trailing, PAIRING=pairing, TABLE_WIDTH=width, INDEX=index, CACHE=cache_type,
        BLOCK_SIZE=block_size, FLASH=flash, X=x,
    )  # fmt: skip
    q_expected, k_expected = (
        rotation(z, cos[positions, None], sin[positions, None], pairing, part) for z in (q, k)
    )
    kernel(q_out, k_out, k_cache, v_cache, q, k, v, cos, sin, positions, slots, *scales)
    expect_rotation(t, q_out, *q_expected)
    expect_rotation(t, k_out, *k_expected)

    # Where each element of a cached token goes, as an index for arrays of (token, head, d).
    b, o = np.divmod(slots[cached, None, None], block_size)
    h, e = np.ogrid[:kv_heads, :d]
    k_at = (b, o, h, e) if flash else (b, h, e // x, o, e % x)
    v_at = (b, o, h, e) if flash else (b, h, e, o)
    for which, (cache, at, source) in enumerate([(k_cache, k_at, k_out), (v_cache, v_at, v)]):
        if scales:
            expect_codes(t, cache, at, source[cached], float(scales[which][0]))
        else:
            t.expect(cache, source[cached], at=at)

    if not tokens:
        return
    # One kernel, which reads and writes each byte once and keeps the data in registers.
    kernel.limit_assembly(r"\.amdhsa_kernel ", exactly(1))
    kernel.limit_assembly("ds_", 0)
    kernel.limit(spills=0, lds_bytes=0)
    cached_bytes = k[cached].size * k_cache.itemsize
    for cache in (k_cache, v_cache):
        kernel.limit_array(cache, global_bytes_read=0, global_bytes_written=exactly(cached_bytes))
    if in_place:
        kernel.limit_array(q, global_bytes_read=q.nbytes + k.nbytes + v.nbytes)
    else:
        for source, out in ((q, q_out), (k, k_out)):
            kernel.limit_array(source, global_bytes_read=exactly(source.nbytes))
            kernel.limit_array(out, global_bytes_read=0, global_bytes_written=exactly(out.nbytes))
        kernel.limit_array(v, global_bytes_read=v.nbytes)

    # All in 128-bit accesses, but for a value cache in which only slots are neighbours.
    if d % 16 == 0:
        for array in (q, k, v, q_out, k_out, cos, sin):
            kernel.limit_array(array, narrow_bytes_read=0, narrow_bytes_written=0)
    if d // 2 * k_cache.itemsize % 16 == 0 and (flash or x * k_cache.itemsize >= 16):
        for cache in (k_cache, v_cache) if flash else (k_cache,):
            kernel.limit_array(cache, narrow_bytes_written=0)
        if flash:
            kernel.limit_assembly(r"(global|buffer|flat)_store_(?!dwordx4|b128)", 0)


task = Task().also("sm_90")
task.case(rope_cache, tokens=37, heads=(8, 3), d=128)
task.case(
    rope_cache,
    tokens=11,
    heads=(5, 3),
    d=96,
    dtype=f16,
    index=i64,
    flash=False,
    full_tables=True,
    block_size=32,
)
# The smaller scales make values saturate.
task.case(rope_cache, tokens=19, heads=(6, 3), d=96, flash=False, fp8_scales=(2.0**-8, 0.25))
task.case(rope_cache, tokens=13, heads=(2, 3), d=64, dtype=f16, index=i64, fp8_scales=(0.1, 0.003))
task.case(rope_cache, tokens=0, heads=(8, 3), d=128)
task.case(configured, D=72, FLASH=False).refused("X must be a power of two that divides D")
task.case(configured, CACHE=f32).refused("CACHE must be T or the chip's fp8 type")
task.case(configured, TABLE_WIDTH=32).refused(
    "TABLE_WIDTH must be the rotated width, or half of it"
)

task.case(rope_cache, tokens=21, heads=(4, 3), d=128, flash=False, x=8, in_place=True).full()
task.case(rope_cache, tokens=21, heads=(4, 3), d=80, flash=False, block_size=5).full()
task.case(rope_cache, tokens=21, heads=(4, 3), d=72, fp8_scales=(0.5, 0.3)).full()
task.case(rope_cache, tokens=21, heads=(4, 3), d=96, pairing="gptj", flash=False).full()
task.case(rope_cache, tokens=21, heads=(4, 3), d=64, pairing="gptj", full_tables=True).full()
task.case(rope_cache, tokens=21, heads=(4, 3), d=128, rotary_dim=32, flash=False).full()
task.case(rope_cache, tokens=21, heads=(4, 1), d=192, rotary_dim=64, trailing=True).full()

# Query heads, key heads and head size, whole and split over 8 GPUs.
MODELS = {
    "Llama-8B": (32, 8, 128), "Llama-8B/8": (4, 1, 128),
    "Llama-70B": (64, 8, 128), "Llama-70B/8": (8, 1, 128),
    "Llama-405B": (128, 8, 128), "Llama-405B/8": (16, 1, 128),
    "Qwen3-72B": (64, 4, 128), "Qwen3-72B/8": (8, 1, 128),
    "GPT-OSS": (64, 8, 64), "GPT-OSS/8": (8, 1, 64),
}  # fmt: skip
# Each model meets both layouts and each number of tokens. The other choices take turns.
turns = itertools.cycle(
    itertools.product((i32, i64), (False, True), (None, (0.1, 0.03)), (bf16, f16))
)
for flash, (model, (q_heads, kv_heads, d)) in itertools.product((True, False), MODELS.items()):
    index, full_tables, fp8_scales, dtype = next(turns)
    for tokens in (1, 32, 128):
        task.case(
            rope_cache, tokens, (q_heads, kv_heads), d, dtype, index, flash, full_tables, fp8_scales
        ).named(f"{model} {'flash' if flash else 'non-flash'} tokens={tokens}").full()
# Q and K are read and written. Two tokens in three are cached: V is read, and K and V written.
task.case(rope_cache, tokens=16384, heads=(32, 8), d=128).timed(
    traffic=16384 * (2 * 40 + 2 * 8) * 128 * 2
)
