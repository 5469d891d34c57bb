"""Running generic kernels for sm_90: in the simulator, or with FLY_TEST_DEVICE=cuda on a GPU."""

import os
import shutil
import subprocess

import generic
import numpy as np
from flytest import compile_to

DEVICE = os.environ.get("FLY_TEST_DEVICE", "sim")
rng = np.random.default_rng(11)


def assemble(ptx):
    """Has ptxas accept the text, for the target that it names, without a word."""
    target = ptx.split(".target ")[1].split()[0]
    command = ["ptxas", f"-arch={target}", "--warn-on-spills", "-o", os.devnull, "-"]
    result = subprocess.run(command, input=ptx, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and not result.stderr, result.stderr


def run(source, *arguments):
    """Arrays are updated in place. Returns the PTX."""
    generic.run(source, *arguments, chip="sm_90", device=DEVICE)
    ptx = compile_to("asm", source, "sm_90")
    if shutil.which("ptxas"):
        assemble(ptx)
    return ptx


def small_integers(shape, dtype):
    return rng.integers(-4, 5, shape).astype(dtype)
