# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Generic kernels from Python: parameters, later files, and arguments by name."""

import warnings

import numpy as np
from checking import INPUTS, fly_check, raises, write, write_task
from flytest import run_all

import fly
from fly.task import bf16, e4m3, fp4, wide

ROWS = INPUTS / "rows.mlir"


def arrays(dtype):
    x = np.arange(-8, 24).reshape(2, 16).astype(dtype)
    return np.zeros((2, 24), dtype)[:, 8:], np.zeros(2, np.float32), x


def test_names_and_optional_arguments():
    y, sums, x = arrays(bf16)
    plain = fly.compile(ROWS, target="gfx950", T=x.dtype)
    assert plain.entry().argument_names == ("y", "sums", "x", "n")
    plain(y, n=16, bias=None, x=x, sums=sums)
    assert (wide(y) == 2 * wide(x)).all() and not y.base[:, :8].any()
    assert sums.tolist() == [-8, 248]
    fly.compile(ROWS, target="gfx1201", T=bf16, BIAS=True)(y, sums, x, x[0].copy(), 16)
    assert (wide(y) == 2 * wide(x) + wide(x[0])).all()

    with raises("argument 0 (y) of 'rows' is given twice"):
        plain(y, y=y)
    with raises("argument 2 (x) of 'rows' is missing"):
        plain(y, sums, n=16)
    with raises("has no argument 'bias': it has y, sums, x, n"):
        plain(y, sums, x, bias=x[0], n=16)
    with raises("rows.mlir:", "sums"):
        plain(y, sums[:1], x, 16)


def test_every_kind_of_parameter():
    source = """
    fly.param @A = 0
    fly.func @seven() { fly.return 7 }
    fly.entry @e() { fly.assert WANTED, "another value" }
    """
    for value, wanted in (
        (np.int64(-3), "@A == -3"),
        (1e-6, "@A == 1.0e-6"),
        (1e22, "@A == 1.0e22"),
        (-np.inf, "@A == -inf"),
        (True, "@A"),
        (e4m3, "@A == f8E4M3FN"),
        (np.int32, "@A == i32"),
        (((2,), 3), "@A == ((2,), 3)"),
        (None, "@A == ()"),
        ("@seven", "@A() == 7"),
        ('"flash"', '@A == "flash"'),
    ):
        fly.Module([write("p.mlir", source.replace("WANTED", wanted))], {"A": value}).emit(
            "gfx942", "mlir"
        )
    with raises("p.mlir:", "another value"):
        fly.compile("p.mlir", target="gfx942", A=1)
    with raises("'B'"):
        fly.compile("p.mlir", target="gfx942", B=1)


def test_a_later_file_and_its_remarks():
    y, sums, x = arrays(np.float32)
    mods = write("mods.mlir", "fly.func @f(%x) { fly.return show(3) * %x }")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fly.compile(ROWS, mods, target="gfx942")(y, sums, x, 16)
    assert (y == 3 * x).all()
    assert caught[0].category is fly.Remark and str(caught[0].message).startswith("mods.mlir:1:")

    write("tasks/same.mlir", "fly.func @f(%x) { fly.return %x + show(1) * %x }")
    text = f"""
    from rows import rows
    def modified(t):
        compile = t.compile
        t.compile = lambda **parameters: compile("same.mlir", **parameters)
        rows(t)
    task = Task("{ROWS}")
    task.case(modified)
    """
    assert "same.mlir:1:" in fly_check(write_task("tasks/t.py", text), "--target=gfx942").stdout


def test_packed_fp4():
    source = """
    fly.kernel @k(%y, %x) { fly.set %y = %x[1, *] }
    fly.entry @e(%y: f4E2M1FN[32], %x: f4E2M1FN[2, 32]) { fly.launch @k(%y, %x) grid 1 block 1 }
    """
    x = fly.rounded(np.linspace(-6, 6, 64).reshape(2, 32), fp4)
    y = np.zeros(16, np.uint8)
    fly.compile(write("fp4.mlir", source), target="gfx950")(y, fly.pack(x))
    assert (fly.unpack(y, fp4) == x[1]).all()


run_all(globals())
