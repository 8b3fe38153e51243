"""A problem's numbers as scalars, on a piece of parameter space where the same ones are zero."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import TypeAlias

from greedify_core.formula import Formula, Number, evaluate
from greedify_core.problem import Problem, Sparse
from greedify_symbolic.scalars import ONE, Scalar, Vector, add_multiple, divide, plain, rational
from greedify_symbolic.spaces.base import Space

Policy: TypeAlias = Sequence[Vector]
"""For each state, the probability of each action that it may take."""
Table: TypeAlias = tuple[int, ...]
"""A deterministic policy: the number of each state's action."""


def lift(number: Number, values: Mapping[str, Scalar]) -> Scalar:
    if not isinstance(number, Formula):
        return rational(number)
    return plain(evaluate(number, lambda leaf: values[leaf.args[0]], rational, lambda x: divide(ONE, x)))


class _Numbers:
    """Lifts each distinct formula once, and asks once whether it is zero."""

    def __init__(self, values: Mapping[str, Scalar], space: Space) -> None:
        self._formula = cache(lambda formula: lift(formula, values))
        self._vanishes = cache(lambda formula: space.is_zero(self._formula(formula)))

    def value(self, number: Number) -> Scalar:
        return self._formula(number) if isinstance(number, Formula) else rational(number)

    def is_zero(self, number: Number) -> bool:
        return self._vanishes(number) if isinstance(number, Formula) else not number

    def positive(self, vector: Iterable[tuple[int, Number]]) -> Vector:
        return {index: self.value(number) for index, number in vector if not self.is_zero(number)}


@dataclass(frozen=True)
class Move:
    to: Vector
    may_end: bool
    reward: Scalar


class Model:
    """Every probability and fixed weight that it holds is positive throughout the piece."""

    def __init__(self, problem: Problem, space: Space) -> None:
        self.problem = problem
        self._values = {name: space.parameter(name) for name in problem.model_parameters}
        numbers = _Numbers(self._values, space)
        positive = numbers.positive
        self.moves = [
            [Move(positive(a.to), not numbers.is_zero(a.ends), numbers.value(a.reward)) for a in row]
            for row in problem.actions
        ]
        self.start = positive(problem.start)
        self.discount = numbers.value(problem.discount)
        self.undiscounted = space.is_zero(self.discount - 1)
        self.fixed_weights = None if isinstance(problem.weighting, str) else positive(problem.weighting)
        self.weighs_start_only = problem.weighting == "discounted" and space.is_zero(self.discount)
        self.judged = [*self.start, *(self.fixed_weights or ())]
        """The states from which a policy must have a value."""

    def _lifted(self, vector: Sparse) -> Vector:
        return {index: x for index, number in vector if (x := lift(number, self._values))}

    @cached_property
    def features(self) -> list[Vector]:
        return [*map(self._lifted, self.problem.features)]

    @cached_property
    def action_features(self) -> list[list[Vector]]:
        return [[*map(self._lifted, row)] for row in self.problem.action_features]

    def weight_count(self, critic: str) -> int:
        return self.problem.action_weight_count if critic == "q" else self.problem.weight_count

    def expected_next(self, to: Vector, vectors: Sequence[Vector] | Mapping[int, Vector]) -> Vector:
        """γ Σ p(s′) vectors[s′]."""
        total: Vector = {}
        for successor, chance in to.items():
            add_multiple(total, self.discount * chance, vectors[successor])
        return total


def stated_policy(problem: Problem, space: Space) -> Policy:
    """The problem's own policy."""
    numbers = _Numbers({name: space.parameter(name) for name in problem.used_parameters}, space)
    return [numbers.positive(enumerate(row)) for row in problem.policy]


def deterministic(table: Table) -> Policy:
    return [{action: ONE} for action in table]


def exploring(problem: Problem, policy: Policy, epsilon: Fraction) -> Policy:
    """The policy with `epsilon` spread evenly over all actions."""
    if not epsilon:
        return policy
    share = rational(epsilon)
    return [
        add_multiple(dict.fromkeys(range(len(actions)), share / len(actions)), 1 - share, row)
        for actions, row in zip(problem.actions, policy)
    ]
