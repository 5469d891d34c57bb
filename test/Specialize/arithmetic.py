# RUN: %python %s
"""Operators and conversions agree with Python and NumPy, whether on static numbers, on run-time ones
or on tensors."""

import operator
import random

import ml_dtypes
import numpy as np
from flytest import run_all, tool
from generic import kernel, run

INTEGER_OPS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "mod": operator.mod,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
COMPARISONS = {
    "==": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LANES = 16


def wrap(x):
    return (x + 2**31) % 2**32 - 2**31


def expression(rng, depth):
    """Its text over %a and %b, and a function for its value. %b is never negative."""
    if depth == 0:
        name = rng.choice("aab")
        return f"%{name}", lambda v: v[name]
    (x, f), (y, g) = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    c = rng.choice([1, 2, 3, 4, 6, 8, 12, 64, 1000, -1, -2, -7])
    op, compare, shift = (
        rng.choice(list(INTEGER_OPS)),
        rng.choice(list(COMPARISONS)),
        rng.randrange(9),
    )
    if rng.random() < 0.6:
        y, g = f"({c})", lambda _: c
    elif op in ("/", "mod"):
        y, g = (
            f"(({y} and 7) * 2 - {c % 2 * 6 - 1})",
            lambda v, g=g: (g(v) & 7) * 2 - (c % 2 * 6 - 1),
        )
    return rng.choice(
        [(f"({x} {op} {y})", lambda v: wrap(INTEGER_OPS[op](f(v), g(v))))] * 6
        + [
            (f"min({x}, {y})", lambda v: min(f(v), g(v))),
            (f"max({x}, {y})", lambda v: max(f(v), g(v))),
            (f"(i32({x}) >> {shift + 12})", lambda v: f(v) % 2**32 >> shift + 12),
            (f"({x} << {shift % 4})", lambda v: wrap(f(v) << shift % 4)),
            (f"(-{x})", lambda v: wrap(-f(v))),
            (f"(not {x})", lambda v: ~f(v)),
            (
                f"(if {x} {compare} {y} then {x} else {c})",
                lambda v: f(v) if COMPARISONS[compare](f(v), g(v)) else c,
            ),
        ]
    )


def test_integer_expressions():
    rng = random.Random(4)
    cases = [expression(rng, 1 + i % 3) for i in range(150)]
    a = np.array([rng.randrange(-40, 40) for _ in range(LANES)], np.int32)
    functions = "\n".join(
        f"fly.func @f{i}(%a, %b) {{ fly.return {x} }}" for i, (x, _) in enumerate(cases)
    )
    body = ["%t = fly.let @thread_id()", f"%ts = fly.let make_view(0, {LANES}:1)"]
    for i in range(len(cases)):
        body += [
            f"fly.set %scalars[{i}, %t] = @f{i}(%x[%t], %t)",
            f"fly.if %t == 0 {{ fly.set %tensors[{i}, *] = @f{i}(%x, %ts) }}",
            f"fly.set %folded[{i}] = @f{i}({a[5]}, 5)",
        ]
    table = f"i32[{len(cases)}, {LANES}]"
    signature = {
        "x": f"i32[{LANES}]",
        "scalars": table,
        "tensors": table,
        "folded": f"i32[{len(cases)}]",
    }
    scalars, tensors = np.zeros((2, len(cases), LANES), np.int32)
    folded = np.zeros(len(cases), np.int32)
    run(
        kernel(signature, "\n".join(body), LANES, functions),
        a,
        scalars,
        tensors,
        folded,
        options=["--ir", "written"],
    )
    for i, (text, value) in enumerate(cases):
        wanted = [value({"a": int(a[t]), "b": t}) for t in range(LANES)]
        assert list(scalars[i]) == wanted, (text, scalars[i], wanted)
        assert list(tensors[i]) == wanted, (text, tensors[i], wanted)
        assert folded[i] == wanted[5], (text, folded[i], wanted[5])


def test_a_sum_wraps_before_it_is_widened():
    out = np.zeros(2, np.int64)
    run(
        kernel(
            {"out": "i64[2]", "x": "i32"},
            "fly.set %out[0] = i64(%x + 5) fly.set %out[1] = i64(%x) * 4",
        ),
        out,
        2**31 - 1,
    )
    assert list(out) == [-(2**31) + 4, (2**31 - 1) * 4]


def test_a_recast_keeps_divisors():
    source = """fly.kernel @k(%i) {
      fly.do show(recast(i32, shared(i8, make_composed_layout(swizzle(2, 4, 3), 0, (8, 64):(64, 1)))[%i, *]))
    }
    fly.entry @e(%i: i32) { fly.launch @k(%i) grid 1 block 1 }"""
    assert (
        "S<2,2,3> o ?{div=16} o "
        in tool("fly-opt", "--fly-specialize=chip=gfx942", text=source).stderr
    )


def literal(x):
    return "(inf - inf)" if np.isnan(x) else f"({x:.17e})"


def test_floats():
    x = np.array([5.5, -5.5, 5.5, -5.5, 0.0, np.nan, 2.0, -np.inf], np.float32)
    y = np.array([2.0, 2.0, -2.0, -2.0, 3.0, 1.0, 2.0, 4.0], np.float32)
    ops = {
        f"%x {op} %y": f
        for op, f in {**INTEGER_OPS, **COMPARISONS}.items()
        if op not in ("and", "or", "xor")
    }
    ops |= {
        "%x / %y": operator.truediv,
        "min(%x, %y)": np.fmin,
        "max(%x, %y)": np.fmax,
        "-%x": lambda x, _: -x,
    }
    functions = "\n".join(
        f"fly.func @f{i}(%x, %y) {{ fly.return {text} }}" for i, text in enumerate(ops)
    )
    body = []
    for i in range(len(ops)):
        body += [
            f"fly.set %out[0, {i}, *] = @f{i}(%x, %y)",
            f"fly.set %out[1, {i}, *] = map(@f{i}, %x, %y)",
        ]
        body += [
            f"fly.set %out[2, {i}, {j}] = @f{i}({literal(x[j])}, {literal(y[j])})" for j in range(8)
        ]
    out = np.zeros((3, len(ops), 8), np.float32)
    run(
        kernel(
            {"out": f"f32[3, {len(ops)}, 8]", "x": "f32[8]", "y": "f32[8]"},
            "\n".join(body),
            before=functions,
        ),
        out,
        x,
        y,
    )
    with np.errstate(invalid="ignore"):
        for i, (text, f) in enumerate(ops.items()):
            for way in out:
                assert np.array_equal(way[i], f(x, y).astype(np.float32), equal_nan=True), (
                    text,
                    way[i],
                )


NARROW = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "i8": np.int8,
    "ui8": np.uint8,
    "i1": np.bool_,
}


def converted(x, type_):
    if type_ in (np.int8, np.uint8):
        x = np.clip(x, np.iinfo(type_).min, np.iinfo(type_).max)
    elif type_ != np.bool_ and ml_dtypes.finfo(type_).bits <= 8:
        x = np.clip(x, -float(ml_dtypes.finfo(type_).max), float(ml_dtypes.finfo(type_).max))
    with np.errstate(over="ignore"):
        return x.astype(type_).astype(np.float32)


def test_conversions_round_and_saturate():
    x = np.array(
        [0, -0.3, 1.0625, 1.1875, 2.5, -3.7, 200.9, -250, 470, 1e5, -np.inf, 1e-3], np.float32
    )
    whole = np.array([0, 1, -1, 5, 127, 128, -129, 255, 256, 1000, -70000, 7], np.int32)
    body = []
    for i, name in enumerate(NARROW):
        body += [
            f"fly.set %out[0, {i}, *] = f32({name}(%x))",
            f"fly.set %out[3, {i}, *] = f32({name}(%whole))",
        ]
        body += [f"fly.set %out[1, {i}, *] = map(f32, map({name}, %x))"]
        body += [
            f"fly.set %out[2, {i}, {j}] = f32({name}({literal(value)}))"
            for j, value in enumerate(x)
        ]
    source = kernel(
        {"out": f"f32[4, {len(NARROW)}, 12]", "x": "f32[12]", "whole": "i32[12]"}, "\n".join(body)
    )
    for chip in ("gfx942", "gfx950", "gfx1100"):
        out = np.zeros((4, len(NARROW), 12), np.float32)
        run(source, out, x, whole, chip=chip, options=["--ir", "written"])
        for i, (name, type_) in enumerate(NARROW.items()):
            for way, given in zip(out, [x, x, x, whole.astype(np.float32)], strict=True):
                assert np.array_equal(way[i], converted(given, type_)), (chip, name, way[i])


def test_nan_survives_saturation():
    out = np.zeros(2, np.float32)
    body = "fly.set %out[0] = f8E4M3FN(%x[0]) fly.set %out[1] = f8E4M3FNUZ(%x[0])"
    run(kernel({"out": "f32[2]", "x": "f32[1]"}, body), out, np.array([np.nan], np.float32))
    assert np.isnan(out).all()


run_all(globals())
