"""Figures of a kernel's assembly, read in one way whichever compiler wrote it."""

import math
import re
from collections import Counter
from dataclasses import dataclass

LDS_BYTES = {"gfx942": 64 * 1024, "gfx950": 160 * 1024}
REGISTERS, REGISTER_GRANULE, MOST_WAVES, SIMDS = 512, 8, 8, 4


@dataclass
class MachineCode:
    instructions: int
    registers: int  # VGPRs and AGPRs
    spills: int
    occupancy: int
    main_loop: Counter[str]  # by instruction; that with the most MFMAs

    def others_per_matrix(self) -> float:
        matrix = matrix_count(self.main_loop)
        return self.main_loop.total() / matrix - 1 if matrix else math.nan


def matrix_count(instructions: Counter[str]) -> int:
    return sum(count for name, count in instructions.items() if name.startswith("v_mfma"))


def blocks_of(assembly: str) -> tuple[list[Counter[str]], list[list[int]]]:
    """The instructions of each basic block, and the blocks that may follow it."""
    blocks: list[Counter[str]] = [Counter()]
    labels, branches = {}, {}
    for line in assembly.partition(".amdhsa_kernel")[0].splitlines():
        if label := re.match(r"(\.LBB\w+):", line):
            labels[label[1]] = len(blocks)
            blocks.append(Counter())
        elif instruction := re.match(r"\s+([a-z]\w+) *(\.LBB\w+)?", line):
            blocks[-1][instruction[1]] += 1
            if instruction[2] or instruction[1] == "s_endpgm":
                branches[len(blocks) - 1] = instruction[2]
                blocks.append(Counter())
    following = []
    for i, block in enumerate(blocks):
        falls = i + 1 < len(blocks) and not block["s_branch"] and not block["s_endpgm"]
        following.append([i + 1] * falls + ([labels[branches[i]]] if branches.get(i) else []))
    return blocks, following


def main_loop(blocks: list[Counter[str]], following: list[list[int]]) -> Counter[str]:
    """Of the loops that hold no other, that with the most MFMAs, seldom-taken branches included."""

    def reached(start: int, avoided: int) -> set[int]:
        found, todo = set(), [start]
        while todo:
            if (block := todo.pop()) not in found and block != avoided:
                found.add(block)
                todo += following[block]
        return found

    loops = []
    for header in reached(0, -1):
        dominated = reached(0, -1) - reached(0, header) - {header}
        latches = {block for block in dominated | {header} if header in following[block]}
        if latches:
            loops.append(
                {header} | {block for block in dominated if latches & reached(block, header)}
            )
    innermost = [loop for loop in loops if not any(other < loop for other in loops)]
    totals = [sum((blocks[i] for i in loop), Counter[str]()) for loop in innermost]
    return max(totals, key=matrix_count, default=Counter())


def read(assembly: str, chip: str, threads: int, dynamic_lds: int) -> MachineCode:
    def field(name: str) -> int:
        return int(re.findall(rf"\.{name}: +(\d+)", assembly)[0])

    blocks, following = blocks_of(assembly)
    registers, lds = field("vgpr_count"), field("group_segment_fixed_size") + dynamic_lds
    waves = min(REGISTERS // REGISTER_GRANULE // -(-registers // REGISTER_GRANULE), MOST_WAVES)
    # Only whole workgroups are resident.
    groups = min(SIMDS * waves // (threads // 64), LDS_BYTES[chip] // max(lds, 1))
    return MachineCode(
        sum(block.total() for block in blocks),
        registers,
        field("vgpr_spill_count") + field("sgpr_spill_count"),
        groups * (threads // 64) // SIMDS,
        main_loop(blocks, following),
    )
