"""One job, in a process of its own: after a fault, a process cannot use the GPU again."""

import argparse
import contextlib
import gc
import math
import signal
import traceback
from collections.abc import Callable, Iterator
from functools import partial

import contenders
import torch
import triton
import workloads
from contenders import Contender, Recording
from plan import KERNELS, Job, Outcome, Result

import fly

# Guesses, which only choose how many calls go in a graph.
GRAPH_SECONDS, BYTES_A_SECOND, OPERATIONS_A_SECOND = 4e-3, 3e12, 6e14


@contextlib.contextmanager
def _watched(seconds: int) -> Iterator[None]:
    """Ends the process if the GPU hangs."""
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


class Measurement:
    def __init__(
        self, job: Job, options: argparse.Namespace, announce: Callable[[str], None]
    ) -> None:
        """`announce` gets the name of the contender that is about to run, or "" for none."""
        self._job, self._options, self._announce = job, options, announce
        self._checked: list[tuple[Result, Recording]] = []
        # Collecting a program waits for the GPU, which would spoil a capture.
        gc.disable()
        torch.manual_seed(0)
        if not options.dry_run:
            torch.cuda.set_stream(torch.cuda.Stream())
        work = self._work = self._make(job.size)
        self._reference = work.reference()
        moved = sum(tensor.nbytes for tensor in (*work.inputs, *work.outputs))
        card = "No GPU" if options.dry_run else torch.cuda.get_device_name()
        machine = f"{card}, PyTorch {torch.__version__}, Triton {triton.__version__}"
        self.outcome = Outcome("", machine, moved, work.operations)
        seconds = max(moved / BYTES_A_SECOND, work.operations / OPERATIONS_A_SECOND)
        self._calls = min(max(2, round(GRAPH_SECONDS / seconds)), 100)
        self._has_peers = not options.no_peers and not work.operations

    def _place(self) -> torch.device:
        return torch.device("cpu" if self._options.dry_run else "cuda")

    def _make(self, size: tuple[int, ...]) -> workloads.Workload:
        with self._place():
            work: workloads.Workload = getattr(workloads, self._job.kernel)(*size)
        return work

    def _wait(self) -> None:
        if not self._options.dry_run:
            with _watched(10):
                torch.cuda.synchronize()

    def _admit(self, contender: Contender, failures: dict[str, str]) -> None:
        result = contender.result
        self.outcome.results.append(result)
        result.failure = failures.get(result.name, "")
        if result.failure:
            return
        self._announce(result.name)
        try:
            call = contender.build()
            call()
            self._wait()
            with _watched(0 if self._options.dry_run else 30):
                recording = Recording(call, self._calls)
                error = recording.error(contender.reference)
            if error <= 1:
                result.error = error
                self._checked.append((result, recording))
            elif math.isnan(error):
                result.failure = "wrong: an element is NaN, or was not written"
            else:
                result.failure = f"wrong: an element is off by {error:.3g} times what is allowed"
        except Exception as error:
            if not isinstance(error, fly.Error):
                traceback.print_exc(limit=-4)
            result.failure = f"{type(error).__name__}: {error}"
        self._wait()  # raises if the GPU is lost
        self._announce("")

    def prepare(self, failures: dict[str, str]) -> None:
        """Compiles and checks, but for those that have failed already. Others may use the GPU."""
        work, reference = self._work, self._reference
        is_dry = self._options.dry_run
        device = fly.Device.simulator(self._options.dry_run) if is_dry else fly.Device.cuda()
        entrants = [
            Contender(
                Result("Fly", variant.name),
                partial(contenders.build_fly, work, variant, device),
                reference,
            )
            for variant in self._job.variants
        ]
        if work.operations:
            entrants.append(contenders.cublas(work, reference))
        else:
            with self._place():
                entrants += contenders.copies(self.outcome.bytes_moved)
        # Triton's interpreter loses the carry when it rounds to fp8.
        if self._has_peers and not (is_dry and work.outputs[0].dtype == torch.float8_e4m3fn):
            entrants += contenders.in_triton(work, reference)
        for entrant in entrants:
            self._admit(entrant, failures)
        if self._has_peers and not is_dry:
            # Most of a first compilation is start-up. A failure shows again in the real one.
            small = self._make(tuple(map(int, KERNELS[self._job.kernel].dry_size.split("x"))))
            with contextlib.suppress(Exception):
                contenders.build_compiled(small, "default")()
            self._wait()

    def finish(self, failures: dict[str, str]) -> None:
        """Needs the GPU to itself, as does torch.compile, which times kernels to choose one."""
        if self._has_peers:
            mode = self._options.compile_mode
            build = partial(contenders.build_compiled, self._work, mode)
            result = Result("torch.compile", f"torch.compile {mode}")
            self._admit(Contender(result, build, self._reference), failures)
        if self._options.dry_run or not self._checked:
            return
        results, recordings = zip(*self._checked, strict=True)
        with _watched(20 + len(recordings) * self._options.rounds // 20):
            times = contenders.time_in_turns(recordings, self._options.rounds)
        for result, microseconds in zip(results, times, strict=True):
            result.microseconds = microseconds
