"""Exact linear arithmetic by z3. Formulas go to it as text, which is far quicker than its Python terms."""

from __future__ import annotations

import math
from collections.abc import Container
from fractions import Fraction

import z3
from flint import fmpz

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_properties.search.logic import CONSTANT, Atom, Formula, Point

THOROUGH, BRIEF = 60_000_000, 6_000_000
"""z3's own measure of the work of one question, so that the same one is refused on every machine."""

_RELATIONS = {">": ">", ">=": ">=", "==": "=", "!=": "distinct"}


class Solver:
    """The variables in `whole` are integers, and the others are real."""

    def __init__(
        self,
        deadline: Deadline,
        effort: int,
        whole: Container[int] = (),
        context: z3.Context | None = None,
    ) -> None:
        self._deadline, self._whole = deadline, whole
        self._z3 = z3.SimpleSolver(ctx=context or z3.Context())
        # z3 would swallow a Ctrl-C that comes as it finishes.
        self._z3.set(rlimit=effort, ctrl_c=False)
        self._names: dict[Formula, str] = {True: "true", False: "false"}
        self._variables: set[int] = set()

    def add(self, *formulas: Formula) -> None:
        text: list[str] = []
        for formula in formulas:
            text.append(f"(assert {self._name(formula, text)})")
        self._z3.from_string("".join(text))

    def allows(self, *formulas: Formula) -> bool:
        """Whether they can hold beside those that were added."""
        return self._ask(formulas, wants_point=False) is not None

    def point(self, *formulas: Formula) -> Point | None:
        """Where they hold beside those that were added, if anywhere."""
        return self._ask(formulas, wants_point=True)

    def _ask(self, formulas: tuple[Formula, ...], wants_point: bool) -> Point | None:
        if (left := self._deadline.remaining) <= 0:
            raise self._deadline.expired()
        if left < math.inf:
            self._z3.set(timeout=int(1000 * left) + 10)
        self._z3.push()
        try:
            self.add(*formulas)
            answer = self._z3.check()
            if answer == z3.unknown:
                if self._deadline.remaining <= 0:
                    raise self._deadline.expired()
                raise LimitError("the solver's work is past its limit; leave fewer rewards unknown")
            if answer == z3.unsat:
                return None
            model = self._z3.model() if wants_point else {}
            names = (name for name in model if name.name().startswith("x"))
            return {int(name.name()[1:]): Fraction(model[name].as_string()) for name in names}
        finally:
            self._z3.pop()

    def _name(self, formula: Formula, text: list[str]) -> str:
        """Appends the definitions that are still missing. They outlive `pop`."""
        if formula not in self._names:
            assert not isinstance(formula, bool)
            if isinstance(formula, Atom):
                terms = " ".join(self._term(variable, x, text) for variable, x in formula.terms)
                body = f"({_RELATIONS[formula.relation]} (+ {terms}) 0)"
            else:
                parts = " ".join(self._name(part, text) for part in formula.parts)
                body = f"({'and' if formula.every else 'or'} {parts})"
            self._names[formula] = name = f"f{len(self._names)}"
            text.append(f"(define-fun {name} () Bool {body})")
        return self._names[formula]

    def _term(self, variable: int, coefficient: int, text: list[str]) -> str:
        number = str(fmpz(coefficient)) if coefficient > 0 else f"(- {fmpz(-coefficient)})"
        if variable == CONSTANT:
            return number
        if variable not in self._variables:
            self._variables.add(variable)
            text.append(f"(declare-const x{variable} {'Int' if variable in self._whole else 'Real'})")
        return f"(* {number} x{variable})"
