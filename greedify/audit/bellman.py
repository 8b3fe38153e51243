"""The quantities of Young & Sutton's Section 4, on a region of a problem's parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

from greedify.audit.deciding import Here
from greedify_symbolic.elimination import solve_regular
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.greedy import Greedy
from greedify_symbolic.iteration import Step
from greedify_symbolic.model import Table, deterministic
from greedify_symbolic.scalars import ONE, ZERO, Scalar, dot

Values: TypeAlias = Sequence[Scalar]
"""One for each state."""
Theta: TypeAlias = Sequence[Scalar]


@dataclass(frozen=True)
class Policy:
    """A deterministic policy π, which must be proper."""

    here: Here
    table: Table

    @property
    def name(self) -> str:
        rows = zip(self.here.study.problem.actions, self.table)
        return "/".join(actions[chosen].name for actions, chosen in rows if actions[1:])

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.here.study.model(), deterministic(self.table))

    @property
    def step(self) -> Step:
        return self.here.iteration.api_step(self.table)

    @property
    def values(self) -> Values:
        return self.evaluation.values

    @property
    def fitted_values(self) -> Values:
        return fitted(self.here, self.step.theta or ())

    def inner(self, first: Values, second: Values) -> Scalar:
        """Σ μ(s) first(s) second(s)."""
        return sum((share * a * b for share, a, b in zip(self.evaluation.weighting, first, second)), ZERO)

    def error(self, first: Values, second: Values) -> Scalar:
        """Σ μ(s) (first(s) − second(s))²."""
        gap = minus(first, second)
        return self.inner(gap, gap)

    def bellman(self, values: Values) -> Values:
        """B_π."""
        return [row[chosen] for row, chosen in zip(_look_ahead(self.here, values), self.table)]

    def backup(self, theta: Theta) -> Theta:
        """Ω_π, on the weights."""
        backup, point = self.here.iteration.backup(self.table), [*theta, ONE]
        return solve_regular(
            [row | {len(theta): -dot(pull, point)} for row, pull in zip(backup.gram, backup.pull)]
        )


def policies(here: Here) -> Iterator[Policy]:
    return (
        Policy(here, table) for table in product(*(range(len(row)) for row in here.study.problem.actions))
    )


def api_fixed_points(here: Here) -> Iterator[Policy]:
    return (policy for policy in policies(here) if policy.step.successor == policy.table)


def fitted(here: Here, theta: Theta) -> Values:
    return [dot(features, theta) for features in here.study.model().features]


def minus(first: Values, second: Values) -> Values:
    return [a - b for a, b in zip(first, second)]


def _look_ahead(here: Here, values: Values) -> list[Values]:
    model = here.study.model()
    return [[move.reward + model.discount * dot(move.to, values) for move in moves] for moves in model.moves]


def bellman_optimality(here: Here, values: Values) -> Values:
    """B*."""
    return [extreme(here, row, ">") for row in _look_ahead(here, values)]


def extreme(here: Here, scalars: Sequence[Scalar], relation: str) -> Scalar:
    leader, *others = scalars
    for other in others:
        leader = other if here.space.holds(other - leader, relation) else leader
    return leader


def greedy(here: Here, theta: Theta) -> Policy:
    return Policy(here, Greedy(here.study.lookahead("v"), theta, here.space).table())


def avi_orbit(here: Here, theta: Theta, steps: int) -> list[Theta]:
    """The start, and the weights after each step."""
    orbit = [theta]
    for _ in range(steps):
        orbit.append(greedy(here, orbit[-1]).backup(orbit[-1]))
    return orbit
