"""Rotary position embedding by the index in a sequence."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from rotary import configured, expect_rotation, rotated_part, rotation

from fly.task import Array, Task, Trial, bf16, f16, f32, i32, wide

# What the chip's sine and cosine may be off by, the reduction of the angle included.
SINE_ERROR = 2.0**-20


def check(
    t: Trial,
    x: Array,
    positions: Array,
    offsets: Array | None,
    rotary_dim: int | None = None,
    trailing: bool = False,
    pairing: str = "neox",
    full_tables: bool = False,
    angles_up_to: float | None = None,
    table: DTypeLike = bf16,
) -> None:
    heads, d = x.shape[-2:]
    rotary_dim = rotary_dim or d
    shape = (positions.max(initial=0) + 3, rotary_dim if full_tables else rotary_dim // 2)
    if angles_up_to:
        angles = t.uniform(shape, table, -angles_up_to, angles_up_to)
        tables, cos, sin = [angles], np.cos(wide(angles)), np.sin(wide(angles))
    else:
        tables = cos, sin = [t.normal(shape, table), t.normal(shape, table)]
    y = t.output(x.shape, x.dtype)
    kernel = t.compile(
        T=x.dtype, HEADS=heads, D=d, ROTARY_DIM=rotary_dim, TRAILING=trailing, PAIRING=pairing,
        TABLE=table, TABLE_WIDTH=shape[1], FROM_ANGLES=bool(angles_up_to),
        PACKED=offsets is not None,
    )  # fmt: skip
    kernel(y, x, *tables, offsets)

    part = rotated_part(d, rotary_dim, trailing)
    reference, terms = rotation(x, cos[positions, None], sin[positions, None], pairing, part)
    if angles_up_to:
        ones = np.ones(rotary_dim)
        terms += SINE_ERROR / 2.0**-22 * rotation(x, ones, ones, pairing, part)[1]
    expect_rotation(t, y, reference, terms)
    if d % 16 == rotary_dim % 16 == 0:
        kernel.limit_traffic(x, y, narrow=0)


def batched(
    t: Trial,
    /,
    shape: tuple[int, ...],
    dtype: DTypeLike = bf16,
    batch_first: bool = False,
    **variant: Any,
) -> None:
    """`shape` is (length, batch, heads, d), whichever of the first two is outermost in memory."""
    x = t.normal(shape, dtype)
    if batch_first:
        x = x.swapaxes(0, 1).copy().swapaxes(0, 1)
    check(t, x, np.arange(shape[0])[:, None], None, **variant)


def packed(t: Trial, /, lengths: tuple[int, ...], heads: int, d: int, **variant: Any) -> None:
    positions = np.concatenate([np.arange(length) for length in lengths])
    offsets = np.cumsum([0, *lengths]).astype(i32)
    check(t, t.normal((offsets[-1], heads, d), bf16), positions, offsets, **variant)


def short_table(t: Trial) -> None:
    x, cos = t.normal((5, 1, 8, 128), bf16), t.normal((4, 64), bf16)
    t.compile()(x, x, cos, cos)


task = Task().also("sm_90")
task.case(batched, (9, 2, 5, 128)).covers("t/rope_fwd")
task.case(batched, (7, 3, 5, 128), rotary_dim=64, trailing=True, pairing="gptj").covers(
    "t/rope_fwd"
)
task.case(batched, (7, 3, 8, 64), rotary_dim=32, full_tables=True, angles_up_to=4).covers(
    "a/rope_fwd"
)
task.case(packed, (5, 0, 1, 17, 9, 0), 3, 128, angles_up_to=2000).covers("t/rope_thd_fwd")
task.case(short_table).refused("the table must have a row for each position")
task.case(configured, ROTARY_DIM=130).refused("the rotated slice must be even")
task.case(configured, PAIRING="halves").refused("PAIRING must be neox or gptj")

# Tables and angles take turns.
for turn, (pairing, full_tables, (rotary_dim, trailing)) in enumerate(
    itertools.product(("neox", "gptj"), (False, True), ((64, False), (32, False), (32, True)))
):
    angles_up_to = 4 if turn % 2 else None
    task.case(
        batched, (32, 3, 8, 64), rotary_dim=rotary_dim, trailing=trailing, pairing=pairing,
        full_tables=full_tables, angles_up_to=angles_up_to,
    ).covers("a/rope_fwd" if angles_up_to else "t/rope_fwd").full()  # fmt: skip
task.case(batched, (512, 2, 8, 128)).covers("t/rope_fwd").full()
task.case(batched, (0, 2, 5, 128)).full()
task.case(batched, (9, 4, 3, 96), f16, batch_first=True, rotary_dim=24, table=f32).full()
task.case(batched, (9, 4, 3, 64), f32, angles_up_to=1e6, table=f32).full()
task.case(packed, (33,), 3, 64).full()
task.case(packed, (3, 4), 3, 64).full()
task.case(packed, (100, 2, 26, 105, 223, 4, 251, 313), 8, 64, angles_up_to=1024).covers(
    "t/rope_thd_fwd"
).full()
task.case(batched, (4096, 8, 32, 128)).timed()
