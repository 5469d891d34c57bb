"""RMS norm of each head, then GPT-J rotation of its trailing slice."""

import numpy as np
from rotary import configured, rotated_part, rotation

from fly.task import Array, Task, Trial, bf16, f32, i64, roundoff, wide

EPS, MAX_POSITION, ROTARY_DIM = 1e-6, 1024, 64


def qk_norm_rope(t: Trial, tokens: int, heads: int, d: int = 512) -> None:
    # In the quietest heads, the mean square is near EPS.
    q = t.normal((tokens, heads, d), bf16, 10 ** t.rng.uniform(-3, 0, (tokens, heads, 1)))
    kv = t.padded(t.normal((tokens, d), bf16, 0.002), (tokens, d + 1536))
    weight = t.normal(d, bf16)
    cos, sin = (t.normal((MAX_POSITION, ROTARY_DIM // 2), bf16) for _ in range(2))
    positions = t.integers(tokens, i64, 0, MAX_POSITION - 1)
    q_out, kv_out = t.output(q.shape, bf16), t.output(kv.shape, bf16)
    kernel = t.compile(Q_HEADS=heads, D=d)
    kernel(q_out, kv_out, q, kv, weight, cos, sin, positions, EPS)

    def expected(x: Array, w: Array | float, summed: int) -> tuple[Array, Array]:
        squares = (wide(x[..., :summed]) ** 2).sum(axis=-1, keepdims=True)
        normed = w * wide(x) / np.sqrt(squares / d + EPS)
        part = rotated_part(d, ROTARY_DIM, trailing=True)
        return rotation(normed, cos[positions, None], sin[positions, None], "gptj", part)

    for y, x, w in ((q_out, q, 1.0), (kv_out[:, None], kv[:, None], wide(weight))):
        reference, terms = expected(x, w, d)
        # The sum is 21 additions deep, and the root halves its error.
        bound = roundoff(bf16) * abs(reference) + 20 * roundoff(f32) * np.maximum(
            terms, abs(reference)
        )
        t.expect(y, reference, bound, without_last_tile=expected(x, w, d - 16)[0])
    kernel.limit_traffic(q, kv, q_out, kv_out, narrow=0)


task = Task().also("sm_90")
task.case(qk_norm_rope, tokens=5, heads=3).covers("t/qk_norm_rope_quant")
task.case(configured, D=2048).refused("a head must fit in one wave")
task.case(qk_norm_rope, tokens=19, heads=5, d=192)
task.case(qk_norm_rope, tokens=1, heads=16).covers("t/qk_norm_rope_quant").full()
task.case(qk_norm_rope, tokens=16, heads=128).covers("t/qk_norm_rope_quant").full()
task.case(qk_norm_rope, tokens=2048, heads=128).timed()
