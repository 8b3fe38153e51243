"""Whether expected TD or fitted value iteration takes θ out of all bounds, from some start.

Each is linear in (θ, 1). It stays bounded exactly when the minimal polynomial of its matrix has no root
past the boundary (the imaginary axis, or the unit circle), and no repeated root on it.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest

from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.signs import POSITIVE, ZERO
from greedify_properties.checker.case import CONSTANT, ONE, Case, Vector, combination, lemma
from greedify_properties.checker.evaluation import (
    chain,
    fit_equations,
    normal_equations,
    quotients,
    require_span,
    samples,
    weight_count,
)
from greedify_properties.checker.reading import Value

MOST_WEIGHTS = 16


def diverges(case: Case, algorithm: str, method: Method) -> bool | None:
    """None where the update aims at values that do not exist."""
    flows = algorithm == "expected-td"
    method = replace(method, td=method.td if flows and method.td else Fraction(0))
    is_proper = chain(case, None, method.epsilon).is_proper
    if method.td == 1 or (is_proper and isinstance(case.problem.weighting, str)):
        # As for the fit, the matrix is positive definite on the span of the samples' features.
        return False if is_proper else None
    # The constant 1 gives a root that is at rest. Mirrored to infinity, it leaves a leading 0.
    _, *mirrored = _mirrored(minimal_polynomial(case, flows, method), flows)
    return case.holds(mirrored[0], ZERO) or not _passes_routh(case, mirrored)


def _update(case: Case, flows: bool, method: Method) -> dict[int, Vector]:
    """The matrix of θ̇ = −(the TD equations), or the transposed one of θ ← the fit to r + γPXθ."""
    equations, width = fit_equations(case, None, method), weight_count(case, method)
    if flows:
        return {CONSTANT: {}} | {key: combination([(-ONE, row)]) for key, row in enumerate(equations)}
    weighted = samples(case, None, method)
    gram, span = normal_equations(weighted, [{}] * len(weighted), width), [s.features for s in weighted]
    columns = {}
    for key in (CONSTANT, *range(width)):
        wanted = [(g | {CONSTANT: e.get(key, 0) - g.get(key, 0)}, ZERO) for g, e in zip(gram, equations)]
        columns[key] = case.feasible("fit", wanted, width, span) or {}
        case.require_solution(wanted, columns[key], width)
        require_span(case, columns[key], span, width)
    return columns | {CONSTANT: columns[CONSTANT] | {CONSTANT: ONE}}


@lemma
def minimal_polynomial(case: Case, flows: bool, method: Method) -> list[Value]:
    """From the highest degree down. Farkas multipliers show each lower power free of those before it."""
    if weight_count(case, method) > MOST_WEIGHTS:
        raise LimitError(f"a certificate covers off-policy divergence with at most {MOST_WEIGHTS} weights")
    matrix = _update(case, flows, method)
    powers = [{key: {key: ONE} for key in matrix}]
    while True:
        new = {i: combination((x, powers[-1][j]) for j, x in row.items()) for i, row in matrix.items()}
        entries = [
            {k: power[i].get(j, 0) for k, power in enumerate(powers)} | {CONSTANT: new[i].get(j, 0)}
            for i in matrix
            for j in matrix
        ]
        lower = case.feasible("minimal polynomial", [(entry, ZERO) for entry in entries], len(powers))
        if lower is not None:
            return [ONE, *(lower.get(k, Fraction(0)) for k in reversed(range(len(powers))))]
        powers.append(new)


def _mirrored(polynomial: list[Value], flows: bool) -> list[Value]:
    """With roots 1/z, or else (z + 1)/(z − 1), so that the stable side is the left half-plane."""
    if flows:
        return polynomial[::-1]
    total, power = polynomial[:1], [1]
    for coefficient in polynomial[1:]:
        power = [x - y for x, y in zip([*power, 0], [0, *power])]
        total = [x + y + coefficient * z for x, y, z in zip([*total, 0], [0, *total], power)]
    return total


def _passes_routh(case: Case, polynomial: list[Value]) -> bool:
    """Routh's table keeps one sign. Once, for the roots on the axis, a derivative replaces a row of zeros."""
    upper, lower, is_replaced = polynomial[0::2], polynomial[1::2], False
    for degree in range(len(polynomial) - 1, 0, -1):
        if not is_replaced and all(case.holds(x, ZERO) for x in lower):
            lower, is_replaced = [upper[i] * (degree - 2 * i) for i in range(len(lower))], True
        if not case.holds(upper[0] * lower[0], POSITIVE):
            return False
        tops = [x * lower[0] - y * upper[0] for x, y in zip_longest(upper[1:], lower[1:], fillvalue=0)]
        upper, lower = lower, quotients(case, "row of Routh's table", tops, lower[0])
    return True
