# RUN: rm -rf %t && mkdir %t && cd %t && %cuda-double -o cuda.so
# RUN: env FLY_CUDA_LIBRARY=%t/cuda.so %python %s
"""Tasks on sm_90: which run there, which limits hold, and `--device cuda` on the test double."""

from checking import INPUTS, SAXPY, fly_check, records, write_task
from flytest import run_all

import fly
from fly.task import AMD
from fly.task.kernel import REPORT_FIGURES, figures

SAXPY_CASE = """
def saxpy(t, then=lambda kernel: None):
    x, y = t.normal(10, f32), np.zeros(10, f32)
    kernel = t.compile()
    kernel(1, x, y)
    t.expect(y, x)
    then(kernel)
"""


def statuses(declaration, *options):
    text = f"{SAXPY_CASE}task = Task('{SAXPY}'){declaration}\ntask.case(saxpy)"
    return {c["target"]: c["status"] for c in records(write_task("t.py", text), *options)["cases"]}


def test_a_task_must_ask_for_it():
    assert set(AMD) == {target for target in fly.targets() if target.startswith("gfx")}
    assert statuses("") == dict.fromkeys(AMD, "passed")
    assert 'does not say `.also("sm_90")`' in fly_check("t.py", "--target=sm_90").stdout
    assert statuses("", "--target=sm_90") == {"sm_90": "skipped"}
    assert statuses(".also('sm_90')") == dict.fromkeys([*AMD, "sm_90"], "passed")
    for declaration in (
        ".only('gfx950', 'sm_90', because='x')",
        ".only('gfx950', because='x').also('sm_90')",
    ):
        ran = [target for target, status in statuses(declaration).items() if status == "passed"]
        assert ran == ["gfx950", "sm_90"]


def test_a_limit_holds_where_its_figure_exists():
    assert set(REPORT_FIGURES) == set(figures(fly.Module([SAXPY]).report("gfx942")[0]))
    # Each limit is broken wherever it holds.
    fails_on = {
        "limit(vgprs=0)": ["gfx942"],
        "limit_loop(matrix=1)": ["gfx942"],
        "limit_assembly('s_endpgm|ret;', 0)": ["gfx942"],
        "limit_assembly('s_endpgm|ret;', 0, on=['sm_90'])": ["sm_90"],
        "limit_assembly('ret;', 9, on=['sm90'])": ["gfx942", "sm_90"],
        "limit(waves=0)": ["gfx942", "sm_90"],
        "limit(vgrps=99)": ["gfx942", "sm_90"],
    }
    cases = [f'task.case(saxpy, lambda k: k.{limit}).named("{limit}")' for limit in fails_on]
    text = "\n".join([SAXPY_CASE, f"task = Task('{SAXPY}').also('sm_90')", *cases])
    result = records(write_task("limits.py", text), "--target=gfx942", "--target=sm_90", status=1)
    failed = [case for case in result["cases"] if case["status"] == "failed"]
    assert {n: [c["target"] for c in failed if c["case"] == n] for n in fails_on} == fails_on


def test_the_cuda_device():
    cases = f"""
def fill(t, n=64):
    y = t.output(n, f32)
    t.compile()(y)
    t.expect(y, 2)
task = Task("{INPUTS}/fill.mlir").also("sm_90")
task.case(fill)
task.case(fill, 65).timed(flops=3e9)
"""
    on_gpu = write_task("fill.py", cases), "--device=cuda"
    [case] = records(*on_gpu, "--compare")["cases"]
    assert (case["device"], case["target"], case["identical_bytes"]) == ("cuda", "sm_90", 256)
    assert records(*on_gpu, "--time")["times"][0]["teraflops_per_second"] == 2
    [record] = records(*on_gpu, "--kernel", INPUTS / "fill.mlir")["records"]
    assert (record["device"], record["score"]) == ("cuda", 220)
    assert (
        "/absent.so" in fly_check(*on_gpu, status=1, env={"FLY_CUDA_LIBRARY": "/absent.so"}).stderr
    )


run_all(globals())
