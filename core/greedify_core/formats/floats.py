"""The exact numbers that floats stand for."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError
from greedify_core.formula import total

K = TypeVar("K")

_EPSILON_BY_BYTES = {2: 2.0**-10, 4: 2.0**-23}
_DOUBLE_EPSILON = 2.0**-52
_ROUNDINGS = 4
_CHANCE_OF_COINCIDENCE = 1e-3
_COMMON_DENOMINATOR = 100


def epsilon_of(value: Any) -> float:
    if not isinstance(value, float) and isinstance(value, numbers.Rational):
        return 0.0
    return _EPSILON_BY_BYTES.get(getattr(value, "itemsize", 8), _DOUBLE_EPSILON)


def exact(value: Any) -> Fraction:
    """0.1 is 1/10, 0.33333333333333337 is 1/3, and 1e-9 stays non-zero.

    A float near no simple fraction is the decimal that it prints as. Decimals share their denominators,
    where arbitrary fractions would multiply them.
    """
    return to_fraction(unrounded(value), "an entry")


def unrounded(value: Any) -> Any:
    """A float or a truth value as a fraction, and anything else as it is."""
    if isinstance(value, float):
        return _from_float(value)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind == "f":
        return _from_float(value[()])
    return int(value) if kind == "b" or isinstance(value, bool) else value


@lru_cache(maxsize=4096, typed=True)
def _from_float(value: Any) -> Fraction:
    if not math.isfinite(value):
        raise InputError(f"expected a finite number, not {value}")
    epsilon, printed = epsilon_of(value), Decimal(str(value))
    is_short = len(printed.as_tuple().digits) <= -math.log10(epsilon) - 3
    if is_short or float(value).is_integer():
        return Fraction(printed)
    return _simple_fraction(float(value), _ROUNDINGS * epsilon) or Fraction(printed)


def _simple_fraction(value: float, relative_error: float) -> Fraction | None:
    """The first convergent of the continued fraction within the error, if it is too simple for chance."""
    error = max(abs(value) * relative_error, math.ulp(0.0))
    largest = max(math.sqrt(_CHANCE_OF_COINCIDENCE) / math.sqrt(error), _COMMON_DENOMINATOR)
    top, bottom = value.as_integer_ratio()
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        if q > largest:
            break
        if abs(p / q - value) <= error:
            return Fraction(p, q)
    return None


class Rounding:
    """Makes rows of rounded probabilities sum to exactly 1, and keeps count of the repairs worth a note."""

    def __init__(self, tolerance: Fraction) -> None:
        self.tolerance = tolerance
        self.rescaled = 0

    def distribution(self, given: Mapping[K, Any]) -> dict[K, Fraction]:
        float_error = _ROUNDINGS * max(map(epsilon_of, given.values()), default=0.0)
        row = {}
        for key, value in given.items():
            if (chance := exact(value)).numerator > 0:
                row[key] = chance
            elif chance < -float_error:
                raise InputError(f"the probability {value} is negative")
        gap = 1 - total(row.values())
        if not gap:
            return row
        if abs(gap) <= float_error * math.sqrt(len(row)):
            # The entry least like a simple fraction is the one that rounding has bent, as in 1 - 0.9999.
            least_size = 1000 * abs(gap)
            key = max(row, key=lambda key: (row[key] > least_size and row[key].denominator, row[key]))
            return row | {key: row[key] + gap}
        if abs(gap) > self.tolerance:
            shown = Decimal((1 - gap).numerator) / gap.denominator
            raise InputError(f"the probabilities sum to {shown:.12g}, not 1")
        self.rescaled += 1
        return {key: chance / (1 - gap) for key, chance in row.items()}

    def notes(self) -> list[str]:
        rows = "1 row" if self.rescaled == 1 else f"{self.rescaled:,} rows"
        text = f"Rescaled {rows} of probabilities that missed 1 by at most {float(self.tolerance):g}."
        return [text] if self.rescaled else []


def expectation(pairs: Iterable[tuple[Fraction, Any]]) -> Fraction:
    """From pairs of an exact chance and a value."""
    return total([chance * exact(value) for chance, value in pairs if value != 0])
