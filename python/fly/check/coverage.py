"""`fly-check --coverage`: which public tasks have a case that passes, with a kernel that counts."""

from collections.abc import Sequence
from typing import Any

from fly.check.output import table
from fly.check.planning import Plan
from fly.check.running import Evidence, Outcome
from fly.module import targets
from fly.task.public import PUBLIC_TASKS


def _evidence(outcomes: Sequence[Outcome]) -> list[Evidence]:
    return [o.evidence for o in outcomes if o.status == "passed" and o.evidence]


def _obstacle(
    name: str, own: Sequence[Outcome], neighbours: Sequence[Outcome], unchecked: Sequence[str]
) -> str:
    """`own` are the cases that name the task, and `neighbours` all those of their files."""
    task = PUBLIC_TASKS[name]
    if failed := [outcome.job for outcome in own if outcome.status == "failed"]:
        return f"'{failed[0].case}' fails on {failed[0].target}"
    if not _evidence(own):
        return "none of its cases ran"
    for outcome in own:
        if outcome.evidence and (output := outcome.evidence.missed_gates.get(name)):
            where = f"in '{outcome.job.case}' on {outcome.job.target}"
            return f"{where}, {output} misses the public gate: {task.gate.text}"
    ran_on = dict.fromkeys(outcome.job.target for outcome in own if outcome.evidence)
    if missing := [target for target in task.targets if target not in (*ran_on, *unchecked)]:
        return f"none of its cases ran on {missing[0]}"
    for target in ran_on:
        here = [outcome for outcome in own if outcome.job.target == target]
        if task.multiplies_matrices and not any(o.counts.get("matrix_instructions") for o in here):
            return f"it runs no matrix instruction on {target}"
        if task.is_bound_by_memory and not any(e.streams_in_wide_accesses for e in _evidence(here)):
            return f"on {target} none of its cases has `limit_traffic` with `narrow` at most 0.05"
    if task.takes_any_row_length and not any(e.streams_ragged_rows for e in _evidence(neighbours)):
        return "no case of its file has `limit_traffic` on rows that are no multiple of 16 bytes"
    return ""


def unchecked_targets(chosen: Sequence[str]) -> list[str]:
    """Those that public tasks must run on, but that the command line has left out."""
    needed = {target for task in PUBLIC_TASKS.values() for target in task.targets}
    return [target for target in targets() if chosen and target in needed - set(chosen)]


def coverage(plans: Sequence[Plan], unchecked: Sequence[str]) -> list[dict[str, Any]]:
    rows = []
    for name, task in PUBLIC_TASKS.items():
        cases = {(p.path, c.name) for p in plans for c in p.cases if name in c.public_tasks}
        files = {path for path, _ in cases}
        neighbours = [outcome for plan in plans if plan.path in files for outcome in plan.results]
        own = [outcome for outcome in neighbours if (outcome.job.task, outcome.job.case) in cases]
        obstacle = _obstacle(name, own, neighbours, unchecked) if cases else "no case names it"
        passing = {outcome.job.target for outcome in own if outcome.status == "passed"}
        rows.append(
            {
                "name": name,
                "operator": task.operator,
                "covered": not obstacle,
                "obstacle": obstacle or None,
                "targets": [target for target in targets() if target in passing],
                "tasks": sorted(map(str, files)),
            }
        )
    return rows


def coverage_text(rows: Sequence[dict[str, Any]], unchecked: Sequence[str]) -> str:
    lines, operator = [["operator", "public task", "covered on"]], ""
    for row in rows:
        state = " ".join(row["targets"]) if row["covered"] else f"none: {row['obstacle']}"
        lines.append([row["operator"] if row["operator"] != operator else "", row["name"], state])
        operator = row["operator"]
    covered = sum(row["covered"] for row in rows)
    but = f", leaving aside {' and '.join(unchecked)}" if unchecked else ""
    return f"{table(lines)}\n\n{covered} of {len(rows)} public tasks are covered{but}"
