# RUN: %python %s %root
"""Each folder of lib/ includes exactly what docs/architecture.md says that it uses."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rows = re.findall(
    r"^\| `lib/(\w+)` \|.*\|(.*)\|$", (root / "docs/architecture.md").read_text(), re.M
)
assert {name for name, _ in rows} == {
    path.name for path in (root / "lib").iterdir() if path.is_dir()
}

LIBRARIES = {"mlir": "MLIR", "mlir-c": "MLIR", "llvm": "LLVM", "llvm-c": "LLVM", "lld": "LLVM"}
above = {"MLIR", "LLVM"}
for name, uses in rows:
    text = "".join(path.read_text() for path in (root / "lib" / name).rglob("*.[ch]*"))
    included = {LIBRARIES.get(top, top) for top in re.findall(r'#include ["<]([\w-]+)/', text)}
    stated = set(re.findall(r"\w+", uses))
    # MLIR's C++ headers bring LLVM's containers along.
    unstated = included - stated - {name, "Fly", "sys"} - ({"LLVM"} if "MLIR" in stated else set())
    assert not unstated and stated <= included and stated <= above, (name, included, stated)
    above.add(name)
