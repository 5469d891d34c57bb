# RUN: %python %s
"""wgmma and the tensor copy engine: each layout that they follow, and some that they cannot."""

import generic
import numpy as np
from flytest import refused, run_all
from generic import kernel
from ml_dtypes import bfloat16
from sm90 import DEVICE, rng, run, small_integers

IMPORT = 'fly.import "common/hopper.mlir"'


def swizzled(mask, layout, base=3):
    return f"make_composed_layout(swizzle({mask}, {base}, 3), 0, {layout})" if mask else layout


def operand_layout(rows, mask):
    """Of 64 columns, in bands as wide as the swizzle."""
    width = 8 << mask
    return swizzled(mask, f"({rows}, ({width}, {64 // width})):({width}, (1, {rows * width}))")


def product(n, type_, a_layout, b_layout, a="%a_lds"):
    body = f"""%a_lds, %b_lds = fly.let (shared({type_}, {a_layout}), shared({type_}, {b_layout}))
      fly.for %i = @thread_id() to 128 * 64 step 256 {{ fly.set %a_lds[%i] = %a[%i] }}
      fly.for %i = @thread_id() to {n} * 64 step 256 {{ fly.set %b_lds[%i] = %b[%i] }}
      fly.do @publish_shared()
      fly.do barrier()
      %atom = fly.let atom("sm90.wgmma", 64, {n}, 16, {type_}, {type_}, f32)
      %mma = fly.let make_tiled_mma(%atom, (2, 1, 1):(1, 0, 0))
      %out = fly.let tiled_mma.partition(%mma, %c, @thread_id(), "c")
      %sums = fly.var @pin(%out)
      fly.do intrinsic("llvm.nvvm.wgmma.fence.sync.aligned", ())
      fly.do gemm(%mma, %sums, tiled_mma.partition(%mma, {a}, @thread_id(), "a"),
                  tiled_mma.partition(%mma, %b_lds, @thread_id(), "b"), %sums)
      fly.do intrinsic("llvm.nvvm.wgmma.commit_group.sync.aligned", ())
      fly.do @await_wgmma(0)
      fly.set %out = @pin(%sums)"""
    types = {"c": f"f32[128, {n}]", "a": f"{type_}[128, 64]", "b": f"{type_}[{n}, 64]"}
    return kernel(types, body, 256, IMPORT)


def test_wgmma_follows_each_swizzle():
    for mask, n, type_ in (0, 24, "f16"), (1, 8, "bf16"), (2, 72, "f16"), (3, 256, "bf16"):
        dtype = np.float16 if type_ == "f16" else bfloat16
        a, b = small_integers((128, 64), dtype), small_integers((n, 64), dtype)
        c = small_integers((128, n), np.float32)
        expected = c + a.astype(float) @ b.astype(float).T
        ptx = run(
            product(n, type_, operand_layout(128, 3 - mask), operand_layout(n, mask)), c, a, b
        )
        assert (c == expected).all(), mask
        assert ".target sm_90a" in ptx and ptx.count(f"m64n{n}k16.f32.{type_}.{type_}") == 4


def test_wgmma_refuses_other_layouts():
    good = operand_layout(8, 3)
    for layout, message in [
        ("(128, 64):(64, 1)", "in groups of 8 rows that are 16 bytes apart"),
        (swizzled(3, "(128, 64):(1, 128)"), "k must be consecutive"),
        (swizzled(2, "(128, 64):(64, 1)"), "the swizzle's width apart"),
        (swizzled(3, "(128, 64):(64, 1)", base=2), "its swizzles are S<1,3,3> to S<3,3,3>"),
    ]:
        refused(message, product(8, "f16", layout, good), "sm_90")
    plain = operand_layout(128, 0)
    refused("elements of f16 in shared memory", product(8, "f16", plain, good, "%a"), "sm_90")
    shifted = "make_view(add_offset(get_iter(%a_lds), 8), get_layout(%a_lds))"
    source = product(8, "f16", operand_layout(128, 3), good, shifted)
    refused("aligned to 1024 bytes, but only 16", source, "sm_90")


def moving(
    type_, extents, tile, start, landing=None, barrier='atom.set_value(%from, %bar, "barrier")'
):
    """Loads a box of x, adds 1 to it, and stores it at the same place in y."""
    return f"""{IMPORT}
    fly.param @TILE = {tile}
    fly.kernel @k(%to, %from, %seen) {{
      %tile, %ring = fly.let (shared({type_}, {landing or "@TILE"}), @mbarriers(1, 1))
      %bar = fly.let ptrtoint(get_iter(%ring))
      %box = fly.let make_view({start}, make_identity_layout(get_shape(@TILE)))
      fly.do barrier()
      fly.do @arrive_expecting(%ring, 0, size(%tile) * bits({type_}) / 8)
      fly.do copy({barrier}, %box, %tile)
      fly.do @await_turn(%ring, 0)
      fly.for %i = 0 to size(%tile) {{
        fly.set %seen[%i] = %tile[%i]
        fly.set %tile[%i] = %tile[%i] + 1
      }}
      fly.do @publish_shared()
      fly.do copy(%to, %tile, %box)
      fly.do intrinsic("llvm.nvvm.cp.async.bulk.commit.group", ())
      fly.do @await_stores(0)
    }}
    fly.entry @e(%y: {type_}[{extents}], %x: {type_}[{extents}], %seen: {type_}[size(@TILE)]) {{
      fly.launch @k(make_tma_atom(%y, @TILE), make_tma_atom(%x, @TILE), %seen) grid 1 block 1
    }}"""


def test_boxes_move_and_stop_at_the_ends():
    for type_, shape, box, start, tile in [
        ("i32", (100,), (32,), (80,), "32:1"),
        ("i8", (20, 96), (16, 32), (7, 80), swizzled(1, "(16, 32):(32, 1)", 4)),
        ("i16", (20, 40), (16, 32), (7, 16), swizzled(2, "(16, 32):(32, 1)")),
        ("i64", (3, 9, 18), (2, 8, 16), (2, 3, 4), swizzled(3, "(2, 8, 16):(128, 16, 1)", 1)),
        (
            "i32",
            (2, 3, 2, 5, 8),
            (2, 2, 1, 4, 8),
            (1, 0, 1, 2, 4),
            "(2, 2, 1, 4, 8):(64, 32, 32, 8, 1)",
        ),
    ]:
        x = rng.integers(1, 100, shape).astype(f"int{type_[1:]}")
        y, seen = np.zeros_like(x), np.zeros(np.prod(box), x.dtype)
        extents = ", ".join(["%n", *map(str, shape[1:])])
        run(moving(type_, extents, tile, start if len(start) > 1 else start[0]), y, x, seen)
        where = tuple(slice(first, first + count) for first, count in zip(start, box, strict=True))
        padded = np.pad(x, [(0, count) for count in box])
        assert (seen == padded[where].ravel(order="F")).all(), tile
        expected = np.zeros_like(x)
        expected[where] = x[where] + 1
        assert (y == expected).all(), tile


def test_the_copy_engine_refuses_what_it_cannot_follow():
    rows = "(8, 32):(32, 1)"
    for arguments, message in [
        (("64, 64", "(8, 32):(1, 8)", (0, 0)), "needs its tile laid out as (8,32):(32,1)"),
        (("64, 64", "(8, 4):(4, 1)", (0, 0)), "have 8 bytes, but must have a multiple of 16"),
        (("64, 64", swizzled(3, rows), (0, 0)), "have 64 bytes, but must have the swizzle's 128"),
        (("64, 64", "(300, 8):(8, 1)", (0, 0)), "extents are from 1 to 256"),
        (("64, 64", "32:1", 0), "a mode for each of the tensor's"),
        (("(64, 64):(1, 64)", rows, (0, 0)), "the last of stride 1"),
        (("64, 64", rows, (0, 0), swizzled(2, rows)), "with no swizzle, not as S<2,3,3>"),
        (("64, 64", rows, (0, 0, 0)), "needs the coordinates of one box"),
        (("64, 64", rows, (0, 0), None, "%from"), 'to set the atom\'s field "barrier"'),
        (
            (
                "64, 64",
                rows,
                (0, 0),
                None,
                "make_tma_atom(make_view(get_iter(%seen), @TILE), @TILE)",
            ),
            "belongs in a host function",
        ),
    ]:
        refused(message, moving("i16", *arguments), "sm_90")
    refused(
        "exists only on NVIDIA's chips",
        kernel({"x": "f16[64, 64]"}, "").replace(
            "@k(%x) grid", f"@k(make_tma_atom(%x, {rows})) grid"
        ),
        "gfx942",
    )
    refused("comes from make_tma_atom", kernel({}, 'fly.do atom("sm90.tma", f16)'), "sm_90")


def test_a_pitch_that_the_engine_cannot_take_fails_the_call():
    x, seen = np.ones((8, 12), np.int16), np.zeros(64, np.int16)
    source = moving("i16", "8, %n", "(8, 8):(8, 1)", (0, 0))
    result = generic.attempt(source, x.copy(), x, seen, chip="sm_90", device=DEVICE)
    assert result.returncode == 1 and result.stderr.startswith("<stdin>:"), result.stderr
    assert "multiple of 16" in result.stderr, result.stderr


run_all(globals())
