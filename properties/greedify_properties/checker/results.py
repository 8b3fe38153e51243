"""What a certificate must cover, and what it must state on each piece. Both come from the problem."""

from __future__ import annotations

from collections.abc import Callable, Collection
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from greedify_core.claim import PATHOLOGIES, Claim
from greedify_core.formula import Formula
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_core.signs import NOT_NEGATIVE
from greedify_properties.checker import attractors, evaluation
from greedify_properties.checker.case import Case, Vector
from greedify_properties.checker.claims import is_true
from greedify_properties.checker.evaluation import Table
from greedify_properties.checker.reading import Value


class Obligation(NamedTuple):
    parameters: Collection[str]
    result: Callable[[Case], Any]


def findings(problem: Problem, method: Method) -> dict[str, Obligation]:
    return {
        "closed_forms": Obligation(problem.used_parameters, partial(_closed_forms, method=method)),
        "greedy": Obligation(problem.used_parameters, partial(_greedy, method=method)),
        "attractors": Obligation(problem.model_parameters, partial(_attractors, method=method)),
    }


def claimed(problem: Problem, claim: Claim, method: Method) -> Obligation:
    leaves = (leaf for number in claim.numbers() if isinstance(number, Formula) for leaf in number.leaves)
    others = (
        problem.model_parameters if claim.kind in ("fixed_points", "pathology") else problem.used_parameters
    )
    if claim.kind == "holds" and all(leaf.op == "parameter" for leaf in leaves):
        others = ()
    parameters = [name for name in problem.ranges if name in claim.parameters or name in others]
    return Obligation(parameters, partial(is_true, claim=claim, method=claim.method(method)))


def _text(case: Case, value: Value | None) -> str | None:
    return None if value is None else case.tables.text(value)


def _weights(case: Case, theta: Vector | str, method: Method) -> Any:
    width = evaluation.weight_count(case, method)
    return theta if isinstance(theta, str) else [_text(case, theta.get(weight, 0)) for weight in range(width)]


def _closed_forms(case: Case, method: Method) -> Any:
    states, epsilon = case.problem.states, method.epsilon
    values, mass = evaluation.values(case, None, epsilon), evaluation.mass(case, None, epsilon)
    masses = [mass.get(state, Fraction(0)) for state in range(len(states))]
    shares = evaluation.quotients(case, "weighting", masses, sum(masses))
    return {
        "values": {name: _text(case, values.get(state)) for state, name in enumerate(states)},
        "weighting": {name: _text(case, share) for name, share in zip(states, shares)},
        "return": _text(case, evaluation.expected_return(case, None, epsilon)),
        "theta": _weights(case, evaluation.fit(case, None, method), method),
    }


def _greedy(case: Case, method: Method) -> Any:
    """The actions that tie for the best in each state, of which the first is taken."""
    if isinstance(theta := evaluation.fit(case, None, method), str):
        return theta
    return {
        name: [
            action.name
            for action, margins in zip(case.problem.actions[state], attractors.margins(case, state, method))
            if all(case.holds(margin, NOT_NEGATIVE) for margin, _ in margins)
        ]
        for state, name in enumerate(case.problem.states)
    }


def _attractors(case: Case, method: Method) -> Any:
    problem = case.problem

    def policy(table: Table) -> dict[str, str]:
        return {state: actions[a].name for state, actions, a in zip(problem.states, problem.actions, table)}

    def entry(table: Table, theta: Vector | str | None = None) -> dict[str, Any]:
        if theta is None:
            theta = evaluation.fit(case, attractors.reached_part(case, table, method.epsilon), method)
        value = _text(case, attractors.return_of(case, table))
        return {"policy": policy(table), "theta": _weights(case, theta, method), "return": value}

    successors, cycles = attractors.api(case, method)
    points = attractors.avi(case, method).items()
    return {
        "representable": len(successors),
        "api": {
            "fixed_points": [entry(cycle[0]) for cycle in cycles if len(cycle) == 1],
            "cycles": [[*map(entry, cycle)] for cycle in cycles if len(cycle) > 1],
            "improper": [policy(table) for table, after in successors.items() if after == "improper"],
            "no_fit": [policy(table) for table, after in successors.items() if after == "no-fit"],
        },
        "avi": {
            "fixed_points": [entry(table, theta) | {"unique": unique} for table, (theta, unique) in points]
        },
        "pathologies": [name for name in PATHOLOGIES if attractors.has_pathology(case, name, method)],
    }
