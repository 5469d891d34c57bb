"""`fly-check --time`: times the cases of realistic size on a GPU."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fly.check.output import remarks, table
from fly.check.planning import Plan, run_jobs
from fly.check.pool import Pool
from fly.check.running import Job, Outcome, attempt, prepare, run_trial
from fly.program import Entry
from fly.task.bench import RUNS, TIMING_METHOD, WARMUPS, Bench, ReachedTheCall, Usage
from fly.task.cases import Work
from fly.task.failures import Failure
from fly.task.memory import Buffer


@dataclass
class _FirstCallTimer(Bench):
    """Ends the case at its first call: at these sizes a reference in f64 takes minutes."""

    period = 1_000_003  # drawing them all would take most of the command's time

    milliseconds: float | None = None
    argument_bytes: int = 0

    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        scratch = [buffer.array for buffer in buffers if buffer.ignored.any()]
        self.argument_bytes = sum(
            value.nbytes
            for value in values
            if isinstance(value, np.ndarray)
            and not any(np.may_share_memory(value, each) for each in scratch)
        )
        with self.stage(buffers) as staging:
            self.milliseconds = entry.time(
                *self.placed(staging, values), warmups=WARMUPS, runs=RUNS
            )
            staging.fetch()
        raise ReachedTheCall


def _time(job: Job, outcome: Outcome) -> None:
    case, bench = prepare(job)
    timer, declared = _FirstCallTimer(**vars(bench)), case.work or Work()
    with contextlib.suppress(ReachedTheCall):
        run_trial(case, timer, job.seed)
    if not timer.milliseconds:
        raise Failure("task", f"{case.place}: error: the case queues no work that takes time")
    outcome.milliseconds = timer.milliseconds
    outcome.work = Work(declared.flops, declared.traffic or timer.argument_bytes)


def time_first_call(job: Job) -> Outcome:
    return attempt(_time, job)


def run_timed_cases(pool: Pool, plans: Sequence[Plan]) -> None:
    # Nothing else may use the GPU meanwhile, nor hold its memory.
    pool.shrink(1)
    owners = {job: plan for plan in plans for job in plan.waiting}
    for outcome in run_jobs(pool, time_first_call, list(owners)):
        owners[outcome.job].outcomes[outcome.job] = outcome
        pool.stop_idle_workers()


def time_record(outcome: Outcome) -> dict[str, Any]:
    time, work = outcome.milliseconds, outcome.work or Work()
    return {
        "task": str(outcome.job.task),
        "case": outcome.job.case,
        "target": outcome.job.target,
        "device": outcome.job.device,
        "status": outcome.status,
        "message": outcome.message,
        "execution_time_ms": time,
        "gigabytes_per_second": work.traffic / time / 1e6 if time and work.traffic else None,
        "teraflops_per_second": work.flops / time / 1e9 if time and work.flops else None,
    }


def times_text(outcomes: Sequence[Outcome]) -> str:
    formats = {
        "execution_time_ms": ".4f",
        "gigabytes_per_second": ".0f",
        "teraflops_per_second": ".1f",
    }
    rows = [["task", "case", "ms", "GB/s", "TFLOP/s"]]
    for outcome in outcomes:
        record = time_record(outcome)
        cells = [format(record[key], form) if record[key] else "" for key, form in formats.items()]
        if outcome.status != "passed":
            cells[0] = "FAIL" if outcome.status == "failed" else "skip"
        rows.append([outcome.job.task.stem, outcome.job.case, *cells])
    target = max(outcome.job.target for outcome in outcomes)
    method = f"On {target}, {TIMING_METHOD}. The results of these calls are not checked."
    return "\n".join([table(rows), *remarks(outcomes), "", method])
