# RUN: env PYTHONPATH=%S/Inputs %python %s %inputs/typed-ir
"""The typed GEMMs through the whole compiler: exact, and a reported race without either barrier."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from simtest import rng, same

# The chips, the tile's side, the depth and the threads of each.
GEMMS = {
    "gemm_f16_mfma16": (["gfx942", "gfx950"], 128, 256, 256),
    "gemm_copy_epilogue": (["gfx942"], 128, 256, 256),
    "gemm_f16_wmma": (["gfx1201"], 64, 192, 128),
    "gemm_unrolled_4": (["gfx950"], 128, 256, 256),
    "gemm_unrolled_40": (["gfx942"], 128, 2560, 256),
}


def fly(folder, *arguments):
    return subprocess.run(["fly", *arguments], cwd=folder, capture_output=True, text=True)


def test_gemm(folder, source, chip, tile, depth, threads):
    m, n = 2 * tile, 3 * tile
    a, b = (rng.integers(-8, 9, (rows, depth)).astype(np.float16) for rows in (m, n))
    for name, array in {"a": a, "b": b, "c": np.full((m, n), np.nan, np.float32)}.items():
        np.save(folder / name, array)
    options = ["--target", chip, "--device", "sim", "--grid", "2,3,1", "--block", f"{threads},1,1"]
    options += ["--save", "2=out.npy", "--", "a.npy", "b.npy", "c.npy", str(m), str(n)]

    fly(folder, "compile", source, "--target", chip, "--emit", "llvm", "-o", "optimised.ll")
    for form in [source, "optimised.ll"]:
        (folder / "out.npy").unlink(missing_ok=True)
        result = fly(folder, "run", form, *options)
        assert result.returncode == 0 and not result.stderr, result.stderr
        expected = a.astype(np.float64) @ b.astype(np.float64).T
        same(np.load(folder / "out.npy") + 0, expected + 0, f"{form} on {chip}")

    lines = source.read_text().splitlines()
    barriers = [i for i, line in enumerate(lines) if "gpu.barrier" in line]
    for removed in barriers[:2] if depth <= 256 else []:
        (folder / "racy.mlir").write_text("\n".join([*lines[:removed], "", *lines[removed + 1 :]]))
        result = fly(folder, "run", "racy.mlir", *options)
        places = re.findall(r"racy.mlir:(\d+):\d+: (?:error: LDS race|note: the)", result.stderr)
        assert result.returncode == 1 and len(places) == 2, result.stderr
        # One copy writes LDS and the other reads it.
        copies = {bool(re.search(r"register.*shared", lines[int(n) - 1])) for n in places}
        assert copies == {True, False} and all("fly.copy" in lines[int(n) - 1] for n in places)


for name, (chips, *sizes) in GEMMS.items():
    for chip in chips:
        with tempfile.TemporaryDirectory() as temporary:
            test_gemm(Path(temporary), Path(sys.argv[1], f"{name}.mlir"), chip, *sizes)
