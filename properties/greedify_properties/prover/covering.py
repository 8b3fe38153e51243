"""The steps that show that some pieces cover the ranges of several parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import fmpq

from greedify_core.errors import LimitError
from greedify_core.polynomial import Polynomial
from greedify_core.signs import ANY, Signs, sign_of, signs_of_product
from greedify_properties.checker.cover import RELATION_OF, Conditions, Facts, condition_text
from greedify_properties.prover.writing import Translator
from greedify_symbolic.feasibility import decide, steps


class Leaf(NamedTuple):
    number: int
    path: Conditions
    """The answers that led to the piece. Paths share a beginning, and part on opposite answers."""
    needed: Facts
    where: list[str]
    """To be filled with the conditions that define the piece."""


def normalised(polynomial: Polynomial, signs: Signs) -> tuple[Polynomial, Signs]:
    scale, primitive = polynomial.primitive
    return primitive, signs_of_product(signs, frozenset({sign_of(scale)}))


class Covering:
    def __init__(self, translator: Translator, is_whole: bool) -> None:
        """Unless `is_whole`, whatever no leaf holds is omitted."""
        self.translator, self.tables, self.is_whole = translator, translator.tables, is_whole

    def steps(self, leaves: Sequence[Leaf], depth: int, defining: Conditions, facts: Facts) -> list[Any]:
        written, facts = [], dict(facts)
        while depth < len(leaves[0].path):
            polynomial, signs = leaves[0].path[depth]
            others = [leaf for leaf in leaves if leaf.path[depth][1] != signs]
            leaves, depth = [leaf for leaf in leaves if leaf.path[depth][1] == signs], depth + 1
            known = facts.get(polynomial, ANY)
            if others or not self.is_whole:
                inside = [*defining, (polynomial, ANY - signs)]
                beyond = facts | {polynomial: known - signs}
                proof = self.steps(others, depth, inside, beyond) if others else [{"rule": "omit"}]
                written.append(self._case(polynomial, ANY - signs, proof))
                defining = [*defining, (polynomial, signs)]
            else:
                written += self._excluded(polynomial, known - signs, defining)
            facts[polynomial] = known & signs
        (leaf,) = leaves
        for polynomial, signs in leaf.needed.items():
            written += self._excluded(polynomial, facts.get(polynomial, ANY) - signs, defining)
        leaf.where.extend(condition_text(self.tables, *condition) for condition in defining)
        return [*written, {"rule": "piece", "number": leaf.number}]

    def _excluded(self, polynomial: Polynomial, signs: Signs, defining: Conditions) -> list[Any]:
        if not signs:
            return []
        constraints = [
            (self.translator.to_flint(p), allowed) for p, allowed in [*defining, (polynomial, signs)]
        ]
        proof = decide(constraints, [self.tables.box[variable] for variable in self.translator.variables])
        if not isinstance(proof, list):
            raise LimitError("a piece that was thought empty has a point; please report this as a fault")
        return [self._case(polynomial, signs, [*map(self._step, proof)])]

    def _case(self, polynomial: Polynomial, signs: Signs, proof: list[Any]) -> dict[str, Any]:
        position = self.tables.position(polynomial)
        return {"rule": "case", "polynomial": position, "relation": RELATION_OF[signs], "proof": proof}

    def _step(self, step: Any) -> dict[str, Any]:
        if isinstance(step, steps.Solver):
            return {"rule": "z3"}
        if isinstance(step, steps.Derive):
            return {"rule": "derive", "term": self._term(step.term)}
        proof = [*map(self._step, step.proof)]
        if isinstance(step, steps.Case):
            return self._case(self.translator.from_flint(step.polynomial), step.signs, proof)
        name = self.tables.names[self.translator.variables[step.variable]]
        return {"rule": "split", "parameter": name, "at": str(step.at), "closed": step.closed, "proof": proof}

    def _term(self, term: Any) -> Any:
        if isinstance(term, tuple):
            return [term[0], *(part if isinstance(part, int) else self._term(part) for part in term[1:])]
        return str(term) if isinstance(term, fmpq) else self.tables.position(self.translator.from_flint(term))
