"""Runs a task file to get its cases."""

import functools
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fly.errors import Error
from fly.task import Task
from fly.task.failures import Failure, task_line
from fly.task.scripts import run_file


@dataclass(frozen=True)
class Listing:
    """What can be said of a case without running it."""

    name: str
    is_full: bool
    is_refusal: bool
    is_timed: bool
    public_tasks: tuple[str, ...]
    targets: Sequence[str]  # of its task, unless the command line names some
    exclusions: dict[str, str]  # why each target is skipped
    place: str


def describe_exception(error: BaseException) -> str:
    """An exception in a task's own code, as a located message."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}:{error.offset}: error: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, Error):
        text = error.messages[0].text
    elif isinstance(error, AssertionError):
        text = str(error) or f"`{frames[-1].line}` fails"
    else:
        text = f"{type(error).__name__}: {error}"
    return f"{task_line(frames)}: error: {text}"


@functools.cache
def load_task(path: Path) -> Task:
    try:
        task = getattr(run_file(path), "task", None)
    except Failure:
        raise
    except (Exception, SystemExit) as error:
        raise Failure("task", describe_exception(error)) from None
    if not isinstance(task, Task):
        raise Failure("task", f"{path}:1: error: the file must assign `task = Task()`")
    if not task.cases:
        raise Failure("task", f"{path}:1: error: the task has no case")
    names = Counter(case.name for case in task.cases)
    for case in reversed(task.cases):
        if names[case.name] > 1:
            raise Failure("task", f"{case.place}: error: two cases are named '{case.name}'")
    return task


def source_of(path: Path, task: Task) -> Path:
    return path.parent / task.source if task.source else path.with_suffix(".mlir")


def list_cases(path: Path) -> list[Listing] | str:
    """Or why the file does not load."""
    try:
        task = load_task(path)
    except Failure as failure:
        return str(failure)
    return [
        Listing(
            case.name,
            case.is_full,
            bool(case.refusal),
            bool(case.work),
            case.public_tasks,
            task.targets,
            case.exclusions | task.exclusions,
            case.place,
        )
        for case in task.cases
    ]
