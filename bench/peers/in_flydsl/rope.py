"""RoPE of Q and K, fused with the write of K and V to a paged cache, as kernels/rope has it."""

import flydsl.compiler as flyc
import flydsl.expr as fx

from peers.in_flydsl.common import BF16, F32, Value, view
from peers.problems import KV_HEADS, Q_HEADS, D

THREADS, LANES = 256, D // 16


def place(block: Value, heads: int) -> tuple[Value, Value, Value]:
    """The token, the column among its heads, and the column in the tables."""
    thread = fx.Uint32(block * THREADS + fx.thread_idx.x)
    pair = fx.Int32(thread % LANES) * 8
    return fx.Int32(thread // (LANES * heads)), fx.Int32(thread // LANES % heads) * D + pair, pair


def load(pointer: Value) -> Value:
    return view(pointer, 8, 1).load()


def store(pointer: Value, share: list[Value]) -> None:
    for which, run in enumerate(share):
        view(pointer + which * (D // 2), 8, 1).store(run)


def rotated(x: Value, cos: Value, sin: Value, entry: Value) -> list[Value]:
    low, high, c, s = (load(each).to(F32) for each in (x, x + D // 2, cos + entry, sin + entry))
    with fx.fastmath(fx.FastMathFlags.contract):
        return [(low * c - high * s).to(BF16), (high * c + low * s).to(BF16)]


def blocks(tokens: Value, heads: int) -> Value:
    return (tokens * (heads * LANES) + (THREADS - 1)) >> 8


def program(chip: str) -> Value:
    @flyc.kernel
    def rope(
        q_out: fx.Pointer,
        k_out: fx.Pointer,
        keys: fx.Pointer,
        values: fx.Pointer,
        q: fx.Pointer,
        k: fx.Pointer,
        v: fx.Pointer,
        cos: fx.Pointer,
        sin: fx.Pointer,
        positions: fx.Pointer,
        slots: fx.Pointer,
        tokens: fx.Int32,
        q_out_pitch: fx.Int32,
        k_out_pitch: fx.Int32,
        q_pitch: fx.Int32,
        k_pitch: fx.Int32,
        v_pitch: fx.Int32,
    ) -> None:
        """The pitches count runs of eight elements."""
        if fx.block_idx.x >= blocks(tokens, KV_HEADS):
            token, column, pair = place(fx.block_idx.x - blocks(tokens, KV_HEADS), Q_HEADS)
            if token < tokens:
                entry = positions[token] * (D // 2) + pair
                query = rotated(q + (token * q_pitch * 8 + column), cos, sin, entry)
                store(q_out + (token * q_out_pitch * 8 + column), query)
        else:
            token, column, pair = place(fx.block_idx.x, KV_HEADS)
            if token < tokens:
                slot, entry = slots[token], positions[token] * (D // 2) + pair
                mine = v + (token * v_pitch * 8 + column)
                value = [load(mine), load(mine + D // 2)]
                key = rotated(k + (token * k_pitch * 8 + column), cos, sin, entry)
                store(k_out + (token * k_out_pitch * 8 + column), key)
                if slot >= 0:
                    cached = fx.Int64(slot) * (KV_HEADS * D) + column
                    store(keys + cached, key)
                    store(values + cached, value)

    @flyc.jit
    def launch(
        q_out: fx.Pointer,
        k_out: fx.Pointer,
        keys: fx.Pointer,
        values: fx.Pointer,
        q: fx.Pointer,
        k: fx.Pointer,
        v: fx.Pointer,
        cos: fx.Pointer,
        sin: fx.Pointer,
        positions: fx.Pointer,
        slots: fx.Pointer,
        tokens: fx.Int32,
        q_out_pitch: fx.Int32,
        k_out_pitch: fx.Int32,
        q_pitch: fx.Int32,
        k_pitch: fx.Int32,
        v_pitch: fx.Int32,
    ) -> None:
        pointers = q_out, k_out, keys, values, q, k, v, cos, sin, positions, slots
        pitches = q_out_pitch, k_out_pitch, q_pitch, k_pitch, v_pitch
        grid = blocks(tokens, KV_HEADS) + blocks(tokens, Q_HEADS), 1, 1
        rope(*pointers, tokens, *pitches).launch(grid=grid, block=(THREADS, 1, 1))

    return launch
