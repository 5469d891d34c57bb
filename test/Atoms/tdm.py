# RUN: %python %s
"""gfx1250's tensor data mover: tiles split among waves, bounds, strides and padding."""

import numpy as np
from flytest import Kernel, Value, pointer, refused, run, run_all, simtest


def tdm(rank, warps, pad=(0, 0)):
    return f"!fly_rocdl.gfx1250.tdm<rank = {rank}, warps = {warps}, pad = {pad[0]}, {pad[1]}, cache = 0, barrier = false, timeout = false>"


def text(numbers):
    return "(" + ",".join(map(str, numbers)) + ")"


def transfer_kernel(tile, strides, warps, pad, stores, extents=(), element="i32", set_stride=False):
    """Moves a tile between a tensor and LDS. The other argument is an image of that LDS."""
    k = Kernel(pointer(element), pointer("i32"), "i64")
    tensor, image, pitch = k.arguments
    atom = k.copy_atom(tdm(len(tile), warps, pad), 0)
    for i, extent in enumerate(extents):
        atom = k.set(atom, f"extent_{i}", k.constant(extent))
    if set_stride:
        atom = k.set(atom, "stride_0", pitch)
    layout = f"{text(tile)}:{text(strides)}"
    lds = k.shared("i32", 8192)
    views = [
        k.view(tensor, layout, *[pitch] * layout.count("?")),
        k.view(k.given("recast_iter", f"ptr<{element}, shared>", lds), "2048:1"),
    ]
    mine = k.tuple("(*,?)", k.thread())
    dealt = [
        k.op("slice", k.view(p, f"({64 // warps},{32 * warps}):(1,{64 // warps})"), mine)
        for p in (lds, image)
    ]
    k.assign(*dealt)
    k.emit("gpu.barrier")
    k.do("copy", atom, *(views[::-1] if stores else views))
    k.emit("rocdl.s.wait.tensorcnt 0")
    k.emit("gpu.barrier")
    k.assign(*dealt[::-1])
    return k


def check(tile, strides, warps, pad=(0, 0), extents=(), pitch=0, stores=(False, True), **options):
    coords = np.indices(tile).reshape(len(tile), -1)
    real = [pitch if i == 0 and pitch else s for i, s in enumerate(strides)]
    in_tensor, n = np.dot(real, coords), np.arange(coords.shape[1])
    in_lds = n + (n // pad[0] * pad[1] if pad[0] else 0)
    inside = np.all([coords[i] < e for i, e in enumerate(extents)] + [n >= 0], axis=0)
    for storing in stores:
        tensor, image = np.arange(1, 4097, dtype=np.int32), -np.arange(1, 2049, dtype=np.int32)
        expected_tensor, expected_image = tensor.copy(), image.copy()
        if storing:
            expected_tensor[in_tensor[inside]] = image[in_lds[inside]]
        else:
            expected_image[in_lds] = np.where(inside, tensor[in_tensor], 0)
        kernel = transfer_kernel(tile, strides, warps, pad, storing, extents, **options)
        run(kernel, tensor, image, np.int64(pitch), chip="gfx1250", block=32 * warps)
        simtest.same(tensor, expected_tensor, f"{tile} tensor")
        simtest.same(image, expected_image, f"{tile} LDS")


def test_waves_share_tiles_of_every_rank():
    check((16, 32), (40, 1), 4)
    check((2, 64), (100, 1), 8)
    check((2, 2, 4, 8), (700, 300, 20, 1), 8)
    check((2, 3, 2, 2, 4), (900, 200, 50, 10, 1), 2)


def test_waves_that_do_not_divide_the_tile_stay_inside_it():
    check((5, 8), (16, 1), 4)
    check((6, 4, 8), (100, 16, 1), 8)


def test_extents_clip():
    check((16, 32), (40, 1), 4, extents=(6, 20))


def test_run_time_strides_come_from_the_layout_or_the_atom():
    check((8, 16), ("?{i64}", 1), 2, pitch=50)
    check((8, 16), (16, 1), 2, pitch=50, set_stride=True)


def test_padding_holds_for_stores_too_though_the_hardware_ignores_it_there():
    check((8, 16), (40, 1), 2, pad=(16, 5))
    check((2, 16), (40, 1), 4, pad=(16, 5), extents=(2, 11))
    check((8, 16), (40, 1), 2, pad=(32, 3), stores=[False])


def test_refusals():
    def refuses(message, tile, warps, pad, stores=False, element="i32"):
        refused(
            message, transfer_kernel(tile, (999, 1), warps, pad, stores, element=element), "gfx1250"
        )

    refuses("only if each row of the tile is one pad interval", (8, 16), 2, (32, 4), stores=True)
    refuses("needs a pad interval of 2 to 256 dwords", (8, 16), 1, (16, 1), element="f16")
    refuses("needs a pad interval of 2 to 256 dwords", (8, 512), 1, (512, 4))
    refuses("do not line up with the pad interval", (6, 8), 2, (16, 4))
    refuses("elements of mode 1, but it takes 1 to 65535", (2, 70000), 1, (0, 0))


def test_a_tensor_map_moves_a_tile_that_hangs_over_both_edges():
    k = Kernel(pointer("i32"), pointer("i32"), "i32", "i32")
    source, destination, rows, columns = k.arguments
    lds = k.view(k.shared("i32", 512), "(16,8):(1,16)")
    tensors = k.view(source, "(?,?):(1,24)", columns, rows), k.view(destination, "(30,16):(1,40)")
    for kind, matrix in zip(["load", "store"], tensors, strict=True):
        operands = [matrix, *k.values(["(16,8):(1,16)", "[16|8]"])]
        names, types = ", ".join(map(str, operands)), ", ".join(o.type for o in operands)
        k.emit(f"%{kind}:2 = fly_rocdl.make_tiled_tdm_{kind}_atom {names} : {types}")
        operation = f"tensor_{kind}<shape = [8, 16], elem = i32, tensor2tdm = (1E1,1E0)>"
        atom = Value(f"%{kind}#0", f"!fly.copy_atom<!fly_rocdl.cdna5.{operation}, 32>")
        box = k.view(k.tuple("(16,8)"), "(16,8):(1E0,1E1)")
        k.do("copy", atom, *((box, lds) if kind == "load" else (lds, box)))
        k.emit("fly_rocdl.wait_async")
        k.emit("gpu.barrier")
    matrix, result = np.arange(13 * 24, dtype=np.int32), np.full((16, 40), -1, np.int32)
    run(k, matrix, result, np.int32(13), np.int32(21), chip="gfx1250", block=32)
    expected = np.full((16, 40), -1)
    expected[8:, 16:30] = np.pad(matrix.reshape(13, 24)[8:, 16:21], ((0, 3), (0, 9)))
    assert (result == expected).all(), result


run_all(globals())
