"""The case for rows.mlir."""

from fly.task import f32, roundoff, wide


def rows(t, m=5, then=lambda kernel, x, y: None, T=f32, N=16, **parameters):
    x = t.normal((m, N), T)
    exact = wide(x)
    y, sums = t.output((m, N + 8), T)[:, :N], t.output(m, f32)
    kernel = t.compile(T=T, N=N, **parameters)
    kernel(y, sums, x, n=N)
    t.expect(y, 2 * exact)
    bound = N * roundoff(f32) * abs(exact).sum(1)
    t.expect(sums, exact.sum(1), bound, without_last_tile=exact[:, :-4].sum(1))
    then(kernel, x, y)
