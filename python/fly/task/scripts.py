"""Runs the Python files of a task."""

import sys
import types
from pathlib import Path


def run_file(path: Path) -> types.ModuleType:
    """It may import files beside it or in ../common. Those are forgotten, as names may recur."""
    module = types.ModuleType(f"fly_task_{path.stem}")
    module.__file__ = str(path)
    folder, known = path.parent.resolve(), set(sys.modules)
    folders = [folder, folder.parent / "common"]
    sys.modules[module.__name__] = module
    sys.path += map(str, folders)
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    finally:
        for each in folders:
            sys.path.remove(str(each))
        for name in set(sys.modules) - known - {module.__name__}:
            if Path(getattr(sys.modules[name], "__file__", None) or "/").parent in folders:
                del sys.modules[name]
    return module
