"""C[t, k] = weight[t, k] * X[t] * W[expert of (t, k)]^T."""

import numpy as np
from numpy.typing import DTypeLike
from product_reference import codes, scales
from routing_reference import by_pair, capacity, known, routes, sort

from fly.task import CDNA, Task, Trial, bf16, f16, f32, i32


def expert_gemm(
    t: Trial,
    m: int,
    n: int,
    k: int,
    experts: int,
    topk: int,
    dtype: DTypeLike = bf16,
    weighted: bool = True,
    block: int = 32,
) -> None:
    kernel = t.compile(T=dtype, N=n, K=k, EXPERTS=experts, TOPK=topk, WEIGHTED=weighted, BM=block)
    blocks = capacity(m, experts, topk, block)
    for exact in (False, True):
        x, w = codes(t, (m, k), dtype, exact), codes(t, (experts, n, k), dtype, exact)
        ids, weights = routes(t, m, experts, topk)[0], scales(t, (m, topk), f32, exact)
        entries, factors, owners = sort(ids, weights, experts, block)
        c = t.output((m + 1, topk, n), dtype)[:m]
        kernel(
            c,
            x,
            w,
            t.padded(entries, blocks * block).base,
            t.padded(factors, blocks * block).base if weighted else None,
            t.padded(owners, blocks).base,
            np.array([len(entries), m], i32),
        )
        sums = by_pair(x[:, None].repeat(topk, 1), w, ids)
        (sums.times(known(weights[..., None])) if weighted else sums).expect(t, c, exact)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(expert_gemm, 45, 150, 136, 5, 2).covers("a/moe_fused_gemm")
task.case(expert_gemm, 1, 128, 64, 8, 3, f16, weighted=False, block=16).full()
task.case(expert_gemm, 300, 512, 1024, 8, 2, block=64).full()
task.case(expert_gemm, 4096, 4096, 4096, 8, 2, block=64).timed(flops=4 * 4096**3)
