# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Each rule of fly-check catches the kernel that breaks it, and says how."""

from checking import INPUTS, records, write_task
from flytest import run_all

START = f"from rows import rows\ntask = Task('{INPUTS}/rows.mlir')\n"


def check(name, cases):
    """`cases` has the arguments of each case, with the stage and the text of its failure."""
    text = "".join(f"task.case(rows, {case}.named({case!r})\n" for case in cases)
    result = records(write_task(name, START + text), "--target=gfx942", status=1)
    assert len(result["cases"]) == len(cases)
    for record in result["cases"]:
        stage, message = cases[record["case"]]
        assert record["stage"] == stage and message in record["message"], record


def test_results():
    wrong = {
        "BUG='short')": "[4, 0], still as it was, is nan",
        "BUG='long')": "out of bounds",
        "BUG='outlier')": "(y) of 'rows', 1 of 80 elements fail\n  [2, 5] is",
        "BUG='last_tile')": "(sums) of 'rows', 5 of 5 elements fail",
        "BUG='accumulates')": "is nan, but must be",
        "BUG='input')": "(x) of 'rows' was written where it must stay as it was: 5 of",
        "BUG='padding')": "1 of the elements of its f32[5, 24], first at [0, 16]",
        # The optimiser removes this race.
        "m=128, BUG='race')": "LDS race",
        ").refused('N must')": "must be refused with 'N must', but was accepted",
        "BUG='long').refused('N must')": "the refusal must say 'N must', but it is",
    }
    cases = {case: ("correctness", message) for case, message in wrong.items()}
    cases["T=bf16)"] = cases["N=12).refused('multiple of 8')"] = (None, "")
    cases["N=12)"] = ("compile", "N must be a multiple of 8")
    cases["SIZE=1)"] = ("compile", "SIZE")
    check("results.py", cases)


def test_limits():
    cases = {}
    for parameters, limit, stage, message in (
        ("", "limit(global_bytes_read=exactly(320), occupancy=at_least(1))", None, ""),
        ("", "limit(global_bytes_read=319)", "limits", "is 320, but must be at most 319"),
        ("", "limit(matrix_instructions=at_least(1))", "limits", "is 0, but must be at least 1"),
        ("", "limit(machine_instructions=1)", "limits", "machine_instructions of 'each_row"),
        ("", "limit(vgprs='few')", "task", "limits.py:9: error: a limit is a number"),
        ("", "limit(vgpr=1)", "task", "there is no figure 'vgpr', only vgprs"),
        ("", "limit_array(x, global_bytes_read=320, global_bytes_written=0)", None, ""),
        ("", "limit_array(y, global_bytes_written=8)", "limits", "of argument 0 (y) is 320"),
        ("", "limit_array(y, barriers=0)", "task", "an array has no count 'barriers'"),
        ("", "limit_traffic(x, y, narrow=0)", None, ""),
        ("", "limit_traffic(x, y, least=609)", "limits", "is 640, but must be at most 639"),
        ("", "limit_assembly('global_store_dwordx4', exactly(4))", None, ""),
        ("", "limit_assembly('s_endpgm', 0)", "limits", "the number of s_endpgm is 1"),
        ("", "limit_loop(matrix=0)", "limits", "there is no loop"),
        ("WAY='elements',", "limit_loop('each', global_stores=at_least(1), matrix=0)", None, ""),
        ("WAY='elements',", "limit_loop(global_stores=0)", "limits", "global_stores in the loop"),
        ("WAY='elements',", "limit_loop(stores=0)", "task", "a loop has no figure 'stores'"),
        ("WAY='elements',", "limit_traffic(y)", "limits", "under 128 bits is 320"),
        ("WAY='elements',", "limit_traffic(x, narrow=1)", "limits", "bytes of traffic is 640"),
        ("WAY='scratch', N=128,", "limit()", "limits", "scratch_bytes of 'each_row"),
        ("WAY='scratch', N=128,", "limit(scratch_bytes=1024)", None, ""),
    ):
        cases[f"{parameters} then=lambda k, x, y: k.{limit})"] = (stage, message)
    check("limits.py", cases)


run_all(globals())
