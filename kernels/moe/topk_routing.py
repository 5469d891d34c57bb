"""Each token's best experts by score + bias, with their scores as weights."""

import numpy as np
from numpy.typing import DTypeLike
from routing_reference import SCORE_ERROR, best, scores_of

from fly.task import Array, Task, Trial, bf16, f16, f32, i32, wide

SCALE = 2.5


def choose(merits: Array, topk: int, groups: int, kept: int) -> tuple[Array, Array]:
    if groups == 1:
        return best(merits, topk)
    by_group = merits.reshape(len(merits), groups, -1)
    winners, group_gap = best(np.sort(by_group)[..., -2:].sum(axis=2), kept)
    is_kept = (np.arange(groups)[:, None] == winners[:, None]).any(axis=2, keepdims=True)
    ids, gap = best(np.where(is_kept, by_group, -1e9).reshape(merits.shape), topk)
    return ids, np.minimum(gap, group_gap)


def route(
    t: Trial,
    score: str,
    m: int,
    experts: int,
    topk: int,
    dtype: DTypeLike = bf16,
    bias: bool = False,
    renormalize: bool = True,
    groups: int = 1,
    kept: int = 1,
) -> None:
    kernel = t.compile(
        T=dtype,
        EXPERTS=experts,
        TOPK=topk,
        SCORE=f"@{score}",
        BIAS=bias,
        RENORMALIZE=renormalize,
        GROUPS=groups,
        KEPT_GROUPS=kept,
    )
    logits = t.normal((2 * m + 8, experts), dtype, 2)
    offsets = t.normal(experts, f32, 0.05) if bias else None
    scores = scores_of(logits, score)
    expected, gap = choose(scores + (0 if offsets is None else offsets), topk, groups, kept)
    # Logits are compared exactly, ties included. Rows that f32 scores cannot settle are left out.
    rows = np.flatnonzero(
        (gap > 4 * SCORE_ERROR * scores.max(axis=1)) | (not bias and groups == 1)
    )[:m]
    logits, expected = logits[rows], expected[rows]
    weights, ids = t.output((m + 1, topk), f32)[:m], t.output((m + 1, topk), i32)[:m]
    kernel(weights, ids, logits, offsets, SCALE)

    chosen = np.take_along_axis(scores[rows], expected, axis=1)
    reference = SCALE * chosen / (chosen.sum(axis=1, keepdims=True) if renormalize else 1)
    t.expect(ids, expected)
    t.expect(weights, reference, SCORE_ERROR * (1 + renormalize) * wide(reference))
    kernel.limit_traffic(logits, weights, ids, narrow=1)
    if experts // groups >= 64:
        kernel.limit_traffic(logits)


def extremes(t: Trial) -> None:
    """Equal, infinite and NaN logits all give distinct experts that exist."""
    logits = np.array([[1.0] * 12, [-np.inf] * 11 + [0], [np.nan] * 12, range(100, 112)], f32)
    weights, ids = t.output((4, 3), f32), t.output((4, 3), i32)
    t.compile(T=f32, EXPERTS=12, TOPK=3, SCORE="@sigmoid")(weights, ids, logits, None, 3.0)
    t.expect(ids, [[0, 1, 2], [11, 0, 1], [0, 1, 2], [11, 10, 9]])
    t.expect(weights, [[1.0] * 3, [3.0, 0, 0], [1.0] * 3], 4 * SCORE_ERROR, at=[0, 1, 3])
    t.ignore(weights, at=2)


task = Task()
task.case(route, "softmax", 19, 128, 4, bias=True, renormalize=False).covers("t/moe_topk_softmax")
task.case(route, "sigmoid", 9, 257, 2, f16, renormalize=False).covers("t/moe_topk_sigmoid")
task.case(route, "sqrt_softplus", 5, 384, 6, bias=True).covers("t/moe_topk_softplus")
task.case(route, "sigmoid", 21, 256, 8, bias=True, groups=8, kept=4).covers(
    "t/moe_biased_grouped_topk"
)
task.case(route, "softmax", 40, 64, 5).covers("t/moe_topk_softmax")
task.case(extremes)
task.case(route, "sigmoid", 1, 60, 4, groups=8).refused("GROUPS must divide EXPERTS")
task.case(route, "sigmoid", 1, 16, 5, groups=4).refused("TOPK must be from 1")
task.case(route, "softmax", 300, 8, 8, f32).full()
task.case(route, "softmax", 3, 1, 1).full()
task.case(route, "softmax", 0, 16, 2).full()
task.case(route, "softmax", 70, 1024, 10).full()
task.case(route, "sigmoid", 70, 60, 4, f32, bias=True, groups=6, kept=2).full()
task.case(route, "softmax", 70, 160, 6, groups=8, kept=3, renormalize=False).full()
task.case(route, "sigmoid", 16384, 256, 8, bias=True, groups=8, kept=4).timed()
