"""The simulator and GPUs."""

import contextlib
import ctypes
import sys
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from fly.errors import Error, Inbox, Message
from fly.library import (
    CountCallback,
    FlyMessageHandler,
    MessageCallback,
    String,
    StringCallback,
    library,
)

_KINDS = ("error", "warning", "note")
_print = StringCallback(lambda piece, _: sys.stdout.write(str(piece)))


@dataclass
class Counts:
    """What the simulator counted, by the names of docs/simulator.md. None of it is a time."""

    total: Counter[str] = field(default_factory=Counter)
    by_line: dict[tuple[str, int], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    by_address: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def _destroy(handle: int, _handler: FlyMessageHandler) -> None:
    """Takes the handler to keep it alive: the device may still have something to say."""
    library().flyDeviceDestroy(handle)


class Device:
    """Made by `simulator`, `hip`, `cuda` or `default`. One thread at a time may use it."""

    def __init__(self, create: Callable[..., int], which: int | String) -> None:
        inbox = self.inbox = Inbox()

        def receive(pointer: Any, _: int) -> None:
            m = pointer.contents
            inbox.append(Message(_KINDS[m.kind], str(m.text), str(m.file), m.line, m.column))

        handler = FlyMessageHandler(MessageCallback(receive))
        self.handle = inbox.settle(create(which, handler))
        weakref.finalize(self, _destroy, self.handle, handler)
        library().flyDeviceSetPrintCallback(self.handle, _print, None)
        self.target = str(library().flyDeviceGetChip(self.handle))
        self.is_simulator: bool = library().flyDeviceIsSimulator(self.handle)
        gpu = "cuda" if self.target.startswith("sm_") else "hip"
        self.kind = "sim" if self.is_simulator else gpu
        self.ordinal = which if isinstance(which, int) else 0

    @classmethod
    def simulator(cls, target: str) -> "Device":
        return cls(library().flyDeviceCreateSimulator, String.of(target))

    @classmethod
    def hip(cls, ordinal: int = 0) -> "Device":
        return cls(library().flyDeviceCreateHip, ordinal)

    @classmethod
    def cuda(cls, ordinal: int = 0) -> "Device":
        return cls(library().flyDeviceCreateCuda, ordinal)

    @classmethod
    def default(cls, target: str = "") -> "Device":
        """The first GPU if it is that chip, or else the simulator."""
        return cls(library().flyDeviceCreateDefault, String.of(target))

    def call(self, function: str, *arguments: object) -> int:
        """A function of the C API that takes the device first, and gives 0 if it fails."""
        result: int = getattr(library(), function)(self.handle, *arguments)
        return self.inbox.settle(result)

    def synchronize(self) -> None:
        self.call("flyDeviceSynchronize")

    def _simulator(self) -> int:
        if not self.is_simulator:
            raise Error("this needs the simulator, but the device is a GPU")
        return self.handle

    def set_optimized(self, optimized: bool) -> None:
        """Which IR the simulator runs. At first it is the IR as written, where faults show."""
        library().flySimulatorSetOptimized(self._simulator(), optimized)

    def set_step_limit(self, steps: int) -> None:
        """How many IR instructions a workgroup may run in the simulator; 0 for the default."""
        library().flySimulatorSetStepLimit(self._simulator(), steps)

    @contextlib.contextmanager
    def counting(self) -> Iterator[Counts]:
        """Counts the launches of a `with` block. The counts are there when it ends."""
        counts = Counts()

        def visit(pointer: Any, _: int) -> None:
            count = pointer.contents
            if count.scope == 0:
                counter = counts.total
            elif count.scope == 1:
                counter = counts.by_line[str(count.file), count.line]
            else:
                counter = counts.by_address[count.buffer]
            counter[str(count.name)] += count.value

        library().flySimulatorSetCounting(self._simulator(), True)
        try:
            yield counts
        finally:
            library().flySimulatorSetCounting(self.handle, False)
            library().flySimulatorVisitCounts(self.handle, CountCallback(visit), None)

    def time(self, work: Callable[[], object], warmups: int, runs: int, stream: int = 0) -> float:
        """The mean time in milliseconds of what `work` queues, between a GPU's events."""
        if self.is_simulator:
            raise Error("the simulator gives no times")
        if runs < 1:
            raise Error(f"cannot average {runs} runs")
        for _ in range(warmups):
            work()
        with contextlib.ExitStack() as cleanup:
            events = []
            for _ in range(2 * runs):
                events.append(self.call("flyEventCreate"))
                cleanup.callback(self.call, "flyEventDestroy", events[-1])
            pairs = list(zip(events[::2], events[1::2], strict=True))
            for start, end in pairs:
                self.call("flyEventRecord", start, stream)
                work()
                self.call("flyEventRecord", end, stream)
            total, milliseconds = 0.0, ctypes.c_double()
            for start, end in pairs:
                self.call("flyEventMeasure", start, end, milliseconds)
                total += milliseconds.value
        return total / runs
