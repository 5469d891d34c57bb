"""Finds task files. The test suite runs this file by itself, so it imports nothing of Fly's."""

import re
from pathlib import Path


def find_tasks(folder: Path) -> list[Path]:
    """Python files that lie beside their .mlir file, or that assign `task`. Others are helpers."""
    return [
        path
        for path in sorted(folder.rglob("*.py"))
        if path.with_suffix(".mlir").exists() or re.search(rb"(?m)^task\s*[:=]", path.read_bytes())
    ]
