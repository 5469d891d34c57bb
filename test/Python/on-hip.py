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


def test_comparing_with_the_simulator():
    # The double runs no kernel, so only the simulator's last 3 floats are 2 + 2^-22.
    kernel = """gpu.func @nudge(%y: !llvm.ptr) kernel {
      %near = arith.constant dense<2.00000024> : vector<3xf32>
      %last = llvm.getelementptr %y[61] : (!llvm.ptr) -> !llvm.ptr, f32
      llvm.store %near, %last {alignment = 4} : vector<3xf32>, !llvm.ptr
      gpu.return }"""
    launch = """%c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@nudge blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%y : !llvm.ptr)
    return\n  }"""
    source = SOURCE.read_text().replace("gpu.func @unused() kernel { gpu.return }", kernel)
    write("nudged.mlir", source.replace("return\n  }", launch))
    cases = """
def fill(t, bound, first=0):
    y = t.ignore(t.output(70, f32), at=slice(first))
    t.compile()(y)
    t.expect(y[first:64], 2.0, bound)
task = Task("nudged.mlir")
task.case(fill, 1e-6)
task.case(fill, 1e-6, first=62)
task.case(fill, 1e-7)
task.case(lambda t, runs=[]: fill(t, 1e-6, first=runs.append(0) or len(runs)))
"""
    options = write_task("nudged.py", cases), "--device=hip", "--compare"
    whole, part, tight, fickle = records(*options, status=1)["cases"]
    assert [(c["identical_bytes"], c["compared_bytes"]) for c in (whole, part)] == [
        (253, 256),
        (6, 8),
    ]
    assert (
        "3 of 64 elements fail" in tight["message"] and "this is the simulator" in tight["message"]
    )
    assert "checks other bytes on the GPU" in fickle["message"]
    text = fly_check(*options, "-k", "1e-06").stdout
    assert "ok 0.24   253 of 256 bytes identical" in text and "259 of 264 bytes of output" in text
    assert "needs a GPU" in fly_check(TASK, "--compare", status=2).stderr


def test_timing():
    cases = """
def scratch(t):
    x = t.normal((3, 1_000_003), bf16)
    assert x.dtype == bf16 and (x == x[0]).all() and abs(wide(x).std() - 1) < 0.01
    t.compile()(t.ignore(t.output(64, f32)))
task.case(fill, 750_000, calls=2).timed(flops=3e10)
task.case(fill, 65).timed(traffic=3e9)
task.case(scratch).timed()
task.case(fill, 63).timed()
task.case(fill, 66).timed().only("gfx950", because="needs MX")
"""
    task = write_task("timed.py", CASES + cases)
    result = fly_check(task, "--device=hip", "--time", status=1)
    assert [line.split()[1:] for line in result.stdout.splitlines()[1:6]] == [
        ["fill", "750000", "calls=2", "1.5000", "2", "20.0"],
        ["fill", "65", "1.5000", "2000"],
        ["scratch", "1.5000"],
        ["fill", "63", "FAIL"],
        ["fill", "66", "skip"],
    ]
    assert "wrote after an array" in result.stdout and "are not checked" in result.stdout
    assert result.stderr.count("hipMemsetD32Async") == 4 * (10 + 100)
    [record] = records(task, "--device=hip", "--time", "-k", "calls")["times"]
    assert (record["gigabytes_per_second"], record["teraflops_per_second"]) == (2, 20)
    assert fly_check(task, "--device=hip", "--full").stdout.endswith(
        "1 passed, 0 failed, 0 skipped\n"
    )
    assert "`.timed()`" in fly_check(TASK, "--device=hip", "--time", status=1).stderr
    assert "needs a GPU" in fly_check(task, "--time", status=2).stderr


def test_a_failure_does_not_poison_later_cases():
    cases = """
import os
def poison(t):
    os.environ["HIP_DOUBLE_FAIL"] = "hipMemcpyAsync"
    fill(t)
task.case(poison)
task.case(fill, calls=2)
"""
    result = records(write_task("fault.py", CASES + cases), "--device=hip", "-j1", status=1)
    assert [case["status"] for case in result["cases"]] == ["passed", "failed", "passed"]


def test_another_chip_or_none():
    result = fly_check(TASK, "--device=hip", "--target=gfx950", status=1)
    assert "the GPU is a gfx942, but --target is gfx950" in result.stderr
    result = fly_check(TASK, "--device=hip", status=1, env={"FLY_HIP_LIBRARY": "/absent.so"})
    assert "/absent.so" in result.stderr


run_all(globals())
