"""Runs a command once for each function of the HIP double that it calls, with that one failing."""

import os
import re
import subprocess
import sys

command = sys.argv[1:]
log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
functions = {"hipSetDevice", *re.findall(r"^hip\w+", log, re.MULTILINE)}
assert len(functions) > 5, log
for function in sorted(functions):
    environment = {**os.environ, "HIP_DOUBLE_FAIL": function}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    message = f"error: {function.removesuffix('R0600')} failed with hipErrorLaunchFailure (719)"
    assert message in result.stdout + result.stderr, (function, result)
    # Destroying a module returns nothing.
    assert result.returncode == 1 or function == "hipModuleUnload", (function, result)
