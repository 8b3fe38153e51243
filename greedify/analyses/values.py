"""Exact values as results hand them out: as SymPy objects in Python, and as text that SymPy reads in JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Scalar
from greedify_symbolic.spaces.line import Interval
from greedify_symbolic.where import Where

Show: TypeAlias = Callable[[Scalar], Exact]


def exact_or_none(scalar: Scalar | None, show: Show) -> Exact | None:
    return None if scalar is None else show(scalar)


def exact_vector(scalars: Iterable[Scalar] | None, show: Show) -> tuple[Exact, ...] | None:
    return None if scalars is None else tuple(map(show, scalars))


def as_sympy(value: Exact | Where | None) -> Any:
    return None if value is None else value.to_sympy()


def as_column(entries: Sequence[Exact] | None) -> Any:
    from greedify_symbolic.to_sympy import column

    return None if entries is None else column(entries)


def as_source(value: Exact | Where | None) -> str | None:
    return None if value is None else value.source


def as_sources(entries: Sequence[Exact] | None) -> list[str] | None:
    return None if entries is None else [entry.source for entry in entries]


@dataclass(frozen=True, repr=False)
class Span:
    """An interval of one parameter. `lo` and `hi` are SymPy numbers."""

    interval: Interval

    @property
    def lo(self) -> Any:
        return self._end(self.interval.lo, -1)

    @property
    def hi(self) -> Any:
        return self._end(self.interval.hi, 1)

    @property
    def lo_closed(self) -> bool:
        return self.interval.lo_closed

    @property
    def hi_closed(self) -> bool:
        return self.interval.hi_closed

    @staticmethod
    def _end(number: Any, side: int) -> Any:
        import sympy

        return side * sympy.oo if number is None else Exact(number).to_sympy()

    def to_dict(self) -> dict[str, Any]:
        lo, hi = self.interval.lo, self.interval.hi
        return {
            "lo": "-oo" if lo is None else Exact(lo).source,
            "hi": "oo" if hi is None else Exact(hi).source,
            "lo_closed": self.lo_closed,
            "hi_closed": self.hi_closed,
        }

    def __repr__(self) -> str:
        return f"<{self.interval.where()}>"
