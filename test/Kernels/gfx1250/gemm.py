# RUN: %python %s %root/kernels/gemm/gfx1250
"""What a task cannot say about the gfx1250 GEMM: these tests compile altered copies of it."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from flytest import run_all
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e8m0fnu

import fly

# Of nine tiles the last is in the first slot, where C is then staged.
SMALL = {"N": 64, "K": 1152, "BM": 64, "BN": 64}
rng = np.random.default_rng(1)
copies = tempfile.TemporaryDirectory()


def compiled(*edit, **parameters):
    """`edit` is a file's name, some of its text, and what replaces that."""
    folder = Path(tempfile.mkdtemp(dir=copies.name))
    shutil.copytree(sys.argv[1], folder, dirs_exist_ok=True)
    if edit:
        name, old, new = edit
        text = (folder / name).read_text()
        assert text.count(old) == 1, edit
        (folder / name).write_text(text.replace(old, new))
    return fly.compile(
        folder / "gemm_gfx1250.mlir", device=fly.Device.simulator("gfx1250"), **parameters
    )


def operands(m, n, k):
    data = [rng.standard_normal((rows, k)).astype(float8_e4m3fn) for rows in (m, n)]
    shapes = [(rows + -rows % 32, k // 32) for rows in (m, n)]
    return data + [rng.integers(124, 130, s, np.uint8).view(float8_e8m0fnu) for s in shapes]


def run(program, inputs, optimized=False, dtype=bfloat16):
    c = np.zeros((len(inputs[0]), len(inputs[1])), dtype)
    program.device.set_optimized(optimized)
    program(c, *inputs)
    return c


def reports(message, *edit):
    program = compiled(*edit, **SMALL)
    try:
        run(program, operands(64, 64, 1152))
    except fly.Error as error:
        assert re.search(message, str(error)), error
    else:
        raise AssertionError(f"nothing was reported for {edit}")


def test_each_wait_and_barrier_is_needed():
    wait = "fly.do @wait_for_tensors(%later * @OPERANDS / @LOADERS)"
    for instead in ["", "fly.do @wait_for_tensors(%later + 1)", "fly.do @wait_for_tensors(2)"]:
        reports("missing wait", "ring.mlir", wait, instead)
    reports("LDS race|missing wait", "ring.mlir", "fly.do barrier()", "")
    reports("LDS race", "epilogue.mlir", "fly.do barrier()", "")


def test_all_stages_but_one_are_in_flight():
    """A wave has one operand. It starts STAGES - 1 tiles, and then one for each that it awaits."""
    for stages in (2, 3, 4):
        assembly = compiled(**SMALL | {"K": 8192}, STAGES=stages).assembly
        ahead = assembly[: assembly.index("Loop")].count("tensor_load_to_lds")
        waits = {int(n, 16) for n in re.findall(r"s_wait_tensorcnt (\w+)", assembly)}
        assert ahead == 4 * (stages - 1) and max(waits) == stages - 2, (stages, ahead, waits)


def test_optimising_changes_no_bit():
    program, inputs = compiled(**SMALL, OUT=np.float32), operands(100, 64, 1152)
    written, optimised = (run(program, inputs, flag, np.float32) for flag in (False, True))
    assert written.any() and written.tobytes() == optimised.tobytes()


def test_any_m_costs_full_tiles_under_two_percent():
    """Against a copy that takes every tile to be whole, at a short K, where the share is largest."""
    inputs, counts, results, loops = operands(256, 256, 640), [], [], []
    for edit in [(), ("ring.mlir", "min(%rows - %first, %count)", "%count")]:
        program = compiled(*edit, N=256, K=640)
        assert ("buffer_store" in program.assembly) == (not edit)
        with program.device.counting() as counted:
            results.append(run(program, inputs, optimized=True).tobytes())
        counts.append(counted.total["instructions"])
        loops.append(compiled(*edit).report[0]["loops"][0]["instructions"])
    print("instructions for any M, and for whole tiles:", *counts, "; in the K loop:", *loops)
    assert results[0] == results[1] and counts[0] <= 1.02 * counts[1], counts
    assert loops[0] <= 1.02 * loops[1], loops


with copies:
    run_all(globals())
