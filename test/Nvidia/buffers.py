# RUN: %python %s
"""`buffer` means on sm_90 what it does on AMD's chips, and takes no branch to do so."""

import generic
import numpy as np
from flytest import run_all
from generic import kernel
from sm90 import rng, run


def shifting(type_, run_, pitch, length):
    """Thread t reads a run of x at t * pitch, and writes it, plus 1, at the same place in y."""
    place = f"make_view(add_offset(get_iter(buffer(%t)), {pitch} * @thread_id()), {run_}:1)"
    body = """fly.set %seen[@thread_id(), *] = @mine(%x)
      fly.set @mine(make_view(get_iter(%y), get_layout(%x))) = @mine(%x) + 1"""
    types = {"seen": f"{type_}[32, {run_}]", "y": f"{type_}[1024]", "x": f"{type_}[{length}]"}
    return kernel(types, body, 32, f"fly.func @mine(%t) {{ fly.return {place} }}")


def test_reads_give_zero_and_writes_are_dropped_past_the_end():
    for type_, run_, pitch, length, size in [
        ("i32", 4, 4, "4 * %n", 60),
        ("i32", 4, 4, "%n", 61),
        ("i32", 4, 4, "%n", 0),
        ("i32", 7, 8, "%n", 99),
        ("i32", 4, 6, "%n", 99),
        ("i64", 3, 3, "%n", 50),
        ("i16", 8, 8, "2 * %n", 102),
        ("i16", 1, 1, "%n", 17),
        ("i8", 16, 16, "4 * %n", 212),
        ("i8", 7, 8, "8 * %n", 96),
        ("i8", 1, 3, "%n", 50),
    ]:
        x = rng.integers(1, 100, size).astype(f"int{type_[1:]}")
        places = pitch * np.arange(32)[:, None] + np.arange(run_)
        written = np.zeros(1024, x.dtype)
        written[places[places < size]] = x[places[places < size]] + 1
        source = shifting(type_, run_, pitch, length)
        for runner in (run, generic.run):
            seen, y = np.full(places.shape, -1, x.dtype), np.zeros_like(written)
            text = runner(source, seen, y, x)
            case = (type_, run_, pitch, size, runner.__module__)
            assert (seen == np.pad(x, (0, 1024))[places]).all() and (y == written).all(), case
            assert "bra" not in text, text


def test_an_end_that_cuts_no_access_takes_one_predicate():
    x, y, seen = np.ones(8, np.int32), np.zeros(1024, np.int32), np.zeros((32, 4), np.int32)
    whole, cut = (run(shifting("i32", 4, 4, n), seen, y, x) for n in ("4 * %n", "%n"))
    assert "ld.global.v4.b32" in whole and "ld.global.b32" not in whole, whole
    assert "ld.global.v4.b32" in cut and "ld.global.b32" in cut, cut


def test_unaligned_runs_and_negative_offsets():
    """The chip has no unaligned access, and nothing before the buffer is read."""
    body = """%from = fly.let add_offset(get_iter(buffer(%x)), 3 * @thread_id() - 6)
      fly.set %seen[@thread_id(), *] = make_view(%from, 3:1)"""
    x, seen = rng.integers(1, 100, 41).astype(np.int16), np.ones((32, 3), np.int16)
    run(kernel({"seen": "i16[32, 3]", "x": "i16[%n]"}, body, 32), seen, x)
    assert (seen.ravel() == np.pad(x, (6, 49))).all(), seen


run_all(globals())
