"""How long the three compilers take."""

import functools
import itertools
import os
import platform
from collections.abc import Iterator

from measuring import FLY, ROOT, Table, in_turns, milliseconds, ratio, run_command
from peers.compilers import COMPILERS, remote
from peers.problems import CHIPS, JOBS

RUNS = 7
LEAST_LOWERING_SPEED, LEAST_SPEEDS = 10, (2, 3)


def versions() -> Iterator[Table]:
    table = Table([*COMPILERS, "Python"])
    table.add(*(remote(name, "version")() for name in COMPILERS), platform.python_version())
    yield table


def lowering() -> Iterator[Table]:
    table = Table(["FlyDSL's IR of", "Chip", "Fly, ms", "FlyDSL, ms", "Times FlyDSL's speed"])
    for job, chip in itertools.product(JOBS, CHIPS):
        typed_ir = remote("FlyDSL", "typed_ir", job, chip)()
        own, peer = in_turns(
            [remote(name, "lowering_time", typed_ir, chip) for name in COMPILERS[:2]], RUNS
        )
        speed = ratio(peer, own)
        judged = table.judge(f"{speed:.1f}", speed >= LEAST_LOWERING_SPEED)
        table.add(JOBS[job].title, chip, milliseconds(own), milliseconds(peer), judged)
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
            table.judge(f"{ratio(peer, own):.1f}", ratio(peer, own) >= least)
            for peer, least in zip(peers, LEAST_SPEEDS, strict=True)
        ]
        table.add(
            JOBS[job].title, chip, *map(milliseconds, [own, *peers]), *speeds, milliseconds(whole)
        )
    yield table
