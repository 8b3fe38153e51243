"""Check a certificate against a problem, with the core and the standard library alone, and with no search.

Every obligation is rebuilt from the problem. The certificate supplies only what is quick to check and
hard to find: solutions, factors, cuts between roots, and Farkas multipliers.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from greedify_core import progress
from greedify_core.claim import Claim
from greedify_core.errors import InputError
from greedify_core.formula import to_text
from greedify_core.method import Method
from greedify_core.place import Place
from greedify_core.polynomial import Polynomial, Quotient
from greedify_core.problem import Problem
from greedify_core.signs import NOT_NEGATIVE, POSITIVE, ZERO
from greedify_properties.checker.case import Case, Session
from greedify_properties.checker.cover import Cover, condition_text, known
from greedify_properties.checker.line import Interval, Roots, require_cover
from greedify_properties.checker.reading import Tables, Value, fields, rational, require, typed
from greedify_properties.checker.results import Obligation, claimed, findings

FORMAT, VERSION = "greedify certificate", 1
_KEYS = ("format", "version", "options", "claims", "findings", "polynomials", "products", "roots")


@dataclass(frozen=True)
class Part:
    """A finding or a claim."""

    subject: str
    verdict: str
    """`proved`, `refuted` or `undecided`."""
    pieces: int = 0
    detail: str = ""
    """The witness, or what is left unchecked."""


def read_options(document: Place) -> tuple[Method, dict[str, Fraction]]:
    """The method, and the fixed parameters, under which the certificate speaks."""
    if not isinstance(document.value, dict) or document.value.get("format") != FORMAT:
        raise document.error("this is not a certificate; greedify check --certificate FILE writes one")
    if json.dumps(document.value.get("version")) != str(VERSION):
        raise document.error(f"this greedify reads certificates of version {VERSION} only")
    options = fields(document, *_KEYS)[2]
    td, critic, epsilon, at = fields(options, "td", "critic", "epsilon", "at")
    given = {
        "td": None if td.value is None else rational(td),
        "critic": typed(critic, str),
        "epsilon": rational(epsilon),
    }
    fixed = {name: rational(value) for name, value in at.entries("parameter").items()}
    return options.read(lambda _: Method().changed(**given)), fixed


def options_of(method: Method, at: Mapping[str, Fraction]) -> dict[str, Any]:
    td, fixed = (
        None if method.td is None else to_text(method.td),
        {name: to_text(x) for name, x in at.items()},
    )
    return {"td": td, "critic": method.critic, "epsilon": to_text(method.epsilon), "at": fixed}


def check_certificate(problem: Problem, document: Place) -> tuple[list[Part], list[Part]]:
    """The findings and the claims. A step that fails raises `Rejected`, and a malformed one `InputError`."""
    method, fixed = read_options(document)
    *_, options, claims, stated, polynomials, products, roots = fields(document, *_KEYS)
    try:
        problem = problem.at(fixed)
    except InputError as error:
        require(False, options, str(error))
    tables = Tables(problem)
    tables.read(polynomials, products)
    checker = _Checker(Session(problem, tables), Roots(tables, roots))
    wanted, proofs, entries = findings(problem, method), stated.entries("finding"), claims.items("claim")
    require(proofs.keys() == wanted.keys(), stated, f"this problem calls for: {', '.join(wanted)}")
    require(len(entries) == len(problem.claims), claims, f"the problem has {len(problem.claims)}")
    parts = [checker.proof(name.replace("_", " "), proofs[name], wanted[name]) for name in wanted]
    if "attractors" not in wanted and not entries:
        parts.append(
            Part("attractors", "undecided", 0, "skipped: they depend on several parameters; use --at")
        )
    return parts, [checker.claim(entry, claim, method) for entry, claim in zip(entries, problem.claims)]


class _Checker:
    def __init__(self, session: Session, roots: Roots) -> None:
        self.session, self.tables, self.roots = session, session.tables, roots

    def claim(self, place: Place, claim: Claim, method: Method) -> Part:
        text, verdict, proof = fields(place, "claim", "verdict", "proof")
        require(typed(text, str) == str(claim), text, f"the problem's claim is: {claim}")
        obligation = claimed(self.session.problem, claim, method)
        if _is_skipped(proof):
            require(verdict.value == "undecided", verdict, "a claim without a proof is undecided")
        elif verdict.value == "refuted":
            return Part(str(claim), "refuted", 1, self.witness(proof, obligation))
        else:
            require(verdict.value == "proved", verdict, "a claim with a proof is proved or refuted")
        return self.proof(str(claim), proof, obligation, is_claim=True)

    def proof(self, subject: str, place: Place, obligation: Obligation, is_claim: bool = False) -> Part:
        if _is_skipped(place):
            return Part(subject, "undecided", 0, f"skipped: {typed(fields(place, 'skipped')[0], str)}")
        solver_steps = 0
        if len(obligation.parameters) == 1:
            pieces = fields(place, "pieces")[0].items("piece")
            cases = self.intervals(pieces, *obligation.parameters, place=place)
        else:
            steps, listed = fields(place, "cover", "pieces")
            cover, pieces = Cover(self.tables, steps), listed.items("piece")
            require(cover.pieces.keys() == set(range(len(pieces))), place, "the cover names other pieces")
            cases, solver_steps = self.patches(pieces, cover), cover.solver_steps
        for count, (case, stated) in enumerate(cases):
            progress.report(f"pieces of {subject}", count, len(pieces))
            result = obligation.result(case)
            case.finish()
            require(result is True or not is_claim, stated, "the claim is false on this piece")
            require(_same(stated.value, result), stated, "this is not what the steps give")
        if solver_steps:
            steps_text = f"{solver_steps} step{'s' * (solver_steps > 1)}"
            return Part(subject, "undecided", len(pieces), f"{steps_text} that only z3 settled")
        return Part(subject, "proved", len(pieces))

    def intervals(self, pieces: list[Place], name: str, *, place: Place) -> Iterator[tuple[Case, Place]]:
        number, read = (
            self.tables.numbers[name],
            [fields(piece, "where", "result", "steps") for piece in pieces],
        )
        intervals = [Interval(where, self.roots, number) for where, _, _ in read]
        require_cover(intervals, self.tables.box[number], place)
        for interval, (_, result, steps) in zip(intervals, read):
            yield Case(self.session, interval.signs, steps), result

    def patches(self, pieces: list[Place], cover: Cover) -> Iterator[tuple[Case, Place]]:
        for number, piece in enumerate(pieces):
            where, equal, result, steps = fields(piece, "where", "values", "result", "steps")
            facts, conditions = cover.pieces[number]
            defining = [condition_text(self.tables, *condition) for condition in conditions]
            require(_same(where.value, defining), where, "this is not the piece that the cover gives")
            case, values = Case(self.session, partial(known, facts), steps), self.values(equal)
            for name, value in values.items():
                require(case.holds(case.parameter(name) - value, ZERO), equal, f"{name} is not that")
            case.values = values
            yield case, result

    def witness(self, place: Place, obligation: Obligation) -> str:
        """The claim is false at one allowed point, whose coordinates are polynomials in one real number."""
        point, number, steps = fields(place, "witness", "where", "steps")
        interval = Interval(number, self.roots, len(self.tables.names) - 1)
        require(interval.is_point, number, "a witness is a single point")
        case = Case(self.session, interval.signs, steps)
        case.values = self.values(point)
        require(case.values.keys() >= set(obligation.parameters), point, "a parameter has no value")
        require(is_allowed(case), point, "the witness is outside the parameters' ranges")
        require(obligation.result(case) is False, point, "the claim is true at its witness")
        case.finish()
        shown = [f"{name} = {self.tables.text(value)}" for name, value in case.values.items()]
        if (root := interval.lo) and root.polynomial:
            ends = " and ".join(map(self.tables.text, (root.lo, root.hi)))
            shown.append(f"where {self.tables.text(root.polynomial)} = 0 between {ends}")
        return "at " + ", ".join(shown) if shown else "the problem has no parameters"

    def values(self, place: Place) -> dict[str, Value]:
        entries = place.entries("parameter")
        require(
            entries.keys() <= self.session.problem.ranges.keys(), place, "the problem has other parameters"
        )
        return {name: as_value(self.tables.parse(entry)) for name, entry in entries.items()}


def as_value(polynomial: Polynomial) -> Value:
    return Quotient(polynomial) if polynomial.degrees else polynomial.constant


def is_allowed(case: Case) -> bool:
    return all(
        end is None or case.holds((value - end) * side, NOT_NEGATIVE if closed else POSITIVE)
        for name, value in case.values.items()
        for bounds in [case.problem.ranges[name]]
        for end, side, closed in ((bounds.lo, 1, bounds.lo_closed), (bounds.hi, -1, bounds.hi_closed))
    )


def _is_skipped(place: Place) -> bool:
    return "skipped" in place.entries("key")


def _same(stated: Any, derived: Any) -> bool:
    """Unlike ==, this tells true from 1."""
    return json.dumps(stated, sort_keys=True) == json.dumps(derived, sort_keys=True)
