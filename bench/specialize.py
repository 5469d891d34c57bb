"""How long fly-specialize takes for each kernel of the library, reading its imports included."""

import functools
import os
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from measuring import FLY, ROOT, Table, in_turns, milliseconds, run_command

RUNS, MOST_SECONDS = 7, 0.05


def seconds(path: Path) -> float:
    chip = "gfx1250" if "gfx1250" in path.parts else "sm_90" if "sm90" in path.name else "gfx950"
    options = [f"--fly-specialize=chip={chip}", "--verify-each=false", "--mlir-timing"]
    run = run_command(
        FLY.with_name("fly-opt"), path, *options, "--mlir-disable-threading", "-o", os.devnull
    )
    return float(re.findall(r"([\d.]+) \( *[\d.]+%\) +FlySpecialize", run.messages)[0])


def measure() -> Iterator[Table]:
    paths = [
        path for path in (ROOT / "kernels").rglob("*.mlir") if "\nfly.entry" in path.read_text()
    ]
    times = in_turns([functools.partial(seconds, path) for path in paths], RUNS)
    ranked = sorted(zip(times, paths, strict=True), key=lambda each: statistics.median(each[0]))
    table = Table(["Specializing", "Kernel", "ms"])
    for title, (runs, path) in (
        (f"The median of {len(paths)}", ranked[len(paths) // 2]),
        ("The slowest", ranked[-1]),
    ):
        table.add(
            title,
            f"`{path.name}`",
            table.judge(milliseconds(runs), statistics.median(runs) <= MOST_SECONDS),
        )
    yield table
