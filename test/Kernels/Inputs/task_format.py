"""Makes each task file under kernels/ a test of lit, which passes if `fly-check` does."""

import runpy
import subprocess
from pathlib import Path

import lit.formats
import lit.Test


class TaskFormat(lit.formats.TestFormat):
    def getTestsInDirectory(self, suite, path_in_suite, lit_config, config):
        root = Path(config.fly_source)
        find_tasks = runpy.run_path(root / "python/fly/check/discovery.py")["find_tasks"]
        for task in find_tasks(root / "kernels"):
            name = task.relative_to(root / "kernels").parts
            yield lit.Test.Test(suite, path_in_suite + name, config, str(task))

    def execute(self, test, lit_config):
        if test.config.unsupported:
            return lit.Test.UNSUPPORTED, ""
        result = subprocess.run(
            ["fly-check", "--jobs=1", test.file_path],
            env=test.config.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return lit.Test.FAIL if result.returncode else lit.Test.PASS, result.stdout
