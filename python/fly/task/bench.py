"""Where a trial's kernels come from, and how they run."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from fly.device import Device
from fly.errors import Error
from fly.module import Module
from fly.program import Entry, Program
from fly.task.chips import AMD
from fly.task.failures import Skip
from fly.task.memory import Buffer
from fly.tensors import Staging

WARMUPS, RUNS = 10, 100
TIMING_METHOD = f"the mean of {RUNS} runs after {WARMUPS} warm-ups"

_GUARD_BYTES = 4096


class ReachedTheCall(Skip):
    """How a bench ends a case early."""


@functools.lru_cache(maxsize=32)
def compiled(
    device: Device, files: tuple[Path, ...], parameters: tuple[tuple[str, str], ...]
) -> Program:
    """Cases that differ only at run time share a program."""
    program = Program(Module(files, dict(parameters)), device)
    # Either of these generates the code object too.
    if not (program.report if device.target in AMD else ".entry " in program.assembly):
        raise Error(f"{files[0]} has no kernel")
    return program


@dataclass
class Usage:
    """The simulator's counts, in total and for each buffer."""

    total: Counter[str] = field(default_factory=Counter)
    by_buffer: dict[Buffer, Counter[str]] = field(default_factory=dict)

    def add(self, other: "Usage") -> None:
        self.total.update(other.total)
        for buffer, counts in other.by_buffer.items():
            self.by_buffer.setdefault(buffer, Counter()).update(counts)


@dataclass
class Bench:
    device: Device
    source: Path
    entry: str
    folder: Path  # of the task file
    is_optimized: bool = True  # the simulator's IR; counts mean something only then

    # How many random numbers an array gets before they repeat.
    period: ClassVar[float] = math.inf

    @property
    def counts(self) -> bool:
        return self.device.is_simulator and self.is_optimized

    def stage(self, buffers: Sequence[Buffer]) -> Staging:
        return Staging(self.device, [buffer.array for buffer in buffers], guard=_GUARD_BYTES)

    @staticmethod
    def placed(staging: Staging, values: Sequence[object]) -> list[object]:
        return [staging.tensor(v) if isinstance(v, np.ndarray) else v for v in values]

    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        """Calls the entry. `buffers` has what the arrays among `values` are views of."""
        if self.device.is_simulator:
            self.device.set_optimized(self.is_optimized)
        with self.stage(buffers) as staging:
            arguments = self.placed(staging, values)
            if not self.counts:
                entry(*arguments)
                staging.fetch()
                return Usage()
            with self.device.counting() as counts:
                entry(*arguments)
            staging.fetch()
            starts = {buffer: staging.tensor(buffer.bytes).address for buffer in buffers}
        return Usage(counts.total, {b: counts.by_address[start] for b, start in starts.items()})
