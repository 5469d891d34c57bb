# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""Imports, later files and -D; and that printing a file keeps its meaning."""

import os
import random
import re
import sys
from pathlib import Path

from flytest import opt, output, run_all, tool

ROOT = Path(sys.argv[1])


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def attempt(*arguments):
    return tool(
        "fly", "run", *arguments, "--target", "gfx942", "--device", "sim", "--ir", "written"
    )


def printed(*arguments):
    result = attempt(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


write(
    {
        "mes noyaux é/main.mlir": '\ufefffly.import "parts/a.mlir"\r\nfly.import "parts/../parts/b.mlir" // again\r\n'
        'fly.param @MODE = if true then "flash" else "other"\r\n'
        'fly.entry @e() { fly.do print("{} {} {} {}", @mod(@N), @B, @MODE, @floor_log2(8)) }\r\n',
        "mes noyaux é/parts/a.mlir": 'fly.import "b.mlir" fly.import "../main.mlir"\n'
        "fly.param @N = 1 fly.func @mod(%x) { fly.return %x }",
        "mes noyaux é/parts/b.mlir": '\ufefffly.import "common/math.mlir"\r\nfly.param @B = @N + 1',
        "mine.mlir": 'fly.import "common/math.mlir" fly.func @mod(%x) { fly.return @add(%x, 10) } fly.param @N = 5',
        "plain.mlir": "func.func @mod(%x: i32) -> i32 { %y = arith.muli %x, %x : i32\nreturn %y : i32 }",
    }
)
MAIN = "mes noyaux é/main.mlir"


def test_each_file_is_imported_once():
    assert printed(MAIN) == "1 2 flash 3"


def test_a_later_file_replaces():
    assert printed(MAIN, "mine.mlir") == "15 6 flash 3"
    assert printed(MAIN, "mine.mlir", "plain.mlir", "-D", "N=7") == "49 8 flash 3"


def test_nothing_else_replaces():
    write(
        {
            "twice.mlir": 'fly.import "common/math.mlir"\nfly.func @add() {}',
            "entry.mlir": "fly.entry @e() {}",
        }
    )
    errors = attempt("twice.mlir").stderr
    assert re.search(
        r"math.mlir:\d+:1: error: redefinition of symbol named 'add'\ntwice.mlir:2:1: note", errors
    ), errors
    assert "redefinition of symbol named 'e'" in attempt(MAIN, "entry.mlir").stderr


def test_definitions():
    assert (
        printed(MAIN, "-D", "N=2.5e0", "-DB=(@mod, 1e-6, bf16, 4:1)", "-D", "MODE=two words")
        == "2.5 (@mod, 1.0e-06, bf16, 4:1) two words 3"
    )
    assert printed(MAIN, "-D", 'MODE="a"', "-D", "N=1", "-D", "N=@wave_size") == "64 65 a 3"
    for definition, message in [
        ("MOED=x", "there is no parameter named 'MOED'; did you mean 'MODE'?"),
        ("WIDTH=1", "there is no parameter named 'WIDTH'; there are MODE, N, B"),
        ("mod=1", "there is no parameter named 'mod'"),
        ("N=1 2", "-D N:1:3: error: expected the end of the value, found '2'"),
        ("N=", "-D N:1:1: error: expected an expression, found the end"),
        ("N=%x", "-D N:1:1: error: there are no %values here"),
        ("N=4/0", "-D N:1:2: error: division by zero"),
    ]:
        result = attempt(MAIN, "-D", definition)
        assert result.returncode == 1 and message in result.stderr, result.stderr


def test_the_pass_takes_definitions():
    text = output("fly-opt", MAIN, "--fly-specialize=chip=gfx942 define=N=3,MODE=other")
    assert "3 4 other 3" in text and "fly.param" not in text, text
    assert "needs its option 'chip'" in tool("fly-opt", MAIN, "--fly-specialize").stderr
    assert "a definition is NAME=VALUE" in tool("fly-opt", MAIN, "--fly-specialize=define=N").stderr


def test_the_search_order():
    write(
        {
            "path/common/ids.mlir": "fly.param @WHERE = 1",
            "user.mlir": 'fly.import "common/ids.mlir" fly.entry @e() { fly.do print("{}", @WHERE) }',
        }
    )
    assert "@WHERE is not defined" in attempt("user.mlir").stderr
    os.environ["FLY_KERNEL_PATH"] = "nowhere::path"
    assert printed("user.mlir") == "1"
    write({"common/ids.mlir": "fly.param @WHERE = 2"})
    assert printed("user.mlir") == "2"
    write({"common/ids.mlir": "fly.param @WHERE = (2"})
    assert attempt("user.mlir").stderr.startswith(
        "common/ids.mlir:1:22: error: expected ',' or ')'"
    )
    del os.environ["FLY_KERNEL_PATH"]
    Path("common/ids.mlir").unlink()


def trees(text):
    """The generic form, without the places."""
    return re.sub(r"#loc\d*( = .*\n)?", "", opt(text, "--mlir-print-op-generic"))


def test_the_library_prints_back():
    text = "\n// -----\n".join(
        path.read_text() for path in sorted((ROOT / "kernels/common").glob("*.mlir"))
    )
    once = opt(text, "--split-input-file")
    assert opt(once, "--split-input-file") == once and "fly.func @fold(%f, %t) {" in once


def expression(rng, depth):
    if depth == 0:
        return rng.choice(
            [
                "%a",
                "@b",
                "c.d",
                "7",
                "0x7FFFFFFFFFFFFFFF",
                "16777217.0",
                "0.1",
                "1.0e300",
                "*",
                '"\\"\\0Aé"',
                "()",
            ]
        )
    x, y, z = (f"({expression(rng, rng.randrange(depth))})" for _ in range(3))
    infix = rng.choice(
        [
            "or",
            "xor",
            "and",
            "==",
            "<>",
            "<",
            "<=",
            ">",
            ">=",
            ":",
            "<<",
            ">>",
            "+",
            "-",
            "*",
            "/",
            "mod",
        ]
    )
    return rng.choice(
        [f"{x} {infix} {y}"] * 6
        + [
            f"-{x}",
            f"not {x}",
            f"{x}({y}, {z})",
            f"{x}[{y}]",
            f"({x},)",
            f"if {x} then {y} else {z}",
        ]
    )


def test_printing_keeps_every_tree():
    rng = random.Random(1)
    text = (
        "fly.func @f(%a) {\n" + "".join(f"fly.do {expression(rng, 4)}\n" for _ in range(400)) + "}"
    )
    assert trees(opt(text)) == trees(text)


def test_comparisons_are_not_brackets():
    opt("fly.func @f(%a) {\n" + "fly.do %a < 1 fly.do %a[0] <= 1 fly.do 1 << %a\n" * 300 + "}")
    for opener in ["tuple <", "distinct[0]<"]:
        result = tool("fly-opt", text="#a = " + opener * 300)
        assert "brackets may nest 256 deep" in result.stderr


run_all(globals())
