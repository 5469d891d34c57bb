# RUN: %python %s %inputs/layout-algebra.tsv
"""Every row of the table of expected results, which comes from pycute and FlyDSL."""

import csv
import sys

from flytest import infer

with open(sys.argv[1]) as file:
    rows = list(csv.DictReader(file, delimiter="\t"))
assert len(rows) == 2000

wrong = []
for row in rows:
    actual = infer(row["op"], row["operands"].split(" ; "))
    if actual != row["result"] and not (row["result"] == "error" and actual.startswith("error")):
        wrong.append(f"{row}: got {actual}")
assert not wrong, f"{len(wrong)} rows differ:\n" + "\n".join(wrong[:20])
