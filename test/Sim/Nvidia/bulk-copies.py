# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""The tensor copy engine: boxes against NumPy's slices, and what makes them safe to touch."""

import numpy as np
from hopper import (
    MAP,
    SHARED,
    at,
    call,
    cluster_sync,
    expect,
    load_box,
    mbarrier,
    once,
    read,
    roles,
    set_up,
    store_box,
    swizzled,
    sync,
    tensor_map,
    wait,
    write,
)
from simtest import NVIDIA, counts, fails, rng, run, same

FENCE = call("fence.proxy.async.shared_cta")
COMMIT = call("cp.async.bulk.commit.group")
DRAIN = call("cp.async.bulk.wait.group.read", "i32 0")
PARAMETERS = f"{MAP} %map, ptr %image"


def copy(to, source, size):
    return once(f"call void @llvm.memcpy({to}, {source}, i32 {size}, i1 0)")


def program(warps, start=None, end=()):
    return roles(start or [set_up(1, 1), sync()], warps, end, PARAMETERS)


# The tensor is narrower than its array, and boxes reach past its ends.
for dtype, shape, box, corner, span in [
    (np.uint8, [45], [64], [-16], 0),
    (np.uint16, [20, 77], [16, 64], [9, 16], 128),
    (np.uint16, [20, 77], [24, 32], [-3, 56], 64),
    (np.uint32, [3, 9, 13], [2, 8, 8], [2, 0, 8], 32),
    (np.uint64, [2, 3, 2, 4, 5], [2, 2, 1, 3, 6], [0, 2, 1, 1, 0], 0),
]:
    array = rng.integers(1, 250, [*shape[:-1], 80]).astype(dtype)
    size, offset = np.prod(box) * array.itemsize, 384
    places = swizzled(offset + np.arange(size), span)
    indices = np.indices(box).reshape(len(box), -1).T + corner
    inside = ((indices >= 0) & (indices < shape)).all(1)
    expected = np.zeros(len(indices), dtype)
    expected[inside] = array[tuple(indices[inside].T)]

    steps = [expect(0, size), load_box(offset, 0, "%map", corner[::-1]), wait(0, 0)]
    ir = program({0: [*steps, copy("ptr %image", at(offset), size)]})
    image = np.zeros(size, np.uint8)
    found = counts(ir, NVIDIA, *tensor_map(array, box, span, shape), image)
    same(image[places - offset].view(dtype), expected, (shape, "load"))
    assert found["global_bytes_read"] == inside.sum() * array.itemsize
    assert (found["global_loads"], found["lds_transfers"], found["lds_bytes_written"]) == (
        1,
        1,
        size,
    )

    steps = [copy(at(offset), "ptr %image", size), FENCE, store_box(offset, "%map", corner[::-1])]
    ir = program({0: [*steps, COMMIT, DRAIN]})
    stored, wanted = np.zeros_like(array), np.zeros_like(array)
    if min(corner) < 0:
        fails(
            "cannot start at the coordinate -",
            ir,
            NVIDIA,
            *tensor_map(stored, box, span, shape),
            image,
        )
        continue
    wanted[tuple(indices[inside].T)] = expected[inside]
    image[places - offset] = np.where(inside, expected, 251).astype(dtype).view(np.uint8)
    run(ir, NVIDIA, *tensor_map(stored, box, span, shape), image)
    same(stored, wanted, (shape, "store"))

# A run of bytes, there and back.
data = rng.integers(0, 256, 2080).astype(np.uint8)
steps = [
    "%from = addrspacecast ptr %image to ptr addrspace(1)",
    "%to = getelementptr i8, ptr addrspace(1) %from, i32 1040",
    expect(0, 1040),
    once(
        call(
            "cp.async.bulk.global.to.shared.cta",
            at(16),
            mbarrier(0),
            "ptr addrspace(1) %from, i32 1040, i64 0, i1 0",
        )
    ),
    wait(0, 0),
    once(
        call(
            "cp.async.bulk.shared.cta.to.global",
            "ptr addrspace(1) %to",
            at(16),
            "i32 1040, i64 0, i1 0",
        )
    ),
]
image = data.copy()
run(program({0: steps}), NVIDIA, 0, image)
same(image, np.tile(data[:1040], 2), "a run of bytes")

matrix = rng.integers(1, 999, (16, 64)).astype(np.uint16)
TENSOR = tensor_map(matrix, [8, 16])


def check(message, warps, tensor=TENSOR, block=64, start=None, end=(), **options):
    ir = program(warps, start, end)
    if message:
        fails(message, ir, NVIDIA, *tensor, 0, block=block, **options)
    else:
        run(ir, NVIDIA, *tensor, 0, block=block, **options)


def load(offset=0, index=0, corner=(0, 0), mask=None):
    return load_box(offset, index, "%map", corner, mask)


def store():
    return store_box(0, "%map", (0, 0))


def fill():
    return once(f"call void @llvm.memset({SHARED} @tile, i8 1, i32 256, i1 0)")


check(None, {0: [load(), expect(0, 256)], 1: [wait(0, 0), read(0)]})
check(None, {0: [expect(0, 256), load(), wait(0, 0), sync()], 1: [sync(), read(0)]})
check("missing wait", {0: [expect(0, 256), load(), read(0)]})
check("missing wait", {0: [expect(0, 256), load(), sync()], 1: [sync(), read(0)]})
check(
    "LDS race",
    {
        0: [expect(0, 256), load(), wait(0, 0), sync()],
        1: [sync(1, 32)] * 2 + [wait(1, 1), sync()],
        2: [read(0), sync()],
    },
    block=96,
)
check("missing wait", {0: [expect(0, 256), load(), load(256), wait(0, 0), read(256)]})
check("128 bytes more than were announced", {0: [expect(0, 128), load(), wait(0, 0)]})
check("and 256 bytes", {0: [expect(0, 512), load(), wait(0, 0)]})
check(None, {0: [fill(), FENCE, sync(), store(), COMMIT, DRAIN, write(0)], 1: [sync()]})
check(None, {1: [fill(), sync()], 0: [sync(), FENCE, store()]})
check("missing proxy fence", {1: [fill(), sync()], 0: [FENCE, sync(), store()]})
check("missing proxy fence", {0: [FENCE, fill(), store()]})
check("missing proxy fence", {0: [fill(), call("fence.proxy.async.global"), store()]})
check("missing wait", {0: [fill(), FENCE, store(), COMMIT, write(0)]})
check("missing wait", {0: [fill(), FENCE, store(), DRAIN, write(0)]})
check("uninitialised LDS", {0: [store()]})

check("aligned to 128 bytes", {0: [load(64)]})
check("not at a multiple of 16 bytes", {0: [load(corner=(4, 0))]})
check("has a tensor map of rank 2", {0: [load(corner=(0,))]})
check("out of bounds", {0: [load(49152 - 128)]})
check("out of bounds", {0: [load(corner=(0, 12))]}, tensor_map(matrix, [8, 16], shape=[20, 64]))
check("was not made for the simulator", {0: [load()]}, [0])
check("outside the limits", {0: [load()]}, tensor_map(matrix, [8, 12]))
check("shorter than its swizzle", {0: [load()]}, tensor_map(matrix, [8, 16], 64))

CLUSTER = {"block": 32, "grid": 2, "cluster": 2, "start": [set_up(1), cluster_sync()]}
both = [expect(0, 256), wait(0, 0), read(0)]
check(None, {0: [load(mask=3)], range(2): both}, **CLUSTER)
check("never completes", {0: [load(mask=1)], range(2): both}, **CLUSTER)
check("the cluster has 2", {0: [load(mask=5)]}, **CLUSTER)
check("workgroup (0,0,0), wave 0", {0: [write(0)], 1: [load(mask=1)]}, **CLUSTER)
