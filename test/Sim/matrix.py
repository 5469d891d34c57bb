# RUN: env PYTHONPATH=%S/Inputs %python %s %inputs/mma-lanes
"""Every matrix instruction on small integers, whose sums are exact, against NumPy's product.

Operands are dealt to lanes by AMD's own tables where there are some, and by the published
formulas for gfx950 and gfx1250.
"""

import csv
import itertools
import re
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
from simtest import fails, kernel, pack, per_lane, rng, same, unpack, wave_size

FLOATS = {"f32": np.float32, "xf32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
FLOATS |= {"fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2}
FLOATS |= {"fp6": ml_dtypes.float6_e2m3fn, "bf6": ml_dtypes.float6_e3m2fn}
FLOATS |= {"f4": ml_dtypes.float4_e2m1fn}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
CODES = ["fp8", "bf8", "fp6", "bf6", "f4"]
F8_PAIRS = list(itertools.product(["fp8", "bf8"], repeat=2))
LLVM = {"f32": "float", "xf32": "float", "f16": "half", "bf16": "bfloat", "i32": "i32"}


def bits_of(kind):
    return int(re.search(r"\d+", kind)[0])


def random_matrix(kind, shape):
    if kind[0] in "iu":
        bits = min(bits_of(kind), 20)
        return rng.integers(0, 1 << bits, shape) - (kind[0] == "i") * (1 << bits - 1)
    return rng.integers(-4, 5, shape).astype(np.float64)


def encode(chip, kind, values):
    if kind[0] in "iu":
        return pack(values % (1 << bits_of(kind)), bits_of(kind))
    dtype = (FLOATS | FNUZ if chip == "gfx942" else FLOATS)[kind]
    return pack(values.astype(dtype).view(f"u{np.dtype(dtype).itemsize}"), bits_of(kind))


def operand_type(chip, kind, size, bf16_as_i16):
    count = 8 * size // bits_of(kind)
    if kind in LLVM:
        element = "i16" if kind == "bf16" and bf16_as_i16 else LLVM[kind]
        return f"<{count} x {element}>" if count > 1 else element
    if size == 4 or (size == 8 and chip.startswith("gfx9")):
        return f"i{8 * size}"
    return f"<{size // 4} x i32>"


def check(chip, name, kinds, maps, operands, reference=None, extra=None, old_bf16=False, **options):
    """`maps` give row and column by lane and slot. `operands` holds {a}, {b} and {c}."""
    shapes = [(rows.max() + 1, columns.max() + 1) for rows, columns in maps]
    a, b, c = (random_matrix(kind, shape) for kind, shape in zip(kinds, shapes, strict=True))
    inputs = dict(extra or {})
    for letter, kind, matrix, where in zip("abc", kinds, (a, b, c), maps, strict=True):
        data = encode(chip, kind, matrix[where])
        inputs[letter] = (operand_type(chip, kind, data.shape[1], old_bf16), data)
    t, size = inputs["c"][0], inputs["c"][1].shape[1]
    text = operands.format(**{letter: f"{inputs[letter][0]} %{letter}" for letter in "abc"})
    (result,) = per_lane(
        chip, inputs, [(t, size, f"call {t} @llvm.amdgcn.{name}({text})")], **options
    )
    expected = (reference(a, b, c) if reference else a @ b + c)[maps[2]]
    dtype = FLOATS.get(kinds[2], np.int32)
    same(
        result.view(dtype).astype(np.float64) + 0,
        expected.astype(dtype).astype(np.float64) + 0,
        f"{chip} {name}({text})",
    )


def read_table(path):
    rows = list(csv.DictReader(path.open()))
    maps = []
    for operand in "ABD":
        entries = sorted(
            [int(r[key]) for key in ("lane", "slot", "row", "col")]
            for r in rows
            if r["operand"] == operand
        )
        table = np.array(entries).reshape(entries[-1][0] + 1, -1, 4)
        maps.append((table[..., 2], table[..., 3]))
    return maps


def check_mfma_table(chip, result, shape, kind, maps):
    operands = "{a}, {b}, {c}, i32 0, i32 0, i32 0"
    suffix = {"f32": "f32", "f16": "f16", "bf16": "bf16.1k"}.get(kind, f".{kind}")
    if kind == "fp8":
        for x, y in F8_PAIRS:
            check(chip, f"mfma.f32.{shape}.{x}.{y}", (x, y, result), maps, operands)
    elif kind != "xf32" or chip == "gfx942":
        check(
            chip,
            f"mfma.{result}.{shape}{suffix}",
            (kind, kind, result),
            maps,
            operands,
            old_bf16=True,
        )


def check_wmma_table(chip, result, shape, kind, maps):
    name = f"wmma.{result}.{shape}.{kind}"
    if kind == "fp8":
        for x, y in F8_PAIRS:
            check(chip, f"wmma.f32.{shape}.{x}.{y}", (x, y, result), maps, "{a}, {b}, {c}")
    elif result == "i32":
        for x, y in ["iu", "ui"]:
            operands = f"i1 {int(x == 'i')}, {{a}}, i1 {int(y == 'i')}, {{b}}, {{c}}, i1 0"
            check(chip, name, (x + kind[2:], y + kind[2:], result), maps, operands)
    elif result == "f32" or chip == "gfx1201":
        operands = "{a}, {b}, {c}" + (", i1 0" if result != "f32" else "")
        check(chip, name, (kind, kind, result), maps, operands, old_bf16=True)
    else:
        # The other element of each pair is a second matrix, which must come through unchanged.
        for odd in (0, 1):
            rows, columns = (np.repeat(part, 2, axis=1) for part in maps[2])
            both = (rows + 16 * (np.arange(16) % 2 != odd), columns)
            check(
                chip,
                name,
                (kind, kind, result),
                [*maps[:2], both],
                f"{{a}}, {{b}}, {{c}}, i1 {odd}",
                lambda a, b, c: np.vstack([a @ b + c[:16], c[16:]]),
                old_bf16=True,
            )


def test_tables(folder):
    paths = sorted(folder.glob("*.csv"))
    assert len(paths) == 26
    for path in paths:
        chip, result, shape, kind = re.match(
            r"(\w+)\.v_\w+?_(\w+?)_(\w+?)_([a-z0-9]+)", path.name
        ).groups()
        if chip == "gfx942":
            check_mfma_table("gfx942", result, shape, kind, read_table(path))
            check_mfma_table("gfx950", result, shape, kind, read_table(path))
        else:
            check_wmma_table(chip, result, shape, kind, read_table(path))


def by_formula(chip, tile, slots, k_of_a, k_of_b=None):
    def grid(count):
        lane, s = np.meshgrid(np.arange(wave_size(chip)), np.arange(count), indexing="ij")
        return lane % tile, lane // tile, s

    i, g, s = grid(slots)
    factors = [(i, k_of_a(g, s)), ((k_of_b or k_of_a)(g, s), i)]
    i, g, s = grid(tile * tile // wave_size(chip))
    return [*factors, (8 * (s // 4) + 4 * g + s % 4 if chip == "gfx950" else 8 * g + s, i)]


def scaled_product(row_scales, column_scales):
    """Scales by row or column, and block."""

    def product(a, b, c):
        depth = a.shape[1] // row_scales.shape[1]
        return (a * row_scales.repeat(depth, 1)) @ (b * column_scales.repeat(depth, 1).T) + c

    return product


def test_gfx950():
    for tile, depth in [(16, 32), (32, 16)]:
        operands = "{a}, {b}, {c}, i32 0, i32 0, i32 0"
        maps = by_formula("gfx950", tile, 8, lambda g, s: 8 * g + s)
        for kind in ["f16", "bf16"]:
            check(
                "gfx950",
                f"mfma.f32.{tile}x{tile}x{depth}.{kind}",
                (kind, kind, "f32"),
                maps,
                operands,
            )
        maps = by_formula("gfx950", tile, 16, lambda g, s: 16 * g + s)
        check(
            "gfx950", f"mfma.i32.{tile}x{tile}x{2 * depth}.i8", ("i8", "i8", "i32"), maps, operands
        )

        def k_of(kind, step=2 * depth):
            if bits_of(kind) == 8:
                return lambda g, s: step * (s // 16) + 16 * g + s % 16
            return lambda g, s: 32 * g + s

        name = f"mfma.scale.f32.{tile}x{tile}x{4 * depth}.f8f6f4"
        for x, y in [(0, 1), (1, 4), (2, 0), (4, 3), (3, 2)]:
            kinds = (CODES[x], CODES[y], "f32")
            maps = by_formula("gfx950", tile, 32, k_of(CODES[x]), k_of(CODES[y]))
            scales = rng.integers(125, 130, (2, 64, 4)).astype(np.uint8)
            extra = {"sa": ("i32", scales[0]), "sb": ("i32", scales[1])}
            start = f"{{a}}, {{b}}, {{c}}, i32 {x}, i32 {y}, "
            factors = [
                2.0 ** (scales[n, :, byte].reshape(-1, tile).T - 127.0)
                for n, byte in [(0, x % 4), (1, y % 4)]
            ]
            operands = start + f"i32 {x % 4}, i32 %sa, i32 {y % 4}, i32 %sb"
            check("gfx950", name, kinds, maps, operands, scaled_product(*factors), extra)
        # Two constant zeros mean no scale. Any other zero means 2^-127.
        check("gfx950", name, kinds, maps, start + "i32 1, i32 0, i32 2, i32 0")
        extra = {"zero": ("i32", np.zeros(64, np.int32))}
        operands = start + "i32 0, i32 %zero, i32 0, i32 253"
        check("gfx950", name, kinds, maps, operands, lambda a, b, c: a @ b / 2 + c, extra)


def k_of_1250(kind):
    run = {32: 2, 16: 8, 8: 16}.get(bits_of(kind), 32)
    return lambda g, s: 2 * run * (s // run) + run * g + s % run


def maps_1250(depth, x, y):
    return by_formula("gfx1250", 16, depth // 2, k_of_1250(x), k_of_1250(y))


def test_gfx1250():
    for result, depth, kind in [
        ("f32", 4, "f32"),
        ("f32", 32, "f16"),
        ("f16", 32, "f16"),
        ("f32", 32, "bf16"),
        ("bf16", 32, "bf16"),
    ]:
        name, kinds = f"wmma.{result}.16x16x{depth}.{kind}", (kind, kind, result)
        maps = maps_1250(depth, kind, kind)
        check("gfx1250", name, kinds, maps, "i1 0, {a}, i1 0, {b}, i16 0, {c}, i1 0, i1 0")
        operands = "i1 1, {a}, i1 0, {b}, i16 3, {c}, i1 0, i1 0"
        check("gfx1250", name, kinds, maps, operands, lambda a, b, c: -a @ b - abs(c))
    for result, depth, (x, y) in itertools.product(["f32", "f16"], [64, 128], F8_PAIRS):
        name, operands = f"wmma.{result}.16x16x{depth}.{x}.{y}", "{a}, {b}, i16 1, {c}, i1 0, i1 0"
        check(
            "gfx1250",
            name,
            (x, y, result),
            maps_1250(depth, x, y),
            operands,
            lambda a, b, c: a @ b - c,
        )
    operands = "i1 1, {a}, i1 0, {b}, {c}, i1 0, i1 0, i1 0"
    check(
        "gfx1250", "wmma.i32.16x16x64.iu8", ("i8", "u8", "i32"), maps_1250(64, "i8", "i8"), operands
    )

    def check_scaled(shape, kinds, maps, start, halves):
        check("gfx1250", f"wmma.f32.{shape}", kinds, maps, start)
        for form, blocks in [("scale", 4), ("scale16", 8)]:
            t, scales = f"i{8 * blocks}", rng.integers(125, 130, (2, 32, blocks)).astype(np.uint8)
            rows = maps[0][0].max() + 1
            factors = scales[0, 16 * halves[0] :][:rows], scales[1, 16 * halves[1] :][:16]
            operands = (
                start
                + f", i32 {halves[0]}, i32 0, {t} %sa, i32 {halves[1]}, i32 0, {t} %sb, i1 0, i1 0"
            )
            product = scaled_product(*(2.0 ** (f - 127.0) for f in factors))
            extra = {"sa": (t, scales[0]), "sb": (t, scales[1])}
            check("gfx1250", f"wmma.{form}.f32.{shape}", kinds, maps, operands, product, extra)

    for x, y in [(0, 1), (1, 4), (2, 0), (4, 3)]:
        start = f"i32 {x}, {{a}}, i32 {y}, {{b}}, i16 0, {{c}}"
        maps = maps_1250(128, CODES[x], CODES[y])
        check_scaled("16x16x128.f8f6f4", (CODES[x], CODES[y], "f32"), maps, start, (x % 2, y % 2))
    a, b, d = maps_1250(128, "f4", "f4")
    a, d = ((np.hstack([rows, rows + 16]), np.hstack([other, other])) for rows, other in (a, d))
    check_scaled("32x16x128.f4", ("f4", "f4", "f32"), [a, b, d], "{a}, {b}, i16 0, {c}", (0, 1))


def test_clamp():
    ones = "i1 0, i32 u0x11111111, i1 0, i32 u0x11111111, <8 x i32> splat (i32 2147483640)"
    call = f"call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu4({ones}, i1 {{}})"
    wrapped, clamped = per_lane("gfx1201", {}, [("<8 x i32>", 32, call.format(n)) for n in (0, 1)])
    assert (unpack(wrapped, 32) == 2147483640 + 16).all() and (
        unpack(clamped, 32) == 2**31 - 1
    ).all()


def test_refusals():
    zero = "zeroinitializer"
    mfma = f"""%d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(
      float 1.0, float 1.0, <4 x float> {zero}, i32 0, i32 0, i32 {{}})"""
    fails(
        "needs every lane of the wave, but only 40 of 64",
        kernel(mfma.format(0)),
        "gfx942",
        block=40,
    )
    fails("blgp other than 0 are not modelled", kernel(mfma.format(1)), "gfx942")
    fails(
        "gfx1100 does not have 'llvm.amdgcn.mfma.f32.16x16x4f32'", kernel(mfma.format(0)), "gfx1100"
    )
    wmma = kernel(f"""%a = insertelement <2 x i32> {zero}, i32 %lane, i32 1
      %d = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu4(
        i1 0, <2 x i32> {zero}, i1 0, <2 x i32> %a, <8 x i32> {zero}, i1 0)""")
    fails("lanes 16 to 31 of B must repeat lanes 0 to 15", wmma, "gfx1100")
    fails("on gfx1201 operand A of this instruction has 32 bits, not 64", wmma, "gfx1201")


test_tables(Path(sys.argv[1]))
test_gfx950()
test_gfx1250()
test_clamp()
test_refusals()
