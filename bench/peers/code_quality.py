"""What the three compilers make of each kernel. Every result is checked in the simulator first."""

import functools
import itertools
import math
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from measuring import FLY, Table
from peers import machine_code
from peers.compilers import COMPILERS, Built, process, remote, scratch
from peers.problems import CHIPS, JOBS, Job, Problem


def simulate(job: Job, problem: Problem, built: Built, chip: str) -> dict[str, int]:
    """Checks the results against NumPy's, and gives the simulator's counts."""
    files = {name: scratch() / f"{name}.npy" for name in problem.arrays}
    for name, array in problem.arrays.items():
        np.save(files[name], array.view(np.uint16) if array.dtype == bfloat16 else array)
    options = [f"--save={list(files).index(name)}={files[name]}" for name in problem.expected]
    numbers = list(problem.numbers.values())
    if built.source.suffix == ".ll":
        grid = ",".join(map(str, problem.grid))
        options += [
            f"--grid={grid}",
            f"--block={job.threads}",
            f"--lds={built.dynamic_lds}",
            "--ir=written",
        ]
    else:
        numbers = [number for number in numbers if isinstance(number, float)]
        options += ["--ir=optimized"]
    command = [FLY, "run", built.source, "--device=sim", "--target", chip, "--stats", *options]
    command += ["--", *files.values(), *numbers, *built.added_arguments]
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(f"{built.source.name} fails in the simulator on {chip}:\n{run.stderr}")
    for name in problem.expected:
        if wrong := problem.wrong_elements(name, np.load(files[name]).view(bfloat16)):
            raise SystemExit(f"{built.source} gives {wrong} wrong elements of {name} on {chip}")
    totals = re.findall(r"^ *(\w+) +(\d+)$", run.stdout, re.MULTILINE)
    return {name: int(count) for name, count in totals}


class Figures(NamedTuple):
    others_per_matrix: float
    occupancy: int
    spills: int
    bank_conflicts: int
    bytes_moved: int
    registers: int
    instructions: int


@functools.lru_cache(1)
def problems(name: str) -> tuple[Problem, Problem]:
    return JOBS[name].problem(True), JOBS[name].problem(False)


def checked_counts(name: str, built: Built, chip: str) -> dict[str, int]:
    """Checks a ragged problem too, and counts for the one in whole tiles."""
    return [simulate(JOBS[name], problem, built, chip) for problem in problems(name)][-1]


def figures(name: str, compiler: str, chip: str) -> Figures:
    job, built = JOBS[name], remote(compiler, "build", name, chip)()
    # This process stays small, since a command's peak memory is at least that of its parent.
    counts = process("NumPy").submit(checked_counts, name, built, chip).result()
    code = machine_code.read(built.assembly, chip, job.threads, built.dynamic_lds)
    return Figures(
        code.others_per_matrix(),
        code.occupancy,
        code.spills,
        counts["bank_conflicts"] + counts["assumed_bank_conflicts"],
        counts["global_bytes_read"] + counts["global_bytes_written"],
        code.registers,
        code.instructions,
    )


class Column(NamedTuple):
    title: str
    show: Callable[[float], str]
    best: Callable[[Iterable[float]], float] | None  # None if there is no target


COLUMNS = (
    Column("Others per MFMA", "{:.3f}".format, min),
    Column("Waves a SIMD", str, max),
    Column("Spills", str, min),
    Column("Bank conflicts", str, min),
    Column("KiB moved", lambda count: f"{count / 1024:.0f}", min),
    Column("Registers", str, None),
    Column("Instructions", str, None),
)


def cell(table: Table, column: Column, values: Sequence[float]) -> str:
    if math.isnan(values[0]):
        return "no loop"
    own = table.judge(column.show(values[0]), not column.best or column.best(values) == values[0])
    return own if len(set(values)) == 1 else " / ".join([own, *map(column.show, values[1:])])


def measure() -> Iterator[Table]:
    table = Table([" / ".join(COMPILERS), "Chip", *(column.title for column in COLUMNS)])
    for name, chip in itertools.product(JOBS, CHIPS):
        found = zip(*(figures(name, each, chip) for each in COMPILERS), strict=True)
        cells = [cell(table, *pair) for pair in zip(COLUMNS, found, strict=True)]
        table.add(JOBS[name].title, chip, *cells)
    yield table
