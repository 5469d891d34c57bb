# RUN: %flydsl %s %t
"""gfx1250's tiled tdm atoms. A dump has their types only at their uses, so Fly must infer the same."""

import random
import re

import numpy as np
from flytest import run_all, tool
from frontend import dump, flyc, fx, run, same, shared

rocdl = fx.rocdl


def test_tiles_in_and_out():
    def check(lds_layout, tile, waves, dynamic, columns):
        packed = (tile, (tile[1], 1))

        @flyc.kernel
        def kernel(load: fx.CopyAtom, a: fx.Tensor, b: fx.Tensor):
            def parts(atom, tensor, lds):
                mine = fx.zipped_divide(tensor, tile)[None, (fx.block_idx.x, fx.block_idx.y)]
                wave = fx.thread_idx.x // 32, fx.make_layout(waves, 1)
                return rocdl.tdm_partition(atom, *wave, fx.group(lds, 0, 2), fx.group(mine, 0, 2))

            pointer = shared(fx.Float32, 2048)
            first = fx.make_view(pointer, fx.make_layout(*lds_layout))
            second = fx.make_view(pointer + 1024, fx.make_layout(*packed))
            to, origin = parts(load, a, first)
            fx.copy(load, origin, to)
            rocdl.s_wait_tensorcnt(0)
            fx.barrier()
            for i in range(fx.thread_idx.x, tile[0] * tile[1], 32 * waves):
                second[i] = first[i] + 1.0
            fx.barrier()
            store, places = rocdl.make_tiled_tdm_atom(
                rocdl.TensorStore(), b, second.layout, tile, waves
            )
            fx.copy(store, *parts(store, places, second))
            rocdl.s_wait_tensorcnt(0)

        @flyc.jit
        def tiles(a: fx.Tensor, b: fx.Tensor):
            layout = fx.make_layout(*lds_layout)
            load, places = rocdl.make_tiled_tdm_atom(rocdl.TensorLoad(), a, layout, tile, waves)
            kernel(load, places, b).launch(grid=(3, 2, 1), block=(32 * waves, 1, 1))

        a = np.arange(35 * columns[0], dtype="f4").reshape(35, -1)
        b = np.full((41, columns[1]), -1, "f4")
        run(tiles, a, b, chip="gfx1250", dynamic=dynamic, uses=["tensor_load", "tensor_store"])
        same(b, np.pad(a, ((0, 6), (0, columns[1] - columns[0]))) + 1)

    check(((16, 32), (36, 1)), (16, 32), 2, True, (50, 60))
    check(((16, (8, 4)), (8, (1, 128))), (16, 32), 4, True, (44, 52))
    check(((16, 32), (32, 1)), (16, 32), 4, False, (64, 64))
    check((((8, 2), 32), ((32, 288), 1)), (16, 32), 1, True, (33, 64))


def random_case(rng):
    """A global layout in which None is a run-time leaf, an LDS layout, a tile and the waves."""
    rank = rng.randint(1, 4)
    tile = [rng.choice([1, 2, 4, 8, 16]) for _ in range(rng.randint(1, rank))]
    order = rng.sample(range(len(tile)), len(tile))
    tile[order[0]] = rng.choice([16, 32])
    shape = [n * rng.choice([1, 1, 3]) for n in tile] + rng.choices([1, 5], k=rank - len(tile))
    in_memory = order[:1] + rng.sample([i for i in range(rank) if i != order[0]], rank - 1)

    def strides(extents, order, gaps):
        result, step = [0] * len(extents), 1
        for i, gap in zip(order, gaps, strict=False):
            result[i], step = step, step * extents[i] + gap
        return result

    def hide(values):
        return tuple(None if v != 1 and rng.random() < 0.2 else v for v in values)

    ragged = [n - (n > 2 and rng.random() < 0.2) for n in shape]
    tensor = hide(ragged), hide(strides(shape, in_memory, rng.choices([0, 0, 8], k=4)))
    lds = tuple(tile), tuple(strides(tile, order, [rng.choice([0, 4]), 0, 0, 0]))
    return tensor, lds, tuple(tile), rng.choice([1, 2, 4])


def test_inferred_types():
    rng = random.Random(1)
    cases = [random_case(rng) for _ in range(500)]

    def make_all(a):
        for tensor, lds, tile, waves in cases:
            parts = [tuple(fx.thread_idx.x if v is None else v for v in part) for part in tensor]
            view, layout = fx.make_view(a.iter, fx.make_layout(*parts)), fx.make_layout(*lds)
            try:
                atom, places = rocdl.make_tiled_tdm_atom(
                    rocdl.TensorLoad(), view, layout, tile, waves
                )
            except Exception:  # FlyDSL refuses some
                continue
            atom.set_value("workgroup_mask", fx.Int32(0))
            fx.get_layout(places)

    @flyc.kernel
    def kernel(a: fx.Tensor):
        make_all(a)

    @flyc.jit
    def program(a: fx.Tensor):
        kernel(a).launch(grid=(1, 1, 1), block=(32, 1, 1))

    path = dump(program, np.zeros(4, "f4"), chip="gfx1250")
    assert len(re.findall("make_tiled_tdm_load_atom", path.read_text())) > 400
    result = tool("fly-opt", path, "-o", "/dev/null")
    assert result.returncode == 0, result.stderr


run_all(globals())
