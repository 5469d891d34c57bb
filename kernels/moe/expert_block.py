"""Y[t] = the sum over k of weight[t, k] * W2[e] * ACT(W1[e] * X[t]), with e = ids[t, k].

Only Y is checked. Rounding to codes is not continuous, so the reference carries intervals through
it: most values have one possible code, and then add no error.
"""

from itertools import product

import activation_reference
import numpy as np
from activation_reference import activation_error, limited, quick_gelu
from numpy.typing import DTypeLike
from product_reference import STEEPEST, Sums, codes, dequantized, stored
from quant_reference import amax, scale_for, spread, to_codes
from routing_reference import by_pair, known, routes, sort

from fly.task import (
    CDNA,
    Array,
    Task,
    Trial,
    bf16,
    e4m3,
    e8m0,
    f16,
    f32,
    fp4,
    largest,
    rounded,
    roundoff,
    u8,
    wide,
)

DEPTHS = {"row": 0, "block": 128, "mx": 32}


def between(low: Array, high: Array, early: Array) -> Sums:
    return Sums((low + high) / 2, (high - low) / 2, early)


def stored_as(sums: Sums, dtype: DTypeLike) -> Sums:
    low, high = (wide(rounded(sums.value + sign * sums.error, dtype)) for sign in (-1, 1))
    return between(low, high, sums.early)


def nearest_power_of_two(x: Array) -> Array:
    power = 2 ** np.floor(np.log2(np.maximum(x, 2.0**-127)))
    return wide(power * (1 + (x >= 1.5 * power)))


def quantized(sums: Sums, dtype: DTypeLike, scales: str) -> Sums:
    """The values of the codes, over the corners of what a value and its group's scale may be."""
    columns = sums.value.shape[-1]
    peaks = [amax(np.maximum(abs(sums.value) + s * sums.error, 0), DEPTHS[scales]) for s in (-1, 1)]
    if scales == "mx":
        top = 2 ** np.floor(np.log2(largest(dtype)))
        small, large = (spread(nearest_power_of_two(peak / top), columns) for peak in peaks)
    else:
        # The scale, its reciprocal and the quotient are rounded.
        small = spread(scale_for(dtype, peaks[0]), columns) * (1 - 8 * roundoff(f32))
        large = spread(scale_for(dtype, peaks[1]), columns) * (1 + 8 * roundoff(f32))
    corners = [
        wide(to_codes((sums.value + sign * sums.error) / divisor, dtype)) * factor
        for sign, divisor in product((-1, 1), (small, large))
        for factor in ((divisor,) if scales == "mx" else (small, large))
    ]
    return between(np.min(corners, axis=0), np.max(corners, axis=0), sums.early)


def activated(act: str, gate: Sums, up: Sums) -> Sums:
    if act != "swiglu":
        return gate.through(getattr(activation_reference, act)).times(up)
    (x, y), (x_early, y_early) = limited(gate.value, up.value, 7), limited(gate.early, up.early, 7)
    error = STEEPEST * gate.error + activation_error(quick_gelu(x))
    linear = Sums(y, up.error, y_early).plus(np.ones(1))
    return Sums(quick_gelu(x), error, quick_gelu(x_early)).times(linear)


def matrices(
    t: Trial, shape: tuple[int, int, int], dtype: DTypeLike, scales: str, size: float
) -> tuple[Array, Array | None, Array]:
    """As stored, their scales, and their values, whose products with N(0, 1) are about `size`."""
    experts, rows, depth = shape
    size /= depth**0.5
    if scales == "none":
        data = t.normal(shape, dtype, size)
        return data, None, wide(data)
    data = codes(t, shape, dtype, exact=False)
    down, across = 128 if scales == "block" else 1, DEPTHS[scales] or depth
    factors = t.uniform((experts, rows // down, depth // across), f32, size / 6, size)
    factors = nearest_power_of_two(wide(factors)).astype(e8m0) if scales == "mx" else factors
    values = dequantized(data, factors, down, across)
    return stored(data), factors[..., 0].copy() if scales == "row" else factors, values


def block(
    t: Trial,
    counts: tuple[int, ...],
    k: int,
    width: int,
    experts: int,
    topk: int,
    scales: str = "none",
    act: str = "silu",
    dtype: DTypeLike = bf16,
    x_type: DTypeLike | None = None,
    tkw1: bool = False,
    rows: int = 32,
    spare: int = 0,
    gate_size: float = 3,  # which reaches SwiGLU's limit
) -> None:
    w_type = dtype if scales == "none" else fp4 if scales == "mx" else t.fp8
    x_type, requantizes = x_type or w_type, scales != "none" and not tkw1
    kernel = t.compile(
        T=dtype,
        K=k,
        HIDDEN=width,
        EXPERTS=experts,
        TOPK=topk,
        ACT="@swiglu" if act == "swiglu" else f"(@gated_by, @{act})",
        SCALES=scales,
        CODES=x_type,
        REQUANTIZE=requantizes,
        WEIGHT_FIRST=tkw1,
        BM=rows,
    )
    w1, w1_scales, w1_values = matrices(t, (experts, 2 * width, k), w_type, scales, gate_size)
    w2, w2_scales, w2_values = matrices(t, (experts, k, width), w_type, scales, 1)

    def second_product(hidden: Sums, ids: Array, factor: Sums) -> Sums:
        if scales == "mx" or not requantizes:
            hidden = stored_as(hidden, dtype)
        hidden = quantized(hidden, x_type, scales) if requantizes else hidden
        terms = by_pair(hidden.value, w2_values, ids, hidden.error)
        return terms if tkw1 else terms.times(factor)

    blocks = 0
    for m in counts:
        x, y = t.normal((m, k), dtype), t.output((m + 1, k), dtype)[:m]
        if scales != "none":
            # An input that lies between two codes would widen every interval of its token.
            x[quantized(known(x), x_type, scales).error > 2.0**-12 * abs(wide(x))] = 0
        ids, weights = routes(t, m, experts, topk)
        ids[3::7, -1] = -1
        size = m * (topk * (2 * k + 6 * width + 16) + 2 * k) + 16 * experts * rows + 256
        workspace = t.ignore(np.full(size + spare, 0xFF, u8))
        kernel(y, workspace, x, ids, weights, w1, w2, w1_scales, w2_scales)

        a, factor = known(x[:, None].repeat(topk, 1)), known(weights[..., None])
        a = a if scales == "none" else quantized(a, x_type, scales)
        gate, up = (by_pair(a.value, half, ids, a.error) for half in np.split(w1_values, 2, 1))
        hidden = activated(act, *(each.times(factor) if tkw1 else each for each in (gate, up)))
        terms = second_product(hidden, ids, factor)
        error = terms.bound(dtype) + topk * roundoff(f32) * abs(terms.value)
        Sums(terms.value.sum(1), error.sum(1), terms.early.sum(1)).expect(t, y)
        # The public tasks have no intervals: they round each value to its nearest code.
        t.public_reference(y, second_product(known(hidden.value), ids, factor).value.sum(1))
        kernel.limit_array(y, narrow_bytes_written=0)
        blocks += len(sort(ids, weights, experts, rows)[2])
    for w in (w1, w2):
        kernel.limit_array(w, narrow_bytes_read=0)
        # A block of rows reads its expert's weights once. Partial tiles repeat their last row.
        if k % 128 == 0 and width % 64 == 0:
            kernel.limit_array(w, global_bytes_read=blocks * w[0].nbytes)


task = Task().only(*CDNA, because="it is built on MFMA")
task.case(block, (0, 1, 41), 136, 72, 5, 3).covers("t/moe_2stage_generic")
# This public gate has an absolute tolerance, which takes outputs of about 1.
task.case(block, (41,), 136, 72, 5, 3, gate_size=1).covers("s/sglang_fused_moe")
task.case(block, (23,), 256, 128, 4, 2, "block").covers("t/fmoe_fp8_blockscale_g1u1")
task.case(block, (23,), 208, 80, 4, 2, "row", tkw1=True).covers("t/fmoe_g1u1_tkw1")
task.case(block, (1,), 128, 64, 4, 2, spare=-1).full().refused("the workspace is too small")
task.case(block, (1,), 128, 64, 4, 2, "block").refused("K and HIDDEN must be multiples")
task.case(block, (150,), 1024, 256, 9, 4, act="gelu", dtype=f16, rows=64).full()
task.case(block, (40,), 2080, 96, 3, 2, "row", rows=16).full()
task.case(block, (16,), 7168, 256, 12, 9, "block").full()
for case in [
    task.case(block, (23,), 288, 96, 4, 2, "mx").covers("t/moe"),
    task.case(block, (23,), 256, 160, 4, 2, "mx", x_type=e4m3).covers("t/moe_a8w4"),
    task.case(block, (23,), 256, 64, 5, 3, "mx", "swiglu").covers("t/moe_swiglu"),
    task.case(block, (16, 70), 3072, 512, 6, 4, "mx", "swiglu").full(),
]:
    case.only("gfx950", because="only gfx950 has the MX instruction")
# One token in seven has an expert less.
task.case(block, (4096,), 4096, 1024, 16, 4, rows=64).timed(flops=6 * (4 - 1 / 7) * 4096**2 * 1024)
