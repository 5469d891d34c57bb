# RUN: %python %s
"""Swizzles written in arith keep their value, and lose the addends that pass them untouched."""

import re

import numpy as np
from flytest import Kernel, opt, pointer, run, run_all


def kernel_for(addend, mask=0b111000000, shift=3):
    k = Kernel(pointer("i32"), "i32", "i32")
    out, x, y = k.arguments
    total = k.arith("addi", addend(k, y), x)
    swizzled = k.arith("xori", k.arith("shrui", k.arith("andi", total, mask), shift), total)
    k.do("ptr.store", swizzled, out)
    return k


def promised(k, y):
    k.do("print", k.tuple("(4,?{div=1024})", y))
    return y


def selected(k, y):
    condition = k.arith("cmpi ne", y, 0)
    return k.emit(f"arith.select {condition}, {k.constant(1024)}, {k.constant(512)} : i32", "i32")


# How to make the addend, its value for y = 3072, and whether all of it can leave the swizzle.
ADDENDS = [
    (lambda k, _: k.constant(1536), 1536, True),
    (lambda k, _: k.constant(-512), -512, True),
    (lambda k, _: k.constant(1536 + 72), 1608, False),
    (lambda k, y: k.arith("muli", y, 512), 3072 * 512, True),
    (lambda k, y: k.arith("muli", y, 256), 3072 * 256, False),
    (lambda k, y: k.arith("shli", y, 9), 3072 << 9, True),
    (lambda k, y: k.arith("addi", k.arith("shli", y, 10), 512), (3072 << 10) + 512, True),
    (selected, 1024, True),
    (promised, 3072, True),
    (lambda _, y: y, 3072, False),
]


def swizzles_x_alone(kernel):
    return bool(re.search(r"arith.andi %arg1,", opt(kernel, "--fly-int-swizzle-simplify")))


def test_addends():
    for addend, value, leaves in ADDENDS:
        k = kernel_for(addend)
        assert swizzles_x_alone(k) == leaves, value
        out = np.zeros(1, np.int32)
        run(k, out, 459, 3072, passes=["--fly-int-swizzle-simplify"])
        assert out[0] == (459 + value) ^ (((459 + value) & 0b111000000) >> 3), value


def test_what_is_no_swizzle_stays():
    for mask, shift in (0b101000000, 3), (0b111000000, 7):
        assert not swizzles_x_alone(kernel_for(ADDENDS[0][0], mask, shift))


run_all(globals())
