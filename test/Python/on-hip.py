# REQUIRES: hip-headers
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: clang -Wall -Werror -shared -fPIC %root/test/Runtime/Inputs/hip-double.c -o hip.so
# RUN: env FLY_HIP_LIBRARY=%t/hip.so %python %s
"""`fly-check --device hip` on the test double for HIP, where every time is 1.5 ms."""

import json

from checking import INPUTS, fly_check, records, write, write_task
from flytest import run_all

SOURCE = write("fill.mlir", (INPUTS / "fill.mlir").read_text())
CASES = """
def fill(t, n=64, calls=1):
    y = t.output(n, f32)
    kernel = t.compile()
    for _ in range(calls):
        kernel(y)
    t.expect(y, 2)
    kernel.limit(global_bytes_written=at_least(1))
task = Task("fill.mlir")
task.case(fill)
"""
TASK = write_task("fill.py", CASES + "task.case(fill, calls=2)")


def test_guard_bands():
    task = write_task("short.py", CASES + "task.case(fill, n=63)")
    whole, short = records(task, "--device=hip", status=1)["cases"]
    assert (whole["status"], whole["device"], whole["counts"]) == ("passed", "hip", {})
    assert "wrote after an array of 252 bytes" in short["message"]


def test_grading_times_both_kernels():
    result = fly_check(TASK, "--device=hip", "--kernel", SOURCE, "--json")
    [record] = json.loads(result.stdout)["records"]
    assert [case["execution_time_ms"] for case in record["performance"]["cases"]] == [1.5, 3]
    assert (record["base_execution_time_ms"], record["speedup"], record["score"]) == (2.25, 1, 220)
    # Three calls of two kernels are timed, and then checked; the candidate's were checked before.
    assert result.stderr.count("hipEventElapsedTime") == 6 * 100
    assert result.stderr.count("hipMemsetD32Async") == 6 * (10 + 100 + 1) + 3
    text = fly_check(TASK, "--device=hip", "--kernel", SOURCE).stdout
    assert "score 220, speed-up 1\n" in text and "3 / 3" in text


def test_no_speedup_without_a_baseline():
    task = write_task("lone.py", CASES.replace("fill.mlir", "absent.mlir"))
    [record] = records(task, "--device=hip", "--kernel", SOURCE)["records"]
    assert (record["speedup"], record["score"]) == (0, 120)


def test_validation_times_the_kernel():
    assert "100 runs after 10 warm-ups" in fly_check(TASK, "--device=hip", "--validate").stdout


def test_another_chip_or_none():
    result = fly_check(TASK, "--device=hip", "--target=gfx950", status=1)
    assert "the GPU is a gfx942, but --target is gfx950" in result.stderr
    result = fly_check(TASK, "--device=hip", status=1, env={"FLY_HIP_LIBRARY": "/absent.so"})
    assert "/absent.so" in result.stderr


run_all(globals())
