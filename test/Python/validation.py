# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`fly-check --validate`: a task with one defect fails or draws a warning at that check."""

from pathlib import Path

from checking import SAXPY, fly_check, records, write, write_task
from flytest import run_all

TASK = """
def saxpy(t, n):
    x, y = t.normal(n, f32), t.normal(n, f32)
    reference = wide(y) + 3 * wide(x)
    kernel = t.compile()
    kernel(3, x, y)
    t.expect(y, reference, roundoff(f32) * abs(reference))
task = Task("saxpy.mlir")
task.case(saxpy, n=50)
task.case(saxpy, n=5000).full()
"""
CHECK = "t.expect(y, reference, roundoff(f32) * abs(reference))"

# An edit, the check that notices, its verdict, and what it says.
DEFECTS = {
    "covers": ("n=50)", "n=50).covers('t/rmsnorm')", 1, "FAIL", "is it t/rmsnorm2d?"),
    "source": ("t.compile()", "t.compile('mods.mlir')", 2, "FAIL", "cannot read"),
    "entry": ("t.compile()", "t.compile(entry='saxpy_kernel')", 3, "FAIL", "is a kernel"),
    "compile": ("saxpy.mlir", "bad.mlir", 4, "FAIL", "bad.mlir:1:1: error"),
    "wrong": ("3 * wide", "4 * wide", 5, "FAIL", "50 of 50 elements fail"),
    "limit": (CHECK, CHECK + "; kernel.limit(waves=0)", 6, "FAIL", "waves is 4"),
    "circular": (CHECK, "t.expect(y, wide(y))", 7, "FAIL", "passes argument 2 of 'saxpy' left"),
    "ignored": (CHECK, "t.ignore(y); t.expect(x, x.copy())", 7, "FAIL", "no case checks anything"),
    "outlier": (
        "    t.expect",
        "    reference[-1] = np.nan_to_num(y[-1]); y[-1] = reference[-1]\n    t.expect",
        7,
        "FAIL",
        "with garbage in its last element",
    ),
    "unseeded": ("x, y = t.normal(n, f32)", "x, y = np.random.randn(n).astype(f32)", 7, "FAIL", "seed"),
    "shape": ("task.case(saxpy, n=5000).full()", "", 7, "WARN", "only one shape"),
    "signs": ("t.normal(n, f32)", "t.uniform(n, f32, 1, 2)", 7, "WARN", "both signs"),
    "data": ("3 * wide", "np.loadtxt('three.txt') * wide", 8, "FAIL", "it reads three.txt"),
    "far": ("saxpy.mlir", str(SAXPY), 8, "FAIL", f"it reads {SAXPY}"),
}  # fmt: skip


def test_defects():
    write("three.txt", "3")
    write("suite/tasks/saxpy.mlir", SAXPY.read_text())
    write("suite/tasks/bad.mlir", "nonsense")
    write_task("suite/tasks/good.py", TASK)
    write_task("suite/tasks/chip.py", TASK + "task.only('gfx950', because='needs MX')")
    for name, (old, new, *_) in DEFECTS.items():
        assert old in TASK
        write_task(f"suite/tasks/{name}.py", TASK.replace(old, new))
    result = records("suite", "--validate", "--target=gfx942", status=1)
    reports = {Path(report["task"]).stem: report for report in result["tasks"]}
    assert [check["verdict"] for check in reports["good"]["checks"]] == ["PASS"] * 10
    assert (reports["chip"]["verdict"], reports["chip"]["skip_reason"]) == ("PASS", "needs MX")
    for name, (_, _, number, verdict, text) in DEFECTS.items():
        check = reports[name]["checks"][number - 1]
        assert reports[name]["verdict"] == check["verdict"] == verdict, reports[name]
        assert text in check["detail"], check
    later = [check["verdict"] for check in reports["compile"]["checks"]]
    assert later == ["PASS", "PASS", "SKIP", "FAIL", *["SKIP"] * 4, "PASS", "SKIP"]

    text = fly_check("suite/tasks/shape.py", "--validate", "--target=gfx942").stdout
    assert "7 WARN its checks have substance\n" in text and text.endswith("0 failed, 0 skipped\n")


def test_types_without_a_sign_need_none():
    cases = """
def copy(t, n, dtype):
    x = t.integers(n, u8, 1, 100).view(dtype)
    y = t.output(n, dtype)
    t.compile(T=dtype, N=n)(y, x)
    t.expect(y, x)
task = Task("move.mlir")
"""
    source = """
fly.param @T = i8
fly.param @N = 1
fly.kernel @move(%y, %x) { fly.set %y = %x }
fly.entry @copy(%y: @T[@N], %x: @T[@N]) { fly.launch @move(%y, %x) grid 1 block 1 }
"""
    write("signs/tasks/move.mlir", source)
    for name in ("u8", "e8m0", "i8", "e4m3"):
        write_task(f"signs/tasks/{name}.py", f"{cases}for n in 4, 8: task.case(copy, n, {name})")
    reports = records("signs", "--validate", "--target=gfx950")["tasks"]
    verdicts = {Path(report["task"]).stem: report["verdict"] for report in reports}
    assert verdicts == {"u8": "PASS", "e8m0": "PASS", "i8": "WARN", "e4m3": "WARN"}


def test_a_task_that_hangs():
    task = write_task("hang.py", "import time; time.sleep(99)")
    text = fly_check(task, "--validate", "--timeout=0.1", status=1).stdout
    assert "9 FAIL nothing hangs" in text and "did not end within 0.1 s" in text


run_all(globals())
