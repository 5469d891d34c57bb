"""Poison, and the ledger of which bytes the kernels changed and which the case accounts for."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.array_utils import byte_bounds

from fly.dtypes import Array, DType, bits, is_float, limits, type_name
from fly.task.failures import misuse
from fly.tensors import host_bytes


def poison(shape: tuple[int, ...], dtype: DType, serial: int) -> Array:
    """NaNs, or unlikely integers. They vary with `serial`, so that copied poison shows too."""
    if bits(dtype) < 8:
        name = type_name(dtype)
        raise misuse(f"{name} is stored packed: use u8, and `packed=` to check it")
    if not is_float(dtype):
        pattern = int.from_bytes(bytes([0xA5 + serial % 64]) * dtype.itemsize)
    elif dtype.itemsize == 1:
        pattern = 0x80 if dtype in (ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz) else 0xFF
    else:
        quiet_nan = 2 ** bits(dtype) - 2 ** (limits(dtype).nmant - 1)
        pattern = quiet_nan + 1 + (36 + serial) % 62
    array = np.empty(shape, dtype)
    array.view(f"u{dtype.itemsize}")[...] = pattern
    return array


def _owner(array: Array) -> Array:
    """The array that a view was cut from."""
    base: Any = array
    while (base := getattr(base, "base", None)) is not None:
        array = base if isinstance(base, np.ndarray) else array
    return array


class Buffer:
    """A whole array that a kernel has been given, or given a view of."""

    def __init__(self, array: Array, name: str) -> None:
        self.array, self.name = array, name
        self.start, end = byte_bounds(array) if array.size else (array.ctypes.data,) * 2
        self.bytes = host_bytes(self.start, end)
        # One entry for each byte. The pages of these stay untouched for an input.
        self.changed = np.zeros(self.bytes.size, np.bool_)
        self.checked = np.zeros(self.bytes.size, np.bool_)
        self.ignored = np.zeros(self.bytes.size, np.bool_)

    def over(self, mask: Array, view: Array) -> Array:
        """A mask's entries for the elements of a view, an unsigned integer for each."""
        unsigned = f"u{view.itemsize}"
        if not view.size:
            return np.zeros(view.shape, unsigned)
        return np.ndarray(view.shape, unsigned, mask, view.ctypes.data - self.start, view.strides)

    def mark(self, mask: Array, view: Array, at: Any) -> None:
        self.over(mask, view)[at] = int.from_bytes(b"\1" * view.itemsize)

    def stray_writes(self) -> str:
        """Describes the changes that no check accounts for, if there are any."""
        if not self.changed.any():
            return ""
        stray = self.over(self.changed & ~self.checked & ~self.ignored, self.array) != 0
        if not stray.any():
            return ""
        first = list(map(int, np.unravel_index(stray.argmax(), stray.shape)))
        whole = f"{type_name(self.array.dtype)}{list(self.array.shape)}"
        return (
            f"{self.name} was written where it must stay as it was: "
            f"{stray.sum()} of the elements of its {whole}, first at {first}"
        )


class Ledger:
    def __init__(self) -> None:
        self.buffers: dict[int, Buffer] = {}

    def enter(self, view: Array, name: str = "") -> Buffer:
        """A buffer has no name until a kernel takes it."""
        owner = _owner(view)
        if id(owner) not in self.buffers:
            self.buffers[id(owner)] = Buffer(owner, name)
        buffer = self.buffers[id(owner)]
        buffer.name = buffer.name or name
        return buffer

    def find(self, view: Array) -> Buffer:
        buffer = self.buffers.get(id(_owner(view)))
        if not buffer or not buffer.name:
            raise misuse(
                "no kernel has been given this array. It may be a copy: "
                "pick elements with `at=`, since indexing with arrays copies them"
            )
        return buffer
