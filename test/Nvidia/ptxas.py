# REQUIRES: ptxas
# RUN: %python %s %root/kernels
"""ptxas takes each kernel of the library that runs on sm_90, and spills nothing."""

import sys
from pathlib import Path

from flytest import output
from sm90 import assemble

tasks = [task for task in Path(sys.argv[1]).rglob("*.py") if '("sm_90"' in task.read_text()]
assert len(tasks) > 15, tasks
for task in tasks:
    print(task, flush=True)
    source = str(task.with_suffix(".mlir"))
    assemble(output("fly", "compile", source, "--target", "sm_90", "--emit", "asm", "-o", "-"))
