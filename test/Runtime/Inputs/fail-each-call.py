"""Runs a command once for each function of a GPU's double that it calls, with that one failing."""

import os
import re
import subprocess
import sys

command = sys.argv[1:]
log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
if "FLY_CUDA_LIBRARY" in os.environ:
    variable, prefix, error = "CUDA_DOUBLE_FAIL", "cu", "CUDA_ERROR_LAUNCH_FAILED"
    unlogged = ["cuCtxGetCurrent", "cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2"]
else:
    variable, prefix, error = "HIP_DOUBLE_FAIL", "hip", "hipErrorLaunchFailure"
    unlogged = ["hipSetDevice"]
functions = {*unlogged, *re.findall(rf"^{prefix}\w+", log, re.MULTILINE)}
assert len(functions) > 5, log
for function in sorted(functions):
    environment = {**os.environ, variable: function}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    message = f"error: {re.sub('R0600|_v2', '', function)} failed with {error} (719)"
    assert message in result.stdout + result.stderr, (function, result)
    # Destroying a module or a device returns nothing.
    assert result.returncode == 1 or re.search("Unload|Release", function), (function, result)
