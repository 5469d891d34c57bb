"""How long fly-specialize takes for each kernel of the library, reading its imports included.

Usage: specialize.py FLY_OPT. Fails if one misses the bound.
"""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).parents[1] / "kernels"
BOUND_MS = 50
RUNS = 7


def milliseconds(fly_opt: str, path: Path) -> float:
    chip = "gfx1250" if "gfx1250" in path.parts else "gfx950"
    options = [f"--fly-specialize=chip={chip}", "--verify-each=false", "--mlir-timing"]
    command = [fly_opt, str(path), *options, "--mlir-disable-threading", "-o", os.devnull]
    timing = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr
    return 1e3 * float(re.findall(r"([\d.]+) \( *[\d.]+%\) +FlySpecialize", timing)[0])


def main(fly_opt: str) -> int:
    paths = [path for path in KERNELS.rglob("*.mlir") if "\nfly.entry" in path.read_text()]
    rounds = [[milliseconds(fly_opt, path) for path in paths] for _ in range(RUNS)]
    times = sorted(zip(map(statistics.median, zip(*rounds, strict=True)), paths, strict=True))
    median = statistics.median(time for time, _ in times)
    print(f"specializing {len(paths)} kernels: median {median:.1f} ms")
    for time, path in times[-8:]:
        verdict = "at most" if time <= BOUND_MS else "MISSES"
        print(f"{path.relative_to(KERNELS)!s:48}{time:6.1f} ms  {verdict} {BOUND_MS}")
    return int(times[-1][0] > BOUND_MS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
