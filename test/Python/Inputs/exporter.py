"""A DLPack producer written from dlpack.h, for tensors that NumPy cannot export."""

import ctypes
import struct

_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Exporter:
    """With no `version` it is from before DLPack 1.0."""

    def __init__(self, address, shape, device=(1, 0), dtype=(2, 32, 1), offset=0, version=None):
        self.device, self.version, self.streams = device, version, []
        self.shape = (ctypes.c_int64 * len(shape))(*shape)
        fields = (address, *device, len(shape), *dtype, ctypes.addressof(self.shape), 0, offset)
        tensor = struct.pack("<QiiiBBHQQQ", *fields)
        header = struct.pack("<IIQQQ", version, 0, 0, 0, 0) if version else b""
        self.managed = ctypes.create_string_buffer(header + tensor + bytes(16))

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None, **newer):
        if newer and not self.version:
            raise TypeError("unexpected keyword argument")
        self.streams.append(stream)
        name = b"dltensor_versioned" if self.version else b"dltensor"
        return _capsule(self.managed, name, None)


class OnlyDlpack:
    """Hides that something is a NumPy array."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__
