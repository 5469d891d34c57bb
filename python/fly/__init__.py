"""Compiles Fly kernels, and calls them on NumPy arrays and DLPack tensors. See docs/python.md."""

from fly.device import Counts, Device
from fly.dtypes import pack, rounded, unpack
from fly.errors import Error, Message, Remark
from fly.module import Module, targets
from fly.program import Entry, Program, compile
from fly.tensors import Tensor

__all__ = [
    "Counts",
    "Device",
    "Entry",
    "Error",
    "Message",
    "Module",
    "Program",
    "Remark",
    "Tensor",
    "compile",
    "pack",
    "rounded",
    "targets",
    "unpack",
]
