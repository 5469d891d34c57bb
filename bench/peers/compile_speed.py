"""How long the three compilers take."""

import functools
import itertools
import math
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from measuring import FLY, ROOT, TYPED_IR, Table, in_turns, milliseconds, ratio, run_command
from peers.compilers import COMPILERS, remote
from peers.problems import CHIPS, JOBS

RUNS = 15
TYPED_FILES = "gemm_f16_mfma16.mlir", "gemm_unrolled_40.mlir"
LEAST_LOWERING_SPEED, LEAST_SPEEDS = 10, (2, 3)


def versions() -> Iterator[Table]:
    table = Table([*COMPILERS, "Python", "Processor"])
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    found = [remote(name, "version")() for name in COMPILERS]
    table.add(
        *found, platform.python_version(), f"{processor}, {len(os.sched_getaffinity(0))} cores"
    )
    yield table


def speed(table: Table, peer: list[float], own: list[float], least: float) -> str:
    """Rounded down, so that a near miss does not read as the target."""
    times = ratio(peer, own)
    return table.judge(f"{math.floor(10 * times) / 10:.1f}", times >= least)


def lowering() -> Iterator[Table]:
    inputs = [
        (JOBS[job].title, chip, remote("FlyDSL", "typed_ir", job, chip)())
        for job, chip in itertools.product(JOBS, CHIPS)
    ]
    inputs += [(f"`{name}`", CHIPS[0], TYPED_IR / name) for name in TYPED_FILES]
    table = Table(["Typed IR", "Chip", "Fly, ms", "FlyDSL, ms", "Times FlyDSL's speed"])
    for title, chip, path in inputs:
        jobs = [remote(name, "lowering_time", path, chip) for name in COMPILERS[:2]]
        own, peer = in_turns(jobs, RUNS)
        judged = speed(table, peer, own, LEAST_LOWERING_SPEED)
        table.add(title, chip, milliseconds(own), milliseconds(peer), judged)
    yield table


def command_time(*command: object) -> float:
    return run_command(*command).seconds


def source_to_object() -> Iterator[Table]:
    table = Table(
        ["Kernel", "Chip", *(f"{name}, ms" for name in COMPILERS)]
        + [f"Times {name}'s speed" for name in COMPILERS[1:]]
        + ["`fly compile`, ms"]
    )
    for job, chip in itertools.product(JOBS, CHIPS):
        command = FLY, "compile", ROOT / JOBS[job].source, "--target", chip, "-o", os.devnull
        jobs = [remote(name, "compile_time", job, chip) for name in COMPILERS]
        jobs.append(functools.partial(command_time, *command))
        own, *peers, whole = in_turns(jobs, RUNS)
        speeds = [
            speed(table, peer, own, least) for peer, least in zip(peers, LEAST_SPEEDS, strict=True)
        ]
        table.add(
            JOBS[job].title, chip, *map(milliseconds, [own, *peers]), *speeds, milliseconds(whole)
        )
    yield table
