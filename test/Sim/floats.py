# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Floating-point instructions and intrinsics in all four types, against NumPy and ml_dtypes."""

from fractions import Fraction

import ml_dtypes
import numpy as np
from simtest import per_lane, rng, same

np.seterr(all="ignore")
THREADS = 1024
TYPES = {
    "half": np.float16,
    "bfloat": ml_dtypes.bfloat16,
    "float": np.float32,
    "double": np.float64,
}


def samples(dtype):
    """Special values, any bits at all, and ordinary numbers."""
    info = ml_dtypes.finfo(dtype)
    special = [0, -0.0, np.inf, -np.inf, np.nan, 1, 0.5, -2.5, info.max, info.smallest_subnormal]
    bits = rng.integers(0, 256, 384 * info.bits // 8, np.uint8).view(dtype)
    ordinary = rng.normal(0, 4, 384).astype(dtype)
    return np.concatenate([rng.choice(np.array(special, dtype), 256), bits, ordinary])


def nearest(exact, dtype):
    """Rounds a fraction once, which going through a double would not."""
    info = ml_dtypes.finfo(dtype)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(exact / step) * step
    too_large = abs(rounded) > Fraction(float(info.max))
    magnitude = np.inf if too_large else float(abs(rounded))
    return -magnitude if exact < 0 else magnitude


def check(inputs, expected, result_type, dtype):
    size = np.dtype(dtype).itemsize
    results = per_lane("gfx950", inputs, [(result_type, size, text) for text in expected])
    for (text, reference), result in zip(expected.items(), results, strict=True):
        same(result.view(dtype), np.asarray(reference).astype(dtype), text)


def test_arithmetic(t, dtype):
    x, y = samples(dtype), samples(dtype)
    a, b = x.astype(np.float64), y.astype(np.float64)
    exponents = rng.integers(-20, 20, THREADS).astype(np.int32)
    inputs = {"a": (t, x), "b": (t, y), "n": ("i32", exponents)}
    zeros = (a == 0) & (b == 0)

    def smaller(f):
        return np.where(zeros, np.where(np.signbit(a), a, b), f(a, b))

    def larger(f):
        return np.where(zeros, np.where(np.signbit(a), b, a), f(a, b))

    unary = {"fabs": abs(a), "sqrt": np.sqrt(a), "floor": np.floor(a), "ceil": np.ceil(a)}
    unary |= {"trunc": np.trunc(a), "rint": np.rint(a), "roundeven": np.rint(a)}
    unary["round"] = np.where(abs(a - np.trunc(a)) == 0.5, np.trunc(a) + np.sign(a), np.rint(a))
    binary = {"minnum": smaller(np.fmin), "maxnum": larger(np.fmax)}
    binary |= {"minimum": smaller(np.minimum), "maximum": larger(np.maximum)}
    binary["copysign"] = np.copysign(a, b)
    operators = {"fadd": a + b, "fsub": a - b, "fmul": a * b, "fdiv": a / b, "frem": np.fmod(a, b)}
    expected = {f"call {t} @llvm.{name}({t} %a)": value for name, value in unary.items()}
    expected |= {f"call {t} @llvm.{name}({t} %a, {t} %b)": value for name, value in binary.items()}
    expected |= {f"{name} {t} %a, %b": value for name, value in operators.items()}
    expected[f"fneg {t} %a"] = -a
    expected[f"call {t} @llvm.ldexp({t} %a, i32 %n)"] = np.ldexp(a, exponents)
    check(inputs, expected, t, dtype)

    unordered = np.isnan(a) | np.isnan(b)
    orders = {"eq": a == b, "gt": a > b, "ge": a >= b, "lt": a < b, "le": a <= b}
    orders["ne"] = (a < b) | (a > b)
    tests = {f"fcmp o{name} {t} %a, %b": value for name, value in orders.items()}
    tests |= {f"fcmp u{name} {t} %a, %b": value | unordered for name, value in orders.items()}
    tests |= {f"fcmp ord {t} %a, %b": ~unordered, f"fcmp uno {t} %a, %b": unordered}
    subnormal = (abs(a) < float(ml_dtypes.finfo(dtype).smallest_normal)) & (a != 0)
    classes = {3: np.isnan(a), 4: a == -np.inf, 32: (a == 0) & np.signbit(a), 144: subnormal}
    classes[256] = np.isfinite(a) & (a > 0) & ~subnormal
    tests |= {f"call i1 @llvm.is.fpclass({t} %a, i32 {m})": value for m, value in classes.items()}
    check(inputs, tests, "i1", np.uint8)


def test_fused(t, dtype):
    x, y = rng.normal(0, 4, (2, 256)).astype(dtype)
    z = -x * y  # so that only the bits that a separate multiply loses are left
    exact = [
        Fraction(float(p)) * Fraction(float(q)) + Fraction(float(r))
        for p, q, r in zip(x, y, z, strict=True)
    ]
    expected = [nearest(value, dtype) for value in exact]
    calls = [f"call {t} @llvm.{name}({t} %a, {t} %b, {t} %c)" for name in ["fma", "fmuladd"]]
    check({"a": (t, x), "b": (t, y), "c": (t, z)}, dict.fromkeys(calls, expected), t, dtype)


def test_conversions(t, dtype):
    for other, other_dtype in TYPES.items():
        size, other_size = np.dtype(dtype).itemsize, np.dtype(other_dtype).itemsize
        if size == other_size:
            continue
        x = samples(other_dtype)
        if other_size > size:
            # Just beside the midpoints of the narrow type, where rounding twice goes wrong.
            narrow = rng.normal(0, 4, 256).astype(dtype)
            step = np.nextafter(narrow, dtype(100)).astype(other_dtype) - narrow.astype(other_dtype)
            middle = narrow.astype(other_dtype) + step / 2
            x[-256:] = np.nextafter(middle, middle + rng.integers(-1, 2, 256).astype(other_dtype))
        wide = x.astype(np.float64)
        expected = [nearest(Fraction(v), dtype) if np.isfinite(v) and v else v for v in wide]
        name = "fptrunc" if other_size > size else "fpext"
        check({"a": (other, x)}, {f"{name} {other} %a to {t}": expected}, t, dtype)

    x = samples(dtype)
    for bits in [8, 32, 64]:
        top, i = 1 << bits, f"i{bits}"
        numbers = [
            int(rng.integers(0, top, dtype=np.uint64)) >> int(rng.integers(0, 3)) ** 3
            for _ in range(254)
        ]
        numbers += [(2**63 + 2**39 + 1) % top, (2**30 + 2**22 + 1) % top]
        signed = [n - top if n >= top // 2 else n for n in numbers]
        expected = {
            f"{name} {i} %a to {t}": [nearest(Fraction(n), dtype) for n in values]
            for name, values in [("uitofp", numbers), ("sitofp", signed)]
        }
        check({"a": (i, np.array(numbers, f"u{bits // 8}"))}, expected, t, dtype)

        limits = [("fptoui", 0, top - 1), ("fptosi", -top // 2, top // 2 - 1)]
        whole = [int(v) for v in np.nan_to_num(x.astype(np.float64))]
        expected = {
            f"call {i} @llvm.{name}.sat({t} %a)": np.array(
                [max(low, min(n, high)) % top for n in whole], np.uint64
            )
            for name, low, high in limits
        }
        check({"a": (t, x)}, expected, i, f"u{bits // 8}")
    small = rng.uniform(-100, 100, 64).astype(dtype)
    check({"a": (t, small)}, {f"fptosi {t} %a to i8": small.astype(np.float64)}, "i8", np.int8)


def test_functions():
    x = rng.uniform(0.01, 0.99, 256).astype(np.float32)
    a = x.astype(np.float64)
    names = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan"]
    names += ["sinh", "cosh", "tanh", "asin", "acos", "atan"]
    values = {name: getattr(np, name)(a) for name in names} | {"exp10": 10**a}
    native = {"exp2": 2**a, "log": np.log2(a), "rcp": 1 / a, "rsq": a**-0.5, "sqrt": a**0.5}
    native |= {"sin": np.sin(2 * np.pi * a), "cos": np.cos(2 * np.pi * a), "tanh": np.tanh(a)}
    values |= {f"amdgcn.{name}": value for name, value in native.items()}
    values["amdgcn.frexp.mant"] = np.frexp(a)[0]
    expected = {f"call float @llvm.{name}(float %a)": value for name, value in values.items()}
    expected["call float @llvm.pow(float %a, float 2.5)"] = a**2.5
    expected["call float @llvm.powi(float %a, i32 -3)"] = a**-3
    expected["call float @llvm.atan2(float %a, float -2.0)"] = np.arctan2(a, -2)
    expected["call float @llvm.amdgcn.fmed3(float 0.75, float %a, float 0.25)"] = a.clip(0.25, 0.75)
    expected["extractvalue {float, i32} %parts, 0"] = np.frexp(a)[0]
    expected["sitofp i32 %exponent to float"] = np.frexp(a)[1]
    body = """%parts = call {float, i32} @llvm.frexp(float %a)
              %exponent = extractvalue {float, i32} %parts, 1"""
    outputs = [("float", 4, text) for text in expected]
    results = per_lane("gfx1250", {"a": ("float", x)}, outputs, body)
    for (text, reference), result in zip(expected.items(), results, strict=True):
        assert np.allclose(result.view(np.float32)[:, 0], reference, rtol=2**-23, atol=0), text

    # The bare instruction loses a subnormal result, and the generic intrinsic keeps it.
    low = {"a": ("float", np.full(64, -130, np.float32))}
    expected = {"call float @llvm.amdgcn.exp2(float %a)": np.zeros(64)}
    expected["call float @llvm.exp2(float %a)"] = np.full(64, 2.0**-130)
    check(low, expected, "float", np.float32)


def test_reductions():
    x = rng.normal(0, 1, (64, 5)).astype(np.float32)
    t = "<5 x float>"
    expected = {
        f"call float @llvm.vector.reduce.fadd(float 0.0, {t} %a)": np.cumsum(x, 1)[:, -1],
        f"call float @llvm.vector.reduce.fmul(float 2.0, {t} %a)": 2 * np.cumprod(x, 1)[:, -1],
        f"call float @llvm.vector.reduce.fmax({t} %a)": x.max(1),
        f"call float @llvm.vector.reduce.fminimum({t} %a)": x.min(1),
    }
    check({"a": (t, x)}, expected, "float", np.float32)


def test_bfloat_computes_on_values():
    outputs = [("bfloat", 2, "fadd bfloat 1.5, 1.25"), ("i1", 1, "fcmp olt bfloat -1.0, -0.5")]
    total, less = per_lane("gfx942", {}, outputs)
    assert (total.view(np.uint16) == 0x4030).all() and (less == 1).all()


for name, numpy_type in TYPES.items():
    test_arithmetic(name, numpy_type)
    test_fused(name, numpy_type)
    test_conversions(name, numpy_type)
every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
check({"a": ("half", every_half)}, {"fpext half %a to float": every_half}, "float", np.float32)
test_functions()
test_reductions()
test_bfloat_computes_on_values()
