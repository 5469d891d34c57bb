"""Attention with mods by its definition, in f64, and the ready mods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fly.task import Array, wide


@dataclass
class Place:
    """A mod's arguments for one head: `q` is a column of queries, and `kv` a row of keys."""

    b: int
    h: int
    q: Array
    kv: Array
    shift: int
    extra: Sequence[Array]

    @property
    def distance(self) -> Array:
        return np.asarray(self.q + self.shift - self.kv)


@dataclass(frozen=True)
class Mod:
    """A mod as the kernel is given it, and its meaning. A score mod takes the scores first."""

    text: str
    apply: Callable[..., Any]

    def __repr__(self) -> str:
        return self.text.replace("@", "").replace(" ", "")

    def __and__(self, other: "Mod") -> "Mod":
        text = f"(@and_masks, {self.text}, {other.text})"
        return Mod(text, lambda at: self.apply(at) & other.apply(at))

    def __or__(self, other: "Mod") -> "Mod":
        text = f"(@or_masks, {self.text}, {other.text})"
        return Mod(text, lambda at: self.apply(at) | other.apply(at))

    def then(self, other: "Mod") -> "Mod":
        text = f"(@chain_scores, {self.text}, {other.text})"
        return Mod(text, lambda s, at: other.apply(self.apply(s, at), at))


NO_MASK = Mod("()", lambda at: True)
NO_SCORE_MOD = Mod("()", lambda s, at: s)
CAUSAL = Mod("@causal", lambda at: at.distance >= 0)


def window(width: int) -> Mod:
    return Mod(f"(@window, {width})", lambda at: (at.distance >= 0) & (at.distance <= width))


def prefix_lm(length: int) -> Mod:
    return Mod(f"(@prefix_lm, {length})", lambda at: (at.distance >= 0) | (at.kv < length))


def document(slot: int) -> Mod:
    def same(at: Place) -> Array:
        ids, own = at.extra[slot][at.b], at.q + at.shift
        exists = (own >= 0) & (own < len(ids))
        return np.asarray(exists & (ids[np.where(exists, own, 0)] == ids[at.kv]))

    return Mod(f"(@document, {slot})", same)


def alibi(slot: int) -> Mod:
    return Mod(f"(@alibi, {slot})", lambda s, at: s - wide(at.extra[slot])[at.h] * at.distance)


def soft_cap(cap: float) -> Mod:
    return Mod(f"(@soft_cap, {cap})", lambda s, at: cap * np.tanh(s / cap))


def logits(q: Array, k: Array, scale: float, score: Mod, mask: Mod, at: Place) -> Array:
    scores = score.apply(scale * wide(q) @ wide(k).T, at)
    return np.asarray(np.where(mask.apply(at), scores, -np.inf))


@dataclass
class Attention:
    """Of one head. `spread` is the same average of |V|, which scales the error of `output`."""

    output: Array
    spread: Array
    lse: Array

    @staticmethod
    def of(logits: Array, v: Array) -> "Attention":
        top = logits.max(axis=1, keepdims=True, initial=-np.inf)
        weights = np.exp(logits - np.where(top == -np.inf, 0, top))
        total = weights.sum(axis=1, keepdims=True)
        weights /= np.where(total == 0, 1, total)
        with np.errstate(divide="ignore"):
            lse = (top + np.log(total))[:, 0]
        return Attention(weights @ wide(v), weights @ abs(wide(v)), lse)


def without_last_keys(logits: Array, count: int) -> Array:
    """The last `count` visible keys of each row are hidden too."""
    later = np.cumsum(np.isfinite(logits)[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(np.where(later > count, logits, -np.inf))
