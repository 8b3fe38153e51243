"""Systems in several parameters: the modular method along the first, and interpolation along the rest.

The degrees of the determinant and the tops are bounded beforehand, so enough points give them exactly.
A point where the matrix is singular is passed over.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from flint import fmpq_mpoly, fmpz, fmpz_mat, fmpz_poly

from greedify_symbolic.linear.modular import line_degrees, small_integers, solve_modular
from greedify_symbolic.scalars import Vector


def degree_bounds(rows: Sequence[Vector], right: Sequence[Sequence[fmpq_mpoly]]) -> list[int]:
    """For each parameter, a bound on its degree in the determinant and in every top."""
    matrix = [{j: entry.degrees() for j, entry in row.items()} for row in rows]
    sides = [entry.degrees() for side in right for entry in side]
    return [
        int(
            sum(line_degrees([{j: degrees[x] for j, degrees in row.items()} for row in matrix])[0])
            + max([0, *(degrees[x] for degrees in sides)])
        )
        for x in range(len(next(degrees for row in matrix for degrees in row.values())))
    ]


def interpolate(
    rows: Sequence[Vector], right: Sequence[Sequence[fmpq_mpoly]], bounds: Sequence[int]
) -> tuple[list[list[fmpq_mpoly]], fmpq_mpoly]:
    """Tops over the determinant, for entries that are all `fmpq_mpoly` with whole coefficients."""
    context = next(entry for row in rows for entry in row.values()).context()
    order = sorted(range(len(bounds)), key=bounds.__getitem__)
    values = _coefficients(rows, right, [(x, bounds[x]) for x in order])
    places = [order.index(x) for x in range(len(order))]
    monomials = [tuple(m[place] for place in places) for m in product(*(range(bounds[x] + 1) for x in order))]
    width = len(right[0])
    stride = len(rows) * width + 1
    found = [
        context.from_dict({m: value for m, value in zip(monomials, values[start::stride]) if value})
        for start in range(stride)
    ]
    return [found[i * width : (i + 1) * width] for i in range(len(rows))], found[-1]


def _coefficients(
    rows: Sequence[Vector], right: Sequence[Sequence[fmpq_mpoly]], axes: Sequence[tuple[int, int]]
) -> list[fmpz]:
    """For each monomial of the (parameter, degree) axes, its coefficient in each top, then the bottom."""
    (x, degree), *inner = axes
    if not inner:
        tops, bottom = solve_modular(
            [{j: _along(entry, x) for j, entry in row.items()} for row in rows],
            [[_along(entry, x) for entry in side] for side in right],
        )
        found = [*(top for row in tops for top in row), bottom]
        return [polynomial[power] for power in range(degree + 1) for polynomial in found]
    if not degree:
        return _coefficients(rows, right, inner)
    points: list[int] = []
    samples = []
    for tried, point in enumerate(small_integers()):
        if tried - len(points) > degree:
            raise ZeroDivisionError("singular matrix")
        fixed = [{j: entry.subs({x: point}) for j, entry in row.items()} for row in rows]
        try:
            samples.append(
                _coefficients(fixed, [[e.subs({x: point}) for e in side] for side in right], inner)
            )
        except ZeroDivisionError:
            continue
        points.append(point)
        if len(points) > degree:
            break
    inverse, scale = fmpz_mat([[p**k for k in range(degree + 1)] for p in points]).inv().numer_denom()
    return [value // scale for value in (inverse * fmpz_mat(samples)).entries()]


def _along(entry: fmpq_mpoly, x: int) -> fmpz_poly:
    found = fmpz_poly()
    for exponents, value in entry.terms():
        found[int(exponents[x])] = value.p
    return found
