"""A compiled entry within a trial: calls that are watched, and the limits that it must keep."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fly.dtypes import Array
from fly.errors import Error
from fly.program import Entry
from fly.task.bench import Bench, Usage
from fly.task.chips import AMD, known_targets
from fly.task.failures import Failure, Refusal, misuse, task_line
from fly.task.limits import Limit, as_limit
from fly.task.memory import Ledger

# Yields an objection, or an empty string, for each figure that it looks at.
_Rule: TypeAlias = Callable[[], Iterator[str]]

_BYTES = ("global_bytes_read", "global_bytes_written")
_NARROW_BYTES = ("narrow_bytes_read", "narrow_bytes_written")
_TRAFFIC_SLACK = 1.05
_NARROW_SHARE = 0.05
# Those of `figures`. They must be told from counts even on a target that has no report.
REPORT_FIGURES = (
    "vgprs", "agprs", "sgprs", "spills", "scratch_bytes", "lds_bytes", "occupancy",
    "machine_instructions",
)  # fmt: skip


def figures(kernel: Mapping[str, Any]) -> dict[str, int]:
    """The numbers of a kernel's report. The simulator has a count called `instructions` too."""
    numbers = {name: value for name, value in kernel.items() if isinstance(value, int)}
    numbers["machine_instructions"] = numbers.pop("instructions")
    return numbers


def main_loop(loops: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Of the deepest with matrix instructions, that with the most; and among those the longest."""
    return max(
        loops,
        key=lambda loop: (loop["matrix"] and loop["depth"], loop["matrix"], loop["instructions"]),
    )


class Kernel:
    """Limits may be set before or after the calls. Counts are summed over all of them.

    A limit holds wherever its figure exists: counts in the simulator, and a report on AMD's chips.
    """

    def __init__(self, entry: Entry, bench: Bench, ledger: Ledger) -> None:
        self._entry, self._bench, self._ledger = entry, bench, ledger
        self.report = entry.program.report if bench.device.target in AMD else []
        self.usage = Usage()
        self.streamed: list[Array] = []  # the arrays under `limit_traffic`
        self.streams_in_wide_accesses = False
        self._place = task_line()
        self._rules: list[tuple[str, _Rule]] = []
        self._defaults = {"spills": Limit(high=0), "scratch_bytes": Limit(high=0)}

    def __call__(self, /, *positional: object, **named: object) -> None:
        entry = self._entry
        owners: list[object] = []
        try:
            values = entry.read(entry.arrange(positional, named), 0, owners)
            buffers = [
                self._ledger.enter(value, entry.describe(position))
                for position, value in enumerate(values)
                if isinstance(value, np.ndarray)
            ]
            before = {buffer: buffer.bytes.copy() for buffer in buffers}
            try:
                self.usage.add(self._bench.execute(entry, values, list(before)))
            finally:
                for buffer, old in before.items():
                    if (differs := buffer.bytes != old).any():
                        buffer.changed |= differs
        except Error as error:
            raise Refusal("correctness", f"{error}\n{task_line()}: note: called here") from None

    def _add(self, rule: _Rule) -> None:
        self._rules.append((task_line(), rule))

    def _check_figure(self, name: str, limit: Limit) -> Iterator[str]:
        for kernel in self.report:
            yield limit.objection(f"{name} of '{kernel['name']}'", figures(kernel)[name])

    def limit(self, /, **limits: Limit | float) -> None:
        """Limits figures of each kernel's report, and the simulator's totals."""
        known = figures(self.report[0]) if self.report else REPORT_FIGURES

        def rule() -> Iterator[str]:
            for name, limit in limits.items():
                if name in known:
                    yield from self._check_figure(name, as_limit(limit))
                elif name in self.usage.total:
                    yield as_limit(limit).objection(name, self.usage.total[name])
                elif self._bench.counts:
                    names = ", ".join([*known, *self.usage.total])
                    raise Failure("task", f"there is no figure {name!r}, only {names}")

        # What is spilled lies in scratch memory.
        for name in [*limits, *(["scratch_bytes"] if "spills" in limits else [])]:
            self._defaults.pop(name, None)
        self._add(rule)

    def _counts_of(self, *arrays: Array) -> tuple[str, Counter[str]]:
        buffers = dict.fromkeys(map(self._ledger.find, arrays))
        if absent := [buffer for buffer in buffers if buffer not in self.usage.by_buffer]:
            raise Failure("task", f"this kernel was never given {absent[0].name}")
        names = " and ".join(buffer.name.partition(" of '")[0] for buffer in buffers)
        return names, sum((self.usage.by_buffer[buffer] for buffer in buffers), Counter[str]())

    def limit_array(self, array: Array, /, **limits: Limit | float) -> None:
        """Limits the bytes that move to and from one array."""
        for name in limits:
            if name not in _BYTES + _NARROW_BYTES:
                raise misuse(f"an array has no count {name!r}: {', '.join(_BYTES + _NARROW_BYTES)}")

        def rule() -> Iterator[str]:
            for name, limit in limits.items() if self._bench.counts else ():
                label, counts = self._counts_of(array)
                yield as_limit(limit).objection(f"{name} of {label}", counts[name])

        self._add(rule)

    def limit_traffic(
        self, *arrays: Array, least: int | None = None, narrow: float = _NARROW_SHARE
    ) -> None:
        """The rule for a kernel that memory bounds, over the arrays that it streams through.

        It moves at most 1.05 times `least` bytes of them, by default their size; list an array
        twice if it is both read and written. The share `narrow` of those bytes may move in
        accesses of under 128 bits. NVIDIA's chips have no unaligned accesses, so there that share
        is limited only if every row starts at a multiple of 16 bytes.
        """
        if not arrays or not 0 <= narrow <= 1:
            raise misuse("name the arrays that are streamed, and give `narrow` as a share of 1")
        needed = sum(array.nbytes for array in arrays) if least is None else least
        self.streamed += arrays
        self.streams_in_wide_accesses |= needed > 0 and narrow <= _NARROW_SHARE
        pitches = (pitch for array in arrays for pitch in array.strides[:-1])
        if self._bench.device.target not in AMD and any(pitch % 16 for pitch in pitches):
            narrow = _TRAFFIC_SLACK

        def rule() -> Iterator[str]:
            if self._bench.counts:
                label, counts = self._counts_of(*arrays)
                for what, names, share in (
                    ("traffic", _BYTES, _TRAFFIC_SLACK),
                    ("traffic in accesses of under 128 bits", _NARROW_BYTES, narrow),
                ):
                    moved = sum(counts[name] for name in names)
                    limit = Limit(high=int(share * needed))
                    yield limit.objection(f"for {label}, the bytes of {what}", moved)

        self._add(rule)

    def limit_loop(self, kernel: str = "", /, **limits: Limit | float) -> None:
        """Limits the instruction mix of the main loop of kernels with `kernel` in their name."""
        loops = [loop for each in self.report if kernel in each["name"] for loop in each["loops"]]

        def rule() -> Iterator[str]:
            if not loops:
                yield f"there is no loop{f' in a kernel named like {kernel!r}' if kernel else ''}"
                return
            main = main_loop(loops)
            for name, limit in limits.items():
                if not isinstance(main.get(name), int):
                    names = ", ".join(key for key in main if key != "label")
                    raise Failure("task", f"a loop has no figure {name!r}, only {names}")
                yield as_limit(limit).objection(f"{name} in the loop {main['label']}", main[name])

        if self.report:
            self._add(rule)

    def limit_assembly(self, pattern: str, limit: Limit | float, on: Sequence[str] = AMD) -> None:
        """Limits how many lines of these targets' assembly start with a regular expression."""
        names = (on,) if isinstance(on, str) else tuple(on)
        if self._bench.device.target not in known_targets(names):
            return
        expression = re.compile(rf"^\s+(?:{pattern})", re.MULTILINE)

        def rule() -> Iterator[str]:
            count = sum(1 for _ in expression.finditer(self._entry.program.assembly))
            yield as_limit(limit).objection(f"the number of {pattern}", count)

        self._add(rule)

    def objections(self) -> list[str]:
        """A located message for each limit that is broken."""

        def defaults() -> Iterator[str]:
            for name, limit in self._defaults.items():
                yield from self._check_figure(name, limit)

        messages = []
        for place, rule in [(self._place, defaults), *self._rules]:
            try:
                messages += [f"{place}: error: {text}" for text in rule() if text]
            except Failure as failure:
                text = str(failure).rpartition(": error: ")[2]
                raise Failure("task", f"{place}: error: {text}") from None
        return messages
