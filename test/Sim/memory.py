# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Memory in every address space: aggregates, block moves, atomics, arguments and launch data."""

import ml_dtypes
import numpy as np
from simtest import fails, kernel, per_lane, rng, run, same


def test_aggregates():
    t = "{i8, [2 x {i16, double}], <3 x half>}"
    inner = np.dtype([("n", "i2"), ("x", "f8")], align=True)
    dtype = np.dtype(
        {
            "names": ["a", "b", "c"],
            "formats": ["i1", (inner, 2), ("f2", 3)],
            "offsets": [0, 8, 40],
            "itemsize": 48,
        }
    )
    data = np.zeros(64, dtype)
    data["a"], data["b"]["n"] = np.arange(64), rng.integers(0, 999, (64, 2))
    data["b"]["x"], data["c"] = rng.normal(size=(64, 2)), rng.normal(size=(64, 3))
    body = f"""%x = extractvalue {t} %s, 1, 0, 1
               %field = getelementptr {t}, ptr %at.s, i32 0, i32 1, i32 1, i32 0"""
    outputs = [
        (t, 48, f"insertvalue {t} %s, double %x, 1, 1, 1"),
        ("i16", 2, "load i16, ptr %field"),
    ]
    whole, field = per_lane("gfx942", {"s": (t, data)}, outputs, body)
    result = whole.view(dtype)[:, 0]
    data["b"]["x"][:, 1] = data["b"]["x"][:, 0]
    assert (result == data).all()
    same(field.view(np.int16), data["b"]["n"][:, 1], "field")


def test_block_moves():
    """Every lane moves its own number of bytes, up or down, through private memory and LDS."""
    data = rng.integers(0, 256, (64, 128), np.uint8)
    to, source, length = rng.integers(0, 60, (3, 64), np.int32)
    body = """
      %private = alloca [128 x i8], addrspace(5)
      %lds = getelementptr [128 x i8], ptr addrspace(3) @tile, i32 %lane
      call void @llvm.memcpy(ptr addrspace(5) %private, ptr %at.data, i32 128, i1 0)
      %p = getelementptr i8, ptr addrspace(5) %private, i32 %to
      %q = getelementptr i8, ptr addrspace(5) %private, i32 %source
      call void @llvm.memmove(ptr addrspace(5) %p, ptr addrspace(5) %q, i32 %length, i1 0)
      call void @llvm.memcpy.inline(ptr addrspace(3) %lds, ptr addrspace(5) %private, i64 128, i1 0)
      %tail = getelementptr i8, ptr addrspace(3) %lds, i32 100
      call void @llvm.memset(ptr addrspace(3) %tail, i8 7, i32 19, i1 0)"""
    inputs = {
        "data": ("i8", data),
        "to": ("i32", to),
        "source": ("i32", source),
        "length": ("i32", length),
    }
    outputs = [("<32 x i32>", 128, "load <32 x i32>, ptr addrspace(3) %lds, align 1")]
    (result,) = per_lane(
        "gfx942", inputs, outputs, body, "@tile = addrspace(3) global [8192 x i8] undef"
    )
    for row, p, q, n in zip(data, to, source, length, strict=True):
        row[p : p + n] = row[q : q + n].copy()
    data[:, 100:119] = 7
    same(result, data, "moves")


def test_flat_pointers():
    body = """
      %private = alloca i32, addrspace(5)
      %lds = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
      store i32 1, ptr addrspace(5) %private
      store i32 2, ptr addrspace(3) %lds
      %a = addrspacecast ptr addrspace(5) %private to ptr
      %b = addrspacecast ptr addrspace(3) %lds to ptr
      %c = getelementptr [3 x {i8, i32}],
        ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 0, i32 2, i32 1
      %kind = urem i32 %lane, 3
      %all = insertelement <3 x ptr> poison, ptr %a, i32 0
      %two = insertelement <3 x ptr> %all, ptr %b, i32 1
      %three = insertelement <3 x ptr> %two, ptr %c, i32 2
      %p = extractelement <3 x ptr> %three, i32 %kind
      %back = addrspacecast ptr %b to ptr addrspace(3)
      %null = addrspacecast ptr null to ptr addrspace(3)"""
    before = """@tile = addrspace(3) global [64 x i32] undef
      @table = addrspace(4) constant [3 x {i8, i32}]
        [{i8, i32} zeroinitializer, {i8, i32} {i8 1, i32 -1}, {i8, i32} {i8 9, i32 3}]"""
    outputs = [
        ("i32", 4, "load i32, ptr %p"),
        ("i1", 4, "call i1 @llvm.amdgcn.is.private(ptr %p)"),
        ("i1", 4, "call i1 @llvm.amdgcn.is.shared(ptr %p)"),
        ("i32", 4, "load i32, ptr addrspace(3) %back"),
        ("i32", 4, "ptrtoint ptr addrspace(3) %null to i32"),
    ]
    kind = np.arange(64) % 3
    expected = np.stack(np.broadcast_arrays(kind + 1, kind == 0, kind == 1, 2, -1), 1)
    same(np.hstack(per_lane("gfx942", {}, outputs, body, before)).view(np.int32), expected, "flat")
    fails(
        "write of @table, which is constant",
        kernel("store i8 0, ptr addrspace(4) @table", "", before),
        "gfx942",
    )


def test_masked():
    data, out = np.arange(1, 7, dtype=np.int32), np.zeros(8, np.int32)
    body = """
      %v = call <4 x i32> @llvm.masked.load(
        ptr align 4 %tail, <4 x i1> <i1 1, i1 1, i1 0, i1 0>, <4 x i32> splat (i32 9))
      %pointers = getelementptr i32, ptr %out, <4 x i32> <i32 7, i32 100, i32 2, i32 0>
      call void @llvm.masked.scatter(
        <4 x i32> %v, <4 x ptr> align 4 %pointers, <4 x i1> <i1 1, i1 0, i1 1, i1 1>)"""
    run(
        kernel("%tail = getelementptr i32, ptr %data, i32 4" + body, "ptr %data, ptr %out"),
        "gfx942",
        data,
        out,
    )
    same(out, [9, 0, 9, 0, 0, 0, 0, 5], "masked")


def test_atomics():
    """Lanes go in rising order, so each operation is a fold over them."""
    integers = {
        "xchg": lambda a, b: b,
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "and": lambda a, b: a & b,
        "nand": lambda a, b: ~(a & b),
        "or": lambda a, b: a | b,
        "xor": lambda a, b: a ^ b,
        "max": lambda a, b: max(a, b, key=lambda x: x.astype(np.int64)),
        "min": lambda a, b: min(a, b, key=lambda x: x.astype(np.int64)),
        "umax": max,
        "umin": min,
        "uinc_wrap": lambda a, b: 0 if a >= b else a + 1,
        "udec_wrap": lambda a, b: b if a == 0 or a > b else a - 1,
        "usub_cond": lambda a, b: a - b if a >= b else a,
        "usub_sat": lambda a, b: a - b if a >= b else 0,
    }
    floats = {"fadd": np.add, "fsub": np.subtract, "fmax": np.fmax, "fmin": np.fmin}
    floats |= {"fmaximum": np.maximum, "fminimum": np.minimum}
    for t, values, operations in [
        ("i64", rng.integers(-5, 20, 64).astype(np.uint64), integers),
        ("float", rng.normal(size=64).astype(np.float32), floats),
        ("<2 x bfloat>", rng.normal(size=(64, 2)).astype(ml_dtypes.bfloat16), floats),
    ]:
        before = "".join(
            f"@{name} = addrspace(1) global {t} zeroinitializer\n" for name in operations
        )
        outputs = [
            (t, values[0].nbytes, f"atomicrmw {name} ptr addrspace(1) @{name}, {t} %v monotonic")
            for name in operations
        ]
        results = per_lane("gfx942", {"v": (t, values)}, outputs, "", before)
        for (name, operation), result in zip(operations.items(), results, strict=True):
            olds = np.zeros_like(values)
            with np.errstate(over="ignore"):
                for i in range(63):
                    olds[i + 1] = operation(olds[i], values[i])
            same(result.view(values.dtype), olds, f"{name} {t}")

    # Every thread of many workgroups gets its turn in a compare-and-swap loop.
    total = np.zeros(1, np.int32)
    body = """br label %again
    again:
      %seen = load atomic i32, ptr %total monotonic, align 4
      %next = add i32 %seen, 1
      %pair = cmpxchg ptr %total, i32 %seen, i32 %next monotonic monotonic
      %won = extractvalue {i32, i1} %pair, 1
      br i1 %won, label %done, label %again
    done:"""
    run(kernel(body, "ptr %total"), "gfx942", total, grid=200, threads=4)
    assert total[0] == 200 * 64


def test_arguments():
    packed = np.array((-3, 1 << 40), np.dtype([("a", "i1"), ("b", "i8")]))[()]
    triple = np.array(([4, 5, 6],), np.dtype([("a", "i4", 3)]))[()]
    out = np.zeros(5, np.int64)
    body = """
      %a = extractvalue <{i8, i64}> %packed, 0
      %b = extractvalue <{i8, i64}> %packed, 1
      %p = getelementptr i32, ptr addrspace(4) %triple, i32 2
      %c = load i32, ptr addrspace(4) %p
      %v0 = sext i8 %a to i64
      %v1 = freeze i64 %b
      %v2 = sext i32 %c to i64
      %v3 = fptosi half %half to i64
      %v4 = zext i1 %flag to i64\n"""
    for i in range(5):
        body += f"%p{i} = getelementptr i64, ptr %out, i32 {i}\nstore i64 %v{i}, ptr %p{i}\n"
    parameters = "i1 %flag, <{i8, i64}> %packed, half %half, "
    parameters += "ptr addrspace(4) byref([3 x i32]) %triple, ptr %out"
    run(kernel(body, parameters), "gfx1100", 1, packed, np.float16(-7), triple, out)
    same(out, [-3, 1 << 40, 6, -7, 1], "arguments")


def test_ids():
    grid, block, cluster = (4, 6, 2), (5, 3, 4), (2, 3, 1)
    names = [
        f"{kind}.{axis}"
        for kind in [
            "workitem.id",
            "workgroup.id",
            "cluster.id",
            "cluster.workgroup.id",
            "cluster.workgroup.max.id",
        ]
        for axis in "xyz"
    ]
    names += ["wave.id", "cluster.workgroup.flat.id", "cluster.workgroup.max.flat.id"]
    body = "".join(f"%v{i} = call i32 @llvm.amdgcn.{name}()\n" for i, name in enumerate(names))
    t = f"[6 x [4 x [4 x [3 x [5 x [{len(names)} x i32]]]]]]"
    for i in range(len(names)):
        indices = ", ".join(f"i32 %v{n}" for n in reversed(range(6)))
        body += (
            f"%p{i} = getelementptr {t}, ptr %out, {indices}, i32 {i}\nstore i32 %v{i}, ptr %p{i}\n"
        )
    out = np.full((*grid[::-1], *block[::-1], len(names)), -1, np.int32)
    sizes = {"grid": grid, "block": block, "cluster": cluster}
    options = {name: ",".join(map(str, size)) for name, size in sizes.items()}
    run(kernel(body, "ptr %out"), "gfx1250", out, **options)
    gz, gy, gx, z, y, x = np.indices(out.shape[:-1])
    expected = [x, y, z, gx, gy, gz, gx // 2, gy // 3, gz, gx % 2, gy % 3, 0, 1, 2, 0]
    expected += [(x + 5 * y + 15 * z) // 32, gx % 2 + gy % 3 * 2, 5]
    same(out, np.stack(np.broadcast_arrays(*expected), -1), "ids")

    # The offsets are those of hsa_kernel_dispatch_packet_t and of code object version 5.
    body = """%dispatch = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
      %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      call void @llvm.memcpy(ptr %a, ptr addrspace(4) %dispatch, i32 32, i1 0)
      call void @llvm.memcpy(ptr %b, ptr addrspace(4) %implicit, i32 124, i1 0)"""
    packet, implicit = np.zeros(8, np.uint32), np.zeros(31, np.uint32)
    run(kernel(body, "ptr %a, ptr %b, i8 %odd"), "gfx1250", packet, implicit, 0, lds=96, **options)
    same([*packet.view(np.uint16)[2:5], *packet[3:6], packet[7]], [*block, 20, 18, 8, 96], "packet")
    same(
        [*implicit[:3], *implicit.view(np.uint16)[6:9], implicit[30]],
        [*grid, *block, 96],
        "implicit",
    )


test_aggregates()
test_block_moves()
test_flat_pointers()
test_masked()
test_atomics()
test_arguments()
test_ids()
