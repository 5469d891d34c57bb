# RUN: %python %s %S/Inputs/common.mlir
"""The parts in kernels/common agree with NumPy on every chip."""

import re
import sys

import ml_dtypes
import numpy as np

import fly

rng = np.random.default_rng(2)


def ids(program, wave):
    out = np.zeros((4, 3, 2, 3 * wave, 6), np.int32)
    program.entry("ids")(out)
    z, y, x, t = np.indices(out.shape[:4])
    # Only AMD's chips have a register that takes the first lane's value.
    uniform = t if program.device.target == "sm_90" else t - t % wave
    assert (out == np.stack([x, y, z, t % wave, t // wave, uniform], -1)).all()


def math(program, _):
    given, out = rng.normal(0, 2, (32, 2)).astype(np.float16), np.zeros((15, 32, 2), np.float32)
    given[0] = 0.5, 2.5
    program.entry("math")(out, given)
    x = given.astype(np.float64)
    with np.errstate(invalid="ignore"):
        wanted = [
            abs(x),
            np.floor(x),
            np.rint(x),
            2**x,
            np.exp(x),
            1 / (1 + np.exp(-x)),
            np.tanh(x),
            1 / x,
        ]
        wanted += [np.log2(x), np.log(x), np.sqrt(x), x**-0.5, 6 + x, 3 * x, np.minimum(0.5, x)]
    np.testing.assert_allclose(out, wanted, rtol=1e-6)


def folds(program, _):
    out = np.zeros((2, 2), np.int32)
    program.entry("folds")(out, np.array([[1, 3, 5], [2, 4, 9]], np.int8))
    assert out.tolist() == [[135, 249], [123459, 1 + 4]], out


def lanes(program, wave):
    x = rng.integers(-1000, 1000, (3 * wave, 2)).astype(np.float32)
    shuffled, reduced = np.zeros((7, *x.shape), np.float32), np.zeros((4, *x.shape), np.float32)
    program.entry("wave")(shuffled, reduced, x)
    t = np.arange(3 * wave)
    for bit in range(wave.bit_length() - 1):
        assert (shuffled[bit] == x[t ^ 1 << bit]).all(), bit
    assert (shuffled[6] == x[t - t % wave + (5 * t + 3) % wave]).all()
    assert (reduced[0] == x.reshape(3, wave, 2).sum(1)[t // wave]).all()
    assert (reduced[1] == x.reshape(3, 4, -1, 2).min(1)[t // wave, t % (wave // 4)]).all()
    assert (reduced[2] == x.max(0)).all() and (reduced[3] == x.sum(0)).all()


def copies(program, _):
    x = rng.integers(1, 50, 203).astype(np.int32)
    by_element, by_run, row, total = (np.zeros(n, np.int32) for n in (1024, 1024, 203, 1))
    program.entry("copies")(by_element, by_run, row, total, x, 203)
    assert (by_element == np.pad(x, (0, 821))).all() and (by_run == np.pad(x[:200], (0, 824))).all()
    assert (row == -x).all() and total == x.sum() + 100 * (256 - 203)


def tiles(program, _):
    x = rng.normal(size=(41, 64)).astype(np.float16)
    out, owners = np.zeros((96, 64), np.float16), np.zeros((8, 256), np.int32)
    with program.device.counting() as counts:
        program.entry("tiles")(out[:41], owners, x)
    assert (out[:41] == x).all() and not out[41:].any()
    row, column = np.indices(owners.shape)
    assert (owners == row % 2 * 64 + column // 4).all()
    assert counts.total["bank_conflicts"] == 0 and counts.total["narrow_bytes_read"] == 0


def narrow(program, _):
    x = (rng.normal(size=(32, 16)) * 2.0 ** rng.integers(-3, 10, (32, 1))).astype(np.float32)
    x[0] = np.arange(16) / 4
    type_ = (
        ml_dtypes.float8_e4m3fnuz if program.device.target == "gfx942" else ml_dtypes.float8_e4m3fn
    )
    fp8, fp4 = np.zeros(x.shape, type_), np.zeros((32, 8), np.uint8)
    program.entry("narrow")(fp8, fp4, x)
    largest = float(ml_dtypes.finfo(type_).max)
    assert abs(x).max() > largest and (fp8 == x.clip(-largest, largest).astype(type_)).all()
    codes = x.clip(-6, 6).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    assert (fp4 == codes[:, ::2] | codes[:, 1::2] << 4).all()


def atoms(program, wave):
    a, b = rng.integers(-4, 5, (2, 32, 64)).astype(np.int8)
    c = np.zeros((5, 2, 32, 32), np.float32)
    program.entry("atoms")(c, a, b)
    types = {"gfx1100": 3, "gfx1201": 4, "sm_90": 2}.get(program.device.target, 5)
    assert (c[:types, : wave // 32] == a.astype(int) @ b.T).all()


WAITS = {
    "gfx942": ["s_waitcnt vmcnt(37)", "s_waitcnt lgkmcnt(5)"],
    "gfx1201": ["s_wait_loadcnt 0x25", "s_wait_dscnt 0x5"],
}
WAITS["gfx950"] = WAITS["gfx1100"] = WAITS["gfx942"]
WAITS["gfx1250"] = [*WAITS["gfx1201"], "s_wait_tensorcnt 0x3", "s_wait_asynccnt 0x4"]

for target in fly.targets():
    program = fly.compile(sys.argv[1], device=fly.Device.simulator(target))
    for optimized in (False, True):
        program.device.set_optimized(optimized)
        for part in (ids, math, folds, lanes, copies, tiles, narrow, atoms):
            print(target, part.__name__, flush=True)
            part(program, 64 if target.startswith("gfx9") else 32)
    if target == "sm_90":
        continue
    code = re.search(r"^wait_all:.*?s_endpgm", program.assembly, re.M | re.S)[0]
    assert all(f"\t{line}\n" in code for line in [*WAITS[target], "s_setprio 2"]), code
    assert (
        "; sched_barrier" in code
        and "; sched_group_barrier mask(0x00000200) size(1)" in program.assembly
    )
