"""What the benchmarks share: clocks, runs in turns, and tables in Markdown."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

ROOT = Path(__file__).resolve().parents[1]
FLY = ROOT / "build/bin/fly"
TYPED_IR = ROOT / "test/Inputs/typed-ir"
LLD = Path("/usr/lib/llvm-22/bin/ld.lld")

T = TypeVar("T")


def clock() -> float:
    """Wall time; or with BENCH_CPU_TIME, that of the CPUs, which other work disturbs less."""
    if not os.environ.get("BENCH_CPU_TIME"):
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    messages: str


def run_command(*command: object, folder: Path | None = None) -> Finished:
    """Its time, its peak resident memory and its standard error. It must succeed."""
    words, start = [str(word) for word in command], clock()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(words, cwd=folder, stdout=quiet, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{messages}")
    return Finished(clock() - start, 1024 * usage.ru_maxrss / 1e6, messages)


def in_turns(jobs: Sequence[Callable[[], T]], runs: int) -> list[list[T]]:
    """Each job's results after a warm-up. They take turns, so a busy moment slows them alike."""
    rounds = [[job() for job in jobs] for _ in range(1 + runs)]
    return [list(results) for results in zip(*rounds[1:], strict=True)]


def milliseconds(seconds: Sequence[float]) -> str:
    """The median, and in brackets the least and the greatest."""
    middle = statistics.median(seconds)
    digits = int(middle < 0.02)
    return "{} ({}-{})".format(
        *(f"{1e3 * s:.{digits}f}" for s in (middle, min(seconds), max(seconds)))
    )


def ratio(numerators: Iterable[float], denominators: Iterable[float]) -> float:
    return statistics.median(numerators) / statistics.median(denominators)


@dataclass
class Table:
    """The header tells which table of docs/performance.md this one replaces."""

    header: Sequence[str]
    rows: list[Sequence[object]] = field(default_factory=list)
    misses: int = 0

    def add(self, *cells: object) -> None:
        self.rows.append(cells)

    def judge(self, text: object, is_met: bool) -> str:
        """A cell that is held to a target."""
        self.misses += not is_met
        return str(text) if is_met else f"**{text}**"

    def __str__(self) -> str:
        lines = [f"| {' | '.join(map(str, cells))} |" for cells in (self.header, *self.rows)]
        return "\n".join([lines[0], "|---" * len(self.header) + "|", *lines[1:]]) + "\n"
