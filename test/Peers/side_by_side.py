# RUN: env PYTHONPATH=%root/python:%root/bench:%root/test/Inputs:%root/test/Sim/Inputs \
# RUN:   %root/build/env/peers/bin/python -B %s %t.md
"""The side-by-side benchmark: its counts, its check of results, and Fly's place in it."""

import sys
from pathlib import Path

from flytest import run_all

import fly
import run
from measuring import ROOT, Table
from peers import code_quality, machine_code, with_fly
from peers.problems import JOBS


def test_it_counts_as_fly_report_does():
    (report,) = fly.Module([ROOT / JOBS["gemm"].source]).report("gfx950")
    code = machine_code.read(with_fly.build("gemm", "gfx950").assembly, "gfx950", 512, 0)
    assert code.main_loop.total() == report["loops"][0]["instructions"]
    assert (code.instructions, code.occupancy) == (report["instructions"], report["occupancy"])


def test_the_main_loop_is_innermost_and_has_its_branches():
    assembly = """
.LBB0_1:
  v_mfma_outer
  v_mfma_outer
.LBB0_2:
  v_mfma_inner
  s_cbranch_vccnz .LBB0_4
.LBB0_3:
  s_cbranch_scc1 .LBB0_2
  s_cbranch_scc0 .LBB0_1
  s_endpgm
.LBB0_4:
  v_seldom
  s_branch .LBB0_3
"""
    loop = machine_code.main_loop(*machine_code.blocks_of(assembly))
    assert set(loop) == {
        "v_mfma_inner",
        "s_cbranch_vccnz",
        "s_cbranch_scc1",
        "v_seldom",
        "s_branch",
    }


def test_a_wrong_result_stops_it():
    problem = JOBS["rmsnorm"].problem(True)
    problem.numbers["eps"] = 0.3
    try:
        code_quality.simulate(
            JOBS["rmsnorm"], problem, with_fly.build("rmsnorm", "gfx942"), "gfx942"
        )
    except SystemExit as stop:
        assert "wrong elements of y" in str(stop), stop
    else:
        raise AssertionError("a wrong result passes")


def test_no_peer_has_better_code():
    (table,) = code_quality.measure()
    assert len(table.rows) == 8 and table.misses == 0, table


def test_pasting_replaces_one_table():
    run.PAGE = Path(sys.argv[1])
    other = "| a | b | c |\n|---|---|---|\n| 1 | 2 | 3 |\n"
    run.PAGE.write_text(f"{other}\n| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n\nText\n")
    run.paste(Table(["a", "b"], [(5, 6)]))
    assert run.PAGE.read_text() == f"{other}\n| a | b |\n|---|---|\n| 5 | 6 |\n\nText\n"


if __name__ == "__main__":
    run_all(globals())
