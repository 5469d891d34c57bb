# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""`fly tune` without a GPU: its sweeps, what it drops, and the laws that its estimates obey."""

import json
import subprocess
import sys
from pathlib import Path

from flytest import output

GEMM = f"{sys.argv[1]}/kernels/gemm/gemm.mlir"
SIM = ["--device", "sim", "--target", "gfx942"]


def tune(*words):
    return json.loads(output("fly", "tune", "--json", *SIM, *words))


def scores(result):
    found = {
        ",".join(each["parameters"].values()): each[result["ranked_by"]]
        for each in result["candidates"]
    }
    assert list(found.values()) == sorted(found.values()), found
    return found


def reasons(result):
    return {",".join(each["parameters"].values()): each["reason"] for each in result["dropped"]}


# A gfx942 SIMD takes 16 cycles for 16x16x16 products, and an MI300X has 304 CUs of four.
PEAK = 16 / (2 * 16**3)

result = tune(GEMM, "-DBM=64,128", "-DBK=32,48", "-DT=f16")
assert result["ranked_by"] == "estimated_cycles_per_mflop", result
rates = scores(result)
# The larger tile has the longer loop, and is better for all that.
assert list(rates) == ["128,32", "64,32"] and PEAK * 1e6 < rates["128,32"] < 1.5 * PEAK * 1e6, rates
assert list(reasons(result)) == ["64,48", "128,48"]
assert "gemm.mlir:" in reasons(result)["64,48"] and "BK must be" in reasons(result)["64,48"]
(kernel,) = json.loads(output("fly", "report", GEMM, *SIM[2:], "-DT=f16", "--json"))["kernels"]
best = result["candidates"][0]
assert [best[key] for key in ("registers", "lds_bytes", "occupancy")] == [
    kernel[key] for key in ("vgprs", "lds_bytes", "occupancy")
]


def gemm_cycles(m, k, *sweep):
    n = 38 * 128
    tensors = [f"bf16[{rows},{columns}]" for rows, columns in ((m, n), (m, k), (n, k))]
    result = tune(GEMM, f"-DN={n}", f"-DK={k}", *sweep, "--sample", "2", "--", *tensors)
    assert result["ranked_by"] == "estimated_cycles", result
    return scores(result), PEAK * 2 * m * n * k / (304 * 4)


large, least = gemm_cycles(4096, 1024, "-DBM=64,128")
assert list(large) == ["128", "64"] and least < large["128"] < 1.5 * least, (large, least)
# With few rows most of a large tile is padding.
assert list(gemm_cycles(16, 1024, "-DBM=64,128")[0]) == ["64", "128"]
# 32 more steps for each of 16 waves of a CU, at the rate from above.
longer = gemm_cycles(4096, 2048)[0][""]
assert abs((longer - large["128"]) / least / (rates["128,32"] / 1e6 / PEAK) - 1) < 0.05, longer

Path("k.mlir").write_text("""
fly.import "common/wave.mlir"
fly.param @WIDTH = 4
fly.param @REPEATS = 1
fly.param @SHIFT = 0
fly.param @NOTE = "none"
fly.param @PAIR = (1, 2)
fly.kernel @scale(%y, %x) {
  %at = fly.let @block_id(0) * 256 + @thread_id()
  %values = fly.var logical_divide(%x, @WIDTH:1)[*, %at]
  fly.set logical_divide(%y, @WIDTH:1)[*, %at + @SHIFT] = %values * 2.0
}
fly.entry @f(%y: f32[1 << 20], %x: f32[1 << 20]) {
  fly.for %i = 0 to @REPEATS {
    fly.launch @scale(%y, %x) grid (1 << 20) / 256 / @WIDTH block 256
  }
}""")
ARGUMENTS = ["--", "f32[1048576]", "f32[1048576]"]

# With neither a loop nor a matrix instruction, wide accesses win with or without arguments.
result = tune("k.mlir", "-DWIDTH=1,4")
assert result["ranked_by"] == "estimated_cycles_per_kib" and list(scores(result)) == ["4", "1"]
assert list(scores(tune("k.mlir", "-DWIDTH=1,4", *ARGUMENTS))) == ["4", "1"]
launches = scores(tune("k.mlir", "-DREPEATS=3,1", *ARGUMENTS))
assert abs(launches["3"] / launches["1"] - 3) < 1e-6, launches
# A fault in a simulated workgroup drops its candidate.
result = tune("k.mlir", "-DSHIFT=0,1 << 19", *ARGUMENTS)
assert list(scores(result)) == ["0"] and "k.mlir:11:" in reasons(result)["1 << 19"], result

# Commas in brackets and strings belong to the value. A bad value drops only its own candidates.
result = tune("k.mlir", "-DPAIR=(1, 2), (3,(4,5))[1],+", '-DNOTE="a,\\"(",b')
pairs, notes = ["(1, 2)", "(3,(4,5))[1]"], ['"a,\\"("', "b"]
assert list(scores(result)) == [f"{pair},{note}" for pair in pairs for note in notes], result
assert len(result["dropped"]) == 2, result
text = output("fly", "tune", "-", *SIM, "-DPAIR=(1, 2),3", text=Path("k.mlir").read_text())
assert text.startswith("Ranked by an estimate, not a measurement"), text
assert "-D 'PAIR=(1, 2)'\n" in text and "-D PAIR=3\n" in text, text

# A workgroup of 1,024 has 128 registers a lane.
Path("held.mlir").write_text("""
fly.import "common/wave.mlir"
fly.param @HELD = 4
fly.param @T = 1024
fly.kernel @hold(%x) {
  %mine = fly.let %x[@thread_id(), *]
  %values = fly.var %mine
  fly.do barrier()
  fly.set %mine = %values * 2.0
}
fly.entry @f(%x: f32[@T, @HELD]) { fly.launch @hold(%x) grid 1 block @T }""")
result = tune("held.mlir", "-DHELD=4,160")
assert list(scores(result)) == ["4"] and "the kernel hold spills" in reasons(result)["160"], result
assert len(scores(tune("held.mlir", "-DHELD=4,160", "--allow-spills"))) == 2
assert len(scores(tune("held.mlir", "-DHELD=4,8", "-DT=1024", "--", "f32[T, HELD]"))) == 2

eleven = ",".join(map(str, range(11)))
for words, status, message in [
    ([], 2, "no input file"),
    (["k.mlir", "-DWIDTH=1,"], 2, "-D WIDTH=1,: a value is empty"),
    (["k.mlir", "-DWIDTH="], 2, "a value is empty"),
    (["k.mlir", "-DWIDTH=1,1"], 2, "the value 1 is given twice"),
    (["k.mlir", "-DWIDTH=1", "-DWIDTH=2"], 2, "list all its values at once"),
    (["k.mlir", "-DPAIR=(1,2"], 2, "do not pair up"),
    (["k.mlir", "-DPAIR=1),(2"], 2, "do not pair up"),
    (["k.mlir", *(f"-D{name}={eleven}" for name in "ABCD")], 2, "more than 10000 candidates"),
    (["k.mlir", "--jobs", "0"], 2, "--jobs takes a number from 1 to"),
    (["k.mlir", "--grid", "4"], 2, "give both --grid and --block"),
    (["k.mlir", "-DWIDHT=1,2"], 1, "did you mean"),
    (["k.mlir", "--", "absent.npy"], 1, "cannot read argument 0"),
    (["k.mlir", "-DWIDTH=1,2", "--", "f32[4]"], 1, "every candidate was dropped"),
]:
    result = subprocess.run(["fly", "tune", *SIM, *words], capture_output=True, text=True)
    assert result.returncode == status and result.stderr.count(message) == 1, result
