"""The range of a parameter."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from greedify_core.conversion import kind_of, to_fraction
from greedify_core.errors import InputError
from greedify_core.formula import to_text


@dataclass(frozen=True)
class Range:
    """An interval with more than one point. An end of None is infinite, and open."""

    lo: Fraction | None = None
    hi: Fraction | None = None
    lo_closed: bool = False
    hi_closed: bool = False

    def __contains__(self, value: Fraction) -> bool:
        above = self.lo is None or self.lo < value or (self.lo_closed and self.lo == value)
        below = self.hi is None or value < self.hi or (self.hi_closed and value == self.hi)
        return above and below

    def __str__(self) -> str:
        if self.lo is None and self.hi is None:
            return "real"
        lo = "-inf" if self.lo is None else to_text(self.lo)
        hi = "inf" if self.hi is None else to_text(self.hi)
        return f"{'[' if self.lo_closed else '('}{lo}, {hi}{']' if self.hi_closed else ')'}"


UNIT = Range(Fraction(0), Fraction(1), True, True)


def to_range(value: Any) -> Range:
    """From text such as `[0, 1)` or `real`, a SymPy interval, or a pair, which includes its ends."""
    if isinstance(value, Range):
        return value
    if getattr(value, "is_Interval", False):
        return _between(value.start, value.end, not value.left_open, not value.right_open)
    if isinstance(value, list | tuple) and len(value) == 2:
        return _between(value[0], value[1], True, True)
    if isinstance(value, str):
        if value.strip() == "real":
            return Range()
        if parts := re.fullmatch(r"([\[(])([^,]+),([^,]+)([\])])", value.strip()):
            return _between(parts[2], parts[3], parts[1] == "[", parts[4] == "]")
    raise InputError(f'a range is [0, 1], (0, 1), "[0, 1)", (0, inf) or real, not {kind_of(value)}')


def _between(lower: Any, upper: Any, lo_closed: bool, hi_closed: bool) -> Range:
    lo, hi = _end(lower, "[-−]", "lower"), _end(upper, r"\+?", "upper")
    if lo is not None and hi is not None and lo >= hi:
        remedy = "write the number in place of the parameter" if lo == hi else "put the lower end first"
        raise InputError(f"the range from {to_text(lo)} to {to_text(hi)} has no width; {remedy}")
    return Range(lo, hi, lo_closed and lo is not None, hi_closed and hi is not None)


def _end(value: Any, sign: str, side: str) -> Fraction | None:
    if not isinstance(value, int | Fraction) and re.fullmatch(
        rf"{sign}(\.?inf|infinity|oo|∞)", str(value).strip(), re.IGNORECASE
    ):
        return None
    return to_fraction(value, f"the {side} end")
