"""Young & Sutton's Proposition 1."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from greedify_core.problem import END, Problem
from greedify_numeric import iteration
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.iteration import Approximator, FixedPoint
from greedify_numeric.model import Array, Model
from greedify_numeric.projection import Fit
from greedify_properties.statements import exact
from greedify_properties.statements.statement import require, statement
from greedify_properties.strategies.exact_fit import exact_fit_problems
from greedify_properties.strategies.general import problems


def _cases(dropped: frozenset[str]) -> st.SearchStrategy[Problem]:
    if dropped == {"unique"}:
        return st.builds(_with_a_way_out, exact_fit_problems(max_policies=8), st.integers(-4, 4))
    return _small_problems(dropped) if dropped else exact_fit_problems().filter(_non_trivial)


def _with_a_way_out(problem: Problem, reward: int) -> Problem:
    """A policy that stops at once is fitted exactly, and leaves every weight but the first one free."""
    states = problem.to_dict()["states"]
    states[problem.states[0]]["stop"] = {"to": END, "reward": reward}
    return problem.replace(states=states)


@st.composite
def _small_problems(draw: st.DrawFn, dropped: frozenset[str]) -> Problem:
    kind = "unrestricted" if "proper" in dropped else "episodic"
    approximator = draw(st.sampled_from(["aggregation", "features"]))
    anything = problems(min_states=2, max_states=3, max_actions=2, kind=kind, approximator=approximator)
    problem = draw(anything.filter(lambda drawn: drawn.weight_count < len(drawn.states)))
    if "on-policy" not in dropped:
        return problem
    # As many weighted states as weights are likely to be fitted exactly and uniquely.
    weighted = draw(st.permutations(problem.states))[: problem.weight_count]
    return problem.replace(weighting=dict.fromkeys(weighted, 1))


@lru_cache(maxsize=1)
def _fits(problem: Problem) -> list[tuple[Evaluation, Fit]]:
    model = Model.of(problem)
    evaluations = [Evaluation(model, policy) for policy in iteration.deterministic_policies(model)]
    return [(evaluation, evaluation.fit_values()) for evaluation in evaluations]


@lru_cache(maxsize=1)
def _api_fixed_points(problem: Problem) -> list[FixedPoint]:
    return iteration.api_fixed_points(problem)


def _close(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=1e-8, atol=1e-8)


def _proper(problem: Problem) -> bool:
    """Every deterministic policy has a value."""
    return all(evaluation.proper for evaluation, _ in _fits(problem))


def _exact_fit(problem: Problem) -> bool:
    """Each of them is fitted with no error on the states that have weight."""
    return all(
        _close((e.model.features @ fit.weights)[e.weighting > 0], e.values[e.weighting > 0])
        for e, fit in _fits(problem)
        if e.proper
    )


def _unique(problem: Problem) -> bool:
    """Only one θ fits each."""
    return all(fit.unique for evaluation, fit in _fits(problem) if evaluation.proper)


def _on_policy(problem: Problem) -> bool:
    """States are weighted by the policy's own visits."""
    return isinstance(problem.weighting, str)


def _non_trivial(problem: Problem) -> bool:
    thetas = [fit.weights for _, fit in _fits(problem)]
    return problem.weight_count < len(problem.states) and not all(
        _close(theta, thetas[0]) for theta in thetas
    )


def _kinds(problem: Problem) -> Iterator[str]:
    fixed, model = _api_fixed_points(problem), Model.of(problem)
    yield ("no fixed point (oscillation)", "one fixed point", "multiple fixed points")[min(len(fixed), 2)]
    best = max(float(evaluation.expected_return) for evaluation, _ in _fits(problem))
    if any(Evaluation(model, point.policy).expected_return < best - 1e-8 for point in fixed):
        yield "a fixed point below the optimal return"
    if sum(len(actions) > 1 for actions in problem.actions) > 1:
        yield "several decision states"
    if np.linalg.matrix_power(model.sum_by_state(model.transitions, axis=0), len(problem.states)).any():
        yield "loops"
    if model.discount < 1:
        yield "discounted"
    yield "aggregation" if problem.aggregation else "linear features"
    if problem.name:
        yield f"construction: {problem.name}"


_HYPOTHESES = {"proper": _proper, "on-policy": _on_policy, "unique": _unique, "exact-fit": _exact_fit}


def _confirm(problem: Problem) -> dict[str, Any]:
    api, avi = exact.fixed_points(problem)
    parts = {
        "(i)": [point for point in api if point not in avi],
        "(ii)": [point for point in avi if point not in api],
    }
    misjudged = any(
        _HYPOTHESES[name](problem) != holds for name, holds in exact.fit_properties(problem).items()
    )
    if misjudged or not any(parts.values()):
        return {}
    fails = " and ".join(f"part {part}" for part, strays in parts.items() if strays)
    return {"fails": fails, "api_fixed_points": api, "avi_fixed_points": avi}


@statement(
    _cases,
    name="proposition-1",
    hypotheses=_HYPOTHESES,
    non_trivial=_non_trivial,
    kinds=_kinds,
    confirm=_confirm,
    min_share=0.9,
    notes=["A non-vacuous example also has fewer weights than states, and two policies that differ in θ*."],
)
def proposition_1(problem: Problem) -> None:
    """With linear features, (i) every fixed point of API is one of AVI, and (ii) the converse."""
    approximator = Approximator(problem)
    api, avi = _api_fixed_points(problem), iteration.avi_fixed_points(approximator.model)
    require(
        all(_close(approximator.avi_step(theta).weights, theta) for _, theta in api),
        "AVI leaves a fixed point of API",
    )
    require(
        all(_close(approximator.api_step(theta).weights, theta) for _, theta in avi),
        "API leaves a fixed point of AVI",
    )
    require(len(api) == len(avi), "API and AVI differ in their number of fixed points")
