# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""fly-check's command line: choosing cases, its output, and surviving bad tasks."""

import os
import pty
import re
import subprocess

from checking import ROOT, SAXPY, fly_check, records, write, write_task
from flytest import run_all

EXAMPLE = ROOT / "examples" / "saxpy.py"
GOOD = f"""
def good(t, n=10, then=lambda t: None):
    x, y = t.normal(n, f32), np.zeros(n, f32)
    t.compile()(1, x, y)
    t.expect(y, x)
    then(t)
task = Task("{SAXPY}")
"""


def test_version():
    of_fly = subprocess.check_output(["fly", "--version"], text=True).split()[1]
    assert fly_check("--version").stdout.split() == ["fly-check", of_fly]


def test_table():
    lines = fly_check(EXAMPLE, "--target", "gfx950", "--target=gfx1100").stdout.splitlines()
    assert lines[0].split() == [str(EXAMPLE), "gfx950", "gfx1100"]
    assert re.fullmatch(r"  saxpy n=1000 +ok (0\.9\d|1\.00) +ok \1", lines[2]), lines
    assert lines[-1] == "6 passed, 0 failed, 0 skipped"


def test_selection():
    def names(*options):
        return re.findall(r"py: (.*)", fly_check(SAXPY, "--list", *options).stdout)

    assert names() == ["saxpy n=0", "saxpy n=1000", "unequal_lengths"]
    assert names("--full", "-k", "n=100") == ["saxpy n=1000", "saxpy n=1000001 (full)"]
    assert names("-k", "*0") == ["saxpy n=0", "saxpy n=1000"]
    assert "needs --full" in fly_check(EXAMPLE, "-k", "n=1000001", status=1).stderr


def test_usage():
    for bad in ("--target=gfx1", "-j0", "--seed=-1", "--timeout=nan", "--nonsense"):
        assert "usage:" in fly_check(EXAMPLE, bad, status=2).stderr
    assert "did you mean 'gfx950'?" in fly_check("--target=gfx95", status=2).stderr
    os.mkdir("empty")
    assert "empty has no task file" in fly_check("empty", status=1).stderr
    assert "absent.py does not exist" in fly_check("absent.py", status=1).stderr


def test_skips_and_json():
    cases = """
task.only(*CDNA, because="needs MFMA")
task.case(good, then=lambda t: print("noise", t.fp8)).named("a")
task.case(good, then=lambda t: t.skip("not today")).named("b").only("gfx950", because="needs MX")
"""
    task = write_task("skips.py", GOOD + cases)
    result = fly_check(task)
    assert "skip on gfx1100, gfx1201, gfx1250: needs MFMA" in result.stdout
    assert "skip on gfx942: needs MX" in result.stdout and "gfx950: not today" in result.stdout
    assert result.stdout.endswith("2 passed, 0 failed, 8 skipped\n")
    assert "noise float8_e4m3fnuz\n" in result.stderr and "noise float8_e4m3fn\n" in result.stderr
    first = records(task, "--target=gfx942")["cases"][0]
    assert first["counts"]["global_bytes_written"] == 40 and first["kernels"][0]["spills"] == 0


def test_seeds():
    task = write_task("seeds.py", GOOD + "task.case(good, then=lambda t: print(t.rng.random()))")
    draws = [
        set(fly_check(task, "-j1", *options).stderr.split())
        for options in (["--target=gfx942", "--target=gfx1201"], ["--target=gfx950", "--seed=1"])
    ]
    assert len(draws[0]) == len(draws[1]) == 1 and draws[0] != draws[1]


def test_bad_tasks_fail_alone():
    wanted = {}
    for name, text, message in (
        ("syntax", "task = (", "syntax.py:3:8: error: '(' was never closed"),
        ("imports", "import absent\ntask = 1", "imports.py:3: error: ModuleNotFoundError"),
        ("other", "task = 1", "must assign `task = Task()`"),
        ("empty", "task = Task()", "the task has no case"),
        ("twice", GOOD + "task.case(good); task.case(good)", "two cases are named 'good'"),
        ("chip", "task = Task().only('gfx9', because='x')", "chip.py:3: error: unknown target"),
        ("exits", "task = exit(0)", "SystemExit"),
        ("raises", GOOD + "task.case(good, then=lambda t: 1 / 0)", "raises.py:10: error: Zero"),
        ("crash", GOOD + "import os; task.case(good, then=lambda t: os.abort())", "Aborted"),
        (
            "source",
            "task = Task(); task.case(lambda t: t.compile())",
            "cannot read bad/source.mlir",
        ),
    ):
        wanted[str(write_task(f"bad/{name}.py", text))] = message
    # Each folder has its own helper of one name.
    for folder in ("one", "two"):
        write(f"bad/{folder}/helper.py", f"NAME = '{folder}'")
        write_task(f"bad/{folder}/t.py", GOOD + "import helper; task.case(good).named(helper.NAME)")
    result = records("bad", "--target=gfx942", "-j2", status=1)
    assert [c["case"] for c in result["cases"] if c["status"] == "passed"] == ["one", "two"]
    failed = {c["task"]: c["message"] for c in result["cases"] if c["status"] == "failed"}
    assert failed.keys() == wanted.keys()
    for task, message in wanted.items():
        assert message in failed[task], failed[task]


def test_progress_only_on_a_terminal():
    assert fly_check(EXAMPLE, "--target=gfx942").stderr == ""
    ours, theirs = pty.openpty()
    command = ["fly-check", EXAMPLE, "--target=gfx942"]
    subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    os.close(theirs)
    shown = b""
    while b"[3/3]" not in shown:
        shown += os.read(ours, 1000)
    assert b"\r\x1b[K[1/3] saxpy" in shown


run_all(globals())
