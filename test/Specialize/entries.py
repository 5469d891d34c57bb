# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %build '%cc'
"""An entry binds the names in its arguments' types, and checks every call before any launch."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from flytest import output, run_all
from generic import attempt, run

BUILD, COMPILER = sys.argv[1], shlex.split(sys.argv[2])
SOURCE = """
fly.param @BIAS = false
fly.kernel @k() { fly.do print("launched") }
fly.entry @e(%a: f32[%m, 8 * %n], %offsets: i32[%m + 1] align 4, %b: f16[(%n, 3):(4 * %pitch, 1)],
             %bias: if @BIAS then f32[%m] else (), %n: i32) {
  fly.assert %m < 100, "m is too large"
  fly.do print("{} {} {} {}", %m, %n, %pitch, %bias == ())
  fly.launch @k() grid 1 block 1
}
"""


def test_names_are_bound():
    assert (
        run(SOURCE, "f32[5,16]", "i32[6]", "f16[2,3]", 2, options=["--ir", "written"])
        == "5 2 1 true\nlaunched\n"
    )
    options = ["--ir", "written", "-D", "BIAS=true"]
    assert (
        run(SOURCE, "f32[0,8]", "i32[1]", "f16[1,3]", "f32[0]", 1, options=options)
        == "0 1 1 false\nlaunched\n"
    )


def test_a_failure_names_the_argument():
    good = ["f32[5,16]", "i32[6]", "f16[2,3]", 2]
    for position, wrong, message in [
        (0, "f16[5,16]", "argument a .*holds f16, but must hold f32"),
        (0, "f32[5,12]", "argument a .*size 12, which is not a multiple of 8"),
        (
            1,
            "i32[5]",
            r"argument offsets of 'e' has in dimension 0 a size that disagrees .* i32\[%m \+ 1\]",
        ),
        (2, "f16[3,3]", "argument b of 'e' has in dimension 0 a size that disagrees"),
        (2, "f16[2,4]", "argument b .*size 4, but must have 3"),
        (3, 3, "argument n of 'e' disagrees with the size of that name"),
    ]:
        result = attempt(SOURCE, *good[:position], wrong, *good[position + 1 :])
        assert result.returncode == 1 and not result.stdout, result
        assert re.match(r"<stdin>:\d+:\d+: error: .*" + message, result.stderr), result.stderr
    result = attempt(SOURCE, "f32[100,16]", "i32[101]", "f16[2,3]", 2)
    assert (
        re.match(r"<stdin>:6:3: error: .*m is too large", result.stderr)
        and "launched" not in result.stdout
    )
    assert "argument 3, n, is missing" in attempt(SOURCE, *good[:3]).stderr


def test_wide_extents_give_wide_offsets():
    source = """fly.entry @e(%t: i8[i64(%m), %n], %i: i32) {
      fly.do print("{} {} {}", get_layout(%t)[%i, 1], ptrtoint(get_iter(%t[%i, *])) - ptrtoint(get_iter(%t)), type_of(%n))
    }"""
    assert (
        run(source, "i8[2,4096]", 1 << 20, options=["--ir", "written"])
        == f"{2**32 + 1} {2**32} i32\n"
    )


CALLER = r"""
#include "entry.h"
#include <stdio.h>
static void report(const FlyMessage *m, void *d) { (void)d; printf("%.*s\n", (int)m->text.length, m->text.data); }
int main(void) {
  FlyDevice device = flyDeviceCreateSimulator(flyStringFromCString("gfx942"), (FlyMessageHandler){report, 0});
  FlyDeviceAddress p = flyDeviceAllocate(device, 64);
  const int calls[][5] = {{0, 2, 16, 16, 3},  {0, 1, 16, 7, 2}, {4, 2, 16, 16, 3}, {0, 2, 12, 12, 3},
                          {0, 2, 16, 24, 3}, {0, -1, 16, 16, 0}, {0, 1 << 27, 16, 16, (1 << 27) + 1}};
  for (const int(*c)[5] = calls; c != calls + 7; ++c)
    if (launch_e(device, p + (*c)[0], (*c)[1], (*c)[2], (*c)[3], p + 4, (*c)[4], flyStreamGetDefault()))
      puts("accepted");
  flyDeviceFree(device, p);
  flyDeviceDestroy(device);
}
"""


def test_an_object_file_checks_too():
    source = """fly.kernel @k() {}
    fly.entry @e(%a: f32[%m, 8 * %n], %offsets: i32[%m + 1] align 4) { fly.launch @k() grid 1 block 1 }"""
    output(
        "fly",
        "compile",
        "-",
        "--target",
        "gfx942",
        "--emit",
        "object",
        "-o",
        "entry.o",
        text=source,
    )
    Path("caller.c").write_text(CALLER)
    library = [f"-L{BUILD}/lib", "-lFly", f"-Wl,-rpath,{BUILD}/lib"]
    subprocess.run([*COMPILER, "caller.c", "entry.o", *library, "-o", "caller"], check=True)
    lines = output("./caller").splitlines()
    wanted = [
        "accepted",
        "accepted",
        "argument a of 'e' is not aligned to 16 bytes",
        "argument a of 'e' has in dimension 1 a size that is not possible for f32[%m, 8 * %n]",
        "argument a of 'e' has in dimension 0 a stride that disagrees",
        "argument a of 'e' has in dimension 0 a size that is not possible",
        "argument a of 'e' spans 2^31 elements or more",
    ]
    assert all(part in line for part, line in zip(wanted, lines, strict=True)), lines


def test_launches():
    source = """fly.kernel @k(%a, %b, %static) {}
    fly.entry @e(%a: f32[%m, 4], %b: f32[%m, 4]) {
      fly.launch @k(%a, %b, 1) grid (%m, 2) block (32, 2) cluster (1, 2) waves_per_eu 3
      fly.launch @k(%a, %a, 2) grid 1 block 32
    }"""
    text = output(
        "fly", "compile", "-", "--target", "gfx1250", "--emit", "llvm", "-o", "-", text=source
    )
    kernels = dict(re.findall(r"amdgpu_kernel void @(\w+)\((.*)\) ", text))
    # The extent that both tensors have is passed once.
    assert {name: (a.count("ptr "), a.count("i32 ")) for name, a in kernels.items()} == {
        "k": (2, 1),
        "k_1": (1, 1),
    }, text
    assert '"amdgpu-cluster-dims"="1,2,1"' in text and '"amdgpu-waves-per-eu"="3' in text
    assert '"amdgpu-flat-work-group-size"="64,64"' in text
    run(source, "f32[3,4]", "f32[3,4]", chip="gfx1250")


run_all(globals())
