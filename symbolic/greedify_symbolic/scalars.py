"""Rational functions of the parameters, on FLINT.

A scalar is an `fmpq`, a polynomial (`fmpq_poly` in one parameter, `fmpq_mpoly` in more) or a `Quotient`.
They mix freely under +, − and ×, so a problem without parameters pays nothing for them. Use `divide` for ÷.
"""

from __future__ import annotations

import copyreg
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from greedify_core.ranges import Range
from greedify_symbolic import budget

Poly: TypeAlias = Any
"""An `fmpq`, `fmpq_poly` or `fmpq_mpoly`."""
Scalar: TypeAlias = Any
"""A `Poly` or a `Quotient`."""
Vector: TypeAlias = dict[int, Scalar]
"""A sparse vector. An absent entry is 0."""

ZERO, ONE = fmpq(0), fmpq(1)
_POLYNOMIALS = (fmpq_poly, fmpq_mpoly)
_FEW_TERMS = 4


class Quotient:
    """A ratio in lowest terms, whose bottom is monic and not constant. `divide` builds one."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Poly, bottom: Poly) -> None:
        self.top, self.bottom = top, bottom

    def __add__(self, other: Scalar) -> Scalar:
        if not isinstance(other, Quotient):
            return Quotient(self.top + times(other, self.bottom), self.bottom)
        shared = gcd(self.bottom, other.bottom)
        left, right = self.bottom / shared, other.bottom / shared
        # Only a factor of `shared` can cancel, which spares a gcd of the full products.
        top, shared = _cancelled(times(self.top, right) + times(other.top, left), shared)
        return _monic(top, times(times(shared, left), right))

    def __mul__(self, other: Scalar) -> Scalar:
        top, bottom = parts(other)
        a, d = _cancelled(self.top, bottom)
        c, b = _cancelled(top, self.bottom)
        return _monic(times(a, c), times(b, d))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Quotient:
        return Quotient(-self.top, self.bottom)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __pow__(self, exponent: int) -> Scalar:
        return _monic(self.top**exponent, self.bottom**exponent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quotient) and self.top == other.top and self.bottom == other.bottom

    def __repr__(self) -> str:
        return f"({self.top})/({self.bottom})"


def is_scalar(value: object) -> bool:
    return isinstance(value, fmpq | fmpq_poly | fmpq_mpoly | Quotient)


def parts(scalar: Scalar) -> tuple[Poly, Poly]:
    return (scalar.top, scalar.bottom) if isinstance(scalar, Quotient) else (scalar, ONE)


def plain(scalar: Scalar) -> Scalar:
    """The same value, as an `fmpq` if it is constant."""
    if isinstance(scalar, _POLYNOMIALS) and scalar.is_constant():
        return scalar.leading_coefficient() if scalar else ZERO
    return scalar


def divide(dividend: Scalar, divisor: Scalar) -> Scalar:
    if isinstance(dividend, Quotient) or isinstance(divisor, Quotient):
        top, bottom = parts(divisor)
        return _monic(bottom, top) * dividend
    return _monic(*_cancelled(dividend, divisor))


def times(left: Scalar, right: Scalar, kept: bool = True) -> Scalar:
    """The product, charged to the `budget`. One that only joins a sum is not `kept` in memory."""
    if type(left) is Quotient or type(right) is Quotient:
        return left * right
    pairs = (1 if type(left) is fmpq else len(left)) * (1 if type(right) is fmpq else len(right))
    if pairs > budget.FREE_TERMS:
        budget.spend_on_product(left, right, kept)
    return left * right


def gcd(left: Poly, right: Poly) -> Poly:
    """The monic greatest common divisor of two polynomials that are not 0."""
    if isinstance(left, fmpq) or isinstance(right, fmpq):
        return ONE
    if len(left) + len(right) > budget.FREE_TERMS:
        budget.spend(budget.common_factor(left, right))
    return left.gcd(right)


def _cancelled(top: Poly, bottom: Poly) -> tuple[Poly, Poly]:
    shared = gcd(top, bottom)
    return (top, bottom) if shared == 1 else (top / shared, bottom / shared)


def _monic(top: Poly, bottom: Poly) -> Scalar:
    bottom = plain(bottom)
    if isinstance(bottom, fmpq):
        return plain(top / bottom)
    lead = bottom.leading_coefficient()
    return Quotient(top / lead, bottom / lead) if top else ZERO


def over_common_bottom(scalars: Iterable[Scalar]) -> tuple[list[Poly], Poly]:
    """Polynomials, and the least bottom by which they divide to give the scalars."""
    scalars, bottom = list(scalars), ONE
    for scalar in scalars:
        if isinstance(scalar, Quotient) and scalar.bottom != bottom:
            bottom = times(bottom, scalar.bottom / gcd(scalar.bottom, bottom))
    if bottom is ONE:
        return scalars, ONE
    return [times(top, bottom / own) for top, own in map(parts, scalars)], bottom


def content(polynomial: Poly) -> fmpq:
    """The positive divisor that leaves a polynomial with whole coefficients and no common factor."""
    if not isinstance(polynomial, fmpq_poly):
        polynomial = fmpq_poly([polynomial] if isinstance(polynomial, fmpq) else polynomial.coeffs())
    return fmpq(polynomial.numer().content(), polynomial.denom())


def factors(polynomial: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """A constant, and the irreducible factors with whole coefficients, each with its exponent."""
    return (polynomial, []) if isinstance(polynomial, fmpq) else polynomial.factor()


def terms(polynomial: Poly) -> list[tuple[tuple[int, ...], fmpq]]:
    """Exponents and coefficients, from the highest degree down. A plain constant has no exponents."""
    if isinstance(polynomial, fmpq):
        return [((), polynomial)] if polynomial else []
    if isinstance(polynomial, fmpq_poly):
        return [((power,), value) for power, value in reversed([*enumerate(polynomial.coeffs())]) if value]
    return list(polynomial.terms())


def evaluated(scalar: Scalar, point: Sequence[fmpq]) -> fmpq:
    """The value at a rational point. A pole raises `ZeroDivisionError`."""
    if isinstance(scalar, Quotient):
        return evaluated(scalar.top, point) / evaluated(scalar.bottom, point)
    return scalar if isinstance(scalar, fmpq) else scalar(*point)


def rational(value: Fraction) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def rational_ends(bounds: Range) -> tuple[fmpq | None, fmpq | None]:
    """An end of None is infinite."""
    lo, hi = (None if end is None else rational(end) for end in (bounds.lo, bounds.hi))
    return lo, hi


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def dot(vector: Vector, dense: Sequence[Scalar]) -> Scalar:
    total = ZERO
    for index, entry in vector.items():
        total = total + entry * dense[index]
    return total


def add_multiple(total: Vector, factor: Scalar, vector: Vector) -> Vector:
    """Add `factor` times `vector` into `total`, and return it."""
    is_large = budget.length(factor) > _FEW_TERMS
    for index, entry in vector.items():
        term = times(factor, entry, kept=index not in total) if is_large else factor * entry
        if index in total:
            term = total[index] + term
        if term:
            total[index] = term
        else:
            total.pop(index, None)
    return total


@dataclass(frozen=True)
class Ring:
    """The names of the parameters that scalars range over."""

    names: tuple[str, ...] = ()

    @cached_property
    def generators(self) -> tuple[Poly, ...]:
        if len(self.names) == 1:
            return (fmpq_poly([0, 1]),)
        return _context(len(self.names)).gens() if self.names else ()


def _context(count: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("x", count), "deglex")


def _from_terms(count: int, entries: dict[tuple[int, ...], fmpq]) -> fmpq_mpoly:
    return _context(count).from_dict(entries)


# Work under a time limit sends its result to another process.
copyreg.pickle(fmpz_poly, lambda polynomial: (fmpz_poly, (polynomial.coeffs(),)))
copyreg.pickle(fmpq_poly, lambda polynomial: (fmpq_poly, (polynomial.numer(), polynomial.denom())))
copyreg.pickle(
    fmpq_mpoly, lambda polynomial: (_from_terms, (polynomial.context().nvars(), polynomial.to_dict()))
)
