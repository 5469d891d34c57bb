"""Fly, through libFly."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import fly
from fly.library import DiagnosticCallback, Handle, String, library
from measuring import FLY, ROOT, timed
from peers.compilers import Built
from peers.problems import JOBS

MLIR_FORMAT = 3


def version() -> str:
    return subprocess.check_output([FLY, "--version"], text=True).split(maxsplit=1)[1].strip()


def time_of(files: Sequence[Path], parameters: Mapping[str, int], chip: str) -> float:
    """With a new MLIR context, and with the reading of the sources and of their imports."""
    return timed(lambda: fly.Module(files, parameters).emit(chip))


def compile_time(job: str, chip: str) -> float:
    return time_of([ROOT / JOBS[job].source], {}, chip)


def standard_error_of(work: Callable[[], object]) -> str:
    with tempfile.TemporaryFile("w+") as file:
        usual = os.dup(2)
        os.dup2(file.fileno(), 2)
        work()
        os.dup2(usual, 2)
        os.close(usual)
        file.seek(0)
        return file.read()


def lowering_time(typed_ir: Path, chip: str) -> float:
    """The total of MLIR's timing report, in a context that has loaded its dialects."""
    module, api = fly.Module([typed_ir]), library()
    module.emit(chip, "mlir")
    options = api.flyCompileOptionsCreate(String.of(chip))
    api.flyCompileOptionsSetFormat(options, MLIR_FORMAT)
    api.flyCompileOptionsEnableTiming(Handle(options))
    report = standard_error_of(
        lambda: api.flyCompilationDestroy(
            api.flyCompilationCreate(module.handle, options, DiagnosticCallback(), None)
        )
    )
    api.flyCompileOptionsDestroy(options)
    return float(re.findall(r"Total Execution Time: ([\d.]+)", report)[0])


def build(job: str, chip: str) -> Built:
    source = ROOT / JOBS[job].source
    return Built(fly.Module([source]).emit(chip, "asm").decode(), source)
