"""How a compile grows with the kernel, how much of it is Fly's own passes, and what comes out."""

import functools
import json
import os
import re
import statistics
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from measuring import (
    FLY,
    ROOT,
    TYPED_IR,
    Finished,
    Table,
    in_turns,
    milliseconds,
    ratio,
    run_command,
)
from peers.compilers import remote

RUNS, MOST_GROWTH = 7, 12
UNROLLED = ROOT / "kernels/gemm/tuned_gemm.mlir", ROOT / "bench/unrolled_steps.mlir"
Source = tuple[Sequence[Path], Mapping[str, int]]
# Each with 4 steps of K and with 40, and no loop.
PAIRS: dict[str, list[Source]] = {
    "`gemm_unrolled_*.mlir`": [([TYPED_IR / f"gemm_unrolled_{n}.mlir"], {}) for n in (4, 40)],
    "`tuned_gemm.mlir`": [(UNROLLED, {"K": 64 * n}) for n in (4, 40)],
}


def compile_once(source: Source, *options: str) -> Finished:
    files, parameters = source
    definitions = [f"-D{name}={value}" for name, value in parameters.items()]
    return run_command(
        FLY, "compile", *files, *definitions, "--target=gfx942", *options, "-o", os.devnull
    )


def growth() -> Iterator[Table]:
    table = Table(
        [
            "Unrolled GEMM",
            "4 steps, ms",
            "40 steps, ms",
            "Times as long",
            "Peak MB",
            "Times as much",
        ]
    )
    for title, pair in PAIRS.items():
        small, large = in_turns([remote("Fly", "time_of", *each, "gfx942") for each in pair], RUNS)
        less, more = (compile_once(each).megabytes for each in pair)
        longer = table.judge(f"{ratio(large, small):.1f}", ratio(large, small) <= MOST_GROWTH)
        larger = table.judge(f"{more / less:.1f}", more / less <= MOST_GROWTH)
        table.add(
            title,
            milliseconds(small),
            milliseconds(large),
            longer,
            f"{less:.0f}, {more:.0f}",
            larger,
        )
    yield table


def own_seconds(run: Finished) -> float:
    passes = re.findall(r"([\d.]+) \( *[\d.]+%\) +\w*Fly\w+", run.messages)
    assert passes, run.messages
    return sum(map(float, passes))


def typed_ir() -> Iterator[Table]:
    names = "gemm_f16_mfma16.mlir", "gemm_unrolled_4.mlir", "gemm_unrolled_40.mlir"
    jobs = [functools.partial(compile_once, ([TYPED_IR / name], {}), "--timing") for name in names]
    runs = in_turns(jobs, RUNS)
    whole, own = (
        [[run.seconds for run in each] for each in runs],
        [list(map(own_seconds, each)) for each in runs],
    )
    table = Table(["File", "Whole command, ms", "Fly's passes, ms"])
    for name, *times in zip(names, whole, own, strict=True):
        table.add(f"`{name}`", *map(milliseconds, times))
    yield table

    report = [FLY, "report", TYPED_IR / names[0], "--target=gfx950", "--json"]
    (kernel,) = json.loads(subprocess.check_output(list(map(str, report))))["kernels"]
    rest = [total - part for total, part in zip(whole[2], own[2], strict=True)]
    table = Table(["Typed GEMM", "Measured", "Bound"])
    for what, value, bound in (
        ("40 steps: Fly's passes over the rest of the command", ratio(own[2], rest), 1 / 8),
        ("40 steps: Fly's passes over their time for 4", ratio(own[2], own[1]), MOST_GROWTH),
        ("40 steps: peak MB", statistics.median(run.megabytes for run in runs[2]), 300),
        ("With a loop, for gfx950: VGPRs and AGPRs", kernel["vgprs"] + kernel["agprs"], 132),
        ("Its instructions", kernel["instructions"], 414),
        ("Its spills", kernel["spills"], 0),
    ):
        table.add(what, table.judge(f"{value:.3g}", value <= bound), bound)
    yield table
