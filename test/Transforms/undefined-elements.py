"""MLIR's folds of vector ops take any constant for a number, and crash on LLVM's undef and its kin.

RUN: %python %s
"""

import itertools

from flytest import compile_to, output

USES = [
    "%v = vector.from_elements %x, %one : vector<2xf32>",
    "%v = vector.insert %x, %ones[1] : f32 into vector<2xf32>",
    "%v = vector.broadcast %x : f32 to vector<2xf32>",
    "%v = vector.shuffle %ones, %xs [0, 3] : vector<2xf32>, vector<2xf32>",
    "%e = vector.extract %xs[1] : f32 from vector<2xf32>\n"
    "%v = vector.from_elements %one, %e : vector<2xf32>",
]
BODY = """%x = llvm.mlir.{kind} : f32
  %xs = llvm.mlir.{kind} : vector<2xf32>
  %one = arith.constant 1.0 : f32
  %ones = arith.constant dense<1.0> : vector<2xf32>
  {use}
  llvm.store volatile %v, %p : vector<2xf32>, !llvm.ptr<1>"""
# A device function sends an AMD module through MLIR's own conversions.
WAYS = [("gfx942", ""), ("gfx942", "gpu.func @helper() { gpu.return }"), ("sm_90", "")]

for kind, use, (chip, more) in itertools.product(["undef", "poison", "zero"], USES, WAYS):
    body = BODY.format(kind=kind, use=use)
    text = (
        f"gpu.module @m {{ gpu.func @k(%p: !llvm.ptr<1>) kernel {{ {body}\ngpu.return }} {more} }}"
    )
    printed = compile_to("llvm", text, chip)
    assert "store volatile <2 x float>" in printed, printed
    assert ("1.000000e+00" in printed) == ("one" in use), printed

# Registers that nothing has written are such constants.
GENERIC = """fly.kernel @k(%y) { fly.set %y = registers(f16, 1) + 1 }
fly.entry @e(%y: f32[1]) { fly.launch @k(%y) grid 1 block 1 }"""
for chip in "gfx942", "sm_90":
    assert "@k(" in compile_to("llvm", GENERIC, chip)

ON_THE_HOST = """fly.kernel @k(%y, %s) { fly.set %y = %s }
fly.entry @e(%y: f32[1]) {
  %r = fly.var registers(f16, 1) + 1
  fly.launch @k(%y, %r[0]) grid 1 block 1
}"""
output("fly", "run", "-", "--target", "gfx942", "--device", "sim", "--", "f32[1]", text=ON_THE_HOST)
