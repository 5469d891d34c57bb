"""The atom tables as Python sees them."""

import ast
import re
from typing import NamedTuple

import numpy as np
from flytest import CHIPS, compile_to, module, output, refused


class Atom(NamedTuple):
    type: str
    chips: list
    layouts: list  # arrays of offsets, by [thread, value]

    @property
    def family(self):
        return re.match(r"!\w+\.([\w.]+)", self.type)[1]


def flatten(tree):
    return [leaf for mode in tree for leaf in flatten(mode)] if isinstance(tree, tuple) else [tree]


def offsets(layout):
    shape, stride = map(ast.literal_eval, layout.split(":"))
    modes = []
    for extents, strides in zip(map(flatten, shape), map(flatten, stride), strict=True):
        digits = np.unravel_index(np.arange(np.prod(extents)), extents, order="F")
        modes.append(np.dot(strides, digits))
    return np.add.outer(*modes)


def all_atoms(nvidia=False):
    """Those of fly_nvvm, or else the others."""
    rows = [line.split("\t") for line in output("list-atoms").splitlines()]
    return [
        Atom(row[0], re.findall(r"gfx\d+", row[1]), [*map(offsets, row[2:])])
        for row in rows
        if row[0].startswith("!fly_nvvm") == nvidia
    ]


def bits(type_):
    return int(re.search(r"\d+", type_)[0])


def check_instructions(cases):
    """Each (atom, kernel, mnemonic by chip) gives that instruction on the atom's chips."""
    for chip in CHIPS:
        chosen = [case for case in cases if chip in case[0].chips]
        assembly = compile_to("asm", module(*(kernel for _, kernel, _ in chosen)), chip)
        for atom, kernel, mnemonic in chosen:
            body = re.search(rf"^{kernel.name}:(.*?)^\.Lfunc_end", assembly, re.M | re.S)[1]
            assert re.search(rf"\t{mnemonic(chip)}", body), f"{atom.type} on {chip}:\n{body}"


def check_refusals(cases):
    """And on every other chip, an error at the op that uses it."""
    for atom, kernel, _ in cases:
        for chip in set(CHIPS) - set(atom.chips):
            message = f"does not exist on {chip}, only on" if atom.chips else "exists on none of"
            line = str(kernel).split("\n")[refused(message, kernel, chip) - 1]
            assert re.search(r'"fly\.(gemm|copy)', line), line
