"""NumPy's and ml_dtypes' element types: their names in MLIR, rounding to them, and packing."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fly.errors import Error

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

_NARROW_FLOATS = {
    ml_dtypes.bfloat16: "bf16",
    ml_dtypes.float8_e4m3fn: "f8E4M3FN",
    ml_dtypes.float8_e4m3fnuz: "f8E4M3FNUZ",
    ml_dtypes.float8_e5m2: "f8E5M2",
    ml_dtypes.float8_e5m2fnuz: "f8E5M2FNUZ",
    ml_dtypes.float8_e8m0fnu: "f8E8M0FNU",
    ml_dtypes.float6_e2m3fn: "f6E2M3FN",
    ml_dtypes.float6_e3m2fn: "f6E3M2FN",
    ml_dtypes.float4_e2m1fn: "f4E2M1FN",
}
_NAMES: dict[DType, str] = {
    **{np.dtype(scalar): name for scalar, name in _NARROW_FLOATS.items()},
    **{np.dtype(f"float{n}"): f"f{n}" for n in (16, 32, 64)},
    **{np.dtype(f"int{n}"): f"i{n}" for n in (8, 16, 32, 64)},
    **{np.dtype(f"uint{n}"): f"ui{n}" for n in (8, 16, 32, 64)},
    np.dtype(ml_dtypes.int4): "i4",
    np.dtype(np.bool_): "i1",
}


def type_name(dtype: DTypeLike) -> str:
    """As MLIR writes it, such as bf16."""
    if np.dtype(dtype) not in _NAMES:
        raise Error(f"Fly has no element type for NumPy's {np.dtype(dtype)}")
    return _NAMES[np.dtype(dtype)]


def is_float(dtype: DTypeLike) -> bool:
    return type_name(dtype)[0] in "fb"


def limits(dtype: DTypeLike) -> Any:
    """The type's finfo or iinfo."""
    info: Any = ml_dtypes.finfo if is_float(dtype) else ml_dtypes.iinfo
    return info(np.uint8 if np.dtype(dtype) == np.bool_ else dtype)


def bits(dtype: DTypeLike) -> int:
    return int(limits(dtype).bits)


def largest(dtype: DTypeLike) -> float:
    """The largest finite value: 448 for f8E4M3FN, 127 for i8."""
    return float(limits(dtype).max)


def roundoff(dtype: DTypeLike) -> float:
    """u, the largest relative error of rounding to a float type: 2^-8 for bf16."""
    return float(limits(dtype).eps) / 2


def wide(values: ArrayLike) -> NDArray[np.float64]:
    """A copy in f64."""
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return np.array(values, dtype=np.float64)


def rounded(values: ArrayLike, dtype: DTypeLike) -> Array:
    """To nearest even, in one step. Integers, and floats of 8 bits or fewer, saturate."""
    info = limits(dtype)
    if not is_float(dtype) and np.asarray(values).dtype.kind in "iub":
        return np.asarray(np.clip(values, int(info.min), int(info.max))).astype(dtype)
    exact = wide(values)
    with np.errstate(over="ignore", invalid="ignore"):
        if not is_float(dtype):
            exact = np.rint(exact)
        if info.bits <= 8 or not is_float(dtype):
            exact = np.clip(exact, float(info.min), float(info.max))
        return np.asarray(exact).astype(dtype)


def pack(values: Array) -> NDArray[np.uint8]:
    """Packs a type of fewer than 8 bits along the last dimension, low bits first."""
    width = bits(values.dtype)
    if width >= 8 or not values.ndim or values.shape[-1] * width % 8:
        raise Error(f"cannot pack {type_name(values.dtype)}{list(values.shape)} into whole bytes")
    planes = np.unpackbits(values.view(np.uint8)[..., None], -1, width, "little")
    return np.packbits(planes.reshape(*values.shape[:-1], values.shape[-1] * width), -1, "little")


def unpack(data: Array, dtype: DTypeLike) -> Array:
    """The inverse of `pack`."""
    width = bits(dtype)
    if data.dtype != np.uint8 or width >= 8 or not data.ndim or data.shape[-1] * 8 % width:
        given = f"{type_name(data.dtype)}{list(data.shape)}"
        raise Error(f"cannot unpack {given} into {type_name(dtype)}")
    planes = np.unpackbits(data, -1, bitorder="little")
    planes = planes.reshape(*data.shape[:-1], data.shape[-1] * 8 // width, width)
    return np.packbits(planes, -1, "little")[..., 0].view(dtype)
