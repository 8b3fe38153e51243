"""What the exact engine says about a problem without parameters, in fractions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.attractors import Attractors, attractors
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import fit
from greedify_symbolic.gibbs.critics import ActorCritic
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.model import deterministic
from greedify_symbolic.scalars import Scalar, dot, plain, to_fraction
from greedify_symbolic.study import Study


def fractions(scalars: Iterable[Scalar]) -> list[Fraction]:
    return [to_fraction(plain(scalar)) for scalar in scalars]


def attractors_of(problem: Problem, method: Method) -> Attractors:
    return attractors(Iteration(Study(problem), method))


def fixed_points(problem: Problem) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Those of API, and those of AVI."""

    def described(point: Any) -> dict[str, Any]:
        policy = {s: row[a].name for s, row, a in zip(problem.states, problem.actions, point.table)}
        continuum = {"unique": False} if point in found.avi and not point.unique else {}
        return {"policy": policy, "theta": fractions(point.theta), **continuum}

    found = attractors_of(problem, Method())
    return [*map(described, found.fixed_points)], [*map(described, found.avi)]


def fit_properties(problem: Problem) -> dict[str, bool]:
    """Whether every deterministic policy is proper, and each that is has a unique and an exact fit."""
    study = Study(problem)
    model, tables = study.model(), product(*(range(len(actions)) for actions in problem.actions))
    evaluations = [Evaluation(model, deterministic(table)) for table in tables]
    fits = [
        (evaluation, fit(evaluation, Method(), study.space))
        for evaluation in evaluations
        if evaluation.proper
    ]
    return {
        "proper": len(fits) == len(evaluations),
        "unique": all(found.unique for _, found in fits),
        "exact-fit": all(
            dot(model.features[state], found.theta or ()) == evaluation.value(state)
            for evaluation, found in fits
            for state in evaluation.mass
        ),
    }


def actor_critic(problem: Problem, critic: str, td: Fraction | None) -> ActorCritic:
    """At the problem's own policy."""
    return ActorCritic.at(problem, problem.policy, critic, td)


def preferences(problem: Problem, weights: Sequence[Any]) -> list[list[Fraction]]:
    """w·φ(s, a), by state."""
    rows: Any = problem.action_features
    return [[sum((weights[i] * x for i, x in vector), Fraction(0)) for vector in row] for row in rows]


def log_odds(problem: Problem, weights: Sequence[Any]) -> list[Fraction]:
    """Each action's preference over its state's first. They are all 0 just for the uniform policy."""
    return [preference - row[0] for row in preferences(problem, weights) for preference in row]
