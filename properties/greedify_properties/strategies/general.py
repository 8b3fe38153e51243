"""Any small problem, and approximators and policies for a given one."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from greedify_core.errors import InputError
from greedify_core.loading import load
from greedify_core.problem import Problem
from greedify_properties.strategies import parts
from greedify_properties.strategies.dynamics import Shape, dynamics

KINDS = ("episodic", "continuing", "unrestricted")
APPROXIMATORS = ("aggregation", "features", "tabular")


@st.composite
def problems(
    draw: st.DrawFn,
    *,
    min_states: int = 1,
    max_states: int = 5,
    min_actions: int = 1,
    max_actions: int = 3,
    kind: str | None = "episodic",
    approximator: str | None = None,
    discount: Any = None,
    loops: bool = True,
    stochastic: bool = True,
    ties: bool = False,
) -> Problem:
    """Problems without parameters or a policy, in which some policy reaches each state.

    In an `episodic` problem every policy ends; in a `continuing` one none does, and the discount is below
    1; an `unrestricted` one may have improper policies. `approximator` is `aggregation`, `features` or
    `tabular`. None draws any. `ties` gives one state a copy of an action, on top of `max_actions`.

    They shrink toward few states and actions, no chance, no rewards, discount 1 and one shared weight.
    """
    parts.require_at_least(1, min_states=min_states, min_actions=min_actions)
    parts.require_at_least(min_states, max_states=max_states)
    parts.require_at_least(min_actions, max_actions=max_actions)
    kind = parts.one_of(draw, kind, KINDS if loops or kind else KINDS[:1], "kind")
    if kind == "continuing" and not loops:
        raise InputError("a continuing problem has loops; leave out loops=False")
    approximator = parts.one_of(draw, approximator, APPROXIMATORS, "approximator")
    width = draw(st.integers(1, 3)) if approximator == "features" else 0
    label = (
        st.integers(0, max_states // 2)
        if approximator == "aggregation"
        else st.tuples(*[parts.ENTRIES] * width)
    )
    shape = Shape((min_states, max_states), (min_actions, max_actions), kind, loops, stochastic)
    states, labels = dynamics(draw, shape, label)
    if ties:
        actions = states[draw(st.sampled_from(list(states)))]
        actions[parts.action_name(len(actions))] = actions[draw(st.sampled_from(list(actions)))]
    if discount is None:
        discount = draw(parts.DISCOUNTS.filter(lambda value: value < 1 or kind != "continuing"))
    return Problem(
        states,
        discount=discount,
        aggregation=parts.grouped(labels) if approximator == "aggregation" else None,
        features=labels if approximator == "features" else None,
    )


@st.composite
def aggregations(draw: st.DrawFn, problem: Any, *, max_groups: int | None = None) -> list[list[str]]:
    """Partitions of the states, for `problem.replace(aggregation=...)`. They shrink toward one group."""
    states = list(load(problem).states)
    limit = len(states) if max_groups is None else max_groups
    parts.require_at_least(1, max_groups=limit)
    return parts.grouped({state: draw(st.integers(0, limit - 1)) for state in states})


@st.composite
def features(draw: st.DrawFn, problem: Any, *, max_weights: int = 3) -> dict[str, list[int]]:
    """Whole-number vectors of any rank, for `problem.replace(features=...)`. They shrink toward [1]."""
    parts.require_at_least(1, max_weights=max_weights)
    width = draw(st.integers(1, max_weights))
    return {state: [draw(parts.ENTRIES) for _ in range(width)] for state in load(problem).states}


@st.composite
def action_features(
    draw: st.DrawFn, problem: Any, *, max_weights: int = 3
) -> dict[str, dict[str, list[int]]]:
    """The same for each action, for `problem.replace(action_features=...)`."""
    parts.require_at_least(1, max_weights=max_weights)
    problem, width = load(problem), draw(st.integers(1, max_weights))
    return {
        state: {action.name: [draw(parts.ENTRIES) for _ in range(width)] for action in actions}
        for state, actions in zip(problem.states, problem.actions)
    }


@st.composite
def policies(
    draw: st.DrawFn, problem: Any, *, deterministic: bool = False, positive: bool = False
) -> dict[str, dict[str, Fraction]]:
    """For `problem.replace(policy=...)`. `positive` ones take every action. They shrink toward the first."""
    if deterministic and positive:
        raise InputError("a policy cannot be both deterministic and positive")
    problem, policy = load(problem), {}
    for state, actions in zip(problem.states, problem.actions):
        names = [action.name for action in actions]
        taken = st.lists(st.sampled_from(names), min_size=1, max_size=1 if deterministic else len(names))
        policy[state] = parts.distribution(draw, names if positive else draw(taken))
    return policy
