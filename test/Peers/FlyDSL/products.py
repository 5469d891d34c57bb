# RUN: %flydsl %s %t
"""FlyDSL programs that multiply matrices with tiled MMAs."""

import ml_dtypes
import numpy as np
from flytest import run_all
from frontend import flyc, fx, integers, run, same, shared


def load(mma, operand, tile):
    """A thread's fragment of a tile of A or B, read an element at a time."""
    mine = mma.get_slice(fx.thread_idx.x)
    fragment = getattr(mine, "make_fragment_" + operand)(tile)
    fragment.store(getattr(mine, "partition_" + operand)(tile).load())
    return fragment


def test_each_chips_instruction():
    def check(chip, operation, wave, dtype, accumulator, k=64, sign=1):
        @flyc.kernel
        def kernel(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor):
            atom = fx.make_mma_atom(operation())
            mma = fx.make_tiled_mma(atom, fx.make_layout((2, 2, 1), (1, 2, 0)))
            mine = mma.get_slice(fx.thread_idx.x)
            total = mine.make_fragment_C(c)
            total.store(mine.partition_C(c).load())
            fx.gemm(mma, total, load(mma, "A", a), load(mma, "B", b), total)
            mine.partition_C(c).store(total.load())

        @flyc.jit
        def product(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor):
            kernel(a, b, c).launch(grid=(1, 1, 1), block=(4 * wave, 1, 1))

        a, b, c = integers(dtype, 64, k), integers(dtype, 128, k), integers(accumulator, 64, 128)
        expected = a.astype("f8") @ b.T.astype("f8") + sign * c
        run(product, a, b, c, chip=chip, uses=["fly.gemm", "tiled_mma.partition"])
        same(c, expected)

    mfma, wmma = fx.rocdl.MFMA, fx.rocdl.WMMA
    check("gfx942", lambda: mfma(16, 16, 4, fx.Float32), 64, "f4", "f4")
    check("gfx942", lambda: mfma(32, 32, 8, fx.Float16), 64, "f2", "f4")
    check("gfx942", lambda: mfma(16, 16, 32, fx.Int8, fx.Int32), 64, "i1", "i4")
    check("gfx950", lambda: mfma(16, 16, 32, fx.Float16), 64, "f2", "f4")
    check("gfx1100", lambda: wmma(16, 16, 16, fx.Float16), 32, "f2", "f4")
    check("gfx1201", lambda: wmma(16, 16, 16, fx.Float16), 32, "f2", "f4")
    check("gfx1250", lambda: wmma(16, 16, 32, fx.Float16), 32, "f2", "f4")
    check("gfx1250", lambda: wmma(16, 16, 4, fx.Float32, mod_c=1), 32, "f4", "f4", k=4, sign=-1)


def test_gemm_through_swizzled_lds():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor, steps: fx.Int32):
        thread, row, column = fx.thread_idx.x, fx.block_idx.x, fx.block_idx.y
        a_tiles = fx.flat_divide(fx.rocdl.make_buffer_tensor(a), (32, 64))[None, None, row, None]
        b_tiles = fx.flat_divide(fx.rocdl.make_buffer_tensor(b), (32, 64))[None, None, column, None]
        c_tile = fx.flat_divide(c, (32, 32))[None, None, row, column]
        swizzle = fx.static(fx.SwizzleType.get(3, 3, 3))
        layout = fx.make_composed_layout(swizzle, fx.make_layout((32, 64), (64, 1)))
        lds = shared(fx.Float16, 2 * 32 * 64)
        a_lds, b_lds = fx.make_view(lds, layout), fx.make_view(lds + 32 * 64, layout)

        fetch = fx.make_copy_atom(fx.rocdl.BufferCopy128b(), fx.Float16)
        write = fx.make_copy_atom(fx.UniversalCopy128b(), fx.Float16)
        read = fx.make_copy_atom(fx.UniversalCopy64b(), fx.Float16)
        spread = fx.make_layout((32, 8), (8, 1)), fx.make_layout((1, 8), (8, 1))
        mover = fx.make_tiled_copy_tv(fetch, *spread).get_slice(thread)
        atom = fx.make_mma_atom(fx.rocdl.MFMA(16, 16, 16, fx.Float16))
        mma = fx.make_tiled_mma(atom, fx.make_layout((2, 2, 1), (1, 2, 0)))
        mine = mma.get_slice(thread)
        a_reader = fx.make_tiled_copy_A(read, mma).get_slice(thread)
        b_reader = fx.make_tiled_copy_B(read, mma).get_slice(thread)
        a_part, b_part = mine.make_fragment_A(a_lds), mine.make_fragment_B(b_lds)
        total = mine.make_fragment_C(c_tile)
        total.fill(0)
        staged = fx.make_fragment_like(mover.partition_S(a_tiles[None, None, 0]))

        def stage(tile, destination):
            fx.copy(fetch, mover.partition_S(tile), staged)
            fx.copy(write, staged, mover.partition_D(destination))

        a_copy = a_reader.partition_S(a_lds), a_reader.retile(a_part)
        b_copy = b_reader.partition_S(b_lds), b_reader.retile(b_part)
        for k in range(steps):
            stage(a_tiles[None, None, k], a_lds)
            stage(b_tiles[None, None, k], b_lds)
            fx.barrier()
            fx.copy(read, *a_copy)
            fx.copy(read, *b_copy)
            fx.gemm(mma, total, a_part, b_part, total)
            fx.rocdl.sched_dsrd(2)
            fx.rocdl.sched_mfma(4)
            fx.rocdl.sched_barrier(0)
            fx.barrier()
        mine.partition_C(c_tile).store(total.load())

    @flyc.jit
    def gemm(a: fx.Tensor, b: fx.Tensor, c: fx.Tensor, steps: fx.Int32):
        kernel(a, b, c, steps).launch(grid=(2, 3, 1), block=(256, 1, 1))

    a, b, c = integers("f2", 64, 192), integers("f2", 96, 192), np.zeros((64, 96), "f4")
    run(gemm, a, b, c, 3, uses=["S<3,3,3>", "scf.for", "retile", "sched.group.barrier"])
    same(c, a.astype("f8") @ b.T.astype("f8"))


def test_scales_as_operands():
    """Each lane gives the scale of its own row and block of 32 k."""

    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, a_scales: fx.Tensor, b_scales: fx.Tensor, c: fx.Tensor):
        lane = fx.thread_idx.x
        atom = fx.make_mma_atom(fx.rocdl.cdna4.MFMA_Scale(16, 16, 128, fx.Float4E2M1FN))

        def operand(values, scales):
            data = fx.make_rmem_tensor((4, 2, 2), fx.Int32)
            scale = fx.make_rmem_tensor((1, 2, 2), fx.Int32)
            for i in fx.range_constexpr(4):
                row, block = i % 2 * 16 + lane % 16, i // 2 * 4 + lane // 16
                data[None, i % 2, i // 2].store(values[row, block, None].load())
                scale[i] = scales[row, block]
            return [data, scale]

        total = fx.make_rmem_tensor((4, 2, 2), fx.Float32)
        total.fill(0)
        fx.gemm(atom, total, operand(a, a_scales), operand(b, b_scales), total)
        mma = fx.make_tiled_mma(atom, fx.make_layout((1, 1, 1), (0, 0, 0)))
        mma.get_slice(lane).partition_C(c).store(total.load())

    @flyc.jit
    def scaled(a: fx.Tensor, b: fx.Tensor, a_scales: fx.Tensor, b_scales: fx.Tensor, c: fx.Tensor):
        kernel(a, b, a_scales, b_scales, c).launch(grid=(1, 1, 1), block=(64, 1, 1))

    values, exponents = integers("f8", 2, 32, 8, 32), integers("i4", 2, 32, 8) // 2
    codes = values.astype(ml_dtypes.float4_e2m1fn).view("u1")
    packed = (codes[..., 0::2] | codes[..., 1::2] << 4).view("i4")
    c = np.zeros((32, 32), "f4")
    run(scaled, *packed, *(exponents + 127), c, chip="gfx950", uses=["mfma_scale"])
    a, b = (values * 2.0 ** exponents[..., None]).reshape(2, 32, 256)
    same(c, a @ b.T)


run_all(globals())
