# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A kernel that grows past its budget fails."""

import re
import tomllib
from pathlib import Path

from checking import INPUTS, fly_check, records, write, write_task
from flytest import run_all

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


run_all(globals())
