"""Conditions on the parameters as text, and as SymPy objects when those are asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from greedify_symbolic.algebraic import sign
from greedify_symbolic.printing import Exact, Product, tidied
from greedify_symbolic.scalars import ZERO, Poly, content, terms

_FLIPPED = {"<": ">", "<=": ">=", "==": "==", "!=": "!=", ">=": "<=", ">": "<"}


@dataclass(frozen=True, repr=False)
class Relation:
    left: Exact
    relation: str
    right: Exact

    @staticmethod
    def with_zero(polynomial: Poly, relation: str, names: tuple[str, ...]) -> Relation:
        """`polynomial relation 0`, factored, and solved if it is linear in a single parameter."""
        found = terms(polynomial)
        lead = found[0][1]
        relation = relation if lead > 0 else _FLIPPED[relation]
        if sum(found[0][0]) == 1 and not any(any(exponents) for exponents, _ in found[1:]):
            constant = found[1][1] if found[1:] else ZERO
            return Relation(Exact((polynomial - constant) / lead, names), relation, Exact(-constant / lead))
        primitive = polynomial / (content(polynomial) * sign(lead))
        return Relation(Exact(primitive, names, factored=True), relation, Exact(ZERO))

    @staticmethod
    def of_product(
        constant: fmpq, powers: Iterable[tuple[Poly, int]], relation: str, names: tuple[str, ...]
    ) -> Relation:
        """As `with_zero`, for a polynomial that is given as a product and stays one."""
        constant, tidy = tidied(constant, powers)
        return Relation(
            Exact(Product(tidy), names), relation if constant > 0 else _FLIPPED[relation], Exact(ZERO)
        )

    def __str__(self) -> str:
        return f"{self.left} {self.relation.replace('==', '=')} {self.right}"

    @property
    def source(self) -> str:
        left, right = self.left.source, self.right.source
        if self.relation in ("==", "!="):
            return f"{'Eq' if self.relation == '==' else 'Ne'}({left}, {right})"
        return f"{left} {self.relation} {right}"


@dataclass(frozen=True, repr=False)
class Where:
    """A condition on the parameters: all the relations of some clause hold."""

    clauses: tuple[tuple[Relation, ...], ...]
    negated: bool = False

    @staticmethod
    def all_of(relations: Iterable[Relation]) -> Where:
        return Where((tuple(relations),))

    @staticmethod
    def any_of(conditions: Iterable[Where]) -> Where:
        return Where(tuple(clause for condition in conditions for clause in condition.clauses))

    @staticmethod
    def none_of(conditions: Iterable[Where]) -> Where:
        clauses = Where.any_of(conditions).clauses
        return Where(clauses, negated=True) if clauses else Where.all_of([])

    @property
    def always(self) -> bool:
        return () in self.clauses and not self.negated

    def __str__(self) -> str:
        if self.always or not self.clauses:
            return "always" if self.always else "never"
        return "except where " * self.negated + ", or ".join(map(_clause, self.clauses))

    __repr__ = __str__

    @property
    def source(self) -> str:
        """Text that SymPy reads."""
        clauses = [_connected(" & ", [r.source for r in clause], "true") for clause in self.clauses]
        text = "true" if self.always else _connected(" | ", clauses, "false")
        return f"Not({text})" if self.negated else text

    def to_sympy(self) -> Any:
        from greedify_symbolic.to_sympy import condition

        return condition(self)


def _clause(relations: tuple[Relation, ...]) -> str:
    if len(relations) == 2:
        low, high = relations
        if low.left is high.left and low.relation[0] + high.relation[0] == "><":
            return f"{low.right} {_FLIPPED[low.relation]} {high}"
    return " and ".join(map(str, relations))


def _connected(connective: str, texts: list[str], empty: str) -> str:
    return texts[0] if len(texts) == 1 else connective.join(f"({text})" for text in texts) or empty
