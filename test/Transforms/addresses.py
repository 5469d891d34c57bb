# RUN: %python %s
"""Kernels whose results show which addresses the lowering gives them."""

import re

import numpy as np
from flytest import NO_PROMOTION, Kernel, compile_to, opt, pointer, refused, run, run_all, simtest

same = simtest.same
SWIZZLED = "S<2,2,3> o 0 o (8,16):(16,1)"


def iota(count, dtype=np.int32):
    return np.arange(count).astype(dtype)


def swizzle(x, mask, base, shift):
    return x ^ ((x >> shift) & (((1 << mask) - 1) << base))


def read(build, count, *scalars, types=(), size=4096):
    """The offsets of the tensor that `build` makes of a pointer and any scalars."""
    k = Kernel(pointer("i32"), pointer("i32", 256), *types)
    k.assign(k.view(k.arguments[0], f"{count}:1"), build(k, *k.arguments[1:]))
    out = np.zeros(count, np.int32)
    run(k, out, iota(size), *scalars)
    return out


def test_a_slice_moves_inside_a_swizzle():
    def constant_row(k, p):
        return k.op("composition", k.op("slice", k.view(p, SWIZZLED), "(3,*)"), "4:4")

    def run_time_row(k, p, row):
        return k.op("slice", k.view(p, SWIZZLED), k.tuple("(?,*)", row))

    same(read(constant_row, 4), [52, 48, 60, 56], "row 3")
    same(read(run_time_row, 16, 2, types=["i32"])[:8], [36, 37, 38, 39, 32, 33, 34, 35], "row 2")


def test_nested_composed_layouts_add_each_offset_once():
    def build(k, p, row):
        return k.op("slice", k.view(p, f"512:2 o 1 o [{SWIZZLED}]"), k.tuple("(?,*)", row))

    same(read(build, 16, 5, types=["i32"]), 2 * (1 + swizzle(80 + iota(16), 2, 2, 3)), "nested")


def test_a_coordinate_swizzle_under_a_layout():
    def build(k, p, row):
        layout = "(8,8):(8,1) o 0 o [CS<2,0,[0],1,[1]> o (0,0) o (8,8):(1E0,1E1)]"
        return k.op("slice", k.view(p, layout), k.tuple("(?,*)", row))

    same(read(build, 8, 7, types=["i32"]), 56 + (iota(8) ^ 6), "row 7")


def test_a_pointer_swizzle_acts_on_bytes_and_survives_a_recast():
    for in_buffer in False, True:

        def build(k, p, start, in_buffer=in_buffer):
            halves = k.given("recast_iter", "ptr<f16, global, align<16>>", p)
            halves = k.op("apply_swizzle", k.buffer(halves) if in_buffer else halves, "S<2,4,2>")
            halves = k.op("add_offset", halves, k.tuple("?{div=8}", start))
            return k.view(
                k.given("recast_iter", halves.type.replace("f16", "i32"), halves), "(8,4):(1,52)"
            )

        expected = swizzle(48 + 4 * np.add.outer(52 * iota(4), iota(8)).ravel(), 2, 4, 2) // 4
        same(read(build, 32, 24, types=["i32"]), expected, f"buffer: {in_buffer}")


def test_load_vec_and_store_vec_go_by_colex_order_and_touch_nothing_else():
    for layout, offsets in [
        ("(2,3):(1,4)", [0, 1, 4, 5, 8, 9]),
        ("(2,3):(3,1)", [0, 3, 1, 4, 2, 5]),
        ("(4,1):(1,1)", [0, 1, 2, 3]),
        ("(2,2,2):(2,8,1)", [0, 2, 8, 10, 1, 3, 9, 11]),
    ]:
        count = len(offsets)
        same(read(lambda k, p, layout=layout: k.view(p, layout), count), offsets, layout)
        k = Kernel(pointer("i32"), pointer("i32"))
        k.assign(k.view(k.arguments[0], layout), k.view(k.arguments[1], f"{count}:1"))
        out, expected = np.full(12, -1, np.int32), np.full(12, -1)
        expected[offsets] = iota(count)
        run(k, out, iota(count))
        same(out, expected, layout)


def test_partitioned_writes_to_swizzled_lds_all_come_back():
    k = Kernel(pointer("i32"), pointer("i32"))
    thread, lds = k.thread(), k.view(k.shared("i32", 512), SWIZZLED)
    copy = k.op(
        "make_tiled_copy", k.copy_atom("universal_copy<64>", 32), "((4,2),2):((4,1),2)", "[2|8]"
    )
    source = k.op(
        "tiled_copy.partition_src",
        copy,
        k.view(k.arguments[1], "(8,16):(16,1)"),
        k.tuple("?", thread),
    )
    k.do("copy", copy, source, k.op("tiled_copy.partition_dst", copy, lds, k.tuple("?", thread)))
    k.emit("gpu.barrier")
    for column in range(16):
        at = k.tuple(f"(?,{column})", thread)
        k.do(
            "memref.store",
            k.op("memref.load", lds, at),
            k.view(k.arguments[0], "(8,16):(16,1)"),
            at,
        )
    out = np.zeros(128, np.int32)
    run(k, out, iota(128), block=8)
    same(out, iota(128), "elements")


def integers(build, *scalars, types=()):
    """The leaves of the tuples, and the numbers, that `build` gives."""
    k = Kernel(pointer("i64"), *types)
    numbers = []
    for value in build(k, *k.arguments[1:]):
        rank = len(re.findall(r"[,<]", value.type)) if "tuple" in value.type else 0
        leaves = (
            [k.op("get", value, attributes=f"mode = array<i32: {i}>") for i in range(rank)]
            if "(" in value.type
            else [value]
        )
        numbers += [k.op("get_scalar", leaf) if rank else leaf for leaf in leaves]
    for i, n in enumerate(numbers):
        wide = n if n.type == "i64" else k.cast("extui" if n.type == "i1" else "extsi", n, "i64")
        k.do("memref.store", wide, k.view(k.arguments[0], "99:1"), str(i))
    out = np.zeros(len(numbers), np.int64)
    run(k, out, *scalars)
    return out.tolist()


def test_offsets_past_32_bits():
    def build(k, row, stride):
        coord = k.tuple("(?,0)", row)
        layouts = k.layout("(50000,8):(?{i64},1)", stride), "(50000,8):(65536,1)"
        return [k.op("crd2idx", coord, layout) for layout in layouts]

    assert integers(build, 40000, np.int64(65536), types=["i32", "i64"]) == [2621440000] * 2

    def distances(k, count, row):
        base = k.given("inttoptr", "ptr<f32, global>", k.constant(0, "i64"))
        steps = k.tuple("?", count)
        twice = k.op("add_offset", k.op("add_offset", base, steps), steps)
        sliced = k.op(
            "get_iter", k.op("slice", k.view(base, "(50000,8):(65536,1)"), k.tuple("(?,*)", row))
        )
        return [k.op("ptrtoint", p) for p in (k.op("add_offset", base, "600000000"), twice, sliced)]

    assert integers(distances, 1500000000, 40000, types=["i32"] * 2) == [
        2400000000,
        12000000000,
        4 * 2621440000,
    ]


def test_coordinates_and_comparisons():
    def build(k, n):
        identity = k.op("make_view", "(0,0)", k.op("make_identity_layout", "(8,8)"))
        rows = [k.op("slice", identity, row) for row in ("(2,*)", k.tuple("(?,*)", n))]
        elements = [k.op("memref.load", row, "5") for row in rows]
        zero = k.op("int_tuple_mul", k.tuple("?{div=2}", n), "0")
        less = [k.op("elem_less", elements[1], bound) for bound in ("(3,6)", "(2,6)", "(3,5,9)")]
        return [
            *elements,
            zero,
            *less,
            k.op("equal", *elements),
            k.op("equal", elements[1], "(3,5)"),
        ]

    assert integers(build, 2, types=["i32"]) == [2, 5, 2, 5, 0, 1, 0, 0, 1, 0]

    def counting(k, _, n):
        return k.op("make_view", k.tuple("?", n), "(2,2):(1,10)")

    same(read(counting, 4, 7, types=["i32"]), [7, 8, 17, 18], "coordinate tensor")


def test_run_time_extents_that_are_contiguous_need_not_divide():
    def build(k, p, rows):
        tiles = k.op("logical_divide", k.view(p, "(?,6):(1,?)", rows, rows), "4:1")
        out = k.registers("i32", "4:1")
        for i in range(4):
            k.do("memref.store", k.op("memref.load", tiles, f"({i},2)"), out, str(i))
        return out

    same(read(build, 4, 3, types=["i32"]), [8, 9, 10, 11], "third tile")


def test_alignment_is_never_overstated():
    k = Kernel(pointer("f16"), pointer("f16", 2), pointer("f32"))
    k.do("ptr.store", k.given("ptr.load", "vector<8xf16>", k.arguments[1]), k.arguments[0])
    column = k.op("slice", k.view(k.arguments[2], "(4,4):(1,5)"), "(*,1)")
    k.do("copy", k.copy_atom("universal_copy<128>", 32), k.view(k.arguments[2], "4:1"), column)
    text = opt(k, *NO_PROMOTION)
    assert re.search(r"llvm.load .*alignment = 2 :.*vector<8xf16>", text), text
    assert re.search(r"memcpy.*\[\{llvm.align = 4 : i64\}, \{llvm.align = 16 ", text), text


def test_constant_offsets_share_one_base():
    for layout, bases in ("4096:1", 1), ("S<3,3,3> o 0 o 4096:1", 2):
        k = Kernel(pointer("f16"))
        lds, thread = k.view(k.shared("f16", 16384), layout), k.thread()
        start = k.tuple("?{div=64}", k.arith("muli", k.arith("andi", thread, 7), 64))
        for offset in 0, 4, 8, 12, 512, 520, 1024, 2060:
            at = k.op("int_tuple_add", start, str(offset))
            k.do("memref.store", k.op("memref.load", k.view(k.arguments[0], "4096:1"), at), lds, at)
        k.emit("gpu.barrier")
        k.do("ptr.store", k.op("memref.load", lds, k.tuple("?", thread)), k.arguments[0])
        assembly = compile_to("asm", k)
        assert len(set(re.findall(r"ds_write_b16\S* (v\d+)", assembly))) == bases, assembly


BYTES = np.array([0x21, 0x43, 0x65, 0x87, 0xA9, 0xCB, 0xED, 0x0F], np.uint8)


def nibbles(build):
    k = Kernel(pointer("i8"), pointer("i4"))
    loaded = k.op("memref.load_vec", build(k, k.arguments[1]))
    count = int(re.search(r"\d+", loaded.type)[0])
    k.do("ptr.store", k.cast("extui", loaded, f"vector<{count}xi8>"), k.arguments[0])
    out = np.zeros(count, np.uint8)
    run(k, out, BYTES.copy())
    return out.tolist()


def test_narrow_elements_are_packed():
    assert nibbles(lambda k, p: k.view(p, "8:1")) == [*range(1, 9)]
    assert nibbles(lambda k, p: k.view(p, "(8,2):(1,8)")) == [*range(1, 16), 0]
    for wrap in lambda _, p: p, Kernel.buffer:
        assert nibbles(
            lambda k, p, wrap=wrap: k.view(k.op("add_offset", wrap(k, p), "6"), "3:1")
        ) == [7, 8, 9]

    k = Kernel(pointer("f6E2M3FN"), pointer("f6E2M3FN"))
    k.assign(
        k.view(k.arguments[0], "32:1"), k.view(k.op("add_offset", k.arguments[1], "32"), "32:1")
    )
    out = np.zeros(32, np.uint8)
    run(k, out, iota(64, np.uint8))
    assert out.tolist() == [*range(24, 48)] + [0] * 8


def test_half_a_byte_is_never_rounded():
    for offset, value, message in [
        ("5", "vector<2xi4>", "may point inside a byte: an offset in elements of i4 must be known to be a multiple of 2"),
        ("?", "vector<2xi4>", "may point inside a byte"),
        ("4", "i4", "writes i4, which ends inside a byte"),
    ]:  # fmt: skip
        k = Kernel(pointer("i4"), "i32", value)
        at = k.op(
            "add_offset", k.arguments[0], k.tuple(offset, *k.arguments[1:2] * (offset == "?"))
        )
        k.do("ptr.store", k.arguments[2], at)
        refused(message, k)


def test_booleans_take_a_byte_each():
    k = Kernel(pointer("i1"), pointer("i1"))
    k.assign(k.view(k.arguments[0], "3:1"), k.view(k.op("add_offset", k.arguments[1], "1"), "3:1"))
    out = np.full(4, 9, np.uint8)
    run(k, out, np.array([0, 1, 0, 1], np.uint8))
    assert out.tolist() == [1, 0, 1, 9]


def buffer_read(
    chip, size, count, flags=0x27000, soffset=None, offset=0, field="soffset", **options
):
    k = Kernel(pointer("f16"), pointer("f16"), "i64", "i64", "i32")
    source = k.op(
        "add_offset",
        k.buffer(k.arguments[1], k.arguments[2], flags),
        k.tuple("?{i64 div=2}", k.arguments[3]),
    )
    views = k.view(source, f"{count}:1"), k.view(k.arguments[0], f"{count}:1")
    if soffset is None:
        k.assign(*views[::-1])
    else:
        atom = k.copy_atom(f"!fly_rocdl.cdna3.buffer_copy<{16 * count}>", 16)
        k.do("copy", k.set(atom, field, k.arguments[4]), *views)
    out = np.full(count, -1, np.float16)
    arguments = out, 1 + iota(256, np.float16), np.int64(size), np.int64(offset), soffset or 0
    simtest.run(compile_to("llvm", k, chip), chip, *arguments, block=1, **options)
    return out.tolist()


def test_buffers_are_bounded_on_every_chip_whatever_the_front_end_passed():
    for chip in simtest.CHIPS:
        for flags in 0x27000, 0x21027000:
            assert buffer_read(chip, 8, 8, flags) == [1, 2, 3, 4, 0, 0, 0, 0], chip


def test_an_unchecked_soffset_stays_scalar():
    unchecked = {"soffset": 8, "field": "unchecked_soffset"}
    assert buffer_read("gfx942", 512, 8, **unchecked) == [*range(9, 17)]
    buffer_read("gfx942", 24, 8, **unchecked, warning="only soffset puts this access out of bounds")


def test_buffer_edges():
    assert buffer_read("gfx942", 14, 7) == [*range(1, 8)], "an odd tail"
    assert buffer_read("gfx942", 512, 24) == [*range(1, 25)], "more than 16 bytes"
    assert buffer_read("gfx942", 2**32 + 4, 8) == [*range(1, 9)], "a size past 32 bits"
    assert buffer_read("gfx942", 24, 8, soffset=8) == [9, 10, 11, 12, 0, 0, 0, 0], "soffset counts"
    assert buffer_read("gfx942", 512, 2, offset=2**31 + 2) == [0, 0], "an offset past 32 bits"
    k = Kernel(pointer("f32"))
    k.do(
        "ptr.store",
        k.constant(1.0, "f32"),
        k.op("add_offset", k.buffer(k.arguments[0]), "1200000000"),
    )
    refused("moves by 1200000000 elements, beyond the 32-bit byte offset of a buffer", k)


run_all(globals())
