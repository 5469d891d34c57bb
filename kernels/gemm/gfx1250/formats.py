"""The shuffled layouts of the gfx1250 GEMM, from their definitions by index."""

import numpy as np

from fly.dtypes import Array, bits
from fly.task import pack, u8


def stored(values: Array) -> Array:
    """As an argument: fp4 comes packed."""
    return pack(values) if bits(values.dtype) < 8 else values


def shuffled_weights(weights: Array) -> Array:
    """Of a matrix of bytes."""
    row, column = np.indices(weights.shape)
    tile = row // 16 * (weights.shape[1] // 16) + column // 16
    shuffled = np.empty_like(weights)
    shuffled.flat[tile * 256 + row % 16 * 16 + column % 16] = weights
    return shuffled


def shuffled_scales(scales: Array, multiple: int = 32) -> Array:
    """With rows of ones up to that multiple."""
    rows, blocks = scales.shape
    row, block = np.indices(scales.shape)
    line = row // 32 * (blocks // 4) + block // 4
    shuffled = np.full((rows + -rows % multiple, blocks), 0x7F, u8)
    shuffled.flat[line * 128 + row % 32 * 4 + block % 4] = scales.view(u8)
    return shuffled.view(scales.dtype)
