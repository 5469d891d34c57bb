# RUN: %python %s
"""`fly layout` draws what the algebra, AMD's lane tables and the simulator say."""

import re
import xml.etree.ElementTree as ElementTree

import numpy as np
from flytest import output, run_all, tool


def layout(*arguments):
    return output("fly", "layout", *arguments)


def grids(text):
    """The cells of each picture, by row."""
    pictures = []
    for row, cells in re.findall(r"^ *(\d+): (.*)", text, re.M):
        pictures += [[]] if row == "0" else []
        pictures[-1].append(re.findall(r"T\d+ V\d+|\S+", cells))
    return pictures


def test_offsets():
    text = layout("select((3, (2, 2)):(100, (1, 10)), (1, 0))")
    assert text.startswith("((2,2),3):((1,10),100)\n")
    assert grids(text) == [
        [[str(down + across) for across in (0, 100, 200)] for down in (0, 1, 10, 11)]
    ]
    swizzled = [[str(4 * row + (column ^ row)) for column in range(4)] for row in range(4)]
    for spelling in [
        "S<2,0,2> o 0 o (4,4):(4,1)",
        "make_composed_layout(swizzle(2, 0, 2), 0, (4, 4):(4, 1))",
        "S<2,0,2>",
    ]:
        assert grids(layout(spelling)) == [swizzled]
    assert grids(layout("make_identity_layout((1, 2))")) == [[["(0,0)", "(0,1)"]]]
    assert layout("size((4, 3):(1, 4)) + @wave_size", "--target", "gfx1201") == "44\n"


def test_owners():
    # The lane maps of gfx942's 16x16x16 MFMA.
    a, b, c = grids(layout("@mma_16x16(f16)"))
    assert a == b == [[f"T{m + 16 * (k // 4)} V{k % 4}" for k in range(16)] for m in range(16)]
    assert c == [[f"T{n + 16 * (m // 4)} V{m % 4}" for n in range(16)] for m in range(16)]
    a, b, c = grids(
        layout("make_tiled_mma(@mma_16x16(f16), (1, 2, 1):(0, 1, 0), (*, *, @RUNS_ALONG_K))")
    )
    assert (a[1][13], b[16][0], c[0][17]) == ("T17 V5", "T64 V0", "T65 V0") and len(a[0]) == 32
    copy = 'make_tiled_copy(atom("universal_copy", 32, f16), ((2, 2), 2):((4, 1), 2), (2, 4))'
    assert grids(layout(copy)) == [
        [[f"T{2 * row + column // 2} V{column % 2}" for column in range(4)] for row in range(2)]
    ]
    (transposing,) = grids(
        layout('atom("cdna4.lds_read_trans", 16, 64, f16)', "--target", "gfx950")
    )
    assert transposing[:16] == [
        [f"T{4 * (lane % 4) + e} V{lane // 4}" for e in range(4)] for lane in range(16)
    ]


def test_colour_and_svg():
    assert "\x1b" not in layout("4:1") and layout("4:1", "--color", "always").count("\x1b[0m") == 4
    svg = ElementTree.fromstring(layout("S<1,0,1> o 0 o (2,2):(2,1)", "--svg", "-"))
    words = [node.text for node in svg if node.tag.endswith("text") and not node.get("fill")]
    assert words == ["S<1,0,1> o 0 o (2,2):(2,1)", "0", "1", "3", "2"], words


def simulated_conflicts(swizzle, chip):
    source = f"""fly.import "common/tiles.mlir"
    fly.kernel @k(%out) {{
      %lds = fly.let shared(f16, make_composed_layout({swizzle}, 0, (16, 64):(64, 1)))
      fly.if @thread_id() == 0 {{ fly.set %lds = 1 }}
      fly.do barrier()
      %mma = fly.let make_tiled_mma(@mma_16x16(f16), (1, 1, 1):(0, 0, 0))
      fly.set tiled_mma.partition(%mma, %out, @thread_id(), "a") = tiled_mma.partition(%mma, %lds, @thread_id(), "a")
    }}
    fly.entry @e(%out: f16[16, 64]) {{ fly.launch @k(%out) grid 1 block @wave_size }}"""
    result = tool(
        "fly",
        "run",
        "-",
        "--target",
        chip,
        "--device",
        "sim",
        "--ir",
        "written",
        "--stats",
        "--",
        "f16[16,64]",
        text=source,
    )
    return int(
        re.search(r"^ *bank.conflicts +([\d,]+)", result.stdout + result.stderr, re.M)[1].replace(
            ",", ""
        )
    )


def test_banks():
    # 32 lanes in one bank take 32 passes.
    assert "with 31 extra passes" in layout("32:32", "--type", "f32", "--target", "gfx1201")
    assert "with 0 extra passes" in layout("32:33", "--type", "f32", "--target", "gfx1201")
    assert "an estimate" in layout("32:32", "--type", "f32", "--target", "gfx1201", "--write")
    for chip in ("gfx950", "gfx1100", "gfx1201"):
        text = layout(
            "(16, 64):(64, 1)", "--type", "f16", "--access", "@mma_16x16(f16)", "--target", chip
        )
        before, swizzle = re.search(
            r"with (\d+) extra.*\nWith (swizzle.*) there are 0", text
        ).groups()
        assert int(before) == simulated_conflicts("swizzle(0, 0, 0)", chip) > 0, text
        assert simulated_conflicts(swizzle, chip) == 0
        assert sorted(np.ravel(grids(text)[0])) == sorted(np.ravel(grids(text)[1]))


def test_mistakes():
    for arguments, message in [
        (["4:(1, 2)"], "<expression>:1:2: error: "),
        (["S<1,2"], "<expression>:1:1: error: expected"),
        (["!fly.layout<?:1>"], "only a static value can be drawn"),
        (["@mma_16x61(f16)"], "did you mean '@mma_16x16'?"),
        (["4", "--svg", "-"], "4 has no picture"),
        (["(1000, 1000):(1, 1)", "--svg", "-"], "too many to draw"),
        (["4", "--type", "f16"], "--type goes with a layout"),
        (["0:1", "--type", "f16"], "the layout is empty"),
        (["4:1", "--type", "f6E2M3FN"], "a power of two bits"),
        (["4:(-1)", "--type", "f16"], "offsets in LDS are integers from 0"),
        (["4:1", "--type", "f16", "--access", "4:1"], "--access takes a tiled copy"),
        (["4:1", "--type", "f16", "--access", "4 +"], "<access>:1:4: error: "),
        (
            ["(8, 16):(16, 1)", "--type", "f16", "--access", "@mma_16x16(f16)"],
            "the threads reach past",
        ),
    ]:
        result = tool("fly", "layout", *arguments)
        assert result.returncode == 1 and message in result.stderr, (arguments, result.stderr)
    large = tool("fly", "layout", "(1000, 1000):(1, 1)")
    assert (
        large.stdout == "(1000,1000):(1,1)\n"
        and "warning" in large.stderr
        and large.returncode == 0
    )


run_all(globals())
