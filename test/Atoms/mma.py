# RUN: %python %s %inputs/mma-lanes
"""Every matrix instruction: its lanes, its machine code, its chips, and the product it computes."""

import csv
import re
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

sys.path.append(str(Path(__file__).parent / "Inputs"))
from atoms import all_atoms, bits, check_instructions, check_refusals
from flytest import CHIPS, Kernel, compile_to, module, pointer, run, run_all, simtest

TABLES = Path(sys.argv[1])
ATOMS = [atom for atom in all_atoms() if "->" in atom.type]
rng = np.random.default_rng(2)


def signature(atom):
    m, n, k, *types = re.search(r"(\d+)x(\d+)x(\d+), \((\w+), (\w+)\) -> (\w+)", atom.type).groups()
    return int(m), int(n), int(k), *types


def short(type_):
    return "bf8" if "E5M2" in type_ else "fp8" if "E4M3" in type_ else type_


def mnemonic(atom):
    m, n, k, a, b, c = signature(atom)
    unit = "wmma" if "wmma" in atom.family else "mfma"
    if "scale" in atom.family:
        return f"v_{unit}_scale_f32_{m}x{n}x{k}_{'f8f6f4' if m == n else 'f4'}"
    if unit == "wmma" and a[0] == "i":
        k, a = (64, "i8") if atom.family == "gfx1250.wmma" else (k, a)
        return f"v_wmma_i32_{m}x{n}x{k}_iu{bits(a)}"
    return f"v_{unit}_{c}_{m}x{n}x{k}_{short(a)}" + (f"_{short(b)}" if a.startswith("f8") else "")


def table_for(atom):
    """(row or column, k) of A and B and (row, column) of D, by [lane, slot], from AMD's tables."""
    chip = {"cdna3.mfma": "gfx942", "gfx11.wmma": "gfx1100", "gfx120x.wmma": "gfx1201"}.get(
        atom.family
    )
    path = TABLES / f"{chip}.{mnemonic(atom).replace('bf8', 'fp8')}.csv"
    if not path.exists():
        return None
    places = {"A": {}, "B": {}, "D": {}}
    for operand, *numbers in list(csv.reader(path.read_text().splitlines()))[1:]:
        lane, slot, row, column = map(int, numbers)
        places[operand][lane, slot] = (column, row) if operand == "B" else (row, column)
    return [
        np.array([p[key] for key in sorted(p)]).T.reshape(2, max(p)[0] + 1, -1)
        for p in places.values()
    ]


def formulas_for(atom):
    """The same from the formulas for gfx950 and gfx1250, which those tables do not cover."""
    m, n, k, a, b, _ = signature(atom)
    lanes = 32 if "wmma" in atom.family else 64
    places = []
    for rows, type_ in (m, a), (n, b):
        lane, s = np.indices((lanes, rows * k // lanes))
        g, slots = lane // n, n * k // lanes
        if "scale" in atom.family:
            run_ = 16 if bits(type_) == 8 else 32
        else:
            run_ = slots if lanes == 64 or type_ == "f32" else 8 if bits(type_) != 8 else 16
        places.append(
            (
                lane % n + n * (s // slots),
                (s % slots) // run_ * run_ * (lanes // n) + run_ * g + s % run_,
            )
        )
    lane, s = np.indices((lanes, m * n // lanes))
    g = lane // n
    row = 8 * (s // 4) + 4 * g + s % 4 if lanes == 64 else 16 * (s // 8) + 8 * g + s % 8
    return [*places, (row, lane % n)]


def test_lanes():
    tabulated = 0
    for atom in (atom for atom in ATOMS if atom.chips):
        m, n, *_ = signature(atom)
        expected = table_for(atom)
        tabulated += expected is not None
        assert expected or (
            "gfx942" not in atom.chips and not atom.family.startswith(("gfx11", "gfx120"))
        )
        a, b, d = expected or formulas_for(atom)
        own_a, own_b, own_d = atom.layouts
        assert (own_a % m == a[0]).all() and (own_b % n == b[0]).all(), atom.type
        assert (own_d == d[0] + m * d[1]).all(), atom.type
        # Without scales k is only a label, which A and B must share.
        labels = {
            *zip((own_a // m).flat, a[1].flat, strict=True),
            *zip((own_b // n).flat, b[1].flat, strict=True),
        }
        assert len(labels) == signature(atom)[2] == len({own for own, _ in labels}), atom.type
        assert "scale" not in atom.family or all(own == true for own, true in labels), atom.type
    assert tabulated >= 30


def product_kernel(atom, name="test", type_=None, scales=True):
    """d += a * b^T, row-major, with a scale word for each lane if the atom has scales."""
    m, n, k, a, b, c = signature(atom)
    scale_type = "i64" if "blockSize = 16" in (type_ or "") else "i32"
    kernel = Kernel(*map(pointer, [c, a, b, scale_type, scale_type]), name=name)
    thread = kernel.tuple("?", kernel.thread())
    instruction = kernel.mma_atom(type_ or atom.type)
    if "scale" in atom.family and scales:
        for field, words in zip(["scale_a", "scale_b"], kernel.arguments[3:], strict=True):
            word = kernel.op("memref.load", kernel.view(words, "64:1"), thread)
            instruction = kernel.set(instruction, field, word)
    mma = kernel.op("make_tiled_mma", instruction, "(1,1,1):(0,0,0)")
    parts, fragments = [], []
    for operand, base, (rows, columns) in zip(
        "cab", kernel.arguments, [(m, n), (m, k), (n, k)], strict=False
    ):
        whole = kernel.view(base, f"({rows},{columns}):({columns},1)")
        parts.append(kernel.partition(operand, mma, whole, thread))
        fragments.append(
            kernel.op(
                "mma.make_fragment",
                mma,
                whole,
                attributes=f"operand_id = #fly<mma_operand {operand}>",
            )
        )
        kernel.assign(fragments[-1], parts[-1])
    kernel.do("gemm", mma, *fragments, fragments[0])
    kernel.assign(parts[0], fragments[0])
    return kernel


CASES = [
    (atom, product_kernel(atom, f"k{i}"), lambda _, atom=atom: mnemonic(atom) + r"\b")
    for i, atom in enumerate(ATOMS)
]


def test_instructions():
    check_instructions(CASES)


def test_other_chips_refuse():
    # The chips are a property of the row, so one type of each row will do.
    check_refusals(
        {
            (
                c[0].family,
                *signature(c[0])[:3],
                bits(signature(c[0])[3]) < 16 or signature(c[0])[3],
                signature(c[0])[5],
                *c[0].chips,
            ): c
            for c in CASES
        }.values()
    )


def dtype(type_):
    names = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "i32": "int32"}
    name = names.get(type_) or f"float{type_[1]}_{type_[2:].lower()}"
    return np.dtype(getattr(ml_dtypes, name, name))


def operand(type_, shape, signed=True):
    """Small integers, whose products add up exactly in any order, and their bytes."""
    values = rng.integers(-2, 3, shape) if signed else rng.integers(0, 2 ** bits(type_), shape)
    if type_ in ("i4", "i8"):
        return values, simtest.pack(values.ravel() % 2 ** bits(type_), bits(type_))
    stored = values.astype(dtype(type_))
    return values, simtest.pack(stored.view(np.uint8).ravel(), bits(type_)) if bits(
        type_
    ) < 8 else stored


def scale_words(atom, rows, k, block, select):
    """A different exponent for each block of each row, and the word that each lane passes."""
    exponents = rng.integers(-2, 3, (rows, k // block))
    words = rng.integers(0, 255, (64, 128 // block), dtype=np.uint8)
    if atom.family == "cdna4.mfma_scale":
        words[:, select] = 127 + exponents.T.ravel()
    else:
        words[16 * select : 16 * select + rows] = 127 + exponents
    return np.repeat(2.0**exponents, block, axis=1), words


def check_product(atom, execute, block=32, select=(0, 0), signed=(True, True), scales=True):
    m, n, k, a_type, b_type, c_type = signature(atom)
    (a, a_bytes), (b, b_bytes) = (
        operand(a_type, (m, k), signed[0]),
        operand(b_type, (n, k), signed[1]),
    )
    c, d = operand(c_type, (m, n))
    words = [np.zeros(64, np.int64)] * 2
    if "scale" in atom.family and scales:
        (a_scales, words[0]), (b_scales, words[1]) = (
            scale_words(atom, rows, k, block, s) for rows, s in zip((m, n), select, strict=True)
        )
        a, b = a * a_scales, b * b_scales
    execute(d, a_bytes, b_bytes, *words, block=len(atom.layouts[0]))
    simtest.same(d.astype(np.float64) + 0, (c + a @ b.T).astype(np.float64) + 0, atom.type)


def with_signs(type_, a=True, b=True):
    return type_.replace(
        "signA = false", f"signA = {a}".replace("T", "t").replace("F", "f")
    ).replace("signB = false", f"signB = {b}".replace("T", "t").replace("F", "f"))


def test_products():
    for chip in CHIPS:
        atoms = [atom for atom in ATOMS if chip in atom.chips]
        types = [with_signs(a.type) if signature(a)[5] == "i32" else a.type for a in atoms]
        kernels = [product_kernel(atom, f"k{i}", types[i]) for i, atom in enumerate(atoms)]
        ir = compile_to("llvm", module(*kernels), chip)
        for atom, kernel in zip(atoms, kernels, strict=True):
            check_product(
                atom,
                lambda *a, name=kernel.name, ir=ir, chip=chip, **o: simtest.run(
                    ir, chip, *a, kernel=name, **o
                ),
            )


def check_variant(pattern, change, **how):
    atom = next(atom for atom in ATOMS if re.search(pattern, atom.type))
    kernel = product_kernel(atom, type_=change(atom.type), scales=how.get("scales", True))
    check_product(atom, lambda *a, **o: run(kernel, *a, chip=atom.chips[0], **o), **how)


def test_each_integer_input_has_its_own_sign():
    for pattern in "gfx11.*i8", "gfx120x.*i4", "gfx1250.*i4", "gfx1250.*i8":
        for signed in (True, False), (False, True):
            check_variant(pattern, lambda t, signed=signed: with_signs(t, *signed), signed=signed)


def test_scale_selectors_and_blocks_of_16():
    def selecting(a, b):
        return lambda t: t.replace("opselA = 0", f"opselA = {a}").replace(
            "opselB = 0", f"opselB = {b}"
        )

    check_variant("mfma_scale.*f8E5M2, f4", selecting(3, 1), select=(3, 1))
    check_variant("wmma_scale.*f6E2M3FN, f8", selecting(0, 1), select=(0, 1))
    check_variant("wmma_scale.*f8E5M2, f4", lambda t: t.replace("= 32", "= 16"), block=16)


def test_scales_that_are_never_set_are_1():
    for family in "mfma_scale", "wmma_scale":
        check_variant(family, str, scales=False)
    atom = next(atom for atom in ATOMS if "mfma_scale" in atom.type)
    assert "\tv_mfma_f32_16x16x128_f8f6f4" in compile_to(
        "asm", product_kernel(atom, scales=False), "gfx950"
    )


def test_two_constant_zero_scales_mean_no_scale_and_warn():
    for family in "mfma_scale", "wmma_scale":
        atom = next(atom for atom in ATOMS if family in atom.type)
        text = re.sub(
            r'= "fly.memref.load".*', "= arith.constant 0 : i32", str(product_kernel(atom))
        )
        options = {"chip": atom.chips[0], "warning": "scales of 0 are taken as no scale"}
        check_product(
            atom,
            lambda *a, text=text, options=options, **o: run(text, *a, **options, **o),
            scales=False,
        )


run_all(globals())
