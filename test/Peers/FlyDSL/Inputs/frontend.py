"""Has FlyDSL trace a program and dump its IR, and gives that dump, as it is, to `fly`."""

import itertools
import os
import shutil
import sys
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from flytest import output

FOLDER = Path(sys.argv[1])
shutil.rmtree(FOLDER, ignore_errors=True)
os.environ.update(COMPILE_ONLY="1", FLYDSL_DUMP_IR="1", FLYDSL_RUNTIME_ENABLE_CACHE="0")
# FlyDSL imports PyTorch to know its tensors and streams. These programs pass neither.
sys.modules["torch"] = MagicMock(Tensor=type("Tensor", (), {}))

import flydsl.compiler as flyc  # noqa: E402
import flydsl.expr as fx  # noqa: E402

__all__ = ["dump", "flyc", "fx", "integers", "run", "same", "shared"]
_numbers = itertools.count()
_random = np.random.default_rng(1)


def integers(dtype, *shape):
    """Small whole numbers, so that sums and products are exact in any order."""
    return _random.integers(-4, 5, shape).astype(dtype)


def same(result, expected):
    np.testing.assert_array_equal(result, expected)


def shared(dtype, count):
    """A pointer to fresh LDS."""
    storage = fx.SharedAllocator().allocate(fx.Array[dtype, count, 16])
    return storage.peek().ptr


def _trace(program, arguments, dynamic, log):
    def wrap(array):
        tensor = flyc.from_dlpack(array, assumed_align=16)
        return tensor.mark_layout_dynamic() if dynamic else tensor

    sys.tracebacklimit = 0
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    program(*[wrap(a) if isinstance(a, np.ndarray) else a for a in arguments])


def dump(program, *arguments, chip="gfx942", dynamic=False):
    """The file with the IR that FlyDSL's own passes start from."""
    folder = FOLDER / str(next(_numbers))
    folder.mkdir(parents=True)
    os.environ.update(ARCH=chip, FLYDSL_GPU_ARCH=chip, FLYDSL_DUMP_DIR=str(folder))
    # FlyDSL's back end comes after the dump. It wants ROCm, and may end the process.
    log = folder / "log"
    child = get_context("fork").Process(target=_trace, args=(program, arguments, dynamic, log))
    child.start()
    child.join()
    dumps = list(folder.rglob("00_*.mlir"))
    assert len(dumps) == 1, log.read_text()
    return dumps[0]


def run(program, *arguments, chip="gfx942", dynamic=False, uses=(), warning=None):
    """Compiles the dump to a code object, and runs it in the simulator. Updates arrays in place.

    `uses` are texts that the dump must hold, so that a test keeps covering what it is there for.
    """
    path = dump(program, *arguments, chip=chip, dynamic=dynamic)
    missing = [text for text in uses if text not in path.read_text()]
    assert not missing, f"{path} lacks {missing}"
    code = path.with_suffix(".hsaco")
    output("fly", "compile", path, "--target", chip, "-o", code, warning=warning)
    assert code.read_bytes().startswith(b"\x7fELF")

    files = {i: path.with_name(f"{i}.npy") for i, a in enumerate(arguments) if np.ndim(a)}
    for i, file in files.items():
        np.save(file, arguments[i])
    saves = [f"--save={i}={file}" for i, file in files.items()]
    words = [str(files.get(i, a)) for i, a in enumerate(arguments)]
    command = ["fly", "run", path, "--device=sim", "--target", chip]
    output(*command, *saves, "--", *words, warning=warning)
    for i, file in files.items():
        arguments[i][...] = np.load(file)
