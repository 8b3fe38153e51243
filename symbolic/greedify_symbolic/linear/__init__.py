"""Square linear systems over the rational functions of the parameters.

A system is swept one strongly connected component at a time, so one without loops needs only products.
`blocks` chooses the method for each component.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from flint import fmpq

from greedify_symbolic import budget
from greedify_symbolic.graphs import components
from greedify_symbolic.linear.blocks import solve_block
from greedify_symbolic.linear.constant import solve_numbers
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Poly,
    Quotient,
    Scalar,
    Vector,
    divide,
    over_common_bottom,
    plain,
    times,
)

_TOO_SMALL_TO_SPLIT = 16


@dataclass(frozen=True)
class Solution:
    """Unknown i of right-hand side j is `tops[i][j] / bottom`, not always in lowest terms.

    `bottom` is not 0 at any parameter value where the entries exist and the matrix is not singular.
    """

    tops: list[list[Poly]]
    bottom: Poly

    def column(self, j: int = 0) -> list[Scalar]:
        return [divide(row[j], self.bottom) for row in self.tops]


def solve(rows: Sequence[Vector], right: Sequence[Sequence[Scalar]]) -> Solution:
    """X with rows·X = right, where `right[i]` holds equation i's entry of each right-hand side.

    A matrix that is singular for all parameter values raises `ZeroDivisionError`, and a solution that is
    past the `budget` raises `LimitError`.
    """
    if not rows:
        return Solution([], ONE)
    kinds = set(map(type, chain(*map(dict.values, rows), *right)))
    if kinds == {fmpq} and len(rows) <= _TOO_SMALL_TO_SPLIT:
        return Solution(solve_numbers(rows, right), ONE)
    with budget.task():
        bottom = ONE
        if Quotient in kinds:
            tops, bottom = over_common_bottom(chain(*right))
            rows, scales = zip(*map(_cleared, rows))
            width = len(right[0])
            right = [[times(x, s) for x in tops[i * width : (i + 1) * width]] for i, s in enumerate(scales)]
        sweep = _Sweep(rows, right)
        for block in components(rows):
            sweep.solve(block)
        return sweep.solution(bottom)


def determinant(rows: Sequence[Vector]) -> Poly:
    """A polynomial that is 0 exactly where the matrix is singular, given that its entries exist."""
    rows, found = [_cleared(row)[0] for row in rows], ONE
    with budget.task():
        for block in components(rows):
            try:
                found = times(found, solve_block(_within(rows, block), [[] for _ in block])[1])
            except ZeroDivisionError:
                return ZERO
    return plain(found)


def _cleared(row: Vector) -> tuple[Vector, Poly]:
    tops, bottom = over_common_bottom(row.values())
    return dict(zip(row, tops)), bottom


def _within(rows: Sequence[Vector], block: Sequence[int]) -> list[Vector]:
    position = {unknown: index for index, unknown in enumerate(block)}
    return [{position[j]: plain(x) for j, x in rows[i].items() if x and j in position} for i in block]


_Factors = frozenset[tuple[int, int]]
"""A product of the components' determinants: (d, k) stands for the k-th copy of determinant d."""
_NO_FACTORS: _Factors = frozenset()


class _Sweep:
    """The unknowns solved so far. Bottoms are kept as factors, so a common one needs no gcd."""

    def __init__(self, rows: Sequence[Vector], right: Sequence[Sequence[Poly]]) -> None:
        self.rows, self.right = rows, right
        self.tops: dict[int, list[Poly]] = {}
        self.bottoms: dict[int, _Factors] = {}
        self.determinants: list[Poly] = []
        self.products: dict[_Factors, Poly] = {_NO_FACTORS: ONE}

    def solve(self, block: list[int]) -> None:
        """Solve a component, after all those that it depends on."""
        common, first = _NO_FACTORS, block[0]
        if self.determinants:
            common = self._common({self.bottoms.get(j, _NO_FACTORS) for i in block for j in self.rows[i]})
        if len(block) == 1 and self.rows[first].get(first) is ONE:
            self.tops[first], self.bottoms[first] = self._side(first, common), common
            return
        tops, bottom = solve_block(_within(self.rows, block), [self._side(i, common) for i in block])
        common = self._extended(common, bottom)
        for i, row in zip(block, tops):
            self.tops[i], self.bottoms[i] = row, common

    def solution(self, extra: Poly) -> Solution:
        common = self._common(set(self.bottoms.values()))
        tops = [[*map(plain, self._over(i, common))] for i in range(len(self.rows))]
        return Solution(tops, times(self.products[common], extra))

    def _side(self, i: int, common: _Factors) -> list[Poly]:
        side = [times(x, self.products[common]) for x in self.right[i]] if common else [*self.right[i]]
        solved, columns = self.tops, range(len(side))
        for j, entry in self.rows[i].items():
            if j in solved:
                tops = self._over(j, common) if common else solved[j]
                for column in columns:
                    term = times(entry, tops[column])
                    side[column] = -term if side[column] is ZERO else side[column] - term
        return side

    def _over(self, i: int, common: _Factors) -> list[Poly]:
        own = self.bottoms[i]
        if own == common:
            return self.tops[i]
        if (missing := common - own) not in self.products:
            self.products[missing] = self.products[common] / self.products[own]
        return [times(top, self.products[missing]) for top in self.tops[i]]

    def _common(self, bottoms: set[_Factors]) -> _Factors:
        common, largest = _NO_FACTORS.union(*bottoms), max(bottoms, key=len, default=_NO_FACTORS)
        if common not in self.products:
            product = self.products[largest]
            for index, _ in common - largest:
                product = times(product, self.determinants[index])
            self.products[common] = product
        return common

    def _extended(self, factors: _Factors, determinant: Poly) -> _Factors:
        if isinstance(determinant, fmpq):
            return factors
        if determinant not in self.determinants:
            self.determinants.append(determinant)
        index = self.determinants.index(determinant)
        extended = factors | {(index, sum(d == index for d, _ in factors))}
        if extended not in self.products:
            self.products[extended] = times(self.products[factors], determinant)
        return extended
