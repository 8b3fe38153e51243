"""A problem's numbers as scalars, on a piece of parameter space where the same ones are zero."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from greedify_core.formula import Number, evaluate
from greedify_core.problem import Problem, Sparse
from greedify_symbolic.scalars import ONE, Scalar, Vector, add_multiple, divide, plain, rational
from greedify_symbolic.spaces.base import Space

Policy: TypeAlias = Sequence[Vector]
"""For each state, the probability of each action that it may take."""
Table: TypeAlias = tuple[int, ...]
"""A deterministic policy: the number of each state's action."""


def lift(number: Number, values: Mapping[str, Scalar]) -> Scalar:
    if isinstance(number, Fraction):
        return rational(number)
    return plain(evaluate(number, lambda leaf: values[leaf.args[0]], rational, lambda x: divide(ONE, x)))


@dataclass(frozen=True)
class Move:
    to: Vector
    may_end: bool
    reward: Scalar


class Model:
    """Every probability and fixed weight that it holds is positive throughout the piece."""

    def __init__(self, problem: Problem, space: Space) -> None:
        self.problem = problem
        self._values = values = {name: space.parameter(name) for name in problem.model_parameters}

        def positive(vector: Sparse) -> Vector:
            return {index: x for index, x in self._lifted(vector).items() if not space.is_zero(x)}

        self.moves = [
            [
                Move(positive(a.to), not space.is_zero(lift(a.ends, values)), lift(a.reward, values))
                for a in row
            ]
            for row in problem.actions
        ]
        self.start = positive(problem.start)
        self.discount = lift(problem.discount, values)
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
    values = {name: space.parameter(name) for name in problem.used_parameters}
    rows = ([lift(number, values) for number in row] for row in problem.policy)
    return [
        {action: chance for action, chance in enumerate(row) if not space.is_zero(chance)} for row in rows
    ]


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
