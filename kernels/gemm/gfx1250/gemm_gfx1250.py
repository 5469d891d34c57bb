"""C = A * B^T in fp8, a8w4 or fp4 on gfx1250, with MX or per-token, per-channel scales."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from formats import shuffled_scales, shuffled_weights, stored
from numpy.typing import DTypeLike

from fly.task import (
    Array,
    Kernel,
    Task,
    Trial,
    bf16,
    e4m3,
    e8m0,
    exactly,
    f16,
    f32,
    fp4,
    roundoff,
    wide,
)

TYPES = {"fp8": (e4m3, e4m3), "a8w4": (e4m3, fp4), "fp4": (fp4, fp4)}
TILINGS: dict[str, dict[str, int]] = {
    "large": {},
    "medium": {"BM": 128, "BN": 128, "STAGES": 2},
    "small": {"BM": 64, "BN": 64, "STAGES": 3},
    "flat": {"BM": 16, "BN": 256, "BK": 256, "WAVES_M": 1, "WAVES_N": 4, "STAGES": 2},
}
RAGGED = (0, 1, 16, 31, 64, 65, 100, 127, 128, 129, 130, 192, 255, 256, 257, 384, 500, 1000, 2048)


@dataclass
class Operand:
    data: Array
    scales: Array  # as the kernel takes them
    values: Array  # in f64, scaled


def operand(t: Trial, shape: tuple[int, int], dtype: DTypeLike, mx: bool, exact: bool) -> Operand:
    """Exact operands are small integers and powers of two, whose sums no order rounds."""
    data = t.integers(shape, dtype, -2, 2) if exact else t.normal(shape, dtype, 2)
    low, high = (-1, 1) if exact else (-4, 1)
    if mx:
        powers = 2.0 ** t.integers((shape[0], shape[1] // 32), f32, low, high)
        return Operand(
            data, shuffled_scales(powers.astype(e8m0)), wide(data) * powers.repeat(32, 1)
        )
    if exact:
        scales = 2.0 ** t.integers(shape[0], f32, low, high)
    else:
        scales = t.uniform(shape[0], f32, 2.0**low, 2.0**high)
    return Operand(data, scales, wide(data) * scales[:, None])


def check(t: Trial, kernel: Kernel, m: int, p: dict[str, Any], pad: int, exact: bool) -> None:
    n, k, out, splits = p["N"], p["K"], p["OUT"], p.get("SPLIT_K", 1)
    a_type, b_type = TYPES[p["FORMAT"]]
    a = operand(t, (m, k), a_type, p["SCALES"] == "mx", exact)
    b = operand(t, (n, k), b_type, p["SCALES"] == "mx", exact)
    a_bytes = stored(a.data)
    a_bytes = t.padded(a_bytes, (m, a_bytes.shape[1] + pad * a_bytes.shape[1] // k))
    slabs = t.output((splits, m + 3, n + 2 * pad), out)[:, :m, :n]
    c = slabs if p.get("PARTIALS") else slabs[0]
    adds = splits > 1 and c is not slabs
    if adds:
        c[...] = 0
    if m == 1:
        c = np.lib.stride_tricks.as_strided(c, strides=(*c.strides[:-2], c.itemsize, c.itemsize))
    kernel(c, a_bytes, shuffled_weights(stored(b.data)), a.scales, b.scales)

    def chunks(x: Array, y: Array, depth: int = k // splits) -> Array:
        pairs = zip(np.hsplit(x, splits), np.hsplit(y, splits), strict=True)
        return np.array([left[:, :depth] @ right[:, :depth].T for left, right in pairs])

    def total(parts: Array) -> Array:
        return parts if p.get("PARTIALS") else wide(parts.sum(axis=0))

    sums = chunks(a.values, b.values)
    reference, early = total(sums), total(chunks(a.values, b.values, k // splits - 128))
    bound = roundoff(out) * abs(reference) + 2.0**-20 * total(chunks(abs(a.values), abs(b.values)))
    if adds and out != f32:
        bound += splits * roundoff(out) * total(abs(sums))
    t.expect(c, reference, None if exact else bound, without_last_tile=early if m else None)


def gemm(
    t: Trial,
    mode: str,
    rows: tuple[int, ...],
    n: int,
    k: int,
    tiling: str = "small",
    out: DTypeLike = bf16,
    pad: int = 0,
    **more: int,
) -> Kernel:
    """One code object serves all the `rows`. lda is K + pad, and ldc is N + 2 * pad."""
    form, _, scales = mode.partition(" ")
    p: dict[str, Any] = {"FORMAT": form, "SCALES": scales or "mx", "OUT": out, "N": n, "K": k}
    p |= TILINGS[tiling] | more
    kernel = t.compile(**p)
    for m in rows:
        check(t, kernel, m, p, pad, exact=False)
        if out == f32 or "SPLIT_K" not in more:
            check(t, kernel, m, p, pad, exact=True)
    kernel.limit_assembly("global_atomic_cmpswap", 0)
    return kernel


def product(t: Trial, mode: str, rows: tuple[int, ...], n: int, k: int, **options: Any) -> None:
    gemm(t, mode, rows, n, k, **options)


def tuned(t: Trial, mode: str, wmma: int, lds_reads: int, out: DTypeLike = bf16) -> None:
    """256x256x128 with 4 stages. A wave loads one operand, so its counter counts tiles."""
    kernel = gemm(t, mode, (257,), 256, 2048, "large", out)
    kernel.limit_loop(matrix=exactly(wmma), lds_reads=lds_reads, lds_writes=0, global_loads=0)
    # Before each tile, the two after it stay in flight, and a third then starts.
    kernel.limit_assembly("s_wait_tensorcnt 0x2", exactly(1))
    operands = 2 if mode.endswith("ptpc") else 4
    kernel.limit_loop(loads_to_lds=operands)
    kernel.limit_assembly("tensor_store_from_lds", exactly(1))


def stores(t: Trial, m: int) -> None:
    """Each wave of a full tile stores once. The partial tile takes one store for 16x16 of C."""
    kernel = gemm(t, "fp8", (m,), 128, 512, pad=128)
    calls, columns = 2, 2
    kernel.limit(global_stores=exactly(calls * columns * (m // 64 * 4 + (m % 64 > 0) * 16)))


def multicast(t: Trial, cluster: tuple[int, int]) -> None:
    """One cluster covers C, so each byte of the operands is read once."""
    m, n, k = 64 * cluster[0], 64 * cluster[1], 512
    kernel = gemm(t, "fp8", (m,), n, k, CLUSTER_M=cluster[0], CLUSTER_N=cluster[1])
    kernel.limit(global_bytes_read=exactly(2 * (m + n) * (k + k // 32)))


def configure(t: Trial, **parameters: Any) -> None:
    t.compile(**parameters)


def misuse(t: Trial, ldc: int = 128, scale_rows: int = 64) -> None:
    kernel = t.compile(N=128, K=512, BM=64, BN=64)
    c = np.lib.stride_tricks.as_strided(t.output((40, 128), bf16), strides=(2 * ldc, 2))
    a, b = t.normal((40, 512), e4m3), t.normal((128, 512), e4m3)
    kernel(c, a, b, np.ones((scale_rows, 16), e8m0), np.ones((128, 16), e8m0))


task = Task().only("gfx1250", because="it needs the tensor data mover and the scaled WMMA")
task.case(tuned, "fp8", wmma=64, lds_reads=68)
task.case(tuned, "fp8 ptpc", wmma=64, lds_reads=64)
task.case(tuned, "a8w4", wmma=64, lds_reads=52).full()
task.case(tuned, "fp4", wmma=32, lds_reads=36).full()
task.case(tuned, "fp8", wmma=64, lds_reads=68, out=f32).full()

task.case(product, "fp8", RAGGED, 256, 512, tiling="medium", pad=128)
task.case(product, "a8w4", (13, 33), 256, 1024, tiling="flat", out=f16)
task.case(product, "fp4", (0, 65, 128), 128, 640, out=f32, pad=2)
task.case(product, "a8w4 ptpc", (1, 130), 128, 384, out=f16, pad=3)
task.case(product, "fp8", (100,), 128, 1536, out=f32, pad=1, SPLIT_K=4)
task.case(product, "fp8 ptpc", (1, 100), 64, 768, SPLIT_K=2)
task.case(product, "a8w4", (1, 100), 64, 768, out=f32, pad=2, SPLIT_K=2, PARTIALS=True)
# Tiles that start inside a group of scales, a row of A that is no power of two, and three waves.
task.case(product, "fp8", (150,), 96, 768, BM=48, BN=48, BK=384, WAVES_M=3, WAVES_N=1, STAGES=2)
# Whole workgroups lie past M, and past N.
task.case(product, "fp4", (1, 130), 192, 512, CLUSTER_M=2, CLUSTER_N=2)
task.case(multicast, (2, 4))
task.case(multicast, (2, 2)).full()
task.case(multicast, (4, 4)).full()
for rows in (128, 129):
    task.case(stores, rows)

for mode in ("a8w4", "fp4", "fp8 ptpc", "a8w4 ptpc"):
    task.case(product, mode, RAGGED, 256, 512, tiling="medium", pad=128).full()
for mode, rows, n, k in [
    ("fp4", 128, 512, 7168),
    ("fp4", 128, 7168, 256),
    ("fp4", 128, 4096, 7168),
    ("fp4", 128, 7168, 2048),
    ("fp8", 128, 256, 256),
    ("fp8", 256, 256, 256),
    ("a8w4", 128, 5632, 2816),
    ("a8w4", 128, 2816, 2816),
]:
    task.case(product, mode, (rows,), n, k, tiling="medium").full()
for mode in TYPES:
    task.case(product, mode, (1024,), 1024, 1024, tiling="large").full()
task.case(product, "fp8 ptpc", (128, 256), 256, 512, out=f32).full()
for split, out in [(2, f32), (4, f32), (2, f16), (4, bf16)]:
    task.case(product, "a8w4", (128, 129), 256, 2048, out=out, SPLIT_K=split).full()
task.case(product, "fp8 ptpc", (65, 257), 256, 512, CLUSTER_M=2, CLUSTER_N=4).full()
task.case(product, "fp4", (65,), 64, 1024, out=f32, CLUSTER_M=2, SPLIT_K=2).full()
task.case(product, "fp8", (40,), 64, 512, BM=32, WAVES_M=1, WAVES_N=1, STAGES=4).full()
task.case(product, "a8w4", (200,), 256, 512, tiling="medium", WAVES_M=4, WAVES_N=8).full()

REFUSALS: list[tuple[dict[str, Any], str]] = [
    ({"FORMAT": "fp6"}, "FORMAT must be fp8, a8w4 or fp4"),
    ({"SCALES": "none"}, "SCALES must be mx or ptpc"),
    ({"FORMAT": "fp4", "SCALES": "ptpc"}, "fp4 needs MX scales"),
    ({"OUT": e4m3}, "OUT must be f32, bf16 or f16"),
    ({"N": 4224}, "N must be a multiple of BN"),
    ({"BK": 64}, "BK must be a multiple of 128"),
    ({"SPLIT_K": 3}, "K must be a multiple of SPLIT_K * BK"),
    ({"STAGES": 1}, "STAGES must be 2, 3 or 4"),
    ({"STAGES": 5}, "STAGES must be 2, 3 or 4"),
    ({"SPLIT_K": 16}, "at least STAGES tiles"),
    ({"BM": 48}, "BM / WAVES_M must be a multiple of 16"),
    ({"FORMAT": "fp4", "BN": 32}, "and of 32 for fp4"),
    ({"WAVES_M": 8, "WAVES_N": 8}, "32 to 1024 threads"),
    ({"CLUSTER_M": 8, "CLUSTER_N": 4}, "1 to 16 workgroups"),
    ({"BK": 256}, "320 KiB of LDS"),
]
for parameters, reason in REFUSALS:
    task.case(configure, **parameters).refused(reason)
task.case(misuse, ldc=64).refused("the rows of C overlap")
task.case(misuse, scale_rows=32).refused("a_scales has fewer rows than A")

for mode in TYPES:
    task.case(product, mode, (8192,), 8192, 8192, tiling="large").timed(flops=2 * 8192**3)
