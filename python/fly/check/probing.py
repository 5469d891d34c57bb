"""Proves that a case can fail: replays its calls with wrong outputs, which it must reject."""

import dataclasses
import functools
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fly.check.loading import load_task
from fly.check.running import Job, Outcome, attempt, prepare, run_trial
from fly.dtypes import Array, is_float, rounded, wide
from fly.program import Entry
from fly.task import Case
from fly.task.bench import Bench, Usage
from fly.task.failures import LIBRARIES, Failure
from fly.task.memory import Buffer

_SYSTEM = (*LIBRARIES, *(f"{top}/" for top in ("/proc", "/sys", "/dev", "/etc", "/usr")))


@dataclass(frozen=True)
class _Write:
    """The bytes of one buffer around one call."""

    call: int
    position: int  # among the call's buffers
    buffer: Buffer
    before: Array
    after: Array


@dataclass
class _Recorder(Bench):
    writes: list[_Write] = field(default_factory=list)
    calls: int = 0

    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        old = [buffer.bytes.copy() for buffer in buffers]
        usage = super().execute(entry, values, buffers)
        for position, (buffer, before) in enumerate(zip(buffers, old, strict=True)):
            if (buffer.bytes != before).any():
                self.writes.append(
                    _Write(self.calls, position, buffer, before, buffer.bytes.copy())
                )
        self.calls += 1
        return usage


@dataclass
class _Replayer(_Recorder):
    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        for write in self.writes:
            if write.call == self.calls:
                buffers[write.position].bytes[:] = write.after
        self.calls += 1
        return Usage()


def _wrong_outputs(write: _Write) -> Iterator[tuple[str, Array]]:
    """Other bytes for the buffer. Only elements that the call wrote, and that count, differ."""
    dtype = write.buffer.array.dtype
    counts = (write.after != write.before) & ~write.buffer.ignored
    written = np.flatnonzero(counts.reshape(-1, dtype.itemsize).any(axis=1))
    right = write.after.view(dtype)[written]
    if not written.size:
        return
    variants = {
        "left unwritten": write.before.view(dtype)[written],
        "all zeros": np.zeros_like(right),
    }
    if is_float(dtype):
        variants["times 1.1"] = rounded(1.1 * wide(right), dtype)
    for place, index in (("first", 0), ("middle", written.size // 2), ("last", -1)):
        spoilt = variants[f"with garbage in its {place} element"] = right.copy()
        if is_float(dtype):
            spoilt[index] = np.nan
        else:
            spoilt.view(np.uint8).reshape(-1, dtype.itemsize)[index] ^= (
                1 if dtype.kind == "b" else 0x55
            )
    for name, variant in variants.items():
        if not np.array_equal(wide(variant), wide(right), equal_nan=True):
            data = write.after.copy()
            data.view(dtype)[written] = variant
            yield name, data


def _passes(case: Case, bench: Bench, seed: int, writes: list[_Write]) -> bool:
    replayer = _Replayer(**vars(bench), writes=writes)
    replayer.is_optimized = False  # spares the stand-ins, which have been tried
    try:
        run_trial(case, replayer, seed)
    except Failure:
        return False
    return True


@functools.cache
def _opened_files() -> set[str]:
    """Every file that this process opens from now on. An audit hook cannot be removed."""
    files: set[str] = set()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            files.add(os.fsdecode(arguments[0]))

    sys.addaudithook(hook)
    return files


@dataclass
class Probe:
    rejected: int = 0
    accepted: list[str] = field(default_factory=list)  # what should have failed, and did not
    outside_files: list[str] = field(default_factory=list)


def _probe(job: Job, probe: Probe) -> None:
    opened = _opened_files()
    opened.clear()
    load_task.cache_clear()
    case, bench = prepare(job)
    recorder = _Recorder(**vars(bench))
    trial = run_trial(case, recorder, job.seed)
    # A library's families are neighbours, and may share files.
    home = job.task.resolve().parent.parent
    probe.outside_files = sorted(
        str(file)
        for file in {*map(Path, opened), *trial.files}
        if file.is_file()
        and not os.path.abspath(file).startswith(_SYSTEM)
        and not file.resolve().is_relative_to(home)
    )

    writes = recorder.writes
    if not _passes(case, bench, job.seed, writes):
        raise Failure("task", f"{case.place}: error: the seed does not fix the case's inputs")
    for last in {write.buffer: write for write in writes}.values():
        for name, data in _wrong_outputs(last):
            spoilt = [dataclasses.replace(w, after=data) if w is last else w for w in writes]
            if _passes(case, bench, job.seed, spoilt):
                probe.accepted.append(
                    f"{case.place}: '{case.name}' passes {last.buffer.name} {name}"
                )
            else:
                probe.rejected += 1


def probe_case(job: Job) -> tuple[Outcome, Probe]:
    probe = Probe()
    return attempt(lambda job, _: _probe(job, probe), job), probe
