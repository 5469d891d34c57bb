r"""The GEMMs of Inputs/typed-ir are exact, and without either barrier their race is reported.

RUN: env PYTHONPATH=%S/Inputs %python %s %t

The demo passes, and fails on a kernel that multiplies b by itself.
RUN: %python %S/Inputs/check_gemm.py fly %inputs/typed-ir/gemm_f16_mfma16.mlir \
RUN:   | grep 'all 98304'
RUN: sed 's/make_view(%a,/make_view(%b,/' %inputs/typed-ir/gemm_f16_mfma16.mlir > %t.mlir
RUN: not %python %S/Inputs/check_gemm.py fly %t.mlir | grep 'elements differ'
"""

import numpy as np
from flyrun import INPUTS, run, write

# The file, its chips, k, the tile's side and the workgroup's size.
GEMMS = [
    ("gemm_f16_mfma16", ["gfx942", "gfx950"], 256, 128, 256),
    ("gemm_copy_epilogue", ["gfx942"], 256, 128, 256),
    ("gemm_f16_wmma", ["gfx1201"], 192, 64, 128),
    ("gemm_unrolled_4", ["gfx950"], 256, 128, 256),
    ("gemm_unrolled_40", ["gfx942"], 2560, 128, 256),
]

random = np.random.default_rng(2)
for name, chips, k, tile, threads in GEMMS:
    source = f"{INPUTS}/../../Inputs/typed-ir/{name}.mlir"
    m, n = 2 * tile, tile
    a, b = (random.integers(-8, 9, (rows, k)).astype("f2") for rows in (m, n))
    np.save("a.npy", a)
    np.save("b.npy", b)
    arguments = f"a.npy b.npy f32[{m},{n}] {m} {n}"
    launch = f"--grid 2,1 --block {threads}"
    for chip in chips:
        printed = run(source, arguments, f"{launch} --save 2=c.npy", target=f"--target {chip}")
        assert not printed, printed
        assert np.array_equal(np.load("c.npy"), a.astype("f8") @ b.astype("f8").T), (name, chip)

    with open(source) as file:
        parts = file.read().split("gpu.barrier")
    if len(parts) == 3:
        first, middle, last = parts
        for text in [f"{first}{middle}gpu.barrier{last}", f"{first}gpu.barrier{middle}{last}"]:
            printed = run(write("racy.mlir", text), arguments, launch, 1, f"--target {chips[0]}")
            assert printed.startswith("racy.mlir:"), printed
            assert "race" in printed or "nothing" in printed, printed
