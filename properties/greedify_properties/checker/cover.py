"""The ranges of several parameters, cut into pieces by the signs of polynomials.

A cover is a list of steps. Each step but the last adds to what is known; the last names a piece, or
leaves a contradiction, which shows that no parameter value gets there. The rules `z3` and `omit` end a
branch with no proof, and are counted.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias

from greedify_core.bernstein import signs_on
from greedify_core.errors import quoted
from greedify_core.place import Place
from greedify_core.polynomial import Polynomial
from greedify_core.ranges import Range
from greedify_core.signs import ANY, BY_RELATION, Signs, signs_of_power, signs_of_product, signs_of_sum
from greedify_properties.checker.reading import (
    MAX_INDEX,
    Tables,
    exponent,
    fields,
    index,
    rational,
    require,
    rule_of,
    typed,
)

Facts: TypeAlias = dict[Polynomial, Signs]
Conditions: TypeAlias = list[tuple[Polynomial, Signs]]
RELATION_OF = {signs: relation for relation, signs in BY_RELATION.items()}


def known(facts: Facts, polynomial: Polynomial) -> Signs:
    signs = facts.get(polynomial, ANY)
    return signs if polynomial.degrees else signs & signs_on(polynomial, {})


def condition_text(tables: Tables, polynomial: Polynomial, signs: Signs) -> str:
    return f"{tables.text(polynomial)} {RELATION_OF[signs]} 0"


class Cover:
    def __init__(self, tables: Tables, place: Place) -> None:
        self.tables = tables
        self.pieces: dict[int, tuple[Facts, Conditions]] = {}
        """By number: what is known on each piece, and the conditions that define it."""
        self.gaps = {"z3": 0, "omit": 0}
        self._follow(place, tables.box, {}, [])

    def _follow(self, place: Place, box: list[Range], facts: Facts, conditions: Conditions) -> None:
        steps = place.items("step")
        for step in steps:
            rule = rule_of(step)
            if rule == "derive":
                polynomial, signs = self._term(fields(step, "rule", "term")[1], box, facts)
                facts[polynomial] = known(facts, polynomial) & signs
            elif rule == "case":
                _, subject, relation, proof = fields(step, "rule", "polynomial", "relation", "proof")
                polynomial, signs = (
                    self.tables.polynomial(subject),
                    BY_RELATION[relation.choice(BY_RELATION, "relation")],
                )
                before, count = known(facts, polynomial), len(self.pieces) + self.gaps["omit"]
                inside = [*conditions, (polynomial, signs)]
                self._follow(proof, box, facts | {polynomial: before & signs}, inside)
                facts[polynomial] = before - signs
                if len(self.pieces) + self.gaps["omit"] > count:
                    conditions = [*conditions, (polynomial, ANY - signs)]
            elif rule == "split":
                _, name, at, closed, proof = fields(step, "rule", "parameter", "at", "closed", "proof")
                require(typed(name, str) in self.tables.numbers, name, "there is no such parameter")
                number, below, box = self.tables.numbers[name.value], [*box], [*box]
                below[number] = replace(below[number], hi=rational(at), hi_closed=typed(closed, bool))
                box[number] = replace(box[number], lo=rational(at), lo_closed=not closed.value)
                self._follow(proof, below, dict(facts), conditions)
            elif rule == "piece":
                number = index(fields(step, "rule", "number")[1], MAX_INDEX)
                is_whole = step is steps[-1] and box is self.tables.box
                require(is_whole and number not in self.pieces, step, "a piece cannot stand here")
                self.pieces[number] = facts, conditions
                return
            else:
                is_known = rule in self.gaps and step is steps[-1]
                require(is_known, step, f"the rule {quoted(rule)} is not known here")
                fields(step, "rule")
                self.gaps[rule] += 1
                return
        require(not all(facts.values()), place, "the steps end without a contradiction")

    def _term(self, place: Place, box: list[Range], facts: Facts) -> tuple[Polynomial, Signs]:
        """A polynomial, and the signs that follow from the way in which the term builds it."""
        if not isinstance(place.value, list) or len(place.value) < 2:
            is_number = isinstance(place.value, str)
            polynomial = Polynomial.of(rational(place)) if is_number else self.tables.polynomial(place)
            return polynomial, known(facts, polynomial)
        operation, *arguments = place.items("entry")
        if (operation.value, len(arguments)) == ("box", 1):
            polynomial = self.tables.polynomial(arguments[0])
            return polynomial, signs_on(polynomial, box)
        require(
            operation.value in ("+", "*", "^") and len(arguments) == 2, place, "the operation is not known"
        )
        left, signs = self._term(arguments[0], box, facts)
        if operation.value == "^":
            power = exponent(arguments[1], left)
            return left**power, signs_of_power(signs, power)
        right, others = self._term(arguments[1], box, facts)
        if operation.value == "+":
            return left + right, signs_of_sum(signs, others)
        return left * right, signs_of_product(signs, others)
