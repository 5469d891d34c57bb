"""The memory-bound kernels in Triton, with the arguments of Fly's and the settings to try."""

from collections.abc import Callable
from functools import partial

import triton
import triton.language as tl
from torch import Tensor

Launches = dict[str, Callable[[], object]]


@triton.jit
def _tile(m: tl.tensor, N: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr) -> tl.tensor:
    """This program's rows and columns, and which of its elements exist."""
    ACROSS: tl.constexpr = (N + WIDTH - 1) // WIDTH
    rows = (tl.program_id(0) // ACROSS).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) % ACROSS * WIDTH + tl.arange(0, WIDTH)[None, :]
    return rows, columns, (rows < m) & (columns < N)


@triton.jit
def rmsnorm(
    y: tl.tensor, x: tl.tensor, w: tl.tensor, eps: tl.tensor,
    m: tl.tensor, N: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    rows, columns, exists = _tile(m, N, ROWS, WIDTH)
    values = tl.load(x + rows * N + columns, exists, 0).to(tl.float32)
    weights = tl.load(w + columns, columns < N).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values, 1, keep_dims=True) / N + eps)
    tl.store(y + rows * N + columns, values * scale * weights, exists)


@triton.jit
def softmax(
    y: tl.tensor, x: tl.tensor,
    m: tl.tensor, N: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    rows, columns, exists = _tile(m, N, ROWS, WIDTH)
    values = tl.load(x + rows * N + columns, exists, -float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, 1, keep_dims=True))
    tl.store(y + rows * N + columns, powers * (1 / tl.sum(powers, 1, keep_dims=True)), exists)


@triton.jit
def silu_mul(
    y: tl.tensor, x: tl.tensor,
    m: tl.tensor, N: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    rows, columns, exists = _tile(m, N, ROWS, WIDTH)
    gate = tl.load(x + rows * 2 * N + columns, exists).to(tl.float32)
    up = tl.load(x + rows * 2 * N + N + columns, exists).to(tl.float32)
    tl.store(y + rows * N + columns, gate * tl.sigmoid(gate) * up, exists)


@triton.jit
def quant(
    q: tl.tensor, scales: tl.tensor, x: tl.tensor,
    m: tl.tensor, N: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    rows, columns, exists = _tile(m, N, ROWS, WIDTH)
    values = tl.load(x + rows * N + columns, exists, 0).to(tl.float32)
    largest = tl.max(tl.abs(values), 1, keep_dims=True)
    scale = tl.where(largest == 0, 1.0, largest * (1 / 448))
    tl.store(q + rows * N + columns, (values * (1 / scale)).to(tl.float8e4nv), exists)
    tl.store(scales + rows, scale, rows < m)


def row_launches(kernel: triton.JITFunction, m: int, n: int, *arguments: object) -> Launches:
    """A program takes whole rows, unless the kernel reduces nothing."""
    whole = triton.next_power_of_2(n)
    tiles = [(1, whole), (2, whole)] if kernel is not silu_mul else [(1, 1024), (1, 4096)]
    if whole < 1024:
        tiles = [(1024 // whole, whole), (4096 // whole, whole)]
    return {
        f"{rows}x{width}, {warps} warps": partial(
            kernel[(triton.cdiv(m, rows) * triton.cdiv(n, width),)],
            *arguments, m, n, rows, width, num_warps=warps,
        )
        for rows, width in tiles
        for warps in (2, 4, 8, 16, 32)
        if 4 <= rows * width // (32 * warps) <= 64 or warps == 16
    }  # fmt: skip


@triton.jit
def _rotated(at: tl.tensor, cos: tl.tensor, sin: tl.tensor, D: tl.constexpr) -> tl.tensor:
    left, right = tl.load(at).to(tl.float32), tl.load(at + D // 2).to(tl.float32)
    return left * cos - right * sin, right * cos + left * sin


@triton.jit
def rope(
    q_out: tl.tensor, k_out: tl.tensor, k_cache: tl.tensor, v_cache: tl.tensor,
    q: tl.tensor, k: tl.tensor, v: tl.tensor, cosines: tl.tensor, sines: tl.tensor,
    positions: tl.tensor, slots: tl.tensor,
    Q_HEADS: tl.constexpr, KV_HEADS: tl.constexpr, D: tl.constexpr, PARTS: tl.constexpr,
) -> None:  # fmt: skip
    """A program takes one of the PARTS of a token's heads."""
    token, part = (tl.program_id(0) // PARTS).to(tl.int64), tl.program_id(0) % PARTS
    pairs = tl.arange(0, D // 2)[None, :]
    angles, slot = tl.load(positions + token) * (D // 2) + pairs, tl.load(slots + token)
    cos, sin = tl.load(cosines + angles).to(tl.float32), tl.load(sines + angles).to(tl.float32)
    q_heads = part * (Q_HEADS // PARTS) + tl.arange(0, Q_HEADS // PARTS)[:, None]
    kv_heads = part * (KV_HEADS // PARTS) + tl.arange(0, KV_HEADS // PARTS)[:, None]
    in_q, in_k = (token * Q_HEADS + q_heads) * D + pairs, (token * KV_HEADS + kv_heads) * D + pairs
    in_cache = (slot.to(tl.int64) * KV_HEADS + kv_heads) * D + pairs

    v_left, v_right = tl.load(v + in_k), tl.load(v + in_k + D // 2)
    q_left, q_right = _rotated(q + in_q, cos, sin, D)
    k_left, k_right = _rotated(k + in_k, cos, sin, D)
    tl.store(q_out + in_q, q_left)
    tl.store(q_out + in_q + D // 2, q_right)
    tl.store(k_out + in_k, k_left)
    tl.store(k_out + in_k + D // 2, k_right)
    if slot >= 0:
        tl.store(k_cache + in_cache, k_left)
        tl.store(k_cache + in_cache + D // 2, k_right)
        tl.store(v_cache + in_cache, v_left)
        tl.store(v_cache + in_cache + D // 2, v_right)


def rope_launches(size: tuple[int, ...], *arguments: Tensor) -> Launches:
    tokens, q_heads, kv_heads, d = size
    return {
        f"1/{parts} token, {warps} warps": partial(
            rope[(tokens * parts,)], *arguments, q_heads, kv_heads, d, parts, num_warps=warps
        )
        for parts, warps in ((1, 1), (1, 2), (1, 4), (1, 8), (2, 1), (2, 2), (2, 4), (4, 1))
        if kv_heads % parts == 0
    }
