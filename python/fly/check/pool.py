"""Worker processes. One that crashes or overruns its time costs only the job that it had."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Self, TypeVar

A = TypeVar("A")
R = TypeVar("R")


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a job whose worker ended."""

    reason: str
    timed_out: bool = False


def _serve(connection: Connection, inherited: Sequence[Connection]) -> None:
    # With the parent's ends closed here, a worker notices when the parent is gone.
    for end in inherited:
        end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What kernels and tasks print must not end up in the JSON.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        while True:
            function, argument = connection.recv()
            result = function(argument)
            sys.stdout.flush()
            connection.send(result)
    except (EOFError, BrokenPipeError):
        pass


class _Worker:
    def __init__(self, others: Sequence["_Worker"]) -> None:
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        inherited = [self.connection, *(other.connection for other in others)]
        self.process = context.Process(target=_serve, args=(theirs, inherited))
        self.process.start()
        theirs.close()
        self.job: Any = None
        self.deadline = 0.0

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()

    def obituary(self) -> str:
        self.process.join(1)
        code = self.process.exitcode or 0
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return f"the process crashed: {how}"


class Pool:
    """Workers last from job to job, and so keep what they have compiled."""

    def __init__(self, size: int, timeout: float) -> None:
        self._size, self._timeout = size, timeout
        self._idle: list[_Worker] = []
        self._busy: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._idle + self._busy:
            worker.stop()

    def shrink(self, size: int) -> None:
        """Later runs have at most so many jobs going at a time."""
        self._size = min(self._size, size)

    def stop_idle_workers(self) -> None:
        """Their successors start afresh."""
        while self._idle:
            self._idle.pop().stop()

    def _start(self, function: Callable[[A], R], job: A) -> None:
        worker = self._idle.pop() if self._idle else _Worker(self._busy)
        worker.job, worker.deadline = job, time.monotonic() + self._timeout
        self._busy.append(worker)
        worker.connection.send((function, job))

    def _finish(self, worker: _Worker, has_answered: bool) -> Any:
        self._busy.remove(worker)
        try:
            if has_answered:
                result = worker.connection.recv()
                self._idle.append(worker)
                return result
            lost = Lost(f"it did not end within {self._timeout:g} s", timed_out=True)
        except (EOFError, ConnectionError):
            lost = Lost(worker.obituary())
        worker.stop()
        return lost

    def run(self, function: Callable[[A], R], jobs: Sequence[A]) -> Iterator[tuple[A, R | Lost]]:
        """Each job with its result, as they finish."""
        waiting = deque(jobs)
        while waiting or self._busy:
            while waiting and len(self._busy) < self._size:
                self._start(function, waiting.popleft())
            patience = min(worker.deadline for worker in self._busy) - time.monotonic()
            ready = wait([worker.connection for worker in self._busy], min(max(patience, 0), 3600))
            for worker in list(self._busy):
                if worker.connection in ready or worker.deadline <= time.monotonic():
                    yield worker.job, self._finish(worker, worker.connection in ready)
