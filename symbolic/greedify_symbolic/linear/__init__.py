"""Square linear systems over the rational functions of the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from greedify_symbolic.scalars import ONE, ZERO, Poly, Scalar, Vector, divide, over_common_bottom, plain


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

    A matrix that is singular for all parameter values raises `ZeroDivisionError`.
    """
    size = len(rows)
    dense = [[plain(row.get(j, ZERO)) for j in range(size)] + [*map(plain, r)] for row, r in zip(rows, right)]
    if not size:
        return Solution([], ONE)
    if all(isinstance(entry, fmpq) for row in dense for entry in row):
        matrix, sides = fmpq_mat([row[:size] for row in dense]), fmpq_mat([row[size:] for row in dense])
        return Solution(matrix.solve(sides).tolist(), ONE)
    table = [over_common_bottom(row)[0] for row in dense]
    bottom = _bareiss(table)
    if not bottom:
        raise ZeroDivisionError("singular matrix")
    return Solution([row[size:] for row in table], bottom)


def determinant(rows: Sequence[Vector]) -> Poly:
    """A polynomial that is 0 exactly where the matrix is singular, given that its entries exist."""
    return _bareiss([over_common_bottom(row.get(j, ZERO) for j in range(len(rows)))[0] for row in rows])


def _bareiss(table: list[list[Poly]]) -> Poly:
    previous = ONE
    for k in range(len(table)):
        chosen = next((i for i in range(k, len(table)) if table[i][k]), None)
        if chosen is None:
            return ZERO
        table[k], table[chosen] = table[chosen], table[k]
        pivot = table[k][k]
        for i, row in enumerate(table):
            if i != k:
                crossed = (pivot * a - row[k] * b for a, b in zip(row, table[k]))
                table[i] = [plain(entry / previous) if entry else ZERO for entry in crossed]
        previous = pivot
    return previous
