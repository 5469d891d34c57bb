"""A module compiled for a device, and calls of its entries."""

import contextlib
import ctypes
import functools
import json
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fly import dlpack
from fly.device import Device
from fly.dtypes import Array, is_float
from fly.errors import Error
from fly.library import FlyArgument, FlyLaunch, FlyTensor, String, library
from fly.module import File, Module
from fly.tensors import Staging, Tensor, check_array

Extent: TypeAlias = int | Sequence[int]
_Value: TypeAlias = int | float | Tensor | Array


def _argument(value: int | float | Tensor, name: str) -> FlyArgument:
    label = String.of(name)
    if isinstance(value, Tensor):
        rank = len(value.shape)
        shape, strides = ((ctypes.c_int64 * rank)(*each) for each in (value.shape, value.strides))
        tensor = FlyTensor(value.address, String.of(value.element_type), rank, shape, strides)
        return FlyArgument(FlyArgument.TENSOR, tensor=tensor, label=label)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return FlyArgument(FlyArgument.INTEGER, integer=value, label=label)
    return FlyArgument(FlyArgument.FLOAT, real=value, label=label)


def _three(what: str, extent: Extent) -> tuple[int, ...]:
    sizes = tuple(extent) if isinstance(extent, Sequence) else (extent,)
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise Error(f"the {what} is {extent}, but must be one to three sizes below 2^32")
    return (*sizes, 1, 1)[:3]


class Entry:
    """A host function to call, or a kernel to launch.

    An argument is a number, a NumPy array, a DLPack tensor or a `Tensor`. None is left out, as is
    an optional argument that the parameters have turned off. `stream` is a hipStream_t or a
    CUstream.
    """

    def __init__(self, program: "Program", handle: int) -> None:
        self.program, self._handle = program, handle
        fly = library()
        positions = range(fly.flyEntryGetNumArguments(handle))
        self.name = str(fly.flyEntryGetName(handle))
        self.argument_names = tuple(str(fly.flyEntryGetArgumentName(handle, i)) for i in positions)
        self.argument_types = tuple(str(fly.flyEntryGetArgumentType(handle, i)) for i in positions)

    def describe(self, position: int) -> str:
        """What messages call an argument."""
        name = "".join(self.argument_names[position : position + 1])
        return f"argument {position}{f' ({name})' if name else ''} of '{self.name}'"

    def arrange(self, positional: Sequence[object], named: Mapping[str, object]) -> list[object]:
        """The arguments in their order. The library checks their number and their types."""
        values = [value for value in positional if value is not None]
        named = {name: value for name, value in named.items() if value is not None}
        for name in named:
            if name in self.argument_names[: len(values)]:
                raise Error(f"{self.describe(self.argument_names.index(name))} is given twice")
            if name not in self.argument_names:
                known = ", ".join(filter(None, self.argument_names)) or "none with a name"
                raise Error(f"'{self.name}' has no argument '{name}': it has {known}")
        for name in self.argument_names[len(values) :] if named else ():
            if name not in named:
                raise Error(f"{self.describe(len(values))} is missing")
            values.append(named[name])
        return values

    def _read(self, value: object, stream: int, owners: list[object]) -> _Value:
        if isinstance(value, np.generic):
            value = float(value.item()) if is_float(value.dtype) else int(value.item())
        if isinstance(value, int) and value.bit_length() > 1023:
            raise Error("it is too large for any type")
        if isinstance(value, int | float | Tensor):
            return value
        if isinstance(value, np.ndarray):
            check_array(value)
            return value
        if not hasattr(value, "__dlpack__"):
            raise Error(f"it is a {type(value).__name__}, not a number, an array or a tensor")
        tensor, owner = dlpack.borrow(value, self.program.device, stream)
        owners.append(owner)
        return tensor

    def read(self, values: Sequence[object], stream: int, owners: list[object]) -> list[_Value]:
        """Each argument in a form that Fly knows. What must outlive those goes to `owners`."""
        result = []
        for position, value in enumerate(values):
            try:
                result.append(self._read(value, stream, owners))
            except Error as error:
                reason = error.messages[0].text
                raise Error(f"cannot pass {self.describe(position)}: {reason}") from error.__cause__
        return result

    @contextlib.contextmanager
    def _staged(self, given: Sequence[object], stream: int) -> Iterator[tuple[Any, int]]:
        owners: list[object] = []
        values = self.read(given, stream, owners)
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        names = self.argument_names + ("",) * len(values)
        with Staging(self.program.device, arrays, stream) as staging:
            arguments = [
                _argument(staging.tensor(value) if isinstance(value, np.ndarray) else value, name)
                for value, name in zip(values, names, strict=False)
            ]
            yield (FlyArgument * len(arguments))(*arguments), len(arguments)
            staging.fetch()

    def _call(self, arguments: tuple[Any, int], stream: int) -> None:
        succeeded = library().flyEntryCallHostFunction(self._handle, *arguments, stream)
        self.program.device.inbox.settle(succeeded)

    def __call__(self, /, *positional: object, stream: int = 0, **named: object) -> None:
        """Arrays of the host hold the results on return. With none, the work is only queued."""
        with self._staged(self.arrange(positional, named), stream) as arguments:
            self._call(arguments, stream)

    def time(
        self,
        /,
        *positional: object,
        warmups: int = 10,
        runs: int = 100,
        stream: int = 0,
        **named: object,
    ) -> float:
        """The mean time of a call on a GPU, in milliseconds. Arrays are copied only once."""
        with self._staged(self.arrange(positional, named), stream) as arguments:
            call = functools.partial(self._call, arguments, stream)
            return self.program.device.time(call, warmups, runs, stream)

    def launch(
        self,
        *positional: object,
        grid: Extent,
        block: Extent,
        cluster: Extent | None = None,
        lds_bytes: int = 0,
        stream: int = 0,
    ) -> None:
        if not 0 <= lds_bytes < 2**32:
            raise Error(f"a launch cannot have {lds_bytes} bytes of LDS")
        clusters = (0, 0, 0) if cluster is None else _three("cluster", cluster)
        launch = FlyLaunch(
            _three("grid", grid), _three("block", block), clusters, lds_bytes, stream
        )
        with self._staged(self.arrange(positional, {}), stream) as arguments:
            succeeded = library().flyEntryLaunchKernel(self._handle, *arguments, launch)
            self.program.device.inbox.settle(succeeded)


def _destroy(handle: int, _device: Device) -> None:
    """Takes the device, which must outlive the program."""
    library().flyProgramDestroy(handle)


class Program:
    """Calling it calls its only host function."""

    def __init__(self, module: Module, device: Device) -> None:
        self.module, self.device = module, device
        self._handle = device.call("flyProgramCreate", module.handle, None)
        weakref.finalize(self, _destroy, self._handle, device)

    def entry(self, name: str = "") -> Entry:
        """A host function. The name may be left out if there is only one."""
        handle = library().flyProgramFindHostFunction(self._handle, String.of(name))
        return Entry(self, self.device.inbox.settle(handle))

    def kernel(self, name: str = "") -> Entry:
        """Likewise a kernel."""
        handle = library().flyProgramFindKernel(self._handle, String.of(name))
        return Entry(self, self.device.inbox.settle(handle))

    def __call__(self, /, *positional: object, stream: int = 0, **named: object) -> None:
        self.entry()(*positional, stream=stream, **named)

    @functools.cached_property
    def _outputs(self) -> list[bytes]:
        """The three together take little longer than one, unless the report may run ptxas."""
        target = self.device.target
        if target.startswith("sm_"):
            return self.module.emit_each(target, "hsaco", "asm")
        return self.module.emit_each(target, "hsaco", "asm", "json")

    @property
    def code_object(self) -> bytes:
        return self._outputs[0]

    @functools.cached_property
    def assembly(self) -> str:
        return self._outputs[1].decode()

    @functools.cached_property
    def report(self) -> list[dict[str, Any]]:
        if len(self._outputs) < 3:
            return self.module.report(self.device.target)
        return list(json.loads(self._outputs[2])["kernels"])


def compile(
    *files: File, target: str = "", device: Device | None = None, **parameters: object
) -> Program:
    """Compiles for `device`: by default the first GPU if it is `target`, or else the simulator."""
    if device and target not in ("", device.target):
        raise Error(f"the device is a {device.target}, but the target is {target}")
    return Program(Module(files, parameters), device or Device.default(target))
