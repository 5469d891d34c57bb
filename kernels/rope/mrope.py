"""Multimodal rotary embedding: three positions a token."""

import numpy as np
from rotary import configured, expect_rotation, rotation

from fly.task import Task, Trial, bf16, f32, i64

D, MAX_POSITION = 128, 4096


def mrope(
    t: Trial,
    tokens: int,
    heads: tuple[int, int],
    sections: tuple[int, int, int],
    interleaved: bool = False,
    pairing: str = "neox",
    in_place: bool = True,
) -> None:
    pairs = sum(sections)
    inputs = [t.normal((tokens, count, D), bf16) for count in heads]
    outputs = inputs if in_place else [t.output(x.shape, bf16) for x in inputs]
    cos_sin = t.normal((MAX_POSITION, 2 * pairs), f32)
    positions = t.integers((3, tokens), i64, 0, MAX_POSITION - 1)

    axes = np.repeat(range(3), sections)
    if interleaved:
        axes[:] = 0
        for axis in (1, 2):
            axes[axis : 3 * sections[axis] : 3] = axis
    cos, sin = (table[positions[axes].T, range(pairs)] for table in np.split(cos_sin, 2, axis=1))
    expected = [rotation(x, cos[:, None], sin[:, None], pairing, slice(2 * pairs)) for x in inputs]

    kernel = t.compile(
        Q_HEADS=heads[0], KV_HEADS=heads[1], D=D, ROTARY_DIM=2 * pairs, PAIRING=pairing,
        SECTIONS=sections, INTERLEAVED=interleaved,
    )  # fmt: skip
    kernel(*outputs, *inputs, cos_sin, positions)
    for y, (reference, terms) in zip(outputs, expected, strict=True):
        expect_rotation(t, y, reference, terms)
    kernel.limit_traffic(*inputs, *outputs, narrow=0)


task = Task().also("sm_90")
for case in (
    task.case(mrope, 11, (7, 3), (16, 24, 24)),
    task.case(mrope, 9, (3, 2), (12, 10, 10), interleaved=True, pairing="gptj", in_place=False),
    task.case(mrope, 128, (28, 4), (16, 24, 24), pairing="gptj").full(),
    task.case(mrope, 96, (28, 4), (16, 24, 24), interleaved=True).full(),
    task.case(mrope, 32, (16, 2), (24, 20, 20)).full(),
    task.case(mrope, 48, (12, 2), (8, 12, 12)).full(),
    task.case(mrope, 1, (28, 4), (16, 24, 24)).full(),
):
    case.covers("s/triton_mrope_fused")
task.case(configured, SECTIONS=(16, 24, 8)).refused("SECTIONS must add up to the number of pairs")
task.case(mrope, 16384, (28, 4), (16, 24, 24)).timed()
