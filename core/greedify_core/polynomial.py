"""Polynomials and their quotients on the standard library's fractions alone.

They serve to validate a problem and to check certificates. Nothing is cancelled.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from greedify_core.errors import LimitError
from greedify_core.formula import Number, evaluate
from greedify_core.limits import MAX_EXPANDED_TERMS

Monomial: TypeAlias = tuple[tuple[str, int], ...]
"""Pairs of a name and a positive exponent, sorted by name."""


class Polynomial:
    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, Fraction]) -> None:
        self.terms = {monomial: value for monomial, value in terms.items() if value}

    @staticmethod
    def constant(value: Fraction | int) -> Polynomial:
        return Polynomial({(): Fraction(value)})

    @staticmethod
    def variable(name: str) -> Polynomial:
        return Polynomial({((name, 1),): Fraction(1)})

    def degrees(self) -> dict[str, int]:
        degrees: dict[str, int] = {}
        for monomial in self.terms:
            for name, exponent in monomial:
                degrees[name] = max(exponent, degrees.get(name, 0))
        return degrees

    def __call__(self, values: Mapping[str, Any], zero: Any = Fraction(0)) -> Any:
        """The value in the arithmetic of `values`, to which `zero` belongs."""
        total = zero
        for monomial, coefficient in self.terms.items():
            term = zero + coefficient
            for name, exponent in monomial:
                term = term * values[name] ** exponent
            total = total + term
        return total

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        return f"Polynomial({self.terms})"

    def __neg__(self) -> Polynomial:
        return Polynomial({monomial: -value for monomial, value in self.terms.items()})

    def __add__(self, other: Polynomial | Fraction | int) -> Polynomial:
        terms = dict(self.terms)
        for monomial, value in _lifted(other).terms.items():
            terms[monomial] = terms.get(monomial, 0) + value
        return Polynomial(terms)

    def __sub__(self, other: Polynomial | Fraction | int) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial | Fraction | int) -> Polynomial:
        terms: dict[Monomial, Fraction] = {}
        for left, a in self.terms.items():
            for right, b in _lifted(other).terms.items():
                exponents = dict(left)
                for name, exponent in right:
                    exponents[name] = exponents.get(name, 0) + exponent
                monomial = tuple(sorted(exponents.items()))
                terms[monomial] = terms.get(monomial, 0) + a * b
            if len(terms) > MAX_EXPANDED_TERMS:
                raise LimitError(f"multiplied out, it is past the limit of {MAX_EXPANDED_TERMS:,} terms")
        return Polynomial(terms)

    def __pow__(self, exponent: int) -> Polynomial:
        result = Polynomial.constant(1)
        for _ in range(exponent):
            result = result * self
        return result


def _lifted(value: Polynomial | Fraction | int) -> Polynomial:
    return value if isinstance(value, Polynomial) else Polynomial.constant(value)


@dataclass(frozen=True)
class Quotient:
    top: Polynomial
    bottom: Polynomial

    @staticmethod
    def of(number: Number) -> Quotient:
        one = Polynomial.constant(1)
        return evaluate(
            number,
            lambda leaf: Quotient(Polynomial.variable(leaf.args[0]), one),
            lambda value: Quotient(Polynomial.constant(value), one),
            lambda value: Quotient(value.bottom, value.top),
        )

    def __neg__(self) -> Quotient:
        return Quotient(-self.top, self.bottom)

    def __add__(self, other: Quotient) -> Quotient:
        if self.bottom == other.bottom:
            return Quotient(self.top + other.top, self.bottom)
        return Quotient(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: Quotient) -> Quotient:
        return Quotient(self.top * other.top, self.bottom * other.bottom)

    def __pow__(self, exponent: int) -> Quotient:
        return Quotient(self.top**exponent, self.bottom**exponent)
