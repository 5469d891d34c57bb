# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""Flex attention needs each of its waits and barriers: the simulator reports a kernel without one."""

import shutil
import sys
from pathlib import Path

import numpy as np
from flytest import run_all

import fly

FLEX = Path(sys.argv[1], "kernels/attention/flex")


def fault(old, new, chip="gfx950"):
    """What the simulator says of the kernel with this change to its pipeline."""
    shutil.copytree(FLEX, "flex", dirs_exist_ok=True)
    text = (FLEX / "pipeline.mlir").read_text()
    assert old in text
    Path("flex/pipeline.mlir").write_text(text.replace(old, new))
    device = fly.Device.simulator(chip)
    kernel = fly.compile("flex/flex.mlir", target=chip, device=device, T=np.float16)
    q, k = np.ones((1, 8, 1, 128), np.float16), np.ones((1, 256, 1, 128), np.float16)
    try:
        kernel(q.copy(), q, k, k)
    except fly.Error as error:
        return error.messages[0].text
    return ""


def test_as_it_is():
    assert fault("fly.do", "fly.do") == ""


def test_no_wait_before_the_barrier():
    for chip in ("gfx942", "gfx950"):
        assert "missing wait" in fault("fly.do @wait_for_loads(%in_flight)", "", chip)


def test_too_weak_a_wait():
    assert "missing wait" in fault("@end_memory_phase(%loads)", "@end_memory_phase(%loads + 1)")


def test_one_slot():
    found = fault("%ahead, %slot xor 1", "%ahead, %slot")
    assert "LDS race" in found or "missing wait" in found, found


def test_the_groups_are_staggered():
    """Without their last barrier, the first four waves read V before the others have waited."""
    assert "missing wait" in fault("%is_staggered and %wave < 4", "false")


run_all(globals())
