"""The four jobs that each compiler is given: their inputs, their launches and NumPy's results."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, TypeAlias

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

CHIPS = ("gfx942", "gfx950")
# The default parameters of Fly's kernels.
GEMM_N = GEMM_K = ROW = 4096
D, Q_HEADS, KV_HEADS, CACHE_BLOCK = 128, 32, 8, 16
ROUNDOFF = 2.0**-8


@dataclass
class Problem:
    """A peer's kernel takes the arrays, then the numbers. Fly's entry needs no sizes."""

    arrays: dict[str, Array]
    numbers: dict[str, int | float]
    grid: tuple[int, ...]
    # For each output, the f64 result and the error allowed besides that of rounding it.
    expected: dict[str, tuple[Array, Array | float]]

    def wrong_elements(self, name: str, result: Array) -> int:
        exact, slack = self.expected[name]
        return int(np.sum(~(abs(wide(result) - exact) <= ROUNDOFF * abs(exact) + slack)))


def wide(values: Array) -> Array:
    return values.astype(np.float64)


def normal(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(bfloat16)


def unwritten(*shape: int) -> Array:
    return np.full(shape, 1000, bfloat16)


def gemm(is_ragged: bool) -> Problem:
    m = 131 if is_ragged else 256
    a, b = normal(1, m, GEMM_K), normal(2, GEMM_N, GEMM_K)
    product = wide(a) @ wide(b).T, 2.0**-20 * abs(wide(a)) @ abs(wide(b)).T
    arrays = {"c": unwritten(m, GEMM_N), "a": a, "b": b}
    return Problem(arrays, {"m": m}, (GEMM_N // 256,), {"c": product})


def attention(is_ragged: bool) -> Problem:
    batch, heads, kv_heads = 2, 4, 2
    queries, length = (300, 211) if is_ragged else (256, 1024)
    q = normal(1, batch, queries, heads, D)
    k, v = normal(2, 2, batch, length, kv_heads, D)
    if is_ragged:
        # Large scores near both ends, so that the output is rescaled in either order of tiles.
        k[:, [5, 190]] *= bfloat16(8)
    keys, values = (wide(x).repeat(heads // kv_heads, 2).swapaxes(1, 2) for x in (k, v))
    weights = np.exp(wide(q).swapaxes(1, 2) @ keys.swapaxes(2, 3) / sqrt(D))
    weights /= weights.sum(3, keepdims=True)
    output, size = ((weights @ x).swapaxes(1, 2) for x in (values, abs(values)))
    return Problem(
        {"o": unwritten(*q.shape), "q": q, "k": k, "v": v},
        {"queries": queries, "length": length, "heads": heads, "kv_heads": kv_heads},
        (heads, ceil(queries / 256), batch),
        {"o": (output, 2 * ROUNDOFF * size)},
    )


def rope(is_ragged: bool) -> Problem:
    tokens, blocks, random = 37 if is_ragged else 64, 5, np.random.default_rng(1)
    q, (k, v) = normal(1, tokens, Q_HEADS, D), normal(2, 2, tokens, KV_HEADS, D)
    cos, sin = normal(3, 2, 100, D // 2)
    positions = random.integers(0, 100, tokens, np.int32)
    slots = random.permutation(blocks * CACHE_BLOCK)[:tokens].astype(np.int32)
    if is_ragged:
        slots[::5] = -7
    cache = unwritten(blocks, CACHE_BLOCK, KV_HEADS, D)

    def rotated(x: Array) -> Array:
        (low, high), c, s = np.split(wide(x), 2, 2), cos[positions, None], sin[positions, None]
        return np.concatenate([low * c - high * s, high * c + low * s], 2)

    def cached(x: Array) -> Array:
        result = wide(cache)
        result.reshape(-1, KV_HEADS, D)[slots[slots >= 0]] = x[slots >= 0]
        return result

    results = {
        "q_out": rotated(q),
        "k_out": rotated(k),
        "keys": cached(rotated(k)),
        "values": cached(v),
    }
    arrays = {name: unwritten(*result.shape) for name, result in results.items()}
    arrays |= {
        "q": q,
        "k": k,
        "v": v,
        "cos": cos,
        "sin": sin,
        "positions": positions,
        "slots": slots,
    }
    pitches = {
        f"{name}_pitch": arrays[name][0].size // 8 for name in ("q_out", "k_out", "q", "k", "v")
    }
    grid = ceil(tokens * KV_HEADS / 32) + tokens
    expected: dict[str, tuple[Array, Array | float]] = {
        name: (result, 1e-5) for name, result in results.items()
    }
    return Problem(arrays, {"tokens": tokens, **pitches}, (grid,), expected)


def rmsnorm(is_ragged: bool) -> Problem:
    rows, eps = 3 if is_ragged else 64, 0.25
    x, w = normal(1, rows, ROW), normal(2, ROW)
    y = wide(x) * wide(w) / np.sqrt(np.mean(wide(x) ** 2, 1, keepdims=True) + eps)
    arrays = {"y": unwritten(rows, ROW), "x": x, "w": w}
    return Problem(arrays, {"eps": eps}, (rows,), {"y": (y, 1e-5)})


@dataclass
class Job:
    title: str
    source: str  # in Fly's library
    threads: int
    problem: Callable[[bool], Problem]


JOBS = {
    "gemm": Job("GEMM", "kernels/gemm/tuned_gemm.mlir", 512, gemm),
    "attention": Job("Attention", "kernels/attention/flex/flex.mlir", 512, attention),
    "rope": Job("RoPE", "kernels/rope/rope_cache.mlir", 256, rope),
    "rmsnorm": Job("RMSNorm", "kernels/norm/rmsnorm.mlir", 256, rmsnorm),
}
