"""Runs the Python files of a task."""

import sys
import types
from pathlib import Path


def run_file(path: Path) -> types.ModuleType:
    """It may import files beside it. Those are forgotten again, as folders may share names."""
    module = types.ModuleType(f"fly_task_{path.stem}")
    module.__file__ = str(path)
    folder, known = path.parent.resolve(), set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.append(str(folder))
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known - {module.__name__}:
            if Path(getattr(sys.modules[name], "__file__", None) or "/").parent == folder:
                del sys.modules[name]
    return module
