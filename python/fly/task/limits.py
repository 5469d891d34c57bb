"""Limits on figures of the machine code and on the simulator's counts."""

import math
import numbers
from dataclasses import dataclass

from fly.task.failures import misuse


@dataclass(frozen=True)
class Limit:
    low: float = 0
    high: float = math.inf

    def objection(self, what: str, value: int) -> str:
        """Empty if the value is within the limit."""
        if self.low <= value <= self.high:
            return ""
        if self.low == self.high:
            wanted = f"{self.low:.10g}"
        elif value < self.low:
            wanted = f"at least {self.low:.10g}"
        else:
            wanted = f"at most {self.high:.10g}"
        return f"{what} is {value}, but must be {wanted}"


def at_least(low: float) -> Limit:
    return Limit(low=low)


def exactly(value: int) -> Limit:
    return Limit(value, value)


def as_limit(limit: Limit | float) -> Limit:
    """A plain number is a maximum."""
    if not isinstance(limit, Limit | numbers.Real):
        raise misuse(f"a limit is a number, at_least(n) or exactly(n), but this is {limit!r}")
    return limit if isinstance(limit, Limit) else Limit(high=float(limit))
