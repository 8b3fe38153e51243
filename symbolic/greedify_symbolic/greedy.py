"""The greedy step. Each action's estimate is affine in θ, so each comparison is a side of a hyperplane."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq, fmpq_mat

from greedify_symbolic.algebraic import sign
from greedify_symbolic.elimination import inner
from greedify_symbolic.model import Model, Table
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Poly,
    Quotient,
    Scalar,
    Vector,
    add_multiple,
    divide,
    dot,
    over_common_bottom,
    parts,
    terms,
    times,
)
from greedify_symbolic.spaces.base import Space


class Lookahead:
    """The estimates r + γ Σ p x(s′)·θ of the critic `v`, or φ(s, a)·θ of the critic `q`."""

    def __init__(self, model: Model, critic: str) -> None:
        self.model, self.critic, self.width = model, critic, model.weight_count(critic)
        self.planes: list[Vector] = []
        self._plane_numbers: dict[str, int] = {}
        self._comparisons: dict[tuple[int, int, int], tuple[int, int]] = {}

    @cached_property
    def estimates(self) -> list[list[Vector]]:
        model = self.model
        if self.critic == "q":
            return model.action_features
        return [
            [model.expected_next(move.to, model.features) | {self.width: move.reward} for move in moves]
            for moves in model.moves
        ]

    def advantage(self, state: int, action: int, rival: int) -> Vector:
        estimates = self.estimates[state]
        return add_multiple(add_multiple({}, ONE, estimates[action]), -ONE, estimates[rival])

    def rivals(self, state: int, action: int) -> list[tuple[int, str]]:
        """Each other action, with how the advantage over it compares with 0. The first listed wins a tie."""
        count = len(self.model.moves[state])
        return [(rival, ">" if rival < action else ">=") for rival in range(count) if rival != action]

    def comparison(self, state: int, action: int, rival: int) -> tuple[int, int]:
        """The number of a plane, which many states may share, and the side of it where `action` is better."""
        key = (state, action, rival)
        if key not in self._comparisons:
            advantage = dict(sorted(self.advantage(*key).items()))
            lead = terms(parts(next(iter(advantage.values()), ONE))[0])[0][1]
            plane = add_multiple({}, 1 / lead, advantage)
            number = self._plane_numbers.setdefault(str(plane), len(self.planes))
            if number == len(self.planes):
                self.planes.append(plane)
            self._comparisons[key] = number, sign(lead)
        return self._comparisons[key]


@dataclass(frozen=True)
class Choice:
    actions: tuple[int, ...]
    """All that tie for the best. The first is taken."""
    by_least_norm: bool
    """Whether another θ that fits as well would choose differently."""


class Greedy:
    """The choices at one θ, on whichever piece the space is visiting."""

    def __init__(
        self, lookahead: Lookahead, theta: Sequence[Scalar], space: Space, free: Sequence[Vector] = ()
    ) -> None:
        self._lookahead, self._point, self._space, self._free = lookahead, [*theta, ONE], space, free
        if {*map(type, theta)} == {fmpq} and max(map(fmpq.height_bits, theta)) > 200:
            # Sums of long fractions spend their time cancelling, and whole numbers need none.
            self._point = [*map(fmpq, fmpq_mat([self._point]).numer_denom()[0].entries())]
        self._heights: dict[int, Scalar] = {}
        self._slopes: dict[int, list[Scalar]] = {}
        self._has_bottoms = Quotient in map(type, theta)
        self._cleared: dict[tuple[int, ...], tuple[list[Poly], Poly]] = {}

    def advantage(self, state: int, action: int, rival: int) -> Scalar:
        """How much better `action` looks, up to a positive constant factor."""
        plane, side = self._lookahead.comparison(state, action, rival)
        if plane not in self._heights:
            self._heights[plane] = self._height(self._lookahead.planes[plane])
        return self._heights[plane] if side > 0 else -self._heights[plane]

    def _height(self, plane: Vector) -> Scalar:
        if not self._has_bottoms:
            return dot(plane, self._point)
        # Planes that involve the same weights share the work of finding their common bottom.
        if (involved := tuple(plane)) not in self._cleared:
            self._cleared[involved] = over_common_bottom(self._point[index] for index in involved)
        tops, bottom = self._cleared[involved]
        return divide(sum(map(times, plane.values(), tops), ZERO), bottom)

    def slopes(self, state: int, action: int) -> Iterator[Scalar]:
        """How fast its advantages change along the directions that fit as well."""
        for rival in self._actions(state) if self._free else ():
            plane, _ = self._lookahead.comparison(state, action, rival)
            if plane not in self._slopes:
                slopes = (inner(direction, self._lookahead.planes[plane]) for direction in self._free)
                self._slopes[plane] = [slope for slope in slopes if slope]
            yield from self._slopes[plane]

    def _actions(self, state: int) -> range:
        return range(len(self._lookahead.model.moves[state]))

    def choice(self, state: int) -> Choice:
        best = [0]
        for action in self._actions(state)[1:]:
            order = self._space.sign(self.advantage(state, action, best[0]))
            best = [action] if order > 0 else [*best, action] if order == 0 else best
        return Choice(tuple(best), not all(map(self._space.is_zero, self.slopes(state, best[0]))))

    def choices(self) -> list[Choice]:
        return [*map(self.choice, range(len(self._lookahead.model.moves)))]

    def table(self) -> Table:
        """It does not ask which actions tie."""
        table = []
        for state in range(len(self._lookahead.model.moves)):
            best = 0
            for action in self._actions(state)[1:]:
                best = action if self._space.holds(self.advantage(state, action, best), ">") else best
            table.append(best)
        return tuple(table)

    def takes(self, state: int, action: int) -> bool:
        """Whether the action is chosen. It asks for fewer signs than `choice` does."""
        rivals = self._lookahead.rivals(state, action)
        return all(self._space.holds(self.advantage(state, action, b), relation) for b, relation in rivals)
