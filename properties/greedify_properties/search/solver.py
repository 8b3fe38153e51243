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

THOROUGH, BRIEF, GLANCE = 60_000_000, 8_000_000, 100_000
"""z3's own measure of a solver's work, so that the same question is refused on every machine."""
FEWER_UNKNOWNS = "write parameters for a few rewards and numbers for the rest"

_RELATIONS = {">": ">", ">=": ">=", "==": "=", "!=": "distinct"}


class Solver:
    """The variables in `whole` are integers, and the others are real.

    `effort` bounds all its questions together. In a `context` that others share, it is asked only one.
    """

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
        # The older simplex counts its work in step with the time that long numbers take.
        self._z3.set("arith.solver", 2)
        self._effort, self._is_fresh = effort, True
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
        if not self._is_fresh:
            self._z3.set(rlimit=max(1, self._effort - self._z3.statistics().get_key_value("rlimit count")))
        self._is_fresh = False
        self._z3.push()
        try:
            self.add(*formulas)
            answer = self._z3.check()
            if answer == z3.unknown:
                if self._deadline.remaining <= 0:
                    raise self._deadline.expired()
                raise LimitError(f"the solver's work is past its limit; {FEWER_UNKNOWNS}")
            if answer == z3.unsat:
                return None
            return self._values() if wants_point else {}
        finally:
            self._z3.pop()

    def _values(self) -> Point:
        model = self._z3.model()
        sorts = {True: z3.IntSort(self._z3.ctx), False: z3.RealSort(self._z3.ctx)}
        terms = {v: z3.Const(f"x{v}", sorts[v in self._whole]) for v in self._variables}
        return {v: Fraction(model.eval(x, model_completion=True).as_string()) for v, x in terms.items()}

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
