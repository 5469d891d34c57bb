# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %inputs/typed-ir/gemm_f16_mfma16.mlir
"""The command lines of `fly compile`, `fly report` and `fly-opt`, and what they do to files."""

import json
import os
import subprocess
import sys
from pathlib import Path

from flytest import run_all

GEMM = sys.argv[1]
TARGET = ["--target", "gfx942"]
KERNEL = "gpu.module @kernels {{ gpu.func @{}(%x: i32) kernel {{ gpu.return }} }}\n"
Path("k.mlir").write_text(KERNEL.format("k"))


def call(*command, status=0, says="", **options):
    streams = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=100, **streams)
    said = result.stderr.decode(errors="replace")
    assert result.returncode == status and says in said and bool(said) == bool(says), (
        command,
        said,
    )
    return result.stdout


def compile_(*words, **options):
    return call("fly", "compile", *words, **options)


def test_each_output_format():
    assert compile_(GEMM, *TARGET, "-o", "gemm.hsaco") == b""
    header = call("llvm-readelf", "--file-header", "--notes", "gemm.hsaco")
    assert b"DYN" in header and b"gfx942" in header and b"gemm.kd" in header
    for form, mark in (
        ("asm", b"\tv_mfma"),
        ("llvm", b"call <4 x float> @llvm.amdgcn.mfma"),
        ("mlir", b"rocdl.mfma"),
    ):
        assert mark in compile_("--target=gfx942", GEMM, f"--emit={form}", "-o-")


def test_compiling_needs_nothing_on_the_path():
    fly = subprocess.check_output(["which", "fly"], text=True).strip()
    environment = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
    assert call(fly, "compile", "k.mlir", *TARGET, "-o", "-", env=environment).startswith(
        b"\x7fELF"
    )


def test_reports():
    assert b"kernel gemm on gfx942" in call("fly", "report", GEMM, *TARGET)
    (kernel,) = json.loads(call("fly", "report", GEMM, *TARGET, "--json"))["kernels"]
    assert {"vgprs", "agprs", "sgprs", "spills", "occupancy"} < kernel.keys()
    assert (kernel["name"], kernel["lds_bytes"], len(kernel["loops"])) == ("gemm", 32768, 1)


def test_outputs_may_be_pipes_devices_and_links():
    expected = compile_("k.mlir", *TARGET, "-o", "-")
    assert compile_("k.mlir", *TARGET, "-o", "/dev/stdout") == expected
    assert compile_("k.mlir", *TARGET, "-o", "/dev/null") == b""
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        compile_("k.mlir", *TARGET, "-o", "pipe")
        assert reader.stdout.read() == expected and Path("pipe").is_fifo()
    os.symlink("real file é", "link")
    for _ in "new", "existing":
        compile_("k.mlir", *TARGET, "-o", "link")
        assert Path("link").is_symlink() and Path("real file é").read_bytes() == expected
    compile_("k.mlir", *TARGET, "-o", "/dev/full", status=1, says="/dev/full: error: cannot write")
    compile_("k.mlir", *TARGET, "-o", "no/folder", status=1, says="cannot write: No such file")


def test_a_failure_leaves_the_output_as_it_was():
    Path("bad.mlir").write_text("func.func private @f(!fly.layout<(2,3):1>)\n")
    Path("kept").write_text("precious")
    compile_(
        "bad.mlir", *TARGET, "-o", "kept", status=1, says="bad.mlir:1:34: error: the shape (2,3)"
    )
    call(
        "fly-opt", "bad.mlir", "-o", "kept", status=1, says="bad.mlir:1:34: error: the shape (2,3)"
    )
    assert Path("kept").read_text() == "precious"
    compile_(
        "k.mlir", *TARGET, "-o", "./k.mlir", status=2, says="the output './k.mlir' is also an input"
    )


def test_inputs_as_people_save_them():
    expected = compile_(GEMM, *TARGET, "-o", "-")
    Path("my gemm.mlir").write_bytes(
        b"\xef\xbb\xbf" + Path(GEMM).read_bytes().replace(b"\n", b"\r\n")
    )
    call("fly-opt", "my gemm.mlir", "--emit-bytecode", "-o", "gemm.mlirbc")
    for path in "my gemm.mlir", "gemm.mlirbc":
        assert compile_(path, *TARGET, "-o", "-") == expected


def test_inputs_that_are_refused():
    for content, message in [
        (KERNEL.encode("utf-16"), "x.mlir:1:1: error: the file is UTF-16"),
        (
            b'"a"(%r#2147483648) : (i1) -> ()',
            "x.mlir:1:7: error: a result's number may have 5 digits",
        ),
        (b"\n \0", "x.mlir:2:2: error: found a zero byte"),
        (
            b'// (((\n"a"() {b = "(((", c = ' + b"[" * 100000,
            "x.mlir:2:278: error: brackets may nest 256 deep",
        ),
    ]:
        Path("x.mlir").write_bytes(content)
        compile_("x.mlir", *TARGET, "-o", "-", status=1, says=message)
        call("fly-opt", "x.mlir", status=1, says=message)
    compile_("absent.mlir", *TARGET, "-o", "-", status=1, says="absent.mlir: error: cannot read")
    compile_(".", *TARGET, "-o", "-", status=1, says="cannot read: Is a directory")
    compile_(
        "-",
        *TARGET,
        "-o",
        "-",
        status=1,
        says="<stdin>:1:1: error: 'builtin.module' op holds no gpu.module",
    )
    compile_(
        "k.mlir", *TARGET, "-D", "N=1", "-o", "-", status=1, says="there is no parameter named 'N'"
    )


def test_device_code_on_the_host_is_refused():
    host = "func.func @f() { rocdl.s.barrier \n return }"
    Path("x.mlir").write_text(KERNEL.format("k") + host)
    message = "llvm.amdgcn.s.barrier belongs in a kernel, not in host code"
    compile_("x.mlir", *TARGET, "--emit", "object", "-o", "x.o", status=1, says=message)


def test_an_error_names_the_users_line_and_its_callers():
    Path("x.mlir").write_text(
        """gpu.module @kernels { gpu.func @k(%x: i32) kernel {
          %0 = llvm.bitcast %x : i32 to i64 loc(callsite(fused["a"("inner.py":3:4)] at "outer.py":5:6))
          gpu.printf "%ld", %0 : i64
          gpu.return } }"""
    )
    compile_(
        "x.mlir", *TARGET, "-o", "-", status=1, says="inner.py:3:4: error: 'llvm.bitcast' op cannot"
    )
    compile_("x.mlir", *TARGET, "-o", "-", status=1, says="outer.py:5:6: note: called from")


def test_several_files_and_modules_make_one_object():
    Path("b.mlir").write_text(KERNEL.format("b") + KERNEL.format("c").replace("kernels", "more"))
    report = json.loads(call("fly", "report", "k.mlir", "b.mlir", *TARGET, "--json"))
    assert [kernel["name"] for kernel in report["kernels"]] == ["k", "b", "c"]
    call(
        "fly",
        "report",
        "k.mlir",
        "k.mlir",
        *TARGET,
        status=1,
        says="redefinition of symbol named 'k'",
    )
    Path("c.mlir").write_text(KERNEL.format("c"))
    call(
        "fly",
        "report",
        "c.mlir",
        "b.mlir",
        *TARGET,
        status=1,
        says="cannot join the modules before it",
    )


def test_the_modules_own_target_is_the_default():
    Path("x.mlir").write_text(
        KERNEL.format("k").replace("@kernels", '@kernels [#rocdl.target<chip = "gfx1201">]')
    )
    assert b"on gfx1201" in call("fly", "report", "x.mlir")
    assert b"on gfx942" in call("fly", "report", "x.mlir", *TARGET)


def test_looking_inside_the_pipeline():
    compile_(
        "k.mlir", *TARGET, "-o", "/dev/null", "--print-ir", says="IR Dump After FlyLayoutLowering"
    )
    compile_("k.mlir", *TARGET, "-o", "/dev/null", "--timing", says="  FlyLayoutLowering")


def test_bad_usage():
    for words, message in [
        ([], "Usage: fly COMMAND"),
        (["build"], "unknown command 'build'"),
        (["compile", *TARGET, "-o", "-"], "no input file is given"),
        (["compile", "k.mlir", *TARGET], "no output is given"),
        (
            ["compile", "k.mlir", *TARGET, "--header", "k.h", "-o", "-"],
            "--header goes with --emit object",
        ),
        (
            ["compile", "k.mlir", *TARGET, "--emit", "object", "-o", "-"],
            "so name the header with --header",
        ),
        (["report", "k.mlir"], "--target is needed"),
        (["report", "k.mlir", "--target", "gfx90a"], "unknown target 'gfx90a'; the targets are"),
        (["report", "k.mlir", "--target"], "the option '--target' needs a value"),
        (["report", "k.mlir", *TARGET, *TARGET], "the option '--target' is given twice"),
        (["report", "k.mlir", *TARGET, "--json=1"], "the option '--json' takes no value"),
        (["report", "k.mlir", *TARGET, "--fast"], "the option '--fast' is unknown"),
        (["reprot"], "did you mean 'report'?"),
        (["report", "k.mlir", "--target", "gfx1210"], "did you mean 'gfx1201'?"),
        (["report", "k.mlir", "--tagret=gfx942"], "did you mean '--target'?"),
        (["layout"], "one expression is needed"),
        (["layout", "4:1", "--color", "red"], "--color takes always or never"),
        (["layout", "4:1", "--operand", "a"], "goes with --access"),
        (["layout", "4:1", "--write"], "go with --type"),
        (["report", "k.mlir", *TARGET, "-D", "N"], "-D takes NAME=VALUE, not 'N'"),
        (
            ["compile", "k.mlir", *TARGET, "--emit", "ptx", "-o", "-"],
            "--emit takes hsaco, asm, llvm",
        ),
    ]:
        call("fly", *words, status=2, says=message)
    call("fly-opt", "--no-such-pass", status=2, says="Unknown command line argument")
    assert b"--emit FORMAT" in call("fly", "compile", "--help")
    assert call("fly", "--version").split()[1] == call("fly-opt", "--version").split()[1]


run_all(globals())
