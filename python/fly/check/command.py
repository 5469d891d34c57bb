"""The command line of fly-check."""

import argparse
import json
import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from fly.check import output
from fly.check.discovery import find_tasks
from fly.check.planning import Plan, Selection, carry_out, make_plans
from fly.check.pool import Lost, Pool
from fly.device import Device
from fly.errors import Error
from fly.module import targets


def _at_least(lowest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not lowest <= int(text) < 2**63:
            raise argparse.ArgumentTypeError(f"{text} is out of range: the least is {lowest}")
        return int(text)

    return integer


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fly-check",
        description="Compiles each task's kernel, runs its cases, and checks every element.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="TASK.py|DIR", help="by default kernels")
    add("--target", action="append", choices=targets(), help="may be repeated; by default all")
    add("--case", "-k", action="append", default=[], metavar="TEXT", help="a part of the name")
    add("--full", action="store_true", help="also run the cases that take long")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="gives other inputs")
    add("--device", choices=["sim", "hip"], default="sim", help="by default the simulator")
    add("--json", action="store_true", help="print JSON; the totals go to standard error")
    add("--list", action="store_true", help="print the names of the cases, and run nothing")
    cores = len(os.sched_getaffinity(0))
    add("--jobs", "-j", type=_at_least(1), metavar="N", default=cores, help="worker processes")
    add("--timeout", type=_seconds, default=600, metavar="S", help="for each case; by default 600")
    return parser


def _task_files(paths: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths or [Path("kernels")]:
        if path.suffix == ".mlir" and not path.is_dir():
            path = path.with_suffix(".py")
        if not path.exists():
            raise Error(f"{path} does not exist")
        found = find_tasks(path) if path.is_dir() else [path]
        if not found:
            raise Error(f"{path} has no task file")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _gpu_target(_: None) -> str | Error:
    try:
        return Device.hip().target
    except Error as error:
        return error


def _choose_targets(pool: Pool, options: argparse.Namespace) -> list[str]:
    if options.device == "sim":
        return list(dict.fromkeys(options.target or targets()))
    # HIP does not survive a fork, so only workers may start it.
    [(_, gpu)] = pool.run(_gpu_target, [None])
    if not isinstance(gpu, str):
        raise Error(f"cannot start HIP: {gpu.reason}") if isinstance(gpu, Lost) else gpu
    if others := [target for target in options.target or () if target != gpu]:
        raise Error(f"the GPU is a {gpu}, but --target is {others[0]}")
    return [gpu]


def _list(plans: Sequence[Plan], selection: Selection) -> int:
    for plan in plans:
        for case in filter(selection.takes, plan.cases):
            print(f"{plan.path}: {case.name}{' (full)' if case.is_full else ''}")
        if not plan.cases:
            print(plan.results[0].message, file=sys.stderr)
    return int(not all(plan.cases for plan in plans))


def _check(pool: Pool, plans: Sequence[Plan], as_json: bool) -> int:
    for plan in carry_out(pool, plans):
        if plan.outcomes and not as_json:
            print(output.task_text(plan), flush=True)
    outcomes = [outcome for plan in plans for outcome in plan.results]
    totals = output.totals(outcome.status for outcome in outcomes)
    if as_json:
        print(json.dumps({"cases": list(map(output.case_record, outcomes)), **totals}, indent=1))
    print(output.last_line(totals), file=sys.stderr if as_json else sys.stdout)
    return int(totals["failed"] > 0)


def _run(options: argparse.Namespace) -> int:
    paths = _task_files(options.paths)
    on_gpu = options.device == "hip"
    with Pool(options.jobs, options.timeout) as pool:
        chosen = _choose_targets(pool, options)
        selection = Selection(chosen, options.case, options.full, options.seed, on_gpu)
        plans = make_plans(pool, paths, selection)
        if not any(plan.outcomes for plan in plans):
            hint = "" if options.full else ", or it needs --full"
            raise Error(f"no case is selected: there is none of that name{hint}")
        return _list(plans, selection) if options.list else _check(pool, plans, options.json)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(_parser().parse_intermixed_args(arguments))
    except (Error, ImportError, OSError) as error:
        text = str(error).removeprefix("fly: error: ")
        print(f"fly-check: error: {text}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
