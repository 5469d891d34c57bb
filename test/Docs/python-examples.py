# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && env PYTHONPATH=%root/python %python %s %root
"""The manual's Python examples and `fly-check` commands work.

A block whose first line is a comment with only a file name is that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
for name in ["examples", "kernels"]:
    os.symlink(root / name, name)

printed = {}
for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
    script = commands = ""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.S):
        if file := re.match(r"(?:#|//) (\w+\.(?:py|mlir))\n", block):
            Path(file[1]).write_text(block)
        elif language == "python":
            script += block
        elif language == "sh" and "fly-check" in block:
            commands += block
    printed[page.name] = "".join(
        subprocess.check_output([*command, text], text=True)
        for command, text in (([sys.executable, "-c"], script), (["bash", "-ec"], commands))
        if text
    )

assert re.search("LDS race|uninitialised LDS", printed["tutorial.md"]), printed["tutorial.md"]
assert "bytes read" in printed["python.md"], printed["python.md"]
assert re.search(r"^[1-9]\d* passed, 0 failed", printed["tasks.md"], re.M), printed["tasks.md"]
