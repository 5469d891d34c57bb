"""The device library as a GPU would get it: called from MLIR, optimised, simulated and compiled.

RUN: env PYTHONPATH=%S/Inputs %python %s %t
"""

import itertools
import math
import subprocess

import numpy as np
from flyrun import run, write

NUMPY = "exp exp2 expm1 log log2 log10 log1p sqrt cbrt sin cos tan sinh cosh tanh floor ceil"
REFERENCES = {f"math.{name} %x": getattr(np, name) for name in NUMPY.split()}
for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]:
    REFERENCES[f"math.a{name} %x"] = getattr(np, f"arc{name}")
REFERENCES |= {
    "math.rsqrt %x": lambda x: 1 / np.sqrt(x),
    "math.erf %x": np.vectorize(math.erf),
    "math.erfc %x": np.vectorize(math.erfc),
    "math.powf %x, %y": lambda x: x**-2.5,
    "math.atan2 %x, %y": lambda x: np.arctan2(x, -2.5),
    "arith.remf %x, %y": lambda x: np.fmod(x, -2.5),
}
SPECIAL = [0, -1, 1, np.inf, -np.inf, np.nan, 6e4, 1e-7, 1e-40, 1e22, 1.001, -95, -140]

TYPES = [("f16", "f2"), ("f32", "f4"), ("f64", "f8")]

for (kind, dtype), chip in itertools.product(TYPES, ["gfx942", "sm_90"]):
    body = ""
    for row, op in enumerate(REFERENCES):
        body += f"""%r{row} = {op} : {kind}
        %p{row} = llvm.getelementptr %to[{64 * row}] : (!llvm.ptr<1>) -> !llvm.ptr<1>, {kind}
        llvm.store %r{row}, %p{row} : {kind}, !llvm.ptr<1>
        """
    text = f"""gpu.module @kernels {{
      gpu.func @all(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>, %y: {kind}) kernel {{
        %id = gpu.global_id x
        %i = arith.index_cast %id : index to i32
        %from = llvm.getelementptr %in[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, {kind}
        %to = llvm.getelementptr %out[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, {kind}
        %x = llvm.load %from : !llvm.ptr<1> -> {kind}
        {body} gpu.return
    }} }}"""
    with np.errstate(all="ignore"):
        x = np.array([*SPECIAL, *np.random.default_rng(3).normal(0, 2, 51)]).astype(dtype)
        np.save("x.npy", x)
        arguments = f"x.npy {kind}[{len(REFERENCES)},64] -2.5"
        run(
            write("all.mlir", text),
            arguments,
            "--grid 4 --block 16 --save 1=out.npy",
            target=f"--target {chip}",
        )
        command = f"fly compile all.mlir --target {chip} -o all.out"
        subprocess.run(command.split(), check=True)
        limits = np.finfo(dtype)
        for (op, reference), got in zip(REFERENCES.items(), np.load("out.npy"), strict=True):
            expected = reference(x.astype("f8")).astype(dtype)
            tolerance = {"rtol": 5 * float(limits.eps), "atol": float(limits.smallest_subnormal)}
            np.testing.assert_allclose(
                got, expected, **tolerance, err_msg=f"{op} : {kind} on {chip}"
            )
