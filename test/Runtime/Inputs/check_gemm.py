"""Runs a GEMM in the simulator and compares it with NumPy: check_gemm.py FLY KERNEL

The kernel computes c = a * b^T with k = 256, a tile of 128 x 128 for each workgroup of 256.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

M, N, K, TILE = 256, 384, 256, 128


def main(fly: str, kernel: str) -> int:
    # Sums of small integers are exact in any order, so the result must be equal, not just close.
    random = np.random.default_rng(0)
    a = random.integers(-8, 9, (M, K)).astype(np.float16)
    b = random.integers(-8, 9, (N, K)).astype(np.float16)
    with tempfile.TemporaryDirectory() as folder:
        a_file, b_file, c_file = (str(Path(folder, f"{name}.npy")) for name in "abc")
        np.save(a_file, a)
        np.save(b_file, b)
        command = [fly, "run", kernel, "--target", "gfx942", "--device", "sim"]
        command += ["--grid", f"{M // TILE},{N // TILE}", "--block", "256", "--save", f"2={c_file}"]
        command += ["--", a_file, b_file, f"f32[{M},{N}]", str(M), str(N)]
        print(shlex.join(command), flush=True)
        if subprocess.run(command).returncode != 0:
            return 1
        c = np.load(c_file)

    wrong = np.count_nonzero(c != a.astype(np.float64) @ b.astype(np.float64).T)
    if wrong:
        print(f"{wrong} of {c.size} elements differ from NumPy's result.")
        return 1
    print(f"In the simulator, with no fault found, all {c.size} elements equal NumPy's result.")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
