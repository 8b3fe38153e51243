"""A point of a polyhedron, or Farkas multipliers that show it empty, by the simplex method with Bland's rule.

A point is (θ, t) up to scale, with t ≥ 1, so that a strict inequality is one with a margin of 1.
Only signs are asked for, so the coefficients may hold parameters.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from greedify_core.signs import POSITIVE, ZERO, Signs
from greedify_symbolic.scalars import ONE, Vector, add_multiple, divide
from greedify_symbolic.spaces.base import Space


def simplex(
    constraints: Sequence[tuple[Vector, Signs]], width: int, space: Space
) -> tuple[Literal["point", "farkas"], Vector]:
    """Each constraint is an affine function, with its constant at `width`, that is = 0, ≥ 0 or > 0."""
    rows = [*constraints, ({width: ONE}, POSITIVE)]
    order = sorted(range(len(rows)), key=lambda number: (rows[number][1] != ZERO, number < len(constraints)))
    # Each coordinate is `point` plus multiples of some slacks, which are all 0. Slack -1 - i is coordinate i.
    point: Vector = {}
    slopes: list[Vector] = [{-1 - index: ONE} for index in range(width + 1)]
    rank, tight = {number: position for position, number in enumerate(order)}, set[int]()
    is_linear = all(allowed == ZERO for _, allowed in constraints)
    while True:
        for number in (number for number in order if number not in tight):
            function, allowed = rows[number]
            slack = sum(
                (x * point[i] for i, x in function.items() if i in point), -ONE * (allowed == POSITIVE)
            )
            if not space.holds(slack, "==" if allowed == ZERO else ">="):
                break
        else:
            return "point", {i: divide(x, point[width]) for i, x in point.items() if i != width}
        # Between equations no sign matters, and asking for one would split the parameters' ranges.
        side = ONE if is_linear and allowed == ZERO else ONE * space.sign(slack)
        slope: Vector = {}
        for index, entry in function.items():
            add_multiple(slope, entry, slopes[index])
        for chosen in sorted(slope, key=lambda key: rank.get(key, key)):
            if (
                not space.is_zero(slope[chosen])
                if chosen < 0
                else rows[chosen][1] != ZERO and not is_linear and space.sign(slope[chosen]) == -side
            ):
                break
        else:
            multipliers = {key: side * x for key, x in slope.items() if key >= 0 and not space.is_zero(x)}
            multipliers[number] = -side
            multipliers.pop(len(constraints), None)
            return "farkas", multipliers
        # The violated constraint becomes tight, in place of the chosen one.
        step = divide(ONE, slope.pop(chosen))
        exchanged = add_multiple({number: step}, -step, slope)
        for index, own in enumerate(slopes):
            if chosen in own:
                share = own.pop(chosen)
                add_multiple(own, share, exchanged)
                add_multiple(point, -share * step, {index: slack})
        tight ^= {number, chosen}
