"""Rotary position embedding by an image's row and column."""

import numpy as np
from rotary import expect_rotation, rotation

from fly.task import Task, Trial, bf16


def rope_2d(
    t: Trial, shape: tuple[int, ...], pairing: str = "neox", full_tables: bool = True
) -> None:
    _, height, width, heads, d = shape
    x, y = t.normal(shape, bf16), t.output(shape, bf16)
    table_width = d // 2 if full_tables else d // 4
    by_row, by_column = (
        [t.normal((n, table_width), bf16) for _ in range(2)] for n in (height, width)
    )
    kernel = t.compile(HEADS=heads, D=d, PAIRING=pairing, TABLE_WIDTH=table_width)
    kernel(y, x, *by_row, *by_column)

    first, second = np.split(x, 2, axis=-1)
    halves = (
        rotation(first, by_row[0][:, None, None], by_row[1][:, None, None], pairing),
        rotation(second, by_column[0][:, None], by_column[1][:, None], pairing),
    )
    expect_rotation(t, y, *np.concatenate(halves, axis=-1))
    if d % 32 == 0:
        kernel.limit_traffic(x, y, narrow=0)


task = Task().also("sm_90")
task.case(rope_2d, (2, 3, 5, 3, 128)).covers("t/rope_2d_fwd")
task.case(rope_2d, (2, 24, 24, 4, 128)).covers("t/rope_2d_fwd").full()
task.case(rope_2d, (4, 16, 16, 16, 64)).covers("t/rope_2d_fwd").full()
task.case(rope_2d, (2, 5, 3, 3, 80), pairing="gptj", full_tables=False)
task.case(rope_2d, (2, 0, 3, 3, 128)).full()
task.case(rope_2d, (32, 64, 64, 16, 64)).timed()
