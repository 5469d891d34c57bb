# RUN: %python %s
"""Rounding against a search of each type's values, and packing against the bytes written out."""

import ml_dtypes
import numpy as np
from checking import raises
from flytest import run_all

from fly.dtypes import bits, largest, pack, rounded, roundoff, unpack, wide
from fly.module import expression

SIGNED = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
SIGNED = [getattr(ml_dtypes, name) for name in [*SIGNED, "float6_e2m3fn", "float4_e2m1fn"]]


def test_rounding_at_every_midpoint():
    for dtype in [*SIGNED, np.float16]:
        codes = np.arange(2 ** (bits(dtype) - 1), dtype=f"u{np.dtype(dtype).itemsize}")
        values = wide(codes.view(dtype))
        values = values[np.isfinite(values)]
        low, high = values[:-1], values[1:]
        middle = (low + high) / 2
        even = np.where(np.arange(len(low)) % 2, high, low)
        # One f64 from the middle is where rounding through f32 goes wrong.
        below, above = np.nextafter(middle, 0), np.nextafter(middle, np.inf)
        for given, wanted in ((low, low), (middle, even), (below, low), (above, high)):
            for sign in (1, -1):
                assert (wide(rounded(sign * given, dtype)) == sign * wanted).all(), dtype


def test_saturation():
    assert wide(rounded([1e9, -np.inf], ml_dtypes.float8_e4m3fn)).tolist() == [448, -448]
    assert wide(rounded([250], ml_dtypes.float8_e4m3fnuz)).tolist() == [240]
    assert wide(rounded([1e39, -np.inf], ml_dtypes.bfloat16)).tolist() == [np.inf, -np.inf]
    assert rounded([2.5, 3.5, -300.0, 300], np.int8).tolist() == [2, 4, -128, 127]
    assert rounded([2**62 + 1], np.int64).tolist() == [2**62 + 1]
    assert rounded([0.5, 1, 5, 0], ml_dtypes.float8_e8m0fnu).view("u1").tolist() == [
        126,
        127,
        129,
        0,
    ]
    assert roundoff(ml_dtypes.bfloat16) == 2**-8 and largest(np.int8) == 127


def test_packing():
    values = rounded([[0.5, -6, 0, 1], [6, 4, -0.5, 3]], ml_dtypes.float4_e2m1fn)
    assert pack(values).tolist() == [[0xF1, 0x20], [0x67, 0x59]]
    assert pack(values.T).tolist() == [[0x71], [0x6F], [0x90], [0x52]]
    assert (unpack(pack(values), values.dtype) == values).all()
    sixes = np.array([1, 2, 3, 63], np.uint8).view(ml_dtypes.float6_e2m3fn)
    assert int.from_bytes(pack(sixes), "little") == 1 + (2 << 6) + (3 << 12) + (63 << 18)
    assert (unpack(pack(sixes), sixes.dtype) == sixes).all()
    with raises("cannot pack f4E2M1FN[2, 3] into whole bytes"):
        pack(values[:, :3])
    with raises("cannot unpack f32[2] into f4E2M1FN"):
        unpack(np.zeros(2, np.float32), values.dtype)


def test_parameter_texts():
    given = (True, np.int32(-3), 1e-6, (4,), None, ml_dtypes.bfloat16, np.dtype("i8"), "@f")
    assert expression(given) == "(true, -3, 1e-06, (4,), (), bf16, i64, @f)"
    for bad in (float("nan"), {1}, float):
        with raises("a parameter cannot be"):
            expression(bad)


run_all(globals())
