# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Buffer resources: descriptor bits, the bounds rule, and wrapped offsets."""

import subprocess

import numpy as np
from simtest import CHIPS, fails, kernel, per_lane, run, same, wave_size

FLAGS = {"gfx942": 0x27000, "gfx950": 0x27000, "gfx1100": 0x31027000, "gfx1201": 0x31027000}
FLAGS["gfx1250"] = 0
BUFFER = "@llvm.amdgcn.raw.ptr.buffer"
R = "ptr addrspace(8) %r"


def with_resource(chip, records, body, flags=None, stride=0):
    """%r covers `records` bytes of %data, and %mine is the lane's 16 bytes of %out."""
    options = f"i16 {stride}, i64 {records}, i32 {FLAGS[chip] if flags is None else flags}"
    start = f"""%r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr %data, {options})
                %mine = getelementptr [16 x i8], ptr %out, i32 %lane\n"""
    return kernel(start + body, "ptr %data, ptr %out")


def load(t, step, soffset=0):
    return f"""%offset = mul i32 %lane, {step}
               %v = call {t} {BUFFER}.load({R}, i32 %offset, i32 {soffset}, i32 0)
               store {t} %v, ptr %mine"""


def arrays(chip, dtype):
    return np.arange(1, 513).astype(dtype), np.zeros((wave_size(chip), 16), np.uint8).view(dtype)


def test_bounds(chip):
    lane = np.arange(wave_size(chip))
    # Vectors are checked by the dword, and a dword that straddles the end is out.
    data, out = arrays(chip, np.uint16)
    run(with_resource(chip, 46, load("<8 x half>", 16)), chip, data, out)
    same(out.ravel(), np.where(np.arange(out.size) < 22, data[: out.size], 0), "vector load")
    data, out = arrays(chip, np.uint16)
    run(with_resource(chip, 47, load("i16", 2)), chip, data, out)
    same(out[:, 0], np.where(lane < 23, lane + 1, 0), "narrow load")

    data, out = arrays(chip, np.int32)
    body = f"""%offset = mul i32 %lane, 12
               call void {BUFFER}.store(<3 x i32> splat (i32 -1), {R}, i32 %offset, i32 0, i32 0)"""
    run(with_resource(chip, 34, body), chip, data, out)
    same(data[:12], [-1] * 8 + [9, 10, 11, 12], "store")

    data, out = arrays(chip, np.int32)
    run(
        with_resource(chip, 40, load("i32", 4, 16)),
        chip,
        data,
        out,
        warning="only soffset puts this access out of bounds",
    )
    same(out[:, 0], np.where(lane < 6, lane + 5, 0), "soffset")

    data, out = arrays(chip, np.int32)
    body = f"""%offset = and i32 %lane, -4
               %v = call i32 {BUFFER}.atomic.add(i32 10, {R}, i32 %offset, i32 0, i32 0)
               store i32 %v, ptr %mine"""
    run(with_resource(chip, 10, body), chip, data, out)
    same(data[:4], [41, 42, 3, 4], "atomic")
    same(out[:10, 0], [1, 11, 21, 31, 2, 12, 22, 32, 0, 0], "old values")


def test_descriptor_bits():
    records = 2**32 + 256
    for chip, expected in [
        ("gfx942", 0x123456789ABC | 5 << 48 | 256 << 64 | 0x27003 << 96),
        ("gfx1250", 0x123456789ABC | records << 57 | 5 << 108 | 3 << 124),
    ]:
        body = f"""%r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(
          ptr inttoptr (i64 u0x123456789ABC to ptr), i16 5, i64 {records}, i32 u0x27003)"""
        (bits,) = per_lane(chip, {}, [("i128", 16, f"ptrtoint {R} to i128")], body)
        assert int.from_bytes(bits[0].tobytes(), "little") == expected, chip


def test_flags():
    data, out = arrays("gfx1201", np.int32)
    run(with_resource("gfx1201", 8, load("i32", 4), 0x21027000), "gfx1201", data, out)
    same(out[:, 0], data[:32], "OOB_SELECT = 2 checks nothing")
    run(with_resource("gfx1201", 0, load("i32", 4), 0x21027000), "gfx1201", data, out)
    same(out[:, 0], np.zeros(32, int), "unless there are no records")
    for chip, message, options in [
        ("gfx1201", "an OOB_SELECT other than 2 or 3", {"flags": 0x27000}),
        ("gfx942", "no data format", {"flags": 0}),
        ("gfx942", "a stride", {"stride": 4}),
        ("gfx1250", "a stride", {"stride": 4}),
    ]:
        fails(message, with_resource(chip, 8, load("i32", 4), **options), chip, data, out)
    wide = with_resource("gfx942", 8, load("<8 x i32>", 4))
    fails("a buffer access of type <8 x i32> is not modelled", wide, "gfx942", data, out)
    # A descriptor that promises more than the buffer has does not hide the fault.
    generous = with_resource("gfx1201", 2**32 - 1, load("i32", 128))
    fails("at byte 2048 of the buffer of kernel argument 0", generous, "gfx1201", data, out)


def test_wrapping():
    data, out = arrays("gfx942", np.int32)
    access = (
        f"\n%v = call i32 {BUFFER}.load({R}, i32 %bytes, i32 0, i32 0)\nstore i32 %v, ptr %mine"
    )
    for arithmetic in [
        "%i = add i32 %lane, 1073741824\n%bytes = mul i32 %i, 4",
        "%i = or disjoint i32 %lane, 1073741824\n%bytes = shl i32 %i, 2",
        "%i = zext i32 %lane to i64\n%j = shl i64 %i, 32\n%bytes = trunc i64 %j to i32",
    ]:
        ir = with_resource("gfx942", 2048, arithmetic + access)
        fails("wrapped buffer offset: about 4.295e+09 bytes", ir, "gfx942", data, out)
    # Neither passing below zero on the way nor masking lanes with a huge offset is a wrap.
    arithmetic = """%i = sub i32 %lane, 100
                    %j = mul i32 %i, 4
                    %on = icmp ult i32 %lane, 3
                    %k = select i1 %on, i32 %j, i32 u0x80000000
                    %bytes = add i32 %k, 400"""
    run(with_resource("gfx942", 2048, arithmetic + access), "gfx942", data, out)
    same(out[:5, 0], [1, 2, 3, 0, 0], "masked lanes")


def test_optimised_offsets():
    """The optimiser drops the high bits of a constant that a later shift pushes out."""
    data, out = arrays("gfx942", np.int32)
    body = f"""%seven = load i32, ptr %out
               %back = mul i32 %seven, -3
               %ahead = add i32 %lane, 32
               %i = add i32 %back, %ahead
               %bytes = mul i32 %i, 4
               %v = call i32 {BUFFER}.load({R}, i32 %bytes, i32 0, i32 0)
               store i32 %v, ptr %mine"""
    source = with_resource("gfx942", 2048, body)
    ir = subprocess.check_output(["opt", "-S", "-O3"], input=source, text=True)
    assert str(2**30 - 3) in ir, ir
    out[0, 0] = 7
    run(ir, "gfx942", data, out)
    same(out[:, 0], 12 + np.arange(64), "a negative stride")


def test_other_forms():
    data, out = arrays("gfx1201", np.float32)
    body = f"""%a = call float {BUFFER}.atomic.fadd(float 0.5, {R}, i32 0, i32 0, i32 0)
      %b = call float {BUFFER}.atomic.fmax(float 7.0, {R}, i32 4, i32 0, i32 0)
      %c = call i32 {BUFFER}.atomic.cmpswap(i32 0, i32 u0x40400000, {R}, i32 8, i32 0, i32 0)
      %d = call i32 {BUFFER}.atomic.smax(i32 -1, {R}, i32 12, i32 0, i32 0)
      %bits = ptrtoint {R} to i128
      %words = bitcast i128 %bits to <4 x i32>
      %eight = call <8 x i32> @llvm.amdgcn.s.buffer.load(<4 x i32> %words, i32 8, i32 0)
      store <8 x i32> %eight, ptr %out"""
    run(with_resource("gfx1201", 32, body), "gfx1201", data, out)
    same(data[:4], np.float32([17, 7, 0, 4]), "atomics")
    same(out.ravel()[:8], np.float32([0, 4, 5, 6, 7, 8, 0, 0]), "scalar load")
    fails(
        "gfx942 does not have 'llvm.amdgcn.raw.ptr.buffer.atomic.fmax' for float",
        with_resource("gfx942", 32, body),
        "gfx942",
        data,
        out,
    )


for name in CHIPS:
    test_bounds(name)
test_descriptor_bits()
test_flags()
test_wrapping()
test_optimised_offsets()
test_other_forms()
