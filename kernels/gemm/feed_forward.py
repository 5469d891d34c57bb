"""hidden = act(X * Wg^T) * (X * Wu^T) or act(X * Wu^T), and then Y = hidden * Wd."""

import activation_reference
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import CDNA, Task, Trial, bf16, f16


def feed_forward(
    t: Trial,
    m: int,
    k: int,
    width: int,
    dtype: DTypeLike = bf16,
    act: str = "silu",
    gated: bool = True,
    down: bool = True,
    **tiling: int,
) -> None:
    x = t.normal((m, k), dtype)
    w_gate, w_up, w_down = (t.normal((width, k), dtype, k**-0.5) for _ in range(3))
    y, hidden = t.output((m, k), dtype), t.output((m, width), dtype)
    options = {"ACT": f"@{act}" if act else None, "GATED": gated, "DOWN": down}
    kernel = t.compile(T=dtype, K=k, HIDDEN=width, **options, **tiling)
    kernel(
        y if down else None, hidden, x, w_gate if gated else None, w_up, w_down if down else None
    )

    sums = Sums.of(x, w_gate if gated else w_up).through(getattr(activation_reference, act, None))
    (sums.times(Sums.of(x, w_up)) if gated else sums).expect(t, hidden)
    if down:
        Sums.of(hidden, w_down.T).expect(t, y)
    kernel.limit(bank_conflicts=0)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(feed_forward, m=35, k=136, width=150, act="gelu_tanh", gated=False, BM=32, BN=64).covers(
    "a/ff_a16w16"
)
task.case(feed_forward, m=70, k=130, width=100, down=False, BM=64).covers("g/swiglu")
task.case(feed_forward, m=8, k=60, width=64).refused("K must be a multiple of 8")
task.case(feed_forward, m=130, k=512, width=704).full()
task.case(feed_forward, m=1, k=8, width=3, dtype=f16, act="relu", gated=False, BM=16).full()
task.case(feed_forward, m=20, k=128, width=128, dtype=f16, act="", gated=False, BM=32).full()
task.case(feed_forward, m=4096, k=4096, width=14336).timed(flops=6 * 4096**2 * 14336)
