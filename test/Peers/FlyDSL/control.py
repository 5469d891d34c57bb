# RUN: %flydsl %s %t
"""FlyDSL programs with loops that carry values, branches, wave reductions and several launches."""

import numpy as np
from flytest import run_all
from frontend import flyc, fx, integers, run, same, shared


def test_loops_that_carry_values():
    @flyc.kernel
    def kernel(a: fx.Tensor, out: fx.Tensor, columns: fx.Int32):
        row = fx.thread_idx.x
        total, best, where = fx.Float32(0), fx.Float32(-100), fx.Int32(-1)
        for column in range(columns):
            value = a[row, column]
            total = total + value
            if value > best:
                best, where = value, fx.Int32(column)
        rest, halvings = row, fx.Int32(0)
        while rest > 0:
            rest, halvings = rest // 2, halvings + 1
        out[row, 0], out[row, 1] = total, best
        out[row, 2], out[row, 3] = fx.Float32(where), fx.Float32(halvings)

    @flyc.jit
    def loops(a: fx.Tensor, out: fx.Tensor, columns: fx.Int32):
        kernel(a, out, columns).launch(grid=(1, 1, 1), block=(40, 1, 1))

    a, out = integers("f4", 40, 13), np.zeros((40, 4), "f4")
    run(loops, a, out, 13, dynamic=True, uses=["iter_args", "scf.while", "scf.if"])
    same(out.T, [a.sum(1), a.max(1), a.argmax(1), [row.bit_length() for row in range(40)]])


def test_softmax():
    def across_wave(value, combine):
        for step in [32, 16, 8, 4, 2, 1]:
            value = combine(value, fx.shuffle_xor(value, step, 64))
        return value

    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        def mine(tensor):
            row = tensor[fx.block_idx.x, None]
            return fx.logical_divide(row, fx.make_layout(4, 1))[None, fx.thread_idx.x]

        values = mine(a).load()
        powers = fx.exp(values - across_wave(values.reduce(fx.ReductionOp.MAX), fx.max))
        total = across_wave(powers.reduce(fx.ReductionOp.ADD), lambda x, y: x + y)
        mine(b).store(powers / total)

    @flyc.jit
    def softmax(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(5, 1, 1), block=(64, 1, 1))

    a, b = integers("f4", 2, 5, 256)
    run(softmax, a, b, uses=["gpu.shuffle", "vector.reduction"])
    powers = np.exp(a.astype("f8"))
    np.testing.assert_allclose(b, powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_several_launches():
    @flyc.kernel
    def sum_blocks(a: fx.Tensor, sums: fx.Tensor):
        thread, lds = fx.thread_idx.x, fx.make_view(shared(fx.Int32, 128), fx.make_layout(128, 1))
        lds[thread] = a[fx.block_idx.x * 128 + thread]
        for level in fx.range_constexpr(7):
            fx.barrier()
            if thread < 64 >> level:
                lds[thread] = lds[thread] + lds[thread + (64 >> level)]
        if thread == 0:
            fx.atomic_add(sums.iter + fx.block_idx.x % 2, lds[0])

    @flyc.kernel
    def subtract(a: fx.Tensor, sums: fx.Tensor, which: fx.Int32):
        i = fx.block_idx.x * fx.block_dim.x + fx.thread_idx.x
        a[i] = a[i] - sums[which]

    @flyc.jit
    def launches(a: fx.Tensor, sums: fx.Tensor, blocks: fx.Int32):
        sum_blocks(a, sums).launch(grid=(blocks, 1, 1), block=(128, 1, 1))
        for which in range(2):
            subtract(a, sums, fx.Int32(which)).launch(grid=(blocks * 2, 1, 1), block=(64, 1, 1))

    a, sums = integers("i4", 768), np.zeros(2, "i4")
    before = a.copy()
    run(launches, a, sums, 6, dynamic=True, uses=["atomicrmw"])
    same(sums, before.reshape(3, 2, 128).sum((0, 2)))
    same(a, before - before.sum())


def test_layouts_and_copies_made_on_the_host():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, copy: fx.TiledCopy, layout: fx.Layout):
        mine = copy.get_slice(fx.thread_idx.x)
        source = fx.make_view(a.iter, layout)
        fx.copy(copy, mine.partition_S(source), mine.partition_D(b))

    @flyc.jit
    def host_layouts(a: fx.Tensor, b: fx.Tensor, down: fx.Int32, across: fx.Int32):
        atom = fx.make_copy_atom(fx.UniversalCopy32b(), fx.Float32)
        threads, values = fx.make_layout((8, 8), (8, 1)), fx.make_layout((1, 1), (1, 1))
        copy = fx.make_tiled_copy_tv(atom, threads, values)
        layout = fx.make_layout((16, 8), (down, across))
        kernel(a, b, copy, layout).launch(grid=(1, 1, 1), block=(64, 1, 1))

    a, b = np.arange(200, dtype="f4"), np.zeros((16, 8), "f4")
    run(host_layouts, a, b, 3, 17, uses=["(16,8):(?,?)"])
    same(b, np.add.outer(np.arange(16) * 3, np.arange(8) * 17))


run_all(globals())
