"""One piece of the parameters' ranges, on which the mathematics is replayed.

The mathematics asks the case for every sign, and for the solution of every linear problem. A sign must
be the same throughout the piece. A solution comes from the certificate, and is put into its equations.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from greedify_core.errors import quoted
from greedify_core.formula import Number, evaluate
from greedify_core.place import Place
from greedify_core.polynomial import Polynomial, Quotient
from greedify_core.problem import Problem
from greedify_core.signs import (
    ANY,
    POSITIVE,
    ZERO,
    Signs,
    sign_of,
    signs_of_power,
    signs_of_product,
    signs_of_sum,
)
from greedify_properties.checker.reading import (
    MAX_INDEX,
    Factors,
    Tables,
    Value,
    fields,
    index,
    pair,
    rational,
    require,
    rule_of,
    typed,
)

P = ParamSpec("P")
T = TypeVar("T")

OTHER_DATA = {"derive": [], "reuse": ["lemma"], "branch": []}
"""The keys of each step that holds no `numbers`."""

ONE = Fraction(1)
CONSTANT = -1
Vector: TypeAlias = dict[int, Value]
"""Sparse. An affine function of some unknowns keeps its constant term at `CONSTANT`."""
Constraint: TypeAlias = tuple[Vector, Signs]
Answers: TypeAlias = dict[tuple[Quotient, Signs], bool]


def combination(terms: Iterable[tuple[Value, Vector]]) -> Vector:
    total: Vector = {}
    for factor, vector in terms:
        for key, entry in vector.items() if factor else ():
            term = entry if factor is ONE else factor * entry
            total[key] = total[key] + term if key in total else term
    return {key: entry for key, entry in total.items() if entry}


def at(function: Vector, point: Vector) -> Value:
    terms = (entry * point[key] for key, entry in function.items() if key in point)
    return sum(terms, function.get(CONSTANT, Fraction(0)))


@dataclass
class Session:
    """What the cases of one certificate share."""

    problem: Problem
    tables: Tables
    lemmas: dict[Hashable, list[tuple[Answers, Any]]] = field(default_factory=dict)
    """Each result, with the signs that were all that its derivation knew of the piece."""
    factored: dict[tuple[Quotient, Signs], tuple[Signs, Factors]] = field(default_factory=dict)


class Case:
    def __init__(self, session: Session, signs: Callable[[Polynomial], Signs], steps: Place) -> None:
        self.session, self.problem, self.tables = session, session.problem, session.tables
        self.values: dict[str, Value] = {}
        """The parameters that equal something simpler on this piece."""
        self.place, self._steps, self._signs = steps, steps.items("step")[::-1], signs
        self.used: Answers = {}
        self._answers: Answers = {}
        self._results: dict[Hashable, tuple[Answers, Any]] = {}

    def require(self, condition: object, cause: str) -> None:
        require(condition, self.place, cause)

    def finish(self) -> None:
        self.require(not self._steps, "steps are left over")

    def parameter(self, name: str) -> Value:
        return self.values.get(name, Quotient(Polynomial.variable(self.tables.numbers[name])))

    def number(self, number: Number) -> Value:
        return evaluate(number, lambda leaf: self.parameter(leaf.args[0]), inverse=self.inverse)

    def inverse(self, value: Value) -> Value:
        self.require(not self.holds(value, ZERO), "a divisor is zero")
        return Fraction(1) / value

    def holds(self, value: Value, allowed: Signs) -> bool:
        """True if the value has an allowed sign throughout the piece, and False if it has one nowhere."""
        if not isinstance(value, Quotient) or not value:
            return sign_of(value.numerator if value else 0) in allowed
        question = value, allowed
        if (answer := self._answers.get(question)) is None:
            possible = self.product(
                *(self.session.factored.get(question) or self._factored(*question)), allowed
            )
            answer = self._answers[question] = possible <= allowed
            self.require(answer or not possible & allowed, "a sign is not shown to be constant")
        self.used[question] = answer
        return answer

    def _factored(self, value: Quotient, allowed: Signs) -> tuple[Signs, Factors]:
        scale, top = value.top.primitive
        # Divisors are not zero, so they matter only where the side of zero does.
        divisors = value.divisors.items() if (1 in allowed) != (-1 in allowed) else ()
        factors = [(f, n * m) for base, n in [(top, 1), *divisors] for f, m in self.factors(base)]
        return self.session.factored.setdefault((value, allowed), (frozenset({sign_of(scale)}), factors))

    def factors(self, polynomial: Polynomial) -> Factors:
        return self.tables.products.get(polynomial, [(polynomial, 1)]) if polynomial.degrees else []

    def product(self, signs: Signs, factors: Factors, allowed: Signs) -> Signs:
        for factor, power in factors:
            signs = signs_of_product(signs, signs_of_power(self._signs(factor), power))
        return signs

    def step(self, purpose: str, rules: Sequence[str], *problem: Any) -> tuple[str, Any]:
        """The next step's rule and data, as yet unchecked. `problem` is for the prover, which finds them."""
        self.require(self._steps, f"the steps end before the one for the {purpose}")
        self.place = self._steps.pop()
        rule = rule_of(self.place)
        self.require(rule in rules, f"the rule {quoted(rule)} does not serve for the {purpose}")
        _, stated, *data = fields(self.place, "rule", "for", *OTHER_DATA.get(rule, ["numbers"]))
        self.require(typed(stated, str) == purpose, f"expected a step for the {purpose}")
        if rule in OTHER_DATA:
            return rule, index(data[0], MAX_INDEX) if data else None
        return rule, {index(key, MAX_INDEX): self._value(x) for key, x in map(pair, data[0].items("entry"))}

    def _value(self, place: Place) -> Value:
        if not isinstance(place.value, list) or not place.value:
            return rational(place)
        top, *divisors = place.items("entry")
        value = Quotient(self.tables.polynomial(top))
        for divisor, power in self.tables.powers(divisors):
            value = value * self.inverse(Quotient(divisor)) ** power
        return value

    def meets(self, point: Vector, constraints: Iterable[Constraint]) -> bool:
        return all(self.holds(at(function, point), allowed) for function, allowed in constraints)

    def require_solution(self, constraints: Iterable[Constraint], point: Vector, width: int) -> None:
        self.require(all(key < width for key in point), "there are more numbers than unknowns")
        self.require(self.meets(point, constraints), "the solution does not meet its conditions")

    def require_farkas(self, constraints: Sequence[Constraint], multipliers: Vector) -> None:
        """In the combination, the unknowns cancel, and leave a constant with a sign that it cannot have."""
        self.require(all(key < len(constraints) for key in multipliers), "a multiplier has no constraint")
        signs = ZERO
        for key, multiplier in multipliers.items():
            allowed = constraints[key][1]
            self.require(allowed == ZERO or self.holds(multiplier, POSITIVE), "a multiplier is not positive")
            signs = signs_of_sum(signs, allowed)
        total = combination((multiplier, constraints[key][0]) for key, multiplier in multipliers.items())
        cancels = all(self.holds(entry, ZERO) for key, entry in total.items() if key != CONSTANT)
        is_absurd = cancels and self.holds(total.get(CONSTANT, 0), ANY - signs)
        self.require(is_absurd, "the Farkas multipliers give no contradiction")

    def solve(self, purpose: str, equations: Sequence[Vector], width: int) -> Vector:
        _, point = self.step(purpose, ["solution"], equations, width)
        self.require_solution(((equation, ZERO) for equation in equations), point, width)
        return point

    def feasible(
        self, purpose: str, constraints: Sequence[Constraint], width: int, *more: Any
    ) -> Vector | None:
        rule, numbers = self.step(purpose, ["point", "farkas"], constraints, width, *more)
        if rule == "farkas":
            return self.require_farkas(constraints, numbers)  # type: ignore[func-returns-value]
        self.require_solution(constraints, numbers, width)
        return numbers

    def recall(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        key = (function, arguments, tuple(self.values.items()))
        if key not in self._results:
            earlier, purpose = self.session.lemmas.setdefault(key, []), function.__name__.replace("_", " ")
            rule, number = self.step(purpose, ["derive", "reuse"], earlier)
            if rule == "reuse":
                self.require(
                    number < len(earlier) and self.agrees(earlier[number][0]), "the lemma does not apply"
                )
            else:
                outer, self.used = self.used, {}
                result = function(self, *arguments)
                number = len(earlier)
                earlier.append((self.used, result))
                self.used = outer
            self._results[key] = earlier[number]
        self.used.update(self._results[key][0])
        return self._results[key][1]

    def agrees(self, answers: Answers) -> bool:
        return all(self.holds(*question) == answer for question, answer in answers.items())


def lemma(function: Callable[Concatenate[Case, P], T]) -> Callable[Concatenate[Case, P], T]:
    """The result is kept, and any later piece on which the same signs hold may reuse it."""

    @wraps(function)
    def recalled(case: Case, /, *arguments: P.args, **_: P.kwargs) -> T:
        return case.recall(function, arguments)

    return recalled
