"""Prints the tables of the benchmarks. Fails if a figure misses its target; those are in bold."""

import argparse
import os
import re
import sys

import compile_time
import simulator
import specialize
from measuring import ROOT, Table
from peers import code_quality, compile_speed

PAGE = ROOT / "docs/performance.md"
PARTS = {
    "versions": compile_speed.versions,
    "code": code_quality.measure,
    "compile": compile_speed.source_to_object,
    "lowering": compile_speed.lowering,
    "growth": compile_time.growth,
    "typed": compile_time.typed_ir,
    "specialize": specialize.measure,
    "simulator": simulator.measure,
}


def paste(table: Table) -> None:
    header = str(table).splitlines()[0]
    old = re.compile(rf"^{re.escape(header)}\n(\|.*\n)*", re.MULTILINE)
    page, count = old.subn(lambda _: str(table), PAGE.read_text())
    if count != 1:
        sys.exit(f"{PAGE} must have one table that starts with\n{header}")
    PAGE.write_text(page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all"
    )
    parser.add_argument("--paste", action="store_true", help=f"put the tables into {PAGE.name}")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy host: not wall time")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}: there are {', '.join(PARTS)}")
    if options.cpu_time and options.paste:
        parser.error(f"{PAGE.name} holds wall times, so --paste cannot go with --cpu-time")
    os.environ["BENCH_CPU_TIME"] = "1" if options.cpu_time else ""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    misses = 0
    for part in options.parts or PARTS:
        for table in PARTS[part]():
            print(table, flush=True)
            misses += table.misses
            if options.paste:
                paste(table)
    print(f"{misses} figures, in bold, miss their targets." if misses else "All targets are met.")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
