# RUN: %python %s %inputs/typed-ir
"""fly.copy and fly.gemm: predicates, the order of calls, and whole GEMMs."""

import itertools
import json
import re
import sys
from pathlib import Path

import numpy as np
from flytest import NO_PROMOTION, Kernel, compile_to, opt, output, pointer, run, run_all, simtest

GEMMS = Path(sys.argv[1])
rng = np.random.default_rng(4)


def predicated(shape, predicates, through_registers, in_buffer=False):
    k = Kernel(pointer("i32"), pointer("i32"), pointer("i1"))
    out, flags = k.view(k.arguments[0], shape), k.registers("i1", predicates)
    source = k.view(k.buffer(k.arguments[1]) if in_buffer else k.arguments[1], shape)
    k.assign(flags, k.view(k.arguments[2], predicates))
    destination = k.registers("i32", shape) if through_registers else out
    k.assign(destination, out)
    atom = k.copy_atom(
        "!fly_rocdl.cdna3.buffer_copy<128>" if in_buffer else "universal_copy<128>", 32
    )
    k.do("copy", atom, source, destination, flags)
    k.assign(out, destination)
    return k


def test_a_false_predicate_moves_nothing_and_reads_nothing():
    cases = [
        ("4:1", "1:1", [0], [0]),
        ("(4,3):(1,4)", "3:1", [1, 1, 0], [1, 1, 0]),
        ("(4,3):(1,4)", "(4,3):(1,4)", [0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1], [0, 1, 0]),
        ("((4,2),2):((1,4),8)", "(2,2):(1,2)", [0, 1, 1, 0], [0, 1, 1, 0]),
        ("((4,2),2):((1,4),8)", "2:1", [1, 0], [1, 1, 0, 0]),
        ("(8,2):(1,8)", "(2,2):(2,1)", [1, 1, 0, 0], [1, 0, 1, 0]),
    ]
    for (shape, predicates, flags, moved), registers in itertools.product(cases, [False, True]):
        mask = np.repeat(moved, 4)
        # The source ends where the last call that runs does.
        source = np.arange(len(np.trim_zeros(mask, "b")) or 1, dtype=np.int32) + 100
        for passes, in_buffer in (None, False), (NO_PROMOTION, True):
            out = np.full(len(mask), 7, np.int32)
            run(
                predicated(shape, predicates, registers, in_buffer),
                out,
                source,
                np.array(flags, np.uint8),
                passes=passes,
            )
            simtest.same(
                out, np.where(mask, 100 + np.arange(len(mask)), 7), f"{shape} under {predicates}"
            )


def test_an_atom_that_overhangs_its_tensor_is_reported():
    ir = compile_to("llvm", predicated("(4,3):(1,4)", "3:1", True))
    arrays = np.zeros(12, np.int32), np.zeros(10, np.int32), np.ones(3, np.uint8)
    simtest.fails("out of bounds", ir, "gfx942", *arrays, block=1)


def fma_gemm(element, attributes="", traversal=None):
    """d = a * b^T + c, with M, N and K of 2, 3 and 2."""
    k = Kernel(*[pointer(element)] * 4)
    layouts = ["(1,2,3):(0,1,2)", "(1,2,2):(0,1,2)", "(1,3,2):(0,1,3)", "(1,2,3):(0,1,2)"]
    atom = k.mma_atom(f"universal_fma<1x1x1, ({element}, {element}) -> {element}>")
    views = [k.view(p, layout) for p, layout in zip(k.arguments, layouts, strict=True)]
    k.do("gemm", atom, *views, *[traversal] * bool(traversal), attributes=attributes)
    return k


def visits(kernel):
    """(m, n, k) of each call, from the offsets of its a and b."""
    text = opt(kernel, "--fly-layout-lowering")
    constants = dict(re.findall(r"(%\d+) = fly.make_int_tuple.*int_tuple<(\d+)>", text))
    moved = {
        p: int(constants[t]) for p, t in re.findall(r"(%\d+) = fly.add_offset\(\S+ (%\d+)", text)
    }
    views = {v: moved.get(p, 0) for v, p in re.findall(r"(%\d+) = fly.make_view\((%\w+)", text)}
    calls = re.findall(r"mma_atom_call\(\S+ \S+ (%\d+), (%\d+)", text)
    return [(views[a] % 2, views[b] % 3, views[a] // 2) for a, b in calls]


def test_traversal_orders():
    extents = {"m": 2, "n": 3, "k": 2}
    for order in map("".join, itertools.permutations("mnk")):
        points = [
            dict(zip(order[::-1], p, strict=True))
            for p in np.ndindex(*[extents[d] for d in order[::-1]])
        ]
        plain = [(p["m"], p["n"], p["k"]) for p in points]
        assert (
            visits(fma_gemm("f32", f"traversalOrder = #fly<gemm_traversal_order {order}>")) == plain
        )
        assert order != "nmk" or visits(fma_gemm("f32")) == plain
        snake = visits(
            fma_gemm("f32", f"traversalOrder = #fly<gemm_traversal_order {order}_serpentine>")
        )
        assert sorted(snake) == sorted(plain) and snake[:2] == plain[:2]
        assert (np.abs(np.diff(snake, axis=0)).sum(axis=1) == 1).all(), f"{order} jumps: {snake}"
    assert visits(fma_gemm("f32", traversal="(2,6):(6,1)"))[:3] == [(0, 0, 0), (0, 0, 1), (1, 0, 0)]


def test_the_first_visit_reads_c_in_any_order_and_type():
    for element, dtype in ("f32", np.float32), ("i32", np.int32):
        d, a, b, c = (
            rng.integers(-9, 9, shape).astype(dtype) for shape in [(3, 2), (2, 2), (2, 3), (3, 2)]
        )
        run(
            fma_gemm(element, "traversalOrder = #fly<gemm_traversal_order kmn_serpentine>"),
            d,
            a,
            b,
            c,
        )
        assert (d == b.T @ a + c).all(), element


def test_each_mfma_gets_its_own_half_of_a_128_bit_load():
    for element in "f16", "bf16":
        k = Kernel(pointer("f32"), pointer(element), pointer(element))
        thread = k.thread()
        halves = [k.registers(element, "(4,1,2):(1,0,4)") for _ in "ab"]
        for source, registers in zip(k.arguments[1:], halves, strict=True):
            atom = k.copy_atom("!fly_rocdl.cdna3.buffer_copy<128>", 16)
            k.do(
                "copy",
                atom,
                k.row(k.buffer(source), 8, thread),
                k.view(k.op("get_iter", registers), "8:1"),
            )
        total = k.registers("f32", "(4,1,1):(1,0,0)")
        k.assign(total, k.row(k.arguments[0], 4, thread))
        k.do(
            "gemm",
            k.mma_atom(f"!fly_rocdl.cdna3.mfma<16x16x16, ({element}, {element}) -> f32>"),
            total,
            *halves,
            total,
        )
        k.assign(k.row(k.arguments[0], 4, thread), total)

        a, b = rng.integers(-4, 5, (2, 4, 16, 8))
        stored = [
            x.astype(np.float16)
            if element == "f16"
            else x.astype(np.float32).view(np.uint16)[..., 1::2].copy()
            for x in (a, b)
        ]
        to_ssa = [
            "--fly-layout-lowering",
            "--canonicalize",
            "--fly-convert-atom-call-to-ssa-form",
            "--fly-promote-regmem-to-vectorssa",
        ]
        for passes in (
            None,
            [
                *to_ssa,
                "--convert-fly-to-rocdl",
                "--canonicalize",
                "--fly-fix-bitcast-width",
                "--canonicalize",
            ],
        ):
            out = np.zeros((4, 16, 4), np.float32)
            run(k, out, *stored, block=64, passes=passes)
            assert (
                out.transpose(0, 2, 1).reshape(16, 16) == np.einsum("gms,gns->mn", a, b)
            ).all(), element


def test_the_sample_gemms_are_exact():
    paths = sorted(GEMMS.glob("*.mlir"))
    assert len(paths) == 5
    for path in paths:
        text = path.read_text()
        depth, tile = (int(re.search(p, text)[1]) for p in (r"a\[m,(\d+)\]", r"m % (\d+)"))
        a, b = (rng.integers(-3, 4, (rows, depth)).astype(np.float16) for rows in (tile, 2 * tile))
        c = np.zeros((tile, 2 * tile), np.float32)
        chip = "gfx1201" if "wmma" in path.name else "gfx942"
        run(text, a, b, c, tile, 2 * tile, chip=chip, grid="1,2", block=4 * simtest.wave_size(chip))
        assert (c == a.astype(np.float64) @ b.astype(np.float64).T).all(), path.name


def test_the_mfma_gemm_is_no_larger_than_flydsls():
    report = output(
        "fly", "report", str(GEMMS / "gemm_f16_mfma16.mlir"), "--target", "gfx950", "--json"
    )
    (kernel,) = json.loads(report)["kernels"]
    assert kernel["spills"] == 0 and kernel["vgprs"] + kernel["agprs"] <= 132, kernel
    assert kernel["instructions"] <= 414, kernel


def test_scales_as_operands():
    """A and B are all 1, and all lanes have the same scales."""
    operation = "cdna4.mfma_scale<16x16x128, (f4E2M1FN, f4E2M1FN) -> f32, opselA = 0, opselB = 2>"
    k = Kernel(pointer("f32"), pointer("i32"), pointer("i32"), pointer("i8"))
    out, ones, words, bytes_ = k.arguments
    tiled = k.op("make_tiled_mma", k.mma_atom("!fly_rocdl." + operation), "(1,1,1):(0,0,0)")
    a, b = k.view(ones, "(4,2,2):(1,0,0)"), k.view(ones, "(4,3,2):(1,0,0)")
    mine = k.op("add_offset", out, k.tuple("?", k.arith("muli", k.thread(), 24)))
    d, first, one = k.view(mine, "(4,2,3):(1,12,4)"), k.view(mine, "4:1"), k.view(ones, "4:1")
    scales = k.view(words, "(1,2,2):(0,2,1)"), k.view(bytes_, "(4,3,2):(1,8,4)")
    k.do("gemm", tiled, d, a, b, d, *scales, attributes="scaledA, scaledB")
    atom = k.op("get_mma_atom", k.set(tiled, "scale_a", k.constant(130)))
    k.do("mma_atom_call", atom, first, one, one, first, k.view(bytes_, "4:1"), attributes="scaledB")

    of_a, of_b = rng.integers(-2, 3, (2, 2)), rng.integers(-2, 3, (3, 2, 4))
    expected = 128 * 2.0**of_a @ 2.0 ** of_b[..., 2].T
    expected[0, 0] += 128 * 8 * 2.0 ** of_b[0, 0, 2]
    result = np.zeros((64, 2, 3, 4), np.float32)
    inputs = np.full(16, 0x22, np.uint8), np.int32(of_a + 127), np.uint8(of_b + 127)
    run(k, result, *inputs, chip="gfx950", block=64)
    assert (result == expected[..., None]).all(), result[0]


run_all(globals())
