# RUN: env PYTHONPATH=%S/Inputs %python %s
"""The cvt intrinsics for fp8, fp6 and fp4, against ml_dtypes."""

import ml_dtypes
import numpy as np
from simtest import fails, kernel, pack, per_lane, rng, same, unpack

np.seterr(all="ignore")
THREADS = 256
OCP = {"fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
SIX = {"fp6": ml_dtypes.float6_e2m3fn, "bf6": ml_dtypes.float6_e3m2fn}
NARROW = OCP | SIX | {"fp4": ml_dtypes.float4_e2m1fn}
WIDE = {"f32": ("float", np.float32), "f16": ("half", np.float16)}
WIDE["bf16"] = ("bfloat", ml_dtypes.bfloat16)

# Only the exponent of a scale counts.
SCALES = rng.uniform(0.1, 8, THREADS).astype(np.float32)
POWERS = 2.0 ** np.floor(np.log2(SCALES))[:, None]


def words(bits):
    return "i32" if bits == 32 else f"<{bits // 32} x i32>"


def check_narrowing(chip, name, narrow, wide, count, operands, result="i32", part=None):
    """%x is the vector of values, %x0 and %x1 its first two, %old the rest of the result."""
    t, dtype = WIDE[wide]
    bits, vector = ml_dtypes.finfo(narrow).bits, f"<{count} x {t}>"
    # Past the largest value too, where fp8 does not saturate and fp6 and fp4 do.
    reach = np.log2(float(ml_dtypes.finfo(narrow).max)) + 2
    x = (
        rng.normal(0, 1, (THREADS, count)) * 2 ** rng.uniform(-reach, reach, (THREADS, count))
    ).astype(dtype)
    old = rng.integers(0, 1 << bits, (THREADS, count if part is None else 32 // bits))
    inputs = {"x": (vector, x), "old": (result, pack(old, bits)), "scale": ("float", SCALES)}
    body = "\n".join(f"%x{i} = extractelement {vector} %x, i32 {i}" for i in range(2))
    call = f"call {result} @llvm.amdgcn.cvt.{name}({operands.format(x=vector + ' %x')})"
    (actual,) = per_lane(chip, inputs, [(result, old.shape[1] * bits // 8, call)], body)
    expected = old.astype(np.uint8).view(narrow)
    scaled = x.astype(np.float32) / (POWERS if "scale" in name else 1)
    expected[:, (part or 0) * count :][:, :count] = scaled.astype(np.float32).astype(narrow)
    same(unpack(actual, bits).astype(np.uint8).view(narrow), expected, f"{chip} {call}")


def check_widening(
    chip, name, narrow, wide, count, operands, part=0, factors=None, extra=None, **options
):
    t, dtype = WIDE[wide]
    bits, result = ml_dtypes.finfo(narrow).bits, f"<{count} x {t}>" if count > 1 else t
    total = max(count, 32 // bits)
    codes = np.stack([rng.permutation(THREADS) % (1 << bits) for _ in range(total)], 1)
    inputs = {"x": (words(total * bits), pack(codes, bits)), "scale": ("float", SCALES)} | (
        extra or {}
    )
    call = f"call {result} @llvm.amdgcn.cvt.{name}({words(total * bits)} %x, {operands})"
    (actual,) = per_lane(
        chip, inputs, [(result, count * np.dtype(dtype).itemsize, call)], **options
    )
    values = codes.astype(np.uint8).view(narrow)[:, part * count :][:, :count].astype(np.float64)
    factors = factors if factors is not None else POWERS if "scale" in name else 1
    same(actual.view(dtype), (values * factors).astype(np.float32).astype(dtype), f"{chip} {call}")


def test_plain():
    for chip, formats in [("gfx942", FNUZ), ("gfx1201", OCP)]:
        for half, (name, narrow) in enumerate(formats.items()):
            operands = f"float %x0, float %x1, i32 %old, i1 {half}"
            check_narrowing(chip, f"pk.{name}.f32", narrow, "f32", 2, operands, part=half)
            check_widening(chip, f"pk.f32.{name}", narrow, "f32", 2, f"i1 {half}", half)
            check_widening(chip, f"f32.{name}", narrow, "f32", 1, f"i32 {half + 2}", half + 2)


def test_gfx950():
    for name, part, selector, result in [
        ("fp8", 1, "i1 1", "<2 x i16>"),
        ("bf8", 0, "i1 0", "<2 x i16>"),
        ("fp4", 2, "i32 2", "i32"),
    ]:
        for wide in WIDE:
            values = "float %x0, float %x1" if wide == "f32" else "{x}"
            operands = f"{result} %old, {values}, float %scale, {selector}"
            check_narrowing(
                "gfx950",
                f"scalef32.pk.{name}.{wide}",
                NARROW[name],
                wide,
                2,
                operands,
                result,
                part,
            )
            check_widening(
                "gfx950",
                f"scalef32.pk.{wide}.{name}",
                NARROW[name],
                wide,
                2,
                f"float %scale, {selector}",
                part,
            )
    check_widening("gfx950", "scalef32.f32.bf8", OCP["bf8"], "f32", 1, "float %scale, i32 3", 3)
    for name, narrow in SIX.items():
        check_narrowing(
            "gfx950",
            f"scalef32.pk32.{name}.f16",
            narrow,
            "f16",
            32,
            "{x}, float %scale",
            words(192),
        )
        check_widening("gfx950", f"scalef32.pk32.f32.{name}", narrow, "f32", 32, "float %scale")


def test_gfx1250():
    lane = np.arange(THREADS)
    scales = rng.integers(120, 135, (THREADS, 4)).astype(np.uint8)
    for name, wide, count in [("fp8", "bf16", 8), ("fp4", "f32", 8), ("bf6", "f16", 16)]:
        bits = ml_dtypes.finfo(NARROW[name]).bits
        check_narrowing(
            "gfx1250",
            f"scalef32.pk{count}.{name}.{wide}",
            NARROW[name],
            wide,
            count,
            "{x}, float %scale",
            words(count * bits),
        )
        # The selectors that MLIR writes for a first scale lane and a first scale byte.
        selectors = {0: (0, 0), 6: (0, 3), 10: (16, 1)} if bits == 8 else {2: (0, 2), 4: (16, 0)}
        for selector, (first_lane, byte) in selectors.items():
            chosen = scales[
                lane // 32 * 32 + first_lane + lane % 16, byte + (bits < 8) * (lane % 32 // 16)
            ]
            check_widening(
                "gfx1250",
                f"scale.pk{count}.{wide}.{name}",
                NARROW[name],
                wide,
                count,
                f"i32 %bytes, i32 {selector}",
                factors=2.0 ** (chosen[:, None] - 127.0),
                extra={"bytes": ("i32", scales)},
                warning="unconfirmed",
            )


def test_stochastic():
    """Over evenly spread seeds, only the two neighbours come out, and their mean is the value."""
    seeds = {"seed": ("i32", np.arange(THREADS, dtype=np.uint32) << 24)}
    for t, call, dtype, low, high in [
        ("i32", "fp8.f32(float 1.03125, i32 %seed, i32 0, i32 0)", OCP["fp8"], 1, 1.125),
        ("i32", "bf8.f32(float -1.0625, i32 %seed, i32 0, i32 0)", OCP["bf8"], -1, -1.25),
        (
            "<2 x bfloat>",
            "bf16.f32(<2 x bfloat> zeroinitializer, float 128.25, i32 %seed, i1 0)",
            ml_dtypes.bfloat16,
            128,
            129,
        ),
    ]:
        outputs = [(t, 4, f"call {t} @llvm.amdgcn.cvt.sr.{call}")]
        (result,) = per_lane("gfx950", seeds, outputs, warning="stochastic rounding is unconfirmed")
        values = result.view(dtype)[:, 0].astype(np.float64)
        assert set(values) == {low, high} and values.mean() == low + (high - low) / 4, call


def test_others():
    x = np.append(rng.normal(0, 10, THREADS - 2), [1e9, -1e-9]).astype(np.float32)
    toward_zero, sixteenths = per_lane(
        "gfx1100",
        {"x": ("float", x)},
        [
            ("<2 x half>", 4, "call <2 x half> @llvm.amdgcn.cvt.pkrtz(float 1.0, float %x)"),
            ("float", 4, "call float @llvm.amdgcn.cvt.off.f32.i4(i32 %lane)"),
        ],
    )
    nearest = x.astype(np.float16)
    expected = np.where(abs(nearest) > abs(x), np.nextafter(nearest, np.float16(0)), nearest)
    same(toward_zero.view(np.float16), np.stack([np.ones_like(expected), expected], 1), "pkrtz")
    same(sixteenths.view(np.float32), ((np.arange(THREADS) + 8) % 16 - 8) / 16, "off.f32.i4")

    call = """call i32 @llvm.amdgcn.cvt.scalef32.pk.fp4.f32(
      i32 0, float 0x7FF8000000000000, float 1.0, float 1.0, i32 0)"""
    per_lane(
        "gfx950", {}, [("i32", 4, call)], warning="a NaN is converted to a format that has none"
    )
    fails("gfx942 does not have 'llvm.amdgcn.cvt.scalef32.pk.fp4.f32'", kernel(call), "gfx942")


test_plain()
test_gfx950()
test_gfx1250()
test_stochastic()
test_others()
