"""References from a PyTorch `Model` with `get_inputs`, the form of KernelBench's problems."""

import copy
import importlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fly.dtypes import Array, DType
from fly.task.failures import misuse
from fly.task.scripts import run_file


@dataclass(frozen=True)
class Model:
    """A model's run, as NumPy arrays. A tensor without dimensions has one, of size 1."""

    inputs: dict[str, Array | float]  # by the names that `forward` gives them
    weights: dict[str, Array]  # its parameters and buffers
    references: list[Array]  # its results, with floats computed in f64
    types: list[DType]  # the types that those have when the model runs as it is


def _torch() -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        advice = "set FLY_PYTHON to a Python that has it"
        raise misuse(f"a model needs PyTorch ({error}): {advice}") from None


def _array(tensor: Any) -> Array:
    """A copy. PyTorch gives NumPy no narrow floats, so this goes through the bytes."""
    torch = _torch()
    name = str(tensor.dtype).removeprefix("torch.").replace("float4_e2m1fn_x2", "uint8")
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    data: Array = flat.view(torch.uint8).numpy()
    return data.view(np.dtype(name)).reshape(tuple(tensor.shape) or 1).copy()


def _results(returned: object) -> list[Any]:
    results = list(returned) if isinstance(returned, tuple | list) else [returned]
    if not results or not all(map(_torch().is_tensor, results)):
        raise misuse("the model must return a tensor, or a tuple of tensors")
    return results


def _run_in_f64(model: Any, inputs: list[Any]) -> list[Any]:
    """Casts to 16 and 32 bits become casts to f64. Narrower ones quantise, and so they stay."""
    torch = _torch()
    rounding = (torch.float32, torch.float16, torch.bfloat16)
    casts = (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)

    def widened(value: Any) -> Any:
        return torch.float64 if any(value is dtype for dtype in rounding) else value

    def call(_mode: Any, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in casts:
            return args[0].double()
        if function is torch.Tensor.view:
            return function(*args, **(kwargs or {}))
        return function(*map(widened, args), **{k: widened(v) for k, v in (kwargs or {}).items()})

    def copied(value: Any) -> Any:
        return value.to(widened(value.dtype), copy=True) if torch.is_tensor(value) else value

    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = copied(tensor.data)
    mode = type("InF64", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with mode():
            return _results(model(*map(copied, inputs)))
    finally:
        torch.set_default_dtype(default)


def _input_names(model: Any, count: int) -> list[str]:
    parameters = inspect.signature(model.forward).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return [names[i] if i < len(names) else f"input{i}" for i in range(count)]


def run_model(path: Path, seed: int, sizes: Mapping[str, object]) -> Model:
    torch = _torch()
    torch.manual_seed(seed)
    source = run_file(path)
    for name in ("Model", "get_inputs", *sizes):
        if not hasattr(source, name):
            raise misuse(f"{path} does not define {name}")
    vars(source).update(sizes)
    with torch.no_grad():
        model = source.Model(*getattr(source, "get_init_inputs", list)()).eval()
        given = list(source.get_inputs())
        inputs: dict[str, Array | float] = {}
        for name, value in zip(_input_names(model, len(given)), given, strict=True):
            if torch.is_tensor(value) or isinstance(value, int | float):
                inputs[name] = _array(value) if torch.is_tensor(value) else value
            elif value is not None:
                raise misuse(
                    f"the input {name} is a {type(value).__name__}, not a tensor or number"
                )
        state = (*model.named_parameters(), *model.named_buffers())
        weights = {name: _array(tensor) for name, tensor in state}
        # Both runs get copies, as a model may change its inputs and its own state.
        clones = [value.clone() if torch.is_tensor(value) else value for value in given]
        own = [_array(result) for result in _results(copy.deepcopy(model)(*clones))]
        references = [_array(result) for result in _run_in_f64(model, given)]
    if [each.shape for each in own] != [each.shape for each in references]:
        raise misuse("in f64 the model's results have other shapes; does it reinterpret bits?")
    return Model(inputs, weights, references, [each.dtype for each in own])
