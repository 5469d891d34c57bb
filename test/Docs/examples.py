# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root %build '%cc'
"""The examples in the manual work, from a folder like the repository's root, and its links hold."""

import os
import re
import subprocess
import sys
from pathlib import Path

from flytest import opt

root, build, compiler = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
for name in ["examples", "include", "kernels"]:
    os.symlink(root / name, name)
os.symlink(build, "build")
PRELUDE = f'python() {{ {sys.executable} "$@"; }}; cc() {{ {compiler} "$@"; }}\n'

printed = {}
for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
    text, commands = page.read_text(), ""
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), f"{page.name} links to {link}"
    for language, block in re.findall(r"```(\w*)\n(.*?)```", text, re.S):
        if file := re.match(r"// (\w+\.mlir)\n", block):
            Path(file[1]).write_text(block)
        if language == "mlir":
            target = "sm_90" if block.startswith("// sm_90") else "gfx942"
            assert not re.search(
                r"fly\.(?!argument_names)", opt(block, f"--fly-pipeline=target={target}")
            )
        elif language == "console":
            command, shown = block.removeprefix("$ ").split("\n", 1)
            assert subprocess.check_output(["bash", "-ec", command], text=True) == shown, command
        elif language == "c":
            Path("example.c").write_text(block)
        elif language == "sh" and "fly-check" not in block:  # python-examples.py runs those
            commands += block
    printed[page.name] = subprocess.check_output(["bash", "-ec", PRELUDE + commands], text=True)

assert "kernel normalize_row on gfx942" in printed["README.md"]
assert printed["c-api.md"].endswith("the pointer is at 8\n"), printed["c-api.md"]
assert "saxpy.mlir:" in printed["running.md"] and printed["running.md"].endswith("12 24 36\n")
for picture in (root / "docs" / "pictures").iterdir():
    assert picture.read_text() == Path(picture.name).read_text(), f"{picture.name} is stale"
