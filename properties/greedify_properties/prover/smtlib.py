"""A claim's obligation in SMT-LIB: the script is unsatisfiable exactly when the claim is true.

The claim stands as it was typed, over the values that it names. Each value is defined piece by piece,
by a closed form that the checker has put into its equations. Outside all pieces the values are free,
so the solver also confirms that the pieces leave no gap. Where a limit cuts the pieces short, the
script says that only `unsat` is a verdict.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from greedify_core.claim import Claim
from greedify_core.errors import LimitError
from greedify_core.formula import RELATIONS, Condition, Formula, Number, to_text
from greedify_core.method import Method
from greedify_core.polynomial import Polynomial, Quotient
from greedify_core.problem import Problem
from greedify_core.signs import ANY, Signs
from greedify_properties.checker.attractors import conditions, leaders, representable
from greedify_properties.checker.case import Case, at
from greedify_properties.checker.claims import Missing, margins_of, statement, value_of
from greedify_properties.checker.cover import RELATION_OF
from greedify_properties.checker.reading import Value
from greedify_properties.checker.results import Obligation, claimed
from greedify_properties.prover import Prover

_OPERATORS = {"==": "=", "!=": "distinct", "add": "+", "mul": "*", "neg": "-"}
_NOUGHT = Quotient(Polynomial.of(0))


class _Truth(NamedTuple):
    """Where a condition is true, and where it is false. Where a value is missing it may be neither."""

    yes: str
    no: str


def script(problem: Problem, claim: Claim, method: Method) -> str:
    return _Writer(problem, claim.method(method)).script(claim)


class _Writer:
    def __init__(self, problem: Problem, method: Method) -> None:
        self.problem, self.method = problem, method
        self.symbols = {name: _symbol("p", name, number) for number, name in enumerate(problem.ranges)}
        self.values: dict[str, Callable[[Case], Any]] = {}
        self.inverses: dict[str, str] = {}
        self.weights: list[str] = []
        self.lines: list[str] = []

    def script(self, claim: Claim) -> str:
        parameters, gap = claimed(self.problem, claim, self.method).parameters, None
        for name in parameters:
            self.declare_parameter(name)
        truth = self.claim(claim)
        try:
            for definition in self.definitions(parameters) if self.values else ():
                self.lines.append(definition)
        except LimitError as error:
            gap = str(error)
        td = "none" if self.method.td is None else to_text(self.method.td)
        heading = [
            _comment(f"Claim: {claim}"),
            _comment(f"Under td {td}, critic {self.method.critic}, epsilon {to_text(self.method.epsilon)}."),
            "; unsat: the claim is true.",
            _comment(
                f"sat: no verdict, since {gap}." if gap else "sat: it is false at the model's parameters."
            ),
            "(set-logic QF_NRA)",
        ]
        lines = [*heading, *dict.fromkeys(self.lines), f"(assert (not {truth}))", "(check-sat)", ""]
        return "\n".join(lines)

    def declare_parameter(self, name: str) -> None:
        symbol, bounds = self.symbols[name], self.problem.ranges[name]
        self.lines.append(f"(declare-const {symbol} Real) {_comment(f'{name} in {bounds}')}")
        for end, side, closed in ((bounds.lo, ">", bounds.lo_closed), (bounds.hi, "<", bounds.hi_closed)):
            if end is not None:
                self.lines.append(f"(assert ({side}{'=' * closed} {symbol} {_rational(end)}))")

    def declare_value(
        self, symbol: str, meaning: str, find: Callable[[Case], Any], sort: str = "Real"
    ) -> str:
        if symbol not in self.values:
            self.values[symbol] = find
            self.lines.append(f"(declare-const {symbol} {sort}) {_comment(meaning)}")
            self.lines.append(f"(declare-const has_{symbol} Bool)")
        return symbol

    def claim(self, claim: Claim) -> str:
        stated = self.statement(claim)
        if claim.when is None:
            return stated.yes
        scope = self.condition(claim.when)
        outside = _all([scope.no, stated.no]) if claim.exactly else scope.no
        return _any([outside, _all([scope.yes, stated.yes])])

    def statement(self, claim: Claim) -> _Truth:
        kind, subject, method = claim.kind, claim.subject, self.method
        needs: list[str] = []
        if kind == "holds":
            for number in subject.numbers():
                self.number(number, needs)
            return _given(needs, self.condition(subject).yes)
        width = self.problem.action_weight_count if method.critic == "q" else self.problem.weight_count
        if kind in ("fixed_points", "pathology"):
            self.weights = [f"weight{number}" for number in range(width)]
            self.lines += [f"(declare-const {symbol} Real)" for symbol in self.weights]
        if kind not in ("theta", "greedy"):
            meaning = str(Claim(kind, subject))
            self.declare_value("stated", meaning, lambda case: statement(case, kind, subject, method), "Bool")
            return _given(["has_stated"], "stated")
        self.number(Formula("theta", (0,)), needs)
        if kind == "greedy":
            return _given(needs, _all(self.leads(*subject, needs=needs)))
        if len(subject) != width:
            return _given(needs, "false")
        pairs = ((Formula("theta", (weight,)), number) for weight, number in enumerate(subject))
        equal = [_apply("=", *(self.number(side, needs) for side in pair)) for pair in pairs]
        return _given(needs, _all(equal))

    def leads(self, state: str, action: str, *, needs: list[str]) -> Iterator[str]:
        names = [option.name for option in self.problem.actions[self.problem.state_index[state]]]
        for number, rival in enumerate(name for name in names if name != action):

            def lead(case: Case, number: int = number) -> Value:
                return margins_of(case, (state, action), self.method)[number][0]

            symbol = self.declare_value(
                f"lead{number}", f"the estimate of {action} less that of {rival}", lead
            )
            needs.append(f"has_{symbol}")
            yield f"({'>' if number < names.index(action) else '>='} {symbol} 0)"

    def condition(self, condition: Condition) -> _Truth:
        if condition.op in RELATIONS:
            needs: list[str] = []
            return _given(needs, _apply(condition.op, *[self.number(x, needs) for x in condition.args]))
        parts = [*map(self.condition, condition.args)]
        if condition.op == "not":
            return _Truth(parts[0].no, parts[0].yes)
        joins = (_all, _any) if condition.op == "and" else (_any, _all)
        return _Truth(joins[0](part.yes for part in parts), joins[1](part.no for part in parts))

    def number(self, number: Number, needs: list[str]) -> str:
        """Adds to `needs` the conditions under which the number exists."""
        if isinstance(number, Fraction):
            return _rational(number)
        op, args = number.op, number.args
        if op == "parameter":
            return self.symbols[args[0]]
        if op in ("theta", "v", "J"):
            symbol = _symbol(op, args[0], self.problem.state_index[args[0]]) if op == "v" else op
            symbol += str(args[0]) if op == "theta" else ""
            needs.append(f"has_{symbol}")
            return self.declare_value(symbol, str(number), lambda case: value_of(case, number, self.method))
        if op == "pow":
            return f"(let ((x {self.number(args[0], needs)})) {_product(['x'] * args[1])})"
        terms = [self.number(argument, needs) for argument in args]
        if op != "inv":
            return _apply(op, *terms)
        needs.append(f"(distinct {terms[0]} 0)")
        if terms[0] not in self.inverses:
            # A solver takes x/0 for an arbitrary number, so nothing is divided.
            symbol = self.inverses[terms[0]] = f"inverse{len(self.inverses)}"
            self.lines.append(f"(declare-const {symbol} Real)")
            self.lines.append(f"(assert (=> {needs[-1]} (= (* {symbol} {terms[0]}) 1)))")
        return self.inverses[terms[0]]

    def definitions(self, parameters: Collection[str]) -> Iterator[str]:
        def on_piece(case: Case) -> tuple[list[str], list[str]]:
            defined = [self.definition(case, symbol) for symbol in self.values]
            return defined, [self.in_some_cell(case)] if self.weights else []

        for _, case, (defined, more) in Prover(self.problem).cases(Obligation(parameters, on_piece)):
            signs = [self.sign(x, asked if yes else ANY - asked) for (x, asked), yes in case.used.items()]
            yield f"(assert (=> {_all(signs + more)}\n  {_all(defined)}))"

    def in_some_cell(self, case: Case) -> str:
        """Attractors are defined only if the greedy policy of the free weights is among those listed."""
        theta = {i: Quotient(Polynomial.variable(len(self.symbols) + i)) for i in range(len(self.weights))}
        taken, states = conditions(case, self.method.critic), sorted(set(leaders(case, self.method.critic)))

        @cache
        def takes(state: int, action: int) -> str:
            gaps = ((_NOUGHT + at(gap, theta), signs) for gap, signs in taken[state][action])
            return _all(self.sign(*gap) for gap in gaps)

        return _any(_all(takes(s, table[s]) for s in states) for table in representable(case, self.method))

    def definition(self, case: Case, symbol: str) -> str:
        try:
            value = self.values[symbol](case)
        except Missing:
            return f"(not has_{symbol})"
        if isinstance(value, bool):
            return _all([f"has_{symbol}", symbol if value else f"(not {symbol})"])
        return _all([f"has_{symbol}", self.equation(symbol, value)])

    def equation(self, symbol: str, value: Value) -> str:
        if not isinstance(value, Quotient):
            return f"(= {symbol} {_rational(Fraction(value))})"
        bottom = [self.polynomial(divisor) for divisor in value.divisors.elements()]
        return f"(= {_product([symbol, *bottom])} {self.polynomial(value.top)})"

    def sign(self, value: Quotient, signs: Signs) -> str:
        """That the divisors are not zero is among the piece's other conditions."""
        odd = [divisor for divisor, power in value.divisors.items() if power % 2]
        factors = [value.top, *(odd if (1 in signs) != (-1 in signs) else ())]
        return _apply(RELATION_OF[signs], _product([*map(self.polynomial, factors)]), "0")

    def polynomial(self, polynomial: Polynomial) -> str:
        symbols, terms = [*self.symbols.values(), *self.weights], []
        for powers, coefficient in polynomial.terms():
            variables = [symbols[variable] for variable, power in powers.items() for _ in range(power)]
            terms.append(_product([_rational(coefficient)] * (coefficient != 1) + variables))
        return _joined("+", terms, "0")


def _symbol(prefix: str, name: str, number: int) -> str:
    """A user's name enters a symbol only if it is plain, and never without a prefix."""
    return f"{prefix}_{name}" if re.fullmatch("[A-Za-z0-9_]+", name) else f"{prefix}.{number}"


def _comment(text: str) -> str:
    """On one line, in ASCII."""
    return "; " + json.dumps(text.replace("θ", "theta"))[1:-1]


def _rational(value: Fraction) -> str:
    top, _, bottom = to_text(abs(value)).partition("/")
    text = f"(/ {top} {bottom})" if bottom else top
    return f"(- {text})" if value < 0 else text


def _apply(operator: str, *terms: str) -> str:
    return f"({_OPERATORS.get(operator, operator)} {' '.join(terms)})"


def _joined(operator: str, terms: list[str], neutral: str) -> str:
    return _apply(operator, *terms) if len(terms) > 1 else terms[0] if terms else neutral


def _product(factors: list[str]) -> str:
    return _joined("*", factors, "1")


def _all(parts: Iterable[str]) -> str:
    return _joined("and", [*dict.fromkeys(parts)], "true")


def _any(parts: Iterable[str]) -> str:
    return _joined("or", [*dict.fromkeys(parts)], "false")


def _given(needs: list[str], formula: str) -> _Truth:
    return _Truth(_all([*needs, formula]), _all([*needs, f"(not {formula})"]))
