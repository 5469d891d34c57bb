"""Runs one case on one target, in a worker process."""

import dataclasses
import functools
import time
import warnings
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fly.check.loading import describe_exception, load_task, source_of
from fly.device import Device
from fly.dtypes import Array, wide
from fly.errors import Remark
from fly.task import Case, Trial
from fly.task.bench import Bench
from fly.task.cases import Work
from fly.task.compare import has_sign
from fly.task.failures import Failure, Refusal, Skip, Stage

# Each is the name of a constructor of Device.
GPUS = ("hip", "cuda")


@dataclass(frozen=True)
class Job:
    task: Path
    case: str
    target: str
    seed: int = 0
    device: str = "sim"  # or one of GPUS
    candidate: Path | None = None  # replaces the task's source

    @property
    def on_gpu(self) -> bool:
        return self.device in GPUS


@dataclass(frozen=True)
class Evidence:
    """What a case that ran to its end shows of its kernel and of itself."""

    shapes: tuple[tuple[int, ...], ...]
    has_signed_types: bool
    has_both_signs: bool
    checks_a_reduction: bool
    streams_in_wide_accesses: bool
    streams_ragged_rows: bool
    missed_gates: dict[str, str]

    @classmethod
    def of(cls, trial: Trial) -> "Evidence":
        buffers = trial.ledger.buffers.values()
        streamed = [array for kernel in trial.kernels for array in kernel.streamed if array.size]
        return cls(
            tuple(buffer.array.shape for buffer in buffers),
            any(has_sign(buffer.array.dtype) for buffer in buffers),
            any(_has_both_signs(buffer.array) for buffer in buffers),
            trial.checks_a_reduction,
            any(kernel.streams_in_wide_accesses for kernel in trial.kernels),
            any(array.ndim and array.shape[-1] * array.itemsize % 16 for array in streamed),
            trial.missed_gates,
        )


def _has_both_signs(array: Array) -> bool:
    sample = wide(array.flat[:4096])
    return bool((sample < 0).any() and (sample > 0).any())


@dataclass(frozen=True)
class Agreement:
    """Of the outputs of a GPU and of the simulator."""

    identical_bytes: int
    compared_bytes: int


@dataclass
class Outcome:
    job: Job
    status: Literal["passed", "failed", "skipped"] = "passed"
    stage: Stage | None = None  # of a failure
    message: str = ""  # why it failed or was skipped
    warnings: list[str] = field(default_factory=list)
    worst: float | None = None  # the largest share of a bound that an error used
    counts: dict[str, int] = field(default_factory=dict)
    kernels: list[dict[str, Any]] = field(default_factory=list)  # their reports
    evidence: Evidence | None = None
    agreement: Agreement | None = None
    milliseconds: float | None = None  # on a GPU, the mean time of the case's calls together
    work: Work | None = None  # that took that time
    timed_out: bool = False
    seconds: float = 0.0  # that the check took, which says nothing of the kernel's speed

    def fail(self, stage: Stage, message: str) -> "Outcome":
        self.status, self.stage, self.message = "failed", stage, message
        return self


@functools.cache
def open_device(kind: str, target: str = "") -> Device:
    device: Device = getattr(Device, kind)() if kind in GPUS else Device.simulator(target)
    return device


def prepare(job: Job) -> tuple[Case, Bench]:
    task = load_task(job.task)
    case = next(case for case in task.cases if case.name == job.case)
    source = job.candidate or source_of(job.task, task)
    return case, Bench(open_device(job.device, job.target), source, task.entry, job.task.parent)


def _run_body(case: Case, trial: Trial) -> None:
    try:
        case.body(trial)
    except Refusal as refusal:
        if not case.refusal:
            raise
        # The last line is only the place in the task.
        if case.refusal not in str(refusal).rpartition("\n")[0]:
            wanted = f"{case.place}: error: the refusal must say '{case.refusal}', but it is:"
            raise Failure(refusal.stage, f"{wanted}\n{refusal}") from None
    except (Failure, Skip):
        raise
    except (Exception, SystemExit) as error:
        stage: Stage = "correctness" if isinstance(error, AssertionError) else "task"
        raise Failure(stage, describe_exception(error)) from None
    else:
        if case.refusal:
            wanted = f"it must be refused with '{case.refusal}', but was accepted"
            raise Failure("correctness", f"{case.place}: error: {wanted}")
        if not trial.checks:
            raise Failure("task", f"{case.place}: error: the case checks no output")


def run_trial(case: Case, bench: Bench, seed: int) -> Trial:
    """Raises a failure unless the results are right. The data is the same on every target."""
    trial = Trial(bench, (seed, zlib.crc32(case.name.encode())), case.public_tasks)
    _run_body(case, trial)
    for buffer in trial.ledger.buffers.values():
        if stray := buffer.stray_writes():
            raise Failure("correctness", f"{case.place}: error: {stray}")
    return trial


def check(job: Job, outcome: Outcome) -> Trial:
    case, bench = prepare(job)
    worst = 0.0
    if bench.device.is_simulator:
        worst = run_trial(case, dataclasses.replace(bench, is_optimized=False), job.seed).worst
    try:
        trial = run_trial(case, bench, job.seed)
    except Failure as failure:
        if failure.stage == "correctness" and bench.device.is_simulator:
            note = f"{case.place}: note: the IR as written passes; this is the optimised IR"
            raise Failure(failure.stage, f"{failure}\n{note}") from None
        raise
    if case.refusal:
        return trial
    outcome.worst = max(worst, trial.worst)
    totals = Counter[str]()
    for kernel in trial.kernels:
        totals.update(kernel.usage.total)
        outcome.kernels += [each for each in kernel.report if each not in outcome.kernels]
    outcome.counts, outcome.evidence = dict(totals), Evidence.of(trial)
    if objections := [text for kernel in trial.kernels for text in kernel.objections()]:
        raise Failure("limits", "\n".join(objections))
    return trial


def attempt(work: Callable[[Job, Outcome], object], job: Job) -> Outcome:
    """Turns however `work` ends into the outcome."""
    outcome, start = Outcome(job), time.monotonic()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            work(job, outcome)
        except Failure as failure:
            outcome.fail(failure.stage, str(failure))
        except Skip as skip:
            outcome.status, outcome.message = "skipped", str(skip)
        except Exception as error:
            outcome.fail("task", describe_exception(error))
    texts = (
        str(each.message)
        if each.category is Remark
        else f"{each.filename}:{each.lineno}: warning: {each.message}"
        for each in caught
    )
    outcome.warnings = list(dict.fromkeys(texts))
    outcome.seconds = round(time.monotonic() - start, 3)
    return outcome


def run_case(job: Job) -> Outcome:
    return attempt(check, job)
