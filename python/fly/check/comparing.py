"""`fly-check --compare`: holds the simulator to a GPU, by running a case on both."""

import dataclasses

import numpy as np

from fly.check.running import Agreement, Job, Outcome, attempt, check, prepare
from fly.task import Trial
from fly.task.failures import Failure


def _agreement(on_gpu: Trial, simulated: Trial) -> Agreement | None:
    """Over the bytes that the case checks. None if the two runs did not check the same ones."""
    ours, theirs = (list(trial.ledger.buffers.values()) for trial in (on_gpu, simulated))
    pairs = list(zip(ours, theirs, strict=False))
    if len(ours) != len(theirs) or not all(np.array_equal(a.checked, b.checked) for a, b in pairs):
        return None
    return Agreement(
        sum(int(((a.bytes == b.bytes) & a.checked).sum()) for a, b in pairs),
        sum(int(a.checked.sum()) for a in ours),
    )


def _compare(job: Job, outcome: Outcome) -> None:
    case, _ = prepare(job)
    on_gpu = check(job, outcome)
    try:
        simulated = check(dataclasses.replace(job, device="sim"), Outcome(job))
    except Failure as failure:
        note = f"{case.place}: note: it passes on the GPU; this is the simulator"
        raise Failure(failure.stage, f"{failure}\n{note}") from None
    if case.refusal:
        return
    outcome.worst = max(on_gpu.worst, simulated.worst)
    outcome.agreement = _agreement(on_gpu, simulated)
    if not outcome.agreement:
        problem = "the case checks other bytes on the GPU than in the simulator"
        raise Failure("task", f"{case.place}: error: {problem}")


def compare_case(job: Job) -> Outcome:
    return attempt(_compare, job)
