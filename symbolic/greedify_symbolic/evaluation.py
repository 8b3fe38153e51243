"""Policy evaluation: the values v, the return J and the weighting μ.

P and r are the moves and rewards under the policy, and γ is the discount. Whether each quantity
exists follows from the graph of P alone, so nothing here asks for a sign.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from greedify_symbolic.graphs import components, reach, reverse
from greedify_symbolic.linear import solve
from greedify_symbolic.model import Model, Policy
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Poly,
    Scalar,
    Vector,
    add_multiple,
    divide,
    dot,
    over_common_bottom,
)


@dataclass(frozen=True)
class Sums:
    """For each of some states, sums along its future, all over one bottom."""

    tops: dict[int, list[Poly]]
    bottom: Poly


class Evaluation:
    """Each quantity is computed when it is first asked for. One that does not exist is None."""

    def __init__(self, model: Model, policy: Policy) -> None:
        self.model, self.policy = model, policy
        self.moves = [mixture(row, [move.to for move in moves]) for row, moves in zip(policy, model.moves)]
        self.relevant = sorted(reach(self.moves, model.judged))
        """The states that can be reached from the start or from a state with a fixed weight."""

    def reward(self, state: int) -> Scalar:
        return dot(self.policy[state], [move.reward for move in self.model.moves[state]])

    @cached_property
    def _trapped(self) -> set[int]:
        """The states from which the policy never ends."""
        rows = enumerate(zip(self.policy, self.model.moves))
        exits = [state for state, (row, moves) in rows if any(moves[action].may_end for action in row)]
        return set(range(len(self.moves))) - reach(reverse(self.moves), exits)

    @cached_property
    def valueless(self) -> set[int]:
        if not self.model.undiscounted or not self._trapped:
            return set()
        return reach(reverse(self.moves), self._trapped)

    @property
    def proper(self) -> bool:
        return self.valueless.isdisjoint(self.model.judged)

    def sum_ahead(self, states: Sequence[int], decay: Scalar, gains: Sequence[Sequence[Scalar]]) -> Sums:
        """(I − decay·P)⁻¹ gains, on states that lead only to each other."""
        solution = solve(self._resolvent_rows(states, decay, transposed=False), gains)
        return Sums(dict(zip(states, solution.tops)), solution.bottom)

    def _resolvent_rows(self, states: Sequence[int], decay: Scalar, transposed: bool) -> list[Vector]:
        position = {state: index for index, state in enumerate(states)}
        rows: list[Vector] = [{index: ONE} for index in range(len(states))]
        factor = -decay
        undecayed = decay == 1
        for i, state in enumerate(states if decay else ()):
            for successor, chance in self.moves[state].items():
                if (j := position.get(successor)) is not None:
                    entry = -chance if undecayed else factor * chance
                    rows[j if transposed else i][i if transposed else j] = entry + ONE if i == j else entry
        return rows

    def _values_on(self, states: Sequence[int]) -> Sums:
        states = [state for state in states if state not in self.valueless]
        return self.sum_ahead(states, self.model.discount, [[self.reward(state)] for state in states])

    @cached_property
    def relevant_values(self) -> Sums:
        return self._values_on(self.relevant)

    @cached_property
    def _all_values(self) -> Sums:
        size = len(self.moves)
        return self.relevant_values if len(self.relevant) == size else self._values_on(range(size))

    def value(self, state: int) -> Scalar | None:
        """v = (I − γP)⁻¹ r."""
        if state in self.valueless:
            return None
        sums = self.relevant_values if state in self.relevant_values.tops else self._all_values
        return divide(sums.tops[state][0], sums.bottom)

    @cached_property
    def values(self) -> tuple[Scalar | None, ...]:
        return tuple(map(self.value, range(len(self.moves))))

    @cached_property
    def expected_return(self) -> Scalar | None:
        """J, the mean value of the start."""
        if not self.proper:
            return None
        sums = self.relevant_values
        total = sum((chance * sums.tops[state][0] for state, chance in self.model.start.items()), ZERO)
        return divide(total, sums.bottom)

    @cached_property
    def runs_for_ever(self) -> bool:
        """Whether μ is a long-run share of time."""
        model = self.model
        counts_visits = model.problem.weighting == "visits" or model.undiscounted
        return model.fixed_weights is None and counts_visits and not self._trapped.isdisjoint(self.relevant)

    @cached_property
    def mass(self) -> dict[int, Poly]:
        """μ up to a common factor, on the states where it is positive."""
        model = self.model
        if model.fixed_weights is not None or model.weighs_start_only:
            return _cleared(model.fixed_weights or model.start)
        if self.runs_for_ever:
            return _cleared(self._cesaro_limit())
        decay = model.discount if model.problem.weighting == "discounted" else ONE
        return self.visits(self.relevant, model.start, decay)[0]

    @cached_property
    def weighting(self) -> tuple[Scalar, ...]:
        """μ, which sums to 1. It exists for an improper policy too."""
        total = sum(self.mass.values(), ZERO)
        return tuple(divide(self.mass.get(state, ZERO), total) for state in range(len(self.moves)))

    def visits(self, states: Sequence[int], entries: Vector, decay: Scalar = ONE) -> tuple[Vector, Poly]:
        """Tops and bottom of the decayed visits to some states, until the chain first leaves them."""
        rows = self._resolvent_rows(states, decay, transposed=True)
        solution = solve(rows, [[entries.get(state, ZERO)] for state in states])
        return {state: tops[0] for state, tops in zip(states, solution.tops)}, solution.bottom

    def _cesaro_limit(self) -> Vector:
        """Each closed class shares the chance of entering it by the visits between returns to one state."""
        classes = [part for part in components(self.moves, self.relevant) if self._is_closed(set(part))]
        entered = self._first_entries({s for part in classes for s in part}) if classes[1:] else None
        limit: Vector = {}
        for anchor, *others in classes:
            tops, bottom = self.visits(others, self.moves[anchor])
            tour = {anchor: bottom} | tops
            if entered is None:
                return tour
            chance = sum((entered.get(state, ZERO) for state in tour), ZERO)
            add_multiple(limit, divide(chance, sum(tour.values(), ZERO)), tour)
        return limit

    def _is_closed(self, part: set[int]) -> bool:
        return all(state in self._trapped and self.moves[state].keys() <= part for state in part)

    def _first_entries(self, recurrent: Collection[int]) -> Vector:
        """Up to a common factor, the chance that each recurrent state is the first one reached."""
        start = self.model.start
        tops, bottom = self.visits([state for state in self.relevant if state not in recurrent], start)
        entries = add_multiple({}, bottom, start)
        for state, count in tops.items():
            add_multiple(entries, count, self.moves[state])
        return entries


def mixture(chances: Vector, vectors: Sequence[Vector]) -> Vector:
    if len(chances) == 1:
        return vectors[next(iter(chances))]
    total: Vector = {}
    for action, chance in chances.items():
        add_multiple(total, chance, vectors[action])
    return total


def _cleared(vector: Vector) -> dict[int, Poly]:
    return dict(zip(vector, over_common_bottom(vector.values())[0]))
