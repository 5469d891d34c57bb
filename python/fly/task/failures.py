"""How a case ends early, and the line of the task that is to blame."""

import inspect
import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

# What failed: the task file itself, finding a source, compiling, finding the entry, the results,
# or a limit on the code or its counts.
Stage: TypeAlias = Literal["task", "source", "compile", "entry", "correctness", "limits"]

LIBRARIES = (
    f"{Path(__file__).parent.parent}/",
    *(f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "platlib")),
    "<",
)


def task_line(frames: Sequence[traceback.FrameSummary] | None = None) -> str:
    """`file:line` of the innermost frame outside this package and other libraries."""
    if frames is None:
        stack = traceback.walk_stack(inspect.currentframe())
        frames = traceback.StackSummary.extract(stack, lookup_lines=False)[::-1]
    for frame in reversed(frames):
        if not frame.filename.startswith(LIBRARIES) and Path(frame.filename).exists():
            return f"{frame.filename}:{frame.lineno}"
    return "fly-check"


def located(text: str) -> str:
    return f"{task_line()}: error: {text}"


class Failure(Exception):
    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.stage: Stage = stage


class Refusal(Failure):
    """Fly itself gave the error."""


class Skip(Exception):
    pass


def misuse(text: str) -> Failure:
    return Failure("task", located(text))
