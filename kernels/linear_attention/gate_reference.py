"""The gates of the gated delta rule in f64, with bounds on their errors in f32."""

import numpy as np
from activation_reference import sigmoid, softplus

from fly.task import Array, f32, roundoff, wide


def log_decay(a: Array, a_log: Array, dt_bias: Array) -> tuple[Array, Array]:
    """Each rounding of an exponent x costs |x| units. Those of a positive softplus cost little."""
    x = wide(a) + wide(dt_bias)
    g = -np.exp(wide(a_log)) * softplus(x)
    return g, (12 + 2 * abs(wide(a_log)) + 3 * np.maximum(-x, 0)) * roundoff(f32) * abs(g)


def strength(b: Array) -> tuple[Array, Array]:
    return sigmoid(b), (6 + 2 * np.maximum(-wide(b), 0)) * roundoff(f32) * sigmoid(b)
