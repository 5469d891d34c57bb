"""Located messages, and the exception and the warning that carry them."""

import warnings
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Message:
    kind: str  # error, warning, note or remark
    text: str
    file: str = ""  # empty where there is no place
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line or 1}:{self.column or 1}" if self.file else "fly"
        return f"{place}: {self.kind}: {self.text}"


class Error(Exception):
    """Fly refused a source or a call, or a kernel faulted."""

    def __init__(self, *messages: Message | str) -> None:
        self.messages = tuple(Message("error", m) if isinstance(m, str) else m for m in messages)
        super().__init__(*self.messages)

    def __str__(self) -> str:
        return "\n".join(map(str, self.messages))


class Remark(UserWarning):
    """The warnings and remarks of a step that succeeded."""


class Inbox(list[Message]):
    """Holds what the library says during a call, because its callbacks cannot raise."""

    def settle(self, result: T) -> T:
        """Hands on the result of a call, unless that is false or null."""
        messages = tuple(self)
        self.clear()
        if not result:
            raise Error(*messages)
        if messages:
            warnings.warn("\n".join(map(str, messages)), Remark, stacklevel=3)
        return result
