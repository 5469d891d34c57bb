"""The commands in docs/running.md work, from a folder that looks like the repository's root.

RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root %build '%cc'
"""

import os
import re
import subprocess
import sys
from pathlib import Path

root, build, compiler = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
for name in ["examples", "include"]:
    os.symlink(root / name, name)
os.symlink(build, "build")

blocks = re.findall(r"```sh\n(.*?)```", (root / "docs/running.md").read_text(), re.DOTALL)
prelude = f'python() {{ {sys.executable} "$@"; }}; cc() {{ {compiler} "$@"; }}\n'
printed = subprocess.check_output(["bash", "-ec", prelude + "".join(blocks)], text=True)
assert "saxpy.mlir:" in printed and printed.endswith("12 24 36\n"), printed
