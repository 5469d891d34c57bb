"""Times the simulator on an f16 GEMM, on two cores, and fails if it misses its targets.

Each time is that of a whole `fly run`, from reading the MLIR to the end of the kernel, with all
checks on. By default that runs the kernel twice: as written, and optimised. These are times of the
host, and say nothing about a GPU.
"""

import os
import random
import statistics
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
class Measurement:
    seconds: float
    extra_megabytes: float  # peak resident memory beyond the tensors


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


def run_once(command: list[str], folder: Path, tensor_bytes: int) -> Measurement:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"fly run failed:\n{messages}")
    return Measurement(time.perf_counter() - start, (1024 * usage.ru_maxrss - tensor_bytes) / 1e6)


def measure(m: int, *options: str) -> Measurement:
    """The median time and the highest memory of several runs, after one that is checked."""
    command = [str(ROOT / "build/bin/fly"), "run", str(KERNEL), "--target", "gfx942", *options]
    command += ["--device", "sim", "--grid", f"{m // TILE},{SIZE // TILE},1", "--block", "256,1,1"]
    arguments = ["--", "a.npy", "b.npy", "c.npy", str(m), str(SIZE)]
    tensor_bytes = 2 * (m + SIZE) * DEPTH + 4 * m * SIZE
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        a, b = write_factor(folder / "a.npy", m), write_factor(folder / "b.npy", SIZE)
        with (folder / "c.npy").open("wb") as file:
            file.truncate(file.write(npy_header("<f4", m, SIZE)) + 4 * m * SIZE)
        run_once([*command, "--save", "2=out.npy", *arguments], folder, tensor_bytes)
        check_samples(folder / "out.npy", m, a, b)
        runs = [run_once(command + arguments, folder, tensor_bytes) for _ in range(RUNS)]
    result = Measurement(
        statistics.median(run.seconds for run in runs), max(run.extra_megabytes for run in runs)
    )
    label = " ".join([f"{m} x {SIZE} x {DEPTH}", *options])
    print(f"{label:<32}{result.seconds:>8.2f} s{result.extra_megabytes:>12.0f} MB", flush=True)
    return result


def main() -> int:
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    print(f"The simulator on {KERNEL.name}, {len(cores)} cores, median of {RUNS} runs")
    print(f"{'m x n x k':<32}{'time':>10}{'beyond tensors':>15}")
    small, large = measure(SIZE), measure(10 * SIZE)
    others = [measure(SIZE, *options) for options in (["--stats"], ["--ir", "written"])]
    memory = max(result.extra_megabytes for result in (small, large, *others))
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
