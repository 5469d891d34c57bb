"""Fly, through libFly."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import fly
from measuring import FLY, ROOT, timed
from peers.compilers import Built
from peers.problems import JOBS


def version() -> str:
    return subprocess.check_output([FLY, "--version"], text=True).split(maxsplit=1)[1].strip()


def time_of(files: Sequence[Path], parameters: Mapping[str, int], chip: str) -> float:
    """With a new MLIR context, and with the reading of the sources and of their imports."""
    return timed(lambda: fly.Module(files, parameters).emit(chip))


def compile_time(job: str, chip: str) -> float:
    return time_of([ROOT / JOBS[job].source], {}, chip)


def lowering_time(typed_ir: Path, chip: str) -> float:
    command = [str(ROOT / "build/test/bin/time-lowering"), chip]
    return float(subprocess.check_output(command, input=typed_ir.read_bytes()))


def build(job: str, chip: str) -> Built:
    source = ROOT / JOBS[job].source
    return Built(fly.Module([source]).emit(chip, "asm").decode(), source)
