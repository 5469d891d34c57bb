# RUN: %flydsl %s %t
"""FlyDSL programs that use `rocdl` ops directly, which its LLVM spells in its own way."""

import ml_dtypes
import numpy as np
from flytest import run_all, tool
from frontend import dump, flyc, fx, integers, run, same

rocdl = fx.rocdl


def one_block(body, threads=64):
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor):
        body(a, b, c, fx.thread_idx.x)

    @flyc.jit
    def program(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor):
        kernel(a, b, c).launch(grid=(1, 1, 1), block=(threads, 1, 1))

    return program


def test_buffer_ops():
    def body(a, b, c, lane):
        a, b, c = (rocdl.get_buffer_rsrc(rocdl.make_buffer_tensor(t).iter) for t in (a, b, c))
        offset, zero = (lane * 4).ir_value(), fx.Int32(0).ir_value()
        value = rocdl.raw_ptr_buffer_load(fx.T.f32, a, offset, fx.Int32(8).ir_value(), 2)
        old = rocdl.raw_ptr_buffer_atomic_fadd(value, b, offset, zero)
        rocdl.raw_ptr_buffer_store(old, c, offset, zero)

    a, (b, c) = integers("f4", 66), integers("f4", 2, 64)
    before = b.copy()
    run(one_block(body), a, b, c, uses=["= rocdl.raw.ptr.buffer.atomic.fadd"])
    same([b, c], [before + a[2:], before])


def test_mfma():
    def body(a, b, c, lane):
        x, y = (t[lane % 16, lane // 16, None].load() for t in (a, b))
        zero = fx.full(4, 0, fx.Float32)
        total = rocdl.mfma_f32_16x16x16f16(zero.type, [x, y, zero, 0, 0, 0])
        c[lane // 16, None, lane % 16].store(total)

    (a, b), c = integers("f2", 2, 16, 4, 4), np.zeros((4, 4, 16), "f4")
    run(one_block(body), a, b, c, uses=["0, 0, none"])
    same(c.reshape(16, 16), a.reshape(16, 16).astype("f8") @ b.reshape(16, 16).T)


def test_scaled_mfma():
    def body(a, b, c, lane):
        x, y = (t[lane % 16, lane // 16, None].load() for t in (a, b))
        zero, scales = fx.full(4, 0, fx.Float32), fx.Int32(0x7F81807F)
        operands = [x, y, zero, 0, 1, 1, scales, 2, scales]
        total = rocdl.mfma_scale_f32_16x16x128_f8f6f4(zero.type, operands)
        c[lane // 16, None, lane % 16].store(total)

    (a, b), c = integers("f8", 2, 16, 4, 32), np.zeros((4, 4, 16), "f4")
    bits = a.astype(ml_dtypes.float8_e4m3fn).view("i4"), b.astype(ml_dtypes.float8_e5m2).view("i4")
    run(one_block(body), *bits, c, chip="gfx950", uses=["fp8_e4m3, fp8_e5m2, 1"])
    same(c.reshape(16, 16), 2 * 4 * a.reshape(16, 128) @ b.reshape(16, 128).T)


def test_scaled_wmma():
    def body(a, b, c, lane):
        x, y = (t[lane % 16, lane // 16, None].load() for t in (a, b))
        mine, twice = c[lane // 16, None, lane % 16], fx.Int32(-0x7F7F7F80)
        old = mine.load()
        options = {"fmtA": 1, "fmtB": 0, "modC": 2}
        mine.store(
            rocdl.wmma_scale_f32_16x16x128_f8f6f4(old.type, x, y, old, twice, twice, **options)
        )

    (a, b), c = integers("f8", 2, 16, 2, 64), integers("f4", 2, 8, 16)
    expected = 4 * a.reshape(16, 128) @ b.reshape(16, 128).T + abs(c.reshape(16, 16))
    bits = a.astype(ml_dtypes.float8_e5m2).view("i4"), b.astype(ml_dtypes.float8_e4m3fn).view("i4")
    run(one_block(body, 32), *bits, c, chip="gfx1250", uses=["modC = abs"])
    same(c.reshape(16, 16), expected)


def test_lanes_and_waves():
    def body(a, b, c, thread):
        value = a[thread].ir_value()
        b[thread] = fx.Float32(rocdl.rsq(fx.T.f32, value))
        rocdl.wave_barrier()
        c[thread] = fx.Int32(rocdl.wave_id()) * 1000 + rocdl.readlane(fx.T.i32, thread, 5)

    threads = np.arange(96)
    a, b, c = (4.0 ** (threads % 5)).astype("f4"), np.zeros(96, "f4"), np.zeros(96, "i4")
    run(one_block(body, 96), a, b, c, chip="gfx1250", uses=["rocdl.wave.id", "rocdl.rsq"])
    same([b, c], [a**-0.5, threads // 32 * 1032 + 5])


def test_what_fly_lacks_is_named():
    def body(a, b, c, lane):
        c[lane] = fx.Int32(rocdl.experimental.sched_vgpr(a[lane].ir_value(), 4))

    path = dump(one_block(body), *integers("i4", 3, 64))
    result = tool("fly", "compile", path, "--target", "gfx942", "-o", "/dev/null")
    assert result.returncode == 1 and "error: custom op 'rocdl.sched.vgpr'" in result.stderr, result


run_all(globals())
