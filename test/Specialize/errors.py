# RUN: %python %s
"""Each mistake gets its message and its place, and the calls that led there."""

import re

from flytest import run_all, tool
from mistakes import MISTAKES


def test_mistakes():
    parts, places, line = [], [], 1
    for text, _ in MISTAKES:
        places.append((line, len(text[: text.index("»")].encode()) + 1 if "»" in text else None))
        parts.append(text.replace("»", ""))
        line += text.count("\n") + 2
    flags = [
        "--split-input-file",
        "--fly-specialize=chip=gfx942",
        "--mlir-print-op-on-diagnostic=false",
    ]
    errors = tool("fly-opt", *flags, text="\n// -----\n".join(parts)).stderr
    found = {}
    for start, column, message in re.findall(r"^<stdin>:(\d+):(\d+): error: (.*)", errors, re.M):
        found.setdefault(int(start), (int(column), message))
    wrong = []
    for (text, message), (line, column) in zip(MISTAKES, places, strict=True):
        at, said = found.get(line, (None, "nothing"))
        if message not in said or column not in (at, None):
            wrong.append(
                f"{text[:200]}\n  expected at {column}: {message}\n  found at {at}: {said}"
            )
    assert not wrong, "\n" + "\n".join(wrong)


def test_callers_are_listed():
    source = """fly.func @inner(%n) { fly.return show(8:%n) + 1 }
fly.func @outer() { fly.do map(@inner, 2) }
fly.kernel @k() { fly.do @outer() }
fly.entry @e() { fly.launch @k() grid 1 block 1 }"""
    result = tool("fly", "compile", "-", "--target", "gfx942", "-o", "/dev/null", text=source)
    assert result.stderr.splitlines() == [
        "<stdin>:1:34: remark: 8:2",
        "<stdin>:1:45: error: an operand must be a number or a tensor, not 8:2 (in 8:2 + 1)",
        "<stdin>:2:28: note: called from",
        "<stdin>:3:26: note: called from",
        "<stdin>:4:29: note: called from",
    ], result.stderr


def test_a_fault_lists_its_callers():
    source = """fly.import "common/copies.mlir"
fly.func @clear(%row) { fly.do @store_row(%row, @zeros(f32, (4, 1)), 64) }
fly.kernel @k(%x) { fly.do @clear(%x[5 * @block_id(0), *]) }
fly.func @start(%x) { fly.launch @k(%x) grid 2 block 64 }
fly.entry @e(%x: f32[%m, 256]) { fly.do @start(%x) }"""
    result = tool(
        "fly", "run", "-", "--target", "gfx942", "--device", "sim", "--", "f32[2,256]", text=source
    )
    places = re.findall(r"^(?:\S*/)?(\S+?):(\d+):\d+: (\w+)", result.stderr, re.M)
    assert "out of bounds" in result.stderr and places[0][::2] == ("copies.mlir", "error"), (
        result.stderr
    )
    assert places[2:] == [("<stdin>", str(line), "note") for line in (2, 3, 4, 5)], result.stderr


run_all(globals())
