"""The range of one parameter, cut into intervals whose ends may be irrational."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from greedify_core.bernstein import sign_changes
from greedify_core.place import Place
from greedify_core.polynomial import BITS, Polynomial
from greedify_core.ranges import Range
from greedify_core.signs import ANY, ZERO, Signs, sign_of
from greedify_properties.checker.reading import Tables, fields, pair, rational, require, typed


@dataclass(frozen=True)
class Real:
    """The number `lo` if that equals `hi`, and otherwise the polynomial's only root between them."""

    lo: Fraction
    hi: Fraction
    polynomial: Polynomial | None = None


class Roots:
    """Every root of a polynomial in its variable's range, from cuts that leave at most one in each gap."""

    def __init__(self, tables: Tables, place: Place) -> None:
        self.tables, self.place = tables, place
        self.cuts = {tables.polynomial(base): cuts for base, cuts in map(pair, place.items("entry"))}
        self._found: dict[tuple[Polynomial, int], list[Real]] = {}
        self._signs: dict[tuple[Polynomial, int], Signs] = {}

    def of(self, polynomial: Polynomial, variable: int) -> list[Real]:
        if (found := self._found.get((polynomial, variable))) is None:
            found = self._found[polynomial, variable] = [*self._isolate(polynomial, variable)]
        return found

    def sign(self, polynomial: Polynomial, passed: int, sample: Fraction) -> Signs:
        """At a sample that has this many roots below it. The sign is the same all the way to the next."""
        if (signs := self._signs.get((polynomial, passed))) is None:
            signs = self._signs[polynomial, passed] = _sign_at(polynomial, sample)
        return signs

    def _isolate(self, polynomial: Polynomial, variable: int) -> Iterator[Real]:
        require(polynomial.degrees.keys() == {variable}, self.place, "a polynomial has the wrong variable")
        if polynomial.degrees[variable] == 1:
            root = Fraction(-polynomial.whole.get(0, 0), polynomial.whole[max(polynomial.whole)])
            yield Real(root, root)
            return
        require(
            polynomial in self.cuts, self.place, "the roots of a polynomial that matters are not isolated"
        )
        place, whole = self.cuts[polynomial], self.tables.box[variable]
        ends = [whole.lo, *map(rational, place.items("cut")), whole.hi]
        cuts = [end for end in ends if end is not None]
        require(
            cuts and all(a < b for a, b in pairwise(cuts)), place, "the cuts do not rise through the range"
        )
        require(all(_sign_at(polynomial, cut) != ZERO for cut in cuts), place, "a cut is a root")
        for lo, hi in pairwise(ends):
            if changes := sign_changes(polynomial, Range(lo, hi)):
                require(changes == 1 and None not in (lo, hi), place, "the cuts do not isolate the roots")
                yield Real(lo, hi, polynomial)  # type: ignore[arg-type]


def _sign_at(polynomial: Polynomial, x: Fraction) -> Signs:
    ((variable, degree),) = polynomial.degrees.items()
    value, scale = 0, 1
    for power in range(degree, -1, -1):  # Horner's rule, with the denominator cleared
        value = value * x.numerator + polynomial.whole.get(power << BITS * variable, 0) * scale
        scale *= x.denominator
    return frozenset({sign_of(value)})


class Interval:
    """An end of None is infinite."""

    def __init__(self, place: Place, roots: Roots, variable: int) -> None:
        self.place, self.roots, self.variable = place, roots, variable
        lo, hi, lo_closed, hi_closed = fields(place, "lo", "hi", "lo_closed", "hi_closed")
        self.lo, self.hi = self._end(lo), self._end(hi)
        self.lo_closed, self.hi_closed = typed(lo_closed, bool), typed(hi_closed, bool)
        self.is_point = self.lo is not None and self.lo == self.hi and self.lo_closed and self.hi_closed
        if self.lo and self.hi:
            require(self.is_point or self.lo.hi < self.hi.lo, place, "the interval's ends are not in order")
            self.sample = (self.lo.hi + self.hi.lo) / 2
        else:
            self.sample = self.lo.hi + 1 if self.lo else self.hi.lo - 1 if self.hi else Fraction(0)

    def _end(self, place: Place) -> Real | None:
        if not isinstance(place.value, dict):
            return None if place.value is None else _exactly(rational(place))
        text, between = fields(place, "root_of", "between")
        polynomial = self.roots.tables.parse(text)
        lo, hi = map(rational, pair(between))
        end = Real(lo, hi, polynomial)
        require(end in self.roots.of(polynomial, self.variable), place, "this is not an isolated root")
        return end

    def signs(self, polynomial: Polynomial) -> Signs:
        """The polynomial has no root inside, so one sample gives its sign, besides a 0 at a closed end."""
        passed, vanishes = 0, False
        for root in self.roots.of(polynomial, self.variable):
            if self.lo and root.hi < self.lo.lo:
                passed += 1
            elif self.hi and self.hi.hi < root.lo:
                break
            elif root not in (self.lo, self.hi):
                return ANY
            elif self.is_point:
                return ZERO
            else:
                passed += root == self.lo
                vanishes |= self.lo_closed if root == self.lo else self.hi_closed
        signs = self.roots.sign(polynomial, passed, self.sample)
        return signs | ZERO if vanishes else signs


def _exactly(number: Fraction | None) -> Real | None:
    return None if number is None else Real(number, number)


def require_cover(intervals: Sequence[Interval], whole: Range, place: Place) -> None:
    """Each interval starts where the last one stopped, from one end of the range to the other."""
    end, is_covered = _exactly(whole.lo), not whole.lo_closed
    for position, interval in enumerate(intervals):
        follows = (
            (end is not None or not position) and interval.lo == end and interval.lo_closed != is_covered
        )
        require(follows, interval.place, "the intervals leave a gap or overlap")
        end, is_covered = interval.hi, interval.hi_closed
    reaches = intervals and (end, is_covered) == (_exactly(whole.hi), whole.hi_closed)
    require(reaches, place, "the intervals do not reach the end of the range")
