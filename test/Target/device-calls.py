"""Every math op that MLIR lowers to a call compiles for every chip, and the hot ones are cheap.

RUN: %python %s %t
"""

import json
import subprocess
import sys

UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log
log10 log1p log2 rsqrt sin sinh sqrt tan tanh""".split()  # noqa: SIM905
BINARY = ["math.atan2", "math.powf", "arith.remf"]
CHIPS = ["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]
# Instructions beyond those of a kernel that only loads and stores, on gfx942.
BUDGETS = {"exp": 24, "exp2": 10, "log": 24, "sqrt": 28, "rsqrt": 10, "tanh": 28, "erf": 36}


def run(*command, stdin=None):
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def kernel(name, kind, body):
    return f"""
    gpu.func @{name}(%base: !llvm.ptr<1>, %y: {kind}, %n: i32) kernel {{
      %lane = rocdl.workitem.id.x : i32
      %at = llvm.getelementptr %base[%lane] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, {kind}
      %x = llvm.load %at : !llvm.ptr<1> -> {kind}
      {body}
      llvm.store %r, %at : {kind}, !llvm.ptr<1>
      gpu.return
    }}"""


def lower(kernels):
    passes = "builtin.module(gpu.module(convert-gpu-to-rocdl,reconcile-unrealized-casts))"
    text = run("mlir-opt", f"--pass-pipeline={passes}", stdin=f"gpu.module @m {{{kernels}\n}}")
    inside = "\n".join(text.strip().splitlines()[2:-2])
    path = sys.argv[1] + ".ll"
    run("mlir-translate", "--mlir-to-llvmir", "-o", path, stdin=inside)
    return path


def report(chip, path):
    return {k["name"]: k for k in json.loads(run("target-driver", chip, "json", path))["kernels"]}


kernels = kernel("nothing", "f32", "%r = arith.negf %x : f32")
for kind in ["f16", "f32", "f64"]:
    for name in UNARY:
        kernels += kernel(f"{name}_{kind}", kind, f"%r = math.{name} %x : {kind}")
    for op in BINARY:
        kernels += kernel(f"{op.split('.')[1]}_{kind}", kind, f"%r = {op} %x, %y : {kind}")
    kernels += kernel(f"fpowi_{kind}", kind, f"%r = math.fpowi %x, %n : {kind}, i32")
for query in ["block_dim", "grid_dim"]:
    body = f"%size = gpu.{query} y\n%r = arith.index_cast %size : index to i32"
    kernels += kernel(query, "i32", body)
# LLVM's own intrinsics for these would call a C library.
for kind in ["vector<2xf64>", "bf16"]:
    name = "".join(filter(str.isalnum, kind))
    body = f'%r = llvm.call_intrinsic "llvm.pow"(%x, %y) : ({kind}, {kind}) -> {kind}'
    kernels += kernel(f"pow_{name}", kind, body)

path = lower(kernels)
for chip in CHIPS:
    found = report(chip, path)
    assert len(found) == kernels.count("gpu.func"), chip
    for name, usage in found.items():
        assert usage["scratch_bytes"] == 0, (chip, name)
    if chip == "gfx942":
        for name, budget in BUDGETS.items():
            cost = found[f"{name}_f32"]["instructions"] - found["nothing"]["instructions"] + 1
            print(name, cost)
            assert cost <= budget, (name, cost)
