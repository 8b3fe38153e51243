"""Read the `claims` of a problem."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from greedify_core.claim import DIVERGING_ALGORITHMS, KINDS, PATHOLOGIES, Claim
from greedify_core.conversion import to_condition, to_number
from greedify_core.errors import quoted, suggestion
from greedify_core.formula import Condition, Formula, Number, parameter, substitute, to_text
from greedify_core.method import Method
from greedify_core.place import Place

if TYPE_CHECKING:
    from greedify_core.problem import Problem

_SCOPES = ("when", "exactly_when")
_OPTIONS = ("td", "critic", "epsilon")
KEYS = (*KINDS, *_SCOPES, *_OPTIONS)


def read_claim(place: Place, problem: Problem) -> Claim:
    fields = place.keys(KEYS)
    kinds = [kind for kind in KINDS if kind in fields]
    if len(kinds) != 1:
        raise place.error(f"a claim has exactly one of {', '.join(KINDS)}; start each claim with '- '")
    (kind,) = kinds
    scopes = [(key, fields[key]) for key in _SCOPES if key in fields]
    subject: Any
    if kind == "greedy":
        inner = fields[kind].keys(("state", "action", *_SCOPES), required=("state", "action"))
        state = inner["state"].choice(problem.state_index, "state")
        actions = [action.name for action in problem.actions[problem.state_index[state]]]
        subject = (state, inner["action"].choice(actions, "action"))
        scopes += [(key, inner[key]) for key in _SCOPES if key in inner]
    else:
        subject = _subject(kind, fields[kind], problem)
    if len(scopes) > 1:
        raise place.error("a claim takes one 'when' or one 'exactly_when'; join conditions with 'and'")
    options = tuple((name, _option(name, fields[name])) for name in _OPTIONS if name in fields)
    if not scopes:
        return Claim(kind, subject, options=options)
    ((key, scope),) = scopes
    when = _condition(scope, problem)
    if kind in ("fixed_points", "pathology") and any(
        leaf.op != "parameter" for number in when.numbers() for leaf in getattr(number, "leaves", ())
    ):
        raise scope.error("attractors ignore the policy, so this condition may use parameters only")
    return Claim(kind, subject, when, key == "exactly_when", options)


def _option(name: str, place: Place) -> str:
    value = getattr(place.read(lambda typed: Method().changed(**{name: typed})), name)
    return value if name == "critic" else to_text(value)


def _subject(kind: str, place: Place, problem: Problem) -> Any:
    if kind == "holds":
        return _condition(place, problem)
    if kind == "pathology":
        return place.choice(PATHOLOGIES, "pathology")
    if kind == "diverges":
        return place.choice(DIVERGING_ALGORITHMS, "algorithm")
    if kind == "fixed_points":
        count = place.read(to_number)
        if not isinstance(count, Fraction) or count.denominator != 1 or not 0 <= count < 10**18:
            raise place.error(f"expected a count, not {quoted(to_text(count))}")
        return int(count)
    theta = tuple(_resolved(item.read(to_number), item, problem) for item in place.items("entry"))
    if len(theta) not in (problem.weight_count, problem.action_weight_count):
        raise place.error(
            f"the claim lists {len(theta)} weights, but the approximator has {problem.weight_count}"
        )
    return theta


def _condition(place: Place, problem: Problem) -> Condition:
    return place.read(to_condition).map(lambda number: _resolved(number, place, problem))


def _resolved(number: Number, place: Place, problem: Problem) -> Number:
    """Check every name in a number, and tell the return J from a parameter."""
    for leaf in sorted(getattr(number, "leaves", ()), key=str):
        if leaf == parameter("J"):
            if "J" in problem.ranges:
                raise place.error("J could be the return or the parameter; rename the parameter")
        elif leaf.op == "parameter" and leaf.args[0] not in problem.ranges:
            known = [*problem.ranges, "J", "theta[0]", f"v[{problem.states[0]}]"]
            raise place.error(f"unknown name {quoted(leaf)}; {suggestion(leaf.args[0], known)}")
        elif leaf.op == "v" and leaf.args[0] not in problem.state_index:
            raise place.error(f"unknown state in {quoted(leaf)}; {suggestion(leaf.args[0], problem.states)}")
        elif leaf.op == "theta" and leaf.args[0] >= max(problem.weight_count, problem.action_weight_count):
            raise place.error(f"there is no {leaf}: the weights count from 0 to {problem.weight_count - 1}")
    return substitute(number, {"J": Formula("J")})
