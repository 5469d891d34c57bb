"""`fly-check --new`: a task and a kernel to fill in, from a PyTorch model."""

import os
import re
from pathlib import Path

from fly.check.loading import describe_exception
from fly.check.pool import Lost, Pool
from fly.dtypes import Array, is_float, type_name
from fly.errors import Error
from fly.task.failures import Failure
from fly.task.pytorch import Model, run_model
from fly.task.trial import SKELETON

_KERNEL = """\
// Computes what the model in {model} does.

fly.kernel @{name}_kernel({names}) {{
}}

fly.entry @{name}(
    {typed}) {{
  fly.assert false, "{skeleton}"
  fly.launch @{name}_kernel({names}) grid 1 block @wave_size
}}
"""

_TASK = '''\
"""Holds {name}.mlir to the model in {model}."""

from fly.task import Task, Trial{imports}


def matches_the_model(t: Trial) -> None:
    model = t.model("{model}")
    outputs = [t.output(r.shape, d) for r, d in zip(model.references, model.types, strict=True)]
    t.compile()(*outputs, *model.inputs.values(), *model.weights.values())
{checks}


task = Task()
task.case(matches_the_model)
'''

_FLOAT_CHECK = """\
    # One rounding, and a guess at the error of f32 arithmetic. Put your own analysis here.
    size = abs(wide(model.references[{i}]))
    bound = roundoff(model.types[{i}]) * size + 2**-18 * size[size < float("inf")].max(initial=0)
    t.expect(outputs[{i}], wide(model.references[{i}]), bound)"""
_EXACT_CHECK = "    t.expect(outputs[{i}], model.references[{i}])"


def _identifier(text: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", text, flags=re.ASCII)


def _type(value: Array | float) -> str:
    if isinstance(value, int):
        return "i1" if isinstance(value, bool) else "i32" if abs(value) < 2**31 else "i64"
    return "f32" if isinstance(value, float) else f"{type_name(value.dtype)}{list(value.shape)}"


def _arguments(model: Model) -> dict[str, str]:
    """The entry's names and types: results, inputs, then weights."""
    wanted = [
        (f"out{i if len(model.types) > 1 else ''}", f"{type_name(dtype)}{list(reference.shape)}")
        for i, (reference, dtype) in enumerate(zip(model.references, model.types, strict=True))
    ]
    wanted += [
        (name, _type(value)) for name, value in (*model.inputs.items(), *model.weights.items())
    ]
    arguments: dict[str, str] = {}
    for name, type_text in wanted:
        name = f"%{_identifier(name)}"
        while name in arguments:
            name += "_"
        arguments[name] = type_text
    return arguments


def _texts(paths: tuple[Path, Path]) -> tuple[str, str] | str:
    """The task and the kernel, or an error."""
    model_file, task = paths
    try:
        model = run_model(model_file, 0, {})
        arguments = _arguments(model)
    except Failure as failure:
        return str(failure)
    except (Exception, SystemExit) as error:
        return describe_exception(error)
    floats = [is_float(dtype) for dtype in model.types]
    checks = [(_FLOAT_CHECK if f else _EXACT_CHECK).format(i=i) for i, f in enumerate(floats)]
    relative = os.path.relpath(model_file, task.parent)
    imports = ", roundoff, wide" if any(floats) else ""
    return (
        _TASK.format(name=task.stem, model=relative, imports=imports, checks="\n".join(checks)),
        _KERNEL.format(
            name=_identifier(task.stem),
            model=relative,
            names=", ".join(arguments),
            typed=",\n    ".join(f"{name}: {text}" for name, text in arguments.items()),
            skeleton=SKELETON,
        ),
    )


def start_task(pool: Pool, model_file: Path, task: Path) -> list[Path]:
    """Returns the files that it wrote. It replaces none."""
    files = [task, task.with_suffix(".mlir")]
    if task.suffix != ".py":
        raise Error(f"the name of a task ends in .py, but that of {task} does not")
    if not model_file.is_file():
        raise Error(f"{model_file} does not exist")
    if taken := [file for file in files if file.exists()]:
        raise Error(f"{taken[0]} exists already")
    [(_, texts)] = pool.run(_texts, [(model_file, task)])
    if not isinstance(texts, tuple):
        reason = texts.reason if isinstance(texts, Lost) else texts
        raise Error(f"cannot run {model_file}:\n{reason}")
    task.parent.mkdir(parents=True, exist_ok=True)
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    return files
