"""How long `fly compile` takes, how much of that is Fly's own passes, and what comes out.

Usage: compile_time.py FLY. Fails if a figure misses its bound.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

INPUTS = Path(__file__).parents[1] / "test" / "Inputs" / "typed-ir"
RUNS = 15


class Run(NamedTuple):
    total: float
    own: float
    megabytes: float


def compile_once(fly: str, name: str) -> Run:
    command = [
        fly,
        "compile",
        str(INPUTS / name),
        "--target",
        "gfx942",
        "--timing",
        "-o",
        os.devnull,
    ]
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert process.stderr
    timing = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    total = time.perf_counter() - start
    passes = re.findall(r"([\d.]+) \( *[\d.]+%\) +\w*Fly\w+", timing)
    assert status == 0 and passes, timing
    return Run(total, sum(map(float, passes)), usage.ru_maxrss / 1024)


def median_runs(fly: str, names: list[str]) -> list[Run]:
    """The files take turns, so that a busy moment slows them alike."""
    rounds = [[compile_once(fly, name) for name in names] for _ in range(RUNS)]
    medians = []
    for name, runs in zip(names, zip(*rounds, strict=True), strict=True):
        run = Run(*map(statistics.median, zip(*runs, strict=True)))
        spread = f"{min(runs).total * 1e3:.0f} to {max(runs).total * 1e3:.0f}"
        print(f"{name}: {run.total * 1e3:.0f} ms ({spread}), Fly's passes {run.own * 1e3:.1f} ms")
        medians.append(run)
    return medians


def main(fly: str) -> int:
    names = ["gemm_f16_mfma16.mlir", "gemm_unrolled_4.mlir", "gemm_unrolled_40.mlir"]
    _, small, large = median_runs(fly, names)
    report = [fly, "report", str(INPUTS / names[0]), "--target", "gfx950", "--json"]
    (kernel,) = json.loads(subprocess.check_output(report))["kernels"]
    figures = [
        ("Fly's passes over the rest, 40 steps", large.own / (large.total - large.own), 1 / 8),
        ("Fly's passes, 40 steps over 4 steps", large.own / small.own, 12),
        ("peak memory in MB, 40 steps", large.megabytes, 300),
        ("VGPRs of the GEMM on gfx950", kernel["vgprs"] + kernel["agprs"], 132),
        ("its instructions", kernel["instructions"], 414),
        ("its spills", kernel["spills"], 0),
    ]
    for what, value, bound in figures:
        print(f"{what:40}{value:8.3g}  {'at most' if value <= bound else 'MISSES'} {bound:g}")
    return any(value > bound for _, value, bound in figures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
