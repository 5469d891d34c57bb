"""One token of the gated delta rule, or of lightning attention."""

import numpy as np
from chunked import exp
from gate_reference import log_decay, strength
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import Array, Kernel, Task, Trial, bf16, f16, f32, i32, roundoff, wide

SCALE = 0.09375
# Of a sum over a row, which is at most 35 additions deep, and of the factors of its terms.
ROW_ERROR = 40 * roundoff(f32)


def slots_for(t: Trial, tokens: int) -> Array:
    slots = t.distinct(tokens, i32, tokens + 2)
    slots[1::5] = -1
    return slots


def expect_step(
    t: Trial, kernel: Kernel, o: Array, pool: Array, slots: Array, state: Sums, q: Array
) -> None:
    """`pool` and `state` are (slot or token, head, v, k)."""
    used = slots >= 0
    t.expect(pool, state.value[used], state.bound(pool.dtype)[used], at=slots[used])
    query = SCALE * q[:, :, None] * used[:, None, None, None]
    product = Sums.of(state.value, query, state.error + ROW_ERROR * abs(state.value))
    product.expect(t, o[..., None])
    kernel.limit_traffic(pool, least=2 * pool[slots[used]].nbytes, narrow=0)


def delta(
    t: Trial,
    tokens: int,
    heads: tuple[int, int],
    k: int = 128,
    v: int = 128,
    state_type: DTypeLike = bf16,
    l2_norm: bool = True,
) -> None:
    key_heads, h = heads
    mixed = t.normal((tokens, 2 * key_heads * k + h * v), bf16)
    parts = np.split(mixed, [key_heads * k, 2 * key_heads * k], axis=1)
    q, keys, values = (x.reshape(tokens, -1, d) for x, d in zip(parts, (k, k, v), strict=True))
    # The norm's epsilon matters here.
    q[0] *= 2.0**-13
    a, b = t.normal((tokens, h), bf16), t.normal((tokens, h), bf16)
    a_log, dt_bias = t.normal(h, bf16), t.normal(h, bf16)
    pool, slots = t.normal((tokens + 2, h, v, k), state_type), slots_for(t, tokens)
    before, o = wide(pool[slots]), t.output(values.shape, bf16)
    kernel = t.compile(
        HEADS=h, KEY_HEADS=key_heads, K=k, V=v, STATE=state_type, L2_NORM=l2_norm, WEIGHTS=bf16
    )
    kernel(o, pool, q, keys, values, slots, a, b, a_log, dt_bias, SCALE)

    def per_head(x: Array) -> Array:
        norm = np.sqrt((wide(x) ** 2).sum(axis=2, keepdims=True) + 1e-6) if l2_norm else 1
        return wide(wide(x) / norm).repeat(h // key_heads, axis=1)

    g, g_error = (x[..., None, None] for x in log_decay(a, a_log, dt_bias))
    beta, beta_error = (x[..., None, None] for x in strength(b))
    kept, kept_error = exp(g)
    decayed, error = kept * before, (kept_error + kept * g_error) * abs(before)
    key = per_head(keys)[:, :, None]
    miss = Sums.of(-decayed, key, error + ROW_ERROR * abs(decayed)).plus(values[..., None])
    gain = Sums(beta * key, (beta_error + ROW_ERROR * beta) * abs(key), beta * key)
    state = miss.times(gain).plus(decayed)
    expect_step(
        t, kernel, o, pool, slots, Sums(state.value, state.error + error, state.early), per_head(q)
    )


def lightning(
    t: Trial, tokens: int, heads: int, k: int = 128, v: int = 128, dtype: DTypeLike = bf16
) -> None:
    q, keys, values = (t.normal((tokens, heads, d), dtype) for d in (k, k, v))
    slopes = t.uniform(heads, f32, 0, 1)
    pool, slots = t.normal((tokens + 2, heads, k, v), f32), slots_for(t, tokens)
    before, o = wide(pool[slots]).swapaxes(2, 3), t.output(values.shape, dtype)
    kernel = t.compile(RULE="lightning", T=dtype, HEADS=heads, K=k, V=v)
    kernel(o, pool, q, keys, values, slots, slopes, SCALE)

    kept, kept_error = exp(-wide(slopes)[:, None, None])
    outer = wide(values)[..., None] * wide(keys)[:, :, None]
    state = Sums(outer, kept_error * abs(before) + roundoff(f32) * abs(outer), outer).plus(
        kept * before
    )
    expect_step(t, kernel, o, pool.swapaxes(2, 3), slots, state, wide(q))


task = Task()
task.case(delta, 3, (2, 4), v=64).covers("s/gdn_fused_recurrent_decode")
task.case(lightning, 3, 3, k=64, v=96).covers("s/lightning_attn")
task.case(lightning, 1, 1, k=80).refused("K must be a multiple of 128 bytes of state")
task.case(delta, 8, (8, 16)).covers("s/gdn_fused_recurrent_decode").full()
task.case(delta, 3, (3, 3), k=96, v=48, state_type=f32, l2_norm=False).full()
task.case(lightning, 4, 32).covers("s/lightning_attn").full()
task.case(lightning, 2, 5, k=96, v=96, dtype=f16).covers("s/lightning_attn").full()
task.case(lightning, 3, 4, dtype=f32).covers("s/lightning_attn").full()
# Four tokens in five have a state, which is read and written.
task.case(delta, 200, (16, 32)).timed(traffic=2 * 160 * 32 * 128**2 * 2)
