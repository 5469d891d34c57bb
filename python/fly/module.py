"""Source files with their parameters, and what they compile to. None of this needs a device."""

import json
import math
import os
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from fly.dtypes import type_name
from fly.errors import Error, Inbox, Message
from fly.library import DiagnosticCallback, String, library

File: TypeAlias = str | os.PathLike[str]
Format: TypeAlias = Literal["hsaco", "asm", "llvm", "mlir", "report", "json"]

# In the order of FlyOutputFormat, and of MlirDiagnosticSeverity.
_FORMATS = ("hsaco", "asm", "llvm", "mlir", "report", "json")
_SEVERITIES = ("error", "warning", "note", "remark")


def targets() -> tuple[str, ...]:
    """The chips that Fly compiles for."""
    return tuple(str(library().flyGetTargetName(i)) for i in range(library().flyGetNumTargets()))


def expression(value: object) -> str:
    """A parameter's value as `-D` takes it. A string is such text already."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, float | np.floating) and not math.isnan(value):
        return repr(float(value))
    if isinstance(value, tuple | list | None):
        parts = [expression(part) for part in value or ()]
        return f"({', '.join(parts)}{',' if len(parts) == 1 else ''})"
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return type_name(value)
    raise Error(f"a parameter cannot be {value!r}: give a number, a dtype, a tuple or a string")


def _release(context: int, modules: list[int]) -> None:
    for module in modules:
        library().flyModuleDestroy(module)
    library().flyContextDestroy(context)


class Module:
    """Parsed files. A later one replaces the functions and parameters of an earlier one."""

    def __init__(self, files: Iterable[File], parameters: Mapping[str, object] = {}) -> None:
        inbox = self._inbox = Inbox()

        def receive(kind: int, file: String, line: int, column: int, text: String, _: int) -> None:
            inbox.append(Message(_SEVERITIES[kind], str(text), str(file), line, column))

        self._reporting = (DiagnosticCallback(receive), None)
        self._context = library().flyContextCreate()
        owned: list[int] = []
        weakref.finalize(self, _release, self._context, owned)

        for file in [files] if isinstance(files, str | os.PathLike) else files:
            part = self._parse(os.fspath(file))
            if owned:
                inbox.settle(library().flyModuleMerge(owned[0], part, *self._reporting))
            else:
                owned.append(part)
        if not owned:
            raise Error("no input file is given")
        self.handle = owned[0]
        for name, value in parameters.items():
            definition = String.of(name), String.of(expression(value))
            inbox.settle(library().flyModuleDefine(self.handle, *definition, *self._reporting))

    def _parse(self, path: str) -> int:
        try:
            source = String.of(Path(path).read_bytes())
        except OSError as error:
            raise Error(f"cannot read {path}: {error.strerror}") from None
        module: int = library().flyModuleCreateParse(
            self._context, source, String.of(path), *self._reporting
        )
        return self._inbox.settle(module)

    def emit(self, target: str, form: Format = "hsaco") -> bytes:
        """What `fly compile --emit` writes, or `fly report` as text or JSON."""
        return self.emit_each(target, form)[0]

    def emit_each(self, target: str, first: Format, *others: Format) -> list[bytes]:
        """As `emit` for each of the formats, from one compilation."""
        for form in (first, *others):
            if form not in _FORMATS:
                raise Error(f"unknown format {form!r}: there are {', '.join(_FORMATS)}")
        fly = library()
        numbers = [_FORMATS.index(form) for form in (first, *others)]
        options = fly.flyCompileOptionsCreate(String.of(target))
        fly.flyCompileOptionsSetFormat(options, numbers[0])
        for number in numbers[1:]:
            fly.flyCompileOptionsAddFormat(options, number)
        compilation = fly.flyCompilationCreate(self.handle, options, *self._reporting)
        try:
            self._inbox.settle(compilation)
            return [bytes(fly.flyCompilationGetOutput(compilation, n)) for n in numbers]
        finally:
            fly.flyCompilationDestroy(compilation)
            fly.flyCompileOptionsDestroy(options)

    def report(self, target: str) -> list[dict[str, Any]]:
        """For each kernel its registers, spills, LDS, occupancy and loops."""
        return list(json.loads(self.emit(target, "json"))["kernels"])
