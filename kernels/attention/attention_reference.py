"""Softmax attention in f64, and the bounds that the tasks of this folder hold it to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fly.task import Array, Trial, i32, roundoff, wide

GARBAGE = 0x7000_0000


@dataclass
class Attended:
    """Each is [query, head, d]."""

    output: Array
    magnitude: Array  # the same with |V|, which rounding errors are in proportion to
    early: Array  # the output without the last quarter of the keys


def attend(q: Array, k: Array, v: Array, is_seen: Array, scale: float, cap: float = 0) -> Attended:
    """Of [token, head, d], where `is_seen` is [query, key]. A query without keys gives 0."""
    group = q.shape[1] // k.shape[1]
    keys, values = (np.repeat(wide(x), group, axis=1).swapaxes(0, 1) for x in (k, v))
    logits = scale * wide(q).swapaxes(0, 1) @ keys.swapaxes(1, 2)
    logits = np.where(is_seen, cap * np.tanh(logits / cap) if cap else logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-1e30))

    def mean(of: Array, count: int) -> Array:
        total = weights[..., :count].sum(axis=-1, keepdims=True)
        sums = weights[..., :count] @ of[:, :count]
        return np.asarray(sums / np.where(total > 0, total, 1)).swapaxes(0, 1)

    return Attended(mean(values, len(k)), mean(abs(values), len(k)), mean(values, len(k) * 3 // 4))


def causal(queries: int, keys: int, window: int = 0) -> Array:
    """The last query lines up with the last key. A window counts the query's own key."""
    distance = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    return np.asarray((distance >= 0) & (distance < (window or keys)))


def expect_attention(
    t: Trial, o: Array, parts: Sequence[Attended], bound: float = 0, row_l2: float = 0
) -> None:
    """`o` holds the parts in turn. The defaults allow for weights rounded to `o`'s type."""
    output, magnitude, early = (
        np.concatenate([getattr(part, field) for part in parts]).reshape(o.shape)
        for field in ("output", "magnitude", "early")
    )
    u = roundoff(o.dtype)
    t.expect(
        o, output, (bound or 2 * u) * magnitude, row_l2=row_l2 or 2 * u, without_last_tile=early
    )


def starts_of(lengths: Sequence[int]) -> Array:
    return np.cumsum([0, *lengths]).astype(i32)


def paged(t: Trial, lengths: Sequence[int], page: int) -> tuple[Array, list[Array], int]:
    """A shuffled block table with garbage past each length, the slots in use, and the pages."""
    counts = [-(-length // page) for length in lengths]
    pages = np.split(t.rng.permutation(sum(counts) + 2), np.cumsum(counts))[:-1]
    table = np.full((len(lengths), max(counts) + 1), GARBAGE, i32)
    for row, own in zip(table, pages, strict=True):
        row[: len(own)] = own
    slots = [
        (own[:, None] * page + np.arange(page)).ravel()[:length]
        for own, length in zip(pages, lengths, strict=True)
    ]
    return t.padded(table, (len(table), table.shape[1] + 2)), slots, sum(counts) + 2


def split_buffers(t: Trial, o: Array, splits: int) -> list[Array | None]:
    """The parts, maxima and sums that split keys need."""
    rows = (*o.shape[:2], splits)
    shapes = ((*rows, o.shape[2]), rows, rows)
    return [t.ignore(t.output(shape, np.float32)) if splits > 1 else None for shape in shapes]
