"""Matrix products in f64, with bounds on a kernel's error, and inputs to test them on.

A case runs twice. With `exact` inputs, small integers and powers of two, every f32 sum is exact and
the output must be the rounded reference. With random ones it must lie within the bound. The
random ones come first, as only the first call is timed, and a GPU is faster on small integers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from activation_reference import activation_error
from numpy.typing import DTypeLike

from fly.dtypes import bits
from fly.task import Array, Trial, e8m0, f32, i8, pack, rounded, roundoff, wide

# Of the sum of the terms' magnitudes, for sums and scales in f32.
SUM_ERROR = 2.0**-20
# No activation is steeper.
STEEPEST = 1.13


def codes(t: Trial, shape: tuple[int, ...], dtype: DTypeLike, exact: bool) -> Array:
    if exact:
        return t.integers(shape, dtype, -2, 2)
    if np.dtype(dtype) == i8:
        return t.integers(shape, dtype, -128, 127)
    return t.normal(shape, dtype, 1 if bits(dtype) > 8 else 2)


def scales(t: Trial, shape: tuple[int, ...], dtype: DTypeLike, exact: bool) -> Array:
    """In f32 or E8M0."""
    if exact or np.dtype(dtype) == e8m0:
        reach = 1 if exact else 4
        return np.asarray(2.0 ** t.rng.integers(-reach, reach, shape, endpoint=True), dtype)
    return t.uniform(shape, dtype, 0.01, 0.1)


def dequantized(matrix: Array, block_scales: Array, rows: int, depth: int) -> Array:
    """The values of codes with a scale for each block. The last blocks may be partial."""
    each = wide(block_scales).repeat(rows, axis=-2).repeat(depth, axis=-1)
    return wide(matrix) * each[..., : matrix.shape[-2], : matrix.shape[-1]]


def stored(matrix: Array, shuffled: bool = False) -> Array:
    """As a kernel takes it: fp4 packed, and if `shuffled` in tiles of 16 rows by 16 bytes."""
    data = pack(matrix) if bits(matrix.dtype) < 8 else matrix
    if not shuffled:
        return data
    run = 16 // data.itemsize
    tiles = data.reshape(-1, 16, data.shape[-1] // run, run).swapaxes(1, 2)
    return np.ascontiguousarray(tiles).reshape(data.shape)


@dataclass(frozen=True)
class Sums:
    """Exact values, how far a kernel's f32 may be from them, and the values if K ended early."""

    value: Array
    error: Array
    early: Array

    @classmethod
    def of(cls, a: Array, b: Array, a_error: Array | None = None) -> Self:
        """A * B^T over the last two dimensions. The kernel's A may be off by `a_error`."""
        left, right = wide(a), wide(b).swapaxes(-1, -2)
        slack = SUM_ERROR * abs(left) + (0 if a_error is None else a_error)
        early = left[..., :-16] @ right[..., :-16, :]
        return cls(left @ right, slack @ abs(right), early)

    def plus(self, terms: Array | None) -> "Sums":
        if terms is None:
            return self
        value = self.value + wide(terms)
        return Sums(value, self.error + roundoff(f32) * abs(value), self.early + wide(terms))

    def times(self, other: "Sums") -> "Sums":
        value = self.value * other.value
        error = self.error * (abs(other.value) + other.error) + other.error * abs(self.value)
        return Sums(value, error + roundoff(f32) * abs(value), self.early * other.early)

    def through(self, activation: Callable[[Array], Array] | None) -> "Sums":
        if activation is None:
            return self
        value = activation(self.value)
        return Sums(value, STEEPEST * self.error + activation_error(value), activation(self.early))

    def bound(self, dtype: DTypeLike) -> Array:
        """The error once the kernel has rounded to this type."""
        return wide(self.error + roundoff(dtype) * (abs(self.value) + self.error))

    def expect(self, t: Trial, output: Array, exact: bool = False) -> None:
        bound = None if exact else self.bound(output.dtype)
        is_shorter = (rounded(self.early, output.dtype) != rounded(self.value, output.dtype)).any()
        t.expect(output, self.value, bound, without_last_tile=self.early if is_shorter else None)
