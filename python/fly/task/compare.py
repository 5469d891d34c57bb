"""Holds an output to its reference, and the bound to the stand-ins that it must reject."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fly.dtypes import Array, DType, bits, is_float, limits, rounded, type_name, wide
from fly.task.failures import misuse

_WORST_SHOWN = 5


def _unsigned(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def has_sign(dtype: DType) -> bool:
    return float(limits(dtype).min) < 0


def ordinals(values: Array) -> Array:
    """Numbers a type's values in order, so that neighbours differ by 1. Both zeros are 0."""
    exact: Any = np.longdouble if values.itemsize == 8 else np.float64
    if not is_float(values.dtype):
        return values.astype(exact)
    codes = _unsigned(values).astype(exact)
    sign = exact(2 ** (bits(values.dtype) - 1)) if has_sign(values.dtype) else np.inf
    return np.where(codes < sign, codes, sign - codes)


def _share(error: Array, allowed: Array | float) -> Array:
    """error / allowed, where no error is always within the bound and a NaN never is."""
    share = np.where(error == 0, 0, error / allowed)
    return np.where(np.isnan(share), np.inf, share).astype(np.float64)


def _shaped(what: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(values)
    if array.ndim and array.shape != shape:
        raise misuse(f"{what} has the shape {array.shape}, but the output has {shape}")
    return np.broadcast_to(array, shape)


@dataclass
class Miss:
    """How much of what is allowed each element, or each row, uses."""

    shares: Array
    of_rows: bool = False

    @property
    def worst(self) -> float:
        return float(self.shares.max(initial=0))


class Expectation:
    """With a bound, errors are measured in f64; without one, in codes of the output's type."""

    def __init__(
        self,
        output: Array,
        reference: ArrayLike,
        bound: ArrayLike | None,
        codes: int,
        row_l2: float | None,
    ) -> None:
        self.dtype: DType = output.dtype
        self.codes, self.row_l2 = codes, row_l2
        self.given = _shaped("the reference", reference, output.shape)
        self.is_bitwise = bound is None and not codes and self.given.dtype == self.dtype
        self.exact = wide(self.given)
        self.nearest = self.given if self.is_bitwise else rounded(self.given, self.dtype)
        self.tiny = float(limits(self.dtype).smallest_subnormal) if is_float(self.dtype) else 0.0
        self.allowed = None if bound is None else self._allowance(bound)
        if codes < 0 or (codes and bound is not None):
            raise misuse("give either a bound or a positive number of codes")
        if row_l2 is not None and not (0 < row_l2 < np.inf and output.ndim):
            raise misuse("row_l2 must be a positive number, and the output must have rows")
        if not self.is_bitwise and np.isnan(self.exact).any():
            where = np.argwhere(np.isnan(self.exact))[0].tolist()
            raise misuse(f"the reference is NaN at {where}; did it read poison?")

    def _allowance(self, bound: ArrayLike) -> Array:
        if is_float(self.given.dtype) and self.given.dtype != np.float64:
            raise misuse(f"the reference is {type_name(self.given.dtype)}, but must be f64")
        try:
            allowed = np.broadcast_to(wide(bound), self.exact.shape)
        except ValueError:
            shapes = f"{np.shape(bound)}, but the output has {self.exact.shape}"
            raise misuse(f"the bound has the shape {shapes}") from None
        is_finite = np.isfinite(self.exact)
        if len(bad := np.argwhere(is_finite & ~(np.isfinite(allowed) & (allowed >= 0)))):
            raise misuse(f"the bound is {allowed[tuple(bad[0])]} at {bad[0].tolist()}")
        return np.asarray(np.where(is_finite, allowed, 0) + self.tiny)

    def _element_shares(self, got: Array) -> Array:
        if self.is_bitwise:
            return np.where(_unsigned(got) == _unsigned(self.given), 0, np.inf)
        values, nearest = wide(got), wide(self.nearest)
        if self.allowed is None:
            shares = _share(abs(ordinals(got) - ordinals(self.nearest)), self.codes)
        else:
            shares = _share(abs(values - self.exact), self.allowed)
        # An infinity is right only where the reference is one, or rounds to one.
        return np.where(np.isfinite(values), shares, np.where(values == nearest, 0, np.inf))

    def _row_shares(self, got: Array, limit: float) -> Array:
        is_finite = np.isfinite(wide(self.nearest))
        error = np.linalg.norm(np.where(is_finite, wide(got) - self.exact, 0), axis=-1)
        size = np.linalg.norm(np.where(is_finite, self.exact, 0), axis=-1)
        return _share(error, limit * size + self.tiny * np.sqrt(got.shape[-1]))

    def measure(self, got: Array) -> Miss:
        """The elements if one of them fails, or else whichever measure is closer to failing."""
        with np.errstate(all="ignore"):
            elements = Miss(self._element_shares(got))
            if self.row_l2 is None or elements.worst > 1:
                return elements
            rows = Miss(self._row_shares(got, self.row_l2), of_rows=True)
        return rows if rows.worst > elements.worst else elements

    def _stand_ins(self, without_last_tile: ArrayLike | None) -> Iterator[tuple[str, Array]]:
        """Only wrong ones: zeros are the right answer for an empty context."""
        nearest = wide(self.nearest)
        zeros, scaled = np.zeros_like(self.nearest), rounded(1.1 * self.exact, self.dtype)
        for name, stand_in in (("all zeros", zeros), ("the reference times 1.1", scaled)):
            if not np.array_equal(wide(stand_in), nearest, equal_nan=True):
                yield name, stand_in
        if without_last_tile is not None and (np.isfinite(nearest) & (nearest != 0)).any():
            partial = _shaped("without_last_tile", without_last_tile, nearest.shape)
            yield "the reference without its last tile", rounded(partial, self.dtype)

    def check_stand_ins(self, name: str, without_last_tile: ArrayLike | None) -> None:
        for what, stand_in in self._stand_ins(without_last_tile):
            if self.measure(stand_in).worst <= 1:
                raise misuse(f"the check of {name} is too loose: {what} would pass")

    def explain(self, got: Array, miss: Miss, label: Callable[[tuple[int, ...]], str]) -> str:
        """What failed, and the worst places. `label` names a place in `got`."""
        shares = np.ravel(miss.shares)
        failing = np.flatnonzero(shares > 1)
        worst = failing[np.argsort(-shares[failing], kind="stable")[:_WORST_SHOWN]]
        lines = [f"{failing.size} of {shares.size} {'rows' if miss.of_rows else 'elements'} fail"]
        for flat in worst:
            at = tuple(map(int, np.unravel_index(flat, miss.shares.shape)))
            if miss.of_rows:
                error = f"{shares[flat]:.3g} times the relative L2 limit of {self.row_l2:.3g}"
                lines.append(f"  the row from {label((*at, 0))} is off by {error}")
            else:
                lines.append(f"  {label(at)} {self._explain_element(got, at)}")
        return "\n".join(lines)

    def _explain_element(self, got: Array, at: tuple[int, ...]) -> str:
        found = f"is {wide(got[at]):.9g}, but must be"
        if self.is_bitwise:
            codes = f"bits {_unsigned(got)[at]:#x}, not {_unsigned(self.given)[at]:#x}"
            return f"{found} {self.exact[at]:.9g} ({codes})"
        if self.allowed is not None:
            return f"{found} {self.exact[at]:.9g} within {self.allowed[at]:.3g}"
        within = f" within {self.codes} code{'s' * (self.codes > 1)}" if self.codes else ""
        return f"{found} {wide(self.nearest[at]):.9g}{within}"
