"""Real algebraic numbers, and the isolation of a polynomial's real roots by Descartes' rule of signs."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache, total_ordering
from itertools import pairwise
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

Real: TypeAlias = Any
"""An `fmpq` or an `Algebraic`. They compare exactly with each other."""

_PLUS_ONE, _DOUBLE = fmpz_poly([1, 1]), fmpz_poly([0, 2])


def sign(value: Any) -> int:
    return (value > 0) - (value < 0)


@total_ordering
class Algebraic:
    """The only root of a square-free polynomial between `lo` and `hi`, neither of which is a root.

    Comparisons narrow the interval. The polynomial is not factored until `minimal` is called, so the
    number may yet prove rational, and the interval then closes on it.
    """

    def __init__(self, polynomial: fmpz_poly, lo: fmpq, hi: fmpq) -> None:
        self.polynomial, self.lo, self.hi = polynomial, lo, hi
        self._sign_above = sign(polynomial(hi))
        self._irreducible = False

    def refine(self, at: fmpq | None = None) -> None:
        """Cut the interval near its middle, or at a point inside."""
        if self.lo == self.hi:
            return
        if at is None:
            # The true middle would inherit both ends' denominators, and grow longer with every cut.
            scale = fmpz(2) ** ((1 / (self.hi - self.lo)).ceil().bit_length() + 2)
            at = fmpq(((self.lo + self.hi) * scale / 2).floor(), scale)
        side = sign(self.polynomial(at)) * self._sign_above
        if side >= 0:
            self.hi = at
        if side <= 0:
            self.lo = at

    def minimal(self) -> Real:
        """This number as an `fmpq` if it is rational, and otherwise on its minimal polynomial."""
        if self.lo != self.hi and not self._irreducible:
            self.polynomial = next(filter(self._holds_root_of, _factors(tuple(self.polynomial.coeffs()))))
            self._sign_above, self._irreducible = sign(self.polynomial(self.hi)), True
            if self.polynomial.degree() == 1:
                self.lo = self.hi = fmpq(-self.polynomial[0], self.polynomial[1])
        return self.lo if self.lo == self.hi else self

    def is_root_of(self, polynomial: fmpz_poly) -> bool:
        if self.lo == self.hi:
            return not polynomial(self.lo)
        return self._holds_root_of(self.polynomial.gcd(polynomial))

    def _holds_root_of(self, divisor: fmpz_poly) -> bool:
        return sign(divisor(self.lo)) != sign(divisor(self.hi))

    def compare(self, other: Real) -> int:
        if other is self:
            return 0
        if not isinstance(other, Algebraic):
            if self.lo < other < self.hi:
                self.refine(fmpq(other))
            return sign(self.lo - other) if self.lo == self.hi else 1 if other <= self.lo else -1
        may_be_equal = True
        while self.lo != self.hi and other.lo != other.hi:
            if self.hi <= other.lo or other.hi <= self.lo:
                return -1 if self.hi <= other.lo else 1
            if may_be_equal:
                shared = self.polynomial.gcd(other.polynomial)
                if sign(shared(max(self.lo, other.lo))) != sign(shared(min(self.hi, other.hi))):
                    return 0
                may_be_equal = False
            (self if self.hi - self.lo > other.hi - other.lo else other).refine()
        return -other.compare(self.lo) if self.lo == self.hi else self.compare(other.lo)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Algebraic | fmpq | int) and self.compare(other) == 0

    def __lt__(self, other: Real) -> bool:
        return self.compare(other) < 0

    def __float__(self) -> float:
        self.compare(0)
        # Abbott's refinement: the secant picks one of 2^bits parts, and each right guess doubles the bits.
        bits = 1
        while (self.hi - self.lo) * 2**55 > abs(self.hi):
            below, above = self.polynomial(self.lo), self.polynomial(self.hi)
            left, right = below.p * above.q, above.p * below.q
            step = (self.hi - self.lo) / 2**bits
            guess = self.lo + step * ((left << bits) // (left - right))
            self.compare(guess)
            self.compare(guess + step)
            bits = min(2 * bits, 24) if self.hi - self.lo <= step else max(bits // 2, 1)
        return float(self.hi)

    def is_short_fraction(self) -> bool:
        """Whether it is the simplest rational that rounds to its float. This needs no factoring."""
        float(self)
        return self.lo == self.hi or self.compare(_simplest(self.lo, self.hi)) == 0

    def __repr__(self) -> str:
        return f"Algebraic({self.polynomial}, {self.lo}, {self.hi})"


@lru_cache(maxsize=256)
def _factors(coefficients: tuple[fmpz, ...]) -> list[fmpz_poly]:
    return [factor for factor, _ in fmpz_poly([*coefficients]).factor()[1]]


def minimal(number: Real) -> Real:
    return number.minimal() if isinstance(number, Algebraic) else number


def real_roots(
    polynomial: fmpq_poly | fmpz_poly, lo: fmpq | None = None, hi: fmpq | None = None
) -> list[Real]:
    """The distinct roots in [lo, hi] of a polynomial that is not 0, in order. An end of None is infinite."""
    whole = polynomial.numer() if isinstance(polynomial, fmpq_poly) else polynomial
    if whole.degree() < 1:
        return []
    if whole.degree() == 1:
        root = fmpq(-whole[0], whole[1])
        return [root] if (lo is None or lo <= root) and (hi is None or root <= hi) else []
    if lo is None or hi is None:
        bound = _root_bound(whole)
        lo, hi = -bound if lo is None else lo, bound if hi is None else hi
        if lo >= hi:
            return []
    exact = [end for end in (lo, hi) if not whole(end)]
    part = _on_unit_interval(whole, lo, hi)
    if not (count := _variations(part)):
        return exact
    if (repeated := whole.gcd(whole.derivative())).degree():
        whole = whole // repeated
        part = _on_unit_interval(whole, lo, hi)
        count = _variations(part)
    intervals = []
    pending = [(part, lo, hi, count)]
    while pending:
        part, left, right, count = pending.pop()
        if count == 1:
            intervals.append((left, right))
        elif count:
            middle, degree = (left + right) / 2, part.degree()
            lower = _reverse(_reverse(part, degree)(_DOUBLE), degree)
            on_middle, below = not lower(1), _variations(lower)
            exact += [middle] * on_middle
            # The upper half's count is at most what is left over, and has its parity.
            upper, above = None, count - below - on_middle
            if above > 1:
                upper = lower(_PLUS_ONE)
                above = _variations(upper)
            pending += [(lower, left, middle, below), (upper, middle, right, above)]
    for root in exact:
        whole = whole // fmpz_poly([-root.p, root.q])
    return sorted(exact + [Algebraic(whole, *interval) for interval in intervals])


def root_index(root: Algebraic) -> int:
    """How many real roots of its minimal polynomial lie below it."""
    if not -1 < root < 1:
        return len(real_roots(root.polynomial, None, root.lo))
    below, inside = _roots_up_to_one(tuple(root.polynomial.coeffs()))
    return below + bisect_right(inside, root.lo)


@lru_cache(maxsize=256)
def _roots_up_to_one(coefficients: tuple[fmpz, ...]) -> tuple[int, list[Real]]:
    """The number of roots below −1, and those from −1 to 1. Inverting the first spares a huge interval."""
    one, zero, polynomial = fmpq(1), fmpq(0), fmpz_poly([*coefficients])
    below = real_roots(fmpz_poly([*coefficients[::-1]]), -one, zero)
    return len(below), real_roots(polynomial, -one, zero) + real_roots(polynomial, zero, one)


def _root_bound(polynomial: fmpz_poly) -> fmpq:
    """A power of two above the size of every root, by Fujiwara's bound."""
    *rest, lead = (coefficient.bit_length() for coefficient in polynomial.coeffs())
    exponent = max((bits - lead) // (len(rest) - power) + 1 for power, bits in enumerate(rest))
    return fmpq(fmpz(2) ** max(exponent + 2, 1))


def _on_unit_interval(polynomial: fmpz_poly, lo: fmpq, hi: fmpq) -> fmpz_poly:
    return polynomial if (lo, hi) == (0, 1) else fmpq_poly(polynomial)(fmpq_poly([lo, hi - lo])).numer()


def _reverse(polynomial: fmpz_poly, degree: int) -> fmpz_poly:
    return fmpz_poly(polynomial.coeffs()[::-1]).left_shift(degree - polynomial.degree())


def _variations(polynomial: fmpz_poly) -> int:
    """Descartes' bound on the number of roots in (0, 1). It is exact when it is 0 or 1."""
    shifted = fmpz_poly(polynomial.coeffs()[::-1])(_PLUS_ONE)
    return sum(a != b for a, b in pairwise([value > 0 for value in shifted.coeffs() if value]))


def between(lo: Real | None, hi: Real | None) -> fmpq:
    """A simple rational strictly between two numbers, the first of them lower. None is infinite."""
    if lo is not None and hi is not None and not lo < hi:
        raise ValueError("there is nothing between these numbers")
    while True:
        guess = _simplest(getattr(lo, "lo", lo), getattr(hi, "hi", hi))
        # Each failed comparison narrows an interval past the guess.
        if lo is not None and lo >= guess:
            lo.refine()
        elif hi is not None and hi <= guess:
            hi.refine()
        else:
            return guess


def _simplest(lo: fmpq | None, hi: fmpq | None) -> fmpq:
    """The rational of least denominator in an open interval, by continued fractions."""
    if (lo is None or lo < 0) and (hi is None or hi > 0):
        return fmpq(0)
    if lo is None or (hi is not None and hi <= 0):
        return -_simplest(-hi if hi is not None else None, None if lo is None else -lo)
    quotients = []
    while hi is not None and lo.floor() + 1 >= hi:
        quotients.append(whole := lo.floor())
        lo, hi = 1 / (hi - whole), None if lo == whole else 1 / (lo - whole)
    value = fmpq(lo.floor() + 1)
    for whole in reversed(quotients):
        value = whole + 1 / value
    return value
