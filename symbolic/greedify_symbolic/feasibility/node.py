"""One node of the search: a box, the sign conditions still open on it, and the steps that led there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from greedify_core.signs import ANY, ZERO, Signs, sign_of
from greedify_symbolic.feasibility.boxes import Atom, Box, atom, halves
from greedify_symbolic.feasibility.steps import Case, Derive, Known, Proof, Split

Facts: TypeAlias = dict[Atom, Signs]


class Contradiction(Exception):
    """The node's steps show that it is empty."""


@dataclass
class Node:
    box: Box
    facts: Facts
    depth: int = 0
    """How many times the box has been bisected."""
    completed: frozenset[tuple[Atom, int]] = frozenset()
    """The quadratics whose square has been completed, each with its variable."""
    steps: Proof = field(default_factory=list)

    @property
    def variables(self) -> list[int]:
        return sorted({variable for fact in self.facts for variable in fact.variables})

    def child(self, **changes: Any) -> Node:
        changes.setdefault("facts", dict(self.facts))
        return replace(self, steps=[], **changes)

    def restrict(self, subject: Atom, signs: Signs) -> None:
        self.facts[subject] = self.facts.get(subject, ANY) & signs
        if not self.facts[subject]:
            raise Contradiction

    def derive(self, known: Known) -> None:
        self.steps.append(Derive(known.term))
        self.restrict(atom(known.value), known.signs)

    def fact(self, subject: Atom) -> Known:
        return Known.of(subject.polynomial, self.facts[subject])

    def known(self, subject: Atom) -> Known:
        """All that the facts and the box say of one polynomial."""
        if subject in self.facts:
            return self.fact(subject)
        return Known(subject.polynomial, subject.signs(self.box), ("box", subject.polynomial))

    def known_by_factors(self, subject: Atom) -> Known:
        content, factors = subject.factors
        total = Known.of(subject.polynomial * 0 + content, frozenset({sign_of(content)}))
        for factor, power in factors:
            total = total * self.known(factor) ** power
        return total

    def open_factor(self, subject: Atom) -> tuple[Atom, list[Signs]] | None:
        """A factor whose sign matters and is not known, with the cases to tell apart."""
        for factor, power in subject.factors[1]:
            known = self.known(factor)
            if len((known**power).signs) > 1:
                groups = [{1}, {-1}, {0}] if power % 2 else [{-1, 1}, {0}]
                return factor, [known.signs & group for group in groups if known.signs & group]
        return None

    def prune(self) -> None:
        """Drop the facts that hold on the whole box, and narrow the others."""
        for subject in list(self.facts):
            self._fix_points(subject)
        for subject, allowed in list(self.facts.items()):
            possible = subject.signs(self.box)
            if possible <= allowed:
                del self.facts[subject]
            elif not allowed <= possible:
                self.derive(Known(subject.polynomial, possible, ("box", subject.polynomial)))

    def _fix_points(self, subject: Atom) -> None:
        fixed = {index: self.box[index].lo for index in subject.variables if self.box[index].is_point}
        if fixed:
            change = subject.polynomial.subs(fixed) - subject.polynomial
            self.derive(self.fact(subject) + Known(change, ZERO, ("box", change)))
            del self.facts[subject]

    def factor(self) -> Atom | None:
        """Restate the facts on irreducible factors; return one that needs cases first, if there is one."""
        for subject in list(self.facts):
            content, factors = subject.factors
            if [power for _, power in factors] == [1] and factors[0][0] != subject:
                self.derive(self.fact(subject) * (1 / content))
                del self.facts[subject]
        self.prune()
        compound = None
        for subject, allowed in list(self.facts.items()):
            if sum(power for _, power in subject.factors[1]) == 1:
                continue
            known = self.known_by_factors(subject)
            if known.signs <= allowed:
                del self.facts[subject]
            elif known.signs & allowed:
                compound = subject
            else:
                self.derive(known)
        return compound

    def cases(self, subject: Atom, groups: Iterable[Signs]) -> Iterator[tuple[Case, Node]]:
        """Children that between them cover the signs that the polynomial can have."""
        self.derive(self.known(subject))
        for signs in groups:
            yield Case(subject.polynomial, signs, []), self.child(facts=self.facts | {subject: signs})

    def split(
        self, variable: int, at: fmpq, closed: bool, deeper: int = 0
    ) -> list[tuple[Split | None, Node]]:
        below, above = (
            self.child(box=box, depth=self.depth + deeper) for box in halves(self.box, variable, at, closed)
        )
        return [(Split(variable, at, closed, []), below), (None, above)]

    def exact_cut(self) -> tuple[int, fmpq, bool] | None:
        """A cut along which some polynomial vanishes, which bisection would only approach."""
        for subject, allowed in self.facts.items():
            if sum(subject.degrees) == 1:
                (variable,) = subject.variables
                side = self.box[variable]
                root = (
                    -subject.polynomial(*[fmpq(0)] * len(self.box)) / subject.polynomial.leading_coefficient()
                )
                closed = (0 in allowed) == (-1 in allowed)
                return variable, root, root == side.lo or (closed and root != side.hi)
            if subject.signs(self.box) != ANY:
                return max(self._faces(subject), key=lambda face: face[0])[1]
        return None

    def _faces(self, subject: Atom) -> Iterator[tuple[tuple[bool, bool], tuple[int, fmpq, bool]]]:
        for variable in subject.variables:
            for end in self.box[variable].closed_ends:
                is_low = end == self.box[variable].lo
                face, rest = halves(self.box, variable, end, is_low)[:: 1 if is_low else -1]
                yield (0 in subject.signs(face), 0 not in subject.signs(rest)), (variable, end, is_low)

    def generator(self, variable: int) -> fmpq_mpoly:
        return next(iter(self.facts)).polynomial.context().gen(variable)
