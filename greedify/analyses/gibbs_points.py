"""The numerical side of the Gibbs analysis: fixed points, their branches over τ, and the map of regimes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from greedify_core.deadline import Deadline
from greedify_core.errors import InputError
from greedify_core.problem import Problem
from greedify_numeric.gibbs import Critic
from greedify_numeric.model import Array, Model
from greedify_numeric.regimes import regime_map
from greedify_properties.gibbs.guesses import guesses
from greedify_properties.gibbs.optimum import Distance, Optimum, return_of
from greedify_symbolic.gibbs.conditions import Conditions, Derivation
from greedify_symbolic.gibbs.fixed_points import Certified, fixed_points
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.scalars import rational

ByAction: TypeAlias = dict[str, dict[str, Any]]

LEVELS = 7
_SECONDS_IN_FEW_DIMENSIONS, _SECONDS_IN_MANY = 30.0, 4.0
_FEW_DIMENSIONS = 4
_MOST_PAIRS_FOR_RETURNS = 1_000
_MAP_WORK = 3e7
"""Roughly the entries of all the policies' matrices that a map of regimes may evaluate."""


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


@dataclass(frozen=True)
class Branch:
    points: tuple[Point, ...]
    """In order along the curve. Their `tau` and `kappa_max` make the curve κ*(τ)."""
    events: dict[int, str]
    """The points that are a `fold`, `branching` or `threshold`, or on a `level` that was searched."""
    limits: tuple[Point, ...]
    """Where its ends lead as τ → 0."""
    broken: bool

    def marked(self, event: str) -> list[Point]:
        return [self.points[index] for index, own in self.events.items() if own == event]


@dataclass(frozen=True)
class Branches:
    lo: float
    hi: float
    branches: tuple[Branch, ...]
    seeds_complete: bool
    """Whether every fixed point was found at each of the levels from which branches were followed."""
    optimum: Optimal | None

    def _marked(self, event: str) -> list[Point]:
        return sorted((p for branch in self.branches for p in branch.marked(event)), key=lambda p: p.tau)

    @property
    def folds(self) -> list[Point]:
        """Where two fixed points meet and vanish."""
        return self._marked("fold")

    @property
    def branchings(self) -> list[Point]:
        """Where two branches cross."""
        return self._marked("branching")

    @property
    def thresholds(self) -> list[Point]:
        """Where κ* = 1, so that undamped iteration gains or loses stability."""
        return self._marked("threshold")

    @property
    def limits(self) -> list[Point]:
        return [limit for branch in self.branches for limit in branch.limits]

    def to_dict(self) -> dict[str, Any]:
        def listed(points: Iterable[Point]) -> list[dict[str, Any]]:
            return [point.to_dict() for point in points]

        return {
            "lo": self.lo,
            "hi": self.hi,
            "seeds_complete": self.seeds_complete,
            **{name: listed(getattr(self, name)) for name in ("folds", "branchings", "thresholds", "limits")},
            "branches": [{"broken": own.broken, "points": listed(own.points)} for own in self.branches],
        }


class Solver:
    """On a problem without free parameters. Without a time limit, a search has a budget of its own."""

    def __init__(self, derivation: Derivation, conditions: Conditions | None, deadline: Deadline) -> None:
        if conditions is not None and not conditions.singular:
            raise InputError(
                "this critic does not suit the problem: under its fixed weights, the TD equation has no "
                "unique solution at any Gibbs policy; leave out --td, or change the weighting"
            )
        self.derivation, self.conditions, self.deadline = derivation, conditions, deadline
        self.problem, self.family = derivation.problem, derivation.family

    @cached_property
    def _critic(self) -> Critic:
        return float_critic(self.problem, self.derivation.method)

    @property
    def _has_returns(self) -> bool:
        return sum(map(len, self.problem.actions)) <= _MOST_PAIRS_FOR_RETURNS

    def _certified(self, tau: Fraction, share: float) -> tuple[list[Certified], bool]:
        few = len(self.family.logits.gaps) <= _FEW_DIMENSIONS
        usual = _SECONDS_IN_FEW_DIMENSIONS if few else _SECONDS_IN_MANY
        seconds = share * (usual if self.deadline.seconds is None else 0.35 * self.deadline.remaining)

        def near() -> Iterator[Array]:
            with np.errstate(all="ignore"):
                yield from guesses(self._critic, float(tau))

        return fixed_points(self.derivation.chart, self.conditions, rational(tau), seconds, near)

    def _optimum(self, found: Iterable[Certified], tau: float) -> Optimum | None:
        if not self._has_returns:
            return None
        ranked = sorted(found, key=lambda point: -return_of(self._critic, point.log_policy))
        return Optimum.of(self._critic, [self._critic.for_actor(point.weights) / tau for point in ranked[:2]])

    def _optimal(self, optimum: Optimum | None) -> Optimal | None:
        return optimum and Optimal(by_action(self.problem, optimum.policies[0]), optimum.expected_return)

    def _point(self, tau: float, logs: Array, kappa_max: float | None, optimum: Optimum | None) -> Point:
        return Point(
            tau,
            by_action(self.problem, np.exp(logs)),
            by_action(self.problem, logs),
            kappa_max,
            return_of(self._critic, logs) if self._has_returns else None,
            optimum and optimum.distance(logs),
        )

    def solve(self, tau: Fraction) -> Solutions:
        found, complete = self._certified(tau, share=1)
        optimum, problem = self._optimum(found, float(tau)), self.problem
        points = (
            FixedPoint(
                **vars(self._point(float(tau), point.log_policy, point.kappa_max, optimum))
                | {"policy": by_action(problem, point.policy)},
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
        return Solutions(tuple(points), complete, coordinates, self._optimal(optimum))  # type: ignore[arg-type]

    def sweep(self, lo: Fraction, hi: Fraction) -> Branches:
        from greedify_properties.gibbs.branches import follow_branches

        levels = _levels(lo, hi)
        searched = [self._certified(tau, share=1 / LEVELS) for tau in levels]
        seeds = [(float(tau), [point.logits for point in found]) for tau, (found, _) in zip(levels, searched)]
        optimum = self._optimum(searched[0][0], float(lo))

        def points(samples: Sequence[Any]) -> tuple[Point, ...]:
            return tuple(self._point(own.tau, own.log_policy, own.kappa_max, optimum) for own in samples)

        branches = tuple(
            Branch(
                points(own.samples),
                {index: sample.event for index, sample in enumerate(own.samples) if sample.event},
                points(own.limits),
                own.broken,
            )
            for own in follow_branches(self.derivation.chart, self.conditions, seeds)
        )
        complete = all(proved for _, proved in searched)
        return Branches(float(lo), float(hi), branches, complete, self._optimal(optimum))


def _levels(lo: Fraction, hi: Fraction) -> list[Fraction]:
    """Evenly spread in log τ, and rounded for the sake of the report."""
    spread = np.geomspace(float(lo), float(hi), LEVELS)[1:-1]
    digits = max(2, 2 - math.floor(math.log10(math.log(hi / lo))))
    return sorted({lo, hi, *(Fraction(f"{tau:.{digits}g}") for tau in spread)})


class RegimeGrid(NamedTuple):
    kappas: Array
    taus: Array
    regimes: Array


def regime_grid(problem: Problem, method: GibbsMethod, sweep: Branches) -> RegimeGrid:
    """A larger problem gets a coarser grid."""
    critic, steps = float_critic(problem, method), 640
    cost = len(critic.model.owner) * (len(problem.states) + critic.size)
    side = int(np.clip(math.sqrt(_MAP_WORK / (steps / 4 * cost)), 4, 36))
    kappas = np.arange(1, side + 1) / side
    taus = np.geomspace(sweep.lo, sweep.hi, 2 * side + 1)[1::2]
    return RegimeGrid(kappas, taus, regime_map(critic, kappas, taus, steps))


def float_critic(problem: Problem, method: GibbsMethod, epsilon: float = 0.0) -> Critic:
    return Critic(Model.of(problem), method.critic, None if method.td is None else float(method.td), epsilon)


def by_action(problem: Problem, by_pair: Array) -> ByAction:
    entries = iter(by_pair.tolist())
    return {
        s: {a.name: next(entries) for a in actions} for s, actions in zip(problem.states, problem.actions)
    }


def finite(value: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
