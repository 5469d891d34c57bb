"""`fly tune` on timed-double.c, which the environment names. The arguments: the device, its chip."""

import itertools
import json
import os
import sys
from pathlib import Path

from flytest import output, tool

device, chip = sys.argv[1:]
Path("k.mlir").write_text("""
fly.import "common/wave.mlir"
fly.param @THREADS = 64
fly.kernel @fill(%x) { fly.set %x[@thread_id()] = 1.0 }
fly.entry @f(%x: f32[1024]) {
  fly.assert @THREADS <> 96, "not 96"
  fly.launch @fill(%x) grid 1 block @THREADS
}""")
os.environ["TIMED_LOG"] = "launches"
os.environ["TIMED_BLOCKS"] = ",64=0.5,128=0.125,192=abort,256=2,320=fail,384=hang"
TUNE = ["fly", "tune", "k.mlir", "--jobs", "3"]
ARGUMENTS = ["--", "f32[1024]"]

# Neither --device nor --target is needed. The slow first call and the outliers leave no trace.
result = json.loads(output(*TUNE, "-DTHREADS=192,64,96,128,320,256", "--json", *ARGUMENTS))
assert (result["target"], result["ranked_by"]) == (chip, "milliseconds"), result
times = [(each["parameters"]["THREADS"], each["milliseconds"]) for each in result["candidates"]]
assert times == [("128", 0.125), ("64", 0.5), ("256", 2)], times
crash, refusal, failure = (each["reason"] for each in result["dropped"])
assert "crashes (Aborted)" in crash and "not 96" in refusal and "(719)" in failure, result

# Candidates take turns, and a short kernel is called many times for each timing.
turns = [(k, len(list(g))) for k, g in itertools.groupby(Path("launches").read_text().split())]
assert len(turns) == 5 and dict(turns)["128"] > 15 * 8 > dict(turns)["256"] > 15, turns

text = output(*TUNE, "--device", device, *ARGUMENTS)
assert text.startswith("Ranked by measurement") and " 0.5000 " in text, text
hung = tool(*TUNE, "-DTHREADS=384", "--timeout", "1", *ARGUMENTS)
assert hung.returncode == 1 and "takes more than 1 s" in hung.stdout, hung

for options in (["--device", "sim", "--target", "gfx942"], ["--target", "gfx950"]):
    assert output(*TUNE, *options, *ARGUMENTS).startswith("Ranked by an estimate")
other = tool(*TUNE, "--device", device, "--target", "gfx950", *ARGUMENTS)
assert other.returncode == 1 and f"the GPU is a {chip}, but --target is" in other.stderr, other
