# RUN: %python %s %root/kernels/gemm
"""What the tasks cannot say about the parts of the CDNA GEMMs."""

import re
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from flytest import run_all
from ml_dtypes import bfloat16, float8_e4m3fn

import fly

family = Path(sys.argv[1])
scratch = tempfile.TemporaryDirectory()
rng = np.random.default_rng(1)


def compiled(source, **parameters):
    path = Path(tempfile.mkdtemp(dir=scratch.name)) / "kernel.mlir"
    path.write_text(source)
    return fly.compile(path, device=fly.Device.simulator("gfx942"), **parameters)


def altered(loop, name, old, new):
    """The tuned fp8 GEMM for gfx950, with some text of one of its loops' files replaced."""
    folder = Path(tempfile.mkdtemp(dir=scratch.name))
    shutil.copytree(family, folder, dirs_exist_ok=True)
    text = (folder / "loops" / name).read_text()
    assert old in text, old
    (folder / "loops" / name).write_text(text.replace(old, new))
    parameters = {"T": float8_e4m3fn, "N": 128, "K": 512, "BM": 128, "BN": 128, "LOOP": loop}
    return fly.compile(
        folder / "tuned_gemm.mlir", device=fly.Device.simulator("gfx950"), **parameters
    )


def reports(message, *edit):
    codes, ones = np.ones((128, 512), float8_e4m3fn), np.ones(128, np.float32)
    program = altered(*edit)
    try:
        program(np.zeros((128, 128), bfloat16), codes, codes, ones, ones)
    except fly.Error as error:
        assert message in str(error), error
    else:
        raise AssertionError(f"nothing was reported for {edit}")


def test_no_wait_could_leave_another_load_in_flight():
    reports("missing wait", "ping_pong", "ping_pong.mlir", "3 * %loads", "3 * %loads + 1")
    reports("missing wait", "interleaved", "interleaved.mlir", "4 * %loads", "4 * %loads + 1")


def test_the_task_notices_a_drained_counter():
    sys.path.append(str(family.parent / "common"))
    drain = runpy.run_path(family / "tuned_gemm.py")["DRAIN_IN_LOOP"]
    for barrier, is_drained in (("@lds_barrier()", False), ("barrier()", True)):
        assembly = altered("ping_pong", "steps.mlir", "@lds_barrier()", barrier).assembly
        loop = re.search(r"Inner Loop Header.*?s_cbranch.*?\n", assembly, re.S)[0]
        assert bool(re.search(drain, loop)) == is_drained


def test_each_die_gets_a_compact_patch_of_tiles():
    program = compiled("""
        fly.import "gemm/places.mlir"
        fly.kernel @note(%tiles, %down, %across) {
          %i, %j = fly.let @tile_of_block(%down, %across)
          fly.set %tiles[@block_id(0), 0] = %i
          fly.set %tiles[@block_id(0), 1] = %j
        }
        fly.entry @order(%tiles: i32[%blocks, 2], %down: i32) {
          fly.launch @note(%tiles, %down, %blocks / %down) grid %blocks block 1
        }""")
    for down, across in [(1, 1), (1, 13), (3, 5), (6, 7), (9, 2), (32, 32)]:
        tiles = np.full((down * across, 2), -1, np.int32)
        program(tiles, down)
        assert sorted(map(tuple, tiles)) == list(np.ndindex(down, across))
    for die in range(8):
        rows, columns = tiles[die::8][:32].T
        assert (len(set(rows)), len(set(columns))) == (4, 8)


def test_rows_are_gathered_and_added():
    source = """
        fly.import "gemm/product.mlir"
        fly.param @OUT = f32
        fly.func @listed(%table, %row) { fly.return %table[%row] }
        fly.kernel @tile(%c, %a, %b, %from, %to) {
          %tiling = fly.let @tiling_for(16, 64)
          %sums = fly.let @tile_product((%tiling, (@listed, %from), 0), (%a, ()), (%b, ()))
          fly.do @add_to_tile(%c, (%tiling, (@listed, %to), 0), %sums)
        }
        fly.entry @gathered(%c: @OUT[5, 22], %a: f16[40, 24], %b: f16[22, 24], %from: i32[16],
                            %to: i32[16]) {
          fly.launch @tile(%c, %a, %b, %from, %to) grid 1 block 256
        }"""
    a, b = (rng.integers(-1, 2, (rows, 24)).astype(np.float16) for rows in (40, 22))
    sources = rng.permutation(40)[:16].astype(np.int32)
    targets = rng.permutation(np.arange(16) % 7 - 1).astype(np.int32)
    sources[targets < 0] = -1
    expected = np.ones((5, 22))
    inside = (targets >= 0) & (targets < 5)
    np.add.at(expected, targets[inside], a[sources[inside]] @ b.T)
    for dtype in (np.float32, bfloat16):
        c = np.ones((5, 22), dtype)
        compiled(source, OUT=dtype)(c, a, b, sources, targets)
        assert (c == expected).all()


with scratch:
    run_all(globals())
