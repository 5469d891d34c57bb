"""MX quantisation: fp8 or fp4 codes with an E8M0 scale for each 32 columns. All are exact."""

import numpy as np
from quant_reference import MX_GROUP, amax, quantize_mx, spread

from fly.task import (
    Array,
    DType,
    Task,
    Trial,
    bf16,
    e4m3,
    e8m0,
    f16,
    f32,
    fp4,
    i32,
    i64,
    pack,
    rounded,
    u8,
    wide,
)

FP4_VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])


def inputs(t: Trial, m: int, n: int, dtype: DType) -> Array:
    """Groups of many sizes, with zeros, ties, and an amax on each side of where a scale steps."""
    groups = t.rng.standard_normal((m * n // MX_GROUP, MX_GROUP))
    for first, peak in enumerate([6, 6.03125, 7, 6.96875, 4]):
        groups[first::8] = np.clip(np.round(8 * groups[first::8]) / 4, -4, 4)
        groups[first::8, 7 * first] = -peak
    groups[5::16] = 0
    least, most = (-20, 12) if dtype == f16 else (-30, 30)
    groups *= 2.0 ** t.rng.integers(least, most, (len(groups), 1))
    if dtype != f16:
        groups[6:8] *= 2.0 ** np.array([[-126], [127]]) / amax(groups[6:8])
    return rounded(groups.reshape(m, n), dtype)


def quantize_for_indexer(x: Array) -> tuple[Array, Array]:
    scales = 2 ** np.ceil(np.log2(np.maximum(amax(x, MX_GROUP) / 6, 1e-4)))
    scaled = wide(x) / spread(scales, x.shape[-1])
    midpoints = (FP4_VALUES[:-1] + FP4_VALUES[1:]) / 2
    sizes = FP4_VALUES[(abs(scaled)[..., None] > midpoints).sum(axis=-1)]
    return np.where(sizes > 0, np.copysign(sizes, scaled), 0).astype(fp4), scales.astype(e8m0)


def expected(x: Array, codes: DType, indexer: bool) -> tuple[Array, Array]:
    """The codes as they are stored, and the scales."""
    q, scales = quantize_for_indexer(x) if indexer else quantize_mx(x, codes)
    return pack(q) if codes == fp4 else q, scales


def quantize(
    t: Trial, m: int, n: int, codes: DType, dtype: DType = bf16, indexer: bool = False
) -> None:
    x = inputs(t, m, n, dtype)
    references = expected(x, codes, indexer)
    q, scales = (t.output(reference.shape, reference.dtype) for reference in references)
    kernel = t.compile(T=dtype, Q=codes, N=n, INDEXER=indexer)
    kernel(q, scales, x)
    t.expect(q, references[0])
    t.expect(scales, references[1])
    kernel.limit_traffic(q, scales, x)


def paged(
    t: Trial, m: int, page: int, codes: DType = fp4, indexer: bool = True, index: DType = i64
) -> None:
    x, pages = inputs(t, m, 128, bf16), 2 * m // page + 1
    slots = t.distinct(m, index, pages * page)
    slots[[2, 9]] = -1, -7
    kept = slots >= 0
    q, scales = (part.view(u8)[kept] for part in expected(x, codes, indexer))
    cache = t.output((pages, page * (q.shape[1] + scales.shape[1])), u8)
    kernel = t.compile(Q=codes, N=128, INDEXER=indexer, PAGE=page, INDEX=index)
    kernel(cache, x, slots)
    pages_used, places = np.divmod(slots[kept, None], page)
    for part, start in ((q, 0), (scales, page * q.shape[1])):
        width = part.shape[1]
        t.expect(cache, part, at=(pages_used, start + places * width + np.arange(width)))
    kernel.limit_traffic(cache, x, least=x.nbytes + q.nbytes + scales.nbytes)


def partial_group(t: Trial) -> None:
    t.compile(N=48)


task = Task().also("sm_90")
task.case(quantize, m=5, n=1056, codes=e4m3).covers(
    "t/dynamic_mxfp8_quant", "a/dynamic_mxfp8_quant"
)
task.case(quantize, m=9, n=416, codes=fp4).covers("t/quant_mxfp4")
task.case(paged, m=70, page=64).covers("s/dsv4_fp4_indexer")
task.case(partial_group).refused("multiple of 32")
task.case(quantize, m=70, n=128, codes=fp4, indexer=True).covers("s/dsv4_fp4_indexer").full()
task.case(quantize, m=3, n=7168, codes=e4m3, dtype=f16).full()
task.case(quantize, m=3, n=18432, codes=fp4, dtype=f32).full()
task.case(quantize, m=300, n=32, codes=e4m3).full()
task.case(paged, m=30, page=3, codes=e4m3, indexer=False, index=i32).full()
task.case(quantize, m=16384, n=7168, codes=e4m3).timed()
