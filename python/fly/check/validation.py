"""`fly-check --validate`: the ten checks of a task itself."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fly.check.grading import grades_of, time_case
from fly.check.planning import Plan, carry_out, run_jobs
from fly.check.pool import Lost, Pool
from fly.check.probing import Probe, probe_case
from fly.check.progress import Progress
from fly.check.running import Job, Outcome
from fly.task.bench import TIMING_METHOD
from fly.task.failures import Stage

Verdict = Literal["PASS", "WARN", "FAIL", "SKIP"]

_TITLES = (
    "the task is well formed",
    "its source files exist",
    "its entries are defined",
    "it compiles",
    "it is correct",
    "its performance is measured, and within its limits",
    "its checks have substance",
    "it is self-contained",
    "nothing hangs",
    "its results make a record",
)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    detail: str = ""


_NOT_REACHED = Finding("SKIP", "no case got this far")


def _fail_on(problems: Iterable[str], otherwise: Finding) -> Finding:
    distinct = list(dict.fromkeys(problems))
    more = f"\nand {len(distinct) - 3} more" if len(distinct) > 3 else ""
    return Finding("FAIL", "\n".join(distinct[:3]) + more) if distinct else otherwise


def _stages(outcomes: Sequence[Outcome]) -> list[Finding]:
    """The first six checks."""
    order: tuple[Stage, ...] = ("task", "source", "entry", "compile", "correctness", "limits")
    live = [outcome for outcome in outcomes if outcome.status != "skipped"]
    # An entry can be sought only in what has compiled.
    depths = {
        None: 6,
        "task": 0,
        "source": 1,
        "compile": 2,
        "entry": 3,
        "correctness": 4,
        "limits": 5,
    }
    reached = max((depths[outcome.stage] for outcome in live), default=0)
    return [
        _fail_on(
            (outcome.message for outcome in live if outcome.stage == stage),
            Finding("PASS") if depths[stage] <= reached else _NOT_REACHED,
        )
        for stage in order
    ]


def _weaknesses(plan: Plan) -> list[str]:
    shown = [(o, o.evidence) for o in plan.results if o.evidence]
    not_run = {case.name for case in plan.cases if not case.is_refusal and not case.is_timed}
    not_run -= {job.case for job in plan.outcomes}
    found = []
    if len({evidence.shapes for _, evidence in shown}) + len(not_run) < 2:
        found.append("it has only one shape")
    could_have = any(evidence.has_signed_types for _, evidence in shown)
    if could_have and not any(evidence.has_both_signs for _, evidence in shown):
        found.append("no array has both signs")
    multiplies = any(outcome.counts.get("matrix_instructions") for outcome, _ in shown)
    if multiplies and not any(evidence.checks_a_reduction for _, evidence in shown):
        found.append("it multiplies matrices, but no check has `without_last_tile`")
    return found


def _substance(plan: Plan, probes: Sequence[tuple[Outcome, Probe]]) -> Finding:
    if not probes:
        return _NOT_REACHED
    problems = [outcome.message for outcome, _ in probes if outcome.status == "failed"]
    problems += [text for _, probe in probes for text in probe.accepted]
    rejected = sum(probe.rejected for _, probe in probes)
    if not rejected and not problems:
        problems.append("no case checks anything that the kernel writes")
    if weaknesses := _weaknesses(plan):
        return _fail_on(problems, Finding("WARN", "\n".join(weaknesses)))
    return _fail_on(problems, Finding("PASS", f"{rejected} wrong outputs were rejected"))


def _record(plan: Plan) -> Finding:
    """Grades the task's kernel against itself. A pass must have a measurement for each case."""
    problems, measured = [], 0
    for grade in grades_of(plan):
        grade.has_run, grade.baselines = True, {o.job.case: o for o in grade.live}
        record = json.loads(json.dumps(grade.record()))
        refusals = {case.name for case in plan.cases if case.is_refusal}
        for case in record["performance"]["cases"] if record["performance"] else ():
            if case.get("counts") or case.get("execution_time_ms"):
                measured += 1
            elif case["case"] not in refusals:
                problems.append(
                    f"on {grade.target}, '{case['case']}' has neither counts nor a time"
                )
    return _fail_on(problems, Finding("PASS") if measured else _NOT_REACHED)


def _report(plan: Plan, probes: Sequence[tuple[Outcome, Probe]]) -> dict[str, Any]:
    findings = _stages(plan.results)
    if findings[5].verdict == "PASS":
        on_gpu = any(job.on_gpu for job in plan.outcomes)
        findings[5] = Finding(
            "PASS", TIMING_METHOD if on_gpu else "the simulator's counts, not times"
        )
    outside = (f"it reads {file}" for _, probe in probes for file in probe.outside_files)
    everything = [*plan.results, *(outcome for outcome, _ in probes)]
    findings += [
        _substance(plan, probes),
        _fail_on(outside, Finding("PASS") if probes else _NOT_REACHED),
        _fail_on((o.message for o in everything if o.timed_out), Finding("PASS")),
        _record(plan),
    ]
    verdicts = {finding.verdict for finding in findings}
    is_skipped = all(outcome.status == "skipped" for outcome in plan.results)
    return {
        "task": str(plan.path),
        "status": "failed" if "FAIL" in verdicts else "skipped" if is_skipped else "passed",
        "verdict": "FAIL" if "FAIL" in verdicts else "WARN" if "WARN" in verdicts else "PASS",
        "skip_reason": plan.results[0].message if is_skipped else None,
        "checks": [
            {"number": number, "check": title, **vars(finding)}
            for number, (title, finding) in enumerate(zip(_TITLES, findings, strict=True), 1)
        ],
    }


def _probe_all(pool: Pool, jobs: Sequence[Job]) -> dict[Job, tuple[Outcome, Probe]]:
    probes = {}
    with Progress(len(jobs)) as progress:
        for job, result in pool.run(probe_case, jobs):
            if isinstance(result, Lost):
                outcome = Outcome(job, timed_out=result.timed_out)
                result = outcome.fail("task", f"{job.task}: error: {result.reason}"), Probe()
            probes[job] = result
            progress.advance(f"{job.task.stem}: wrong outputs for {job.case}")
    return probes


def validate(pool: Pool, plans: Sequence[Plan]) -> list[dict[str, Any]]:
    plans = [plan for plan in carry_out(pool, plans) if plan.outcomes]
    correct = {o.job: o for plan in plans for o in plan.results if o.evidence}
    # One target is enough for each case.
    jobs = list({(job.task, job.case): job for job in reversed(correct)}.values())[::-1]
    probes = _probe_all(pool, jobs)
    if on_gpu := [job for job in correct if job.on_gpu]:
        pool.shrink(1)
        for timed in run_jobs(pool, time_case, on_gpu):
            outcome = correct[timed.job]
            outcome.milliseconds, outcome.timed_out = timed.milliseconds, timed.timed_out
            if timed.status == "failed":
                outcome.fail("limits", timed.message)
    return [_report(plan, [probes[j] for j in jobs if j.task == plan.path]) for plan in plans]


def report_text(report: dict[str, Any]) -> str:
    skipped = f", but skipped: {report['skip_reason']}" if report["skip_reason"] else ""
    lines = [f"{report['task']}: {report['verdict']}{skipped}"]
    for check in report["checks"]:
        line = f"  {check['number']:2} {check['verdict']} {check['check']}"
        if check["verdict"] in ("WARN", "FAIL"):
            line += "\n" + textwrap.indent(check["detail"], " " * 10)
        elif check["detail"]:
            line += f": {check['detail']}"
        lines.append(line)
    return "\n".join(lines)
