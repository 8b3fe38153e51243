"""The fixed points of a Gibbs actor at one temperature, and how far each is from the optimum."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from greedify_core.deadline import Deadline
from greedify_core.errors import InputError
from greedify_core.problem import Problem
from greedify_numeric.gibbs import Critic
from greedify_numeric.model import Array
from greedify_properties.gibbs.guesses import guesses
from greedify_properties.gibbs.optimum import Distance, Optimum, return_of
from greedify_symbolic.gibbs.conditions import Conditions, Derivation
from greedify_symbolic.gibbs.fixed_points import Certified, fixed_points
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.scalars import rational

ByAction: TypeAlias = dict[str, dict[str, Any]]

_SECONDS_IN_FEW_DIMENSIONS, _SECONDS_IN_MANY = 30.0, 4.0
_MOST_PAIRS_FOR_RETURNS = 1_000


@dataclass(frozen=True)
class Point:
    """A fixed point, in floating point. `log_policy` holds what underflows in `policy`."""

    tau: float
    policy: ByAction
    log_policy: ByAction
    kappa_max: float | None
    """Iteration converges to it from nearby for κ below this. None if no weight changes the policy."""
    expected_return: float | None
    distance: Distance | None
    """From the optimum."""

    def to_dict(self) -> dict[str, Any]:
        apart = self.distance
        return {
            "tau": self.tau,
            "policy": self.policy,
            "kappa_max": finite(self.kappa_max),
            "return": finite(self.expected_return),
            "regret": apart and finite(apart.regret),
            "distance": apart and finite(apart.policy),
            "logit_distance": apart and finite(apart.logits),
        }


@dataclass(frozen=True)
class FixedPoint(Point):
    enclosure: ByAction
    """For each probability, two floats between which it is proved to lie."""
    weights: tuple[float, ...]
    """w = τθ."""
    jacobian: Array
    """Of the undamped update, on the log-odds that `Solutions.coordinates` names."""
    eigenvalues: tuple[complex, ...]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "enclosure": self.enclosure,
            "log_policy": {s: {a: finite(x) for a, x in row.items()} for s, row in self.log_policy.items()},
            "weights": [*map(finite, self.weights)],
            "jacobian": [[*map(finite, row)] for row in self.jacobian],
            "eigenvalues": [[finite(value.real), finite(value.imag)] for value in self.eigenvalues],
        }


@dataclass(frozen=True)
class Optimal:
    policy: ByAction
    expected_return: float

    def to_dict(self) -> dict[str, Any]:
        return {"policy": self.policy, "return": self.expected_return}


@dataclass(frozen=True)
class Solutions:
    points: tuple[FixedPoint, ...]
    complete: bool
    coordinates: tuple[tuple[str, str, str], ...]
    """For each effective dimension, a state and the two actions whose log-odds it is."""
    optimum: Optimal | None


class Solver:
    """On a problem without free parameters. Its searches take a share of the time that is left.

    Without a time limit, they have a budget of their own.
    """

    def __init__(
        self, derivation: Derivation, conditions: Conditions | None, deadline: Deadline, share: float = 0.6
    ) -> None:
        if conditions is not None and not conditions.singular:
            raise InputError(
                "this critic does not suit the problem: under its fixed weights, the TD equation has no "
                "unique solution at any Gibbs policy; leave out --td, or change the weighting"
            )
        self.derivation, self.conditions, self.deadline = derivation, conditions, deadline
        self._allowed = share * deadline.remaining
        self.problem, self.family = derivation.problem, derivation.family

    @cached_property
    def critic(self) -> Critic:
        return float_critic(self.problem, self.derivation.method)

    @property
    def _has_returns(self) -> bool:
        return sum(map(len, self.problem.actions)) <= _MOST_PAIRS_FOR_RETURNS

    def certified(self, tau: Fraction, share: float) -> tuple[list[Certified], bool]:
        usual = _SECONDS_IN_FEW_DIMENSIONS if self.family.has_few_dimensions else _SECONDS_IN_MANY
        # Without a time limit, a busy machine must not change the answer.
        clock = time.process_time if self.deadline.seconds is None else time.monotonic
        seconds = share * (usual if self.deadline.seconds is None else self._allowed)
        end = clock() + seconds

        def near() -> Iterator[Array]:
            # A search that has found nothing may overrun its time, but not without end.
            last = max(end, clock()) + seconds / 2
            with np.errstate(all="ignore"):
                yield from guesses(self.critic, float(tau), lambda: clock() < last)

        return fixed_points(self.derivation.chart, self.conditions, rational(tau), seconds, near, clock)

    def optimum(self, found: Iterable[Certified], tau: float) -> Optimum | None:
        if not self._has_returns:
            return None
        ranked = sorted(found, key=lambda point: -return_of(self.critic, point.log_policy))
        return Optimum.of(self.critic, [self.critic.for_actor(point.weights) / tau for point in ranked[:2]])

    def optimal(self, optimum: Optimum | None) -> Optimal | None:
        if optimum is None:
            return None
        return Optimal(by_action(self.problem, optimum.policies[0]), optimum.expected_return)

    def point(self, tau: float, logs: Array, kappa_max: float | None, optimum: Optimum | None) -> Point:
        return Point(
            tau,
            by_action(self.problem, np.exp(logs)),
            by_action(self.problem, logs),
            kappa_max,
            return_of(self.critic, logs) if self._has_returns else None,
            optimum.distance(logs) if optimum else None,
        )

    def solve(self, tau: Fraction) -> Solutions:
        found, complete = self.certified(tau, share=1)
        optimum, problem = self.optimum(found, float(tau)), self.problem
        points = (
            FixedPoint(
                **vars(
                    replace(
                        self.point(float(tau), point.log_policy, point.kappa_max, optimum),
                        policy=by_action(problem, point.policy),
                    )
                ),
                enclosure=by_action(problem, point.enclosure),
                weights=tuple(point.weights.tolist()),
                jacobian=point.jacobian,
                eigenvalues=tuple(map(complex, point.eigenvalues)),
            )
            for point in found
        )
        coordinates = tuple(
            (
                problem.states[gap.state],
                *(problem.actions[gap.state][a].name for a in (gap.action, gap.reference)),
            )
            for gap in map(self.family.gaps.__getitem__, self.family.logits.gaps)
        )
        return Solutions(tuple(points), complete, coordinates, self.optimal(optimum))  # type: ignore[arg-type]


def float_critic(problem: Problem, method: GibbsMethod, epsilon: float = 0.0) -> Critic:
    return Critic(problem, method.critic, method.td, epsilon)


def by_action(problem: Problem, by_pair: Array) -> ByAction:
    entries = iter(by_pair.tolist())
    return {
        s: {a.name: next(entries) for a in actions} for s, actions in zip(problem.states, problem.actions)
    }


def finite(value: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
