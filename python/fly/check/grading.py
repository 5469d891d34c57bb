"""`fly-check --kernel`: grades a candidate in three stages, and gives it a record and a score."""

import contextlib
import dataclasses
import statistics
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fly.check.output import table
from fly.check.planning import Plan, run_jobs
from fly.check.pool import Pool
from fly.check.running import Job, Outcome, attempt, prepare, run_case, run_trial
from fly.program import Entry
from fly.task.bench import RUNS, TIMING_METHOD, WARMUPS, Bench, ReachedTheCall, Usage
from fly.task.failures import Stage
from fly.task.memory import Buffer
from fly.task.trial import SKELETON

COMPILE_STAGES: tuple[Stage, ...] = ("source", "compile", "entry")

_SHOWN_COUNTS = {
    "instructions": "IR instructions",
    "matrix_instructions": "matrix",
    "global_bytes_read": "bytes read",
    "global_bytes_written": "bytes written",
    "bank_conflicts": "bank conflicts",
}


class _CompilingBench(Bench):
    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        raise ReachedTheCall


@dataclass
class _TimingBench(Bench):
    milliseconds: float = 0.0

    def execute(self, entry: Entry, values: Sequence[object], buffers: Sequence[Buffer]) -> Usage:
        # The timed calls work on copies that are dropped, as they may update them in place.
        with self.stage(buffers) as staging:
            arguments = self.placed(staging, values)
            self.milliseconds += entry.time(*arguments, warmups=WARMUPS, runs=RUNS)
        return super().execute(entry, values, buffers)


def _compile(job: Job, _: Outcome) -> None:
    case, bench = prepare(job)
    with contextlib.suppress(ReachedTheCall):
        run_trial(case, _CompilingBench(**vars(bench)), job.seed)


def _time(job: Job, outcome: Outcome) -> None:
    case, bench = prepare(job)
    timing = _TimingBench(**vars(bench))
    run_trial(case, timing, job.seed)
    outcome.milliseconds = timing.milliseconds


def compile_case(job: Job) -> Outcome:
    """Runs a case up to its first call."""
    return attempt(_compile, job)


def time_case(job: Job) -> Outcome:
    return attempt(_time, job)


def _problem(outcome: Outcome) -> str:
    return f"{outcome.job.case}: {outcome.message}" if outcome.job.case else outcome.message


@dataclass
class Grade:
    """One task on one target."""

    task: Path
    target: str
    outcomes: dict[Job, Outcome]  # of the candidate, in the last stage that each case reached
    baselines: dict[str, Outcome] = field(default_factory=dict)  # of the task's own kernel
    has_run: bool = False  # whether it got past the first stage

    @property
    def live(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes.values() if outcome.status != "skipped"]

    @property
    def compile_error(self) -> str | None:
        # Only a kernel that is a skeleton throughout is skipped.
        if self.live and (
            unwritten := [o for o in self.outcomes.values() if o.message == SKELETON]
        ):
            return _problem(unwritten[0])
        failed = (o for o in self.live if o.status == "failed")
        return next(
            (_problem(o) for o in failed if not self.has_run or o.stage in COMPILE_STAGES), None
        )

    @property
    def correctness_error(self) -> str | None:
        failed = (o for o in self.live if o.status == "failed" and o.stage != "limits")
        return None if self.compile_error else next(map(_problem, failed), None)

    @property
    def status(self) -> str:
        if not self.live:
            return "skipped"
        return "failed" if self.compile_error or self.correctness_error else "passed"

    def _times(self) -> tuple[float | None, float | None, float | None]:
        """The baseline's mean, the candidate's, and the mean speed-up; none off a GPU."""
        if self.status != "passed" or not self.live[0].job.on_gpu:
            return None, None, None
        pairs = [(self.baselines[o.job.case].milliseconds, o.milliseconds) for o in self.live]
        timed = [(old, new) for old, new in pairs if old and new]
        if len(timed) < len(pairs):
            return None, None, 0.0
        old_mean, new_mean = map(statistics.fmean, zip(*timed, strict=True))
        return old_mean, new_mean, statistics.fmean(old / new for old, new in timed)

    def _case_record(self, outcome: Outcome) -> dict[str, Any]:
        baseline = self.baselines[outcome.job.case]
        record: dict[str, Any] = {"case": outcome.job.case}
        if outcome.job.on_gpu:
            record["execution_time_ms"] = outcome.milliseconds
            record["base_execution_time_ms"] = baseline.milliseconds
        else:
            record |= {"counts": outcome.counts, "base_counts": baseline.counts or None}
        is_measured = baseline.counts or baseline.milliseconds
        record["base_error"] = None if is_measured else baseline.message
        record["broken_limits"] = outcome.message.splitlines()
        return record | {"kernels": outcome.kernels}

    def record(self) -> dict[str, Any]:
        status, job = self.status, next(iter(self.outcomes))
        old, new, speedup = self._times()
        score = (
            120 + 100 * (speedup or 0) if status == "passed" else 0 if self.compile_error else 20
        )
        performance = {
            "measure": TIMING_METHOD
            if job.on_gpu
            else "the simulator's counts, which are not times",
            "cases": [self._case_record(outcome) for outcome in self.live if status == "passed"],
        }
        is_skipped = status == "skipped"
        return {
            "task": str(self.task),
            "kernel": job.candidate and str(job.candidate),
            "target": self.target,
            "device": job.device,
            "status": status,
            "skip_reason": self.outcomes[job].message if is_skipped else None,
            "pass_compilation": not is_skipped and not self.compile_error,
            "compilation_error": self.compile_error,
            "pass_correctness": status == "passed",
            "correctness_error": self.correctness_error,
            "base_execution_time_ms": old,
            "execution_time_ms": new,
            "speedup": speedup,
            "score": None if is_skipped else score,
            "performance": performance if status == "passed" else None,
        }


def grades_of(plan: Plan) -> list[Grade]:
    grades: dict[str, Grade] = {}
    for job, outcome in plan.outcomes.items():
        grade = grades.setdefault(job.target, Grade(plan.path, job.target, {}))
        grade.outcomes[job] = outcome or Outcome(job)
    return list(grades.values())


def grade(pool: Pool, plans: Sequence[Plan]) -> list[Grade]:
    grades = [each for plan in plans for each in grades_of(plan)]

    def still_passing() -> dict[Job, Grade]:
        return {o.job: each for each in grades if each.status == "passed" for o in each.live}

    def run_stage(work: Callable[[Job], Outcome], stage: Stage) -> None:
        owners = still_passing()
        for outcome in run_jobs(pool, work, list(owners), stage):
            owners[outcome.job].outcomes[outcome.job] = outcome

    run_stage(compile_case, "compile")
    for each in grades:
        each.has_run = each.status == "passed"
    run_stage(run_case, "correctness")

    owners = still_passing()
    own = {dataclasses.replace(job, candidate=None): each for job, each in owners.items()}
    on_gpu = any(job.on_gpu for job in owners)
    if on_gpu:
        # Nothing else may use the GPU meanwhile.
        pool.shrink(1)
        for timed in run_jobs(pool, time_case, list(owners)):
            outcome = owners[timed.job].outcomes[timed.job]
            outcome.milliseconds = timed.milliseconds
            if timed.status == "failed":
                outcome.fail("correctness", timed.message)
    for baseline in run_jobs(pool, time_case if on_gpu else run_case, list(own)):
        own[baseline.job].baselines[baseline.job.case] = baseline
    return grades


def _performance_text(record: dict[str, Any]) -> list[str]:
    def cell(new: object, old: object) -> str:
        return " / ".join(
            "none" if x is None else f"{x:.6g}" if isinstance(x, float) else str(x)
            for x in (new, old)
        )

    cases = record["performance"]["cases"]
    if record["device"] != "sim":
        rows = [["", "ms"]]
        rows += [
            [c["case"], cell(c["execution_time_ms"], c["base_execution_time_ms"])] for c in cases
        ]
    else:
        rows = [["", *_SHOWN_COUNTS.values()]]
        for case in cases:
            new, old = case["counts"], case["base_counts"] or {}
            rows.append([case["case"], *(cell(new.get(n), old.get(n)) for n in _SHOWN_COUNTS)])
    notes = [
        f"the task's kernel gives nothing: {c['base_error']}" for c in cases if c["base_error"]
    ]
    notes += [
        line.replace(": error: ", ": warning: ") for c in cases for line in c["broken_limits"]
    ]
    heading = f"performance  {record['performance']['measure']}; the candidate / the task's kernel"
    return [
        heading,
        *(textwrap.indent(text, "  ") for text in (table(rows), *dict.fromkeys(notes))),
    ]


def record_text(record: dict[str, Any]) -> str:
    title = f"{record['task']}{record['target'] and ' on '}{record['target']}"
    if record["status"] == "skipped":
        return f"{title}: skipped: {record['skip_reason']}"
    lines = []
    for stage, key in (("compile", "compilation_error"), ("correctness", "correctness_error")):
        lines.append(f"{stage:12} {'FAIL' if record[key] else 'ok'}")
        if record[key]:
            lines.append(textwrap.indent(record[key], "  "))
            break
    else:
        lines += _performance_text(record)
    speedup = "" if record["speedup"] is None else f", speed-up {record['speedup']:.3g}"
    body = textwrap.indent("\n".join(lines), "  ")
    return f"{title}: score {record['score']:.4g}{speedup}\n{body}"
