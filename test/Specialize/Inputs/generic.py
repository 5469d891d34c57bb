"""Running generic kernels through the tools, so that the sanitizer build runs them too."""

import tempfile
from pathlib import Path

import numpy as np
from flytest import tool


def storable(array):
    return (
        array.view(f"u{array.itemsize}")
        if array.dtype.kind not in "biu"
        and array.dtype.name not in ("float16", "float32", "float64")
        else array
    )


def attempt(source, *arguments, chip="gfx942", options=(), device="sim"):
    """Calls the entry with `fly run`. Arrays are updated in place."""
    with tempfile.TemporaryDirectory() as folder:
        words, saves = [], []
        for i, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                np.save(Path(folder) / f"{i}.npy", storable(argument))
                saves += ["--save", f"{i}={folder}/out{i}.npy"]
                argument = f"{folder}/{i}.npy"
            words.append(str(argument))
        command = ["fly", "run", "-", "--target", chip, "--device", device, *options, *saves]
        result = tool(*command, "--", *words, text=source)
        for i, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray) and result.returncode == 0:
                argument[...] = np.load(f"{folder}/out{i}.npy").view(argument.dtype)
    return result


def run(source, *arguments, **options):
    result = attempt(source, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def kernel(signature, body, block=1, before=""):
    """An entry that hands its arguments, given as {name: type}, to one block."""
    names = ", ".join(f"%{name}" for name in signature)
    types = ", ".join(f"%{name}: {type_}" for name, type_ in signature.items())
    return (
        f'fly.import "common/ids.mlir"\n{before}\nfly.kernel @k({names}) {{\n{body}\n}}\n'
        f"fly.entry @e({types}) {{ fly.launch @k({names}) grid 1 block {block} }}\n"
    )
