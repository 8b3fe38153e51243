"""Any small problem, and approximators and policies for a given one."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from greedify_core.errors import InputError
from greedify_core.loading import load
from greedify_core.problem import END, Problem
from greedify_properties.strategies import parts
from greedify_properties.strategies.parts import States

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
    size = draw(st.integers(min_states, max_states))
    states = dynamics(draw, size, st.integers(min_actions, max_actions), kind, loops, stochastic)
    if ties:
        actions = states[draw(st.sampled_from(list(states)))]
        actions[parts.action_name(len(actions))] = actions[draw(st.sampled_from(list(actions)))]
    if discount is None:
        discount = draw(parts.DISCOUNTS.filter(lambda value: value < 1 or kind != "continuing"))
    approximator = parts.one_of(draw, approximator, APPROXIMATORS, "approximator")
    return Problem(
        states,
        discount=discount,
        aggregation=groups_of(draw, list(states), size) if approximator == "aggregation" else None,
        features=_vectors(draw, list(states), 3) if approximator == "features" else None,
    )


def dynamics(
    draw: st.DrawFn,
    size: int,
    action_counts: st.SearchStrategy[int],
    kind: str = "episodic",
    loops: bool = True,
    stochastic: bool = True,
) -> States:
    names = [parts.state_name(number) for number in range(size)]
    states: States = {}
    reached: set[str] = set()
    for number, name in enumerate(names):
        onward = [*names[number + 1 :], END]
        anywhere = names if kind == "continuing" else [*onward, *names[: number + 1]] if loops else onward
        # An episode ends because each action has a chance to move onward.
        first = st.sampled_from(onward if kind == "episodic" else anywhere)
        others = st.lists(st.sampled_from(anywhere), max_size=2 if stochastic else 0)
        rows = [([draw(first), *draw(others)], draw(parts.REWARDS)) for _ in range(draw(action_counts))]
        if number + 1 < size and onward[0] not in reached.union(*(targets for targets, _ in rows)):
            rows[-1][0][0] = onward[0]
        reached.update(*(targets for targets, _ in rows))
        states[name] = {
            parts.action_name(position): {"to": parts.distribution(draw, targets), "reward": reward}
            for position, (targets, reward) in enumerate(rows)
        }
    return states


@st.composite
def aggregations(draw: st.DrawFn, problem: Any, *, max_groups: int | None = None) -> list[list[str]]:
    """Partitions of the states, for `problem.replace(aggregation=...)`. They shrink toward one group."""
    states = list(load(problem).states)
    limit = len(states) if max_groups is None else max_groups
    parts.require_at_least(1, max_groups=limit)
    return groups_of(draw, states, limit)


def groups_of(draw: st.DrawFn, states: list[str], limit: int) -> list[list[str]]:
    groups: dict[int, list[str]] = {}
    for state in states:
        groups.setdefault(draw(st.integers(0, min(len(groups), limit - 1))), []).append(state)
    return list(groups.values())


@st.composite
def features(draw: st.DrawFn, problem: Any, *, max_weights: int = 3) -> dict[str, list[int]]:
    """Whole-number vectors of any rank, for `problem.replace(features=...)`. They shrink toward [1]."""
    parts.require_at_least(1, max_weights=max_weights)
    return _vectors(draw, list(load(problem).states), max_weights)


def _vectors(draw: st.DrawFn, states: list[str], limit: int) -> dict[str, list[int]]:
    width = draw(st.integers(1, limit))
    return {state: [draw(parts.ENTRIES) for _ in range(width)] for state in states}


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
