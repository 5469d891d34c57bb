# RUN: %python %s %root
"""The order of flex attention's main loop on gfx950, which a task's limits cannot state."""

import functools
import re
import sys
from collections import Counter
from pathlib import Path

from flytest import run_all

import fly

FLEX = Path(sys.argv[1], "kernels/attention/flex")


@functools.cache
def assembly(**parameters):
    files = [FLEX / "flex.mlir", FLEX / "own_mods.mlir"]
    return fly.Module(files, parameters).emit("gfx950", "asm").decode()


def phases(**parameters):
    """The instructions between the main loop's barriers, on the path with the fewest vector ones:
    that of a whole tile without a rescale. The last part is what follows the fourth barrier."""
    lines = [line.split(";")[0].strip() for line in assembly(**parameters).splitlines()]
    code = [line for line in lines if re.match(r"[a-z]+_|\.LBB", line)]

    def trips(start, at, path):
        while at != start or not path:
            name, _, target = code[at].partition(" ")
            if name == "s_endpgm" or at in path or len(path) > 1000:
                return
            path, at = [*path, at], at + 1
            if "branch" in name:
                yield from trips(start, code.index(target + ":"), path)
                if name == "s_branch":
                    return
        yield [code[i] for i in path]

    def is_step(trip):
        return count(trip, "v_mfma") == 32 and count(trip, "s_barrier") == 4

    # A step starts with its 16 reads of K.
    starts = [i for i, line in enumerate(code) if line.startswith("ds_read_b128")]
    labels = {max(j for j in range(i) if code[j].endswith(":")) for i in starts}
    steps = [trip for label in labels for trip in trips(label, label, []) if is_step(trip)]
    step = min(steps, key=vector_count)
    return [part.strip().splitlines() for part in "\n".join(step).split("s_barrier")]


def count(lines, start):
    return sum(line.startswith(start) for line in lines)


def vector_count(lines):
    return count(lines, "v_") - count(lines, "v_mfma")


def check_phases(parts):
    keys, scores, values, output, _ = parts
    assert count(keys, "ds_read_b128") == count(keys, "ds_") == 16
    assert count(values, "ds_read_b64_tr_b16") == count(values, "ds_") == 32
    for memory in (keys, values):
        assert count(memory, "v_mfma") == count(memory, "v_exp") == 0
        assert [line.split()[-1] for line in memory if "buffer_load_dwordx4" in line] == 2 * ["lds"]
        # The loads just issued stay in flight.
        assert [line for line in memory if "vmcnt" in line] == ["s_waitcnt vmcnt(2) lgkmcnt(0)"]
    for matrix in (scores, output):
        assert count(matrix, "v_mfma_f32_32x32x16_bf16") == count(matrix, "v_exp_f32") == 16
        assert count(matrix, "ds_") == count(matrix, "s_waitcnt") == 0
        assert "s_setprio 1" in matrix
        gaps = re.split(r"v_mfma.*", "\n".join(matrix))
        assert max(vector_count(gap.splitlines()) for gap in gaps) <= 8, matrix
    assert sum(map(vector_count, parts)) <= 200


def mix(parts):
    """An address may be scaled before its addition or in it."""
    names = [line.split()[0] for part in parts for line in part if line.startswith("v_")]
    return Counter(name.replace("v_lshl_add_u32", "v_add_u32_e32") for name in names)


def test_dense():
    check_phases(phases())
    stores = re.findall(r"(?:global|buffer)_store_\w+", assembly())
    assert stores == 8 * ["global_store_dwordx4"]


def test_whole_tiles_skip_the_mask():
    for mask in ("@causal", "@own_causal"):
        check_phases(phases(MASK_MOD=mask))
        assert mix(phases(MASK_MOD=mask)) == mix(phases())


def test_an_additive_mod_changes_no_base():
    """It adds the scaling, in pairs, and its own multiply-add: no product with ln 2 or log2(e)."""

    def products(parts):
        return sum(n for name, n in mix(parts).items() if re.search("(mul|fma).*_f32", name))

    for mod in ("(@alibi, 0)", "@own_alibi"):
        modified = phases(SCORE_MOD=mod, EXTRA="(@head_slopes,)")
        assert products(modified) <= products(phases()) + 16 + 32


run_all(globals())
