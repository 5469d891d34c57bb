"""Times the simulator on an f16 GEMM, with two cores.

Each time is that of a whole `fly run`, from reading the MLIR to the end of the kernel, with all
checks on. By default that runs the kernel twice: as written, and optimised. These are times of the
host, and say nothing about a GPU.
"""

import math
import os
import random
import struct
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measuring import FLY, TYPED_IR, Table, run_command

KERNEL = TYPED_IR / "gemm_f16_mfma16.mlir"
SIZE, DEPTH, TILE, RUNS = 2048, 256, 128, 5
MOST_SECONDS, MOST_EXTRA_MEGABYTES, MOST_GROWTH = 3.0, 200.0, 11.0


@dataclass
class Case:
    m: int
    options: list[str]
    seconds: float = math.inf
    extra_megabytes: float = 0  # peak resident memory beyond the tensors


def npy_header(dtype: str, rows: int, columns: int) -> bytes:
    fields = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({rows}, {columns})}}"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", 118) + fields.ljust(117).encode() + b"\n"


def write_factor(path: Path, rows: int) -> list[list[int]]:
    """Small integers, so that sums are exact. The rows returned repeat down the matrix."""
    distinct = [random.choices(range(-4, 5), k=DEPTH) for _ in range(61)]
    packed = [struct.pack(f"<{DEPTH}e", *row) for row in distinct]
    with path.open("wb") as file:
        file.write(npy_header("<f2", rows, DEPTH))
        file.writelines(packed[row % len(packed)] for row in range(rows))
    return distinct


def check_samples(path: Path, m: int, a: list[list[int]], b: list[list[int]]) -> None:
    with path.open("rb") as file:
        for _ in range(1000):
            row, column = random.randrange(m), random.randrange(SIZE)
            file.seek(4 * ((row - m) * SIZE + column), os.SEEK_END)
            expected = sum(x * y for x, y in zip(a[row % len(a)], b[column % len(b)], strict=True))
            if struct.unpack("<f", file.read(4))[0] != expected:
                sys.exit(f"c[{row},{column}] is wrong")


def run(case: Case, folder: Path, *options: str) -> None:
    """Keeps the best time and the highest memory."""
    command = [str(FLY), "run", str(KERNEL), "--target", "gfx942"]
    command += ["--device", "sim", "--grid", f"{case.m // TILE},{SIZE // TILE}", "--block", "256"]
    command += [*case.options, *options, "--", f"a{case.m}.npy", "b.npy", f"f32[{case.m},{SIZE}]"]
    command += [str(case.m), str(SIZE)]
    finished = run_command(*command, folder=folder)
    tensor_bytes = 2 * (case.m + SIZE) * DEPTH + 4 * case.m * SIZE
    case.seconds = min(case.seconds, finished.seconds)
    case.extra_megabytes = max(case.extra_megabytes, finished.megabytes - tensor_bytes / 1e6)


def run_all(cases: list[Case], folder: Path) -> None:
    b = write_factor(folder / "b.npy", SIZE)
    for case in cases:
        a = write_factor(folder / f"a{case.m}.npy", case.m)
        run(case, folder, "--save", "2=c.npy")
        check_samples(folder / "c.npy", case.m, a, b)
    # In turns, so that other work on the host slows all cases alike.
    for case in cases * RUNS:
        run(case, folder)


def measure() -> Iterator[Table]:
    small, large = Case(SIZE, []), Case(10 * SIZE, [])
    cases = [small, Case(SIZE, ["--stats"]), Case(SIZE, ["--ir", "written"]), large]
    with tempfile.TemporaryDirectory() as folder:
        run_all(cases, Path(folder))

    table = Table(["m x n x k", "Options", "Seconds", "Bound", "MB"])
    for case, most in zip(
        cases, (MOST_SECONDS, None, None, MOST_GROWTH * small.seconds), strict=True
    ):
        table.add(
            f"{case.m} x {SIZE} x {DEPTH}",
            f"`{' '.join(case.options)}`" if case.options else "",
            table.judge(f"{case.seconds:.2f}", not most or case.seconds <= most),
            f"{most:.2f}" if most else "",
            table.judge(
                f"{case.extra_megabytes:.0f}", case.extra_megabytes <= MOST_EXTRA_MEGABYTES
            ),
        )
    yield table
