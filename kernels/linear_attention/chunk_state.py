"""The state of the gated delta rule, carried from chunk to chunk."""

import numpy as np
from chunked import CHUNK, WHY_CDNA, by_chunk, decay, exp, limit_code, rounding_error, running_gates
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import CDNA, Array, Task, Trial, bf16, exactly, f16, f32, i32, roundoff, wide


def state(
    t: Trial,
    batch: int,
    tokens: int,
    heads: tuple[int, int],
    k: int = 128,
    v: int = 128,
    dtype: DTypeLike = bf16,
    state_type: DTypeLike = bf16,
) -> None:
    key_heads, h = heads
    chunks = -(-tokens // CHUNK)
    keys = t.normal((batch, tokens, key_heads, k), dtype, k**-0.5)
    w, u = (
        t.normal((batch, tokens, h, k), dtype, 0.5 * k**-0.5),
        t.normal((batch, tokens, h, v), dtype),
    )
    gamma = running_gates(t, (batch, tokens, h))
    pool = t.normal((batch + 2, h, v, k), state_type)
    slots = t.distinct(batch, i32, len(pool))
    initial = wide(pool[slots])
    states, v_new = t.output((batch, chunks, h, v, k), dtype), t.output(u.shape, dtype)
    kernel = t.compile(T=dtype, HEADS=h, KEY_HEADS=key_heads, K=k, V=v, STATE=state_type)
    kernel(states, v_new, pool, keys, w, u, gamma, slots)
    if not tokens:
        return t.expect(pool, initial, at=slots)

    all_keys, all_w, all_u, gammas = (by_chunk(x, h) for x in (keys, w, u, gamma))

    def step(chunk: int, before: Array) -> tuple[Sums, Sums]:
        """The chunk's values as (batch, head, token, v), and the next state."""
        length = min(tokens - chunk * CHUNK, CHUNK)
        ks, ws, us, gs = (x[:, chunk, :, :length] for x in (all_keys, all_w, all_u, gammas))
        values = Sums.of(-ws, before).plus(us)
        (kept, kept_error), (decayed, decay_error) = exp(gs[:, :, -1:]), decay(gs[:, :, -1:] - gs)
        update = values.value * decayed
        error = (
            values.error * decayed + abs(values.value) * decay_error + rounding_error(update, dtype)
        )
        added = Sums.of(*(x.swapaxes(2, 3) for x in (update, ks, error))).plus(kept * before)
        # The kernel's own state has not been rounded.
        carried = kept * rounding_error(before, dtype) + kept_error * abs(before)
        return values, Sums(added.value, added.error + carried, added.early)

    # A worst-case bound over many chunks would say nothing. So each step is held to its own bound
    # from the state that the kernel gave for it, and the exact recurrence limits the drift.
    t.expect(states[:, 0], initial)
    exact = initial
    for chunk in range(chunks):
        values, after = step(chunk, wide(states[:, chunk]))
        values.expect(t, v_new[:, chunk * CHUNK : (chunk + 1) * CHUNK].swapaxes(1, 2))
        output, at = (states, np.s_[:, chunk + 1]) if chunk + 1 < chunks else (pool, slots)
        t.expect(
            output, after.value, after.bound(output.dtype), at=at, without_last_tile=after.early
        )
        exact = step(chunk, exact)[1].value
        drift = 2 * roundoff(dtype)
        t.expect(
            output, exact, drift * np.linalg.norm(exact, axis=(2, 3), keepdims=True) / v**0.5, at=at
        )

    limit_code(kernel, keys, w, pool)
    kernel.limit_traffic(states, v_new, u, narrow=0)
    kernel.limit_loop(barriers=exactly(2))


def too_few_chunks(t: Trial) -> None:
    x, gamma = t.normal((1, 65, 1, 64), bf16), t.normal((1, 65, 1), f32)
    states = t.output((1, 1, 1, 64, 64), bf16)
    kernel = t.compile(HEADS=1, KEY_HEADS=1, K=64, V=64)
    kernel(states, x, states[0], x, x, x, gamma, np.zeros(1, i32))


task = Task().only(*CDNA, because=WHY_CDNA)
task.case(state, 2, 165, (2, 4)).covers("s/gdn_chunk_fwd_h")
task.case(state, 1, 128, (3, 3), k=64, v=192, dtype=f16, state_type=f32)
task.case(too_few_chunks).refused("states must have one entry for each chunk").full()
task.case(state, 2, 0, (2, 4)).full()
task.case(state, 1, 1024, (4, 8)).covers("s/gdn_chunk_fwd_h").full()
task.case(state, 8, 2048, (16, 32)).timed()
