"""The range of one parameter, walked from left to right.

The walk stands either on a number or infinitesimally to its right. Each sign that is asked for
holds as far as the polynomial's next root, and the nearest such root is where the walk goes next.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeAlias

from flint import fmpq, fmpq_poly, fmpz_poly

from greedify_core import progress
from greedify_core.errors import LimitError
from greedify_core.ranges import Range
from greedify_symbolic.algebraic import Real, between, minimal, real_roots, sign
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Poly, Scalar, evaluated, parts, rational, rational_ends
from greedify_symbolic.spaces.base import SIGNS, Signs, Space, T, agree
from greedify_symbolic.where import Relation, Where

MAX_PIECES = 20_000
_CHEAP_TO_FACTOR = 12
_ON, _AFTER = 0, 1

Place: TypeAlias = tuple[int, Real, int]
"""(0, number, _ON or _AFTER), or one of the two below. Places sort as tuples."""
_FAR_LEFT: Place = (-1, None, _AFTER)
_FAR_RIGHT: Place = (1, None, _ON)


@dataclass(frozen=True)
class Interval:
    """An end of None is infinite."""

    name: str
    whole: Range
    lo: Real | None
    hi: Real | None
    lo_closed: bool
    hi_closed: bool

    @property
    def is_point(self) -> bool:
        return self.lo_closed and self.hi_closed and self.lo == self.hi

    def point(self) -> dict[str, Real]:
        return {self.name: minimal(self.lo) if self.is_point else between(self.lo, self.hi)}

    def exact(self, scalar: Scalar) -> Exact:
        value = Exact(scalar, (self.name,))
        return value.at(self.lo) if self.is_point else value

    def where(self) -> Where:
        parameter = Exact(fmpq_poly([0, 1]), (self.name,))
        if self.is_point:
            return Where.all_of([Relation(parameter, "==", Exact(self.lo))])
        ends = [
            (self.lo, self.lo_closed, self.whole.lo, self.whole.lo_closed, ">"),
            (self.hi, self.hi_closed, self.whole.hi, self.whole.hi_closed, "<"),
        ]
        return Where.all_of(
            Relation(parameter, relation + "=" * closed, Exact(end))
            for end, closed, limit, limit_closed, relation in ends
            if end is not None and (limit is None or end != rational(limit) or closed != limit_closed)
        )


class _SignTable:
    """The roots of a polynomial in a range, and its signs between them."""

    def __init__(self, polynomial: fmpz_poly, lo: fmpq | None, hi: fmpq | None) -> None:
        roots = real_roots(polynomial, lo, hi)
        self.roots = [*map(minimal, roots)] if polynomial.degree() <= _CHEAP_TO_FACTOR else roots
        self.polynomial, self.ends, self.signs = polynomial, [lo, *self.roots, hi], dict[int, int]()

    def look_up(self, place: Place) -> tuple[int, Place]:
        """The sign at a place, and the first place where it may differ."""
        passed = 0 if place is _FAR_LEFT else bisect_right(self.roots, place[1])
        if passed and place[2] == _ON and self.roots[passed - 1] == place[1]:
            return 0, (0, place[1], _AFTER)
        if passed not in self.signs:
            self.signs[passed] = sign(self.polynomial(between(*self.ends[passed : passed + 2])))
        return self.signs[passed], (0, self.roots[passed], _ON) if passed < len(self.roots) else _FAR_RIGHT


class Line(Space):
    def __init__(self, ranges: Mapping[str, Range]) -> None:
        super().__init__(ranges)
        ((self._name, self._range),) = ranges.items()
        self._lo, self._hi = rational_ends(self._range)
        self._tables: dict[tuple[Any, ...], _SignTable] = {}
        self._memory: dict[Hashable, list[tuple[Place, Place, Any]]] = {}
        self._place = self._stop = _FAR_LEFT

    def _holds(self, scalar: Scalar, allowed: Signs) -> bool:
        top, bottom = parts(scalar)
        found = self._sign_of(top)
        return (found if allowed in (SIGNS["=="], SIGNS["!="]) else found * self._sign_of(bottom)) in allowed

    def _sign_of(self, polynomial: Poly) -> int:
        if isinstance(polynomial, fmpq) or polynomial.is_constant():
            return sign(polynomial if isinstance(polynomial, fmpq) else polynomial[0])
        lead = polynomial.leading_coefficient()
        whole = (polynomial / lead).numer()
        key = tuple(whole.coeffs())
        if key not in self._tables:
            self._tables[key] = _SignTable(whole, self._lo, self._hi)
        found, stop = self._tables[key].look_up(self._place)
        self._stop = min(self._stop, stop)
        return found * sign(lead)

    def parameter(self, name: str) -> Scalar:
        _, number, side = self._place
        if side == _ON and isinstance(number, fmpq):
            self._stop = (0, number, _AFTER)
            return number
        return self.ring.generators[0]

    def substituted(self, polynomial: Poly) -> Poly:
        value = self.parameter(self._name)
        return evaluated(polynomial, [value]) if isinstance(value, fmpq) else polynomial

    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        known = self._memory.setdefault(key, [])
        position = bisect_right(known, self._place, key=_start)
        if position and self._place < known[position - 1][1]:
            _, stop, result = known[position - 1]
        else:
            outer, self._stop = self._stop, _FAR_RIGHT
            try:
                result = work()
            finally:
                stop, self._stop = self._stop, min(outer, self._stop)
            insort(known, (self._place, stop, result), key=_start)
        self._stop = min(self._stop, stop)
        return result

    def sweep(self, work: Callable[[], T]) -> Iterator[tuple[Interval, T]]:
        place = _FAR_LEFT if self._lo is None else (0, self._lo, _ON if self._range.lo_closed else _AFTER)
        end = _FAR_RIGHT if self._hi is None else (0, self._hi, _AFTER if self._range.hi_closed else _ON)
        for count in range(MAX_PIECES):
            progress.report(f"pieces of the range of {self._name}", count)
            self._place, self._stop = place, end
            result = work()
            stop = min(self._stop, end)
            yield (
                Interval(self._name, self._range, place[1], stop[1], place[2] == _ON, stop[2] == _AFTER),
                result,
            )
            if stop == end:
                return
            place = stop
        raise LimitError(
            f"the range of {self._name} splits into more than {MAX_PIECES:,} pieces; narrow it, or use --at"
        )

    def generic(self, work: Callable[[], T]) -> T:
        self._place = _FAR_LEFT if self._lo is None else (0, self._lo, _AFTER)
        self._stop = _FAR_RIGHT
        return work()


def _start(entry: tuple[Place, Place, Any]) -> Place:
    return entry[0]


@dataclass
class Stretch(Generic[T]):
    """Neighbouring pieces on all of which one result holds."""

    interval: Interval
    result: T
    pieces: list[tuple[Interval, T]] = field(default_factory=list)


def merged(pieces: Iterable[tuple[Interval, T]], key: Callable[[T], Any] = lambda x: x) -> list[Stretch[T]]:
    """Join neighbours whose keys agree. A formula spreads onto a single point where its value is right."""
    stretches: list[Stretch[T]] = []
    for interval, result in pieces:
        last = stretches[-1] if stretches else None
        if last is None or not _joins(last.interval, key(last.result), interval, key(result)):
            stretches.append(Stretch(interval, result, [(interval, result)]))
            continue
        if last.interval.is_point:
            last.result = result
        last.interval = replace(last.interval, hi=interval.hi, hi_closed=interval.hi_closed)
        last.pieces.append((interval, result))
    return stretches


def _joins(left: Interval, on_left: Any, right: Interval, on_right: Any) -> bool:
    if left.hi != right.lo or left.hi_closed == right.lo_closed:
        return False
    if not left.is_point and not right.is_point:
        return agree(on_left, on_right, lambda polynomial: not polynomial)
    formula, value = (on_right, on_left) if left.is_point else (on_left, on_right)
    return agree(formula, value, lambda polynomial: _vanishes(polynomial, right.lo))


def _vanishes(polynomial: Poly, number: Real) -> bool:
    polynomial = fmpq_poly([polynomial]) if isinstance(polynomial, fmpq) else polynomial
    return not polynomial(number) if isinstance(number, fmpq) else number.is_root_of(polynomial.numer())
