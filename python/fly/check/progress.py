"""A line of progress, shown only on a terminal."""

import shutil
import sys
from typing import Self


class Progress:
    def __init__(self, total: int) -> None:
        self._total, self._done, self._failed = total, 0, 0

    def __enter__(self) -> Self:
        self._show(f"[0/{self._total}]")
        return self

    def __exit__(self, *_: object) -> None:
        self.erase()

    def _show(self, text: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        self._show("")

    def advance(self, name: str, has_failed: bool = False) -> None:
        self._done += 1
        self._failed += has_failed
        failures = f", {self._failed} failed" if self._failed else ""
        self._show(f"[{self._done}/{self._total}{failures}] {name}")
