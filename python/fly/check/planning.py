"""From the command line's choices to jobs, and from jobs to outcomes."""

import fnmatch
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fly.check.loading import Listing, list_cases
from fly.check.pool import Lost, Pool
from fly.check.progress import Progress
from fly.check.running import Job, Outcome, run_case
from fly.task.failures import Stage


@dataclass(frozen=True)
class Selection:
    targets: Sequence[str]  # if there are none, each task's own
    patterns: Sequence[str] = ()
    is_full: bool = False
    seed: int = 0
    device: str = "sim"
    candidate: Path | None = None  # a file, or a folder with NAME.mlir for each task
    is_timing: bool = False

    def candidate_for(self, task: Path) -> Path | None:
        if self.candidate and self.candidate.is_dir():
            return self.candidate / f"{task.stem}.mlir"
        return self.candidate

    def takes(self, case: Listing) -> bool:
        is_named = not self.patterns or any(
            pattern in case.name or fnmatch.fnmatchcase(case.name, pattern)
            for pattern in self.patterns
        )
        # What the library's kernel refuses, and in which words, is no part of the contract.
        is_fair = not (self.candidate and case.is_refusal)
        is_due = case.is_timed == self.is_timing and (self.is_full or not case.is_full)
        return is_named and is_fair and is_due


@dataclass
class Plan:
    """One task file's part of a run."""

    path: Path
    cases: list[Listing] = field(default_factory=list)  # all of them, selected or not
    outcomes: dict[Job, Outcome | None] = field(default_factory=dict)  # none until it has run

    @property
    def results(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes.values() if outcome]

    @property
    def waiting(self) -> list[Job]:
        return [job for job, outcome in self.outcomes.items() if not outcome]


def _plan(path: Path, cases: list[Listing] | str | Lost, selection: Selection) -> Plan:
    if not isinstance(cases, list):
        message = f"{path}: error: {cases.reason}" if isinstance(cases, Lost) else cases
        job = Job(path, "", "", candidate=selection.candidate_for(path))
        outcome = Outcome(job, timed_out=isinstance(cases, Lost) and cases.timed_out)
        return Plan(path, [], {job: outcome.fail("task", message)})
    plan, candidate = Plan(path, cases), selection.candidate_for(path)
    for target in selection.targets or cases[0].targets:
        for case in filter(selection.takes, cases):
            job = Job(path, case.name, target, selection.seed, selection.device, candidate)
            reason = case.exclusions.get(target)
            plan.outcomes[job] = Outcome(job, "skipped", message=reason) if reason else None
    return plan


def make_plans(pool: Pool, paths: Sequence[Path], selection: Selection) -> list[Plan]:
    listings = dict(pool.run(list_cases, paths))
    return [_plan(path, listings[path], selection) for path in paths]


def run_jobs(
    pool: Pool, work: Callable[[Job], Outcome], jobs: Sequence[Job], stage: Stage = "correctness"
) -> Iterator[Outcome]:
    """Outcomes as they come. A crash or a time-out is a failure of `stage`."""
    with Progress(len(jobs)) as progress:
        for job, outcome in pool.run(work, jobs):
            if isinstance(outcome, Lost):
                lost, outcome = outcome, Outcome(job, timed_out=outcome.timed_out)
                outcome.fail(stage, f"{job.candidate or job.task}: error: {lost.reason}")
            if job.on_gpu and outcome.status == "failed":
                # After a fault, a GPU's driver refuses all that the process asks of it.
                pool.stop_idle_workers()
            progress.erase()
            yield outcome
            progress.advance(f"{job.task.stem}: {job.case}", outcome.status == "failed")


def carry_out(
    pool: Pool, plans: Sequence[Plan], work: Callable[[Job], Outcome] = run_case
) -> Iterator[Plan]:
    """Yields each plan, in order, once it is done."""
    owners = {job: plan for plan in plans for job in plan.waiting}
    pending = list(plans)
    for outcome in run_jobs(pool, work, list(owners)):
        owners[outcome.job].outcomes[outcome.job] = outcome
        while pending and not pending[0].waiting:
            yield pending.pop(0)
    yield from pending
