"""Systems whose matrix holds no parameter, by FLINT's dense solver."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly

from greedify_symbolic.scalars import ZERO, Poly, Vector, terms


def solve_numbers(rows: Sequence[Vector], right: Sequence[Sequence[fmpq]]) -> list[list[fmpq]]:
    matrix = fmpq_mat(len(rows), len(rows))
    for i, row in enumerate(rows):
        for j, entry in row.items():
            matrix[i, j] = entry
    if not right[0] and not matrix.det():
        raise ZeroDivisionError("singular matrix")
    return matrix.solve(fmpq_mat(len(rows), len(right[0]), [x for side in right for x in side])).tolist()


def solve_by_monomials(
    rows: Sequence[Vector], right: Sequence[Sequence[Poly]], zero: Poly
) -> list[list[Poly]]:
    """Each monomial of each right-hand side is a right-hand side of numbers. `zero` gives the ring."""
    columns = [[dict(terms(zero + entry)) for entry in column] for column in zip(*right)]
    monomials = [sorted(set().union(*column)) for column in columns]
    numbers = [
        [column[i].get(monomial, ZERO) for column, used in zip(columns, monomials) for monomial in used]
        for i in range(len(rows))
    ]
    return [
        [_built(dict(zip(used, row)), zero) for used in monomials]
        for row in map(iter, solve_numbers(rows, numbers))
    ]


def _built(coefficients: dict[tuple[int, ...], fmpq], zero: Poly) -> Poly:
    if isinstance(zero, fmpq_mpoly):
        return zero.context().from_dict(coefficients)
    (degree,) = max(coefficients, default=(0,))
    return fmpq_poly([coefficients.get((power,), ZERO) for power in range(degree + 1)])
