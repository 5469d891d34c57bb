# RUN: %flydsl %s %t
"""FlyDSL programs that move data: tiled copies, predicates, buffers, swizzled LDS."""

import numpy as np
from flytest import run_all
from frontend import flyc, fx, integers, run, same, shared


def tile_of(tensor, shape):
    return fx.flat_divide(tensor, shape)[None, None, fx.block_idx.x, fx.block_idx.y]


def row_copy(operation, dtype, threads, values):
    """A thread's part of a copy in which each thread moves `values` neighbours of a row."""
    atom = fx.make_copy_atom(operation, dtype)
    layouts = fx.make_ordered_layout(threads, (1, 0)), fx.make_layout((1, values), (values, 1))
    tiled = fx.make_tiled_copy_tv(atom, *layouts)
    return tiled, tiled.get_slice(fx.thread_idx.x)


def test_tiled_copy():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        tiled, mine = row_copy(fx.UniversalCopy128b(), fx.Float32, (8, 8), 4)
        source = mine.partition_S(tile_of(a, (16, 64)))
        values = fx.make_fragment_like(source)
        fx.copy(tiled, source, values)
        values.store(values.load() * 2.0 + 1.0)
        fx.copy(tiled, values, mine.partition_D(tile_of(b, (16, 64))))

    @flyc.jit
    def tiled_copy(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(3, 2, 1), block=(64, 1, 1))

    a, b = integers("f4", 2, 48, 128)
    run(tiled_copy, a, b, uses=["tiled_copy.partition_src"])
    same(b, a * 2 + 1)


def test_predicates_on_a_dynamic_layout():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, rows: fx.Int32, columns: fx.Int32):
        tiled, mine = row_copy(fx.UniversalCopy32b(), fx.Int32, (4, 16), 1)
        grid = fx.make_view(fx.make_coord(0, 0), fx.make_identity_layout((rows, columns)))
        places = mine.partition_S(tile_of(grid, (8, 32)))
        source = mine.partition_S(tile_of(a, (8, 32)))
        inside = fx.make_fragment_like(source, fx.Boolean)
        for i in fx.range_constexpr(4):
            inside[i] = fx.elem_less(places[i], (rows, columns))
        values = fx.make_fragment_like(source)
        values.fill(0)
        fx.copy(tiled, source, values, pred=inside)
        values.store(values.load() - 7)
        fx.copy(tiled, values, mine.partition_D(tile_of(b, (8, 32))), pred=inside)

    @flyc.jit
    def predicates(a: fx.Tensor, b: fx.Tensor, rows: fx.Int32, columns: fx.Int32):
        grid = (rows + 7) // 8, (columns + 31) // 32, 1
        kernel(a, b, rows, columns).launch(grid=grid, block=(64, 1, 1))

    a, b = integers("i4", 19, 45), np.full((21, 50), 99, "i4")
    run(predicates, a, b, 19, 45, dynamic=True, uses=["(?,?):(?", "elem_less", "coord_tensor"])
    same(b, np.pad(a - 7, ((0, 2), (0, 5)), constant_values=99))


def test_buffer_bounds():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        atom = fx.make_copy_atom(fx.rocdl.BufferCopy128b(), fx.Float32)
        source, destination = (
            fx.logical_divide(fx.rocdl.make_buffer_tensor(t, max_size=False), fx.make_layout(4, 1))
            for t in (a, b)
        )
        values = fx.make_rmem_tensor(4, fx.Float32)
        fx.copy(atom, source[None, fx.thread_idx.x], values)
        values.store(values.load() + 1.0)
        fx.copy(atom, values, destination[None, fx.thread_idx.x])

    @flyc.jit
    def buffer_bounds(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(1, 1, 1), block=(64, 1, 1))

    for chip in ["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]:
        a, b = integers("f4", 100), integers("f4", 200)
        run(buffer_bounds, a, b, chip=chip, dynamic=True, uses=["buffer_desc"])
        same(b, np.pad(a, (0, 100)) + 1)


def test_state_of_a_tiled_copy():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor, skipped: fx.Int32):
        tiled, mine = row_copy(fx.rocdl.BufferCopy64b(), fx.Float32, (8, 8), 2)
        source = mine.partition_S(tile_of(fx.rocdl.make_buffer_tensor(a), (8, 16)))
        values = fx.make_fragment_like(source)
        fx.copy(tiled, source, values, soffset=skipped)
        mine.partition_D(b).store(values.load())

    @flyc.jit
    def offset(a: fx.Tensor, b: fx.Tensor, skipped: fx.Int32):
        kernel(a, b, skipped).launch(grid=(1, 1, 1), block=(64, 1, 1))

    a, b = integers("f4", 16, 16), np.zeros((8, 16), "f4")
    run(offset, a, b, 48, uses=["atom.set_value"])
    same(b, a[3:11])


def test_transpose_through_swizzled_lds():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        lds, swizzle = shared(fx.Float32, 32 * 32), fx.static(fx.SwizzleType.get(3, 2, 3))
        rows, columns = (
            fx.make_view(lds, fx.make_composed_layout(swizzle, fx.make_layout((32, 32), strides)))
            for strides in [(32, 1), (1, 32)]
        )
        wide, mine = row_copy(fx.UniversalCopy128b(), fx.Float32, (16, 8), 4)
        fx.copy(wide, mine.partition_S(tile_of(a, (32, 32))), mine.partition_D(rows))
        fx.barrier()
        narrow, mine = row_copy(fx.UniversalCopy32b(), fx.Float32, (4, 32), 1)
        tile = fx.flat_divide(b, (32, 32))[None, None, fx.block_idx.y, fx.block_idx.x]
        fx.copy(narrow, mine.partition_S(columns), mine.partition_D(tile))

    @flyc.jit
    def transpose(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(2, 3, 1), block=(128, 1, 1))

    a, b = np.arange(64 * 96, dtype="f4").reshape(64, 96), np.zeros((96, 64), "f4")
    run(transpose, a, b, uses=["S<3,2,3>", "shared"])
    same(b, a.T)


def test_gather_and_scatter():
    @flyc.kernel
    def kernel(table: fx.Tensor, reads: fx.Tensor, writes: fx.Tensor, out: fx.Tensor):
        atom = fx.make_copy_atom(fx.UniversalCopy32b(), fx.Float32)
        values = fx.make_rmem_tensor(((1, 2), 2), fx.Float32)
        fx.gather(atom, table.iter, reads[fx.thread_idx.x, None, None], values)
        fx.scatter(atom, values, out.iter, writes[fx.thread_idx.x, None, None])

    @flyc.jit
    def gather(table: fx.Tensor, reads: fx.Tensor, writes: fx.Tensor, out: fx.Tensor):
        kernel(table, reads, writes, out).launch(grid=(1, 1, 1), block=(64, 1, 1))

    table, out = np.arange(50, dtype="f4") / 2, np.zeros(256, "f4")
    order = np.arange(256, dtype="i4").reshape(64, 2, 2)
    reads, writes = order * 7 % 50, order * 5 % 256
    run(gather, table, reads, writes, out)
    same(out[writes], table[reads])


def test_asynchronous_load_to_dynamic_lds():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        lds = fx.make_view(fx.get_dyn_shared(fx.Float32), fx.make_layout(256, 1))
        atom = fx.make_copy_atom(fx.rocdl.cdna4.BufferLoadAsyncLDS128b(), fx.Float32)
        source = fx.logical_divide(fx.rocdl.make_buffer_tensor(a), fx.make_layout(4, 1))
        destination = fx.logical_divide(lds, fx.make_layout(4, 1))
        fx.copy(atom, source[None, fx.thread_idx.x], destination[None, 0])
        fx.rocdl.asyncmark()
        fx.rocdl.wait_asyncmark(0)
        fx.barrier()
        for i in fx.range_constexpr(4):
            b[fx.thread_idx.x * 4 + i] = lds[255 - fx.thread_idx.x * 4 - i]

    @flyc.jit
    def asynchronous(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(1, 1, 1), block=(64, 1, 1), smem=1024)

    a, b = np.arange(256, dtype="f4"), np.zeros(256, "f4")
    run(asynchronous, a, b, chip="gfx950", uses=["asyncmark", "get_dyn_shared"])
    same(b, a[::-1])


def test_tensor_data_mover():
    @flyc.kernel
    def kernel(a: fx.Tensor, b: fx.Tensor):
        lds = fx.make_view(shared(fx.Float32, 16 * 32), fx.make_layout((16, 32), (32, 1)))
        source, destination = tile_of(a, (16, 32)), tile_of(b, (16, 32))
        fx.copy_atom_call(fx.rocdl.make_tdm_atom(source, [10, 32], num_warps=2), source, lds)
        fx.rocdl.s_wait_tensorcnt(0)
        fx.barrier()
        store = fx.rocdl.make_tdm_atom(destination, [16, 32], num_warps=2)
        fx.copy_atom_call(store, lds, destination)
        fx.rocdl.s_wait_tensorcnt(0)

    @flyc.jit
    def tensor_mover(a: fx.Tensor, b: fx.Tensor):
        kernel(a, b).launch(grid=(1, 2, 1), block=(64, 1, 1))

    a, b = integers("f4", 2, 16, 64)
    run(tensor_mover, a, b, chip="gfx1250", uses=["gfx1250.tdm"])
    same(b, np.pad(a[:10], ((0, 6), (0, 0))))


run_all(globals())
