"""fly-convert-to-llvm gives what MLIR's own conversions do, and leaves to them what it does not know.

RUN: %python %s
"""

import difflib
import subprocess

DIRECT = "fly-convert-to-llvm{chip=gfx942}"
MLIRS_OWN = (
    "convert-scf-to-cf,convert-gpu-to-rocdl{chipset=gfx942},convert-vector-to-llvm,"
    "convert-arith-to-llvm,convert-ub-to-llvm,reconcile-unrealized-casts"
)
V4, V2, E4 = "vector<4xf32>", "vector<2xf32>", "vector<4xf8E4M3FN>"

# The types of %a, %b and %c, then that of %r, and the ops that give it.
CASES = []
for t in ("i32", "vector<2xi16>", "index"):
    for op in """addi subi muli divsi divui remsi remui ceildivsi floordivsi andi ori xori shli
    shrsi shrui minsi maxsi minui maxui""".split():  # noqa: SIM905
        CASES.append(([t, t], t, f"%r = arith.{op} %a, %b : {t}"))
for t in ("f32", "bf16", "f64", "vector<2xf16>"):
    for flags in ("", "fastmath<nnan,contract>"):
        for op in "addf subf mulf divf minnumf maxnumf minimumf maximumf".split():  # noqa: SIM905
            CASES.append(([t, t], t, f"%r = arith.{op} %a, %b {flags} : {t}"))
        CASES.append(([t], t, f"%r = arith.negf %a {flags} : {t}"))
        CASES.append(([t], t, f"%r = math.absf %a {flags} : {t}"))
        CASES.append(([t, t], t, f"%r = math.copysign %a, %b {flags} : {t}"))
        CASES.append(([t, t, t], t, f"%r = math.fma %a, %b, %c {flags} : {t}"))
for p in "eq ne slt sle sgt sge ult ule ugt uge".split():  # noqa: SIM905
    CASES.append((["i32", "i32"], "i1", f"%r = arith.cmpi {p}, %a, %b : i32"))
for p in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split():  # noqa: SIM905
    CASES.append((["f32", "f32"], "i1", f"%r = arith.cmpf {p}, %a, %b fastmath<ninf> : f32"))
for op, old, new in [
    ("arith.extsi", "i8", "i32"),
    ("arith.extui", "i8", "i32"),
    ("arith.trunci", "i64", "i8"),
    ("arith.index_cast", "index", "i32"),
    ("arith.index_cast", "i32", "index"),
    ("arith.index_cast", "index", "i64"),
    ("arith.index_castui", "i32", "index"),
    ("arith.bitcast", "f32", "i32"),
    ("arith.bitcast", "vector<4xi8>", E4),
    ("vector.bitcast", V2, "vector<8xi8>"),
    ("arith.extf", "vector<2xbf16>", V2),
    ("arith.truncf", "f64", "f16"),
    ("arith.sitofp", "i32", "f32"),
    ("arith.uitofp", "i32", "f32"),
    ("arith.fptosi", "f32", "i32"),
    ("arith.fptoui", "f32", "i32"),
    ("vector.broadcast", "f32", V4),
]:
    CASES.append(([old], new, f"%r = {op} %a : {old} to {new}"))
SLICE = "offsets = [1], strides = [1]"
CASES += [
    (["i32", "i32"], "i32", "%r = arith.addi %a, %b overflow<nsw> : i32"),
    (["i32", "i32"], "i32", "%r = arith.muli %a, %b overflow<nuw> : i32"),
    (["i32", "i32"], "i32", "%r = arith.shli %a, %b overflow<nsw, nuw> : i32"),
    (["i32", "i32"], "i32", "%r = arith.divsi %a, %b exact : i32"),
    (["i1", E4, E4], E4, f"%r = arith.select %a, %b, %c : {E4}"),
    ([], "index", "%r = arith.constant -7 : index"),
    ([], V2, f"%r = arith.constant dense<[1.5, -2.0]> : {V2}"),
    (["f32"], V2, f"%p = ub.poison : {V2} %r = vector.insert %a, %p[1] : f32 into {V2}"),
    ([V4], "f32", f"%r = vector.extract %a[3] : f32 from {V4}"),
    ([V4, "index"], "f32", f"%r = vector.extract %a[%b] : f32 from {V4}"),
    ([V4, "index", "f32"], V4, f"%r = vector.insert %c, %a[%b] : f32 into {V4}"),
    (["f32", "f32"], V2, f"%r = vector.from_elements %b, %a : {V2}"),
    ([V4], V2, f"%r = vector.extract_strided_slice %a {{{SLICE}, sizes = [2]}} : {V4} to {V2}"),
    ([V2, V4], V4, f"%r = vector.insert_strided_slice %a, %b {{{SLICE}}} : {V2} into {V4}"),
    ([E4, E4], E4, f"%r = vector.shuffle %a, %b [7, 0, -1, 4] : {E4}, {E4}"),
    ([V2, V4], V4, f"%r = vector.shuffle %a, %b [5, 0, 2, 1] : {V2}, {V4}"),
    ([V4], "f32", f"%r = vector.reduction <add>, %a fastmath<reassoc> : {V4} into f32"),
    ([V4, "f32"], "f32", f"%r = vector.reduction <add>, %a, %b : {V4} into f32"),
    (["f32", "i32", "i32"], "f32", "%r, %valid = gpu.shuffle xor %a, %b, %c : f32"),
    (["i32", "i32", "i32"], "i1", "%got, %r = gpu.shuffle xor %a, %b, %c : i32"),
    ([], "index", "%r = gpu.thread_id y gpu.barrier"),
    ([], "index", "%r = gpu.block_id z"),
    (
        ["index", "index", "f32"],
        "f32",
        """%r = scf.for %i = %a to %b step %a iter_args(%s = %c) -> f32 {
          %t = arith.mulf %s, %c : f32  scf.yield %t : f32 }""",
    ),
]
STORED_AS = {"index": ("arith.index_cast", "i64"), E4: ("arith.bitcast", "vector<4xi8>")}


def kernel(name, inputs, result, ops, attributes="known_block_size = array<i32: 64, 2, 1>"):
    arguments = "".join(f", %{n}: {t}" for n, t in zip("abc", inputs, strict=False))
    cast, stored = STORED_AS.get(result, (None, result))
    ops += f" %stored = {cast} %r : {result} to {stored}" if cast else ""
    return f"""gpu.func @{name}(%out: !llvm.ptr<1> {{llvm.noalias}}{arguments}) kernel
        attributes {{{attributes}}} {{
      {ops}
      llvm.store {"%stored" if cast else "%r"}, %out : {stored}, !llvm.ptr<1>
      gpu.return
    }}\n"""


def run(text, *command):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def convert(kernels, passes):
    pipeline = f"--pass-pipeline=builtin.module(gpu.module({passes}))"
    return run(f"gpu.module @m {{ {kernels} }}", "fly-opt", "-", pipeline)


def optimised(lowered):
    return run(lowered, "fly", "compile", "-", "--target", "gfx942", "--emit", "llvm", "-o", "-")


kernels = "".join(kernel(f"k{i}", *case) for i, case in enumerate(CASES))
sizes = "known_grid_size = array<i32: 9, 5, 1>, rocdl.waves_per_eu = 2 : i32"
kernels += kernel("grid", [], "index", "%r = gpu.block_id y", sizes)
direct = convert(kernels, DIRECT)
assert "gpu.func" not in direct
got, expected = (optimised(each).splitlines() for each in (direct, convert(kernels, MLIRS_OWN)))
assert got == expected, "\n".join(difflib.unified_diff(expected, got))
assert sum(line.startswith("define") for line in got) == len(CASES) + 1

# Branches that differ only in their operands become one.
arm = "%{0}2 = arith.mulf %{0}, %{0} : f32 llvm.store volatile %{0}2, %out : f32, !llvm.ptr<1>"
twins = f"scf.if %a {{ {arm.format('b')} }} else {{ {arm.format('c')} }} %r = arith.negf %b : f32"
assert convert(kernel("twins", ["i1", "f32", "f32"], "f32", twins), DIRECT).count("llvm.fmul") == 1

# With any one of these, the whole module stays as it is.
plain = kernel("plain", *CASES[0])
for other in [
    kernel("k", ["f32"], "f32", "%r = math.exp %a : f32"),
    kernel("k", [E4], V4, f"%r = arith.extf %a : {E4} to {V4}"),
    kernel("k", ["f32"], "f16", "%r = arith.truncf %a toward_zero : f32 to f16"),
    kernel("k", ["vector<2x2xf32>"], V2, f"%r = vector.extract %a[1] : {V2} from vector<2x2xf32>"),
    kernel("k", [V4], "f32", f"%r = vector.reduction <mul>, %a : {V4} into f32"),
    kernel("k", ["f32", "i32"], "f32", "%r, %valid = gpu.shuffle up %a, %b, %b : f32"),
    kernel("k", [], "index", "%r = gpu.thread_id x upper_bound 8"),
    kernel("k", ["f32", "memref<4xf32>"], "f32", "%r = arith.negf %a : f32"),
    "gpu.func @k() workgroup(%w : memref<4xf32, #gpu.address_space<workgroup>>) kernel { gpu.return }",
    """gpu.func @k(%i: index, %c: i1) kernel {
      scf.index_switch %i default { scf.if %c { gpu.barrier } scf.yield }
      gpu.return }""",
    "gpu.func @helper() { gpu.return }",
    "gpu.func @k() kernel { gpu.return ^unreached: gpu.return }",
]:
    # The second pass finds nothing to do, so it only prints the module.
    assert convert(plain + other, DIRECT) == convert(plain + other, "fly-rocdl-cluster-attr"), other
