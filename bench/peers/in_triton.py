"""The four kernels in Triton, with the tiles and matrix instructions of Fly's."""

import triton
import triton.language as tl


@triton.jit
def gemm(
    c: tl.tensor,
    a: tl.tensor,
    b: tl.tensor,
    m: tl.tensor,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    TILE: tl.constexpr = 256
    DEPTH: tl.constexpr = 64
    tl.assume(m > 0)
    # Each of the 8 dies gets consecutive tiles, which are numbered down bands of four rows.
    down, across = tl.cdiv(m, TILE), N // TILE
    block, blocks = tl.program_id(0), down * across
    index = block % 8 * (blocks // 8) + min(block % 8, blocks % 8) + block // 8
    top, within = index // (4 * across) * 4, index % (4 * across)
    height = min(down - top, 4)
    i, j = top + within % height, within // height
    tl.assume(i >= 0)
    tl.assume(j >= 0)

    rows, columns = i * TILE + tl.arange(0, TILE), j * TILE + tl.arange(0, TILE)
    depths = tl.arange(0, DEPTH)
    # Rows past the end repeat the last, so the loop needs no mask.
    a_offsets = tl.minimum(rows, m - 1)[:, None] * K + depths[None, :]
    b_offsets = columns[None, :] * K + depths[:, None]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(K // DEPTH):
        sums = tl.dot(tl.load(a + a_offsets), tl.load(b + b_offsets), sums)
        a += DEPTH
        b += DEPTH
    tl.store(c + rows[:, None] * N + columns[None, :], sums.to(tl.bfloat16), rows[:, None] < m)


@triton.jit
def rounded(weights: tl.tensor, BY_BITS: tl.constexpr) -> tl.tensor:
    """gfx942 has no instruction for this, and Fly's kernel rounds there by one addition."""
    if BY_BITS:
        raised = (weights.to(tl.int32, bitcast=True) + 0x8000).to(tl.float32, bitcast=True)
        return raised.to(tl.bfloat16, fp_downcast_rounding="rtz")
    else:
        return weights.to(tl.bfloat16)


@triton.jit
def attention(
    o: tl.tensor,
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    queries: tl.tensor,
    length: tl.tensor,
    heads: tl.tensor,
    kv_heads: tl.tensor,
    D: tl.constexpr,
    KEYS: tl.constexpr,
    UNIT: tl.constexpr,
    BY_BITS: tl.constexpr,
) -> None:
    QUERIES: tl.constexpr = 256
    tl.assume(queries > 0)
    tl.assume(length > 0)
    tl.assume(heads > 0)
    tl.assume(kv_heads > 0)
    block, batch = tl.program_id(0), tl.program_id(2)
    kv_head = block % kv_heads
    head = kv_head * (heads // kv_heads) + block // kv_heads
    rows = tl.program_id(1) * QUERIES + tl.arange(0, QUERIES)
    keys, columns = tl.arange(0, KEYS), tl.arange(0, D)
    first = (batch * queries * heads + head) * D
    offsets = rows[:, None] * (heads * D) + columns[None, :]
    query = tl.load(q + first + offsets, rows[:, None] < queries)
    pitch = kv_heads * D
    k += (batch * length * kv_heads + kv_head) * D
    v += (batch * length * kv_heads + kv_head) * D
    k_offsets = keys[None, :] * pitch + columns[:, None]
    v_offsets = keys[:, None] * pitch + columns[None, :]

    # The last tile comes first, as it alone needs masks.
    whole = (length - 1) // KEYS
    exists, last = whole * KEYS + keys < length, whole * KEYS * pitch
    scores = tl.dot(query, tl.load(k + last + k_offsets, exists[None, :], 0.0))
    scores = tl.where(exists[None, :], scores, -float("inf"))
    base = tl.max(scores, 1) * UNIT
    weights = tl.exp2(scores * UNIT - base[:, None])
    total = tl.sum(weights, 1)
    output = tl.dot(rounded(weights, BY_BITS), tl.load(v + last + v_offsets, exists[:, None], 0.0))
    for _ in range(whole):
        scores = tl.dot(query, tl.load(k + k_offsets))
        new_base = tl.maximum(base, tl.max(scores, 1) * UNIT)
        weights, shrink = tl.exp2(scores * UNIT - new_base[:, None]), tl.exp2(base - new_base)
        base, total = new_base, total * shrink + tl.sum(weights, 1)
        output = tl.dot(rounded(weights, BY_BITS), tl.load(v + v_offsets), output * shrink[:, None])
        k += KEYS * pitch
        v += KEYS * pitch
    output *= (1 / total)[:, None]
    tl.store(o + first + offsets, output.to(tl.bfloat16), rows[:, None] < queries)


@triton.jit
def rotate(
    y: tl.tensor,
    x: tl.tensor,
    cos: tl.tensor,
    sin: tl.tensor,
    position: tl.tensor,
    exists: tl.tensor,
    HALF: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    entries = position * HALF + tl.arange(0, HALF)[None, :]
    c, s = tl.load(cos + entries).to(tl.float32), tl.load(sin + entries).to(tl.float32)
    low, high = tl.load(x, exists).to(tl.float32), tl.load(x + HALF, exists).to(tl.float32)
    low, high = (low * c - high * s).to(tl.bfloat16), (high * c + low * s).to(tl.bfloat16)
    tl.store(y, low, exists)
    tl.store(y + HALF, high, exists)
    return low, high


@triton.jit
def rope(
    q_out: tl.tensor,
    k_out: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    cos: tl.tensor,
    sin: tl.tensor,
    positions: tl.tensor,
    slots: tl.tensor,
    tokens: tl.tensor,
    q_out_pitch: tl.tensor,
    k_out_pitch: tl.tensor,
    q_pitch: tl.tensor,
    k_pitch: tl.tensor,
    v_pitch: tl.tensor,
    Q_HEADS: tl.constexpr,
    KV_HEADS: tl.constexpr,
    D: tl.constexpr,
) -> None:
    """A program takes 32 heads, the first ones of K and V. Pitches count runs of eight elements."""
    HEADS: tl.constexpr = 32
    HALF: tl.constexpr = D // 2
    block, kv_blocks = tl.program_id(0), tl.cdiv(tokens * KV_HEADS, HEADS)
    heads, pairs = tl.arange(0, HEADS)[:, None], tl.arange(0, HALF)[None, :]
    if block >= kv_blocks:
        tl.static_assert(Q_HEADS == HEADS)
        only = block - kv_blocks
        y, x = q_out + only * q_out_pitch * 8, q + only * q_pitch * 8
        places = heads * D + pairs
        rotate(y + places, x + places, cos, sin, tl.load(positions + only), None, HALF)
    else:
        token = (block * HEADS + heads) // KV_HEADS
        column, exists = heads % KV_HEADS * D + pairs, token < tokens
        slot, position = tl.load(slots + token, exists, -1), tl.load(positions + token, exists, 0)
        value = v + token * v_pitch * 8 + column
        value_low, value_high = tl.load(value, exists), tl.load(value + HALF, exists)
        key_out, key = k_out + token * k_out_pitch * 8 + column, k + token * k_pitch * 8 + column
        low, high = rotate(key_out, key, cos, sin, position, exists, HALF)
        cached = slot * (KV_HEADS * D) + column
        tl.store(keys + cached, low, slot >= 0)
        tl.store(keys + cached + HALF, high, slot >= 0)
        tl.store(values + cached, value_low, slot >= 0)
        tl.store(values + cached + HALF, value_high, slot >= 0)


@triton.jit
def rmsnorm(y: tl.tensor, x: tl.tensor, w: tl.tensor, eps: tl.tensor, ROW: tl.constexpr) -> None:
    first, columns = tl.program_id(0) * ROW, tl.arange(0, ROW)
    values = tl.load(x + first + columns).to(tl.float32)
    weights = tl.load(w + columns).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) * (1 / ROW) + eps)
    tl.store(y + first + columns, (values * scale * weights).to(tl.bfloat16))
