# RUN: env PYTHONPATH=%S/Inputs %python %s
"""lib/Support/SmallFloat against ml_dtypes: every code, and both sides of every rounding step."""

import subprocess

import ml_dtypes
import numpy as np
from simtest import same

np.seterr(all="ignore")
NAMES = """bfloat16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz
           float6_e2m3fn float6_e3m2fn float4_e2m1fn float8_e8m0fnu"""
FORMATS = [np.float16] + [getattr(ml_dtypes, name) for name in NAMES.split()]


def convert(data, dtype, *arguments):
    output = subprocess.check_output(["small-float", *map(str, arguments)], input=data.tobytes())
    return np.frombuffer(output, dtype)


for number, dtype in enumerate(FORMATS):
    storage = f"u{np.dtype(dtype).itemsize}"
    codes = np.arange(1 << ml_dtypes.finfo(dtype).bits, dtype=np.uint32)
    values = codes.astype(storage).view(dtype).astype(np.float32)
    same(convert(codes, np.float32, number, "decode"), values, f"decoding {dtype}")

    finite = np.unique(values[np.isfinite(values)]).astype(np.float64)
    beyond = finite[-1] + (finite[-1] - finite[-2]) * np.array([1, 2, 1000])
    points = np.concatenate([-beyond[::-1], finite, beyond])
    middles = ((points[1:] + points[:-1]) / 2).astype(np.float32)
    around = [np.nextafter(middles, np.float32(side)) for side in (-np.inf, np.inf)]
    inputs = np.concatenate([values, middles, *around, np.float32([np.inf, -np.inf])])
    if dtype == ml_dtypes.float8_e8m0fnu:
        # ml_dtypes rounds f32's subnormals up, not to nearest.
        inputs = inputs[~(abs(inputs) < 2.0**-126)]
    actual = convert(inputs.astype(np.float64), np.uint32, number).astype(storage).view(dtype)
    same(actual, inputs.astype(dtype), f"encoding {dtype}")
