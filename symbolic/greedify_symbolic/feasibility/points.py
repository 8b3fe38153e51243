"""Exact points, and cheap ways to find one that satisfies some sign conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, count, pairwise, product
from random import Random
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from greedify_core.signs import ZERO, sign_of
from greedify_symbolic.algebraic import Algebraic, Real, between, minimal, real_roots
from greedify_symbolic.feasibility.boxes import Box, Side
from greedify_symbolic.feasibility.node import Facts

_T = fmpq_poly([0, 1])
_MOST_CORNERS = 16


@dataclass(frozen=True)
class Point:
    """Each coordinate is an `fmpq`, or a polynomial in one irrational `root`, so that signs are exact."""

    coordinates: tuple[Any, ...]
    root: Algebraic | None = None

    @staticmethod
    def of(numbers: Sequence[Real]) -> Point:
        point = Point(())
        for number in map(minimal, numbers):
            if not isinstance(number, Algebraic):
                point = Point((*point.coordinates, number), point.root)
            elif point.root is None:
                point = Point((*point.coordinates, _T), number)
            else:
                root, old, new = _primitive_element(point.root, number)
                moved = (fmpq_poly(c)(old) % root.polynomial for c in point.coordinates)
                point = Point((*moved, new), root)
        return point

    def moved(self, variable: int, value: Any) -> Point:
        return Point((*self.coordinates[:variable], value, *self.coordinates[variable + 1 :]), self.root)

    def value(self, polynomial: fmpq_mpoly) -> Any:
        if self.root is None:
            return polynomial(*self.coordinates)
        total = fmpq_poly()
        for exponents, term in polynomial.terms():
            for coordinate, exponent in zip(self.coordinates, exponents):
                term = term * fmpq_poly(coordinate) ** int(exponent) % self.root.polynomial
            total += term
        return total

    def sign(self, polynomial: fmpq_mpoly) -> int:
        return self.sign_of(self.value(polynomial))

    def sign_of(self, value: Any) -> int:
        if self.root is None or not value:
            return sign_of(value if self.root is None else 0)
        while (bounds := _enclosure(fmpq_poly(value), self.root))[0] * bounds[1] <= 0:
            self.root.refine()
        return sign_of(bounds[0])

    def satisfies(self, facts: Facts) -> bool:
        return all(self.sign(fact.polynomial) in signs for fact, signs in facts.items())

    def numbers(self) -> tuple[Real, ...]:
        return tuple(map(self._number, self.coordinates))

    def _number(self, value: Any) -> Real:
        if self.root is None or fmpq_poly(value).degree() < 1:
            return fmpq_poly(value)[0]
        degree = self.root.polynomial.degree()
        rows = [value * _T**power % self.root.polynomial for power in range(degree)]
        polynomial = fmpq_mat([[row[column] for column in range(degree)] for row in rows]).minpoly()
        while len(roots := real_roots(polynomial, *_enclosure(value, self.root))) != 1:
            self.root.refine()
        return roots[0]


def _enclosure(polynomial: fmpq_poly, root: Algebraic) -> tuple[fmpq, fmpq]:
    middle, radius = (root.lo + root.hi) / 2, (root.hi - root.lo) / 2
    centre, *rest = polynomial(fmpq_poly([middle, radius])).coeffs()
    error = sum(map(abs, rest), fmpq(0))
    return centre - error, centre + error


def _primitive_element(a: Algebraic, b: Algebraic) -> tuple[Algebraic, fmpq_poly, fmpq_poly]:
    """A number t = a + k b, and a and b as polynomials in it."""
    t, y, k = fmpq_mpoly_ctx.get(("t", "y", "k"), "lex").gens()
    first, second = (
        sum((c * x**power for power, c in enumerate(number.polynomial.coeffs())), t * 0)
        for number, x in ((a, t - k * y), (b, y))
    )
    sums = first.resultant(second, "y")
    for shift in count(1):
        polynomial, slope = (_univariate(p.subs({"k": shift}), 0) for p in (sums, sums.derivative("k")))
        if polynomial.gcd(polynomial.derivative()) == 1:
            break
    while len(roots := real_roots(polynomial, a.lo + shift * b.lo, a.hi + shift * b.hi)) != 1:
        a.refine()
        b.refine()
    root = roots[0].minimal()
    # Differentiating sums(a + k b, k) = 0 by k gives b.
    new = -slope * _inverse(polynomial.derivative(), root) % root.polynomial
    return root, (_T - shift * new) % root.polynomial, new


def _inverse(value: fmpq_poly, root: Algebraic) -> fmpq_poly:
    return value.xgcd(fmpq_poly(root.polynomial))[1]


def _univariate(polynomial: fmpq_mpoly, variable: int) -> fmpq_poly:
    coefficients = [fmpq(0)] * (polynomial.degrees()[variable] + 1)
    for exponents, value in polynomial.terms():
        coefficients[exponents[variable]] = value
    return fmpq_poly(coefficients)


@lru_cache(maxsize=1024)
def _inside(side: Side) -> fmpq:
    return side.lo if side.is_point else between(side.lo, side.hi)


def centre(box: Box) -> Point:
    return Point(tuple(map(_inside, box)))


def samples(box: Box, facts: Facts) -> Point | None:
    return next((point for point in _samples(box, facts) if point.satisfies(facts)), None)


def _samples(box: Box, facts: Facts) -> Iterator[Point]:
    yield centre(box)
    used = {variable for fact in facts for variable in fact.variables}
    choices = [(index in used and side.closed_ends) or [_inside(side)] for index, side in enumerate(box)]
    yield from map(Point, (corner for corner, _ in zip(product(*choices), range(_MOST_CORNERS))))
    if ZERO not in facts.values():
        yield from _scattered(box)


@lru_cache(maxsize=64)
def _scattered(box: Box) -> list[Point]:
    def draw(side: Side) -> fmpq:
        share, end = fmpq(random.randrange(1, 10), 10), side.hi if side.lo is None else side.lo
        if end is None:
            return 10 * share - 5
        return end + (side.middle - end) * share * (10 if None in (side.lo, side.hi) else 2)

    random = Random(0)
    return [Point(tuple(map(draw, box))) for _ in range(4 * len(box))]


def along(point: Point, variable: int, box: Box, facts: Facts) -> Point | None:
    """A point that differs in one coordinate and satisfies the facts, if the line holds one.

    Where another coordinate is irrational, only the facts that are linear in this one propose values.
    """
    side = box[variable]
    if point.root is not None:
        return _along_irrational(point, variable, side, facts)
    others = {index: value for index, value in enumerate(point.coordinates) if index != variable}
    lines = [(_univariate(fact.polynomial.subs(others), variable), signs) for fact, signs in facts.items()]
    if any(line.degree() < 1 and sign_of(line[0]) not in signs for line, signs in lines):
        return None
    roots = (
        [] if side.is_point else sorted(r for line, _ in lines for r in real_roots(line, side.lo, side.hi))
    )
    inner = [root for root in roots if all(end is None or root != end for end in (side.lo, side.hi))]
    gaps = (between(lo, hi) for lo, hi in pairwise([side.lo, *inner, side.hi]) if lo is None or lo != hi)
    for value in (*gaps, *side.closed_ends):
        if all(sign_of(line(value)) in signs for line, signs in lines):
            return point.moved(variable, value)
    if not any(0 in signs for _, signs in lines):
        return None
    on_roots = (
        Point.of(point.moved(variable, root).coordinates)
        for root in sorted(map(minimal, inner), key=lambda root: isinstance(root, Algebraic))
    )
    return next((candidate for candidate in on_roots if candidate.satisfies(facts)), None)


def _along_irrational(point: Point, variable: int, side: Side, facts: Facts) -> Point | None:
    assert point.root is not None
    bounds = [fmpq_poly(end) for end in (side.lo, side.hi) if end is not None]
    for fact in facts:
        if fact.degrees[variable] == 1 and (slope := point.value(fact.coefficient(variable, 1))):
            rest = point.value(fact.coefficient(variable, 0))
            bounds.append(-rest * _inverse(slope, point.root) % point.root.polynomial)
    beyond = [bound + step for bound in bounds for step in (1, -1)]
    for value in (_inside(side), *bounds, *((a + b) / 2 for a, b in combinations(bounds, 2)), *beyond):
        above = side.lo is None or point.sign_of(value - side.lo) + side.lo_closed > 0
        below = side.hi is None or point.sign_of(side.hi - value) + side.hi_closed > 0
        if above and below and point.moved(variable, value).satisfies(facts):
            return point.moved(variable, value)
    return None
