"""What a task file declares: its kernel, its targets and its cases."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, Protocol, Self, overload

import numpy as np

from fly.errors import Error
from fly.module import expression, targets
from fly.task.chips import AMD, known_targets
from fly.task.failures import misuse, task_line
from fly.task.public import PUBLIC_TASKS
from fly.task.trial import Trial

P = ParamSpec("P")


class _TakesT(Protocol[P]):
    """mypy matches a function with `**` arguments to no `Concatenate`, unless `t` is positional."""

    def __call__(self, t: Trial, *args: P.args, **kwargs: P.kwargs) -> None: ...


def _exclusions(supported: tuple[str, ...], because: str) -> dict[str, str]:
    if not known_targets(supported) or not because:
        raise misuse("name the targets that are supported, and say why the others are not")
    return {target: because for target in targets() if target not in supported}


def _word(value: object) -> str:
    """An argument's part in the name of a case. It is the same on every run, as it seeds data."""
    if isinstance(value, list | tuple):
        return f"({','.join(map(_word, value))})"
    if isinstance(value, np.ndarray):
        return _word(value.tolist())
    try:
        return "none" if value is None else expression(value)
    except Error:
        own_text = type(value).__repr__ is not object.__repr__
        return getattr(value, "__name__", repr(value) if own_text else type(value).__name__)


@dataclass(frozen=True)
class Work:
    """What a timed call does. 0 means that it is not known."""

    flops: float = 0
    traffic: float = 0  # in bytes


class Case:
    """A function with its arguments. Each method returns the case, so they chain."""

    def __init__(self, name: str, body: Callable[[Trial], None]) -> None:
        self.name, self.body, self.place = name, body, task_line()
        self.is_full = False
        self.public_tasks: tuple[str, ...] = ()
        self.exclusions: dict[str, str] = {}
        self.refusal = ""
        self.work: Work | None = None  # of a case that is only timed

    def named(self, name: str) -> Self:
        """Replaces the name, which is made of the function's and the arguments."""
        self.name = name
        return self

    def full(self, only_then: bool = True) -> Self:
        """Runs it only under --full."""
        self.is_full = only_then
        return self

    def timed(self, *, flops: float = 0, traffic: float = 0) -> Self:
        """Runs it only under --time, up to its first call. By default the traffic is its arrays."""
        if not (0 <= flops < np.inf and 0 <= traffic < np.inf):
            raise misuse("`flops` and `traffic` must be finite, and not negative")
        self.work = Work(flops, traffic)
        return self

    def only(self, *supported: str, because: str) -> Self:
        """Skips it on other targets."""
        self.exclusions |= _exclusions(supported, because)
        return self

    def refused(self, message: str) -> Self:
        """It passes if Fly stops it with an error that contains this text."""
        if not message:
            raise misuse("give some of the text of the refusal")
        self.refusal = message
        return self

    def covers(self, *public_tasks: str) -> Self:
        """Names the public tasks whose variant this is, such as t/rmsnorm2d."""
        for name in public_tasks:
            if name not in PUBLIC_TASKS:
                near = "".join(difflib.get_close_matches(name, PUBLIC_TASKS, 1))
                raise misuse(f"there is no public task {name!r}{near and f'; is it {near}?'}")
        self.public_tasks += public_tasks
        return self


class Task:
    """`source` is relative to the task file; by default NAME.py tests NAME.mlir."""

    def __init__(self, source: str = "", *, entry: str = "") -> None:
        self.source, self.entry = source, entry
        self.cases: list[Case] = []
        self._exclusions: dict[str, str] = {}
        self._invited = set(AMD)

    def only(self, *supported: str, because: str) -> Self:
        """Skips every case on other targets."""
        self._exclusions |= _exclusions(supported, because)
        self._invited.update(supported)
        return self

    def also(self, *more: str) -> Self:
        """Runs on these targets too, whatever `only` has said. At first a task is for AMD's."""
        self._invited.update(known_targets(more))
        for target in more:
            self._exclusions.pop(target, None)
        return self

    @property
    def targets(self) -> list[str]:
        """Those that it runs on, or is shown as skipped on, unless others are asked for."""
        return [target for target in targets() if target in self._invited]

    @property
    def exclusions(self) -> dict[str, str]:
        """Why each target is skipped."""
        uninvited = (target for target in targets() if target not in self._invited)
        return {t: f'the task does not say `.also("{t}")`' for t in uninvited} | self._exclusions

    @overload
    def case(
        self, function: Callable[Concatenate[Trial, P], None], /, *args: P.args, **kwargs: P.kwargs
    ) -> Case: ...

    @overload
    def case(self, function: _TakesT[P], /, *args: P.args, **kwargs: P.kwargs) -> Case: ...

    def case(self, function: Callable[..., None], /, *args: Any, **kwargs: Any) -> Case:
        """Adds a case that calls `function` with a `Trial` and these arguments."""
        words = [*map(_word, (function, *args)), *(f"{k}={_word(v)}" for k, v in kwargs.items())]
        self.cases.append(Case(" ".join(words), lambda trial: function(trial, *args, **kwargs)))
        return self.cases[-1]
