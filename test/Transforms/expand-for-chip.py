# RUN: %python %s
"""Narrow-float conversions against ml_dtypes, and wave reductions against NumPy."""

import ml_dtypes
import numpy as np
from flytest import Kernel, pointer, refused, run, run_all, simtest, tool

FORMATS = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E4M3", "f8E3M4", "f8E4M3B11FNUZ", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"]  # fmt: skip


def dtype(name):
    return getattr(ml_dtypes, f"float{name[1]}_{name[2:].lower()}")


def convert(name, data, widens, chip):
    """Converts four values a thread. Narrow ones are held a byte each."""
    k = Kernel(pointer("f32"), pointer("i8"))
    block = k.cast("index_cast", k.emit("gpu.block_id x", "index"), "i32")
    wide, narrow = (k.row(p, 4, block) for p in k.arguments)
    codes = f"vector<4xi{name[1]}>"
    if widens:
        x = k.op("memref.load_vec", narrow)
        x = k.cast(
            "bitcast", x if name[1] == "8" else k.cast("trunci", x, codes), f"vector<4x{name}>"
        )
        k.do("memref.store_vec", k.cast("extf", x, "vector<4xf32>"), wide)
    else:
        x = k.cast(
            "bitcast", k.cast("truncf", k.op("memref.load_vec", wide), f"vector<4x{name}>"), codes
        )
        k.do(
            "memref.store_vec", x if name[1] == "8" else k.cast("extui", x, "vector<4xi8>"), narrow
        )
    out = np.zeros(len(data), np.float32 if widens else np.uint8)
    run(k, *((out, data) if widens else (data, out)), chip=chip, grid=len(data) // 4)
    return out


def test_conversions_on_chips_with_and_without_instructions():
    cases = [(name, "gfx1100") for name in FORMATS] + [
        (name, chip) for name in FORMATS[:4] for chip in ("gfx942", "gfx950")
    ]
    for name, chip in cases:
        codes = np.arange(2 ** int(name[1]), dtype=np.uint8)
        values = codes.view(dtype(name)).astype(np.float32)
        simtest.same(convert(name, codes, True, chip), values, f"{name} on {chip}")

        steps = np.unique(values[np.isfinite(values)])
        steps = np.append(steps, 2 * steps[-1] - steps[-2])
        ties = (steps[1:] + steps[:-1]) / 2
        special = [-0.0, 1e-40, -1e30, np.inf] + [np.nan] * (name[1] == "8")
        samples = np.concatenate(
            [steps, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), special],
            dtype=np.float32,
        )
        samples = np.resize(samples, len(samples) // 4 * 4 + 4)
        actual = convert(name, samples, False, chip).view(dtype(name))
        simtest.same(
            actual.astype(np.float32),
            samples.astype(dtype(name)).astype(np.float32),
            f"to {name} on {chip}",
        )


def test_scales():
    codes = np.arange(256, dtype=np.uint8)
    values = codes.view(ml_dtypes.float8_e8m0fnu).astype(np.float32)
    simtest.same(convert("f8E8M0FNU", codes, True, "gfx942"), values, "E8M0")
    simtest.same(convert("f8E8M0FNU", values, False, "gfx942"), codes, "to E8M0")


def reduction(kind, element, cluster=""):
    k = Kernel(pointer(element))
    at = k.view(k.arguments[0], "64:1"), k.tuple("?", k.thread())
    x = k.op("memref.load", *at)
    k.do(
        "memref.store",
        k.emit(f"gpu.subgroup_reduce {kind} {x} {cluster} : ({element}) -> {element}", element),
        *at,
    )
    return k


def test_reductions():
    for chip in "gfx942", "gfx1201":
        lanes = simtest.wave_size(chip)
        for kind, element, function in (
            ("add", "f32", np.sum),
            ("maxnumf", "f16", np.max),
            ("minsi", "i64", np.min),
            ("xor", "i32", np.bitwise_xor.reduce),
        ):
            data = simtest.rng.integers(-99, 99, lanes).astype(
                f"{element[0]}{int(element[1:]) // 8}"
            )
            expected = function(data)
            run(reduction(kind, element), data, chip=chip, block=lanes)
            assert (data == expected).all(), (chip, kind)
    data = np.arange(64, dtype=np.int32)
    expected = data.reshape(8, 4, 2).sum(axis=1, keepdims=True)
    run(reduction("add", "i32", "cluster(size = 4, stride = 2)"), data, block=64)
    assert (data.reshape(8, 4, 2) == expected).all()


def test_reductions_that_cannot_be_expanded():
    refused(
        "reaches past the 32 lanes of a wave on gfx1201",
        reduction("add", "i32", "cluster(size = 64)"),
        "gfx1201",
    )
    alone = tool("fly-opt", "--fly-expand-for-chip", text=str(reduction("add", "i32")))
    assert "needs a target, for the size of a wave" in alone.stderr


run_all(globals())
