# RUN: %python %s
"""Every copy instruction: its lanes, its machine code, its chips, and the data it moves."""

import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "Inputs"))
import ml_dtypes
import numpy as np
from atoms import all_atoms, bits, check_instructions, check_refusals
from flytest import Kernel, compile_to, pointer, refused, run, run_all, simtest

ATOMS = [atom for atom in all_atoms() if "->" not in atom.type]
rng = np.random.default_rng(3)


def numbers(atom):
    return [int(n) for n in re.findall(r"\d+", atom.type.split("<", 1)[1])]


def source_of(atom, lane, slot):
    """The lane whose read a transposing load delivers to this slot, and the element of that read."""
    granule, i = numbers(atom)[0], lane % 16
    if atom.family == "cdna4.lds_read_trans":
        per_read = numbers(atom)[1] // granule
        return lane - i + (16 * slot + i) // per_read, i % per_read
    if atom.family == "gfx1250.lds_load_trans" and granule == 8:
        return lane - i + 4 * (i // 8) + 8 * (slot // 4) + slot % 4, lane % 8
    return 8 * (lane // 8) + slot, lane % 8


def test_lanes():
    for atom in ATOMS:
        source, destination = atom.layouts
        assert (source.ravel() == np.arange(source.size)).all(), atom.type
        lane, slot = np.indices(source.shape)
        expected = source[source_of(atom, lane, slot)] if "trans" in atom.family else source
        assert (destination == expected).all(), atom.type


def wait_for_everything(k, chip):
    k.emit("rocdl.s.wait.tensorcnt 0" if chip == "gfx1250" else "rocdl.s.waitcnt 0")
    k.emit("gpu.barrier")


def transposing_kernel(atom, name):
    granule, width = numbers(atom)
    element, count = {4: "i4", 6: "f6E2M3FN"}.get(granule, f"i{granule}"), width // granule
    k = Kernel(pointer(element), pointer(element), name=name)
    thread, source = k.thread(), k.arguments[1]
    # Rows are 16 bytes apart, since 96-bit reads must be aligned too.
    rows = f"({count},64):(1,{64 if granule == 6 else count})"
    mine = k.op("slice", k.view(source, rows), k.tuple("(*,?)", thread))
    if "lds" in atom.family:
        staged = k.op("slice", k.view(k.shared(element, 4096), rows), k.tuple("(*,?)", thread))
        k.assign(staged, mine)
        k.emit("gpu.barrier")
        mine = staged
    k.do("copy", k.copy_atom(atom.type, granule), mine, k.row(k.arguments[0], count, thread))
    return k


def into_lds_kernel(atom, name):
    count = numbers(atom)[0] // 32
    k = Kernel(pointer("i32"), pointer("i32"), name=name)
    thread, lds = k.thread(), k.shared("i32", 1024)
    source = k.buffer(k.arguments[1]) if "buffer" in atom.family else k.arguments[1]
    k.do(
        "copy", k.copy_atom(atom.type, 32), k.row(source, count, thread), k.view(lds, f"{count}:1")
    )
    wait_for_everything(k, "gfx950")
    landed = k.view(lds, f"({count},64):(1,{1 if count == 1 else 4})")
    k.assign(k.row(k.arguments[0], count, thread), k.op("slice", landed, k.tuple("(*,?)", thread)))
    return k


def atomic_parts(atom):
    kind, lanes, element = re.search(r"<(\w+), (?:vector<(\d)x)?(\w+)", atom.type).groups()
    return kind, int(lanes or 1), element


def atomic_kernel(atom, name):
    _, lanes, element = atomic_parts(atom)
    k = Kernel(pointer(element), pointer(element), name=name)
    target = k.buffer(k.arguments[0]) if "buffer" in atom.family else k.arguments[0]
    mine = k.row(k.arguments[1], lanes, k.thread())
    k.do("copy", k.copy_atom(atom.type, bits(element)), mine, k.view(target, f"{lanes}:1"))
    return k


def moving_kernel(atom, name):
    k = Kernel(pointer("i32"), pointer("i32"), name=name)
    copy = k.copy_atom(atom.type, 32)
    if "tdm" in atom.family:
        views = (
            k.view(k.arguments[1], "128:1"),
            k.view(k.shared("i32", 512), "128:1"),
            k.view(k.arguments[0], "128:1"),
        )
    else:
        thread = k.thread()
        ends = [
            k.row(k.buffer(p) if "buffer" in atom.family else p, 4, thread) for p in k.arguments
        ]
        views = ends[1], k.registers("i32", "4:1"), ends[0]
    for source, destination in views[:2], views[1:]:
        k.do("copy", copy, source, destination)
        if "tdm" in atom.family:
            wait_for_everything(k, "gfx1250")
    return k


def kernel_for(atom, name="test"):
    builders = {"trans": transposing_kernel, "lds": into_lds_kernel, "atomic": atomic_kernel}
    return builders.get(atom.family.rsplit("_", 1)[-1], moving_kernel)(atom, name)


def mnemonic(atom, chip):
    gfx9 = chip.startswith("gfx9")
    if "trans" in atom.family:
        granule, width = numbers(atom)
        if "global" in atom.family:
            return rf"global_load_tr\d*_b{width}"
        return f"ds_read_b{width}_tr_b{granule}" if gfx9 else f"ds_load_tr{granule}_b{width}"
    if atom.family.endswith("lds"):
        size = {32: "dword", 96: "dwordx3", 128: "dwordx4"}[numbers(atom)[0]]
        return (
            f"buffer_load_{size} .* lds" if "buffer" in atom.family else f"global_load_lds_{size} "
        )
    if "atomic" in atom.family:
        kind, lanes, element = atomic_parts(atom)
        space = "buffer" if "buffer" in atom.family else "global"
        if space == "global":
            return "global_atomic_(add_f32|cmpswap)"
        if "f" in element:
            return f"buffer_atomic_{'pk_' * (lanes > 1)}{kind}(_num)?_{element}"
        sign = "u" if kind == "add" or element == "ui32" else "s"
        old = kind if kind == "add" else sign + kind
        return (
            f"buffer_atomic_{old} " if gfx9 else f"buffer_atomic_{kind}_{sign.replace('s', 'i')}32"
        )
    if "tdm" in atom.family:
        return "tensor_load_to_lds"
    return (
        f"{'buffer' if 'buffer' in atom.family else 'global'}_load_{'dwordx4' if gfx9 else 'b128'}"
    )


CASES = [
    (a, kernel_for(a, f"k{i}"), lambda chip, a=a: mnemonic(a, chip)) for i, a in enumerate(ATOMS)
]


def test_instructions():
    check_instructions(CASES)


def test_other_chips_refuse():
    check_refusals(CASES)


def check_transposition(atom, chip):
    granule, width = numbers(atom)
    lanes, count = simtest.wave_size(chip), width // granule
    codes = rng.integers(0, 2**granule, (lanes, 64 if granule == 6 else count))
    out = np.zeros(lanes * width // 8, np.uint8)
    ir = compile_to("llvm", kernel_for(atom), chip)
    result = simtest.launch(ir, chip, out, simtest.pack(codes.ravel(), granule), block=lanes)
    assert result.returncode == 0, result.stderr
    simtest.same(
        simtest.unpack(out, granule), codes[source_of(atom, *np.indices((lanes, count)))], atom.type
    )


def check_atomic(atom, chip):
    kind, lanes, element = atomic_parts(atom)
    types = {
        "f32": np.float32,
        "f16": np.float16,
        "bf16": ml_dtypes.bfloat16,
        "ui32": np.uint32,
        "i32": np.int32,
    }
    values = rng.integers(-5, 6, (33, lanes)).astype(types[element])
    total = values[32].copy()
    run(kernel_for(atom), total, values, chip=chip, block=32)
    simtest.same(
        total, {"add": np.sum, "max": np.max, "min": np.min}[kind](values, axis=0), atom.type
    )


def test_data():
    for atom in ATOMS:
        chip = atom.chips[-1]
        if "trans" in atom.family:
            check_transposition(atom, chip)
        elif "atomic" in atom.family:
            check_atomic(atom, chip)
        else:
            lanes = simtest.wave_size(chip)
            data = rng.integers(1, 1 << 30, lanes * (numbers(atom)[0] // 32 or 4), dtype=np.int32)
            out = np.zeros_like(data)
            run(kernel_for(atom), out, data, chip=chip, block=lanes)
            simtest.same(out, data, atom.type)


def test_every_universal_atomic():
    values = np.array([5, -3, 7, 6], np.int32)
    expected = {"add": 19, "max": 7, "min": -3, "and": 4, "or": -1}
    cases = [(f"{kind}, i32", result) for kind, result in expected.items()]
    for parameters, result in [
        *cases,
        ("max, ui32", -3),
        ("min, ui32", 4),
        ('add, i32, "agent"', 19),
    ]:
        total = np.array([4], np.int32)
        run(
            atomic_kernel(ATOMS[0]._replace(type=f"!fly.universal_atomic<{parameters}>"), "test"),
            total,
            values,
            block=4,
        )
        assert total[0] == result, parameters
    for kind, result in ("inc", 2), ("dec", 0):
        total = np.array([4], np.int32)
        run(
            atomic_kernel(ATOMS[0]._replace(type=f"!fly.universal_atomic<{kind}, i32>"), "test"),
            total,
            np.full(4, 5, np.int32),
            block=4,
        )
        assert total[0] == result, kind


def test_atomics_that_do_not_exist():
    for type_, message in [
        ("!fly.universal_atomic<and, f32>", "there is no atomic instruction for"),
        ("!fly.universal_atomic<add, vector<2xi16>>", "there is no atomic instruction for"),
        ('!fly.universal_atomic<add, f32, "world">', '"world" is no scope'),
        ("!fly_rocdl.cdna3.buffer_atomic<inc, i32>", "universal_atomic on a global pointer works"),
    ]:
        refused(message, atomic_kernel(ATOMS[0]._replace(type=type_), "test"))


run_all(globals())
