"""Attention of a few queries over a paged fp8 cache, with the partial softmaxes that it leaves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import fly
from fly.dtypes import Array
from fly.task import CDNA, Task, Trial, bf16, exactly, f16, f32, i32, largest, rounded, wide

TILE = 256
EDGES = (0, 1, 15, 16, 17, 255, 256, 257, 1027)
GARBAGE = 0x7000_0000


@dataclass
class Cache:
    """K or V by token, as [block, slot, head, d], with NaNs wherever no query may look."""

    codes: Array
    scales: Array  # [block, head, slot], or [1]

    def values(self, blocks: Array, slots: Array) -> Array:
        scales = self.scales if self.scales.ndim == 1 else self.scales[blocks, :, slots, None]
        return np.asarray(wide(self.codes[blocks, slots]) * wide(scales))


def make_cache(t: Trial, is_live: Array, heads: int, d: int, scale: float, each: bool) -> Cache:
    blocks, size = is_live.shape
    codes = t.output((blocks, size, heads, d), t.fp8)
    codes[is_live] = t.normal((int(is_live.sum()), heads, d), t.fp8, 1 / scale)
    if not each:
        return Cache(codes, np.array([scale], f32))
    # Blocks differ too, so that the largest scale changes from one tile to the next.
    scales = scale * t.rng.uniform(0.5, 1, (blocks, heads, size))
    scales *= t.rng.uniform(0.4, 1.5, (blocks, heads, 1))
    return Cache(codes, np.where(is_live[:, None], scales, np.nan).astype(f32))


def in_runs(x: Array, axis: int) -> Array:
    """[block, slot, head, d] as [block, head, runs of `axis`, the other axis, 16]."""
    x = x.transpose(0, 2, 4 - axis, axis)
    return np.ascontiguousarray(x.reshape(*x.shape[:3], -1, 16).swapaxes(2, 3))


def as_seen(t: Trial, q: Array, scale: Array | None) -> Array:
    """The values of Q once it is in fp8."""
    if scale is not None:
        return np.asarray(wide(q) * wide(scale))
    top, limit = abs(wide(q)).max(axis=-1, keepdims=True), largest(t.fp8)
    codes = rounded(wide(q) * limit / np.where(top > 0, top, 1), t.fp8)
    return np.asarray(wide(codes) * top / limit)


def softmax(logits: Array, values: Array, sink: Array | float = -np.inf) -> tuple[Array, ...]:
    """Of [head, row, token] and [token, head, d]: the output, that of |V|, maximum and sum."""
    top = np.maximum(logits.max(axis=-1, initial=-np.inf), sink)
    base = np.where(top > -np.inf, top, 0)
    weights = np.exp(logits - base[..., None])
    total = weights.sum(axis=-1) + np.exp(sink - base)
    weights /= np.where(total > 0, total, 1)[..., None]
    return weights @ values.swapaxes(0, 1), weights @ abs(values).swapaxes(0, 1), top, total


def decode(
    t: Trial,
    lengths: tuple[int, ...] = EDGES,
    heads: int = 2,
    group: int = 16,
    queries: int = 1,
    d: int = 128,
    block: int = 16,
    splits: int = 0,
    window: int = -1,
    q_type: DTypeLike | None = None,
    dtype: DTypeLike = bf16,
    gain: float = 1,
    transposed: bool = False,
    token_scales: bool = False,
    sinks: bool = False,
    far: bool = False,
) -> None:
    """Q is in fp8 unless it has a type. Without `splits` there is a part for each 256 tokens."""
    seqs, rows, width = len(lengths), queries * group, -(-max(lengths) // block)
    count = splits or -(-width * block // TILE)
    begins = [max(n - queries - window, 0) if window >= 0 else 0 for n in lengths]
    tokens = [np.arange(begin, n) for begin, n in zip(begins, lengths, strict=True)]
    pages = [np.unique(live // block) for live in tokens]
    free = iter(t.rng.permutation(sum(map(len, pages)) + 2))
    table = t.padded(np.full((seqs, width), GARBAGE, i32), (seqs, width + 3))
    is_live = np.zeros((sum(map(len, pages)) + 2, block), np.bool_)
    for seq, live in enumerate(tokens):
        table[seq, pages[seq]] = [next(free) for _ in pages[seq]]
        if seq and window < 0 and min(lengths[seq - 1 : seq + 1]) >= block:
            table[seq, 0] = table[seq - 1, 0]
        is_live[table[seq, live // block], live % block] = True
    k = make_cache(t, is_live, heads, d, 0.031, token_scales)
    v = make_cache(t, is_live, heads, d, 0.047, token_scales)

    q_scale = np.array([0.023 * gain], f32) if q_type is None else None
    gains = gain * t.rng.uniform(0.25, 1, (seqs * queries, heads * group, 1))
    gains[-1, -1] = 0 if rows > 1 else 1
    shape = (seqs * queries, heads * group, d)
    q = t.normal(shape, q_type or t.fp8, gains if q_scale is None else gains / q_scale)
    sink = t.normal(heads * group, f32, 2) + np.float32(3) if sinks else None

    def by_row(x: Array) -> Array:
        split = x.reshape(seqs, queries, heads, group, d)
        return split.swapaxes(1, 2).reshape(seqs, heads, rows, d)

    def by_query(x: list[Array]) -> Array:
        return np.reshape(x, (seqs, heads, queries, group, d)).swapaxes(1, 2).reshape(shape)

    whole, early, partial = [], [], []
    sink_rows = -np.inf if sink is None else np.tile(wide(sink).reshape(heads, group), queries)
    for seq, (live, seen) in enumerate(zip(tokens, by_row(as_seen(t, q, q_scale)), strict=True)):
        place = table[seq, live // block], live % block
        logits, values = seen @ k.values(*place).transpose(1, 2, 0) * d**-0.5, v.values(*place)
        distance = (lengths[seq] - queries + np.arange(rows) // group)[:, None] - live
        logits[:, (distance < 0) | ((distance > window) & (window >= 0))] = -np.inf
        tile = live // TILE
        whole.append(softmax(logits, values, sink_rows))
        early.append(softmax(logits[..., :-16], values[:-16], sink_rows)[0])
        part = (tile - tile[:1]) // max(-(-len(set(tile)) // splits), 1) if splits else tile
        partial += [softmax(logits[..., part == p], values[part == p]) for p in range(count)]

    o, parts = t.output(shape, dtype), t.output((seqs, heads, count, rows, d), bf16)
    maxima, sums = t.output(parts.shape[:-1], f32), t.output(parts.shape[:-1], f32)
    k_cache = in_runs(k.codes, 3)
    v_cache = in_runs(v.codes, 1) if transposed else v.codes.transpose(0, 2, 3, 1).copy()
    parameters: dict[str, Any] = {
        "T": dtype, "Q_TYPE": q.dtype, "D": d, "KV_HEADS": heads, "GROUP": group,
        "QUERIES": queries, "BLOCK_SIZE": block, "FIXED_SPLITS": splits > 0, "WINDOW": window,
        "TRANSPOSED_V": transposed, "TOKEN_SCALES": token_scales, "SINKS": sinks,
    }  # fmt: skip
    kernel = t.compile(**parameters)
    inputs = q, k_cache, v_cache, table, np.array(lengths, i32), q_scale, k.scales, v.scales, sink
    kernel(o, parts, maxima, sums, *inputs, d**-0.5)
    if far:
        # Called directly, since a trial would copy these caches, which are mostly untouched pages.
        skipped, far_o = 2**32 // k_cache[0].nbytes + 1, np.zeros_like(o)
        source = Path(__file__).with_suffix(".mlir")
        fly.compile(source, target=t.target, device=fly.Device.simulator(t.target), **parameters)(
            far_o, parts.copy(), maxima.copy(), sums.copy(), q, after_zeros(k_cache, skipped),
            after_zeros(v_cache, skipped), table + skipped, *inputs[4:], d**-0.5,
        )  # fmt: skip
        t.expect(o, far_o)

    part, part_size, top, total = (
        np.reshape(x, (seqs, count, *x[0].shape)).swapaxes(1, 2) for x in zip(*partial, strict=True)
    )
    t.expect(maxima, top, 1e-4 * np.maximum(1, abs(top)))
    t.expect(sums, total, 1e-3 * total)
    t.expect(parts, part, 0.07 * part_size, row_l2=0.06)
    reference, size = by_query([x[0] for x in whole]), by_query([x[1] for x in whole])
    t.expect(o, reference, 0.07 * size, row_l2=0.06, without_last_tile=by_query(early))

    # A run of V has 16 tokens, so the ends of a span are rounded outwards.
    k_bytes = sum(map(len, tokens)) * heads * d
    v_bytes = sum(16 * len(set(live // 16)) for live in tokens) * heads * d
    kernel.limit_array(k_cache, global_bytes_read=exactly(k_bytes), narrow_bytes_read=0)
    kernel.limit_array(v_cache, global_bytes_read=exactly(v_bytes), narrow_bytes_read=0)
    kernel.limit_array(q, narrow_bytes_read=0)
    if set(lengths) == {4096}:
        # The reducer's reads count too with fixed splits. With a part for each 256 tokens, the
        # parts themselves are rows / 256 of the cache's bytes.
        cache_bytes = (k_bytes + v_bytes) // d * (d + 4 * token_scales)
        kernel.limit_traffic(*(x for x in inputs if x is not None), least=cache_bytes)
        if splits:
            kernel.limit(global_bytes_read=1.05 * cache_bytes)

    # Each of 256 threads converts its own share of a step's P, two at a time, and 16 elements of Q.
    bands = -(-rows // 16)
    step = 128 if t.target == "gfx1201" and bands * d > 128 else 256
    kernel.limit_assembly("v_cvt_pk_fp8_f32", bands * (step // 32 + 8 * (q_type is not None)))
    matrix = "v_mfma_f32_16x16x32_fp8_fp8" if t.target in CDNA else "v_wmma_f32_16x16x16_fp8_fp8"
    kernel.limit_assembly(matrix, exactly(bands * d * step // 1024))
    kernel.limit(lds_bytes=8191)


def after_zeros(cache: Array, blocks: int) -> Array:
    longer = np.zeros((blocks + len(cache), *cache.shape[1:]), cache.dtype)
    longer[blocks:] = cache
    return longer


task = Task().only(*CDNA, "gfx1201", because="it needs a 16x16 fp8 instruction with 8 bytes a lane")
task.case(decode).named("edges")
task.case(decode, lengths=(4096,), heads=1, splits=4, q_type=bf16, gain=4).named("4096 in 4 splits")
task.case(
    decode, lengths=(2, 300, 790), group=7, queries=3, block=64, window=277, q_type=f16, dtype=f16,
    transposed=True, token_scales=True, sinks=True, splits=2,
).named("3 queries, window, token scales")  # fmt: skip
task.case(decode, lengths=(1, 530), group=1, d=256, block=64).named("one head of 256")
task.case(decode, lengths=(16,), d=64).refused("D must be 128 or 256")
task.case(decode, lengths=(16,), group=17).refused("GROUP must be from 1 to 16")

FULL: dict[str, dict[str, Any]] = {
    "edges, sharp": {"gain": 4},
    "edges in 3 splits": {"splits": 3, "group": 4, "q_type": bf16, "sinks": True},
    "edges, own token only": {"window": 0, "group": 8, "token_scales": True},
    "4096": {"lengths": (4096,) * 4},
    "4096, bf16": {"lengths": (4096,), "q_type": bf16, "block": 64, "transposed": True},
    "4096, token scales": {"lengths": (4096,), "token_scales": True, "block": 64},
    "4096, 64 rows": {"lengths": (4096,), "queries": 4, "q_type": bf16, "gain": 4},
    "32 rows of 256": {"d": 256, "queries": 2, "q_type": f16, "token_scales": True, "splits": 2},
    "48 rows of 256": {"d": 256, "queries": 3, "window": 100, "lengths": (700, 2)},
    "64 rows of 128": {"queries": 4, "token_scales": True, "window": 300, "lengths": (700, 2)},
    "64 rows of 256": {
        "d": 256, "queries": 4, "q_type": bf16, "token_scales": True, "window": 300, "splits": 2,
    },
    "52 rows of 256": {
        "d": 256, "queries": 4, "group": 13, "heads": 3, "q_type": bf16, "token_scales": True,
        "window": 300, "block": 64, "lengths": (700, 2),
    },
    "past 4 GiB": {"lengths": (300, 17), "far": True},
    "blocks of 1024": {"lengths": (8192, 1027), "block": 1024, "transposed": True, "splits": 8},
}  # fmt: skip
for name, options in FULL.items():
    task.case(decode, **options).named(name).full()
task.case(decode, lengths=(4096,) * 32, heads=8, group=8, splits=4, q_type=bf16).named(
    "32 of 4096"
).timed()
