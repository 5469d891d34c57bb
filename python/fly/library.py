"""libFly.so, with the structs and prototypes of the headers in include/Fly."""

import ctypes
import functools
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_double,
    c_int,
    c_int8,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

# A handle is a struct of one pointer, which is passed as that pointer is.
Handle = c_void_p


class String(ctypes.Structure):
    """FlyString, and MlirStringRef too."""

    _fields_ = (("data", POINTER(ctypes.c_char)), ("length", c_size_t))

    @classmethod
    def of(cls, text: str | bytes) -> "String":
        data = os.fsencode(text)
        return cls(ctypes.create_string_buffer(data), len(data))

    def __bytes__(self) -> bytes:
        return ctypes.string_at(self.data, self.length) if self.length else b""

    def __str__(self) -> str:
        return bytes(self).decode(errors="replace")


class FlyMessage(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("file", String),
        ("line", c_uint32),
        ("column", c_uint32),
        ("text", String),
    )


class FlyCount(ctypes.Structure):
    _fields_ = (
        ("name", String),
        ("value", c_uint64),
        ("scope", c_int),
        ("file", String),
        ("line", c_uint32),
        ("buffer", c_uint64),
    )


class FlyTensor(ctypes.Structure):
    _fields_ = (
        ("address", c_uint64),
        ("elementType", String),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class FlyArgument(ctypes.Structure):
    INTEGER, FLOAT, TENSOR = range(3)
    _fields_ = (
        ("kind", c_int),
        ("integer", c_int64),
        ("real", c_double),
        ("tensor", FlyTensor),
        ("label", String),
    )


class FlyLaunch(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("cluster", c_uint32 * 3),
        ("dynamicLdsBytes", c_uint32),
        ("stream", Handle),
    )


DiagnosticCallback = CFUNCTYPE(None, c_int, String, c_uint, c_uint, String, c_void_p)
MessageCallback = CFUNCTYPE(None, POINTER(FlyMessage), c_void_p)
StringCallback = CFUNCTYPE(None, String, c_void_p)
CountCallback = CFUNCTYPE(None, POINTER(FlyCount), c_void_p)


class FlyMessageHandler(ctypes.Structure):
    _fields_ = (("callback", MessageCallback), ("userData", c_void_p))


# The result, then the parameters.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "flyContextCreate": (Handle,),
    "flyContextDestroy": (None, Handle),
    "flyModuleDestroy": (None, Handle),
    "flyGetNumTargets": (c_ssize_t,),
    "flyGetVersion": (String,),
    "flyGetTargetName": (String, c_ssize_t),
    "flyModuleCreateParse": (Handle, Handle, String, String, DiagnosticCallback, c_void_p),
    "flyModuleMerge": (c_int8, Handle, Handle, DiagnosticCallback, c_void_p),
    "flyModuleDefine": (c_int8, Handle, String, String, DiagnosticCallback, c_void_p),
    "flyCompileOptionsCreate": (Handle, String),
    "flyCompileOptionsDestroy": (None, Handle),
    "flyCompileOptionsSetFormat": (None, Handle, c_int),
    "flyCompileOptionsAddFormat": (None, Handle, c_int),
    "flyCompilationCreate": (Handle, Handle, Handle, DiagnosticCallback, c_void_p),
    "flyCompilationDestroy": (None, Handle),
    "flyCompilationGetOutput": (String, Handle, c_int),
    "flyProgramCreate": (Handle, Handle, Handle, Handle),
    "flyProgramDestroy": (None, Handle),
    "flyProgramFindHostFunction": (Handle, Handle, String),
    "flyProgramFindKernel": (Handle, Handle, String),
    "flyEntryGetName": (String, Handle),
    "flyEntryGetNumArguments": (c_size_t, Handle),
    "flyEntryGetArgumentName": (String, Handle, c_size_t),
    "flyEntryGetArgumentType": (String, Handle, c_size_t),
    "flyEntryCallHostFunction": (c_bool, Handle, POINTER(FlyArgument), c_size_t, Handle),
    "flyEntryLaunchKernel": (c_bool, Handle, POINTER(FlyArgument), c_size_t, POINTER(FlyLaunch)),
    "flyDeviceCreateHip": (Handle, c_int, FlyMessageHandler),
    "flyDeviceCreateCuda": (Handle, c_int, FlyMessageHandler),
    "flyDeviceCreateSimulator": (Handle, String, FlyMessageHandler),
    "flyDeviceCreateDefault": (Handle, String, FlyMessageHandler),
    "flyDeviceDestroy": (None, Handle),
    "flyDeviceGetChip": (String, Handle),
    "flyDeviceIsSimulator": (c_bool, Handle),
    "flyDeviceSetPrintCallback": (None, Handle, StringCallback, c_void_p),
    "flyDeviceSynchronize": (c_bool, Handle),
    "flyDeviceAllocate": (c_uint64, Handle, c_size_t),
    "flyDeviceFree": (c_bool, Handle, c_uint64),
    "flyDeviceUpload": (c_bool, Handle, c_uint64, c_void_p, c_size_t, Handle),
    "flyDeviceDownload": (c_bool, Handle, c_void_p, c_uint64, c_size_t, Handle),
    "flyEventCreate": (Handle, Handle),
    "flyEventDestroy": (c_bool, Handle, Handle),
    "flyEventRecord": (c_bool, Handle, Handle, Handle),
    "flyEventMeasure": (c_bool, Handle, Handle, Handle, POINTER(c_double)),
    "flySimulatorBorrow": (c_uint64, Handle, c_void_p, c_size_t),
    "flySimulatorSetOptimized": (None, Handle, c_bool),
    "flySimulatorSetStepLimit": (None, Handle, c_uint64),
    "flySimulatorSetCounting": (None, Handle, c_bool),
    "flySimulatorVisitCounts": (None, Handle, CountCallback, c_void_p),
}


def _library_path() -> str:
    package = Path(__file__).resolve().parent
    # In a wheel, or in a checkout.
    places = (prefix / "lib" / "libFly.so" for prefix in (package, package.parent.parent / "build"))
    found = next((str(place) for place in places if place.exists()), "libFly.so")
    return os.environ.get("FLY_LIBRARY") or found


@functools.cache
def library() -> ctypes.CDLL:
    path = _library_path()
    try:
        loaded = ctypes.CDLL(path)
        for name, (result, *parameters) in PROTOTYPES.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as error:
        raise ImportError(
            f"cannot load Fly's library: {error}. Run `make build`, or set FLY_LIBRARY to libFly.so"
        ) from None
    return loaded
