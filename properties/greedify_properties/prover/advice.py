"""Find what each step of a certificate supplies, while the checker's own mathematics runs and asks for it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
from greedify_properties.prover.simplex import Answer, Tableau
from greedify_properties.prover.writing import Translator
from greedify_symbolic.elimination import null_space, solve_any, solve_regular
from greedify_symbolic.scalars import Vector, add_multiple, gcd, over_common_bottom, plain
from greedify_symbolic.spaces.base import Space
from greedify_symbolic.spaces.line import Line


class ProvingCase(Case):
    """The piece that a space is visiting. It shrinks until each sign that is asked for is constant on it."""

    def __init__(
        self, session: Session, space: Space, translator: Translator, latest: dict[int, int]
    ) -> None:
        """`latest` is shared by a sweep: for each lemma, the version that it last used."""
        self.learnt: dict[Polynomial, Signs] = {}
        super().__init__(session, lambda factor: self.learnt.get(factor, ANY), Place([]))
        self.space, self.translator, self._latest = space, translator, latest
        self.written: list[Any] = []
        self._translated: dict[int, tuple[Affine, Vector]] = {}
        self._tableaus: dict[int, tuple[Sequence[Constraint], Tableau]] = {}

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
        candidates: Iterable[int] = reversed(range(len(earlier)))
        if isinstance(self.space, Line):
            # Versions were derived from left to right, and each one that is tried may split the line further.
            last = self._latest.get(id(earlier), 0)
            candidates = (n for n in (last, last + 1, last - 1, last + 2) if 0 <= n < len(earlier))
        number = next((n for n in candidates if self._would_agree(earlier[n][0])), None)
        self._latest[id(earlier)] = len(earlier) if number is None else number
        return "derive" if number is None else "reuse", number

    def _would_agree(self, answers: Answers) -> bool:
        outer, self.used = self.used, {}
        try:
            return self.agrees(answers)
        finally:
            self.used = outer

    def agrees(self, answers: Answers) -> bool:
        """On a line the answer holds as far as the next root. A cover needs each sign on each piece."""
        if not isinstance(self.space, Line):
            return super().agrees(answers)

        def work() -> bool:
            # A case that remembered a sign would not ask, and the line would miss that root.
            fresh = ProvingCase(self.session, self.space, self.translator, {})
            agrees = Case.agrees(fresh, answers)
            self.learnt |= {factor: ANY for factor in fresh.learnt if factor not in self.learnt}
            return agrees

        return self.space.recall(("agrees", id(answers)), work)

    def _solution(self, purpose: str, equations: Sequence[Affine], width: int) -> tuple[str, Vector]:
        rows = [self._flint(equation, width) for equation in equations]
        if purpose != "least norm":
            return "solution", dict(enumerate(solve_regular(rows)))
        if len(rows) == width and (solutions := solve_any(rows, self.space)):
            return "solution", dict(enumerate(solutions.point))
        return "solution", self._resumed([(equation, ZERO) for equation in equations], width)[1]

    def _point(
        self, purpose: str, constraints: Sequence[Constraint], width: int, span: Sequence[Affine] = ()
    ) -> tuple[str, Vector]:
        rows = (self._flint(function, width) for function, _ in constraints)
        if purpose == "fit":
            # The unseen directions N are orthogonal to the rest, so adding NNᵀ adds Nᵀθ = 0.
            equations = [*map(dict, rows)]
            for direction in null_space((self._flint(vector, width) for vector in span), width, self.space):
                for index, entry in direction.items():
                    add_multiple(equations[index], entry, direction)
            return "point", dict(enumerate(solve_regular([*map(_without_common_factor, equations)])))
        if purpose == "off-policy fit" and (solutions := solve_any([*rows], self.space)):
            return "point", dict(enumerate(solutions.point))
        if purpose == "AVI fixed point":
            # Many policies share these equations.
            self._resumed(constraints[:width], width)
        return self._resumed(constraints, width)

    def _resumed(self, constraints: Sequence[Constraint], width: int) -> Answer:
        """The simplex method, resumed from the longest beginning of the constraints that it has met."""
        done, tableau = 0, Tableau.empty(width, self.space)
        for length in range(len(constraints), 0, -1):
            kept = self._tableaus.get(id(constraints[length - 1]))
            if kept and kept[0] == constraints[:length]:
                done, tableau = length, kept[1]
                break
        tableau = tableau.extended((self._flint(f, width), signs) for f, signs in constraints[done:])
        rule, numbers = tableau.solve()
        if rule == "point" and constraints:
            self._tableaus[id(constraints[-1])] = constraints, tableau
        return rule, numbers

    def _branch(self, _: str, constraints: Sequence[Constraint], width: int) -> tuple[str, Vector]:
        rule, numbers = self._resumed(constraints, width)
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
