# RUN: %python %s
"""Ops that break a rule: (message, op, operands, result, attributes)."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "Inputs"))
from flytest import full, run_all, tool
from signatures import (
    ACCUMULATOR,
    ATOM,
    BUFFER_ATOM,
    COPY,
    GEMM,
    IDENTITY,
    MAKE_LOAD,
    MFMA,
    MMA,
    P16,
    RUN,
    SCALED_CALL,
    SCALED_MMA,
    SWIZZLED,
    TENSOR_LOAD,
    A,
    function,
    memory,
    modes,
    recast,
    registers,
)  # fmt: skip

L = "(4,8):(1,4)"
ROWS, BOX = memory("(?,?):(?,1)"), "coord_tensor<(0,?), (32,8):(1E0,1E1)>"
MAP, PADDED = [TENSOR_LOAD, BOX], memory("(32,8):(1,36)", space="shared")
BUFFER = "#fly_rocdl.buffer_desc"
WIDE = "copy_atom<!fly.universal_copy<128>, 32>"
TO_LDS = "copy_atom<!fly_rocdl.cdna4.global_load_async_lds<96>, 32>"
TDM = "copy_atom<!fly_rocdl.gfx1250.tdm<rank = 2, warps = 1, pad = 0, 0, cache = 0, barrier = false, timeout = false>, 0>"
TRANSPOSING = "tiled_copy<!fly.copy_atom<!fly_rocdl.cdna4.lds_read_trans<trans = 8b, 64>, 16>, <(16,4):(4,1)>, <[64]>>"
FEW_THREADS = "tiled_copy<!fly.copy_atom<!fly_rocdl.cdna4.lds_read_trans<trans = 16b, 64>, 16>, <(4,8):(8,1)>, <[32]>>"
D, LEFT, RIGHT = GEMM
SEGMENTS = "operandSegmentSizes = array<i32: 1, 1, {}, {}>"


def f32(layout, space="global", tail=""):
    return memory(layout, tail, "f32", space)


CASES = [
    # Operands and written results.
    ("operand #0 must be an int tuple", "crd2idx", [L, "(1,2)"], "9"),
    ("operand #0 must be an i32 or an i64", "make_int_tuple", ["index"], "?"),
    ("yields !fly.int_tuple<32>, but is written to yield !fly.int_tuple<33>", "size", [L], "33"),
    ("is written to yield", "add_offset", [P16, "4"], P16),
    ("must yield a Fly type that has no run-time parts", "static", [], "?"),
    ("must yield an int tuple", "make_shape", [], L),
    ("must yield a copy atom", "make_copy_atom", [], MFMA, "valBits = 1 : i32"),
    ("needs an operand for each of the 2 run-time leaves of (?,?), but has 1", "make_int_tuple", ["i32"], "(?,?)"),
    ("operand #0 is an i64, but its leaf ? has 32 bits", "make_int_tuple", ["i64"], "?"),
    ("differ in structure", "make_layout", ["(2,3)", "1"], L),
    ("needs a tuple with one leaf", "get_scalar", ["(1,2)"], "i32"),
    ("has 2 places in its format, but 1 values", "print", ["i32"], [], 'format = "{} {}"'),
    # Tuples.
    ("division by zero", "int_tuple_div", ["(4,?)", "(1,0)"], "0"),
    ("overflows 64 bits", "int_tuple_mul", ["4294967296", "4294967296"], "0"),
    ("the leaf 3 cannot be combined with the tuple (1,2)", "int_tuple_add", ["3", "(1,2)"], "0"),
    ("a basis element can only be added, or multiplied by an integer", "int_tuple_div", ["4E0", "2"], "0"),
    ("the basis element 2E0 has no size", "size", ["2E0"], "2"),
    ("and its guide (1,1,1) differ in rank", "int_tuple_product_like", ["(2,3)", "(1,1,1)"], "0"),
    ("neither of 6 and 4 divides the other", "shape_div", ["6", "4"], "2"),
    ("(4,8):(1,4) has no mode 2", "get", [L], L, "mode = array<i32: 2>"),
    ("a path of 2 steps is longer than the depth of", "get", [L], L, "mode = array<i32: 0, 0>"),
    ("has no mode -1", "select", [L], L, "indices = array<i32: -1>"),
    ("the leaf 4 has no modes to choose from", "take", ["4"], "4", modes(0, 1)),
    ("modes 1 to 5 are not within rank 2", "group", [L], L, modes(1, 5)),
    ("rank 2 cannot be padded to 1", "append", [L, L], L, "n = 1 : i32"),
    ("cannot put an int tuple and a layout together", "append", [L, "4"], L),
    ("the coordinate (*,1,2) has rank 3, but (4,8):(1,4) has rank 2", "slice", [L, "(*,1,2)"], L),
    ("the coordinate (1,2) keeps no mode", "slice", [L, "(1,2)"], L),
    # The algebra.
    ("has rank 3, but", "crd2idx", ["(1,2,3)", L], "0"),
    ("the basis element 1E0 cannot be a coordinate", "crd2idx", ["1E0", L], "0"),
    ("the basis element 1E0 cannot be an index", "idx2crd", ["1E0", L], "0"),
    ("a layout with basis strides has no integer index", "idx2crd", ["1", "4:1E0"], "0"),
    ("a mode of extent 0 has no coordinates", "idx2crd", ["1", "(0,4):(1,0)"], "0"),
    ("a swizzle takes an integer, not (1,2)", "crd2idx", ["(1,2)", "S<1,2,3>"], "0"),
    ("must be integer leaves of", "crd2idx", ["((1,2),3)", "CS<1,0,[0],0,[1]>"], "0"),
    ("yields !fly.int_tuple<?{i64 div=65536}>", "crd2idx", ["(?,0)", "(50000,8):(65536,1)"], "?{div=65536}"),
    ("yields !fly.int_tuple<3221225472>", "size", ["(65536,49152):(1,65536)"], "-1073741824"),
    ("the profile (1,1,1) has more modes than", "coalesce", [L, "(1,1,1)"], L),
    ("is written to yield !fly.layout<32:1E0>", "coalesce", ["(4,8):(1E0,4E1)"], "32:1E0"),
    ("steps of 3 do not pass evenly through a mode of extent 4", "composition", ["(4,6):(6,1)", "4:3"], "(2,2):(18,1)"),
    ("after 4 steps, which does not divide 6", "composition", ["(4,6):(6,1)", "6:1"], L),
    ("together its modes overrun a mode of extent 4", "composition", ["(4,6):(6,1)", "(2,2):(2,2)"], "(2,2):(12,12)"),
    ("cannot have basis strides", "composition", [L, "4:1E0"], L),
    ("the stride -1 leaves the domain of the left side", "composition", ["(4,6):(6,1)", "4:-1"], L),
    ("the left side of a composition is empty", "composition", ["(0,6):(6,1)", "4:1"], L),
    ("the tile [1|1|1] has more modes than", "logical_divide", [L, "[1|1|1]"], L),
    ("a tile cannot hold run-time values", "zipped_divide", [L, "[?|2]"], L),
    ("overlap or interleave at offset 2", "complement", ["(3,2):(1,2)", "12"], L),
    ("overlap or interleave at offset 1", "complement", ["(?,?):(1,1)", "12"], L),
    ("the order of the strides of (4,4):(1,?) is not known at compile time", "complement", ["(4,4):(1,?)", "64"], L),
    ("4:-1 has a negative stride", "complement", ["4:-1", "8"], L),
    ("the size to fill, -8, is negative", "complement", [L, "-8"], L),
    ("the size to fill must be one integer", "complement", [L, "(8,8)"], L),
    ("basis strides have no order", "right_inverse", ["4:1E0"], L),
    ("basis strides have no order", "left_inverse", ["(2,4):(4611686018427387904,0E0)"], L),
    ("the layout is empty", "left_inverse", ["0:1"], L),
    ("can be inverted depends on its run-time leaves", "right_inverse", ["(4,2):(1,?)"], "8:1"),
    ("has no meaning for the composed layout", "right_inverse", [SWIZZLED], L),
    ("has no meaning for the composed layout", "get_stride", [SWIZZLED], "(16,1)"),
    ("the order (0,1,2) does not fit the modes of", "make_ordered_layout", ["(2,3)", "(0,1,2)"], L),
    ("is written to yield", "make_ordered_layout", ["(2,3)", "(0,0)"], "(2,3):(1,1)"),
    ("is written to yield", "make_layout_like", ["(4,8):(0,1)"], "(4,8):(1,1)"),
    ("a fragment needs a static shape", "make_fragment_layout_like", ["?:1"], L),
    ("has more modes than the shape", "tile_to_shape", [L, "64", "0"], L),
    ("would tear the new elements apart", "recast_layout", ["S<2,3,4> o 0 o 64:1"], L, recast(16, 256)),
    ("does not fit elements 4 times as wide", "recast_layout", ["4:3"], L, recast(8, 32)),
    ("a run-time multiple of 2 is not known to be a multiple of 4", "recast_layout", ["4:?{div=2}"], L, recast(8, 32)),
    ("the offset (0,0) is not an integer", "recast_layout", ["4:1 o (0,0) o 4:1"], L, recast(8, 32)),
    # Pointers and memory.
    ("beyond the 32-bit byte offset of a buffer", "make_view", [f"ptr<f32, {BUFFER}>", "1200000000:1"], f32("1200000000:1", BUFFER)),
    ("a pointer moves by an integer, not by (1,2)", "add_offset", [P16, "(1,2)"], P16),
    ("needs an integer or float element type", "make_fragment_like", [L], RUN),
    ("registers need constant, positive extents", "memref.alloca", ["?:1"], registers("?:1")),
    ("registers may hold 1048576 elements at most", "memref.alloca", ["2:9999999"], registers("2:9999999")),
    ("allocSize must be from 1 to 1048576, not -1", "make_ptr", [], "ptr<f32, register>", "dictAttrs = {allocSize = -1}"),
    ("takes no operands when it allocates", "make_ptr", ["i32"], "ptr<f32, register>", "dictAttrs = {allocSize = 1}"),
    ("needs the integer allocAlign in dictAttrs", "make_ptr", [], "ptr<i8, shared>", "dictAttrs = {allocBytes = 8}"),
    ("allocAlign must be a power of two", "make_ptr", [], "ptr<i8, shared>", "dictAttrs = {allocBytes = 8, allocAlign = 3}"),
    ("needs a global pointer, an i16 stride, an i64 size and i32 flags", "make_ptr", [P16, "i16", "i32", "i32"], f"ptr<f16, {BUFFER}>"),
    ("has no meaning for a buffer pointer", "inttoptr", ["i64"], f"ptr<f16, {BUFFER}>"),
    ("needs a global or shared pointer", "ptrtoint", ["ptr<f16, register>"], "i32"),
    ("llvm_address_space is not an LLVM address space", "to_llvm_ptr", [P16], "!llvm.ptr", "llvm_address_space = -1 : i32"),
    ("needs a pointer in #fly_rocdl.buffer_desc", "fly_rocdl.get_buffer_rsrc", [P16], "!llvm.ptr<8>"),
    ("cannot change the address space", "recast_iter", [P16], "ptr<f16, shared>"),
    ("which an access of 16 bytes does not divide", "ptr.load", ["ptr<f16, shared, S<1,3,3>>"], "vector<8xf16>"),
    ("cannot store f32 among elements of f16", "ptr.store", ["f32", P16], []),
    ("cannot store bf16 among elements of f16", "memref.store", ["bf16", RUN, "0"], []),
    ("stores one element, not a vector", "memref.store", ["vector<2xf16>", RUN, "0"], []),
    ("needs a vector of 4 elements", "memref.store_vec", ["vector<8xf16>", RUN], []),
    ("needs a static shape that is not empty", "memref.load_vec", [memory("?:1")], "vector<4xf16>"),
    ("would move 20000 elements; the limit is 16384", "memref.load_vec", [memory("20000:1")], "vector<20000xf16>"),
    ("needs a coordinate tensor whose elements are integers", "memref.load_vec", [IDENTITY], "vector<64xi32>"),
    # Atoms and partitions.
    ('the atom has no field "offset"; it has soffset', "atom.set_value", [BUFFER_ATOM, "i32"], BUFFER_ATOM, 'field = "offset"'),
    ("it has none", "atom.set_value", [ATOM, "i32"], ATOM, 'field = "soffset"'),
    ('the field "soffset" is an i32', "atom.set_value", [BUFFER_ATOM, "i64"], BUFFER_ATOM, 'field = "soffset"'),
    ("the thread index must be one integer", "tiled_copy.partition_src", [COPY, memory(L), "(?,?)"], RUN),
    ("the tile [8|32] has more modes than", "tiled_copy.partition_src", [COPY, memory("256:1"), "?"], RUN),
    ("are no whole number of atoms", "tiled_copy.partition_dst", [COPY.replace(",8):((64,1),8)", ",2):((16,1),8)"), memory(L), "?"], RUN),
    ("4 threads with 8 values each are no whole number of atoms", "tiled_copy.partition_src", [FEW_THREADS, memory("64:1"), "?"], RUN),
    ("would tear values of 16 bits apart", "tiled_copy.partition_src", [TRANSPOSING, memory("64:1"), "?"], RUN),
    ("must have a static size", "tiled_copy.retile", [COPY, memory("(?,1,1):(1,0,0)")], RUN),
    ("a tile with '*' has no size", "tiled_copy.retile", [COPY.replace("[8|32]", "[8|*]"), registers("(8,2,3):(1,8,16)")], RUN),
    ("an MMA operand needs two modes", "tiled_mma.partition", [MMA, memory("64:1"), "?"], RUN, A),
    ("is written to yield", "tiled_mma.partition", [SCALED_MMA.format("f4E2M1FN"), memory("(16,128):(128,1)"), "?"], memory("(32,1,1):(1,0,0)"), A),
    ("stages must be positive", "mma.make_fragment", [MMA, memory("(64,96):(96,1)")], RUN, A + ", stages = 0 : i32"),
    # Tensor maps.
    ("needs a global tensor with no swizzle", MAKE_LOAD, [PADDED, "8:1", "[8]"], MAP),
    ("the tensor may have 5 leaves at most", MAKE_LOAD, [memory("(2,2,2,2,2,2):(1,2,4,8,16,32)"), "2:1", "[2]"], MAP),
    ("needs a static LDS layout", MAKE_LOAD, [ROWS, "(8,32):(?,1)", "[8|32]"], MAP),
    ("must have one static size", MAKE_LOAD, [ROWS, "(8,32):(32,1)", "[8|16]"], MAP),
    ("must be dense, but for one regular padding", MAKE_LOAD, [ROWS, "(8,32):(16,1)", "[8|32]"], MAP),
    ("must have stride 1 in the global tensor", MAKE_LOAD, [ROWS, "(8,32):(1,8)", "[8|32]"], MAP),
    ("a side of the tile may have 65535 elements", MAKE_LOAD, [memory("?:1"), "65536:1", "[65536]"], MAP),
    ("numWarps must split the tile into equal boxes", MAKE_LOAD, [ROWS, "(6,32):(32,1)", "[6|32]"], MAP, "numWarps = 4 : i32"),
    ("the pad interval must divide the 16 elements", MAKE_LOAD, [ROWS, "(2,32):(36,1)", "[2|32]"], MAP, "numWarps = 4 : i32"),
    ("copies from a coordinate tensor to shared", "copy", [TENSOR_LOAD, ROWS, PADDED], []),
    ("the same static number of boxes", "copy", [*MAP, PADDED.replace(",8)", ",4)")], []),
    ("and LDS laid out as (32,8):(1,36)", "copy", [*MAP, PADDED.replace("36", "32")], []),
    ("needs LDS of f16 with no swizzle", "copy", [*MAP, PADDED.replace("f16", "i16")], []),
    ("one integer for each of the atom's dimensions", "copy", [TENSOR_LOAD, BOX.replace("(0,?)", "(0,0,0)"), PADDED], []),
    ("operand #1 must be a memref", "copy", [ATOM, BOX, PADDED], []),
    # Scales.
    ("takes no scales", "mma_atom_call", [MFMA, ACCUMULATOR, RUN, RUN, ACCUMULATOR, RUN], [], "scaledA"),
    ("needs a memref as the scales of b", "mma_atom_call", SCALED_CALL, [], "scaledB"),
    ("takes 5 operands, not 6", "mma_atom_call", [*SCALED_CALL, RUN], []),
    ("the scales of a must give each call 32 bits", "mma_atom_call", [*SCALED_CALL, RUN], [], "scaledA"),
    ("the scales of b must give each call 32 bits", "gemm", [*SCALED_CALL, RUN], [], "scaledB"),
    ("a and its scales must agree", "gemm", [*SCALED_CALL, registers("(1,2):(1,1)", "i32")], [], "scaledA"),
    ("operand #5 must be a plain layout, and the last", "gemm", [*SCALED_CALL, RUN], []),
    # Copies.
    ("cannot copy elements of f32 to elements of f16", "copy", [ATOM, f32("2:1"), RUN], []),
    ("one call is given 256 bits, but the atom moves 128", "copy", [WIDE, f32("8:1"), f32("8:1", "register")], []),
    ("one call is given 256 bits, but the atom moves 128", "copy_atom_call", [WIDE, f32("8:1"), f32("8:1")], []),
    ("overflow", "copy_atom_call", ["copy_atom<!fly.universal_copy<1>, 1>", f32(f"{2**63 - 1}:1"), f32("1:1", "register")], []),
    ("one call is given 64 bits, but the atom moves 128", "copy_atom_call", [WIDE, f32("4:1"), f32("2:1", "register")], []),
    ("but the source, 4:5, does not lie in such runs", "copy", [WIDE, f32("4:5"), f32("4:1")], []),
    ("but the destination, S<2,1,3> o 0 o 4:1, does not lie in such runs", "copy", [WIDE, f32("4:1"), f32("S<2,1,3> o 0 o 4:1")], []),
    ("the source shape (4,3) and the destination shape (4,2) differ", "copy", [WIDE, f32("(4,3):(1,4)"), f32("(4,2):(1,4)")], []),
    ("is unrolled, so it needs a static shape", "copy", [WIDE, f32("(4,?):(1,4)"), f32("(4,?):(1,4)")], []),
    ("would be unrolled into 20000 calls; the limit is 16384", "copy", [WIDE, f32("(4,20000):(1,4)"), f32("(4,20000):(1,4)")], []),
    ("are no whole number of 6-bit elements", "copy", [WIDE, *[memory("4:1", "", "f6E2M3FN")] * 2], []),
    ("takes 3 steps where its predicate has 2", "copy", [WIDE, f32("(4,3):(1,4)"), f32("(4,3):(1,4)"), registers("2:1", "i1")], []),
    ("the predicate (2,6) does not fit the shape", "copy", [WIDE, *[f32("(4,2,2,3):(1,4,8,16)")] * 2, registers("(2,6):(1,2)", "i1")], []),
    ("a predicate must be of i1", "copy", [WIDE, f32("4:1"), f32("4:1"), RUN], []),
    ("copies from or to #fly_rocdl.buffer_desc, not from global to register", "copy", [BUFFER_ATOM, f32("4:1"), ACCUMULATOR], []),
    ("which an atom of 128 bits does not divide", "copy", [WIDE, f32("4:1", "shared", ", S<1,3,3>"), ACCUMULATOR], []),
    ("cannot follow the swizzle of this pointer", "copy", [TO_LDS, f32("3:1"), f32("3:1", "shared", ", S<1,4,3>")], []),
    ("each call fills 1024 bytes of LDS, 16 for each lane", "copy", [TO_LDS, f32("(3,2):(1,192)"), f32("(3,2):(1,192)", "shared")], []),
    ("an atomic on f16 cannot update elements of f32", "copy", ["copy_atom<!fly.universal_atomic<add, f16>, 16>", f32("1:1"), f32("1:1")], []),
    ("needs a flat, static shape of rank 2", "copy", [TDM, f32("4:1"), f32("4:1", "shared")], []),
    ("the last mode of the global operand must have stride 1", "copy", [TDM, f32(L), f32(L, "shared")], []),
    ("tdm moves elements of 1, 2, 4 or 8 bytes", "copy", [TDM, memory("(4,8):(8,1)", "", "i4"), memory(L, "", "i4", "shared")], []),
    ("takes its predicate as a value", "copy_atom_call_ssa", [WIDE, f32("4:1"), f32("4:1"), registers("1:1", "i1")], [], SEGMENTS.format(1, 1)),
    ("so that needs its own type", "copy_atom_call_ssa", [WIDE, f32("4:1"), "vector<4xi32>", "i1"], "vector<4xf32>", SEGMENTS.format(1, 1)),
    ("needs a result, or a memref as its destination", "copy_atom_call_ssa", [WIDE, f32("4:1")], [], SEGMENTS.format(0, 0)),
    # Products.
    ("needs d and c as (V,M,N)", "gemm", [MFMA, D, RUN, RIGHT, D], []),
    ("d, a and c disagree on M", "gemm", [MFMA, D, RIGHT, RIGHT, D], []),
    ("d, b and c disagree on N", "gemm", [MFMA, D, LEFT, LEFT, D], []),
    ("a and b must agree on a positive K", "gemm", [MFMA, D, registers("(4,2,2):(1,4,8)"), registers("(4,3,1):(1,4,0)"), D], []),
    ("needs a static size", "gemm", [MFMA, D, registers("(4,?):(1,4)"), RIGHT, D], []),
    ("would be unrolled into 60000 calls", "gemm", [MFMA, D, registers("(4,2,10000):(1,4,0)"), registers("(4,3,10000):(1,4,0)"), D], []),
    ("must be static and visit each of 6 calls once", "gemm", [MFMA, *GEMM, D, "(3,2):(1,2)"], []),
    ("operand a has elements of bf16, but the atom takes f16", "gemm", [MFMA, D, registers("(4,2):(1,4)", "bf16"), RIGHT, D], []),
    ("the values 4:2 of operand a are not consecutive", "gemm", [MFMA, D, registers("(4,2):(2,1)"), RIGHT, D], []),
    ("would tear the values of operand b apart", "mma_atom_call", [MFMA, ACCUMULATOR, RUN, memory("4:1", ", S<1,2,3>"), ACCUMULATOR], []),
    ("operand a gives one call 128 bits, but the atom takes 64", "mma_atom_call_ssa", [MFMA, "vector<8xf16>", "i64", "vector<4xf32>"], "vector<4xf32>"),
    ("with five operands, d must be a memref", "mma_atom_call_ssa", [MFMA, "vector<4xf32>", "i64", "i64", "vector<4xf32>"], []),
]  # fmt: skip


def test_each_is_an_error_at_the_op_that_shows_its_operands():
    source = "// -----\n".join(function(*case[1:]) for case in CASES)
    result = tool("fly-opt", "--split-input-file", text=source)
    errors = [line for line in result.stderr.split("\n") if ": error: " in line]
    wrong = [
        f"{message}: {error}"
        for i, ((message, _, operands, *_), error) in enumerate(zip(CASES, errors, strict=False))
        if message not in error
        or f"<stdin>:{5 * i + 2}:3: error: 'fly" not in error
        or (operands and full(operands[0]).split("<")[0] not in error.split("(operands: ")[-1])
    ]
    assert not wrong and len(errors) == len(CASES), "\n".join(wrong[:5])


def test_an_attribute_of_the_wrong_kind_is_not_dropped():
    text = "func.func @f() { fly.print() {format = 3} : () -> ()\n return }"
    assert "attribute 'format' failed to satisfy" in tool("fly-opt", text=text).stderr


run_all(globals())
