# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A kernel that grows past its budget fails, and every kernel of the library has one."""

import re
import tomllib
from pathlib import Path

from checking import INPUTS, ROOT, fly_check, records, write, write_task
from flytest import run_all

from fly.check.budgets import budget_file, read_budgets
from fly.check.discovery import find_tasks
from fly.check.loading import list_cases
from fly.task import AMD

SOURCE = (INPUTS / "rows.mlir").read_text()
CASES = """
from rows import rows
task = Task("rows.mlir")
task.case(rows, WAY="elements").named('a "loop"')
task.case(rows, m=2).full()
"""


def test_recording_and_enforcing():
    write("suite/rows.mlir", SOURCE)
    task, file = write_task("suite/t.py", CASES + "task.case(rows)"), Path("suite/budgets.toml")
    one_chip = task, "--target=gfx942"
    fly_check(*one_chip, "--update-budgets", "--full")
    fly_check(task, "--target=gfx1201", "--update-budgets", "-k", "loop")
    [kernel] = records(*one_chip, "-k", "loop")["cases"][0]["kernels"]
    figures = [kernel["vgprs"], kernel["loops"][0]["instructions"], kernel["instructions"]]
    recorded = file.read_text()
    budgets = tomllib.loads(recorded)["t"]
    assert list(budgets) == ['a "loop"', "rows"]
    assert budgets['a "loop"']["each_row"]["gfx942"] == figures
    assert list(budgets['a "loop"']["each_row"]) == ["gfx942", "gfx1201"]

    for which, what in enumerate(
        ("vector registers", "instructions in its main", "instructions in all")
    ):
        for less, status in (2, 0), (3, 1):
            lower = [figure - less * (i == which) for i, figure in enumerate(figures)]
            file.write_text(recorded.replace(str(figures), str(lower)))
            text = fly_check(*one_chip, "-k", "loop", status=status).stdout
        assert (
            f"error: 'each_row' has {figures[which]} {what}" in text and "--update-budgets" in text
        )

    file.write_text(recorded)
    write("suite/rows.mlir", SOURCE.replace("each_row", "renamed"))
    assert "no kernel 'each_row' any more" in fly_check(*one_chip, status=1).stdout
    write_task("suite/t.py", CASES)
    fly_check(*one_chip, "--update-budgets")
    assert re.findall(r"(?m)^(\w+) = { (\w+)", file.read_text()) == [
        ("each_row", "gfx1201"),
        ("renamed", "gfx942"),
    ]

    for text, problem in ("[t", "cannot read suite/budgets.toml"), ("t = 1", "three integers"):
        file.write_text(text)
        assert problem in fly_check(*one_chip, status=1).stderr


def test_the_library_has_budgets_and_timed_cases():
    for task in find_tasks(ROOT / "kernels"):
        cases = list_cases(task)
        assert any(case.is_timed for case in cases), f"{task} has no case for --time"
        wanted = {
            (case.name, target)
            for case in cases
            for target in set(AMD) - set(case.exclusions)
            if not (case.is_full or case.is_refusal or case.is_timed)
        }
        budgets = read_budgets(budget_file(task)).get(task.stem, {})
        found = {(case, t) for case in budgets for kernel in budgets[case].values() for t in kernel}
        assert found == wanted, f"run `fly-check {task} --update-budgets` for {found ^ wanted}"


run_all(globals())
