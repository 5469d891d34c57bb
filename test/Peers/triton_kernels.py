# RUN: env PYTHONPATH=%root/test/Sim/Inputs TRITON_CACHE_DIR=%t.cache \
# RUN:   %root/build/env/peers/bin/python %s
"""Triton's LLVM IR in the simulator: it must give NumPy's results, with no report.

Triton shares no code with Fly, so this checks the simulator's lane maps, cross-lane operations,
buffer rules and race checks against another reading of the hardware.
"""

import re

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from hopper import tensor_map
from simtest import NVIDIA, launch, pack, rng, run, same, wave_size
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.amd.gfx1250 import tdm

HOPPER = GPUTarget("cuda", 90, 32)
POINTERS = {"float32": "*fp32", "float16": "*fp16", "uint8": "*u8"}
FORMATS = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
FORMATS["e2m1"] = ml_dtypes.float4_e2m1fn


@triton.jit
def softmax(out, x, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    where = tl.program_id(0) * columns + column
    row = tl.load(x + where, mask=column < columns, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + where, powers / tl.sum(powers, axis=0), mask=column < columns)


@triton.jit
def matmul(c, a, b, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    step = tl.arange(0, DEPTH)
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, DEPTH):
        left = tl.load(a + row * k + first + step[None, :], mask=row < m, other=0.0)
        right = tl.load(b + (first + step[:, None]) * n + column, mask=column < n, other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + row * n + column, total, mask=(row < m) & (column < n))


@triton.jit
def attention(out, q, k, v, length, TILE: tl.constexpr, HEAD: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    channel = tl.arange(0, HEAD)[None, :]
    queries = tl.load(q + row * HEAD + channel)
    peak = tl.full((TILE,), -float("inf"), tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, HEAD), tl.float32)
    for first in range(0, length, TILE):
        where = (first + tl.arange(0, TILE)[:, None]) * HEAD + channel
        scores = tl.dot(queries, tl.trans(tl.load(k + where)))
        higher = tl.maximum(peak, tl.max(scores, axis=1))
        powers, decay = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        weight = weight * decay + tl.sum(powers, axis=1)
        total = tl.dot(powers.to(tl.float16), tl.load(v + where), total * decay[:, None])
        peak = higher
    tl.store(out + row * HEAD + channel, total / weight[:, None])


@triton.jit
def scaled_matmul(c, a, b, a_scales, b_scales, A: tl.constexpr, B: tl.constexpr):
    """64 x 64 x 256, with both factors stored along k."""
    row, block = tl.arange(0, 64)[:, None], tl.arange(0, 8)[None, :]
    A_BYTES: tl.constexpr = 128 if A == "e2m1" else 256
    B_BYTES: tl.constexpr = 128 if B == "e2m1" else 256
    left = tl.load(a + row * A_BYTES + tl.arange(0, A_BYTES)[None, :])
    right = tl.load(b + tl.trans(row) * B_BYTES + tl.arange(0, B_BYTES)[:, None])
    left_scales = tl.load(a_scales + row * 8 + block)
    right_scales = tl.load(b_scales + row * 8 + block)
    tl.store(
        c + row * 64 + tl.trans(row), tl.dot_scaled(left, left_scales, A, right, right_scales, B)
    )


@triton.jit
def box_matmul(c, a, b, k, SIDE: tl.constexpr, DEPTH: tl.constexpr, TRANSPOSED: tl.constexpr):
    """On tensor maps. `a` is stored along k, or if TRANSPOSED `b` is."""
    row, total = tl.program_id(0) * 128, tl.zeros((128, SIDE), tl.float32)
    for first in range(0, k, DEPTH):
        if TRANSPOSED:
            total = tl.dot(a.load([first, row]).T, b.load([0, first]).T, total)
        else:
            total = tl.dot(a.load([row, first]), b.load([first, 0]), total)
    c.store([row, 0], total.to(tl.float16))


@gluon.jit
def move_corner(out, x, rows, columns):
    """Loads the 32 x 64 tile at (16, 32) into padded LDS, and stores it plus one at (0, 48)."""
    padded: gl.constexpr = gl.PaddedSharedLayout.with_identity_for([[64, 8]], [32, 64], [1, 0])
    dense: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    threads: gl.constexpr = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0])
    source = tdm.make_tensor_descriptor(x, [rows, columns], [columns, 1], [32, 64], padded)
    target = tdm.make_tensor_descriptor(out, [rows, columns], [columns, 1], [32, 64], dense)
    arriving = gl.allocate_shared_memory(gl.float16, [32, 64], padded)
    tdm.async_load(source, [16, 32], arriving)
    tdm.async_wait(0)
    leaving = gl.allocate_shared_memory(gl.float16, [32, 64], dense, arriving.load(threads) + 1)
    tdm.async_store(target, [0, 48], leaving)
    tdm.async_wait(0)


def build(function, chip, arguments, constants, buffers, **options):
    """The IR, and the arguments and options of its launch. `buffers` allows buffer instructions."""
    signature, hints = {}, {}
    for i, (name, value) in enumerate(zip(function.arg_names, arguments, strict=False)):
        is_array = isinstance(value, np.ndarray)
        signature[name] = POINTERS[value.dtype.name] if is_array else "i32"
        hints[(i,)] = [["tt.divisibility", 16]] if is_array or value % 16 == 0 else []
        hints[(i,)] += [["tt.pointer_range", 32]] if is_array and buffers else []
    signature |= dict.fromkeys(constants, "constexpr")
    source = GluonASTSource if function.is_gluon() else triton.compiler.ASTSource
    compiled = triton.compile(
        source(function, signature, constants, hints),
        target=HOPPER if chip == NVIDIA else GPUTarget("hip", chip, wave_size(chip)),
        options=options,
    )
    metadata = compiled.metadata
    sizes = {"block": metadata.num_warps * wave_size(chip), "lds": metadata.shared}
    # The back end would answer libdevice's question whether to flush subnormals.
    ir = re.sub(
        r"(tail )?call i32 @__nvvm_reflect\(.*?\)( #\d+)?", "add i32 0, 1", compiled.asm["llir"]
    )
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    return ir, [chip, *arguments, 0, 0], sizes


def test_softmax(chip, buffers):
    x = rng.normal(0, 3, (9, 1000)).astype(np.float32)
    out = np.zeros_like(x)
    ir, arguments, sizes = build(softmax, chip, [out, x, 1000], {"BLOCK": 1024}, buffers)
    run(ir, *arguments, grid=9, **sizes)
    powers = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True), rtol=1e-5)
    return ir


def test_matmul(chip, buffers, tile=64, **options):
    m, n, k = 100, 144, 256
    a, b = (rng.integers(-8, 9, shape).astype(np.float16) for shape in [(m, k), (k, n)])
    c = np.full((m, n), np.nan, np.float32)
    constants = {"TILE": tile, "DEPTH": 64}
    ir, arguments, sizes = build(matmul, chip, [c, a, b, m, n, k], constants, buffers, **options)
    grid = f"{triton.cdiv(m, tile)},{triton.cdiv(n, tile)}"
    run(ir, *arguments, grid=grid, **sizes)
    same(c + 0, a.astype(np.float64) @ b.astype(np.float64) + 0, f"matmul on {chip}")

    # The silence above means something only if the checks can speak about this IR.
    unguarded = re.sub(r".*call void @llvm.(amdgcn.s|nvvm).barrier.*\n", "", ir)
    report = launch(unguarded, *arguments, grid=grid, **sizes).stderr
    assert re.search(r"triton_kernels.py:\d+:\d+: error: (LDS race|missing wait)", report), report
    return ir


def test_attention(chip, buffers):
    q, k, v = rng.normal(0, 0.5, (3, 192, 64)).astype(np.float16)
    out = np.zeros((192, 64), np.float32)
    constants = {"TILE": 64, "HEAD": 64}
    ir, arguments, sizes = build(attention, chip, [out, q, k, v, 192], constants, buffers)
    run(ir, *arguments, grid=3, **sizes)
    powers = np.exp2(q.astype(np.float64) @ k.astype(np.float64).T)
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True) @ v, atol=5e-4)
    return ir


def test_scaled_matmul(chip, formats, **options):
    values = rng.integers(-4, 5, (2, 64, 256)).astype(np.float64)
    scales = rng.integers(125, 130, (2, 64, 8)).astype(np.uint8)
    codes = [
        pack(factor.astype(FORMATS[name]).view(np.uint8), ml_dtypes.finfo(FORMATS[name]).bits)
        for factor, name in zip(values, formats, strict=True)
    ]
    c, constants = np.zeros((64, 64), np.float32), dict(zip("AB", formats, strict=True))
    ir, arguments, sizes = build(
        scaled_matmul, chip, [c, *codes, *scales], constants, False, **options
    )
    run(ir, *arguments, **sizes)
    a, b = values * 2.0 ** (scales.repeat(32, 2) - 127.0)
    same(c + 0, a @ b.T + 0, f"{formats} on {chip}")
    return ir


def test_tensor_mover():
    x, out = rng.normal(size=(40, 80)).astype(np.float16), np.zeros((40, 80), np.float16)
    ir, arguments, sizes = build(move_corner, "gfx1250", [out, x, 40, 80], {}, False)
    run(ir, *arguments, **sizes)
    tile = np.pad(x[16:, 32:64], [(0, 8), (0, 0)]) + 1
    same(out, np.pad(tile, [(0, 8), (48, 0)]), "tensor mover")
    return ir


def test_box_matmul(side, depth, transposed):
    """`side` and `depth` choose the swizzles."""
    m, n, k = 200, side - 8, 200
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in [(m, k), (k, n)])
    c = np.full((m, n), np.nan, np.float16)
    tensors = {"c": (c, [128, side]), "a": (a, [128, depth]), "b": (b, [depth, side])}
    if transposed:
        tensors |= {name: (tensors[name][0].T.copy(), tensors[name][1][::-1]) for name in "ab"}
    signature = {name: f"tensordesc<fp16{box}>" for name, (_, box) in tensors.items()}
    constants = {"SIDE": side, "DEPTH": depth, "TRANSPOSED": transposed}
    signature |= {"k": "i32"} | dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(box_matmul, signature, constants)
    compiled = triton.compile(source, target=HOPPER, options={"num_warps": 8})
    arguments = [NVIDIA]
    for (array, _), plan in zip(tensors.values(), compiled.metadata.tensordesc_meta, strict=True):
        arguments += tensor_map(array, plan["block_size"], [0, 32, 64, 128][plan["swizzle"]])
        arguments += [*array.shape, array.shape[1], 1]
    ir, sizes = compiled.asm["llir"], {"grid": 2, "block": 256, "lds": compiled.metadata.shared}
    run(ir, *arguments, k, 0, 0, **sizes)
    same(c + 0, a.astype(np.float64) @ b.astype(np.float64) + 0, (side, depth, transposed))
    unfenced = re.sub(r".*fence.proxy.async.*\n", "", ir)
    assert "missing proxy fence" in launch(unfenced, *arguments, k, 0, 0, **sizes).stderr
    return ir


def test_hopper():
    texts = [test_softmax(NVIDIA, False), test_attention(NVIDIA, False)]
    texts += [test_matmul(NVIDIA, False, tile) for tile in (32, 64)]
    for side, depth in [(128, 64), (32, 32), (16, 16)]:
        texts += [test_box_matmul(side, depth, transposed) for transposed in (0, 1)]
    for instruction in ["mma.sync", "ldmatrix", "stmatrix", "cp.async.cg", "wgmma", "shfl.sync"]:
        assert instruction in "".join(texts), f"Triton no longer uses {instruction}"


def test_chip(chip):
    texts = [test_softmax(chip, False), test_softmax(chip, True), test_attention(chip, True)]
    texts.append(test_matmul(chip, False, num_stages=1))
    texts.append(test_matmul(chip, True, num_stages=2, matrix_instr_nonkdim=16))
    if chip in ["gfx950", "gfx1250"]:
        pairs = [("e4m3", "e5m2"), ("e4m3", "e2m1"), ("e2m1", "e2m1")]
        texts += [test_scaled_matmul(chip, pair) for pair in pairs]
    if chip == "gfx950":
        texts.append(test_scaled_matmul(chip, ("e4m3", "e2m1"), matrix_instr_nonkdim=16))
        with triton.knobs.amd.scope():
            triton.knobs.amd.use_async_copy = True
            texts.append(test_matmul(chip, True, num_stages=3))
    if chip == "gfx1250":
        texts.append(test_tensor_mover())
    return "".join(texts)


test_hopper()

# What the kernels must use on each chip for the test to prove what it claims.
for name, intrinsics in {
    "gfx942": "mfma.f32.16x16x16f16 mfma.f32.32x32x8f16 update.dpp ds.bpermute raw.ptr.buffer.load",
    "gfx950": "mfma.f32.32x32x16 mfma.scale ds.read.tr16 permlane32.swap raw.ptr.buffer.load.lds",
    "gfx1100": "wmma.f32.16x16x16.f16 permlanex16",
    "gfx1201": "wmma.f32.16x16x16.f16 permlanex16",
    "gfx1250": "wmma.scale tensor.load.to.lds tensor.store.from.lds ds.swizzle",
}.items():
    all_ir = test_chip(name)
    for intrinsic in intrinsics.split():
        assert f"@llvm.amdgcn.{intrinsic}" in all_ir, f"Triton no longer uses {intrinsic} on {name}"
