"""Ops with the types that they must have: (op, operands, result, attributes).

The results are FlyDSL's documented ones, or were worked out by hand.
"""

MFMA = "mma_atom<!fly_rocdl.cdna3.mfma<16x16x16, (f16, f16) -> f32>>"
MMA = f"tiled_mma<!fly.{MFMA}, !fly.layout<(2,2,1):(1,2,0)>>"
PERMUTED = MMA[:-1] + ", !fly.tile<[32|(16,2):(2,1)|*]>>"
ATOM = "copy_atom<!fly.universal_copy<64>, 16>"
COPY = f"tiled_copy<!fly.{ATOM}, !fly.layout<((4,8),8):((64,1),8)>, !fly.tile<[8|32]>>"
BUFFER_ATOM = "copy_atom<!fly_rocdl.cdna3.buffer_copy<128>, 32>"
SCALED = "!fly_rocdl.cdna4.mfma_scale<16x16x128, (f8E4M3FN, {}) -> f32, opselA = 0, opselB = 0>"
SCALED_MMA = "tiled_mma<!fly.mma_atom<" + SCALED + ">, !fly.layout<(1,1,1):(0,0,0)>>"
SWIZZLED = "S<2,2,3> o 0 o (8,16):(16,1)"
IDENTITY = "coord_tensor<(0,0), (8,8):(1E0,1E1)>"
P16 = "ptr<f16, global, align<16>>"
A, C = "operand_id = #fly<mma_operand a>", "operand_id = #fly<mma_operand c>"


def memory(layout, tail="", element="f16", space="global"):
    return f"memref<{element}, {space}, {layout}{tail}>"


def registers(layout, element="f16"):
    return memory(layout, "", element, "register")


def modes(begin, end):
    return f"begin = {begin} : i32, end = {end} : i32"


def recast(old, new):
    return f"new_type_bits = {new} : i32, old_type_bits = {old} : i32"


INFERRED = [
    ("fly_nvvm.make_tma_atom", [memory("(?,?):(?,1)"), "S<2,3,3> o 0 o (8,32):(32,1)"], "copy_atom<!fly_nvvm.sm90.tma<box = [8, 32], swizzle = 64>, 16>"),
    ("make_layout", ["(4,?)", "(1,?{i64 div=8})"], "(4,?):(1,?{i64 div=8})"),
    ("make_ordered_layout", ["(2,3,5)", "(2,0,1)"], "(2,3,5):(15,1,3)"),
    ("make_ordered_layout", ["(2,(3,1),5)", "0"], "(2,(3,1),5):(1,(2,6),6)"),
    ("make_ordered_layout", ["(2,3)", "(0,0)"], "(2,3):(1,2)"),
    ("make_layout_like", ["(4,8,2):(?,1,64)"], "(4,8,2):(16,1,8)"),
    ("make_layout_like", ["(4,8):(0,1)"], "(4,8):(0,1)"),
    ("make_identity_layout", ["(2,(3,4))"], "(2,(3,4)):(1E0,(1E1E0,1E1E1))"),
    ("make_identity_layout", ["?"], "?:1"),
    ("make_composed_layout", ["S<2,2,3>", "0", "(8,16):(16,1)"], SWIZZLED),
    ("make_composed_layout", ["4:2", "?", SWIZZLED], f"4:2 o ? o [{SWIZZLED}]"),
    ("make_view", [P16, "4:1"], memory("4:1", ", align<16>")),
    ("make_view", ["(0,0)", "(8,8):(1E0,1E1)"], IDENTITY),
    ("make_fragment_layout_like", ["((2,2),3,5):((7,100),?,20)"], "((2,2),3,5):((1,2),20,4)"),
    ("make_fragment_layout_like", ["(4,(2,3)):(1,(64,8))"], "(4,2,3):(1,12,4)"),
    ("make_fragment_layout_like", ["((2,2),3):((0,1),8)"], "((2,2),3):((0,1),2)"),
    ("make_fragment_like", [memory("(4,2):(2,1)", ", align<16>")], registers("(4,2):(1,4)")),
    ("make_fragment_like", [IDENTITY], registers("(8,8):(1,8)", "i1"), "dtype = i1"),
    ("get_scalar", ["((?{i64}))"], "i64"),
    ("get_scalar", ["12884901893"], "i64"),
    ("get_shape", [SWIZZLED], "(8,16)"),
    ("get_stride", [memory("(4,2):(?,1)")], "(?,1)"),
    ("get_layout", [memory(SWIZZLED)], SWIZZLED),
    ("get_iter", [IDENTITY], "(0,0)"),
    ("composed_get_inner", [SWIZZLED], "S<2,2,3>"),
    ("composed_get_offset", [SWIZZLED], "0"),
    ("composed_get_outer", [SWIZZLED], "(8,16):(16,1)"),
    ("int_tuple_add", ["?{div=8}", "12"], "?{div=4}"),
    ("int_tuple_add", ["?{div=8}", "?{div=12}"], "?{div=4}"),
    ("int_tuple_add", ["(1,2)", "3"], "(4,2)"),
    ("int_tuple_add", ["2E0", "3E1E1"], "(2,(0,3))"),
    ("int_tuple_sub", ["(5,?{div=6})", "(1,0,7)"], "(4,?{div=6},7)"),
    ("int_tuple_mul", ["?{i64 div=4}", "6"], "?{i64 div=24}"),
    ("int_tuple_mul", ["?{div=8}", "0"], "0"),
    ("int_tuple_mul", ["?", "-8"], "?{div=8}"),
    ("int_tuple_mul", ["65536", "65536"], "4294967296"),
    ("int_tuple_mul", ["?{div=65536}", "65536"], "?{i64 div=4294967296}"),
    ("int_tuple_mul", ["2E1", "0"], "0E1"),
    ("int_tuple_div", ["?{div=8}", "2"], "?"),
    ("int_tuple_div", ["?{div=8}", "3"], "?"),
    ("int_tuple_mod", ["?{div=8}", "4"], "?{div=4}"),
    ("int_tuple_mod", ["?{div=8}", "12"], "?{div=4}"),
    ("int_tuple_product", ["(2,(3,?))"], "?{div=6}"),
    ("int_tuple_product_each", ["(2,(3,4))"], "(2,12)"),
    ("int_tuple_product_like", ["((2,3),(4,(5,6)))", "(1,(1,1))"], "(6,(4,30))"),
    ("ceil_div", ["(4,6)", "8"], "(1,3)"),
    ("ceil_div", ["(9,?,7)", "(2,4)"], "(5,?,7)"),
    ("shape_div", ["24", "(2,3)"], "4"),
    ("elem_less", ["(?,2)", "(4,4,4)"], "i1"),
    ("equal", ["(?,2)", "(4,2)"], "i1"),
    ("get", ["(2,(3,4)):(1,(2,6))"], "4:6", "mode = array<i32: 1, 1>"),
    ("get", [IDENTITY], "coord_tensor<(0,0), 8:1E1>", "mode = array<i32: 1>"),
    ("take", ["(2,3,4)"], "(3,4)", modes(1, -1)),
    ("take", ["(2,3,4)"], "3", modes(1, 2)),
    ("select", [SWIZZLED], "S<2,2,3> o 0 o (16,8):(1,16)", "indices = array<i32: 1, 0>"),
    ("group", ["(2,3,4)"], "(2,(3),4)", modes(1, 2)),
    ("group", [f"4:2 o 1 o [{SWIZZLED}]"], "4:2 o 1 o [S<2,2,3> o 0 o ((8,16)):((16,1))]", modes(0, 2)),
    ("append", ["4", "(1,2)"], "(4,(1,2))"),
    ("append", ["4:1", "1:0"], "(4,1,1):(1,0,0)", "n = 3 : i32"),
    ("prepend", ["(2,3)", "?"], "(?,2,3)"),
    ("slice", ["(2,(3,4)):(1,(2,6))", "(1,*)"], "(3,4):(2,6)"),
    ("slice", [SWIZZLED, "(3,*)"], "S<2,2,3> o 48 o 16:1"),
    ("slice", [f"4:2 o 1 o [{SWIZZLED}]", "(3,*)"], "4:2 o 1 o [S<2,2,3> o 48 o 16:1]"),
    ("slice", ["CS<2,0,[0],1,[1]> o (0,0) o (8,8):(1E0,1E1)", "(?,*)"], "CS<2,0,[0],1,[1]> o (?,0) o 8:1E1"),
    ("slice", [IDENTITY, "(2,*)"], "coord_tensor<(2,0), 8:1E1>"),
    ("slice", [memory("(4,4):(1,5)", ", align<16>", "f32"), "(*,1)"], memory("4:1", "", "f32")),
    ("dice", ["(2,(3,4))", "(*,(1,*))"], "3"),
    ("size", ["(65536,49152):(1,65536)"], "3221225472"),
    ("size", ["CS<2,0,[0],1,[1]> o (0,0) o (8,8):(1E0,1E1)"], "64"),
    ("coshape", ["(4,3):(2E0,1E1)"], "(7,3)"),
    ("cosize", ["4:-1"], "4"),
    ("coprofile", ["(4,3):(2E0,1E1E1)"], "(0,(0,0))"),
    ("crd2idx", ["(?,0)", "(50000,8):(?{i64},1)"], "?{i64}"),
    ("crd2idx", ["(?,0)", "(50000,8):(65536,1)"], "?{i64 div=65536}"),
    ("crd2idx", ["(3,4)", SWIZZLED], "48"),
    ("crd2idx", ["?{div=16}", "S<2,2,3>"], "?{div=4}"),
    ("crd2idx", ["(7,1)", "CS<2,1,[0],2,[1]>"], "(7,13)"),
    ("crd2idx", ["5", "(4,4):(4,1) o 1 o 8:2"], "14"),
    ("idx2crd", ["5", "(4,2):(0,1)"], "(0,1)"),
    ("get_flat_coord", ["29", "(4,(2,4)):(1,(16,4))"], "(1,7)"),
    ("get_1d_coord", ["29", "(4,(2,4)):(1,(16,4))"], "29"),
    ("coalesce", ["(2,1,3,4):(1,9,2,7)"], "(6,4):(1,7)"),
    ("coalesce", ["(4,?):(1,4)"], "(4,?):(1,4)"),
    ("coalesce", ["(8):(1)"], "(8):(1)"),
    ("coalesce", ["(4,8):(1E0,4E1)"], "(4,8):(1E0,4E1)"),
    ("coalesce", ["((2,2),(3,1),5):((1,2),(4,9),12)", "(1,1)"], "(4,3,5):(1,4,12)"),
    ("composition", ["(4,6):(6,1)", "6:2"], "(2,3):(12,1)"),
    ("composition", ["(4,6):(6,1)", "2:3"], "2:18"),
    ("composition", ["(8,5):(5,1)", "(6,5):(1,8)"], "(6,5):(5,1)"),
    ("composition", ["(3,4):(1,3)", "(3,4):(4,1)"], "(3,4):(4,1)"),
    ("composition", ["(4,1):(1,10)", "8:1"], "(4,2):(1,10)"),
    ("composition", ["1:7", "3:1"], "3:7"),
    ("composition", ["(4,6):(6,1)", "(3,2):(0,4)"], "(3,2):(0,1)"),
    ("composition", ["(?,6):(1,?)", "4:2"], "(?,?):(2,?)"),
    ("composition", ["(8,?):(1,8)", "12:1"], "12:1"),
    ("composition", ["(8,6,5):(1,8,48)", "[4|*]"], "(4,6,5):(1,8,48)"),
    ("composition", ["(8,6):(6,1)", "tile<4>"], "4:6"),
    ("complement", ["(2,3):(12,2)", "48"], "(2,2,2):(1,6,24)"),
    ("complement", ["(3,4):(0,2)", "16"], "(2,2):(1,8)"),
    ("complement", ["4:1", "10"], "3:4"),
    ("complement", ["4:2", "?"], "(2,?):(1,8)"),
    ("complement", ["4:?", "64"], "(?,?):(1,?{div=4})"),
    ("complement", ["4:2"], "2:1"),
    ("right_inverse", ["(3,4,2):(4,1,12)"], "(4,3,2):(3,1,12)"),
    ("right_inverse", ["(2,4):(8,1)"], "4:2"),
    ("right_inverse", ["(?,8):(8,1)"], "(8,?):(?,1)"),
    ("left_inverse", ["(2,4):(8,1)"], "(8,2):(2,1)"),
    ("logical_divide", ["12:1", "[4]"], "((4,3)):((1,4))"),
    ("logical_divide", ["?{div=16}:1", "8:1"], "(8,?):(1,8)"),
    ("zipped_divide", ["(12,5):(1,12)", "[4]"], "((4),(3,5)):((1),(4,12))"),
    ("zipped_divide", ["(12,5):(1,12)", "[4|*]"], "((4,1),(3,5)):((1,0),(4,12))"),
    ("zipped_divide", ["((4,6),8):((1,4),24)", "[[2|3]|4]"], "(((2,3),4),((2,2),2)):(((1,4),24),((2,12),96))"),
    ("tiled_divide", ["(8,6):(1,8)", "[4|2]"], "((4,2),2,3):((1,8),4,16)"),
    ("flat_divide", [SWIZZLED, "[4|8]"], "S<2,2,3> o 0 o (4,8,2,2):(16,1,64,8)"),
    ("logical_product", ["2:2", "(2,3):(1,2)"], "(2,(2,3)):(2,(1,4))"),
    ("zipped_product", ["2:2", "(2,3):(1,2)"], "(2,(2,3)):(2,(1,4))"),
    ("tiled_product", ["(2,2):(1,2)", "(2,3):(1,2)"], "((2,2),2,3):((1,2),4,8)"),
    ("flat_product", ["(2,2):(1,2)", "(2,3):(1,2)"], "(2,2,2,3):(1,2,4,8)"),
    ("blocked_product", ["(2,2):(1,2)", "3:1"], "((2,3),(2,1)):((1,4),(2,0))"),
    ("raked_product", ["2:1", "3:1"], "(3,2):(2,1)"),
    ("tile_to_shape", ["(4,4):(1,4)", "(8,16)", "(1,0)"], "((4,2),(4,4)):((1,64),(4,16))"),
    ("recast_layout", ["(4,8):(8,1)"], "(4,2):(2,1)", recast(8, 32)),
    ("recast_layout", ["5:1"], "3:1", recast(4, 8)),
    ("recast_layout", ["32:1"], "24:1", recast(6, 8)),
    ("recast_layout", ["S<2,3,4> o 8 o (8,16):(16,1)"], "S<2,2,4> o 4 o (8,8):(8,1)", recast(16, 32)),
    ("recast_layout", ["S<2,3,4> o 8 o (8,16):(16,1)"], "S<2,4,4> o 16 o (8,32):(32,1)", recast(16, 8)),
    ("get_dyn_shared", [], "ptr<i8, shared, align<1024>>"),
    ("ptrtoint", ["ptr<f16, shared>"], "i32"),
    ("ptrtoint", [P16], "i64"),
    ("to_llvm_ptr", [P16], "!llvm.ptr<1>", "llvm_address_space = 1 : i32"),
    ("add_offset", [P16, "3"], "ptr<f16, global>"),
    ("add_offset", [P16, "4"], "ptr<f16, global, align<8>>"),
    ("add_offset", [P16, "0"], P16),
    ("add_offset", [P16, "?{div=4}"], "ptr<f16, global, align<8>>"),
    ("add_offset", [P16, "?"], "ptr<f16, global>"),
    ("add_offset", ["ptr<f6E2M3FN, global, align<16>>", "32"], "ptr<f6E2M3FN, global, align<8>>"),
    ("add_offset", ["(1,2)", "3E1"], "(1,5)"),
    ("apply_swizzle", [P16, "S<2,3,3>"], "ptr<f16, global, align<8>, S<2,3,3>>"),
    ("decomposition", [memory("S<2,2,3> o 48 o 4:1", ", align<16>")], memory("4:1", ", align<8>")),
    ("memref.load", [memory("4:1"), "?"], "f16"),
    ("memref.load", ["coord_tensor<(2,0), 8:1E1>", "5"], "(2,5)"),
    ("memref.load_vec", [memory("(4,1):(1,1)")], "vector<4xf16>"),
    ("memref.load_vec", ["coord_tensor<?, 4:?{i64}>"], "vector<4xi64>"),
    ("fly_rocdl.get_buffer_rsrc", ["ptr<f16, #fly_rocdl.buffer_desc>"], "!llvm.ptr<8>"),
    ("atom.set_value", [BUFFER_ATOM, "i32"], BUFFER_ATOM, 'field = "soffset"'),
    ("make_tiled_copy", [ATOM, "((4,8),8):((64,1),8)", "[8|32]"], COPY),
    ("make_tiled_mma", [MFMA, "(2,2,1):(1,2,0)"], MMA),
    ("get_copy_atom", [COPY], ATOM),
    ("get_mma_atom", [MMA], MFMA),
    ("make_tiled_mma", [MFMA, "(2,2,1):(1,2,0)", "[32|(16,2):(2,1)|*]"], PERMUTED),
    ("tiled_copy.partition_src", [COPY, memory("(16,96):(96,1)"), "?"], memory("((4,2),2,3):((1,4),768,32)")),
    ("tiled_copy.partition_dst", [COPY, IDENTITY.replace("(8,8)", "(8,32)"), "5"], "coord_tensor<(1,8), ((4,2),1,1):((1E1,4E1),0,0)>"),
    ("tiled_copy.retile", [COPY, registers("(8,2,3):(1,8,16)")], registers("((4,2),2,3):((1,4),8,16)")),
    ("tiled_mma.partition", [MMA, memory("(64,96):(96,1)"), "?"], memory("(4,2,6):(1,3072,16)"), A),
    ("tiled_mma.partition", [MMA, memory("(64,96):(96,1)"), "?"], memory("((4,1),2,3):((96,0),3072,32)"), C),
    ("tiled_mma.partition", [MMA, "coord_tensor<(0,0), (32,16):(1E0,1E1)>", "145"], "coord_tensor<(1,4), (4,1,1):(1E1,0,0)>", A),
    ("tiled_mma.partition", [PERMUTED, memory("(32,32):(32,1)"), "?"], memory("((4,1),1,1):((32,0),0,0)"), C),
    ("tiled_mma.partition", [SCALED_MMA.format("f8E5M2"), memory("(16,128):(128,1)", "", "i8"), "?"], memory("((16,2),1,1):((1,64),0,0)", "", "i8"), A),
    ("tiled_mma.partition_shape", [MMA, "(64,96)"], "((4,1),2,3)", C),
    ("mma.make_fragment", [MMA, memory("(64,96):(96,1)")], registers("(4,2,6):(1,24,4)"), A),
    ("mma.make_fragment", [MMA, memory("(64,96):(96,1)")], registers("(4,2,6,2):(1,24,4,48)"), A + ", stages = 2 : i32"),
    ("mma.make_fragment", [MMA, memory("(64,96):(96,1)")], registers("((4,1),2,3):((1,0),12,4)", "f32"), C),
]  # fmt: skip

# Not what Fly infers, but right all the same; mostly what FlyDSL infers.
ALSO_ACCEPTED = [
    ("cosize", ["4:-1"], "-2"),
    ("coalesce", ["(8,?):(1,8)"], "?{div=8}:1"),
    ("right_inverse", ["(4,?):(1,4)"], "4:1"),
    ("right_inverse", ["(4,2):(1,?)"], "4:1"),
    ("zipped_divide", ["12:1", "[4]"], "((4,3)):((1,4))"),
    ("make_layout_like", ["(4,1,3):(1,0,4)"], "(4,1,3):(1,1,4)"),
    ("make_ordered_layout", ["(4,1)", "(0,0)"], "(4,1):(1,1)"),
    ("make_fragment_layout_like", ["(4,3):(0,1)"], "(4,3):(1,4)"),
    ("apply_swizzle", [P16, "S<2,3,3>"], "ptr<f16, global, align<16>, S<2,3,3>>"),
    ("tiled_mma.partition", [MMA, memory("(32,16):(16,1)", ", align<64>"), "128"], memory("(4,1,1):(1,0,0)", ", align<64>"), A),
    ("tiled_mma.partition", [SCALED_MMA.format("f8E5M2"), memory("(16,128):(128,1)", "", "i8"), "?"], memory("(32,1,1):(1,0,0)", "", "i8"), A),
]  # fmt: skip

RUN, ACCUMULATOR = registers("4:1"), registers("4:1", "f32")
GEMM = [registers("(4,2,3):(1,4,8)", "f32"), registers("(4,2):(1,4)"), registers("(4,3):(1,4)")]

# Ops whose result type is written, or that have not just one result.
SCALED_CALL = [
    f"mma_atom<{SCALED.format('f4E2M1FN')}>",
    *[ACCUMULATOR, registers("8:1", "i32"), registers("4:1", "i32"), ACCUMULATOR],
]
MAKE_LOAD, MAKE_STORE = (f"fly_rocdl.make_tiled_tdm_{kind}_atom" for kind in ["load", "store"])
TENSOR_MAP = "copy_atom<!fly_rocdl.cdna5.tensor_{}<shape = {}, elem = f16, tensor2tdm = {}>, 16>"
TENSOR_LOAD = TENSOR_MAP.format("load", "[8, 32]", "(1E0,1E1), padInterval = 32, padAmount = 4")
GIVEN = [
    (MAKE_LOAD, [memory("(?,?):(?,1)"), "(16,32):(36,1)", "[16|32]"], [TENSOR_LOAD, "coord_tensor<(0,0), (?,?):(1E1,1E0)>"], "numWarps = 2 : i32"),
    (MAKE_STORE, [memory("(256,32):(32,1)"), "(16,32):(32,1)", "[16|32]"], [TENSOR_MAP.format("store", "[512]", "(32E0,1E0), atomicBarrier = true, cacheModifier = 3"), "coord_tensor<(0), (256,32):(32E0,1E0)>"], "atomicBarrier = true, cacheModifier = 3 : i32"),
    ("static", [], "[4|(2,2):(1,4)|*]"),
    ("make_int_tuple", ["i32", "i64"], "(?,(4,?{i64}E1))"),
    ("make_shape", ["i32"], "(?,4)"),
    ("make_stride", [], "(1,4)"),
    ("make_coord", ["i32"], "(*,?)"),
    ("get_leaves", ["(?,4,?{i64})"], ["i32", "i32", "i64"]),
    ("get_leaves", ["(?,4,?{i64})"], ["i32", "i64"], "dynamicOnly = true"),
    ("make_ptr", [], "ptr<f32, register>", "dictAttrs = {allocSize = 4}"),
    ("make_ptr", [P16, "i16", "i64", "i32"], "ptr<f16, #fly_rocdl.buffer_desc>"),
    ("inttoptr", ["i64"], P16),
    ("recast_iter", ["ptr<f16, shared, S<1,4,3>>"], "ptr<f32, shared, S<1,4,3>>"),
    ("ptr.load", [P16], "vector<8xf16>"),
    ("ptr.load", ["(1,?)"], "(1,?)"),
    ("ptr.store", ["vector<4xi32>", "ptr<i8, global>"], []),
    ("memref.alloca", ["4:1"], RUN),
    ("memref.store", ["f16", RUN, "?"], []),
    ("memref.store_vec", ["vector<4xi8>", registers("4:1", "f8E5M2")], []),
    ("extract_aligned_pointer_as_index", [memory(SWIZZLED)], "!llvm.ptr"),
    ("make_copy_atom", [], ATOM, "valBits = 16 : i32"),
    ("make_mma_atom", [], MFMA),
    ("copy", [COPY, memory("(4,3):(1,?)"), registers("(4,3):(1,4)"), registers("3:1", "i1")], []),
    ("gemm", [MMA, *GEMM, GEMM[0]], [], "traversalOrder = #fly<gemm_traversal_order mnk_serpentine>"),
    ("gemm", [MFMA, *GEMM, GEMM[0], "(3,2):(2,1)"], []),
    ("gemm", [*SCALED_CALL, registers("4:1", "i8"), "1:0"], [], "scaledB"),
    ("mma_atom_call", [*SCALED_CALL, registers("1:1", "i32"), registers("4:1", "i8")], [], "scaledA, scaledB"),
    ("fly_rocdl.wait_async", [], []),
    ("copy_atom_call", [ATOM, memory("1:1"), RUN], []),
    ("mma_atom_call", [MFMA, ACCUMULATOR, RUN, RUN, ACCUMULATOR], []),
    ("copy_atom_call_ssa", [ATOM, memory("4:1"), "vector<4xf16>", "i1"], "vector<4xf16>", "operandSegmentSizes = array<i32: 1, 1, 1, 1>"),
    ("mma_atom_call_ssa", [MFMA, "vector<4xf16>", "i64", "vector<4xf32>"], "vector<4xf32>"),
    ("mma_atom_call_ssa", [MFMA, ACCUMULATOR, RUN, "vector<4xf16>", "vector<4xf32>"], []),
    ("print", ["i32", SWIZZLED], [], 'format = "{} {}"'),
    ("assume", ["i32", "?"], "?{div=8}"),
]  # fmt: skip


def function(op, operands, results, attributes=""):
    """A function that holds the op in generic form, on line 2."""
    from flytest import full, op_name

    types = [full(t) for t in operands]
    results = [full(t) for t in ([results] if isinstance(results, str) else results)]
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    parameters = ", ".join(f"%a{i}: {t}" for i, t in enumerate(types))
    return (
        f"func.func @f({parameters}) {{\n"
        f'  "{op_name(op)}"({names}) <{{{attributes}}}> : ({", ".join(types)}) -> ({", ".join(results)})\n'
        "  return\n}\n"
    ).replace(" <{}>", "")
