"""Reads the tensors of other libraries, such as PyTorch, through DLPack. Nothing is copied."""

import ctypes
import math
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np

from fly.device import Device
from fly.dtypes import Array, DType, type_name
from fly.errors import Error
from fly.tensors import Tensor

_CPU, _CUDA, _CUDA_HOST, _ROCM, _ROCM_HOST = 1, 2, 3, 10, 11
_GPUS = {_CUDA: ("cuda", "NVIDIA"), _ROCM: ("hip", "AMD")}
_CUDA_DEFAULT_STREAM = 1  # DLPack forbids 0 for CUDA
_READ_ONLY, _COPIED = 1, 2

# By type code, bits and lanes.
_TYPES: dict[tuple[int, int, int], Any] = {
    **{(0, n, 1): f"int{n}" for n in (8, 16, 32, 64)},
    **{(1, n, 1): f"uint{n}" for n in (8, 16, 32, 64)},
    **{(2, n, 1): f"float{n}" for n in (16, 32, 64)},
    (4, 16, 1): ml_dtypes.bfloat16,
    (6, 8, 1): np.bool_,
    (10, 8, 1): ml_dtypes.float8_e4m3fn,
    (11, 8, 1): ml_dtypes.float8_e4m3fnuz,
    (12, 8, 1): ml_dtypes.float8_e5m2,
    (13, 8, 1): ml_dtypes.float8_e5m2fnuz,
    (14, 8, 1): ml_dtypes.float8_e8m0fnu,
    (17, 4, 2): np.uint8,  # pairs of fp4
}


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _DLTensor),
    )


_is_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _export(source: Any, stream: int | None) -> object:
    try:
        try:
            return source.__dlpack__(stream=stream, max_version=(1, 1))
        except TypeError:  # a library from before DLPack 1.0
            return source.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        raise Error(f"its library does not export it: {error}") from error


def _contents(capsule: object) -> tuple[_DLTensor, int]:
    """The capsule is left unconsumed, so it frees the tensor itself when it is dropped."""
    if _is_capsule(capsule, b"dltensor"):
        return _DLTensor.from_address(_open_capsule(capsule, b"dltensor")), 0
    if not _is_capsule(capsule, b"dltensor_versioned"):
        raise Error("its __dlpack__ gives no DLPack capsule")
    versioned = _Versioned.from_address(_open_capsule(capsule, b"dltensor_versioned"))
    if versioned.major != 1:
        raise Error(f"it has DLPack version {versioned.major}, but Fly reads version 1")
    return versioned.tensor, versioned.flags


def _check_place(kind: int, ordinal: int, device: Device) -> None:
    if kind in (_CPU, _CUDA_HOST, _ROCM_HOST):
        return
    if kind not in _GPUS:
        raise Error(f"it is on DLPack device type {kind}, which is not the host, CUDA or ROCm")
    needed, vendor = _GPUS[kind]
    if device.kind not in (needed, "sim"):
        raise Error(f"it is on an {vendor} GPU, but the program runs on {device.target}")
    if device.is_simulator or ordinal != device.ordinal:
        where = "in the simulator" if device.is_simulator else f"on GPU {device.ordinal}"
        raise Error(f"it is on GPU {ordinal}, but the program runs {where}")


def _host_array(tensor: Tensor, dtype: DType, is_read_only: bool) -> Array:
    if not math.prod(tensor.shape):
        return np.empty(tensor.shape, dtype)
    interface = {
        "version": 3,
        "data": (tensor.address, is_read_only),
        "typestr": np.dtype(f"u{dtype.itemsize}").str,
        "shape": tensor.shape,
        "strides": tuple(stride * dtype.itemsize for stride in tensor.strides),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)


def borrow(source: Any, device: Device, stream: int) -> tuple[Tensor | Array, object]:
    """A GPU's tensor, or a NumPy view of the host's; and an object that keeps it valid."""
    kind, ordinal = map(int, source.__dlpack_device__())
    _check_place(kind, ordinal, device)
    # Naming the stream has the other library order its pending work before ours.
    named = {_ROCM: stream, _CUDA: stream or _CUDA_DEFAULT_STREAM}
    capsule = _export(source, named.get(kind))
    given, flags = _contents(capsule)
    element = given.code, given.bits, given.lanes
    if element not in _TYPES:
        raise Error(f"Fly has no element type for DLPack's code, bits and lanes {element}")
    dtype = np.dtype(_TYPES[element])
    shape = tuple(given.shape[: given.ndim])
    dense = (math.prod(shape[i + 1 :]) for i in range(given.ndim))
    strides = tuple(given.strides[: given.ndim] if given.strides else dense)
    tensor = Tensor(given.data + given.byte_offset, type_name(dtype), shape, strides)
    if kind in _GPUS:
        return tensor, capsule
    # A write to a copy would be lost.
    return _host_array(tensor, dtype, bool(flags & (_READ_ONLY | _COPIED))), capsule
