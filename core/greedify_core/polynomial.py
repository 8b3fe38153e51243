"""Polynomials in numbered variables, and their quotients, on the standard library alone.

They serve to validate a problem and to check certificates. Nothing is ever factored or cancelled.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

from greedify_core.errors import LimitError
from greedify_core.limits import MAX_EXPANDED_TERMS

BITS = 20
"""A monomial is one whole number, with this many bits for each exponent, so that multiplying is adding."""
MASK = 2**BITS - 1


def exponents(monomial: int) -> dict[int, int]:
    """Each variable that occurs in a monomial, with its exponent."""
    found = {}
    while monomial:
        variable = (monomial.bit_length() - 1) // BITS
        found[variable], monomial = divmod(monomial, 1 << BITS * variable)
    return found


class Polynomial:
    """Whole coefficients by monomial, over one positive denominator. No exponent exceeds `bound`."""

    def __init__(self, whole: Mapping[int, int], denominator: int = 1, bound: int = 0) -> None:
        if bound > MASK:
            raise LimitError(f"a polynomial is past the limit of degree {MASK:,}")
        shared = gcd(denominator, *whole.values())
        self.whole = {monomial: value // shared for monomial, value in whole.items() if value}
        self.denominator, self.bound = denominator // shared, bound

    @staticmethod
    def of(value: Polynomial | Fraction | int) -> Polynomial:
        return value if isinstance(value, Polynomial) else Polynomial({0: value.numerator}, value.denominator)

    @staticmethod
    def variable(number: int) -> Polynomial:
        return Polynomial({1 << BITS * number: 1}, bound=1)

    def terms(self) -> Iterator[tuple[dict[int, int], Fraction]]:
        for monomial in sorted(self.whole, reverse=True):
            yield exponents(monomial), Fraction(self.whole[monomial], self.denominator)

    @cached_property
    def degrees(self) -> dict[int, int]:
        degrees: dict[int, int] = {}
        for monomial in self.whole:
            for variable, exponent in exponents(monomial).items():
                degrees[variable] = max(exponent, degrees.get(variable, 0))
        return degrees

    @property
    def constant(self) -> Fraction | None:
        return None if any(self.whole) else Fraction(self.whole.get(0, 0), self.denominator)

    @cached_property
    def primitive(self) -> tuple[Fraction, Polynomial]:
        """A scale, and the multiple with coprime whole coefficients whose first term is positive."""
        content = gcd(*self.whole.values()) * (1 if self.whole[max(self.whole)] > 0 else -1)
        scaled = Polynomial({m: value // content for m, value in self.whole.items()}, 1, self.bound)
        return Fraction(content, self.denominator), scaled

    def __bool__(self) -> bool:
        return bool(self.whole)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and (self.denominator, self.whole) == (
            other.denominator,
            other.whole,
        )

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.whole.items()))

    def __add__(self, other: Polynomial | Fraction | int) -> Polynomial:
        other = Polynomial.of(other)
        denominator = lcm(self.denominator, other.denominator)
        left, right = denominator // self.denominator, denominator // other.denominator
        whole = {monomial: left * value for monomial, value in self.whole.items()}
        for monomial, value in other.whole.items():
            whole[monomial] = whole.get(monomial, 0) + right * value
        return Polynomial(whole, denominator, max(self.bound, other.bound))

    def __mul__(self, other: Polynomial | Fraction | int) -> Polynomial:
        other = Polynomial.of(other)
        short, long = sorted((self.whole, other.whole), key=len)
        whole: dict[int, int] = defaultdict(int)
        for left, a in short.items():
            for right, b in long.items():
                whole[left + right] += a * b
            if len(whole) > MAX_EXPANDED_TERMS:
                raise LimitError(f"multiplied out, it is past the limit of {MAX_EXPANDED_TERMS:,} terms")
        return Polynomial(whole, self.denominator * other.denominator, self.bound + other.bound)

    def __pow__(self, exponent: int) -> Polynomial:
        result = self if exponent else Polynomial.of(1)
        for _ in range(exponent - 1):
            result = result * self
        return result


class Quotient:
    """`top` over a product of powers of `divisors`. A sum takes the least common product."""

    def __init__(self, top: Any, divisors: Counter[Any] | None = None) -> None:
        self.top, self.divisors = top, divisors or Counter()

    @property
    def bottom(self) -> Polynomial:
        return _times(Polynomial.of(1), self.divisors)

    def __bool__(self) -> bool:
        return bool(self.top)

    def __eq__(self, other: object) -> bool:
        """Whether both are written alike."""
        return isinstance(other, Quotient) and (self.top, self.divisors) == (other.top, other.divisors)

    def __hash__(self) -> int:
        return hash(self.top)

    def __add__(self, other: Quotient | Fraction | int) -> Quotient:
        if not isinstance(other, Quotient):
            return self + Quotient(Polynomial.of(other)) if other else self
        if self.divisors == other.divisors:
            return Quotient(self.top + other.top, self.divisors)
        common = self.divisors | other.divisors
        return Quotient(
            _times(self.top, common - self.divisors) + _times(other.top, common - other.divisors), common
        )

    def __mul__(self, other: Quotient | Fraction | int) -> Quotient:
        if not isinstance(other, Quotient):
            return self if other == 1 else Quotient(self.top * other, self.divisors)
        divisors = self.divisors + other.divisors if self.divisors and other.divisors else None
        return Quotient(self.top * other.top, divisors or self.divisors or other.divisors)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Quotient:
        return self * -1

    def __sub__(self, other: Quotient | Fraction | int) -> Quotient:
        return self + -other

    def __rsub__(self, other: Fraction | int) -> Quotient:
        return -self + other

    def __pow__(self, exponent: int) -> Quotient:
        return Quotient(self.top**exponent, +Counter({d: n * exponent for d, n in self.divisors.items()}))

    def __rtruediv__(self, other: Fraction | int) -> Quotient:
        """The caller knows that this value is not zero."""
        scale, primitive = self.top.primitive
        return Quotient(self.bottom * (other / scale), Counter([primitive] if primitive.degrees else []))


def _times(top: Any, factors: Counter[Any]) -> Any:
    for factor, power in factors.items():
        top = top * factor**power
    return top
