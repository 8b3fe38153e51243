"""Fresh parameters for the states that have a choice and no given policy."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from greedify_core.formula import Number, add, multiply, negate, parameter

if TYPE_CHECKING:
    from greedify_core.problem import Problem


def complete_policy(problem: Problem) -> tuple[tuple[tuple[Number, ...], ...], tuple[str, ...]]:
    """The whole policy, and the names of its fresh parameters.

    Each parameter is the chance of one action given that no earlier one was taken, so every
    distribution is covered while each parameter ranges freely over [0, 1].
    """
    fresh: dict[str, None] = {}
    shared: dict[Any, dict[str, Number]] = {}
    policy = []
    for index, (state, actions) in enumerate(zip(problem.states, problem.actions)):
        if index in problem.given_policy:
            policy.append(problem.given_policy[index])
            continue
        names = [action.name for action in actions]
        key = (problem.features[index], frozenset(names))
        if key not in shared:
            shared[key] = {}
            passed: list[Number] = []
            for position, action in enumerate(names[:-1]):
                name = f"p_{_word(state, index)}_{_word(action, position)}"
                while name in fresh or name in problem.declared_ranges:
                    name += "_"
                fresh[name] = None
                shared[key][action] = multiply(*passed, parameter(name))
                passed.append(add(Fraction(1), negate(parameter(name))))
            shared[key][names[-1]] = multiply(*passed)
        policy.append(tuple(shared[key][name] for name in names))
    return tuple(policy), tuple(fresh)


def _word(name: str, position: int) -> str:
    return name if re.fullmatch("[A-Za-z0-9]{1,20}", name) else str(position)
