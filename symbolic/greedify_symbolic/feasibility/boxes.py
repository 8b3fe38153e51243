"""Boxes of parameter values, and the signs that a polynomial can take on one."""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import product
from math import lcm, prod
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpz_mat, fmpz_poly

from greedify_core.ranges import Range
from greedify_core.signs import ANY, Signs, sign_of
from greedify_symbolic.scalars import rational_ends

_MOST_COEFFICIENTS = 300_000


class Side(NamedTuple):
    """One side of a box: a range that may be a single point."""

    lo: fmpq | None
    hi: fmpq | None
    lo_closed: bool
    hi_closed: bool

    def __hash__(self) -> int:
        # FLINT hashes a rational by way of `Fraction`, which is slower.
        return hash((str(self.lo), str(self.hi)))

    @staticmethod
    def of(bounds: Range) -> Side:
        lo, hi = rational_ends(bounds)
        return Side(lo, hi, bounds.lo_closed, bounds.hi_closed)

    @property
    def is_point(self) -> bool:
        return self.lo is not None and self.lo == self.hi

    @property
    def closed_ends(self) -> list[fmpq]:
        return [self.lo] * self.lo_closed + [self.hi] * self.hi_closed

    @property
    def middle(self) -> fmpq:
        if self.lo is None:
            return fmpq(0) if self.hi is None else self.hi - max(abs(self.hi), 1)
        return self.lo + max(abs(self.lo), 1) if self.hi is None else (self.lo + self.hi) / 2


Box: TypeAlias = tuple[Side, ...]


def halves(box: Box, variable: int, at: fmpq, closed: bool) -> tuple[Box, Box]:
    """The parts below and above a cut. The cut itself goes below if `closed`."""
    side = box[variable]
    below, above = side._replace(hi=at, hi_closed=closed), side._replace(lo=at, lo_closed=not closed)
    return (*box[:variable], below, *box[variable + 1 :]), (*box[:variable], above, *box[variable + 1 :])


class Atom:
    """A polynomial that remembers its factors and its signs. `atom` gives equal polynomials one object."""

    def __init__(self, polynomial: fmpq_mpoly) -> None:
        # FLINT's polynomials are unhashable, so they go by their text.
        self.polynomial, self._key = polynomial, (id(polynomial.context()), str(polynomial))
        self.degrees = [max(int(degree), 0) for degree in polynomial.degrees()]
        self.variables = [index for index, degree in enumerate(self.degrees) if degree]
        self.size = prod(degree + 1 for degree in self.degrees)
        self._signs: dict[Box, Signs] = {}

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self._key == other._key

    @cached_property
    def factors(self) -> tuple[fmpq, list[tuple[Atom, int]]]:
        content, factors = self.polynomial.factor()
        return content, [(atom(factor), int(power)) for factor, power in factors]

    def coefficient(self, variable: int, power: int) -> fmpq_mpoly:
        """The polynomial in the other variables that multiplies this power of one."""
        terms = {
            (*exponents[:variable], 0, *exponents[variable + 1 :]): value
            for exponents, value in self.polynomial.terms()
            if exponents[variable] == power
        }
        return self.polynomial.context().from_dict(terms)

    def signs(self, box: Box) -> Signs:
        """A set that holds every sign taken on the box."""
        sides = tuple(box[variable] for variable in self.variables)
        if sides not in self._signs:
            if len(self._signs) > 200:
                self._signs.clear()
            self._signs[sides] = self._bernstein_signs(sides)
        return self._signs[sides]

    @cached_property
    def _dense(self) -> list[int]:
        scale = lcm(*(int(value.q) for value in self.polynomial.coeffs()))
        dense = [0] * self.size
        for exponents, value in (self.polynomial * scale).terms():
            position = 0
            for variable in self.variables:
                position = position * (self.degrees[variable] + 1) + exponents[variable]
            dense[position] = value.p
        return dense

    def _bernstein_signs(self, sides: Box) -> Signs:
        if self.size > _MOST_COEFFICIENTS or any(side.lo is None and side.hi is None for side in sides):
            return ANY
        values, changes = self._dense, []
        for variable, side in zip(self.variables, sides):
            # Each product changes the basis along the first axis, and makes that axis the last.
            change = _to_bernstein(self.degrees[variable], side)
            rows = change.nrows()
            values = (fmpz_mat(rows, len(values) // rows, values).transpose() * change).entries()
            changes.append(change)
        signs = frozenset({sign_of(min(values)), sign_of(max(values))})
        if signs == {-1, 1}:
            return ANY
        if len(signs) == 1:
            return signs
        # The coefficients share a sign, so the polynomial vanishes only on faces where they all do.
        lengths = [change.ncols() for change in changes]
        ends = [_closed_indices(side, length) for side, length in zip(sides, lengths)]
        labels = [range(length) if closed else [0] * length for closed, length in zip(ends, lengths)]
        non_zero = {label for label, value in zip(product(*labels), values) if value}
        vanishes = any(face not in non_zero for face in product(*(closed or [0] for closed in ends)))
        return signs if vanishes else signs - {0}


def atom(polynomial: fmpq_mpoly) -> Atom:
    return _interned(Atom(polynomial))


@lru_cache(maxsize=2048)
def _interned(first: Atom) -> Atom:
    return first


def _closed_indices(side: Side, length: int) -> list[int]:
    if side.lo is None:
        return [0] * side.hi_closed
    return [0] * side.lo_closed + [length - 1] * side.hi_closed


@lru_cache(maxsize=2048)
def _to_bernstein(degree: int, side: Side) -> fmpz_mat:
    """Row k is x^k, up to a common positive factor, once t > 0 is mapped onto the side."""
    lo, hi = side.lo, side.hi
    if lo is None or hi is None:
        end = hi if lo is None else lo
        assert end is not None
        top, bottom = fmpz_poly([end.p, -end.q if lo is None else end.q]), fmpz_poly([end.q])
    elif lo == hi:
        top, bottom = fmpz_poly([lo.p]), fmpz_poly([lo.q])
    else:
        top, bottom = fmpz_poly([lo.p * hi.q, hi.p * lo.q]), fmpz_poly([1, 1]) * lo.q * hi.q
    width = 1 if lo == hi else degree + 1
    rows = [top**k * bottom ** (degree - k) for k in range(degree + 1)]
    return fmpz_mat([[row[column] for column in range(width)] for row in rows])
