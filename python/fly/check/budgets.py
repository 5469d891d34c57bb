"""Budgets: what each case's kernels cost when last recorded, so that a regression fails."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from fly.check.planning import Plan
from fly.check.running import Outcome
from fly.errors import Error
from fly.task.kernel import main_loop

# By task, case, kernel and target.
_Budgets: TypeAlias = dict[str, dict[str, dict[str, dict[str, list[int]]]]]

_FIGURES = ("vector registers", "instructions in its main loop", "instructions in all")
_PREFACE = """\
# Written by `fly-check --update-budgets`. For each task, case, kernel and chip:
# [vector registers, instructions in the main loop, instructions in all].
"""


def _slack(figure: int) -> int:
    return max(2, figure // 50)


def budget_file(task: Path) -> Path:
    return task.with_name("budgets.toml")


def _is_well_formed(value: object, depth: int) -> bool:
    if depth:
        return isinstance(value, dict) and all(
            _is_well_formed(v, depth - 1) for v in value.values()
        )
    return isinstance(value, list) and [*map(type, value)] == [int] * len(_FIGURES)


def read_budgets(file: Path) -> _Budgets:
    try:
        budgets = tomllib.loads(file.read_text()) if file.exists() else {}
    except ValueError as error:
        raise Error(f"cannot read {file}: {error}") from None
    if not _is_well_formed(budgets, depth=4):
        raise Error(f"{file} must have three integers for each task, case, kernel and chip")
    return budgets


def _figures(kernel: dict[str, Any]) -> list[int]:
    loop = main_loop(kernel["loops"])["instructions"] if kernel["loops"] else 0
    return [kernel["vgprs"] + kernel["agprs"], loop, kernel["instructions"]]


def _costs(outcome: Outcome) -> dict[str, list[int]]:
    """By kernel. Where a case compiles one in several ways, the largest figures count."""
    costs: dict[str, list[int]] = {}
    for kernel in outcome.kernels:
        figures = _figures(kernel)
        costs[kernel["name"]] = list(map(max, figures, costs.get(kernel["name"], figures)))
    return costs


def _overruns(outcome: Outcome, budget: dict[str, dict[str, list[int]]]) -> Iterator[str]:
    costs = _costs(outcome)
    for kernel in budget.keys() - costs.keys():
        if outcome.job.target in budget[kernel]:
            yield f"there is no kernel '{kernel}' any more"
    for kernel, figures in costs.items():
        recorded = budget.get(kernel, {}).get(outcome.job.target, ())
        for what, now, before in zip(_FIGURES, figures, recorded, strict=False):
            if now > before + _slack(before):
                yield f"'{kernel}' has {now} {what}, but its budget is {before} + {_slack(before)}"


def enforce_budgets(plan: Plan) -> None:
    """Fails the cases that are over budget."""
    file = budget_file(plan.path)
    budgets = read_budgets(file).get(plan.path.stem, {})
    for outcome in plan.results:
        budget = budgets.get(outcome.job.case, {})
        if outcome.status == "passed" and (overruns := sorted(_overruns(outcome, budget))):
            advice = f"{file}: note: if that is meant, run `fly-check {plan.path} --update-budgets`"
            outcome.fail("limits", "\n".join([*(f"{file}: error: {o}" for o in overruns), advice]))


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def _text(budgets: _Budgets) -> str:
    lines = [_PREFACE.rstrip()]
    for task, cases in sorted(budgets.items()):
        lines.append("")
        for case, kernels in cases.items():
            lines.append(f"[{_key(task)}.{_key(case)}]")
            for kernel, by_target in sorted(kernels.items()):
                parts = ", ".join(
                    f"{_key(target)} = {figures}" for target, figures in by_target.items()
                )
                lines.append(f"{_key(kernel)} = {{ {parts} }}")
    return "\n".join([*lines, ""])


def update_budgets(plan: Plan) -> None:
    """Records the quick cases that have passed, and forgets cases and tasks that are gone."""
    if not plan.cases:
        return
    file = budget_file(plan.path)
    budgets = read_budgets(file)
    old = budgets.get(plan.path.stem, {})
    cases = {case.name: old.get(case.name, {}) for case in plan.cases if not case.is_full}
    for outcome in plan.results:
        kernels, costs = cases.get(outcome.job.case), _costs(outcome)
        if kernels is None or outcome.status == "failed":
            continue
        for kernel in {*kernels, *costs}:
            by_target = kernels.setdefault(kernel, {})
            if kernel in costs:
                by_target[outcome.job.target] = costs[kernel]
            else:
                by_target.pop(outcome.job.target, None)
            if not by_target:
                del kernels[kernel]
    budgets[plan.path.stem] = {case: kernels for case, kernels in cases.items() if kernels}
    kept = {t: c for t, c in budgets.items() if c and file.with_name(f"{t}.py").exists()}
    if kept or file.exists():
        file.write_text(_text(kept))
