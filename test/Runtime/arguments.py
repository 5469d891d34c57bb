"""Arguments reach a kernel as its types say, or are refused by position and name.

RUN: env PYTHONPATH=%S/Inputs %python %s %t
"""

import ml_dtypes
import numpy as np
from flyrun import refuse, run, write

LAUNCH = "--grid 1 --block 1"


def kernel(arguments, body=""):
    return write(
        "k.mlir",
        f"""module attributes {{gpu.container_module}} {{ gpu.module @kernels {{
          gpu.func @k({arguments}) kernel {{
            {body}
            gpu.return
        }} }} }}""",
    )


def copy_element(layout, coordinate, element="f32"):
    """out[0] = x[coordinate]"""
    x, at = f"!fly.memref<{element}, global, {layout}>", f"!fly.int_tuple<{coordinate}>"
    out = f"!fly.ptr<{element}, global>"
    body = f"""%at = fly.static : {at}
        %v = fly.memref.load(%x, %at) : ({x}, {at}) -> {element}
        fly.ptr.store(%v, %out) : ({element}, {out}) -> ()"""
    return kernel(f"%out: {out}, %x: {x}", body)


# Element [i, j] of the file is the kernel's (i, j), whatever the order of either.
matrix = np.arange(24, dtype="f4").reshape(4, 6)
np.save("c.npy", matrix)
np.save("f.npy", np.asfortranarray(matrix))
for layout in ["(4,6):(6,1)", "(4,6):(1,5)", "(?,?):(1,?)", "(?{div=2},6):(?{i64 div=8},1)"]:
    for file in ["c.npy", "f.npy"]:
        options = f"{LAUNCH} --save 0=out.npy --save 1=same.npy"
        run(copy_element(layout, "(3,2)"), f"f32[1] {file}", options)
        assert np.load("out.npy")[0] == matrix[3, 2], (layout, file)
        assert np.array_equal(np.load("same.npy"), matrix), (layout, file)

# A nested static layout takes the file as storage.
run(copy_element("((2,2),6):((1,12),2)", "((1,1),3)"), "f32[1] c.npy", f"{LAUNCH} --save 0=out.npy")
assert np.load("out.npy")[0] == 1 + 12 + 3 * 2

# Unsigned integers stand for bf16.
np.save("bits.npy", matrix.astype(ml_dtypes.bfloat16).view("u2"))
run(copy_element("(4,6):(6,1)", "(1,1)", "bf16"), "bf16[1] bits.npy", f"{LAUNCH} --save 0=out.npy")
assert np.load("out.npy").view(ml_dtypes.bfloat16)[0] == 7

# Numbers of each kind, and the leaves of a tuple and of a layout, one after the other.
NUMBERS = {"i1": "true", "i8": "-128", "i16": "0x7fff", "i64": "-5000000000", "f16": "1.5"}
NUMBERS |= {"bf16": "-2", "f32": "1e-3", "f64": "0.1"}
SIZES = ["?", "i1", "i2", "i8", "f2", ml_dtypes.bfloat16, "f4", "f8"]
types = [*NUMBERS, "i64", "i32", "i32", "i32"]
body = """%v8, %v9 = fly.get_leaves(%t) {dynamicOnly = true} : (!fly.int_tuple<(?{i64},3,?)>) -> (i64, i32)
    %strides = fly.get_stride(%l) : (!fly.layout<(4,?):(?,1)>) -> !fly.int_tuple<(?,1)>
    %shape = fly.get_shape(%l) : (!fly.layout<(4,?):(?,1)>) -> !fly.int_tuple<(4,?)>
    %v10 = fly.get_leaves(%shape) {dynamicOnly = true} : (!fly.int_tuple<(4,?)>) -> i32
    %v11 = fly.get_leaves(%strides) {dynamicOnly = true} : (!fly.int_tuple<(?,1)>) -> i32
"""
for i, kind in enumerate(types):
    body += f"%p{i} = llvm.getelementptr %out[{i}] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64\n"
    body += f"llvm.store %v{i}, %p{i} : {kind}, !llvm.ptr<1>\n"
scalars = ", ".join(f"%v{i}: {kind}" for i, kind in enumerate(NUMBERS))
source = kernel(
    f"%out: !llvm.ptr<1>, {scalars}, %static: !fly.layout<4:1>, "
    "%t: !fly.int_tuple<(?{i64},3,?)>, %l: !fly.layout<(4,?):(?,1)>",
    body,
)
run(source, f"ui8[12,8] {' '.join(NUMBERS.values())} 7 8 9 10", f"{LAUNCH} --save 0=out.npy")
rows = np.load("out.npy")
got = [row.view(kind)[0] for row, kind in zip(rows, [*SIZES, "i8", "i4", "i4", "i4"], strict=True)]
assert got == [True, -128, 32767, -5000000000, 1.5, -2, np.float32(1e-3), 0.1, 7, 8, 9, 10], got

# MLIR's own memrefs, and generic pointers.
body = """%i = arith.constant 2 : index
    %v = memref.load %x[%i, %i] : memref<4x6xf32>
    fly.ptr.store(%v, %out) : (f32, !fly.ptr<f32, generic>) -> ()"""
source = kernel("%out: !fly.ptr<f32, generic>, %x: memref<4x6xf32>", body)
run(source, "f32[1] f.npy", f"{LAUNCH} --save 0=out.npy")
assert np.load("out.npy")[0] == matrix[2, 2]

# A 4-bit tensor comes two to a byte.
run(kernel("%x: !fly.memref<i4, global, (?,8):(?{div=2},1)>"), "ui8[3,4]", LAUNCH)

for kind, argument, problem in [
    ("i32", "3000000000", "is 3000000000, which does not fit in i32"),
    ("i1", "2", "is 2, which does not fit in i1"),
    ("i32", "1.5", "is 1.5, but must be written as an integer"),
    ("i64", "99999999999999999999", "is 1e+20, which is beyond 64-bit signed integers"),
    ("memref<4x8xf32>", "c.npy", "has in dimension 1 the size 6, but must have 8"),
    ("f16", "70000", "is 70000, which is too large"),
    ("!fly.int_tuple<?{div=8}>", "12", "is 12, which is not a multiple of 8"),
    ("f32", "c.npy", "is a tensor, but must be a number"),
    ("!fly.ptr<f32, global>", "3", "is a number, but must be a tensor"),
    ("!fly.ptr<f16, global>", "c.npy", "holds f32, but must hold f16"),
    ("!fly.ptr<f16, global>", "bits.npy", "holds ui16, but must hold f16"),
    ("!fly.ptr<i32, global>", "i64[2]", "holds si64, but must hold i32"),
    ("!fly.memref<f32, global, ?:1>", "c.npy", "has the shape (4, 6), but must have 1 dimension"),
    ("!fly.memref<f32, global, (4,8):(8,1)>", "c.npy", "has in dimension 1 the size 6, but must have 8"),
    ("!fly.memref<f32, global, (?{div=8},6):(6,1)>", "c.npy", "has in dimension 0 the size 4, which is not a multiple of 8"),
    ("!fly.memref<f32, global, ((2,2),8):((1,2),4)>", "c.npy", "has 24 elements, but must have 32"),
    ("!fly.memref<f32, global, (4,6):(-6,1)>", "c.npy", "would need a negative stride"),
    ("!fly.memref<i4, global, 8:1>", "ui8[8]", "has in dimension 0 the size 16, but must have 8"),
    ("!fly.memref<i8, global, ?:1>", "i8[3000000000]", "has in dimension 0 the size 3000000000, which does not fit in i32"),
    ("!fly.memref<i8, global, (?,?):(?,1)>", "i8[50000,50000]", "spans 2500000000 elements, more than 32-bit offsets reach"),
]:  # fmt: skip
    label = f" ({argument})" if not argument[0].isdigit() else ""
    message = f"k.mlir:2:11: error: argument 1{label} of 'k' {problem}; its type is "
    refuse(kernel(f"%first: i32, %x: {kind}"), f"0 {argument}", message, LAUNCH)

two = kernel("%a: i32, %b: !fly.ptr<f32, global>")
refuse(two, "1", "error: 'k' takes 2 arguments, but got 1", LAUNCH)
refuse(two, "1", "note: argument 1 is missing: !fly.ptr<f32, global>", LAUNCH)
refuse(two, "1 c.npy 2 c.npy", "error: 'k' takes 2 arguments, but got 4", LAUNCH)
refuse(kernel("%v: vector<4xf32>"), "1", "a caller has no way to give it a vector<4xf32>", LAUNCH)
