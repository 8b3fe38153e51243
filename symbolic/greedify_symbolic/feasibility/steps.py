"""The steps of a proof that no point of a box satisfies some sign conditions.

A proof is a list of steps, read in order, that ends in a contradiction.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from greedify_core.signs import ANY, Signs, sign_of, signs_of_power, signs_of_product, signs_of_sum

Term: TypeAlias = Any
"""A polynomial or a rational; `("box", polynomial)`; `("+", a, b)`; `("*", a, b)`; or `("^", a, n)`."""


@dataclass(frozen=True)
class Derive:
    """The term's value has the signs that follow from those of its parts."""

    term: Term


@dataclass(frozen=True)
class Case:
    """`proof` deals with these signs of the polynomial, and the later steps with the others."""

    polynomial: fmpq_mpoly
    signs: Signs
    proof: Proof


@dataclass(frozen=True)
class Split:
    """`proof` deals with the part of the box below a cut, and the later steps with the rest."""

    variable: int
    at: fmpq
    closed: bool
    proof: Proof


@dataclass(frozen=True)
class Solver:
    """z3 found no point. There is nothing to check."""


Proof: TypeAlias = list[Any]


@dataclass(frozen=True)
class Known:
    """A value, its possible signs, and the term that shows them."""

    value: fmpq_mpoly
    signs: Signs
    term: Term

    @staticmethod
    def of(value: Any, signs: Signs = ANY) -> Known:
        return Known(value, signs, value)

    def __add__(self, other: Known) -> Known:
        signs = signs_of_sum(self.signs, other.signs)
        return Known(self.value + other.value, signs, ("+", self.term, other.term))

    def __mul__(self, other: Known | fmpq | int) -> Known:
        if not isinstance(other, Known):
            return self if other == 1 else self * Known.of(fmpq(other), frozenset({sign_of(other)}))
        signs = signs_of_product(self.signs, other.signs)
        return Known(self.value * other.value, signs, ("*", self.term, other.term))

    def __pow__(self, exponent: int) -> Known:
        if exponent == 1:
            return self
        return Known(self.value**exponent, signs_of_power(self.signs, exponent), ("^", self.term, exponent))
