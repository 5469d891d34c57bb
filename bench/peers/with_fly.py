"""Fly, through libFly."""

import subprocess
from pathlib import Path

import fly
from measuring import FLY, ROOT, timed
from peers.compilers import Built
from peers.problems import JOBS


def version() -> str:
    return subprocess.check_output([FLY, "--version"], text=True).strip()


def compile_time(job: str, chip: str) -> float:
    """With a new MLIR context, and with the reading of the source and of its imports."""
    return timed(lambda: fly.Module([ROOT / JOBS[job].source]).emit(chip))


def lowering_time(typed_ir: Path, chip: str) -> float:
    module = fly.Module([typed_ir])
    return timed(lambda: module.emit(chip, "mlir"))


def build(job: str, chip: str) -> Built:
    source = ROOT / JOBS[job].source
    return Built(fly.Module([source]).emit(chip, "asm").decode(), source)
