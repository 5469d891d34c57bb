"""Routing and sorting in f64, from their definitions."""

import numpy as np
from activation_reference import sigmoid, softplus
from product_reference import Sums

from fly.task import Array, Trial, f32, i32, roundoff, wide

SLOT = 2**24
# A score's relative error: exponents reach 24, and are rounded twice.
SCORE_ERROR = 64 * roundoff(f32)


def scores_of(logits: Array, score: str) -> Array:
    if score == "softmax":
        powers = np.exp(wide(logits) - wide(logits).max(axis=1, keepdims=True))
        return wide(powers / powers.sum(axis=1, keepdims=True))
    return sigmoid(logits) if score == "sigmoid" else wide(np.sqrt(softplus(logits)))


def best(merits: Array, count: int) -> tuple[Array, Array]:
    """The indices of each row's largest, and the least gap that settled them or their order."""
    order = np.argsort(-merits, axis=1, kind="stable")
    top = np.take_along_axis(merits, order[:, : count + 1], axis=1)
    return order[:, :count], np.min(top[:, :-1] - top[:, 1:], axis=1, initial=np.inf)


def routes(t: Trial, m: int, experts: int, topk: int) -> tuple[Array, Array]:
    """Ids and weights. Some experts are far more popular than others, and one has no token."""
    merits = t.rng.gumbel(size=(m, experts)) + t.rng.standard_normal(experts)
    merits[:, t.rng.integers(experts)] = -1e9
    return best(merits, topk)[0].astype(i32), t.uniform((m, topk), f32, 0.1, 1)


def capacity(m: int, experts: int, topk: int, block: int) -> int:
    """The most blocks that any routing of m tokens fills."""
    return (m * topk + min(experts, m * topk) * (block - 1)) // block


def sort(ids: Array, weights: Array, experts: int, block: int) -> tuple[Array, Array, Array]:
    """Entries, their weights, and each block's expert."""
    m, topk = ids.shape
    entries: list[int] = []
    factors: list[float] = []
    owners: list[int] = []
    for expert in range(experts):
        tokens, slots = np.nonzero(ids == expert)
        padding = -len(tokens) % block
        entries += [*(slots * SLOT + tokens), *[topk * SLOT + m] * padding]
        factors += [*weights[tokens, slots], *[0.0] * padding]
        owners += [expert] * ((len(tokens) + padding) // block)
    return np.array(entries, i32), np.array(factors, f32), np.array(owners, i32)


def by_pair(a: Array, w: Array, ids: Array, a_error: Array | None = None) -> Sums:
    """a[t, k] * w[ids[t, k]]^T, or 0 where that is no expert."""
    value, error, early = np.zeros((3, *ids.shape, w.shape[1]))
    for expert, matrix in enumerate(w):
        at = ids == expert
        sums = Sums.of(a[at], matrix, None if a_error is None else a_error[at])
        value[at], error[at], early[at] = sums.value, sums.error, sums.early
    return Sums(value, error, early)


def known(values: Array) -> Sums:
    return Sums(wide(values), np.zeros(values.shape), wide(values))
