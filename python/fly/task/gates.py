"""The tolerances of AMD's public suite. They count only for coverage, on top of a case's own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fly.dtypes import Array, bits, is_float, rounded, wide
from fly.task.compare import has_sign, ordinals


@dataclass(frozen=True)
class Gate:
    text: str
    # Of an output and its reference, where that is finite.
    test: Callable[[Array, Array], bool]

    def admits(self, got: Array, reference: Array) -> bool:
        is_finite = np.isfinite(reference)
        if (wide(got[~is_finite]) != reference[~is_finite]).any():
            return False
        return not is_finite.any() or self.test(got[is_finite], reference[is_finite])


def _is_exact(got: Array, reference: Array) -> bool:
    return bool((wide(got) == wide(rounded(reference, got.dtype))).all())


def _is_near_peak(share: float, got: Array, reference: Array) -> bool:
    return bool(abs(wide(got) - reference).max() <= share * abs(reference).max())


def _is_close(tolerance: float, outliers: float, got: Array, reference: Array) -> bool:
    is_close = abs(wide(got) - reference) <= tolerance * (1 + abs(reference))
    return bool((~is_close).mean() <= outliers)


def _is_quantised(got: Array, reference: Array) -> bool:
    if bits(got.dtype) > 8:
        return bool((abs(wide(got) - reference) <= 1e-3 * abs(reference)).all())
    # Bytes hold fp4 codes, and one step of an E8M0 scale is a factor of two.
    if bits(got.dtype) < 8 or not has_sign(got.dtype):
        return _is_exact(got, reference)
    return bool((abs(ordinals(got) - ordinals(rounded(reference, got.dtype))) <= 1).all())


def _with_exact_indices(test: Callable[[Array, Array], bool], got: Array, reference: Array) -> bool:
    return (test if is_float(got.dtype) or got.itemsize == 1 else _is_exact)(got, reference)


def near_peak(share: float) -> Gate:
    test = partial(_with_exact_indices, partial(_is_near_peak, share))
    return Gate(f"max|err| / max|ref| <= {share:g}", test)


def close(tolerance: float, outliers: float = 0) -> Gate:
    test = partial(_with_exact_indices, partial(_is_close, tolerance, outliers))
    but = f", but for {outliers:.0%}" if outliers else ""
    return Gate(f"atol = rtol = {tolerance:g}{but}", test)


EXACT = Gate("exact results", _is_exact)
QUANTISED = Gate("codes within 1, or exact in fp4, and scales within 0.001", _is_quantised)
