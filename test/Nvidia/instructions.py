# RUN: %python %s
"""The atoms of fly_nvvm: their layouts against the PTX manual's formulas, and what they compute."""

import re

import numpy as np
from atoms import all_atoms
from flytest import refused, run_all
from generic import kernel
from ml_dtypes import bfloat16
from sm90 import rng, run, small_integers

ATOMS = all_atoms(nvidia=True)
DTYPES = {"f16": np.float16, "bf16": bfloat16, "f32": np.float32}


def of_family(part):
    found = [atom for atom in ATOMS if part in atom.family]
    assert found, part
    return found


def grid(layout):
    """The manual's groupID, threadID_in_group and i."""
    thread, i = np.indices(layout.shape)
    return thread % 32 >> 2, thread % 4, i


def test_fragments_of_mma_sync():
    for atom in of_family("mma_sync"):
        a, b, c = atom.layouts
        assert (a.shape, b.shape, c.shape) == ((32, 8), (32, 4), (32, 4))
        group, member, i = grid(a)
        row = np.where((i < 2) | ((i >= 4) & (i < 6)), group, group + 8)
        assert (a == row + 16 * (2 * member + (i & 1) + np.where(i < 4, 0, 8))).all()
        group, member, i = grid(b)
        assert (b == group + 8 * (2 * member + (i & 1) + np.where(i < 2, 0, 8))).all()
        assert (c == np.where(i < 2, group, group + 8) + 16 * (2 * member + (i & 1))).all()


def test_sums_of_wgmma():
    for atom in of_family("wgmma"):
        c = atom.layouts[2]
        group, member, i = grid(c)
        row = 16 * (np.indices(c.shape)[0] // 32) + group + 8 * (i // 2 % 2)
        assert c.shape == (128, 128) and (c == row + 64 * (8 * (i // 4) + 2 * member + i % 2)).all()


def test_lanes_of_ldmatrix():
    """Thread 8 * j + r names row r of matrix j, and four threads get a row, or else a column."""
    for atom in of_family("ldmatrix"):
        source, destination = atom.layouts
        per_row = 8 if "trans" in atom.family else 4
        rows = destination.size // per_row
        assert (source[:rows, 0] == per_row * np.arange(rows)).all(), atom.type
        assert sorted(source.ravel()) == list(range(source.size)), atom.type
        group, member, i = grid(destination)
        if "trans" in atom.family:
            expected = 8 * (8 * (i // 2) + 2 * member + i % 2) + group
        else:
            expected = 4 * (8 * i + group) + member
        assert (destination == expected).all(), atom.type


def test_mma_sync_multiplies():
    for atom in of_family("mma_sync"):
        inputs, sums = re.search(r"\((\w+), \w+\) -> (\w+)", atom.type).groups()
        body = f"""%atom = fly.let atom("sm80.mma_sync", 16, 8, 16, {inputs}, {inputs}, {sums})
          %mma = fly.let make_tiled_mma(%atom, (2, 2, 1):(1, 2, 0))
          %out = fly.let tiled_mma.partition(%mma, %c, @thread_id(), "c")
          %sums = fly.var %out
          %left = fly.var tiled_mma.partition(%mma, %a, @thread_id(), "a")
          %right = fly.var tiled_mma.partition(%mma, %b, @thread_id(), "b")
          fly.do gemm(%mma, %sums, %left, %right, %sums)
          fly.set %out = %sums"""
        types = {"c": f"{sums}[64, 48]", "a": f"{inputs}[64, 32]", "b": f"{inputs}[48, 32]"}
        a, b = small_integers((64, 32), DTYPES[inputs]), small_integers((48, 32), DTYPES[inputs])
        c = small_integers((64, 48), DTYPES[sums])
        expected = c + a.astype(float) @ b.astype(float).T
        ptx = run(kernel(types, body, 128), c, a, b)
        assert (c == expected).all(), atom.type
        assert f"mma.sync.aligned.m16n8k16.row.col.{sums}.{inputs}.{inputs}.{sums}" in ptx


def test_ldmatrix_delivers_what_its_layouts_say():
    """The destination's layout is the tiled copy's, over rows that lie 48 bytes apart."""
    for atom in of_family("ldmatrix"):
        count, transposes = int(re.search(r"(\d+)>", atom.type)[1]) // 32, "trans" in atom.family
        holders = (
            f"((4, 8), (2, {count})):((16, 1), (8, 64))"
            if transposes
            else f"(32, (2, {count})):(2, (1, 64))"
        )
        body = f"""%rows = fly.let shared(i16, (8, {8 * count}):(1, 24))
          fly.if @thread_id() == 0 {{ fly.set %rows = %x }}
          fly.do barrier()
          %atom = fly.let atom("{atom.family}", {"16, " * transposes}{32 * count}, i16)
          %copy = fly.let make_tiled_copy(%atom, {holders}, (8, {8 * count}))
          %from = fly.let tiled_copy.partition_src(%copy, %rows, @thread_id())
          %mine = fly.let registers(i16, get_shape(%from))
          fly.do copy(%atom, %from, %mine)
          fly.set %y[@thread_id(), *] = %mine"""
        x = rng.permutation(64 * count).astype(np.int16)
        y = np.zeros((32, 2 * count), np.int16)
        ptx = run(kernel({"y": f"i16[32, {2 * count}]", "x": f"i16[{x.size}]"}, body, 32), y, x)
        group, member, i = grid(y)
        matrices = x.reshape(count, 8, 8).transpose((0, 2, 1) if transposes else (0, 1, 2))
        assert (y == matrices[i // 2, group, 2 * member + i % 2]).all(), atom.type
        assert f"ldmatrix.sync.aligned.m8n8.x{count}{'.trans' * transposes}" in ptx


def copying(bits, source, length="%n", lds="shared(i32, 256)"):
    run_ = bits // 32
    body = f"""%lds = fly.let {lds}
      fly.set %lds[@thread_id()] = -1
      fly.do barrier()
      %from = fly.let make_view(add_offset(get_iter({source}), {run_} * @thread_id()), {run_}:1)
      fly.if @thread_id() < {256 // run_} {{
        fly.do copy(atom("sm80.cp_async", {bits}, i32), %from,
                    logical_divide(%lds, {run_}:1)[*, @thread_id()])
      }}
      fly.do intrinsic("llvm.nvvm.cp.async.wait.all", ())
      fly.do barrier()
      fly.set %y[@thread_id()] = %lds[@thread_id()]"""
    return kernel({"y": "i32[256]", "x": f"i32[{length}]"}, body, 256)


def test_cp_async_copies_and_fills_past_a_buffer():
    for atom in of_family("cp_async"):
        bits = int(re.search(r"<(\d+)", atom.type)[1])
        for source, length, size in (
            ("%x", "%n", 256),
            ("buffer(%x)", "%n", 101),
            ("buffer(%x)", "4 * %n", 100),
        ):
            x, y = rng.integers(1, 1000, size).astype(np.int32), np.zeros(256, np.int32)
            run(copying(bits, source, length), y, x)
            assert (y == np.pad(x, (0, 256 - size))).all(), (atom.type, source, length)


def test_mistakes():
    refused("does not exist on gfx950, only on sm_90", copying(128, "%x"), "gfx950")
    refused("its forms are <32>, <64>, <128>", copying(256, "%x"), "sm_90")
    refused("from global or #fly_rocdl.buffer_desc to shared", copying(32, "%lds"), "sm_90")
    shifted = "make_view(add_offset(get_iter(%x), 1), 64:1)"
    refused("source that is aligned to 16 bytes, but only 4", copying(128, shifted), "sm_90")
    for body, chip, message in [
        ('atom("cdna3.mfma", 16, 16, 16, f16, f16, f32)', "sm_90", "does not exist on sm_90"),
        ('atom("sm80.mma_sync", 16, 16, 16, f16, f16, f32)', "sm_90", "the sizes are 16x8x16"),
        ('atom("sm90.wgmma", 64, 20, 16, f16, f16, f32)', "sm_90", "a smaller multiple of 8"),
        ('atom("sm75.ldmatrix", 128, f16)', "gfx942", "only on sm_90"),
        ('intrinsic("llvm.amdgcn.s.barrier", ())', "sm_90", "is for AMD's chips"),
        ('intrinsic("llvm.nvvm.cp.async.wait.all", ())', "gfx942", "is for NVIDIA's chips"),
        ('intrinsic("llvm.nvvm.tcgen05.wait.ld", ())', "sm_90", "LLVM has no instruction for it"),
        ("shared(i8, 232449)", "sm_90", "but sm_90 has 232448"),
    ]:
        refused(message, kernel({}, f"fly.do {body}"), chip)


run_all(globals())
