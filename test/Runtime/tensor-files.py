"""Tensor files in every form are read and saved with the same elements; broken ones are named.

RUN: env PYTHONPATH=%S/Inputs %python %s %t
"""

import json
import os
import struct

import ml_dtypes
import numpy as np
from flyrun import refuse, run, write

LAUNCH = "--grid 1 --block 1"


def kernel_of(count):
    """One that does nothing with its pointers."""
    pointers = ", ".join(f"ptr addrspace(1) %p{i}" for i in range(count))
    return write("idle.ll", f"define amdgpu_kernel void @idle({pointers}) {{ ret void }}")


def safetensors(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def npy(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


# Each file with the array that must come back.
cases = {}
base = np.arange(24).reshape(2, 3, 4)
for number, code in enumerate(["?", "i1", "u1", "<i2", ">u2", ">i4", "<u8", ">f2", ">f4", ">f8"]):
    for order in "CF":
        array = np.asarray(base.astype(code), order=order)
        with open(name := f"{number}{order}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
        cases[name] = array
for name, array in {"scalar.npy": np.float32(3), "empty.npy": np.zeros((3, 0))}.items():
    np.save(name, array)
    cases[name] = array
for kind, bits in [("bfloat16", "u2"), ("float8_e4m3fn", "u1"), ("float8_e5m2", "u1")]:
    array = base.astype(getattr(ml_dtypes, kind))
    np.save(f"{kind}.npy", array)
    cases[f"{kind}.npy"] = array.view(bits)
python2 = '{"shape": (2L, 1L), "fortran_order": False, "descr": "|u1"}'
cases[write("old.npy", npy(python2, b"\1\2"))] = np.array([[1], [2]], "u1")
two = {
    "__metadata__": {"format": "pt"},
    "a.weight": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]},
    "b": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [4, 8]},
    "c": {"dtype": "F4", "shape": [1, 4], "data_offsets": [8, 10]},
}
write("many.safetensors", safetensors(two, struct.pack("<fHHBB", 1.5, 0x3F80, 0x4000, 7, 8)))
cases["many.safetensors:a.weight"] = np.array([1.5], "f4")
cases["many.safetensors:b"] = np.array([[0x3F80], [0x4000]], "u2")
cases["many.safetensors:c"] = np.array([[7, 8]], "u1")
cases["i32[2,3]"] = np.zeros((2, 3), "i4")

saves = " ".join(f"--save {i}=out{i}.npy" for i in range(len(cases)))
run(kernel_of(len(cases)), " ".join(cases), f"{LAUNCH} {saves}")
for i, (name, expected) in enumerate(cases.items()):
    saved = np.load(f"out{i}.npy")
    assert saved.dtype == expected.dtype.newbyteorder("="), name
    assert saved.shape == expected.shape and np.array_equal(saved, expected), name

idle = kernel_of(1)
run(idle, "many.safetensors:b", f"{LAUNCH} --save 0=one.safetensors")
with open("one.safetensors", "rb") as file:
    header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
    assert header == {"tensor": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [0, 4]}}
    assert file.read() == b"\x80\x3f\x00\x40"
run(idle, "one.safetensors", LAUNCH)

with open("8C.npy", "rb") as file:
    good = file.read()
np.save("records.npy", np.zeros(2, [("a", "f4")]))
np.save("complex.npy", np.zeros(2, "c8"))
if not os.path.exists("pipe"):
    os.mkfifo("pipe")
fields = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
entry = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
broken = {
    "absent.npy": "No such file",
    "pipe": "it is not a regular file",
    write("text.npy", "this is some text"): "it is neither a .npy nor a .safetensors file",
    write("a.npy", good[:-1]): f"it is cut off: it has {len(good) - 1} bytes, but its header needs",
    write("b.npy", good[:40]): "it is cut off in its header",
    write("c.npy", b""): "it is cut off in its header",
    write("d.npy", good[:6] + b"\4" + good[7:]): "it has the unknown .npy version 4",
    write("e.npy", npy("{}")): "its header has no 'descr'",
    write("f.npy", npy("{'descr': '<f4'}")): "its header lacks 'fortran_order' or 'shape'",
    write("g.npy", npy(fields % "(2, x)")): "its shape is not a list of integers",
    write("h.npy", npy(fields % "(-1,)")): "its shape is negative or impossibly large",
    write("i.npy", npy(fields % str((2**40, 0, 2**40)))): "its shape is negative or impossibly",
    write("j.npy", npy(fields % str((1,) * 65))): "it has more than 64 dimensions",
    "records.npy": "it holds records, not numbers",
    "complex.npy": "its element type '<c8' is not supported",
    "8C.npy:x": "a .npy file has no named tensors",
    "many.safetensors": "it does not hold just one tensor, so write FILE:NAME; it has a.weight",
    "many.safetensors:z": "it has no tensor 'z'; it has a.weight, b, c",
    write("k", safetensors({"t": entry}, b"1234")): "it is cut off: it has",
    write("l", safetensors({"t": entry})[:20]): "it is cut off in its header",
    write("m", struct.pack("<Q", 2) + b"{]"): "its header is not JSON",
    write("n", safetensors({"t": {"dtype": "F32"}})): "its header lacks a proper 'dtype'",
    write("o", safetensors({"t": entry | {"shape": [3]}})): "its 'data_offsets' do not agree",
    write("p", safetensors({"t": entry | {"dtype": "C64"}})): "its element type 'C64' is not",
    "f33[2]": "it is no file, and 'f33' is no element type",
}
for name, problem in broken.items():
    refuse(idle, name, f"error: cannot read argument 0 ({name}): {problem}", LAUNCH)
refuse(idle, f"f64[{2**56}]", "cannot make room for argument 0", LAUNCH)
