"""Each token's best experts and their weights, from the logits of a matrix product."""

import numpy as np
from numpy.typing import DTypeLike
from product_reference import Sums
from routing_reference import SCORE_ERROR, best, scores_of

from fly.task import CDNA, Array, Task, Trial, bf16, f16, f32, i32, roundoff, wide


def router(
    t: Trial,
    score: str,
    m: int,
    k: int,
    experts: int,
    topk: int,
    dtype: DTypeLike = bf16,
    cap: float = 0,
    bias: bool = False,
    shared: bool = False,
    transposed: bool = True,
) -> None:
    options = {"BIAS": bias, "SHARED_EXPERT": shared, "TRANSPOSED": transposed}
    kernel = t.compile(
        entry="", T=dtype, K=k, EXPERTS=experts, TOPK=topk, SCORE=f"@{score}", **options
    )
    x, w = t.normal((2 * m, k), dtype), t.normal((experts, k), dtype, 2 * k**-0.5)
    offsets = t.normal(experts, f32, 0.5) if bias else None

    def logits_of(products: Array) -> Array:
        capped = cap * np.tanh(products / cap) if cap else products
        return wide(capped + (0 if offsets is None else offsets))

    sums = Sums.of(x, w)
    logits = logits_of(sums.value)
    error = (sums.error + 8 * roundoff(f32) * (abs(sums.value) + abs(logits))).max(axis=1)
    expected, gap = best(logits, topk)
    # Rows that sums in f32 cannot settle are left out.
    rows = np.flatnonzero(gap > 2 * error)[:m]
    weights, ids = (t.output((m + 1, topk + shared), each)[:m] for each in (f32, i32))
    kernel(weights, ids, x[rows], w if transposed else w.T.copy(), offsets, cap)

    reference, early = (
        np.take_along_axis(scores_of(each[rows], score), expected[rows], axis=1)
        for each in (logits, logits_of(sums.early))
    )
    bound = (2 * error[rows, None] + SCORE_ERROR) * reference
    t.expect(ids[:, :topk], expected[rows])
    t.expect(weights[:, :topk], reference, bound, without_last_tile=early)
    if shared:
        t.expect(ids[:, topk], experts)
        t.expect(weights[:, topk], 1)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(router, "sigmoid", 37, 200, 16, 1, shared=True, transposed=False).covers(
    "a/moe_routing_sigmoid_top1"
)
task.case(router, "softmax", 19, 256, 70, 3, f16, cap=5, bias=True).covers("s/fused_moe_router")
task.case(router, "softmax", 1, 64, 384, 2).refused("EXPERTS must be at most 256")
task.case(router, "sigmoid", 130, 5120, 128, 1, transposed=False).full()
task.case(router, "softmax", 70, 4096, 8, 2, cap=30).full()
task.case(router, "sqrt_softplus", 33, 136, 256, 8, bias=True).full()
task.case(router, "softmax", 8192, 4096, 128, 8).timed(flops=2 * 8192 * 4096 * 128)
