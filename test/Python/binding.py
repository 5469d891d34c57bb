# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Compiling and calling typed IR from Python, in the simulator."""

import gc
import json
import os
import pickle
import subprocess
import sys

import numpy as np
from checking import SAXPY, raises, write
from exporter import Exporter, OnlyDlpack
from flytest import output, run_all

import fly

saxpy = fly.compile(SAXPY, target="gfx942")


def vectors(n=300):
    return np.arange(n, dtype=np.float32), np.ones(n, np.float32)


def test_outputs_are_those_of_the_command():
    command = ["fly", "compile", SAXPY, "--target", "gfx942", "-o", "-"]
    assert saxpy.code_object == subprocess.check_output(command)
    assert saxpy.assembly == output(*command, "--emit", "asm")
    report = output("fly", "report", SAXPY, "--target", "gfx942", "--json")
    assert saxpy.report == json.loads(report)["kernels"]
    assert fly.targets() == ("gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250", "sm_90")


def test_calls_and_launches():
    x, y = vectors()
    saxpy(np.float16(2), x, y)
    saxpy.kernel().launch(1, x, y, grid=1, block=256)
    assert (y == 1 + x * np.where(x < 256, 3, 2)).all()
    saxpy(2, x[:0], y[:0])
    assert saxpy.entry("saxpy").argument_types[0] == "f32"


def test_views_that_overlap():
    x, _ = vectors()
    saxpy(2, x[100:200], x[100:200])
    assert (x == np.arange(300) * np.repeat([1, 3, 1], 100)).all()


def test_a_view_ends_where_it_does():
    x, y = vectors()
    with raises("saxpy.mlir:18:", "out of bounds"):
        saxpy.kernel().launch(1, x, y[:200], grid=1, block=256)


def test_read_only_arrays():
    x, y = vectors()
    frozen = np.frombuffer(x.tobytes(), np.float32)
    saxpy(2, frozen, y)
    assert (y == 2 * x + 1).all()
    for form in (frozen, OnlyDlpack(frozen)):
        with raises("wrote to a read-only array"):
            saxpy(2, y, form)
    assert (frozen == x).all()


def test_dlpack_on_the_host():
    x, y = vectors()
    references = sys.getrefcount(y)
    saxpy(2, Exporter(x.ctypes.data, [200], offset=400), OnlyDlpack(y[:200]))
    assert (y[:200] == 2 * x[100:] + 1).all() and (y[200:] == 1).all()
    assert sys.getrefcount(y) == references


def test_refused_arguments():
    x, y = vectors()
    for bad, message in (
        (x.astype(np.float64), "holds f64, but must hold f32"),
        (np.repeat(x, 2)[::2], "the stride 2, but must have 1"),
        (OnlyDlpack(np.repeat(x, 2)[::2]), "the stride 2, but must have 1"),
        (x.astype(">f4"), "no element type for NumPy's >f4"),
        (x.astype("float4_e2m1fn"), "pass fly.pack(array)"),
        (np.zeros(300, "f4,u1")["f0"], "are not whole elements"),
        (list(x), "it is a list"),
        (10**400, "too large"),
        (Exporter(0, [300], device=(10, 0)), "on GPU 0, but the program runs in the simulator"),
        (Exporter(0, [300], device=(2, 0)), "on GPU 0, but the program runs in the simulator"),
        (Exporter(0, [300], device=(7, 0)), "device type 7"),
        (Exporter(0, [300], dtype=(5, 64, 1)), "(5, 64, 1)"),
        (Exporter(0, [300], version=2), "DLPack version 2"),
        (Exporter(x.ctypes.data, [300], dtype=(4, 16, 1)), "holds bf16"),
    ):
        with raises("argument 1", message):
            saxpy(2, bad, y)
    with raises("takes 3 arguments, but got 2", "note: argument 2 is missing"):
        saxpy(2, x)
    with raises("has no argument 'y'"):
        saxpy(2, x, y=y)
    with raises("the grid is -1"):
        saxpy.kernel().launch(1, x, y, grid=-1, block=256)
    with raises("the simulator gives no times"):
        saxpy.entry().time(2, x, y)
    assert (y == 1).all()


def test_refused_sources():
    try:
        fly.compile(write("bad.mlir", "//\n  nonsense"), target="gfx942")
        raise AssertionError("accepted")
    except fly.Error as error:
        [message] = pickle.loads(pickle.dumps(error)).messages
    assert (message.kind, message.file, message.line, message.column) == ("error", "bad.mlir", 2, 3)
    with raises("cannot read absent.mlir: No such file"):
        fly.compile("absent.mlir", target="gfx942")
    with raises("no input file"):
        fly.compile(target="gfx942")
    with raises("unknown target 'gfx1'"):
        fly.compile(SAXPY, target="gfx1")
    with raises("gfx1"):
        saxpy.module.emit("gfx1")
    with raises("saxpy"):
        fly.compile(SAXPY, SAXPY, target="gfx942")
    with raises("there is no host function 'other', only saxpy"):
        saxpy.entry("other")


def test_counts():
    with saxpy.device.counting() as counts:
        saxpy(2, *vectors())
    assert counts.total["global_bytes_read"] == 2400 and counts.total["workgroups"] == 2
    assert counts.by_line[str(SAXPY), 20]["global_bytes_written"] == 1200
    assert sorted(each["global_bytes_written"] for each in counts.by_address.values()) == [0, 1200]


def test_an_entry_keeps_its_program_and_device():
    entry = fly.compile(SAXPY, target="gfx1201").entry()
    gc.collect()
    x, y = vectors()
    entry(2, x, y)
    assert (y == 2 * x + 1).all()


def test_a_missing_library():
    environment = os.environ | {"FLY_LIBRARY": "/absent/libFly.so"}
    command = [sys.executable, "-c", "import fly; fly.targets()"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "cannot load Fly's library: /absent/libFly.so" in result.stderr


run_all(globals())
