# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`fly-check --kernel`: each way for a candidate to end has its record and its score."""

from pathlib import Path

from checking import SAXPY, fly_check, records, write, write_task
from flytest import run_all

from fly.check.grading import Grade
from fly.check.running import Job, Outcome

RIGHT = SAXPY.read_text()
TASK = f"""
def saxpy(t, n):
    x, y = t.normal(n, f32), t.normal(n, f32)
    reference = wide(y) + 3 * wide(x)
    kernel = t.compile()
    kernel(3, x, y)
    t.expect(y, reference, roundoff(f32) * abs(reference))
    kernel.limit(workgroups=1)
task = Task("{SAXPY}", entry="saxpy")
task.case(saxpy, n=1)
task.case(saxpy, n=200)
task.case(lambda t: t.compile()(1)).refused("words of the task's own kernel")
"""


def edited(old, new):
    assert old in RIGHT
    return RIGHT.replace(old, new)


def in_host_code(text):
    return edited("    %one =", f"    {text}\n    %one =")


def test_candidates():
    crash = """%null = llvm.mlir.zero : !llvm.ptr
    llvm.store volatile %xLength, %null : i32, !llvm.ptr"""
    candidates = {
        "right": (RIGHT, 120, None),
        "slow": (edited("256", "64"), 120, None),
        "wrong": (edited("%a, %xi, %yi", "%a, %yi, %xi"), 20, "elements fail"),
        "fault": (edited("cmpi slt", "cmpi sle"), 20, "out of bounds"),
        "crash": (in_host_code(crash), 20, "the process crashed"),
        "syntax": (edited("gpu.return", "gpu.retrun"), 0, "syntax.mlir:22:"),
        "entry": (edited("@saxpy(", "@other("), 0, "no host function 'saxpy'"),
        "absent": (None, 0, "cannot read mine/absent.mlir"),
    }
    for name, (text, _, _) in candidates.items():
        write_task(f"tasks/{name}.py", TASK)
        if text:
            write(f"mine/{name}.mlir", text)
    write_task("tasks/chip.py", TASK + "task.only('gfx950', because='needs MX')")
    options = ["--kernel=mine", "--target=gfx942"]
    result = records("tasks", *options, status=1)
    assert (result["passed"], result["failed"], result["skipped"]) == (2, 6, 1)
    found = {Path(record["task"]).stem: record for record in result["records"]}
    for name, (_, score, message) in candidates.items():
        record = found[name]
        flags = record["pass_compilation"], record["pass_correctness"]
        assert (record["score"], *flags) == (score, score > 0, score > 20), record
        error = record["correctness_error" if score else "compilation_error"]
        assert message in error if message else error is None, record
        assert record["speedup"] is record["execution_time_ms"] is None
    assert (found["chip"]["skip_reason"], found["chip"]["score"]) == ("needs MX", None)
    slow = found["slow"]["performance"]["cases"][1]
    assert (slow["counts"]["workgroups"], slow["base_counts"]["workgroups"]) == (4, 1)
    assert "workgroups is 4, but must be at most 1" in slow["broken_limits"][0]
    assert "must be a folder" in fly_check("tasks", "--kernel", SAXPY, status=1).stderr


def test_a_candidate_that_hangs():
    hang = """scf.while : () -> () { scf.condition(%agree) } do {
      gpu.wait
      scf.yield
    }"""
    options = ["--kernel", write("hang.mlir", in_host_code(hang)), "--target=gfx942", "--timeout=1"]
    text = fly_check(write_task("hang.py", TASK), *options, "-k", "n=1", status=1).stdout
    assert "error: it did not end within 1 s" in text


def test_text():
    task = write_task("text.py", TASK)
    text = fly_check(task, "--kernel", SAXPY, "--target=gfx1201").stdout
    assert text.startswith("text.py on gfx1201: score 120\n") and "1600 / 1600" in text
    assert "counts, which are not times" in text and "speed-up" not in text
    text = fly_check(task, "--kernel", write("bad.mlir", "x"), "--target=gfx942", status=1).stdout
    assert "score 0\n  compile      FAIL\n    saxpy n=" in text and "correctness" not in text


def test_the_speedup_is_the_mean_of_the_ratios():
    jobs = [Job(Path("t.py"), name, "gfx942", device="hip") for name in "ab"]
    new = {job: Outcome(job, milliseconds=ms) for job, ms in zip(jobs, (1, 8), strict=True)}
    old = {job.case: Outcome(job, milliseconds=4) for job in jobs}
    record = Grade(Path("t.py"), "gfx942", new, old, has_run=True).record()
    assert (record["speedup"], record["score"]) == (2.25, 345)


run_all(globals())
