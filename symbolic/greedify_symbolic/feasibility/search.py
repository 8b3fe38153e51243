"""Look for a point of a node, and for a proof that it has none, in one search."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from greedify_symbolic.feasibility import elimination
from greedify_symbolic.feasibility.boxes import Atom
from greedify_symbolic.feasibility.node import Contradiction, Node
from greedify_symbolic.feasibility.points import Point, along, centre, samples
from greedify_symbolic.feasibility.steps import Proof

Outcome: TypeAlias = Point | Proof | None
"""None means that the search could not tell."""

_DEEPEST = 150


@dataclass
class Search:
    bisections: int
    """How many times each variable's side may be halved."""
    effort: float
    """What is left to spend, in rough microseconds. It is counted, not timed, so that answers repeat."""
    eliminates: bool
    proves: bool
    """Whether an empty node must come with its proof, even where root isolation has shown it empty."""

    def run(self, node: Node) -> Outcome:
        self.effort -= 300 + sum(60 + fact.size * len(fact.variables) for fact in node.facts)
        if self.effort < 0:
            return None
        try:
            node.prune()
            if not node.facts:
                return centre(node.box)
            if node.depth == 0 and (point := samples(node.box, node.facts)):
                return point
            outcome = self._advance(node)
        except Contradiction:
            return node.steps
        return node.steps + outcome if isinstance(outcome, list) else outcome

    def _advance(self, node: Node) -> Outcome:
        if compound := node.factor():
            return self._first(node.cases(*node.open_factor(compound)))  # type: ignore[misc]
        variables = node.variables
        if not variables:
            return centre(node.box)
        if cut := node.exact_cut():
            return self._first(node.split(*cut))
        if choice := elimination.easy_equation(node):
            return self._eliminate(node, *choice)
        variable = variables[node.depth % len(variables)]
        linear = all(fact.polynomial.total_degree() == 1 for fact in node.facts)
        if (self.eliminates or linear) and len(variables) > 1:
            if removal := elimination.removable(node):
                return self._eliminate(node, *removal)
            if elimination.complete_square(node):
                return self.run(node.child())
        if point := along(centre(node.box), variable, node.box, node.facts):
            return point
        if len(variables) == 1 and not self.proves:
            return []
        if node.depth >= (
            _DEEPEST if len(variables) == 1 else min(self.bisections * len(variables), _DEEPEST)
        ):
            return None
        return self._first(node.split(variable, node.box[variable].middle, True, deeper=1))

    def _eliminate(self, node: Node, variable: int, equation: Atom | None) -> Outcome:
        if cases := elimination.prepare(node, variable, equation):
            return self._first(node.cases(*cases))
        held = elimination.eliminate(node, variable, equation)
        outcome = self.run(node.child())
        if held and isinstance(outcome, Point):
            return along(outcome, variable, node.box, held)
        return outcome

    def _first(self, children: Iterable[tuple[Any, Node]]) -> Outcome:
        """The first point of any child, or else their proofs joined."""
        steps: Proof | None = []
        for step, child in children:
            outcome = self.run(child)
            if isinstance(outcome, Point):
                return outcome
            if outcome is None or steps is None:
                steps = None
            else:
                steps += [replace(step, proof=outcome)] if step else outcome
        return steps
