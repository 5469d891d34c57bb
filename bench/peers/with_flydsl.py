"""FlyDSL, with no GPU and no ROCm."""

import contextlib
import functools
import importlib
import importlib.metadata
import io
import os
import re
import sys
import time
from pathlib import Path
from unittest.mock import MagicMock, patch

import numpy as np

from measuring import LLD, timed
from peers.compilers import Built, scratch
from peers.problems import JOBS, Problem

# All that these kernels need of ROCm is its linker.
(scratch() / "llvm/bin").mkdir(parents=True)
(scratch() / "llvm/bin/ld.lld").symlink_to(LLD)
os.environ.update(ROCM_PATH=str(scratch()), COMPILE_ONLY="1", FLYDSL_RUNTIME_ENABLE_CACHE="0")
# FlyDSL imports PyTorch to know its tensors and streams. These programs pass neither.
sys.modules["torch"] = MagicMock(Tensor=type("Tensor", (), {}))

import flydsl.compiler as flyc  # noqa: E402
import flydsl.expr as fx  # noqa: E402
from flydsl._mlir import ir  # noqa: E402
from flydsl._mlir.passmanager import PassManager  # noqa: E402


def version() -> str:
    return importlib.metadata.version("flydsl")


@functools.cache
def _problem(job: str) -> Problem:
    return JOBS[job].problem(True)


def _compile(job: str, chip: str) -> None:
    problem = _problem(job)
    os.environ.update(ARCH=chip, FLYDSL_GPU_ARCH=chip)
    pointers = [
        flyc.from_c_void_p(
            fx.Int32 if array.itemsize == 4 else fx.BFloat16, array.ctypes.data, assumed_align=16
        )
        for array in problem.arrays.values()
    ]
    # What the grid needs and the kernel does not.
    batch = problem.grid[-1:] if job in ("attention", "rmsnorm") else ()
    launch = importlib.import_module(f"peers.in_flydsl.{job}").program(chip)
    launch(*pointers, *problem.numbers.values(), *batch)


def compile_time(job: str, chip: str) -> float:
    return timed(lambda: _compile(job, chip))


@functools.cache
def _dump(job: str, chip: str) -> Path:
    folder = scratch() / f"flydsl-{job}-{chip}"
    options = {"FLYDSL_DUMP_IR": "1", "FLYDSL_DUMP_DIR": str(folder)}
    with patch.dict(os.environ, options), contextlib.redirect_stdout(io.StringIO()):
        _compile(job, chip)
    return next(folder.iterdir())


def typed_ir(job: str, chip: str) -> Path:
    return _dump(job, chip) / "00_origin.mlir"


def lowering_time(typed_ir: Path, chip: str) -> float:
    """Its passes up to the one that leaves the kernel in the LLVM dialect, where Fly's end too."""
    passes = flyc.get_backend(arch=chip).pipeline_fragments(compile_hints={})
    end = next(i for i, text in enumerate(passes) if "convert-gpu-to-rocdl" in text) + 1
    with ir.Context():
        module = ir.Module.parse(typed_ir.read_text())
        manager = PassManager.parse(f"builtin.module({','.join(passes[:end])})")
        # Fly does not verify between passes either.
        manager.enable_verifier(False)
        start = time.perf_counter()
        manager.run(module.operation)
        return time.perf_counter() - start


def _for_llvm_22(number: re.Match[str]) -> str:
    """FlyDSL's LLVM is later, and spells an f32 by its bits, or in as few digits as will do."""
    bits = number[1]
    single = np.uint32(int(bits, 16)).view(np.float32) if bits else np.float32(number[0])
    return f"0x{np.float64(single).view(np.uint64):016X}"


def build(job: str, chip: str) -> Built:
    (assembly,), (llvm,) = _dump(job, chip).glob("*.s"), _dump(job, chip).glob("*.ll")
    source = scratch() / f"flydsl-{job}-{chip}.ll"
    source.write_text(
        re.sub(r"f0x(\w{8})|[-+]inf\b|-?\d\.\d+e[-+]\d+", _for_llvm_22, llvm.read_text())
    )
    return Built(assembly.read_text(), source)
