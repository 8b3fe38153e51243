"""What a claim means on one piece. A claim about a value is false where that value does not exist."""

from __future__ import annotations

from typing import Any

from greedify_core.claim import Claim
from greedify_core.formula import RELATIONS, Condition, Formula, Number, evaluate
from greedify_core.method import Method
from greedify_core.signs import BY_RELATION, ZERO
from greedify_properties.checker.attractors import api, conditions, has_pathology, meets
from greedify_properties.checker.case import Case, Vector
from greedify_properties.checker.evaluation import expected_return, fit, values, weight_count
from greedify_properties.checker.reading import Value


class _Missing(Exception):
    """A value that the claim speaks of does not exist."""


def is_true(case: Case, claim: Claim, method: Method) -> bool:
    try:
        in_scope = claim.when is None or _condition(case, claim.when, method)
        if not in_scope and not claim.exactly:
            return True
        return _statement(case, claim.kind, claim.subject, method) == in_scope
    except _Missing:
        return False


def _statement(case: Case, kind: str, subject: Any, method: Method) -> bool:
    if kind == "fixed_points":
        return sum(len(cycle) == 1 for cycle in api(case, method).cycles) == subject
    if kind == "pathology":
        return has_pathology(case, subject, method)
    if kind == "holds":
        for number in subject.numbers():
            _number(case, number, method)
        return _condition(case, subject, method)
    case.require(kind in ("theta", "greedy"), f"there is no rule for a claim of the kind {kind}")
    theta = _theta(case, method)
    if kind == "theta":
        if len(subject) != weight_count(case, method):
            return False
        claimed = [_number(case, number, method) for number in subject]
        return all(case.holds(value - theta.get(weight, 0), ZERO) for weight, value in enumerate(claimed))
    state = case.problem.state_index[subject[0]]
    action = [option.name for option in case.problem.actions[state]].index(subject[1])
    return meets(case, theta, conditions(case, method.critic)[state][action])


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
        except _Missing:
            is_missing = True
    if is_missing:
        raise _Missing
    return not deciding


def _theta(case: Case, method: Method) -> Vector:
    if isinstance(theta := fit(case, None, method), str):
        raise _Missing
    return theta


def _number(case: Case, number: Number, method: Method) -> Value:
    def inverse(value: Value) -> Value:
        if case.holds(value, ZERO):
            raise _Missing
        return case.inverse(value)

    def leaf(name: Formula) -> Value:
        if name.op == "parameter":
            return case.parameter(name.args[0])
        if name.op == "theta":
            value = (
                _theta(case, method).get(name.args[0], 0)
                if name.args[0] < weight_count(case, method)
                else None
            )
        elif name.op == "v":
            value = values(case, None, method.epsilon).get(case.problem.state_index[name.args[0]])
        else:
            value = expected_return(case, None, method.epsilon)
        if value is None:
            raise _Missing
        return value

    return evaluate(number, leaf, inverse=inverse)
