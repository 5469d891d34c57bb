# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""wgmma, with factors placed by the canonical layouts of the PTX ISA manual."""

import ml_dtypes
import numpy as np
from hopper import at, call, descriptor, fragment, once, roles, swizzled, sync, wgmma, write
from simtest import NVIDIA, counts, fails, rng, run, same

FENCE, COMMIT = call("wgmma.fence.sync.aligned"), call("wgmma.commit_group.sync.aligned")
PROXY = call("fence.proxy.async")
BYTES = 49152


def wait(left):
    return call("wgmma.wait_group.sync.aligned", f"i64 {left}")


def layout(shape, strides):
    """The offsets of one mode of a CuTe layout."""
    return np.indices(shape[::-1]).reshape(len(shape), -1).T @ strides[::-1]


def place(image, matrix, start, span, transposed):
    """Puts a matrix of rows by 16 in the image, and returns its descriptor."""
    t, width, rows = 8, max(span, 16) // 16, len(matrix)
    if not transposed:
        leading, stride = 8 * t + 16 * 8, 1024 // 2
        across = layout((8, rows // 8), (width * t, stride))
        along = layout((t, 2), (1, t if span else leading))
        start += 32 if span > 32 else 0  # a later step along k
    elif span:
        leading, stride = 2048 // 2, 1024 // 2
        across = layout((t, width, -(-rows // t // width)), (1, t, leading))[:rows]
        along = layout((8, 2), (width * t, stride))
    else:
        leading, stride = 256 // 2, 512 // 2
        across = layout((t, 1, rows // t), (1, t, stride))
        along = layout((8, 2), (t, leading))
    image[swizzled(start + 2 * (across[:, None] + along), span) // 2] = matrix
    return "i64", np.uint64(descriptor(start, 2 * leading, 2 * stride, span)).view(np.int64)


def program(steps, size=BYTES, proxy=PROXY):
    fill = once(f"call void @llvm.memcpy({at(0)}, ptr %image, i32 {size}, i1 0)")
    return roles([], {0: [fill, proxy]}, [sync(), *steps], "ptr %image, ptr %sums, ptr %a")


def check(n, name, span, transposes, sums="f32", signs=(1, 1), keeps="p", in_registers=False):
    dtype = {"f16": np.float16, "bf16": ml_dtypes.bfloat16}[name]
    a, b, c = (rng.integers(-8, 9, shape) for shape in [(64, 16), (n, 16), (64, n)])
    image = np.full(BYTES // 2, np.nan, dtype)
    left = [place(image, a, 1024, span, transposes[0])]
    right = place(image, b, 12288, span, transposes[1])
    t, held = ("float", np.float32) if sums == "f32" else ("i32", np.float16)
    registers = fragment(c).astype(held)
    struct = "{" + ", ".join([t] * (registers[0].nbytes // 4)) + "}"
    steps = [f"%p = getelementptr {struct}, ptr %sums, i32 %lane", f"%c = load {struct}, ptr %p"]
    for i in range(4):
        steps.append(f"%q{i} = getelementptr [4 x i32], ptr %a, i32 %lane, i32 {i}")
        steps.append(f"%a{i} = load i32, ptr %q{i}")
    if in_registers:
        left = [part for i in range(4) for part in (", " if i else "{", ("i32", f"%a{i}"))] + ["}"]
    flags = ", ".join(map(str, [keeps, *signs, *transposes[in_registers:]]))
    form = f"m64n{n}k16.{sums}.{name}.{name}"
    steps += [
        FENCE,
        wgmma("%d", "%c", form, [*left, ", ", right, ", " + flags], t),
        COMMIT,
        wait(0),
    ]
    ir = program([*steps, f"store {struct} %d, ptr %p"])
    found = counts(ir, NVIDIA, image, registers, fragment(a).astype(dtype), block=128)
    expected = signs[0] * signs[1] * a @ b.T + (c if keeps == "p" else 0)
    same(registers.astype(np.float64) + 0, fragment(expected) + 0.0, (form, span, transposes))
    assert (found["matrix_instructions"], found["matrix_flops"]) == (4, 2 * 64 * n * 16)
    assert found["lds_bytes_read"] == 32 * (n + (0 if in_registers else 64))


for span in (0, 32, 64, 128):
    check(256, "bf16", span, (0, 1))
    check(24, "f16", span, (1, 0))
check(16, "f16", 128, (0, 0), sums="f16", signs=(-1, 1))
check(8, "bf16", 64, (1, 1), signs=(-1, -1), keeps="0")
check(40, "bf16", 128, (0, 1), in_registers=True)


def product(name, start=0, flags="p, 1, 1, 0, 0"):
    factor = ("i64", descriptor(start, 128, 256, 0))
    return wgmma(
        name, "zeroinitializer", "m64n8k16.f32.f16.f16", [factor, ", ", factor, ", " + flags]
    )


def by_warp(index, code):
    return f"""%by{index} = icmp eq i32 %warp, {index}
      br i1 %by{index}, label %own{index}, label %all{index}
    own{index}:
      {code}
      br label %all{index}
    all{index}:"""


IMAGE = np.zeros(4096, np.uint8)
TWO = [FENCE, product("%x"), COMMIT, product("%y", 2048), COMMIT]
for message, steps, options in [
    (None, [*TWO, wait(1), by_warp(3, write(0))], {}),
    (None, [*TWO, wait(0), by_warp(0, write(2048))], {}),
    ("meets a wgmma that no wait covers", [*TWO, wait(1), by_warp(3, write(2048))], {}),
    ("missing wait", [FENCE, product("%x"), wait(0), sync(), write(0)], {}),
    ("missing proxy fence", TWO, {"proxy": ""}),
    ("no wgmma.fence", [product("%x")], {}),
    ("uninitialised LDS: this wgmma", TWO, {"size": 2048}),
    ("out of bounds", [FENCE, product("%x", BYTES - 256)], {}),
    ("never commits", [FENCE, by_warp(1, COMMIT), wait(0)], {}),
    ("not modelled with these operands", [FENCE, product("%x", flags="p, 2, 1, 0, 0")], {}),
]:
    ir = program(steps, **{"size": 4096} | options)
    if message:
        fails(message, ir, NVIDIA, IMAGE, 0, 0, block=128)
    else:
        run(ir, NVIDIA, IMAGE, 0, 0, block=128)
fails("needs four waves", program(TWO, 4096), NVIDIA, IMAGE, 0, 0, block=160)


def budget(producer, consumer):
    less = call("setmaxnreg.dec.sync.aligned.u32", f"i32 {producer}")
    more = call("setmaxnreg.inc.sync.aligned.u32", f"i32 {consumer}")
    return roles([], {range(4): [less], range(4, 12): [more]})


run(budget(40, 232), NVIDIA, block=384)
fails("more than the block's 65536 registers", budget(40, 240), NVIDIA, block=384)
