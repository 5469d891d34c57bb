"""Each compiler lives in a process of its own, as each brings an LLVM of its own.

The process imports the compiler's `with_` module. Those have `version()`, `compile_time(job, chip)`
and `build(job, chip)`, and keep their files in `scratch()`.
"""

import atexit
import functools
import importlib
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

COMPILERS = ("Fly", "FlyDSL", "Triton")


@dataclass
class Built:
    assembly: str
    # What the simulator runs: Fly's source, or a peer's optimised LLVM IR.
    source: Path
    dynamic_lds: int = 0
    added_arguments: tuple[str, ...] = ()


def scratch() -> Path:
    """A folder for this run, which all its processes share."""
    if "BENCH_SCRATCH" not in os.environ:
        os.environ["BENCH_SCRATCH"] = tempfile.mkdtemp(prefix="fly-bench-")
        atexit.register(shutil.rmtree, os.environ["BENCH_SCRATCH"])
    return Path(os.environ["BENCH_SCRATCH"])


@functools.cache
def process(name: str) -> ProcessPoolExecutor:
    scratch()
    return ProcessPoolExecutor(1, get_context("spawn"))


def _call(compiler: str, function: str, *arguments: object) -> Any:
    return getattr(importlib.import_module(f"peers.with_{compiler.lower()}"), function)(*arguments)


def remote(compiler: str, function: str, *arguments: object) -> Callable[[], Any]:
    """A call of that function in the compiler's process."""
    return lambda: process(compiler).submit(_call, compiler, function, *arguments).result()
