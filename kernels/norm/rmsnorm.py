"""RMSNorm, y = w * x / sqrt(mean(x^2) + eps) along each row, with its residual and L2 forms."""

import numpy as np

from fly.task import Array, DType, Task, Trial, bf16, f16, f32, roundoff, wide

EPS = 0.01
# The sum of squares, which the root halves, the root itself and two products.
ARITHMETIC = 16 * roundoff(f32)


def expect_normalised(
    t: Trial, y: Array, x: Array, w: Array | None, residual: Array | None = None
) -> None:
    """Without weights it is the L2 norm."""
    n = x.shape[1]

    def term(summed: int) -> Array:
        squares = (wide(x[:, :summed]) ** 2).sum(axis=1, keepdims=True)
        if w is None:
            return wide(wide(x) / np.sqrt(squares + EPS))
        return wide(wide(w) * wide(x) / np.sqrt(squares / n + EPS))

    added = wide(0 if residual is None else residual)
    reference, short = added + term(n), added + term(n - (n + 15) // 16)
    bound = roundoff(y.dtype) * abs(reference) + ARITHMETIC * (abs(term(n)) + abs(added))
    t.expect(y, reference, bound, without_last_tile=short)


def rmsnorm(t: Trial, m: int, n: int, dtype: DType = bf16, passes: int = 1) -> None:
    x, w, y = t.normal((m, n), dtype, 0.5), t.normal(n, dtype), t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n)
    kernel(y, x, w, EPS)
    expect_normalised(t, y, x, w)
    if n >= 128:
        kernel.limit_traffic(y, *[x] * passes)


def add(t: Trial, m: int, n: int, dtype: DType = bf16, in_place: bool = False) -> None:
    x, residual, w = t.normal((m, n), dtype, 0.5), t.normal((m, n), dtype), t.normal(n, dtype)
    y, total = (x, residual) if in_place else (t.output((m, n), dtype), t.output((m, n), dtype))
    exact = wide(x) + wide(residual)
    kernel = t.compile(T=dtype, N=n, FORM="add")
    kernel(y, total, x, residual, w, EPS)
    t.expect(total, exact)
    expect_normalised(t, y, total, w)
    if not in_place:
        kernel.limit_traffic(y, total, x, residual)


def dual(t: Trial, m: int, n: int, dtype: DType = bf16) -> None:
    x, residual = t.normal((m, n), dtype, 0.5), t.normal((m, n), dtype)
    w, w2 = t.normal(n, dtype), t.normal(n, dtype)
    y, total = t.output((m, n), dtype), t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n, FORM="dual")
    kernel(y, total, x, residual, w, w2, EPS)
    expect_normalised(t, total, x, w, residual)
    expect_normalised(t, y, total, w2)
    kernel.limit_traffic(y, total, x, residual)


def l2(t: Trial, m: int, n: int, dtype: DType = bf16) -> None:
    x, y = t.normal((m, n), dtype, 0.05), t.output((m, n), dtype)
    kernel = t.compile(T=dtype, N=n, FORM="l2")
    kernel(y, x, EPS)
    expect_normalised(t, y, x, None)
    kernel.limit_traffic(y, x)
    kernel.limit(barriers=0, lds_bytes=0)


def other_team(t: Trial, team: int) -> None:
    x, w, y = t.normal((11, 333), bf16), t.normal(333, bf16), t.output((11, 333), bf16)
    t.compile(N=333, TEAM=team)(y, x, w, EPS)
    expect_normalised(t, y, x, w)


def unknown_form(t: Trial) -> None:
    t.compile(FORM="l1")


task = Task().also("sm_90")
task.case(rmsnorm, m=5, n=4096).covers("t/rmsnorm2d")
task.case(rmsnorm, m=3, n=2883, dtype=f16).covers("a/rmsnorm")
task.case(rmsnorm, m=2, n=7, dtype=f32)
task.case(add, m=6, n=771).covers("t/fused_add_rmsnorm", "a/fused_add_rmsnorm")
task.case(dual, m=3, n=1536).covers("s/fused_dual_residual_rmsnorm")
task.case(l2, m=37, n=128).covers("s/gdn_l2norm_fwd")
task.case(unknown_form).refused("FORM must be")
task.case(other_team, 24).refused("TEAM must be")
task.case(other_team, 4).full()
task.case(other_team, 192).full()
task.case(rmsnorm, m=0, n=128).full()
for hidden in [768, 5120, 7168, 8192, 16384, 32768]:
    task.case(rmsnorm, m=16, n=hidden).full()
task.case(rmsnorm, m=2, n=70001, passes=2).full()
task.case(add, m=2, n=24575, dtype=f16).full()
task.case(add, m=2, n=40003, in_place=True).full()
task.case(dual, m=2, n=24575, dtype=f16).full()
task.case(rmsnorm, m=16384, n=8192).timed()
task.case(add, m=8192, n=8192).timed()
