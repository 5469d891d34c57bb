# RUN: %python %s %inputs/typed-ir/gemm_f16_mfma16.mlir
"""300 copies of a GEMM, each with one number in a type mistyped: none may crash or hang Fly."""

import random
import re
import sys
from pathlib import Path

from flytest import tool

text = Path(sys.argv[1]).read_text()
types = re.finditer(r"!fly\.\w+<.*?>+(?=[,)\n])", text)
spots = [
    (t.start() + n.start(), t.start() + n.end()) for t in types for n in re.finditer(r"\d+", t[0])
]
rng = random.Random(5)

refusals = 0
for _ in range(300):
    start, end = rng.choice(spots)
    old = int(text[start:end])
    new = rng.choice(
        [0, 1, 3, old + 1, old * 2, old * 10 + 1, old // 2, -old - 1, 65536, 2**31, 2**62]
    )
    # Every use of the value gets the wrong type, or the parser would catch each case.
    opening = text.rfind("!fly.", 0, start)
    closing = text.index(">", end)
    right = text[opening : closing + 1]
    wrong = text[opening:start] + str(new) + text[end : closing + 1]
    result = tool(
        "fly",
        "compile",
        "-",
        "--target",
        "gfx942",
        "-o",
        "/dev/null",
        text=text.replace(right, wrong),
    )
    assert result.returncode == 0 or re.match(r"<stdin>:\d+:\d+: error: ", result.stderr), (
        result.stderr
    )
    refusals += result.returncode
assert refusals > 240, refusals
