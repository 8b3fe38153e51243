"""Find what each step of a certificate supplies, while the checker's own mathematics runs and asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from flint import fmpq

from greedify_core.place import Place
from greedify_core.polynomial import Polynomial
from greedify_core.signs import ANY, POSITIVE, ZERO, Signs, signs_of_power, signs_of_product
from greedify_properties.checker.case import CONSTANT, OTHER_DATA, Answers, Case, Constraint, Session
from greedify_properties.checker.case import Vector as Affine
from greedify_properties.checker.cover import RELATION_OF
from greedify_properties.checker.reading import Factors
from greedify_properties.prover.simplex import simplex
from greedify_properties.prover.writing import Translator
from greedify_symbolic.elimination import null_space, solve_any, solve_regular
from greedify_symbolic.scalars import Vector, add_multiple, gcd, over_common_bottom, plain
from greedify_symbolic.spaces.base import Space


class ProvingCase(Case):
    """The piece that a space is visiting. It shrinks until each sign that is asked for is constant on it."""

    def __init__(self, session: Session, space: Space, translator: Translator) -> None:
        self.learnt: dict[Polynomial, Signs] = {}
        super().__init__(session, lambda factor: self.learnt.get(factor, ANY), Place([]))
        self.space, self.translator = space, translator
        self.written: list[Any] = []
        self._translated: dict[int, tuple[Affine, Vector]] = {}
        self._refutations: dict[int, list[dict[int, Any]]] = {}

    def factors(self, polynomial: Polynomial) -> Factors:
        return self.translator.factors(polynomial)

    def product(self, signs: Signs, factors: Factors, allowed: Signs) -> Signs:
        for factor, _ in factors:
            self.learnt.setdefault(factor, ANY)
        while (possible := super().product(signs, factors, allowed)) & allowed and possible - allowed:
            unsettled = [(f, n) for f, n in factors if len(signs_of_power(self._signs(f), n)) > 1]
            if (1 in allowed) == (-1 in allowed):
                unsettled = [(f, n) for f, n in unsettled if 0 in self._signs(f)]
            factor, power = min(unsettled, key=lambda pair: len(pair[0].whole))
            known = self._signs(factor)
            rest = super().product(signs, [pair for pair in factors if pair != (factor, power)], allowed)
            asked = frozenset(s for s in known if signs_of_product(rest, frozenset({s**power})) <= allowed)
            if len(unsettled) > 1 or not asked:
                asked = ZERO if 0 in known else POSITIVE
            holds = self.space.holds(self.translator.to_flint(factor), RELATION_OF[asked])
            self.learnt[factor] = known & asked if holds else known - asked
        return possible

    def step(self, purpose: str, rules: Sequence[str], *problem: Any) -> tuple[str, Any]:
        rule, data = getattr(self, f"_{rules[0]}")(purpose, *problem)
        if rule not in OTHER_DATA:
            data = [[key, self.translator.encode(value)] for key, value in sorted(data.items()) if value]
        self.written.append(
            {"for": purpose, "rule": rule} | dict.fromkeys(OTHER_DATA.get(rule, ["numbers"]), data)
        )
        self._steps.append(Place(self.written[-1]))
        return super().step(purpose, rules)

    def _flint(self, function: Affine, width: int) -> Vector:
        if id(function) not in self._translated:
            entries = {
                width if key == CONSTANT else key: self.translator.scalar(x)
                for key, x in function.items()
                if x
            }
            self._translated[id(function)] = function, entries
        return self._translated[id(function)][1]

    def _derive(self, _: str, earlier: list[tuple[Answers, Any]]) -> tuple[str, int | None]:
        number = next((n for n in reversed(range(len(earlier))) if self._would_agree(earlier[n][0])), None)
        return "derive" if number is None else "reuse", number

    def _would_agree(self, answers: Answers) -> bool:
        outer, self.used = self.used, {}
        try:
            return self.agrees(answers)
        finally:
            self.used = outer

    def _solution(self, purpose: str, equations: Sequence[Affine], width: int) -> tuple[str, Vector]:
        rows = [self._flint(equation, width) for equation in equations]
        if purpose != "least norm":
            return "solution", dict(enumerate(solve_regular(rows)))
        if len(rows) == width and (solutions := solve_any(rows, self.space)):
            return "solution", dict(enumerate(solutions.point))
        return "solution", simplex([(row, ZERO) for row in rows], width, self.space)[1]

    def _point(
        self, purpose: str, constraints: Sequence[Constraint], width: int, span: Sequence[Affine] = ()
    ) -> tuple[str, Vector]:
        rows = [(self._flint(function, width), allowed) for function, allowed in constraints]
        if purpose == "fit":
            # The unseen directions N are orthogonal to the rest, so adding NNᵀ adds Nᵀθ = 0.
            equations = [dict(row) for row, _ in rows]
            for direction in null_space((self._flint(vector, width) for vector in span), width, self.space):
                for index, entry in direction.items():
                    add_multiple(equations[index], entry, direction)
            return "point", dict(enumerate(solve_regular([*map(_without_common_factor, equations)])))
        if purpose == "off-policy fit" and (solutions := solve_any([row for row, _ in rows], self.space)):
            return "point", dict(enumerate(solutions.point))
        # Many branches die of the same few constraints.
        position = {id(constraint): number for number, constraint in enumerate(constraints)}
        for refutation in (found for key in position for found in self._refutations.get(key, ())):
            if refutation.keys() <= position.keys():
                return "farkas", {position[key]: x for key, (_, x) in refutation.items()}
        rule, numbers = simplex(rows, width, self.space)
        if rule == "farkas":
            refutation = {id(constraints[key]): (constraints[key], x) for key, x in numbers.items()}
            self._refutations.setdefault(id(constraints[max(numbers)]), []).append(refutation)
        return rule, numbers

    def _branch(self, purpose: str, constraints: Sequence[Constraint], width: int) -> tuple[str, Vector]:
        rule, numbers = self._point(purpose, constraints, width)
        return (rule, numbers) if rule == "farkas" else ("branch", {})

    def _directions(self, _: str, span: Sequence[Affine], width: int) -> tuple[str, Vector]:
        unseen = null_space((self._flint(vector, width) for vector in span), width, self.space)
        return "directions", {
            n * width + i: x for n, direction in enumerate(unseen) for i, x in direction.items()
        }


def _without_common_factor(equation: Vector) -> Vector:
    tops, _ = over_common_bottom(equation.values())
    shared = reduce(gcd, tops)
    return dict(zip(equation, tops if isinstance(shared, fmpq) else (plain(top / shared) for top in tops)))
