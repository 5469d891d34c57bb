# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""NVIDIA's arithmetic and conversions, against NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
from simtest import NVIDIA, per_lane, rng, same

np.seterr(all="ignore")
THREADS = 256
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, -1e-40, -140, 2e38, 3.4e38, 2.5, 464, -7e4]


def numbers():
    values = rng.normal(0, 1, THREADS) * 2 ** rng.uniform(-12, 12, THREADS)
    values[rng.permutation(THREADS)[: len(SPECIAL)]] = SPECIAL
    return values.astype(np.float32)


def check(inputs, cases):
    """`cases` maps a call to its type and expected values."""
    outputs = [(t, e.nbytes // THREADS, f"call {t} @llvm.nvvm.{c}") for c, (t, e) in cases.items()]
    results = per_lane(NVIDIA, inputs, outputs)
    for (call, (_, expected)), actual in zip(cases.items(), results, strict=True):
        same(actual.view(expected.dtype), expected, call)


def flush(x):
    return np.where(abs(x) < 2.0**-126, np.copysign(0, x), x).astype(np.float32)


a, b = numbers(), numbers()
FLOATS = {"a": ("float", a), "b": ("float", b)}
FUNCTIONS = {
    "ex2.approx{}.f32": np.exp2,
    "lg2.approx{}.f": np.log2,
    "sin.approx{}.f": np.sin,
    "cos.approx{}.f": np.cos,
    "rcp.rn{}.f": lambda x: 1 / x,
    "rsqrt.approx{}.f": lambda x: 1 / np.sqrt(x),
    "sqrt.approx{}.f": np.sqrt,
    "round{}.f": np.rint,
    "saturate{}.f": lambda x: np.where(x > 0, np.minimum(x, 1), 0),
    "div.full{}": np.divide,
    "div.approx{}.f": lambda x, y: np.where(abs(y) > 2.0**126, x * (0 / y), x / y),
    "add.rn{}.f": np.add,
    "mul.rn{}.f": np.multiply,
    "fmax{}.f": np.fmax,
    "fmin{}.nan.f": np.minimum,
}
cases = {"rcp.approx.ftz.f(float %a)": ("float", flush(1 / flush(a)))}
for name, function in FUNCTIONS.items():
    count = 2 if name[:3] in ("div", "add", "mul", "fma", "fmi") else 1
    operands = ", ".join(["float %a", "float %b"][:count])
    for suffix, treat in {"": np.float32, ".ftz": flush}.items():
        exact = function(*(treat(x).astype(np.float64) for x in (a, b)[:count]))
        cases[f"{name.format(suffix)}({operands})"] = ("float", treat(exact.astype(np.float32)))
for mode, function in {"rn": np.rint, "rz": np.trunc, "rm": np.floor, "rp": np.ceil}.items():
    whole = np.nan_to_num(function(a.astype(np.float64)))
    cases[f"f2i.{mode}(float %a)"] = ("i32", whole.clip(-(2**31), 2**31 - 1).astype(np.int32))
    cases[f"f2ui.{mode}(float %a)"] = ("i32", whole.clip(0, 2**32 - 1).astype(np.uint32))
check(FLOATS, cases)


def narrow(x, dtype, modes):
    x = x.astype(np.float32)
    if "relu" in modes:
        x = np.where(x <= 0, np.float32(0), x)
    if "satfinite" in modes:
        largest = np.float32(ml_dtypes.finfo(dtype).max)
        x = x.clip(-largest, largest)
    result = x.astype(dtype)
    if "rz" in modes:
        result.view(np.uint16)[abs(result.astype(np.float32)) > abs(x)] -= 1
    return result


# The first operand goes to the upper half.
pair = np.stack([b, a], 1)
cases = {}
for name, t, dtype in [("f16", "half", np.float16), ("bf16", "bfloat", ml_dtypes.bfloat16)]:
    for modes in ("rn", "rz", "rn.relu", "rn.satfinite"):
        call = f"ff2{name}x2.{modes}(float %a, float %b)"
        cases[call] = (f"<2 x {t}>", narrow(pair, dtype, modes))
        cases[f"f2{name}.{modes}(float %a)"] = (t, narrow(a, dtype, modes))
halves, codes = pair.astype(np.float16), np.stack([rng.permutation(256) for _ in "ab"], 1)
for name, dtype in {"e4m3x2": ml_dtypes.float8_e4m3fn, "e5m2x2": ml_dtypes.float8_e5m2}.items():
    for modes in ("rn", "rn.relu"):
        for call, x in {
            "ff.to.{}(float %a, float %b)": pair,
            "f16x2.to.{}(<2 x half> %h)": halves,
        }.items():
            cases[call.format(f"{name}.{modes}")] = ("i16", narrow(x, dtype, modes + ".satfinite"))
        wide = narrow(codes.astype(np.uint8).view(dtype), np.float16, modes)
        cases[f"{name}.to.f16x2.{modes}(i16 %codes)"] = ("<2 x half>", wide)
powers = np.exp2(halves.astype(np.float64)).astype(np.float16)
cases["ex2.approx.v2f16(<2 x half> %h)"] = ("<2 x half>", powers)
check(FLOATS | {"h": ("<2 x half>", halves), "codes": ("i16", codes.astype(np.uint8))}, cases)

x, y, selector = rng.integers(0, 2**32, (3, THREADS)).astype(np.uint32)
nibbles = selector[:, None] >> 4 * np.arange(4) & 15
picked = np.take_along_axis(np.stack([x, y], 1).view(np.int8), nibbles & 7, 1)
signed = x.view(np.int32).astype(np.int64) * y.view(np.int32)
check(
    {"x": ("i32", x), "y": ("i32", y), "s": ("i32", selector)},
    {
        "prmt(i32 %x, i32 %y, i32 %s)": ("i32", np.where(nibbles & 8, picked >> 7, picked)),
        "mulhi.i(i32 %x, i32 %y)": ("i32", (signed >> 32).astype(np.int32)),
        "mulhi.ui(i32 %x, i32 %y)": ("i32", (x.astype(np.uint64) * y >> 32).astype(np.uint32)),
    },
)
