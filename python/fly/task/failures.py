"""How a case ends early, and the line of the task that is to blame."""

import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

# What failed: the task file itself, compiling, the results, or a limit on the code or its counts.
Stage: TypeAlias = Literal["task", "compile", "correctness", "limits"]

_LIBRARIES = (
    f"{Path(__file__).parent.parent}/",
    *(f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "platlib")),
    "<",
)


def task_line(frames: Sequence[traceback.FrameSummary] | None = None) -> str:
    """`file:line` of the innermost frame outside this package and other libraries."""
    for frame in reversed(traceback.extract_stack() if frames is None else frames):
        if not frame.filename.startswith(_LIBRARIES) and Path(frame.filename).exists():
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
