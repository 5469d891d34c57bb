"""The functions of activations.mlir in f64, from their definitions."""

import math

import numpy as np

from fly.task import Array, f32, roundoff, wide


def sigmoid(x: Array) -> Array:
    return wide(np.exp(-np.logaddexp(0, -wide(x))))


def relu(x: Array) -> Array:
    return wide(np.maximum(wide(x), 0))


def silu(x: Array) -> Array:
    return wide(x) * sigmoid(x)


def gelu(x: Array) -> Array:
    return wide(x) * wide(np.vectorize(math.erfc, otypes="d")(-wide(x) / math.sqrt(2))) / 2


def gelu_tanh(x: Array) -> Array:
    """(1 + tanh(z)) / 2 is written as sigmoid(2 * z), which does not cancel."""
    return wide(x) * sigmoid(2 * math.sqrt(2 / math.pi) * (wide(x) + 0.044715 * wide(x) ** 3))


def quick_gelu(x: Array) -> Array:
    return wide(x) * sigmoid(1.702 * wide(x))


def softplus(x: Array) -> Array:
    return wide(np.logaddexp(0, wide(x)))


def limited(gate: Array, up: Array, limit: float | None) -> tuple[Array, Array]:
    top = np.inf if limit is None else limit
    return np.minimum(wide(gate), top), np.clip(wide(up), -top, top)


def swiglu(gate: Array, up: Array) -> Array:
    x, y = limited(gate, up, 7)
    return wide(quick_gelu(x) * (y + 1))


def activation_error(value: Array) -> Array:
    """Bounds the error of any of the functions of one argument, from its exact value.

    That is 2^-18 for GELU's polynomial, and as much again for f32: an exponent of up to 16, where
    the result is about 2^-14, is rounded four times.
    """
    return wide(128 * roundoff(f32) * (abs(value) + 2.0**-14))
