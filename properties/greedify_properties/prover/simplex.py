"""A point of a polyhedron, or Farkas multipliers that show it empty, by the simplex method with Bland's rule.

A point is (θ, t) up to scale, with t ≥ 1, so that a strict inequality is one with a margin of 1.
Only signs are asked for, so the coefficients may hold parameters.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from flint import fmpq

from greedify_core.signs import POSITIVE, ZERO, Signs
from greedify_symbolic import scalars
from greedify_symbolic.scalars import ONE, Scalar, Vector, add_multiple, divide
from greedify_symbolic.spaces.base import Space

Row: TypeAlias = tuple[Vector, Signs]
"""An affine function, with its constant after the unknowns, that is = 0, ≥ 0 or > 0."""
Answer: TypeAlias = tuple[Literal["point", "farkas"], Vector]


@dataclass
class Tableau:
    """Each coordinate is `point` plus `slopes` times some slacks, which are all 0.

    Slack -1 - i is coordinate i, and any other is that of a `tight` row. Row 0 is t ≥ 1.
    """

    space: Space
    rows: list[Row]
    point: Vector
    slopes: list[Vector]
    tight: set[int]
    known: int
    """How many rows the point is known to satisfy."""

    @staticmethod
    def empty(width: int, space: Space) -> Tableau:
        slopes = [{-1 - index: ONE} for index in range(width)] + [{0: ONE}]
        return Tableau(space, [({width: ONE}, POSITIVE)], {width: ONE}, slopes, {0}, 1)

    def extended(self, rows: Iterable[Row]) -> Tableau:
        slopes = [*map(dict, self.slopes)]
        return Tableau(self.space, [*self.rows, *rows], dict(self.point), slopes, set(self.tight), self.known)

    def solve(self) -> Answer:
        while violated := self._violated():
            number, slack = violated
            if multipliers := self._pivot(number, slack):
                return "farkas", {key - 1: x for key, x in multipliers.items() if key}
        width = len(self.slopes) - 1
        return "point", {i: divide(x, self.point[width]) for i, x in self.point.items() if i != width}

    def _violated(self) -> tuple[int, Scalar] | None:
        point = self.point
        for number in range(self.known, len(self.rows)):
            if number in self.tight:
                continue
            function, allowed = self.rows[number]
            slack = -ONE if allowed == POSITIVE else scalars.ZERO
            for index, entry in function.items():
                if index in point:
                    slack = slack + entry * point[index]
            if allowed == ZERO:
                if not self.space.is_zero(slack):
                    return number, slack
            elif slack < 0 if isinstance(slack, fmpq) else self.space.holds(slack, "<"):
                return number, slack
        self.known = len(self.rows)
        return None

    def _pivot(self, number: int, slack: Scalar) -> Vector | None:
        """Make a violated row tight in place of another slack, or give the multipliers that forbid it."""
        space, rows = self.space, self.rows
        slope: Vector = {}
        for index, entry in rows[number][0].items():
            add_multiple(slope, entry, self.slopes[index])
        chosen = next((key for key in sorted(slope) if key < 0 and not space.is_zero(slope[key])), None)
        if chosen is None:
            movable = sorted(key for key in slope if key >= 0 and rows[key][1] != ZERO)
            # Between equations no sign matters, and asking for one would split the parameters' ranges.
            is_linear = rows[number][1] == ZERO and not any(movable)
            side = ONE if is_linear else ONE * space.sign(slack)
            chosen = next((key for key in movable if not is_linear and space.sign(slope[key]) == -side), None)
            if chosen is None:
                kept = {key: x * side for key, x in slope.items() if key >= 0 and not space.is_zero(x)}
                return kept | {number: -side}
        step = divide(ONE, slope.pop(chosen))
        exchanged = add_multiple({number: step}, -step, slope)
        for index, own in enumerate(self.slopes):
            if chosen in own:
                share = own.pop(chosen)
                add_multiple(own, share, exchanged)
                add_multiple(self.point, -share * step, {index: slack})
        self.tight ^= {number, chosen}
        self.known = 0
        return None
