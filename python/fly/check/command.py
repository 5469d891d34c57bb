"""The command line of fly-check."""

import argparse
import difflib
import json
import math
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from fly.check import output
from fly.check.budgets import enforce_budgets, update_budgets
from fly.check.comparing import compare_case
from fly.check.coverage import coverage, coverage_text, unchecked_targets
from fly.check.discovery import find_tasks
from fly.check.grading import grade, record_text
from fly.check.planning import Plan, Selection, carry_out, make_plans
from fly.check.pool import Lost, Pool
from fly.check.running import GPUS, open_device, run_case
from fly.check.skeleton import start_task
from fly.check.timing import run_timed_cases, time_record, times_text
from fly.check.validation import report_text, validate
from fly.errors import Error
from fly.library import library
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


def _chip(text: str) -> str:
    near = difflib.get_close_matches(text, targets(), 1)
    if near and text not in near:
        raise argparse.ArgumentTypeError(f"unknown target '{text}'; did you mean '{near[0]}'?")
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fly-check",
        description="Compiles each task's kernel, runs its cases, and checks every element.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--version", action="version", version=f"fly-check {library().flyGetVersion()}")
    add("paths", nargs="*", type=Path, metavar="TASK.py|DIR", help="by default kernels")
    add(
        "--target",
        action="append",
        type=_chip,
        choices=targets(),
        help="may be repeated; by default those of each task",
    )
    add("--case", "-k", action="append", default=[], metavar="TEXT", help="a part of the name")
    add("--full", action="store_true", help="also run the cases that take long")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="gives other inputs")
    add("--device", choices=["sim", *GPUS], default="sim", help="by default the simulator")
    add("--json", action="store_true", help="print JSON; the totals go to standard error")
    cores = len(os.sched_getaffinity(0))
    add("--jobs", "-j", type=_at_least(1), metavar="N", default=cores, help="worker processes")
    add("--timeout", type=_seconds, default=600, metavar="S", help="for each case; by default 600")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="print the names of the cases, and run nothing")
    add("--kernel", type=Path, metavar="MY.mlir|DIR", help="grade this against the task's kernel")
    add("--validate", action="store_true", help="check the tasks themselves")
    add("--coverage", action="store_true", help="say which public tasks are covered")
    add("--compare", action="store_true", help="run on the GPU and in the simulator, and compare")
    add("--time", action="store_true", help="time the cases of realistic size on the GPU")
    add("--update-budgets", action="store_true", help="record what the kernels cost now")
    add("--new", type=Path, metavar="MODEL.py", help="start TASK.py from a PyTorch model")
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


def _gpu_target(kind: str) -> str | Error:
    try:
        return open_device(kind).target
    except Error as error:
        return error


def _choose_targets(pool: Pool, options: argparse.Namespace) -> list[str]:
    if options.device == "sim":
        return list(dict.fromkeys(options.target or ()))
    # A GPU's driver does not survive a fork, so only workers may start it.
    [(_, gpu)] = pool.run(_gpu_target, [options.device])
    if not isinstance(gpu, str):
        raise (
            Error(f"cannot start {options.device}: {gpu.reason}") if isinstance(gpu, Lost) else gpu
        )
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


def _finish(document: dict[str, Any], statuses: Iterable[str], as_json: bool) -> int:
    totals = output.totals(statuses)
    if as_json:
        print(json.dumps(document | totals, indent=1), flush=True)
    print(output.last_line(totals), file=sys.stderr if as_json else sys.stdout)
    return int(totals["failed"] > 0)


def _check(pool: Pool, plans: Sequence[Plan], options: argparse.Namespace) -> int:
    for plan in carry_out(pool, plans, compare_case if options.compare else run_case):
        if options.update_budgets:
            update_budgets(plan)
        elif not options.coverage and not options.compare:
            enforce_budgets(plan)
        has_failed = any(outcome.status == "failed" for outcome in plan.results)
        if plan.outcomes and not options.json and (has_failed or not options.coverage):
            print(output.task_text(plan), flush=True)
    outcomes = [outcome for plan in plans for outcome in plan.results]
    document: dict[str, Any] = {"cases": list(map(output.case_record, outcomes))}
    if options.coverage:
        unchecked = unchecked_targets(options.target or ())
        document |= {"coverage": coverage(plans, unchecked), "unchecked_targets": unchecked}
        if not options.json:
            print(coverage_text(document["coverage"], unchecked))
    if options.compare and not options.json:
        print(output.agreement_text(outcomes))
    return _finish(document, (outcome.status for outcome in outcomes), options.json)


def _time(pool: Pool, plans: Sequence[Plan], options: argparse.Namespace) -> int:
    run_timed_cases(pool, plans)
    outcomes = [outcome for plan in plans for outcome in plan.results]
    if not options.json:
        print(times_text(outcomes))
    document = {"times": list(map(time_record, outcomes))}
    return _finish(document, (outcome.status for outcome in outcomes), options.json)


def _judge(pool: Pool, plans: Sequence[Plan], options: argparse.Namespace) -> int:
    text: Callable[[dict[str, Any]], str]
    if options.validate:
        key, records, text = "tasks", validate(pool, plans), report_text
    else:
        key, records, text = "records", [each.record() for each in grade(pool, plans)], record_text
    for record in () if options.json else records:
        print(text(record))
    return _finish({key: records}, (record["status"] for record in records), options.json)


def _run(pool: Pool, options: argparse.Namespace) -> int:
    if options.new:
        beside = options.new.with_name(f"{options.new.stem}_kernel.py")
        for file in start_task(pool, options.new, (options.paths or [beside])[0]):
            print(f"wrote {file}")
        return 0
    paths = _task_files(options.paths)
    if options.kernel and not options.kernel.exists():
        raise Error(f"{options.kernel} does not exist")
    if options.kernel and not options.kernel.is_dir() and len(paths) > 1:
        raise Error(f"for {len(paths)} tasks, --kernel must be a folder with a NAME.mlir for each")
    chosen = _choose_targets(pool, options)
    selection = Selection(
        chosen,
        options.case,
        options.full,
        options.seed,
        options.device,
        options.kernel,
        options.time,
    )
    plans = make_plans(pool, paths, selection)
    if not any(plan.outcomes for plan in plans):
        hint = "" if options.full else ", or it needs --full"
        hint = " that is `.timed()`" if options.time else hint
        raise Error(f"no case is selected: there is none of that name{hint}")
    if options.list:
        return _list(plans, selection)
    if options.time:
        return _time(pool, plans, options)
    if options.coverage:
        plans = [p for p in plans if not p.cases or any(case.public_tasks for case in p.cases)]
    return (_judge if options.validate or options.kernel else _check)(pool, plans, options)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        parser = _parser()
        options = parser.parse_intermixed_args(arguments)
        if options.new and len(options.paths) > 1:
            parser.error("--new starts one task")
        if options.coverage and options.device in GPUS:
            parser.error("--coverage needs the simulator's counts")
        for name in ("compare", "time"):
            if getattr(options, name) and options.device not in GPUS:
                parser.error(f"--{name} needs a GPU: give --device {' or '.join(GPUS)}")
        with Pool(options.jobs, options.timeout) as pool:
            return _run(pool, options)
    except BrokenPipeError:
        # Python flushes the stream once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Error, ImportError, OSError) as error:
        text = str(error).removeprefix("fly: error: ")
        print(f"fly-check: error: {text}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
