"""The choice of method for one strongly connected component.

Sparse elimination is quickest until its rows fill in, and nothing tells beforehand when they will. The
dense methods have a cost that is known beforehand. So elimination goes first, and gives way as soon as it
promises to cost more.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from math import lcm, log2, prod
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_poly

from greedify_symbolic import budget
from greedify_symbolic.linear.constant import solve_by_monomials, solve_numbers
from greedify_symbolic.linear.interpolation import degree_bounds, interpolate
from greedify_symbolic.linear.modular import PRIME_BITS, line_degrees, solve_modular
from greedify_symbolic.linear.sparse import eliminate
from greedify_symbolic.scalars import ONE, ZERO, Poly, Vector, plain

Solved: TypeAlias = tuple[list[list[Poly]], Poly]

_DENSE_NUMBERS = 40
"""Up to this many unknowns, FLINT solves numbers faster than Python can eliminate them."""
_PER_ENTRY = 2.5e-5
"""The seconds that elimination spends in Python for each entry, before any arithmetic."""


def solve_block(rows: Sequence[Vector], right: Sequence[Sequence[Poly]]) -> Solved:
    """Tops over the determinant, made monic. The rows hold polynomials that are `plain` and not 0."""
    if not all(rows):
        raise ZeroDivisionError("singular matrix")
    if len(rows) == 1:
        return _monic([[*right[0]]], rows[0][0])
    entries = [entry for row in rows for entry in row.values()]
    zero = next((x * 0 for x in chain(entries, *right) if not isinstance(x, fmpq)), ZERO)
    if zero is ZERO and len(rows) <= _DENSE_NUMBERS:
        return solve_numbers(rows, right), ONE
    system = _Whole(rows, right, zero)
    if not all(isinstance(entry, fmpq) for entry in entries):
        cost, dense = system.dense_method()
    elif zero is ZERO:
        cost, dense = system.constant_cost(), lambda: (solve_numbers(rows, right), ONE)
    else:
        cost, dense = system.constant_cost(), lambda: (solve_by_monomials(rows, right, zero), ONE)
    allowance = min(cost - _PER_ENTRY * len(entries), budget.remaining())
    if found := eliminate(system.rows, system.right, allowance):
        return system.restored(found)
    budget.spend(cost)
    return dense()


def _monic(tops: list[list[Poly]], bottom: Poly) -> Solved:
    lead = bottom if isinstance(bottom, fmpq) else bottom.leading_coefficient()
    return [[top / lead for top in row] for row in tops], plain(bottom / lead)


class _Whole:
    """The same system with whole coefficients, all in one FLINT type.

    Chances that leave one state share their denominators, and they lie along a row or along a column.
    """

    def __init__(self, rows: Sequence[Vector], right: Sequence[Sequence[Poly]], zero: Poly) -> None:
        self.zero, self.size = zero, len(rows)
        by_row, by_column = [1] * self.size, [1] * self.size
        for i, row in enumerate(rows):
            for j, entry in row.items():
                own = _denominator(entry)
                by_row[i], by_column[j] = lcm(by_row[i], own), lcm(by_column[j], own)
        if prod(by_row) <= prod(by_column):
            by_column = [1] * self.size
        else:
            by_row = [1] * self.size
        right = [[entry * scale for entry in side] for side, scale in zip(right, by_row)]
        common = lcm(*map(_denominator, chain(*right)))
        self.scales = [fmpq(scale, common) for scale in by_column]
        self.right = [[self._whole(entry * common) for entry in side] for side in right]
        self.rows = [
            {j: self._whole(entry * (scale * by_column[j])) for j, entry in row.items()}
            for row, scale in zip(rows, by_row)
        ]

    def _whole(self, entry: Poly) -> Poly:
        if type(entry) is not type(self.zero):
            entry = self.zero + entry
        return entry if isinstance(entry, fmpq_mpoly) else entry.numer()

    def restored(self, found: Solved) -> Solved:
        tops, bottom = found
        bottom = self.zero + bottom
        lead = bottom if isinstance(bottom, fmpq) else bottom.leading_coefficient()
        factors = [self.zero + scale / lead for scale in self.scales]
        scaled = [[factor * top for top in row] for row, factor in zip(tops, factors)]
        return scaled, plain(bottom / lead)

    def _words(self) -> float:
        """About how many primes the answer's coefficients take."""
        rows = sum(
            1 + budget.bits(row[i] if i in row else next(iter(row.values())))
            for i, row in enumerate(self.rows)
        )
        return 1 + (rows + max(map(budget.bits, chain(*self.right)), default=0)) / PRIME_BITS

    def constant_cost(self) -> float:
        size, words = self.size, self._words()
        columns = sum(max(map(budget.length, column)) for column in zip(*self.right))
        return 1e-9 * (size**3 + size * columns * (3000 + 20 * size * words + 100 * words**2))

    def dense_method(self) -> tuple[float, Callable[[], Solved]]:
        """Its cost in seconds, and the method."""
        if isinstance(self.zero, fmpq_poly):
            order = sum(line_degrees([{j: x.degree() for j, x in row.items()} for row in self.rows])[0])
            cost = self._modular_cost(order + max(map(len, chain(*self.right)), default=0), self._words())
            return cost, lambda: self.restored(solve_modular(self.rows, self.right))
        bounds = degree_bounds(self.rows, self.right)
        *others, degree = sorted(bounds)
        points = min(prod(bound + 1 for bound in others), 10**30)
        words = self._words() + sum(bound * log2(1 + bound / 4) for bound in others) / PRIME_BITS
        values = (degree + 1) * self.size * len(self.right[0])
        each = 2e-5 * sum(map(len, self.rows)) + values * (3e-6 + 2e-8 * sum(others) * words)
        cost = points * (each + self._modular_cost(degree, words))
        return cost, lambda: self.restored(interpolate(self.rows, self.right, bounds))

    def _modular_cost(self, degree: int, words: float) -> float:
        size, width = self.size, len(self.right[0])
        per_prime = 2 * (size**3 + degree**3) + degree * (5000 + size * width * (300 + 4 * size + 3 * words))
        return 2e-4 + 1e-9 * words * (30_000 + per_prime)


def _denominator(entry: Poly) -> int:
    if isinstance(entry, fmpq_mpoly):
        return lcm(*(int(value.q) for value in entry.coeffs()))
    return int(entry.denom())
