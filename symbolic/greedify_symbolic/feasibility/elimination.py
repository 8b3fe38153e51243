"""Remove a variable exactly, which settles the tangencies and shared boundaries that subdivision cannot."""

from __future__ import annotations

from itertools import product

from greedify_core.signs import ZERO, Signs
from greedify_symbolic.feasibility.boxes import Atom, atom
from greedify_symbolic.feasibility.node import Facts, Node
from greedify_symbolic.feasibility.steps import Known

_MOST_PAIRS = 150


def easy_equation(node: Node) -> tuple[int, Atom] | None:
    """A variable that an equation gives as a polynomial in the others."""
    for variable, equation in _linear_equations(node):
        if equation.coefficient(variable, 1).is_constant():
            return variable, equation
    return None


def removable(node: Node) -> tuple[int, Atom | None] | None:
    """A variable in which an equation is linear, with that equation, or else one in which all facts are."""
    if equations := _linear_equations(node):
        return equations[0]
    holders = {index: [fact for fact in node.facts if fact.degrees[index]] for index in node.variables}
    linear = [index for index, facts in holders.items() if all(fact.degrees[index] == 1 for fact in facts)]
    if not linear:
        return None
    variable = min(linear, key=lambda index: sum(fact.size for fact in holders[index]))
    return (variable, None) if len(holders[variable]) ** 2 <= 4 * _MOST_PAIRS else None


def _linear_equations(node: Node) -> list[tuple[int, Atom]]:
    equations = sorted((fact for fact, signs in node.facts.items() if signs == ZERO), key=lambda f: f.size)
    return [(index, fact) for fact in equations for index in fact.variables if fact.degrees[index] == 1]


def prepare(node: Node, variable: int, equation: Atom | None) -> tuple[Atom, list[Signs]] | None:
    """The cases to tell apart before the variable can go, if any."""
    for subject in [equation] if equation else [fact for fact in node.facts if fact.degrees[variable]]:
        if node.facts[subject] == {-1, 1}:
            return subject, [frozenset({1}), frozenset({-1})]
        slope = atom(subject.coefficient(variable, 1))
        if len(node.known_by_factors(slope).signs) > 1:
            return node.open_factor(slope)
    return None


def eliminate(node: Node, variable: int, equation: Atom | None) -> Facts | None:
    """Restate the facts without the variable, and return those that held it.

    Where a slope is zero, only that fact is restated, and the answer is None.
    """
    x = node.generator(variable)
    held = {fact: signs for fact, signs in node.facts.items() if fact.degrees[variable]}
    slopes = {
        fact: node.known_by_factors(atom(fact.coefficient(variable, 1)))
        for fact in ([equation] if equation else held)
    }
    for fact, slope in slopes.items():
        if slope.signs == ZERO:
            node.derive(node.fact(fact) + slope * Known.of(-x))
            del node.facts[fact]
            return None
    side, one = node.box[variable], Known.of(x**0, frozenset({1}))
    ends = [node.known(atom(x - end)) for end in (side.lo, side.hi) if end is not None]
    if equation:
        others = [node.fact(fact) for fact in held if fact != equation] + ends
        results = [_substituted(other, variable, node.fact(equation), slopes[equation]) for other in others]
    else:
        results = _fourier_motzkin([(node.fact(f), slopes[f]) for f in held] + [(end, one) for end in ends])
    for fact in held:
        del node.facts[fact]
    for result in results:
        if not atom(result.value).signs(node.box) <= result.signs:
            node.derive(result)
    return held


def _substituted(known: Known, variable: int, equation: Known, slope: Known) -> Known:
    """The pseudo-remainder by a linear equation."""
    x = equation.value.context().gen(variable)
    while degree := atom(known.value).degrees[variable]:
        leading = atom(known.value).coefficient(variable, degree)
        known = known * slope + equation * Known.of(-leading * x ** (degree - 1))
    return known


def _fourier_motzkin(bounds: list[tuple[Known, Known]]) -> list[Known]:
    """Each lower bound lies below each upper one. A bound is an inequality and its slope."""
    by_direction: dict[int, list[tuple[Known, Known]]] = {1: [], -1: []}
    for known, slope in bounds:
        side, rising = sum(known.signs), sum(slope.signs)
        by_direction[side * rising].append((known * side, slope * rising))
    return [
        lower * upper_slope + upper * lower_slope
        for (lower, lower_slope), (upper, upper_slope) in product(by_direction[1], by_direction[-1])
    ]


def complete_square(node: Node) -> bool:
    """Where a x² + b x + c may not have the sign of a, derive that b² - 4ac is not negative."""
    for fact, allowed in node.facts.items():
        for variable in fact.variables:
            if fact.degrees[variable] != 2 or (fact, variable) in node.completed:
                continue
            a = node.known_by_factors(atom(fact.coefficient(variable, 2)))
            if a.signs in ({1}, {-1}) and not a.signs & allowed:
                node.completed |= {(fact, variable)}
                node.derive(Known.of(fact.polynomial.derivative(variable)) ** 2 + a * node.fact(fact) * -4)
                return True
    return False
