# RUN: env PYTHONPATH=%S/Inputs %python %s
"""LDS bank conflicts for random addresses, against the published phases."""

import numpy as np
from simtest import counts, kernel, rng, wave_size


def runs(n):
    return [list(range(first, first + n)) for first in range(0, 64, n)]


def interleaved(*phases):
    lower = [[lane for low, high in phase for lane in range(low, high + 1)] for phase in phases]
    return lower + [[lane + 32 for lane in phase] for phase in lower]


P8 = interleaved([(0, 3), (20, 23)], [(4, 7), (16, 19)], [(8, 11), (28, 31)], [(12, 15), (24, 27)])
P16 = interleaved([(0, 3), (12, 15), (20, 27)], [(4, 11), (16, 19), (28, 31)])
KNOWN = {
    "gfx942": {
        "r1": (32, runs(32)),
        "r2": (32, runs(16)),
        "r4": (32, P8),
        "w1": (32, runs(32)),
        "w4": (32, runs(8)),
    },
    "gfx950": {
        "r1": (64, runs(64)),
        "r2": (64, runs(32)),
        "r3": (32, P8),
        "r4": (64, P16),
        "w2": (32, runs(16)),
    },
    "gfx1100": {"r1": (32, runs(32)), "r2": (32, runs(16)), "r4": (32, P8)},
    "gfx1201": {"r1": (32, runs(32)), "r2": (32, runs(16)), "r4": (32, runs(8))},
}


def measure(chip, access, starts, align=None):
    """Known and assumed conflicts of one access at the given dwords."""
    t = f"<{access[1]} x i32>"
    instruction = f"load {t}" if access[0] == "r" else f"store {t} zeroinitializer"
    body = f"""%from = getelementptr i32, ptr %starts, i32 %lane
      %start = load i32, ptr %from
      %p = getelementptr i32, ptr addrspace(3) @tile, i32 %start
      ; All lanes write the same bytes, which is no conflict.
      call void @llvm.memset(ptr addrspace(3) @tile, i8 0, i32 8192, i1 0)
      {instruction}, ptr addrspace(3) %p{f", align {align}" if align else ""}"""
    ir = kernel(body, "ptr %starts", "@tile = addrspace(3) global [2048 x i32] undef")
    found = counts(ir, chip, starts.astype(np.int32))
    return found["bank_conflicts"], found["assumed_bank_conflicts"]


def conflicts(starts, dwords, banks, phases):
    total = 0
    for phase in (phase for phase in phases if phase[0] < len(starts)):
        touched = np.unique(starts[phase][:, None] + np.arange(dwords))
        total += np.bincount(touched % banks).max() - 1
    return total


for chip, rows in KNOWN.items():
    for access, (banks, phases) in rows.items():
        dwords = int(access[1])
        for _ in range(2):
            starts = rng.integers(0, 100, wave_size(chip)) * (4 if dwords == 3 else dwords)
            expected = conflicts(starts, dwords, banks, phases)
            assert measure(chip, access, starts) == (expected, 0), (chip, access)

lanes = np.arange(64)
assert measure("gfx942", "r4", 4 * lanes) == (0, 0)
assert measure("gfx942", "r1", 32 * lanes) == (62, 0)
# Aligned to only 4 bytes, the same read is four narrow ones.
assert measure("gfx942", "r4", 4 * lanes, align=4) == (4 * 2 * 3, 0)
assert measure("gfx1250", "r1", 64 * lanes[:32]) == (0, 31)
assert measure("gfx1201", "w1", 32 * lanes[:32]) == (0, 31)
