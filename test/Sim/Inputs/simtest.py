"""What the simulator's Python tests share: running LLVM IR on NumPy arrays through sim-run."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

CHIPS = ["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]
NVIDIA = "sm_90"
rng = np.random.default_rng(1)


def wave_size(chip):
    return 64 if chip.startswith("gfx9") else 32


def launch(ir, chip, *arguments, **options):
    """Runs a kernel. Arrays become buffers and are updated in place; scalars go as bytes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.ll").write_text(ir)
        words = [f"{name}={value}" for name, value in options.items()]
        for i, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                Path(folder, str(i)).write_bytes(argument.tobytes())
                words.append(f"file:{i}")
            elif isinstance(argument, np.generic):
                words.append("hex:" + argument.tobytes().hex())
            else:
                words.append(str(argument))
        result = subprocess.run(
            ["sim-run", "test.ll", chip, *words], cwd=folder, capture_output=True, text=True
        )
        assert result.returncode in (0, 1), result.stderr
        for i, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                data = np.frombuffer(Path(folder, str(i)).read_bytes(), argument.dtype)
                argument[...] = data.reshape(argument.shape)
    return result


def run(ir, chip, *arguments, warning=None, **options):
    """A launch that must succeed, with no message but the warning. Returns what it printed."""
    result = launch(ir, chip, *arguments, **options)
    assert result.returncode == 0, result.stderr
    assert warning in result.stderr if warning else not result.stderr, result.stderr
    return result.stdout


def fails(message, ir, chip, *arguments, **options):
    result = launch(ir, chip, *arguments, **options)
    assert result.returncode == 1 and message in result.stderr, f"{message}\n{result.stderr}"


def counts(ir, chip, *arguments, **options):
    totals = run(ir, chip, *arguments, stats=1, **options).split("\n\n")[0]
    return {name: int(count) for name, count in map(str.split, totals.splitlines())}


def kernel(body, parameters="", before="", chip="gfx942", attributes=""):
    """A kernel in which %lane is the thread's number in its workgroup."""
    nvidia = chip == NVIDIA
    return f"""{before}
define {"ptx" if nvidia else "amdgpu"}_kernel void @test({parameters}) {attributes} {{
  %lane = call i32 @llvm.{"nvvm.read.ptx.sreg.tid" if nvidia else "amdgcn.workitem.id"}.x()
{body}
  ret void
}}
"""


def ptx_kernel(body, parameters="", before="", attributes=""):
    return kernel(body, parameters, before, NVIDIA, attributes)


def per_lane(chip, inputs, outputs, body="", before="", **options):
    """Runs `body` with one thread for each row of the inputs.

    `inputs` maps a name to its LLVM type and an array. `outputs` lists a type, a size in bytes and
    an instruction for each result. Returns an array of bytes, with a row a thread, for each.
    """
    arrays = [np.ascontiguousarray(array) for _, array in inputs.values()]
    threads = len(arrays[0]) if arrays else wave_size(chip)
    block = min(threads, 256)
    assert threads % block == 0
    total = sum(size for _, size, _ in outputs)
    group = "nvvm.read.ptx.sreg.ctaid" if chip == NVIDIA else "amdgcn.workgroup.id"
    lines = [
        f"%group = call i32 @llvm.{group}.x()",
        f"%first = mul i32 %group, {block}",
        "%row = add i32 %first, %lane",
    ]
    for (name, (type_, _)), array in zip(inputs.items(), arrays, strict=True):
        size = array.nbytes // threads
        lines.append(f"%at.{name} = getelementptr [{size} x i8], ptr %in.{name}, i32 %row")
        lines.append(f"%{name} = load {type_}, ptr %at.{name}, align 1")
    lines.append(body)
    offsets = np.cumsum([0] + [size for _, size, _ in outputs])
    for i, (type_, _, instruction) in enumerate(outputs):
        lines.append(f"%r{i} = {instruction}")
        lines.append(f"%to{i} = getelementptr [{total} x i8], ptr %out, i32 %row, i32 {offsets[i]}")
        lines.append(f"store {type_} %r{i}, ptr %to{i}, align 1")
    parameters = ", ".join(["ptr %out"] + [f"ptr %in.{name}" for name in inputs])
    out = np.zeros((threads, total), np.uint8)
    ir = kernel("\n".join(lines), parameters, before, chip)
    run(ir, chip, out, *arrays, grid=threads // block, block=block, **options)
    return [part.copy() for part in np.split(out, offsets[1:-1], axis=1)]


def pack(codes, bits):
    """The last axis as bytes, with `bits` bits for each code, lowest first."""
    spread = (np.asarray(codes, np.uint64)[..., None] >> np.arange(bits, dtype=np.uint64)) & 1
    flat = spread.reshape(*spread.shape[:-2], -1).astype(np.uint8)
    return np.packbits(flat, axis=-1, bitorder="little")


def unpack(data, bits):
    flat = np.unpackbits(data, axis=-1, bitorder="little")
    spread = flat.reshape(*flat.shape[:-1], -1, bits).astype(np.int64)
    return (spread << np.arange(bits)).sum(axis=-1)


def same(actual, expected, what):
    """Equal in value, where all NaNs are equal and the two zeros are not."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    actual = actual.reshape(expected.shape)
    if expected.dtype.kind in "iubO":
        wrong = actual != expected
    else:
        a, b = actual.astype(np.float64), expected.astype(np.float64)
        wrong = ~(np.isnan(a) & np.isnan(b)) & ((a != b) | (np.signbit(a) != np.signbit(b)))
    where = np.argwhere(wrong)[:4].tolist()
    assert expected.size and not where, (
        f"{what}: at {where} got {actual[wrong][:4]}, expected {expected[wrong][:4]}"
    )
