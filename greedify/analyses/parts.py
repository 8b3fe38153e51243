"""The parts of an analysis. One that is past a limit is skipped with its reason, and the others go on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError, TimeLimitError

T = TypeVar("T")


@dataclass(frozen=True)
class Skipped:
    part: str
    reason: str
    """It ends with the remedy."""
    timed_out: bool = False

    @staticmethod
    def by(error: LimitError, part: str) -> Skipped:
        return Skipped(part, str(error), isinstance(error, TimeLimitError))

    def to_dict(self) -> dict[str, str]:
        return {"part": self.part, "reason": self.reason}


def attempt(part: str, work: Callable[[], T], deadline: Deadline, share: float = 1.0) -> T | Skipped:
    try:
        return deadline.run(work, share)
    except LimitError as error:
        return Skipped.by(error, part)
