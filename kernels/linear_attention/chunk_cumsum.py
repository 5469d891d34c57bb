"""Running sums over tokens that start afresh in each chunk."""

import numpy as np

from fly.task import Array, Task, Trial, f32, rounded, roundoff, wide


def running_sums(g: Array, chunk_size: int, reverse: bool) -> Array:
    order = -1 if reverse else 1
    chunks = np.split(wide(g), range(chunk_size, g.shape[1], chunk_size), axis=1)
    return np.concatenate([each[:, ::order].cumsum(axis=1)[:, ::order] for each in chunks], axis=1)


def check(t: Trial, g: Array, chunk_size: int, reverse: bool, scale: float) -> Array:
    gamma = t.output(g.shape, f32)
    kernel = t.compile(CHANNELS=g.shape[2], CHUNK_SIZE=chunk_size, REVERSE=reverse)
    kernel(gamma, g, scale)
    # A term meets the additions within its eighth of the chunk, seven more, and the scale.
    bound = (chunk_size // 8 + 8) * roundoff(f32) * running_sums(abs(g), chunk_size, reverse)
    in_parts = (
        scale * running_sums(g, chunk_size // 8, reverse) if g.shape[1] > chunk_size else None
    )
    t.expect(
        gamma,
        scale * running_sums(g, chunk_size, reverse),
        abs(scale) * bound,
        without_last_tile=in_parts,
    )
    kernel.limit_traffic(gamma, g)
    return gamma


def cumsum(
    t: Trial,
    shape: tuple[int, int, int],
    chunk_size: int = 64,
    reverse: bool = False,
    scale: float = 1.0,
) -> None:
    check(t, t.normal(shape, f32), chunk_size, reverse, scale)


def never_rises(t: Trial) -> None:
    """Gates far below the sum's last place would expose a sum that is taken in two orders."""
    g = rounded(-(10 ** t.rng.uniform(-12, 1, (2, 64, 32))), f32)
    steps = np.diff(check(t, g, 64, reverse=False, scale=1.0), axis=1)
    assert (steps <= 0).all(), "a sum of negative gates rose"


task = Task()
task.case(cumsum, (2, 150, 32)).covers("s/chunk_local_cumsum")
task.case(never_rises)
task.case(cumsum, (3, 45, 65), chunk_size=32, reverse=True, scale=0.75)
task.case(cumsum, (1, 0, 32)).full()
task.case(cumsum, (1, 1000, 32)).covers("s/chunk_local_cumsum").full()
task.case(cumsum, (1, 1024, 16), reverse=True, scale=0.5).covers("s/chunk_local_cumsum").full()
task.case(cumsum, (2, 256, 8 * 64), reverse=True).covers("s/chunk_local_cumsum").full()
task.case(cumsum, (1, 300, 8), chunk_size=256).full()
task.case(cumsum, (32, 32768, 32)).timed()
