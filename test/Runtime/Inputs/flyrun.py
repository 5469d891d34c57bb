"""What the Python tests of `fly run` share. They work in the folder given as their argument."""

import os
import subprocess
import sys

INPUTS = os.path.dirname(os.path.abspath(__file__))
DEFAULT = "--target gfx942"
# Even where there is a GPU, the default device is then the simulator.
os.environ["FLY_HIP_LIBRARY"] = os.devnull
os.makedirs(sys.argv[1], exist_ok=True)
os.chdir(sys.argv[1])


def write(path, contents):
    with open(path, "wb") as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)
    return path


def run(source, arguments, options="", status=0, target=DEFAULT):
    """Runs `fly run`, checks its status, and returns all that it printed."""
    command = ["fly", "run", source, *f"{target} {options} -- {arguments}".split()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert result.returncode == status, (command, result.returncode, result.stderr)
    return result.stdout + result.stderr


def refuse(source, arguments, message, options="", status=1, target=DEFAULT):
    printed = run(source, arguments, options, status, target)
    assert message in printed, (message, printed)
