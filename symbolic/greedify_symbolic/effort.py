"""The limit on searching for signs over several parameters, for results on which no verdict depends.

Past it, each question still gets the cheapest search. A condition stays longer, or a part is skipped.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left: ContextVar[float] = ContextVar("effort", default=math.inf)


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Let all the questions inside cost about this much in total."""
    token = _left.set(seconds)
    try:
        yield
    finally:
        _left.reset(token)


def remaining() -> float:
    return _left.get()


def spend(seconds: float) -> None:
    _left.set(_left.get() - seconds)
