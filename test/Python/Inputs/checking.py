"""What the tests of the Python package share."""

import contextlib
import json
import multiprocessing
import os
import sys
import tempfile
import textwrap
from pathlib import Path
from types import SimpleNamespace

import fly
from fly.check.command import main

ROOT = Path(__file__).parents[3]
INPUTS = Path(__file__).parent
SAXPY = ROOT / "examples" / "saxpy.mlir"
IMPORTS = "import numpy as np\nfrom fly.task import *\n"


@contextlib.contextmanager
def raises(*parts):
    try:
        yield
    except fly.Error as error:
        assert all(part in str(error) for part in parts), f"{parts} not in: {error}"
    else:
        raise AssertionError(f"no error, but expected {parts}")


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def write_task(name, text):
    return write(name, IMPORTS + textwrap.dedent(text))


def fly_check(*arguments, status=0, env=()):
    """Runs the command in a fork, which saves the second that its imports take."""

    def child(out, err):
        os.dup2(out, 1)
        os.dup2(err, 2)
        os.environ.update(env)
        sys.exit(main(list(map(str, arguments))))

    with tempfile.TemporaryFile("a+") as out, tempfile.TemporaryFile("a+") as err:
        context = multiprocessing.get_context("fork")
        process = context.Process(target=child, args=(out.fileno(), err.fileno()))
        process.start()
        process.join()
        out.seek(0)
        err.seek(0)
        result = SimpleNamespace(stdout=out.read(), stderr=err.read())
    assert process.exitcode == status, f"{arguments}: {result.stdout}{result.stderr}"
    assert "Traceback" not in result.stderr, result.stderr
    return result


def records(*arguments, status=0, **options):
    return json.loads(fly_check(*arguments, "--json", status=status, **options).stdout)
