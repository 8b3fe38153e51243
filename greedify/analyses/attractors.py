"""Attractors and pathologies, by the names of states and actions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from greedify.analyses.values import (
    Show,
    Span,
    as_column,
    as_source,
    as_sources,
    as_sympy,
    exact_or_none,
    exact_vector,
)
from greedify_core.errors import LimitError, at_options
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.attractors import Attractors, AviFixedPoint, attractors
from greedify_symbolic.greedy import Choice
from greedify_symbolic.iteration import Iteration, Step
from greedify_symbolic.printing import Exact
from greedify_symbolic.spaces.line import Stretch, merged
from greedify_symbolic.study import Studies


@dataclass(frozen=True)
class Iterate:
    """A policy and weights at which API or AVI stands."""

    policy: Mapping[str, str]
    exact_theta: tuple[Exact, ...] | None
    exact_return: Exact | None
    unique: bool
    """For API, whether the fit is unique. For AVI, whether this is the policy's only fixed point."""
    ties: Mapping[str, tuple[str, ...]]
    """The states in which actions tie at these weights."""
    least_norm: tuple[str, ...]
    """The states whose greedy choice at these weights rests on taking the least-norm fit."""

    @staticmethod
    def of(problem: Problem, step: Step | AviFixedPoint, show: Show) -> Iterate:
        return Iterate(
            named_policy(problem, step.table),
            exact_vector(step.theta, show),
            exact_or_none(step.expected_return, show),
            step.unique,
            named_ties(problem, step.choices),
            tuple(state for state, choice in zip(problem.states, step.choices) if choice.by_least_norm),
        )

    @property
    def theta(self) -> Any:
        return as_column(self.exact_theta)

    @property
    def expected_return(self) -> Any:
        """None for an improper policy."""
        return as_sympy(self.exact_return)

    def to_dict(self) -> dict[str, Any]:
        return {
            "policy": dict(self.policy),
            "theta": as_sources(self.exact_theta),
            "return": as_source(self.exact_return),
            "unique": self.unique,
            "ties": {state: [*actions] for state, actions in self.ties.items()},
            "least_norm": [*self.least_norm],
        }


def named_policy(problem: Problem, table: Sequence[int]) -> dict[str, str]:
    return {state: actions[a].name for state, actions, a in zip(problem.states, problem.actions, table)}


def named_ties(problem: Problem, choices: Sequence[Choice]) -> dict[str, tuple[str, ...]]:
    rows = zip(problem.states, problem.actions, choices)
    return {state: tuple(actions[a].name for a in c.actions) for state, actions, c in rows if c.actions[1:]}


@dataclass(frozen=True)
class Api:
    fixed_points: tuple[Iterate, ...]
    cycles: tuple[tuple[Iterate, ...], ...]
    improper: tuple[Iterate, ...]
    no_fit: tuple[Iterate, ...]
    """With `improper`, the representable policies at which API stops."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "fixed_points": _dicts(self.fixed_points),
            "cycles": [*map(_dicts, self.cycles)],
            "improper": _dicts(self.improper),
            "no_fit": _dicts(self.no_fit),
        }


@dataclass(frozen=True)
class Avi:
    fixed_points: tuple[Iterate, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"fixed_points": _dicts(self.fixed_points)}


@dataclass(frozen=True)
class Representable:
    """The policies that are greedy for some θ, against which the pathologies are judged."""

    count: int
    exact_best: Exact | None
    exact_worst: Exact | None

    @staticmethod
    def of(found: Attractors, show: Show) -> Representable:
        return Representable(
            len(found.steps), exact_or_none(found.best, show), exact_or_none(found.worst, show)
        )

    @property
    def best_return(self) -> Any:
        return as_sympy(self.exact_best)

    @property
    def worst_return(self) -> Any:
        return as_sympy(self.exact_worst)

    def to_dict(self) -> dict[str, Any]:
        best, worst = as_source(self.exact_best), as_source(self.exact_worst)
        return {"count": self.count, "best_return": best, "worst_return": worst}


@dataclass(frozen=True)
class Outcomes:
    """Where the two algorithms end up."""

    api: Api
    avi: Avi
    pathologies: list[str]
    least_norm: list[str]
    """The pathologies that rest on taking the least-norm fit."""

    def to_dict(self) -> dict[str, Any]:
        algorithms = {"api": self.api.to_dict(), "avi": self.avi.to_dict()}
        return algorithms | {"pathologies": [*self.pathologies], "least_norm": [*self.least_norm]}


@dataclass(frozen=True, repr=False)
class Region(Outcomes, Span):
    """An interval of the one free parameter on which the outcomes are the same."""

    representable: tuple[tuple[Span, Representable], ...]
    ties_at: tuple[Exact, ...]
    """The single values at which an attractor has ties beyond those that it lists."""

    def to_dict(self) -> dict[str, Any]:
        representable = [span.to_dict() | policies.to_dict() for span, policies in self.representable]
        extras = {"representable": representable, "ties_at": as_sources(self.ties_at)}
        return Span.to_dict(self) | Outcomes.to_dict(self) | extras

    def __repr__(self) -> str:
        return f"<{self.interval.where()}: {', '.join(self.pathologies) or 'no pathology'}>"


@dataclass(frozen=True)
class Survey:
    """Without a free parameter, the first three. With one, `regions`."""

    outcomes: Outcomes | None = None
    representable: Representable | None = None
    steps: tuple[Step, ...] = ()
    regions: tuple[Region, ...] | None = None


def survey(studies: Studies, method: Method) -> Survey:
    problem, names = studies.problem, studies.problem.model_parameters
    if len(names) > 1:
        options = at_options(names[1:], 3)
        raise LimitError(
            f"{len(names)} parameters are free outside the policy; leave at most one, with {options}"
        )
    iteration = Iteration(studies.over(names), method)
    if not names:
        found = attractors(iteration)
        outcomes = Outcomes(*_algorithms(problem, found, Exact), [*found.pathologies], [*found.by_least_norm])
        return Survey(outcomes, Representable.of(found, Exact), found.steps)
    stretches = merged(iteration.space.sweep(lambda: attractors(iteration)))
    return Survey(regions=tuple(_region(problem, stretch) for stretch in stretches))


def _algorithms(problem: Problem, found: Attractors, show: Show) -> tuple[Api, Avi]:
    def named(steps: Sequence[Step | AviFixedPoint]) -> tuple[Iterate, ...]:
        return tuple(Iterate.of(problem, step, show) for step in steps)

    cycles = tuple(map(named, found.cycles))
    return Api(named(found.fixed_points), cycles, named(found.improper), named(found.no_fit)), Avi(
        named(found.avi)
    )


def _region(problem: Problem, stretch: Stretch[Attractors]) -> Region:
    found, pieces = stretch.result, stretch.pieces
    api, avi = _algorithms(problem, found, stretch.interval.exact)
    extremes = merged(pieces, key=lambda result: (len(result.steps), result.best, result.worst))
    return Region(
        interval=stretch.interval,
        api=api,
        avi=avi,
        pathologies=[*found.pathologies],
        least_norm=[name for name in found.pathologies if any(name in x.by_least_norm for _, x in pieces)],
        representable=tuple(
            (Span(x.interval), Representable.of(x.result, x.interval.exact)) for x in extremes
        ),
        ties_at=tuple(Exact(piece.lo) for piece, x in pieces if piece.is_point and _ties(x) != _ties(found)),
    )


def _ties(found: Attractors) -> list[tuple[int, ...]]:
    steps = [*found.fixed_points, *(step for cycle in found.cycles for step in cycle)]
    return [choice.actions for step in steps for choice in step.choices]


def _dicts(iterates: Sequence[Iterate]) -> list[dict[str, Any]]:
    return [iterate.to_dict() for iterate in iterates]
