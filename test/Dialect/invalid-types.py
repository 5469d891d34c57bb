# RUN: %python %s
"""Malformed types and attributes. A `^` marks where the error must point."""

import re

from flytest import full, run_all, tool

WMMA = (
    "!fly_rocdl.gfx11.wmma<16x16x16, (f16, f16) -> f32, signA = {}, signB = false, clamp = false>"
)
TDM = "!fly_rocdl.gfx1250.tdm<rank = {}, warps = {}, pad = {}, cache = 0, barrier = false, timeout = false>"
SCALED = "!fly_rocdl.gfx1250.wmma_scale<16x16x128, (f8E5M2, f8E5M2) -> f32, opselA = {}, opselB = 0, modC = 0, reuseA = false, reuseB = false, blockSize = {}>"
FMA = "!fly.mma_atom<!fly.universal_fma<1x1x1, (f32, f32) -> f32>>"
COPY = "!fly.copy_atom<!fly.universal_copy<32>, 32>"

CASES = [
    ("int_tuple<(^)>", "a tuple cannot be empty"),
    ("int_tuple<(1,^)>", "expected an integer, '?', '*' or '(', found ')'"),
    ("int_tuple<(1 ^2)>", "expected ')', found '2'"),
    ("int_tuple<^99999999999999999999>", "the integer does not fit in 64 bits"),
    ("int_tuple<?{div=^0}>", "a divisor must be from 1 to 2147483647, not 0"),
    ("int_tuple<?{^i16}>", "expected '}'"),
    ("int_tuple<1E^9999>", "a mode index must be from 0 to 1023"),
    ("int_tuple<1" + "E0" * 33 + ">", "a path may have 32 steps at most"),
    ("int_tuple<" + "(" * 33 + "1" + ")" * 33 + ">", "a tuple may nest 32 deep at most"),
    ("int_tuple<" + "(" * 200 + "1" + ")" * 200 + ">", "composed layout may nest 32 deep at most"),
    ("int_tuple<(" + "1," * 1024 + "1)>", "a tuple may have 1024 leaves at most"),
    ("int_tuple<^\u2212>", "found the byte 0xE2"),
    ("!fly.int_tuple", "expected '<', but the text ends"),
    ("basis<2>", "expected a basis element"),
    ("layout<^(2,3):1>", "differ in structure"),
    ("layout<^(2,3):(1,2,6)>", "the shape (2,3) and the stride (1,2,6) differ in structure"),
    ("layout<^(2,(3,4)):(1,2)>", "differ in structure"),
    ("layout<-4:1>", "-4 cannot be an extent"),
    ("layout<(*,2):(1,1)>", "* cannot be an extent"),
    ("layout<4^>", "expected ':'"),
    ("composed_layout<^4:1>", "4:1 is the body of a !fly.layout, not of a !fly.composed_layout"),
    ("composed_layout<4:1 o 0 o [S<1,2,3>]>", "the outer part of a composed layout must be a layout"),
    ("composed_layout<4:1" + " o 0 o 4:1" * 32 + ">", "a composed layout may have 32 parts at most"),
    ("tile<" + "[" * 40 + "1" + "]" * 40 + ">", "a tile may have 1024 leaves and nest 32 deep"),
    ("swizzle<S<^-1,2,3>>", "a swizzle's mask must be from 0 to 62, not -1"),
    ("swizzle<S<1,2,^-3>>", "a swizzle's shift must be from 0"),
    ("swizzle<S<40,20,40>>", "may add up to 62 bits at most"),
    ("coord_swizzle<CS<40,40,[0],0,[1]>>", "may add up to 62 bits at most"),
    ("ptr<^index, global>", "expected an integer or float type, found 'index'"),
    ("ptr<^vector<2xf32>, global>", "expected an integer or float type, found 'vector'"),
    ("ptr<i^0, global>", "an integer's width must be from 1 to 4096"),
    ("ptr<f32, ^globl>", "expected generic, global, shared, register or an attribute"),
    ("ptr<f32, 3 3>", "the address space '3 3' is not an attribute"),
    ("ptr<f32, global, align<^0>>", "an alignment must be from 1"),
    ("ptr<f32, global, align<6>>", "the alignment of f32 must be a multiple of 4, not 6"),
    ("memref<f32, global, S<1,2,3>^>", "expected 'o' and the rest of a composed layout"),
    ("tensor<f32>", "there is no type !fly.tensor"),
    ("copy_atom<^f32, 3>", "expected a copy operation"),
    ("copy_atom<!fly.universal_copy<64>, 24>", "are no whole number of 24-bit values"),
    ("mma_atom<!fly.universal_copy<64>>", "expected an MMA operation, found !fly.universal_copy<64>"),
    ("mma_atom<" + "!fly.mma_atom<" * 20 + ">" * 21, "Fly's types do not nest this deep"),
    (f"tiled_copy<^{FMA}, <4:1>, <4>>", "expected a copy atom, found !fly.mma_atom"),
    (f"tiled_copy<{COPY}, <4:1>, <4>>", "must be a static layout of (thread, value) that is not empty"),
    (f"tiled_copy<{COPY}, <(4,1):(1,0)>, <[?]>>", "a tile cannot hold run-time values"),
    (f"tiled_mma<{FMA}, <(2,2):(1,2)>>", "must be a static layout of (M, N, K)"),
    (f"tiled_mma<{FMA}, <(2,2,1):(1,1,0)>>", "does not give each atom its own number"),
    (f"tiled_mma<{FMA}, <(2,2,1):(1,2,0)>, <[1|1|1|1]>>", "a permutation has three modes at most"),
    ("universal_atomic<^xor, i32>", "expected add, max, min, and, or, inc or dec"),
    ("universal_fma<2x1x1, (f32, f32) -> f32>", "universal_fma must be 1x1x1, with one type throughout"),
    ("universal_fma<1x1x1, (f16, f16) -> f32>", "with one type throughout"),
    ("!fly_rocdl.cdna3.buffer_copy_lds<^64>", "its forms are <32>, <128>"),
    ("!fly_rocdl.cdna4.lds_read_trans<trans = 8b, 96>", "its forms are <trans = 4b, 64>,"),
    ("!fly_rocdl.cdna3.mfma<8x8x3, (f16, f32) -> f32>", "no size takes these types"),
    ("!fly_rocdl.cdna3.mfma<^16x16x4, (f16, f16) -> f32>", "for these types the sizes are 16x16x16, 32x32x8"),
    ("!fly_rocdl.cdna3.mfma<16x16x32, (f8E4M3FN, f8E4M3FNUZ) -> f32>", "no size takes these types"),
    ("!fly_rocdl.gfx11.wmma<16x16x16, (f16, f16) -> f32^>", "expected the parameter signA"),
    (WMMA.format("true"), "signA, signB and clamp must be false for float inputs"),
    (WMMA.format("^1"), "expected true or false"),
    (SCALED.format("^2", 32), "opselA must be from 0 to 1, not 2"),
    (SCALED.format(0, 24), "blockSize must be 16 or 32"),
    (TDM.format("^6", 1, "0, 0"), "rank must be from 1 to 5"),
    (TDM.format(2, 3, "0, 0"), "warps must be a power of two"),
    (TDM.format(2, 4, "16, 0"), "must both be 0 or both be positive"),
    (TDM.format(2, 4, "24, 4"), "the pad interval must be a power of two"),
    ("#fly<int (1,2)>", "expected a single integer"),
    ("#fly<layout 4:1 ^5>", "expected nothing more"),
    ("#fly<memref f32>", "there is no attribute #fly<memref>"),
    ("#fly.address_space<global>", "expected keyword for where a pointer points"),
]  # fmt: skip


def test_each_is_a_located_error():
    start = "func.func private @f() attributes {a = "
    texts = [start + (text if text[0] == "#" else full(text)) + "}" for text, _ in CASES]
    source = "\n// -----\n".join(text.replace("^", "") for text in texts)
    result = tool("fly-opt", "--split-input-file", text=source)
    errors = re.findall(r"<stdin>:(\d+):(\d+): error: (.*)", result.stderr)
    wrong = []
    for i, (text, (_, message)) in enumerate(zip(texts, CASES, strict=True)):
        found = [(int(column), said) for line, column, said in errors if int(line) == 2 * i + 1]
        if not any(message in said and text.find("^") + 1 in (0, at) for at, said in found):
            wrong.append(f"{text[:150]}: {found}")
    assert result.returncode == 1 and not wrong, "\n".join(wrong)


run_all(globals())
