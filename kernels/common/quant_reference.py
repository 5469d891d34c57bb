"""The functions of quant/quantizers.mlir in f64, from their definitions.

Groups lie along the last dimension, and `group=0` is all of it. Scales have one column a group.
"""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fly.task import Array, Trial, e8m0, f32, fp4, i8, largest, rounded, roundoff, wide

MX_GROUP = 32


def amax(x: Array, group: int = 0) -> Array:
    group = group or x.shape[-1]
    return wide(abs(wide(x)).reshape(*x.shape[:-1], x.shape[-1] // group, group).max(axis=-1))


def spread(scales: Array, columns: int) -> Array:
    """Each group's scale at each of its columns, in f64."""
    return np.repeat(wide(scales), columns // scales.shape[-1], axis=-1)


def to_codes(x: Array, dtype: DTypeLike) -> Array:
    """Floats round to nearest even and integers toward zero. All saturate."""
    return rounded(np.trunc(x) if np.dtype(dtype) == i8 else x, dtype)


def scale_for(dtype: DTypeLike, peak: Array) -> Array:
    return np.where(peak == 0, 1, np.maximum(peak / largest(dtype), 2.0**-126))


def quantize(x: Array, dtype: DTypeLike, group: int = 0) -> tuple[Array, Array]:
    """The codes in `dtype`, and the scales in f64."""
    scales = scale_for(dtype, amax(x, group))
    return to_codes(wide(x) / spread(scales, x.shape[-1]), dtype), scales


def mx_scale_for(dtype: DTypeLike, peak: Array) -> Array:
    peak = np.maximum(peak, 2.0**-140)
    if np.dtype(dtype) == fp4:
        exponent = np.ceil(np.log2(peak / 6))
    else:
        exponent = np.floor(np.log2(peak))
        exponent += (peak >= 1.75 * 2**exponent) - 8
    return wide(2 ** np.maximum(exponent, -127)).astype(e8m0)


def quantize_mx(x: Array, dtype: DTypeLike) -> tuple[Array, Array]:
    """The codes in `dtype`, not packed, and the scales in E8M0."""
    scales = mx_scale_for(dtype, amax(x, MX_GROUP))
    return to_codes(wide(x) / spread(scales, x.shape[-1]), dtype), scales


def expect_codes(t: Trial, codes: Array, exact: Array, error: ArrayLike) -> None:
    """Each code must be that of some value within `error` of `exact`, so most have one choice."""
    low, high = (wide(to_codes(exact + sign * wide(error), codes.dtype)) for sign in (-1, 1))
    t.expect(codes, (low + high) / 2, (high - low) / 2)


def expect_quantized(
    t: Trial,
    codes: Array,
    scales: Array,
    exact: Array,
    error: ArrayLike = 0,
    floor: float = 0,
) -> None:
    """For a kernel that quantises `exact`, having computed it within `error`.

    The shape of `scales` gives the groups, and `floor` is the least that counts as their amax.
    """
    columns, errors = exact.shape[-1], np.broadcast_to(wide(error), exact.shape)
    group = columns // scales.shape[-1]
    reference = scale_for(codes.dtype, np.maximum(amax(exact, group), floor))
    scale_error = amax(errors, group) / largest(codes.dtype) + 3 * roundoff(f32) * reference
    t.expect(scales, reference, scale_error)
    expect_scaled(t, codes, exact, spread(scales, columns), errors)


def expect_scaled(t: Trial, codes: Array, exact: Array, scale: Array, error: ArrayLike = 0) -> None:
    """A reciprocal and two products round, and integers have a margin of 8 roundings."""
    roundings = 12 if codes.dtype == i8 else 4
    slack = wide(error) + roundings * roundoff(f32) * abs(exact)
    expect_codes(t, codes, exact / wide(scale), slack / wide(scale))
