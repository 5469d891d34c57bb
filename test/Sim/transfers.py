# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Where loads to LDS and the tensor mover put their bytes; clusters and multicast."""

import numpy as np
from simtest import counts, fails, kernel, launch, rng, run, same

LDS_BYTES, FILL = 4096, 0xEE
TILE = f"@tile = addrspace(3) global [{LDS_BYTES} x i8] undef"
AMDGCN = "call void @llvm.amdgcn."
GLOBAL, LDS = "ptr addrspace(1)", "ptr addrspace(3) @tile"
PARAMETERS = f"{GLOBAL} %data, {GLOBAL} %lds"


def with_lds(body):
    """LDS starts as a copy of %lds, and is copied back at the end."""
    return kernel(
        f"""call void @llvm.memcpy({LDS}, {GLOBAL} %lds, i32 {LDS_BYTES}, i1 0)
        {body}
        call void @llvm.memcpy({GLOBAL} %lds, {LDS}, i32 {LDS_BYTES}, i1 0)""",
        PARAMETERS,
        TILE,
    )


def filled():
    return np.full(LDS_BYTES, FILL, np.uint8)


def test_gfx950():
    data = rng.integers(1, 200, 4096, np.uint8)
    for size, source in [(1, "global"), (2, "buffer"), (4, "any"), (12, "global"), (16, "buffer")]:
        to = f"{LDS}, i32 {size}"
        offsets = "i32 %offset, i32 0, i32 32"
        call = {
            "global": f"global.load.lds({GLOBAL} %p, {to}, i32 32, i32 0)",
            "any": f"load.to.lds({GLOBAL} %p, {to}, i32 32, i32 0)",
            "buffer": f"raw.ptr.buffer.load.lds(ptr addrspace(8) %r, {to}, {offsets}, i32 0)",
        }[source]
        body = f"""%offset = mul i32 %lane, 48
          %p = getelementptr i8, {GLOBAL} %data, i32 %offset
          %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(
            {GLOBAL} %data, i16 0, i64 1920, i32 u0x27000)
          %idle = icmp eq i32 %lane, 3
          br i1 %idle, label %end, label %fetch
        fetch:
          {AMDGCN}{call}
          br label %end
        end:
          {AMDGCN}s.waitcnt(i32 u0xF70)"""
        lds, expected = filled(), filled()
        run(with_lds(body), "gfx950", data, lds)
        for lane in set(range(64)) - {3}:
            start = 32 + lane * (4 if size <= 4 else 16)
            expected[start : start + max(size, 4)] = 0
            if source != "buffer" or lane < 40:
                expected[start : start + size] = data[32 + 48 * lane :][:size]
        same(lds, expected, call)
    fails("gfx942 has no load to LDS of 16 bytes", with_lds(body), "gfx942", data, lds)
    body = f"""%p = getelementptr i32, {LDS}, i32 %lane
               {AMDGCN}global.load.lds({GLOBAL} %data, ptr addrspace(3) %p, i32 4, i32 0, i32 0)"""
    fails(
        "the LDS address of a load to LDS must be the same in every lane",
        with_lds(body),
        "gfx942",
        data,
        lds,
    )


def test_async():
    for size in [1, 4, 8, 16]:
        for name in ["load.async.to", "store.async.from"]:
            body = f"""%mirror = sub i32 31, %lane
              %g = getelementptr [32 x i8], {GLOBAL} %data, i32 %lane
              %l = getelementptr [32 x i8], {LDS}, i32 %mirror
              {AMDGCN}global.{name}.lds.b{8 * size}(
                {GLOBAL} %g, ptr addrspace(3) %l, i32 16, i32 0)
              {AMDGCN}s.wait.asynccnt(i16 0)"""
            arrays = rng.integers(0, 256, (2, 128, 32), np.uint8)
            expected, to = arrays.copy(), int("load" in name)
            expected[to, :32, 16 : 16 + size] = expected[1 - to, 31::-1, 16 : 16 + size]
            run(with_lds(body), "gfx1250", *arrays)
            same(arrays, expected, name)


def descriptor(size, tile, extent, stride, pad=None, extra=(0, 0, 0)):
    """Groups 1 to 3 as integers."""
    tile, extent, stride = ([*values, 0, 0, 0, 0][:5] for values in (tile, extent, (1, *stride)))
    one = (size.bit_length() - 1) << 16 | extent[0] << 48 | extent[1] << 80
    one |= tile[0] << 112 | tile[1] << 128 | tile[2] << 144 | stride[1] << 160 | stride[2] << 208
    if pad:
        one |= 1 << 20 | (pad[0].bit_length() - 2) << 22 | (pad[1] - 1) << 25
    two = extent[2] | extent[3] << 32 | stride[3] << 64 | tile[3] << 112
    three = stride[4] | extent[4] << 48 | tile[4] << 80
    return [group | more for group, more in zip([one, two, three], extra, strict=True)]


def tensor_call(name, groups, flags=1, base="%data"):
    vectors = [
        f"<{n} x i32> bitcast (i{32 * n} {group} to <{n} x i32>)"
        for n, group in zip([8, 4, 4], groups, strict=False)
    ]
    return f"""%address = ptrtoint {GLOBAL} {base} to i128
      %start = ptrtoint {LDS} to i128
      %high = shl i128 %address, 64
      %middle = shl i128 %start, 32
      %both = or i128 %high, %middle
      %all = or i128 %both, {2 << 126 | flags}
      %zero = bitcast i128 %all to <4 x i32>
      {AMDGCN}tensor.{name}(<4 x i32> %zero, {", ".join(vectors)}, i32 0)
      {AMDGCN}s.wait.tensorcnt(i16 0)\n"""


def test_tensor_mover():
    # What MLIR's own lowering gives for this tile.
    group = descriptor(4, (48, 7), (80000, 70000), (90000,), (16, 5))[0]
    words = [147980288, 947912704, 292552705, 3145729, 7, 90000, 0, 0]
    assert list(np.frombuffer(group.to_bytes(32, "little"), np.uint32)) == words

    for size, tile, extent, stride, pad in [
        (4, (48, 7), (80000, 70000), (60,), (16, 5)),
        (1, (37, 9), (21, 6), (50,), (2, 1)),
        (2, (100,), (63,), (), None),
        (2, (16, 4), (16, 0), (16,), None),
        (8, (3, 2, 3, 2, 2), (2, 2, 2, 9, 1), (5, 11, 40, 100), None),
    ]:
        groups, suffix = descriptor(size, tile, extent, stride, pad), ""
        if len(tile) == 2:
            groups, suffix = groups[:1], ".d2"
        for name in ["load.to.lds", "store.from.lds"]:
            data, lds = rng.integers(1, 256, (2, LDS_BYTES), np.uint8)
            expected_data, expected_lds = data.copy(), lds.copy()
            for n, backwards in enumerate(np.ndindex(tile[::-1])):
                c = np.array(backwards[::-1])
                x, g, inside = n * size, size * (c @ (1, *stride)), (c < extent).all()
                if "load" in name:
                    x += x // (4 * pad[0]) * 4 * pad[1] if pad else 0
                    expected_lds[x : x + size] = data[g : g + size] if inside else 0
                elif inside:
                    expected_data[g : g + size] = lds[x : x + size]
            run(with_lds(tensor_call(name + suffix, groups)), "gfx1250", data, lds)
            same([data, lds], [expected_data, expected_lds], f"{name} {tile}")


def test_tensor_modes():
    data = rng.integers(1, 200, (32, 16), np.uint8)

    def load(groups, flags=1):
        lds = filled()
        run(with_lds(tensor_call("load.to.lds", groups, flags)), "gfx1250", data, lds)
        return lds.reshape(-1, 16)

    rows = [9, 0, 40, 31, 9]
    for bits, flags in [(16, 1 | 1 << 31), (32, 1 | 3 << 30)]:
        indices = sum(row << bits * i for i, row in enumerate(rows))
        groups = descriptor(
            1, (16, 5), (16, 32), (16,), extra=(0, indices % 2**128, indices >> 128)
        )
        same(
            load(groups, flags)[:6],
            [data[9], data[0], 0 * data[0], data[31], data[9], filled()[:16]],
            "gather",
        )
    groups = descriptor(2, (8, 1), (8, 1), (8,), extra=(1 << 19, 16 << 32 | 40 << 64 | 2 << 112, 0))
    same(load(groups)[:7:2], [data[0], data[5], data[10], filled()[:16]], "iterate")
    same(load(groups, flags=0).ravel(), filled(), "a count of 0")

    for message, groups in [
        (
            "an LDS barrier to arrive at is not modelled",
            descriptor(1, (16,), (16,), (), extra=(1 << 18, 0, 0)),
        ),
        (
            "byte 512 of the buffer of kernel argument 0, which has 512 bytes",
            descriptor(1, (16, 33), (16, 33), (16,)),
        ),
        (
            "4096 of @tile, which has 4096 bytes [workgroup (0,0,0), wave 0]",
            descriptor(1, (16, 300), (16, 3), (16,)),
        ),
    ]:
        fails(message, with_lds(tensor_call("load.to.lds", groups)), "gfx1250", data, filled())


def test_multicast():
    def cluster_kernel(body):
        """Each workgroup copies the first 512 bytes of its LDS to its own part of %lds."""
        start = f"""%group = call i32 @llvm.amdgcn.workgroup.id.x()
                   %own = getelementptr [512 x i8], {GLOBAL} %data, i32 %group\n"""
        end = f"""%to = getelementptr [512 x i8], {GLOBAL} %lds, i32 %group
                 call void @llvm.memcpy({GLOBAL} %to, {LDS}, i32 512, i1 0)"""
        return kernel(start + body + end, PARAMETERS, TILE)

    def by_tensor(mask, base):
        return tensor_call(
            "load.to.lds", descriptor(4, (128,), (128,), (), extra=(mask, 0, 0)), base=base
        )

    def by_lanes(mask, base):
        return f"""%g = getelementptr [16 x i8], {GLOBAL} {base}, i32 %lane
          %l = getelementptr [16 x i8], {LDS}, i32 %lane
          {AMDGCN}cluster.load.async.to.lds.b128(
            {GLOBAL} %g, ptr addrspace(3) %l, i32 0, i32 0, i32 {mask})
          {AMDGCN}s.wait.asynccnt(i16 0)\n"""

    for load in [by_tensor, by_lanes]:
        data, out = rng.integers(0, 256, (2, 4, 512), np.uint8)
        arguments, options = ("gfx1250", data, out), {"grid": 4, "cluster": 2}
        found = counts(cluster_kernel(load(3, "%data")), *arguments, **options)
        same(out, np.tile(data[0], (4, 1)), "multicast")
        assert (found["global_bytes_read"], found["lds_bytes_written"]) == (2 * 512, 4 * 512), found
        fails(
            "names workgroup 1 of the cluster, which does not ask for the same load",
            cluster_kernel(load(3, "%own")),
            *arguments,
            **options,
        )
        for mask in [1, 7]:
            fails(
                f"the multicast mask 0x{mask} must name this workgroup",
                cluster_kernel(load(mask, "%data")),
                *arguments,
                **options,
            )


def test_cluster_barrier():
    """Each workgroup reads what its neighbour in the cluster wrote."""

    def exchange(barrier):
        body = f"""%group = call i32 @llvm.amdgcn.workgroup.id.x()
          %partner = xor i32 %group, 1
          %mine = getelementptr [2 x i32], ptr %out, i32 %group
          %theirs = getelementptr [2 x i32], ptr %out, i32 %partner
          store i32 %group, ptr %mine
          {barrier}
          %seen = load i32, ptr %theirs
          %to = getelementptr i32, ptr %mine, i32 1
          store i32 %seen, ptr %to"""
        out = np.full((6, 2), -1, np.int32)
        return launch(kernel(body, "ptr %out"), "gfx1250", out, grid=6, cluster=2, block=64), out

    def split(condition):
        return f"""{AMDGCN}s.barrier()
          %wave = call i32 @llvm.amdgcn.wave.id()
          %signals = icmp {condition}
          br i1 %signals, label %signal, label %wait
        signal:
          {AMDGCN}s.barrier.signal(i32 -3)
          br label %wait
        wait:
          {AMDGCN}s.barrier.wait(i16 -3)"""

    for barrier in [split("eq i32 %wave, 0"), f"{AMDGCN}s.cluster.barrier()"]:
        result, out = exchange(barrier)
        assert not result.stderr, result.stderr
        same(out[:, 1], np.arange(6) ^ 1, "exchange")
    assert "signals the cluster barrier twice" in exchange(split("ult i32 %wave, 2"))[0].stderr
    missing = "workgroup (2,0,0) never signals the cluster's barrier number 1"
    assert missing in exchange(split("eq i32 %wave, %group"))[0].stderr


test_gfx950()
test_async()
test_tensor_mover()
test_tensor_modes()
test_multicast()
test_cluster_barrier()
