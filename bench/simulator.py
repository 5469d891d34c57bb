"""Times the simulator on an f16 GEMM, on two cores, and fails if it misses its targets.

Each time is that of a whole `fly run`, from reading the MLIR to the end of the kernel, with all
checks on. By default that runs the kernel twice: as written, and optimised. These are times of the
host, and say nothing about a GPU.
"""

import math
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNEL = ROOT / "test/Inputs/typed-ir/gemm_f16_mfma16.mlir"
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
    command = [str(ROOT / "build/bin/fly"), "run", str(KERNEL), "--target", "gfx942"]
    command += ["--device", "sim", "--grid", f"{case.m // TILE},{SIZE // TILE}", "--block", "256"]
    command += [*case.options, *options, "--", f"a{case.m}.npy", "b.npy", f"f32[{case.m},{SIZE}]"]
    command += [str(case.m), str(SIZE)]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"fly run failed:\n{messages}")
    tensor_bytes = 2 * (case.m + SIZE) * DEPTH + 4 * case.m * SIZE
    case.seconds = min(case.seconds, time.perf_counter() - start)
    case.extra_megabytes = max(case.extra_megabytes, (1024 * usage.ru_maxrss - tensor_bytes) / 1e6)


def measure(cases: list[Case], folder: Path) -> None:
    b = write_factor(folder / "b.npy", SIZE)
    for case in cases:
        a = write_factor(folder / f"a{case.m}.npy", case.m)
        run(case, folder, "--save", "2=c.npy")
        check_samples(folder / "c.npy", case.m, a, b)
    # In turns, so that other work on the host slows all cases alike.
    for case in cases * RUNS:
        run(case, folder)


def main() -> int:
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    print(f"The simulator on {KERNEL.name}, {len(cores)} cores, best of {RUNS} runs", flush=True)
    small, large = Case(SIZE, []), Case(10 * SIZE, [])
    cases = [small, Case(SIZE, ["--stats"]), Case(SIZE, ["--ir", "written"]), large]
    with tempfile.TemporaryDirectory() as folder:
        measure(cases, Path(folder))

    print(f"{'m x n x k':<32}{'time':>10}{'beyond tensors':>16}")
    for case in cases:
        label = " ".join([f"{case.m} x {SIZE} x {DEPTH}", *case.options])
        print(f"{label:<32}{case.seconds:>8.2f} s{case.extra_megabytes:>13.0f} MB")
    memory = max(case.extra_megabytes for case in cases)
    targets = [
        (f"seconds at m = {SIZE}", small.seconds, MOST_SECONDS),
        ("MB beyond the tensors", memory, MOST_EXTRA_MEGABYTES),
        ("times as long for ten times the grid", large.seconds / small.seconds, MOST_GROWTH),
    ]
    for what, value, most in targets:
        print(f"{'met' if value <= most else 'MISSED'}: {value:.2f} {what}, at most {most:g}")
    return int(any(value > most for _, value, most in targets))


if __name__ == "__main__":
    sys.exit(main())
