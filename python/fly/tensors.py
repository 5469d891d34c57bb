"""Tensors in a device's memory, and how NumPy arrays get there for a call."""

import contextlib
import ctypes
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.array_utils import byte_bounds

from fly.device import Device
from fly.dtypes import Array, bits, type_name
from fly.errors import Error

_GUARD_BYTE = 0xFB


@dataclass(frozen=True)
class Tensor:
    """Memory that is on the device already."""

    address: int
    element_type: str  # as MLIR names it
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements


def host_bytes(start: int, end: int) -> Array:
    """The host's memory between two addresses. It is not copied, and not kept alive."""
    return np.frombuffer(memoryview((ctypes.c_uint8 * (end - start)).from_address(start)), np.uint8)


def check_array(array: Array) -> None:
    """Refuses an array that a kernel would misread."""
    name = type_name(array.dtype)
    if bits(array.dtype) < 8:
        raise Error(f"it holds one {name} to a byte: pass fly.pack(array)")
    if any(stride % array.itemsize for stride in array.strides):
        raise Error(f"its strides of {array.strides} bytes are not whole elements")


@dataclass
class _Region:
    """Host memory that arrays share, and where the device has it."""

    start: int
    end: int
    is_writeable: bool
    address: int = 0
    copy: Array | None = None  # with the guard bands; none where the simulator works in place


class Staging(contextlib.ExitStack):
    """Puts arrays on a device until the `with` block ends. Arrays that overlap still do so there.

    The simulator works on the arrays themselves, and faults on any access outside them. A GPU gets
    copies, with `guard` bytes on both sides that must not change.
    """

    def __init__(
        self, device: Device, arrays: Iterable[Array], stream: int = 0, guard: int = 0
    ) -> None:
        super().__init__()
        self._device, self._stream = device, stream
        self._guard = 0 if device.is_simulator else guard
        self._arrays = sorted((array for array in arrays if array.size), key=byte_bounds)
        self._regions: list[_Region] = []
        for array in self._arrays:
            start, end = byte_bounds(array)
            if self._regions and start < (last := self._regions[-1]).end:
                last.end = max(last.end, end)
                last.is_writeable |= array.flags.writeable
            else:
                self._regions.append(_Region(start, end, array.flags.writeable))
        try:
            for region in self._regions:
                self._place(region)
        except BaseException:
            self.close()
            raise

    def _obtain(self, function: str, *arguments: int) -> int:
        address = self._device.call(function, *arguments)
        self.callback(self._device.call, "flyDeviceFree", address)
        return address

    def _place(self, region: _Region) -> None:
        data = host_bytes(region.start, region.end)
        if self._guard or not region.is_writeable:
            data = region.copy = np.pad(data, self._guard, constant_values=_GUARD_BYTE)
        if self._device.is_simulator:
            address = self._obtain("flySimulatorBorrow", data.ctypes.data, data.size)
        else:
            address = self._obtain("flyDeviceAllocate", data.size)
            self._device.call("flyDeviceUpload", address, data.ctypes.data, data.size, self._stream)
        region.address = address + self._guard

    def tensor(self, array: Array) -> Tensor:
        """One of the arrays, or a view of one."""
        if array.size:
            start = array.ctypes.data
            region = next(r for r in self._regions if r.start <= start < r.end)
            address = region.address + start - region.start
        else:
            address = self._obtain("flyDeviceAllocate", 0)
        strides = tuple(stride // array.itemsize for stride in array.strides)
        return Tensor(address, type_name(array.dtype), array.shape, strides)

    def fetch(self) -> None:
        """Waits for the stream, and brings what the device wrote into the arrays."""
        for region in self._regions:
            host = host_bytes(region.start, region.end)
            data = host if region.copy is None else region.copy
            if not self._device.is_simulator:
                source = region.address - self._guard
                self._device.call(
                    "flyDeviceDownload", data.ctypes.data, source, data.size, self._stream
                )
            if region.copy is None:
                continue
            before, inside, after = np.split(data, [self._guard, self._guard + host.size])
            for side, band in (("before", before), ("after", after)):
                if (band != _GUARD_BYTE).any():
                    raise Error(f"the call wrote {side} an array of {host.size} bytes")
            if region.is_writeable:
                host[:] = inside
            elif (host != inside).any():
                raise Error(f"the call wrote to a read-only array of {host.size} bytes")
