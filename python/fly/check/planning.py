"""From the command line's choices to jobs, and from jobs to outcomes."""

import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fly.check.loading import Listing, list_cases
from fly.check.pool import Lost, Pool
from fly.check.progress import Progress
from fly.check.running import Job, Outcome, run_case


@dataclass(frozen=True)
class Selection:
    targets: Sequence[str]
    patterns: Sequence[str] = ()
    is_full: bool = False
    seed: int = 0
    on_gpu: bool = False
    candidate: Path | None = None

    def takes(self, case: Listing) -> bool:
        is_named = not self.patterns or any(
            pattern in case.name or fnmatch.fnmatchcase(case.name, pattern)
            for pattern in self.patterns
        )
        return is_named and (self.is_full or not case.is_full)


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
    def is_done(self) -> bool:
        return all(self.outcomes.values())


def _plan(path: Path, cases: list[Listing] | str | Lost, selection: Selection) -> Plan:
    if not isinstance(cases, list):
        message = f"{path}: error: {cases.reason}" if isinstance(cases, Lost) else cases
        job = Job(path, "", "")
        return Plan(path, [], {job: Outcome(job).fail("task", message)})
    plan = Plan(path, cases)
    for target in selection.targets:
        for case in filter(selection.takes, cases):
            job = Job(
                path, case.name, target, selection.seed, selection.on_gpu, selection.candidate
            )
            reason = case.exclusions.get(target)
            plan.outcomes[job] = Outcome(job, "skipped", message=reason) if reason else None
    return plan


def make_plans(pool: Pool, paths: Sequence[Path], selection: Selection) -> list[Plan]:
    listings = dict(pool.run(list_cases, paths))
    return [_plan(path, listings[path], selection) for path in paths]


def carry_out(pool: Pool, plans: Sequence[Plan]) -> Iterator[Plan]:
    """Yields each plan, in order, once it is done."""
    owners = {job: plan for plan in plans for job, done in plan.outcomes.items() if not done}
    pending = list(plans)
    with Progress(len(owners)) as progress:
        for job, outcome in pool.run(run_case, list(owners)):
            if isinstance(outcome, Lost):
                outcome = Outcome(job).fail("correctness", f"{job.task}: error: {outcome.reason}")
            owners[job].outcomes[job] = outcome
            while pending and pending[0].is_done:
                progress.erase()
                yield pending.pop(0)
            progress.advance(f"{job.task.stem}: {job.case}", outcome.status == "failed")
    yield from pending
