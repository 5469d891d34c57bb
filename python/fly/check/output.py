"""Outcomes as a table for people, and as JSON."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

from fly.check.planning import Plan
from fly.check.running import Outcome

STATUSES = ("passed", "failed", "skipped")


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def totals(statuses: Iterable[str]) -> dict[str, int]:
    counts = Counter(statuses)
    return {status: counts[status] for status in STATUSES}


def last_line(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES)


def _cell(outcome: Outcome) -> str:
    if outcome.status != "passed":
        return "FAIL" if outcome.status == "failed" else "skip"
    if outcome.worst is None:
        return "ok refused"
    text = f"ok {outcome.worst:.2f}" if outcome.worst else "ok exact"
    if both := outcome.agreement:
        return f"{text:8}  {both.identical_bytes} of {both.compared_bytes} bytes identical"
    return text


def agreement_text(outcomes: Iterable[Outcome]) -> str:
    found = [o.agreement for o in outcomes if o.agreement]
    identical, compared = (sum(each) for each in zip((0, 0), *map(astuple, found), strict=True))
    return (
        f"In the {len(found)} cases that pass on the GPU and in the simulator, "
        f"{identical} of {compared} bytes of output are identical"
    )


def remarks(outcomes: Sequence[Outcome]) -> list[str]:
    """Says each thing once, with all the targets that it holds for."""
    failures, skips = defaultdict[tuple[str, str], list[str]](list), defaultdict[str, set[str]](set)
    for outcome in outcomes:
        if outcome.status == "failed":
            failures[outcome.job.case, outcome.message].append(outcome.job.target)
        elif outcome.status == "skipped":
            skips[outcome.message].add(outcome.job.target)
    lines = [f"skip on {', '.join(sorted(on))}: {reason}" for reason, on in skips.items()]
    lines += dict.fromkeys(text for outcome in outcomes for text in outcome.warnings)
    for (case, message), on in failures.items():
        heading = f"FAIL {case} on {', '.join(on)}" if case else "FAIL the task does not load"
        lines += [heading, textwrap.indent(message, "  ")]
    return lines


def task_text(plan: Plan) -> str:
    """A row for each case and a column for each target, then the reasons."""
    rows = defaultdict[str, list[str]](list)
    for outcome in plan.results:
        rows[outcome.job.case].append(_cell(outcome))
    targets = list(dict.fromkeys(job.target for job in plan.outcomes))
    grid = [[str(plan.path), *targets], *([f"  {case}", *cells] for case, cells in rows.items())]
    return "\n".join([table(grid) if plan.cases else str(plan.path), *remarks(plan.results), ""])


def case_record(outcome: Outcome) -> dict[str, Any]:
    return {
        "task": str(outcome.job.task),
        "case": outcome.job.case,
        "target": outcome.job.target,
        "device": outcome.job.device,
        "seed": outcome.job.seed,
        "status": outcome.status,
        "stage": outcome.stage,
        "message": outcome.message,
        "warnings": outcome.warnings,
        "share_of_bound": outcome.worst,
        "counts": outcome.counts,
        "kernels": outcome.kernels,
        "check_seconds": outcome.seconds,
    } | (vars(outcome.agreement) if outcome.agreement else {})
