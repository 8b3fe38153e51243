"""What a report says about its problem: the conventions that it depends on, and remarks."""

from __future__ import annotations

from typing import Any

from greedify_core.formula import to_text
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.graphs import reach

_WEIGHTINGS = {
    "visits": "weighted by visits (by long-run share of time, if a run may never end)",
    "discounted": "weighted by discounted visits",
}


def conventions(problem: Problem, method: Method) -> list[str]:
    by_pair = method.critic == "q"
    name = "Monte Carlo" if method.td is None else f"{'SARSA' if by_pair else 'TD'}({to_text(method.td)})"
    weighting = _WEIGHTINGS[problem.weighting] if isinstance(problem.weighting, str) else "with fixed weights"
    found = [
        f"{name} fit of {'action' if by_pair else 'state'} values, {weighting}",
        f"discount {to_text(problem.discount)}",
        f"greedy by {'the largest w·φ' if by_pair else 'one-step look-ahead'}, ties to the first action",
    ]
    if method.epsilon:
        found.append(
            f"each evaluated policy explores with ε = {to_text(method.epsilon)}, "
            "but attractors list the greedy policy and its return"
        )
    return found


def unreachable(problem: Problem) -> list[str]:
    """The states that no policy reaches from the start."""
    graph = [[successor for action in actions for successor, _ in action.to] for actions in problem.actions]
    reached = reach(graph, (state for state, _ in problem.start))
    return [name for state, name in enumerate(problem.states) if state not in reached]


def about(problem: Problem, method: Method) -> dict[str, Any]:
    """The fields with which a result's JSON begins."""
    return {
        "problem": problem.name,
        "parameters": {name: str(bounds) for name, bounds in problem.ranges.items()},
        "conventions": conventions(problem, method),
        "notes": [*problem.notes],
        "unreachable": unreachable(problem),
    }
