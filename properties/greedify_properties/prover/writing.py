"""Translate between the checker's arithmetic and FLINT's, and collect a certificate's tables."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import lcm
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from greedify_core.errors import LimitError
from greedify_core.limits import MAX_EXPANDED_TERMS
from greedify_core.polynomial import BITS, MASK, Polynomial, Quotient
from greedify_core.problem import Problem
from greedify_properties.checker.reading import MAX_POWER, Factors, Tables, Value
from greedify_symbolic import scalars
from greedify_symbolic.algebraic import Algebraic, Real, minimal, real_roots
from greedify_symbolic.feasibility.boxes import Side, atom
from greedify_symbolic.scalars import Poly, Ring, Scalar


class GrowingTables(Tables):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._positions: dict[Polynomial, int] = {}
        self._roots: dict[Polynomial, list[Real]] = {}
        self._ends: list[tuple[dict[str, Any], Algebraic]] = []

    def position(self, polynomial: Polynomial) -> int:
        if polynomial not in self._positions:
            self._positions[polynomial] = len(self.polynomials)
            self.polynomials.append(polynomial)
        return self._positions[polynomial]

    def isolate(self, polynomial: Polynomial) -> list[Real]:
        """The roots of an irreducible polynomial in one variable. The certificate will isolate them."""
        if polynomial not in self._roots:
            side = Side.of(self.box[min(polynomial.degrees)])
            self._roots[polynomial] = real_roots(_univariate(polynomial), side.lo, side.hi)
        return self._roots[polynomial]

    def end(self, number: Real | None, variable: int) -> Any:
        """The end of an interval. An irrational one is completed by `to_dict`, once all roots are known."""
        if number is None:
            return None
        number = minimal(number)
        vanishing = number.polynomial if isinstance(number, Algebraic) else fmpz_poly([-number.p, number.q])
        polynomial = from_flint(fmpq_poly(vanishing), [variable]).primitive[1]
        root = next(root for root in self.isolate(polynomial) if root == number)
        if not isinstance(number, Algebraic):
            return str(number)
        self._ends.append(({"root_of": self.text(polynomial)}, root))
        return self._ends[-1][0]

    def to_dict(self) -> dict[str, Any]:
        for variable, bounds in enumerate(self.box):
            roots = [root for p, found in self._roots.items() if variable in p.degrees for root in found]
            _separate(sorted([*roots, *(end for end in Side.of(bounds)[:2] if end is not None)]))
        for end, root in self._ends:
            end["between"] = [str(root.lo), str(root.hi)]
        cuts = [[self.position(p), self._cuts(p)] for p in self._roots if max(p.degrees.values()) > 1]
        compound = (factors for whole, factors in self.products.items() if factors != [(whole, 1)])
        products = [[[self.position(factor), power] for factor, power in factors] for factors in compound]
        return {"polynomials": [*map(self.text, self.polynomials)], "products": products, "roots": cuts}

    def _cuts(self, polynomial: Polynomial) -> list[str]:
        """The ends of each root's interval, and enough more that Descartes' rule clears the gaps."""
        whole, roots = Side.of(self.box[min(polynomial.degrees)]), self._roots[polynomial]
        terms = {(power,): value for power, value in enumerate(_univariate(polynomial).coeffs())}
        subject = atom(fmpq_mpoly_ctx.get(("x", 1), "deglex").from_dict(terms))
        cuts = [end for root in roots for end in (root.lo, root.hi)]
        ends = [whole.lo, *cuts, whole.hi]
        gaps = [Side(lo, hi, False, False) for lo, hi in zip(ends[::2], ends[1::2])]
        for gap in gaps:
            if len(subject.signs((gap,))) > 1:
                cuts.append(gap.middle)
                gaps += [gap._replace(hi=gap.middle), gap._replace(lo=gap.middle)]
        return [*map(str, sorted(cuts))]


def _separate(numbers: Sequence[Real]) -> None:
    for left, right in pairwise(numbers):
        irrational = [number for number in (left, right) if isinstance(number, Algebraic)]
        while irrational and getattr(left, "hi", left) >= getattr(right, "lo", right):
            max(irrational, key=lambda number: number.hi - number.lo).refine()


def _univariate(polynomial: Polynomial) -> fmpq_poly:
    ((variable, degree),) = polynomial.degrees.items()
    whole = [polynomial.whole.get(power << BITS * variable, 0) for power in range(degree + 1)]
    return fmpq_poly(whole, polynomial.denominator)


def from_flint(polynomial: Poly, variables: Sequence[int]) -> Polynomial:
    terms = scalars.terms(polynomial)
    denominator = lcm(*(int(value.q) for _, value in terms))
    whole = {
        sum(int(power) << BITS * x for x, power in zip(variables, powers)): int((value * denominator).p)
        for powers, value in terms
    }
    return Polynomial(whole, denominator, max((int(sum(powers)) for powers, _ in terms), default=0))


class Translator:
    """For polynomials in the given parameters, in that order."""

    def __init__(
        self, tables: GrowingTables, names: Sequence[str], most_terms: int = MAX_EXPANDED_TERMS
    ) -> None:
        self._most_terms = most_terms
        self.tables, self.variables = tables, [tables.numbers[name] for name in names]
        self.to_flint = cache(self._to_flint)
        self._generators = Ring(tuple(names)).generators

    def from_flint(self, polynomial: Poly) -> Polynomial:
        translated = from_flint(polynomial, self.variables)
        if len(translated.whole) > self._most_terms or translated.bound > MAX_POWER:
            raise LimitError("its polynomials are too large for a certificate; fix some parameters with --at")
        return translated

    def _to_flint(self, polynomial: Polynomial) -> Poly:
        if (constant := polynomial.constant) is not None:
            return scalars.rational(constant)
        if len(self.variables) == 1:
            return _univariate(polynomial)
        terms = {tuple(m >> BITS * x & MASK for x in self.variables): c for m, c in polynomial.whole.items()}
        return self._generators[0].context().from_dict(terms) / polynomial.denominator

    def scalar(self, value: Value) -> Scalar:
        if not isinstance(value, Quotient):
            return scalars.rational(value)
        bottom = scalars.ONE
        for divisor, power in value.divisors.items():
            bottom = bottom * self.to_flint(divisor) ** power
        return scalars.divide(self.to_flint(value.top), bottom)

    def factors(self, primitive: Polynomial) -> Factors:
        if not primitive.degrees:
            return []
        if primitive not in self.tables.products:
            found = [
                (self.from_flint(f).primitive[1], int(n)) for f, n in self.to_flint(primitive).factor()[1]
            ]
            self.tables.products |= {factor: [(factor, 1)] for factor, _ in found} | {primitive: found}
        return self.tables.products[primitive]

    def encode(self, scalar: Scalar) -> Any:
        top, bottom = scalars.parts(scalars.plain(scalar))
        if isinstance(top, fmpq) and isinstance(bottom, fmpq):
            return str(top)
        scale, primitive = self.from_flint(bottom).primitive
        powers = [[self.tables.position(factor), power] for factor, power in self.factors(primitive)]
        return [self.tables.position(self.from_flint(top) * (1 / scale)), *powers]
