"""Linear equations whose rank may depend on the parameters.

An equation in `width` unknowns is a vector that keeps its constant term at index `width`, and equals 0.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flint import fmpq

from greedify_symbolic.graphs import components, reverse
from greedify_symbolic.linear import determinant, solve
from greedify_symbolic.scalars import ONE, ZERO, Scalar, Vector, add_multiple, divide, dot
from greedify_symbolic.spaces.base import Space


@dataclass(frozen=True)
class Solutions:
    point: tuple[Scalar, ...]
    """The solution of least norm."""
    free: tuple[Vector, ...]
    """A basis of the directions that lead to other solutions."""


def null_space(rows: Iterable[Vector], width: int, space: Space) -> tuple[Vector, ...]:
    pivots: dict[int, Vector] = {}
    for row in rows:
        if len(pivots) < width:
            _absorb(pivots, row, width, space)
    return _free_directions(pivots, width)


def solve_regular(equations: Sequence[Vector]) -> tuple[Scalar, ...]:
    """The solution of a square system that is not singular. Unrelated unknowns keep separate bottoms."""
    width = len(equations)
    solution = [ZERO] * width
    for block in _blocks(equations):
        right = [[-equations[i].get(width, ZERO)] for i in block]
        if len(block) == 1 and right[0][0]:
            solution[block[0]] = divide(right[0][0], equations[block[0]][block[0]])
        elif any(entry for (entry,) in right):
            for i, value in zip(block, solve(_restricted(equations, block), right).column()):
                solution[i] = value
    return tuple(solution)


def solve_any(equations: Sequence[Vector], space: Space) -> Solutions | None:
    """All solutions of a square system, or None."""
    width = len(equations)
    # Pivots can vanish where the determinant does not, and each such place would be solved on its own.
    if not any(space.is_zero(determinant(_restricted(equations, block))) for block in _blocks(equations)):
        return Solutions(solve_regular(equations), ())
    pivots: dict[int, Vector] = {}
    if not all(_absorb(pivots, equation, width, space) for equation in equations):
        return None
    free = _free_directions(pivots, width)
    point = [-pivots[i].get(width, ZERO) if i in pivots else ZERO for i in range(width)]
    return Solutions(_without_part_along(point, free), free)


def inner(left: Vector, right: Vector) -> Scalar:
    total = ZERO
    for index, entry in left.items():
        if index in right:
            total = total + entry * right[index]
    return total


def _without_part_along(point: list[Scalar], directions: Sequence[Vector]) -> tuple[Scalar, ...]:
    count = len(directions)
    equations = [
        {j: x for j, other in enumerate(directions) if (x := inner(one, other))} | {count: dot(one, point)}
        for one in directions
    ]
    shifted = dict(enumerate(point))
    for amount, direction in zip(solve_regular(equations), directions):
        add_multiple(shifted, amount, direction)
    return tuple(shifted.get(index, ZERO) for index in range(len(point)))


def _absorb(pivots: dict[int, Vector], row: Vector, width: int, space: Space) -> bool:
    """One step of Gauss–Jordan elimination. False if the row contradicts those before it."""
    rest = dict(row)
    for column in row.keys() & pivots.keys():
        add_multiple(rest, -row[column], pivots[column])
    for column in sorted(rest.keys() - {width}, key=lambda j: (not isinstance(rest[j], fmpq), j)):
        if not space.is_zero(rest[column]):
            rest = add_multiple({}, divide(ONE, rest[column]), rest)
            for other in pivots.values():
                if column in other:
                    add_multiple(other, -other[column], rest)
            pivots[column] = rest
            return True
    return space.is_zero(rest.get(width, ZERO))


def _free_directions(pivots: dict[int, Vector], width: int) -> tuple[Vector, ...]:
    free = {column: {column: ONE} for column in range(width) if column not in pivots}
    for pivot, row in pivots.items():
        for column in row.keys() & free.keys():
            free[column][pivot] = -row[column]
    return tuple(free.values())


def _blocks(equations: Sequence[Vector]) -> list[list[int]]:
    graph = [[j for j in equation if j < len(equations)] for equation in equations]
    return components([forward + backward for forward, backward in zip(graph, reverse(graph))])


def _restricted(equations: Sequence[Vector], block: Sequence[int]) -> list[Vector]:
    position = {unknown: index for index, unknown in enumerate(block)}
    return [{position[j]: entry for j, entry in equations[i].items() if j in position} for i in block]
