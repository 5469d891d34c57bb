"""Prints what docs/operators.md should hold, from the kernels and their tasks."""

import re
from itertools import groupby
from pathlib import Path

from fly.check.discovery import find_tasks
from fly.check.loading import Listing, list_cases, load_task, source_of
from fly.module import targets
from fly.task import AMD

KERNELS = Path(__file__).resolve().parents[1] / "kernels"
PREFACE = """# Operators

<!-- `make reference` writes this page from kernels/. -->

Each entry of [the kernel library](kernels.md), with the parameters that `-D` sets and their
defaults. A source's first lines say what its arguments mean. An argument of the type `()` is left
out.
"""


def one_line(text: str) -> str:
    return " ".join(text.split())


def summary(source: str) -> str:
    """The first sentence of the opening comment."""
    comment = re.match(r"(?://.*\n)+", source)
    assert comment, "a kernel starts with a comment"
    return re.split(r"(?<=\.) (?=[A-Z`])", one_line(comment[0].replace("//", " ")))[0]


def parameters(source: str) -> list[str]:
    """Those of the first block. The later ones are derived from them."""
    block = re.search(r"(?m)^fly\.param .*\n(?:.+\n)*", source)
    code = re.sub(r"//.*", "", block[0] if block else "")
    return [one_line(text) for text in re.findall(r"fly\.param @(.*(?:\n +\S.*)*)", code)]


def entries(source: str) -> list[str]:
    found = re.findall(r"(?ms)^fly\.entry (@.*?\)) \{", source)
    return [re.sub(r"(?m)^ {10}", "", signature) for signature in found]


def chips(cases: list[Listing]) -> str:
    running = [case for case in cases if not case.is_refusal and not case.is_timed]
    names = [name for name in targets() if any(name not in case.exclusions for case in running)]
    if set(names) >= set(AMD):
        names = ["all of AMD's", *(name for name in names if name not in AMD)]
    return ", ".join(names)


def section(task: Path) -> str:
    path, cases = source_of(task, load_task(task)), list_cases(task)
    assert not isinstance(cases, str), cases
    source, name = path.read_text(), path.relative_to(KERNELS)
    covered = sorted({public for case in cases for public in case.public_tasks})
    facts = {
        "Parameters": ", ".join(f"`{text}`" for text in parameters(source)),
        "Chips": chips(cases),
        "Public tasks": ", ".join(f"`{public}`" for public in covered),
    }
    return "\n".join(
        [
            f"### [{path.stem}](../kernels/{name})\n",
            summary(source).replace("*", r"\*") + "\n",
            *["```", *entries(source), "```\n"],
            *(f"- {what}: {text}" for what, text in facts.items() if text),
        ]
    )


def family(task: Path) -> str:
    return task.relative_to(KERNELS).parts[0]


print(PREFACE, end="")
for folder, tasks in groupby(find_tasks(KERNELS), family):
    print(f"\n## {folder}")
    for each in tasks:
        print(f"\n{section(each)}")
