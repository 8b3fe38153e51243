"""What a claim means on one piece. A claim about a value is false where that value does not exist."""

from __future__ import annotations

from typing import Any

from greedify_core.claim import Claim
from greedify_core.formula import RELATIONS, Condition, Formula, Number, evaluate
from greedify_core.method import Method
from greedify_core.signs import BY_RELATION, ZERO, Signs
from greedify_properties.checker.attractors import api, has_pathology, margins
from greedify_properties.checker.case import Case, Vector
from greedify_properties.checker.divergence import diverges
from greedify_properties.checker.evaluation import expected_return, fit, values, weight_count
from greedify_properties.checker.reading import Value


class Missing(Exception):
    """A value that the claim speaks of does not exist."""


def is_true(case: Case, claim: Claim, method: Method) -> bool:
    try:
        in_scope = claim.when is None or _condition(case, claim.when, method)
        if not in_scope and not claim.exactly:
            return True
        return statement(case, claim.kind, claim.subject, method) == in_scope
    except Missing:
        return False


def statement(case: Case, kind: str, subject: Any, method: Method) -> bool:
    if kind == "fixed_points":
        return sum(len(cycle) == 1 for cycle in api(case, method).cycles) == subject
    if kind == "pathology":
        return has_pathology(case, subject, method)
    if kind == "diverges":
        return _existing(diverges(case, subject, method))
    if kind == "holds":
        for number in subject.numbers():
            _number(case, number, method)
        return _condition(case, subject, method)
    case.require(kind in ("theta", "greedy"), f"there is no rule for a claim of the kind {kind}")
    if kind == "greedy":
        return all(case.holds(*margin) for margin in margins_of(case, subject, method))
    theta = _theta(case, method)
    if len(subject) != weight_count(case, method):
        return False
    claimed = [_number(case, number, method) for number in subject]
    return all(case.holds(value - theta.get(weight, 0), ZERO) for weight, value in enumerate(claimed))


def margins_of(case: Case, choice: tuple[str, str], method: Method) -> list[tuple[Value, Signs]]:
    _theta(case, method)
    state = case.problem.state_index[choice[0]]
    action = [option.name for option in case.problem.actions[state]].index(choice[1])
    return margins(case, state, method)[action]


def _condition(case: Case, condition: Condition, method: Method) -> bool:
    """A part with a missing value does no harm where the other parts settle the answer."""
    if condition.op in RELATIONS:
        left, right = (_number(case, number, method) for number in condition.args)
        return case.holds(left - right, BY_RELATION[condition.op])
    if condition.op == "not":
        return not _condition(case, condition.args[0], method)
    deciding, is_missing = condition.op == "or", False
    for part in condition.args:
        try:
            if _condition(case, part, method) == deciding:
                return deciding
        except Missing:
            is_missing = True
    if is_missing:
        raise Missing
    return not deciding


def _existing(value: Any) -> Any:
    if value is None:
        raise Missing
    return value


def _theta(case: Case, method: Method) -> Vector:
    if isinstance(theta := fit(case, None, method), str):
        raise Missing
    return theta


def _number(case: Case, number: Number, method: Method) -> Value:
    def inverse(value: Value) -> Value:
        if case.holds(value, ZERO):
            raise Missing
        return case.inverse(value)

    return evaluate(number, lambda leaf: value_of(case, leaf, method), inverse=inverse)


def value_of(case: Case, leaf: Formula, method: Method) -> Value:
    if leaf.op == "parameter":
        return case.parameter(leaf.args[0])
    if leaf.op == "theta":
        theta = _theta(case, method)
        return _existing(theta.get(leaf.args[0], 0) if leaf.args[0] < weight_count(case, method) else None)
    if leaf.op == "v":
        return _existing(values(case, None, method.epsilon).get(case.problem.state_index[leaf.args[0]]))
    return _existing(expected_return(case, None, method.epsilon))
