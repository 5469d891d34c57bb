"""What the tasks of the chunked kernels share: chunks of 64 tokens, gates, and error terms."""

import numpy as np
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.dtypes import limits
from fly.task import Array, Kernel, Trial, at_least, f32, rounded, roundoff, wide

CHUNK = 64
WHY_CDNA = "the products are laid out for MFMA"


def by_chunk(x: Array, heads: int) -> Array:
    """(batch, token, head, ...) as (batch, chunk, head, token, feature), padded with zeros.

    A key head is repeated for each head that shares it, and a gate is one feature.
    """
    full = wide(x if x.ndim == 4 else x[..., None]).repeat(heads // x.shape[2], axis=2)
    full = np.pad(full, [(0, 0), (0, -x.shape[1] % CHUNK), (0, 0), (0, 0)])
    return full.reshape(len(x), -1, CHUNK, *full.shape[2:]).swapaxes(2, 3)


def by_token(x: Array, tokens: int) -> Array:
    return x.swapaxes(2, 3).reshape(len(x), -1, x.shape[2], x.shape[4])[:, :tokens]


def running_gates(t: Trial, shape: tuple[int, int, int]) -> Array:
    """Heads forget slowly, quickly, or past the range of f32. A few gates are positive."""
    g = t.rng.uniform(-1, 0.1, shape) * 0.02 * 15 ** (np.arange(shape[2]) % 3)
    return rounded(by_token(by_chunk(g, shape[2]).cumsum(axis=3), shape[1])[..., 0], f32)


def exp(x: Array) -> tuple[Array, Array]:
    """e^x and its error: x is rounded three times, and the chip flushes a subnormal result."""
    return np.exp(x), (4 + 3 * abs(x)) * roundoff(f32) * np.exp(x) + 2.0**-126


def decay(x: Array) -> tuple[Array, Array]:
    value, error = exp(np.minimum(x, 0))
    return value * (x <= 0), error


def rounding_error(x: Array, dtype: DTypeLike) -> Array:
    """Of a product in f32 that is then rounded to the type."""
    tiny = float(limits(np.dtype(dtype)).smallest_subnormal)
    return wide((roundoff(dtype) + 2 * roundoff(f32)) * abs(x) + tiny)


def expect_by_token(t: Trial, output: Array, sums: Sums) -> None:
    parts = (by_token(part, output.shape[1]) for part in (sums.value, sums.error, sums.early))
    Sums(*parts).expect(t, output)


def limit_code(kernel: Kernel, *operands: Array) -> None:
    """Matrix instructions, no bank conflict, and only 128-bit accesses to these operands."""
    kernel.limit(matrix_instructions=at_least(1), bank_conflicts=0, assumed_bank_conflicts=0)
    for operand in operands:
        kernel.limit_array(operand, narrow_bytes_read=0, narrow_bytes_written=0)
