"""Times Fly's kernels on an NVIDIA GPU beside Triton, torch.compile, cuBLAS and a plain copy.

Each contender is first held to an f64 reference, by replaying the graph that is then timed over
poisoned outputs. Jobs compile side by side, and take the GPU in turns for timing. It needs PyTorch,
Triton, ml_dtypes and the package `fly`. The exit status is 1 if anything failed or was wrong.
"""

import argparse
import contextlib
import dataclasses
import fcntl
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import markdown_tables
from plan import KERNELS, Job, Outcome, make_jobs

MAX_LOST_PROCESSES = 3  # for each job


def _work(
    job: Job, options: argparse.Namespace, failures: dict[str, str], lock: str, pipe: Connection
) -> None:
    """Sends the name of each contender as it starts, and at last an Outcome."""
    # Never closed, so that the process's end does not disturb the next one's timing.
    turn = os.open(lock, os.O_RDONLY)
    fcntl.flock(turn, fcntl.LOCK_SH)
    try:
        # Slow, so it is left to the processes.
        from measurement import Measurement

        measurement = Measurement(job, options, pipe.send)
        measurement.prepare(failures)
        fcntl.flock(turn, fcntl.LOCK_UN)
        fcntl.flock(turn, fcntl.LOCK_EX)
        measurement.finish(failures)
        pipe.send(measurement.outcome)
    except Exception as error:
        traceback.print_exc(limit=-4)
        pipe.send(Outcome(f"{type(error).__name__}: {error}".splitlines()[0]))
    os._exit(0)


def _attempt(
    job: Job, options: argparse.Namespace, failures: dict[str, str], lock: str, deadline: float
) -> tuple[Outcome, list[str]]:
    """Also gives what the process announced. If it failed, the last of those is to blame."""
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, options, failures, lock, writer))
    process.start()
    writer.close()
    announced = [""]
    try:
        while reader.poll(max(0, deadline - time.monotonic())):
            if isinstance(message := reader.recv(), Outcome):
                return message, announced
            announced.append(message)
        return Outcome("the time limit was reached"), [""]
    except EOFError:
        process.join()
        hung = process.exitcode == -signal.SIGALRM
        return Outcome("it hung" if hung else f"it ended with status {process.exitcode}"), announced
    finally:
        process.kill()
        process.join()


def _run(options: argparse.Namespace, lock: str, deadline: float, job: Job) -> Outcome:
    """Starts again without a contender that takes the process with it."""
    failures: dict[str, str] = {}
    for lost in range(1, MAX_LOST_PROCESSES + 2):
        outcome, announced = _attempt(job, options, failures, lock, deadline)
        if not outcome.failure or not announced[-1]:
            break
        failures[announced[-1]] = outcome.failure
        if lost == MAX_LOST_PROCESSES:
            untried = (variant.name for variant in job.variants if variant.name not in announced)
            failures = dict.fromkeys(untried, "not tried, after so many faults") | failures
    return outcome


def _driver() -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader", "--id=0"]
        return ", driver " + subprocess.check_output(query, text=True, timeout=10).strip()
    return ""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("kernels", nargs="*", metavar="KERNEL[:SIZE]",
        help=f"of {', '.join(KERNELS)}, such as rmsnorm:16384x8192; by default all")  # fmt: skip
    add("--no-peers", action="store_true", help="leave out Triton and torch.compile")
    add("--sweep", action="append", default=[], metavar="KERNEL:NAME=VALUE,...",
        help="also try these parameters of Fly's. Several sweeps multiply; BM/BN=64/128,128/64 "
        "varies two together. A further source goes by its file's name")  # fmt: skip
    add("--source", action="append", default=[], metavar="KERNEL:FILE",
        help="a further source of Fly's, with the same arguments")  # fmt: skip
    add("--compile-mode", default="default", help="the mode of torch.compile",
        choices=["default", "max-autotune-no-cudagraphs"])  # fmt: skip
    add("--rounds", type=int, default=21, help="how often each contender is timed")
    add("--time-limit", type=int, default=240, metavar="SECONDS", help="for the whole run")
    add("--json", type=Path, metavar="FILE", help="also write every time there")
    add("--dry-run", nargs="?", const="sm_90", metavar="CHIP",
        help="without a GPU, only check: small sizes, in Fly's simulator and Triton's")  # fmt: skip
    return parser


def main() -> int:
    parser = _parser()
    options, start = parser.parse_args(), time.monotonic()
    try:
        jobs = make_jobs(options.kernels, options.source, options.sweep, bool(options.dry_run))
    except ValueError as error:
        parser.error(str(error))
    if options.rounds < 2:
        parser.error("a spread needs two rounds or more")
    # The jobs are parallel enough.
    os.environ |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}
    # They end without tidying up, which the tracker of their semaphores then does.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    if options.dry_run:
        os.environ["TRITON_INTERPRET"] = "1"

    outcomes = []
    workers = min(os.cpu_count() or 1, 8)
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor(workers) as pool:
        run = partial(_run, options, lock.name, start + options.time_limit)
        for job, outcome in zip(jobs, pool.map(run, jobs), strict=True):
            outcomes.append((job, outcome))
            print(markdown_tables.details(job, outcome), flush=True)
    machine = max(outcome.machine for _, outcome in outcomes) + _driver()
    print(f"### Summary\n\n{machine}. The run took {time.monotonic() - start:.0f} s.\n")
    print(markdown_tables.summary(outcomes))
    if options.json:
        records = [{"job": job.name, **dataclasses.asdict(outcome)} for job, outcome in outcomes]
        options.json.write_text(json.dumps({"machine": machine, "jobs": records}, indent=1) + "\n")
    return any(o.failure or any(r.failure for r in o.results) for _, o in outcomes)


if __name__ == "__main__":
    sys.exit(main())
