"""Check a certificate against a problem, with the core and the standard library alone, and with no search.

Every obligation is rebuilt from the problem. The certificate supplies only what is quick to check and
hard to find: solutions, factors, cuts between roots, and Farkas multipliers.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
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
    """`proved`, `refuted` or `undecided`; `omitted` for a finding that the certificate does not state."""
    detail: str = ""
    """The witness, or what is left unchecked."""
    pieces: tuple[dict[str, Any], ...] = ()
    """Each piece's `where` and `result`, as checked."""


def read_options(document: Place) -> tuple[Method, dict[str, Fraction]]:
    """The method, and the fixed parameters, under which the certificate speaks."""
    if not isinstance(document.value, dict) or document.value.get("format") != FORMAT:
        raise document.error("this is not a certificate; greedify check --certificate FILE writes one")
    if not _same(document.value.get("version"), VERSION):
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
    td = None if method.td is None else to_text(method.td)
    fixed = {name: to_text(value) for name, value in at.items()}
    return {"td": td, "critic": method.critic, "epsilon": to_text(method.epsilon), "at": fixed}


def check_certificate(problem: Problem, document: Place) -> tuple[list[Part], list[Part]]:
    """The findings and the claims, under the certificate's options.

    A step that fails raises `Rejected`, and a malformed one `InputError`.
    """
    method, fixed = read_options(document)
    *_, options, claims, stated, polynomials, products, roots = fields(document, *_KEYS)
    try:
        problem = problem.at(fixed)
    except InputError as error:
        require(False, options, str(error))
    tables = Tables(problem)
    tables.read(polynomials, products)
    checker = _Checker(Session(problem, tables), Roots(tables, roots))
    wanted, entries = findings(problem, method), claims.items("claim")
    require(len(entries) == len(problem.claims), claims, f"the problem has {len(problem.claims)}")
    found = [
        checker.proof(name.replace("_", " "), proof, wanted[name], is_claim=False)
        for name, proof in zip(wanted, fields(stated, *wanted))
    ]
    return found, [checker.claim(entry, claim, method) for entry, claim in zip(entries, problem.claims)]


class _Checker:
    def __init__(self, session: Session, roots: Roots) -> None:
        self.session, self.tables, self.roots = session, session.tables, roots

    def claim(self, place: Place, claim: Claim, method: Method) -> Part:
        text, verdict, proof = fields(place, "claim", "verdict", "proof")
        require(typed(text, str) == str(claim), text, f"the problem's claim is: {claim}")
        obligation = claimed(self.session.problem, claim, method)
        if verdict.value == "refuted":
            return Part(str(claim), "refuted", self.witness(proof, obligation))
        part = self.proof(str(claim), proof, obligation, is_claim=True)
        expected = "undecided" if part.verdict == "omitted" else "proved"
        require(verdict.value == expected, verdict, f"this proof goes with the verdict {expected}")
        return replace(part, verdict="proved" if part.verdict == "proved" else "undecided")

    def proof(self, subject: str, place: Place, obligation: Obligation, *, is_claim: bool) -> Part:
        if "skipped" in (keys := place.entries("key")):
            return Part(subject, "omitted", typed(fields(place, "skipped")[0], str))
        on_line = len(obligation.parameters) == 1
        require(("cover" in keys) != on_line, place, "this proof is over another number of parameters")
        if on_line:
            pieces, gaps = fields(place, "pieces")[0].items("piece"), {}
            cases = self.intervals(pieces, *obligation.parameters, place=place)
        else:
            steps, listed = fields(place, "cover", "pieces")
            cover, pieces = Cover(self.tables, steps), listed.items("piece")
            require(pieces and cover.pieces.keys() == set(range(len(pieces))), place, "the pieces differ")
            require(not (is_claim and cover.gaps["omit"]), place, "a claim's cover may omit nothing")
            cases, gaps = self.patches(pieces, cover), cover.gaps
        for count, (case, stated) in enumerate(cases):
            progress.report(f"pieces of {subject}", count, len(pieces))
            result = obligation.result(case)
            case.finish()
            require(result is True or not is_claim, stated, "the claim is false on this piece")
            require(_same(stated.value, result), stated, "this is not what the steps give")
        checked = tuple({key: piece.value[key] for key in ("where", "result")} for piece in pieces)
        if count := gaps.get("z3", 0):
            return Part(subject, "undecided", f"only z3 settled {count} step{'s' * (count > 1)}", checked)
        return Part(subject, "proved", "only where stated" if gaps.get("omit") else "", checked)

    def intervals(self, pieces: list[Place], name: str, *, place: Place) -> Iterator[tuple[Case, Place]]:
        number = self.tables.numbers[name]
        read = [fields(piece, "where", "result", "steps") for piece in pieces]
        intervals = [Interval(where, self.roots, number) for where, _, _ in read]
        require_cover(intervals, self.tables.box[number], place)
        for interval, (_, result, steps) in zip(intervals, read):
            yield Case(self.session, cache(interval.signs), steps), result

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
        spare = len(self.tables.names) - 1
        interval = Interval(number, self.roots, spare)
        case = Case(self.session, interval.signs, steps)
        case.values = self.values(point)
        variables = {
            x for value in case.values.values() if isinstance(value, Quotient) for x in value.top.degrees
        }
        require(interval.is_point and variables <= {spare}, place, "a witness is a single point")
        require(case.values.keys() >= set(obligation.parameters), point, "a parameter has no value")
        require(is_allowed(case), point, "the witness is outside the parameters' ranges")
        require(obligation.result(case) is False, point, "the claim is true at its witness")
        case.finish()
        shown = [f"{name} = {self.tables.text(value)}" for name, value in case.values.items()]
        if variables and (root := interval.lo):
            lo, hi = map(self.tables.text, (root.lo, root.hi))
            exact = f"{self.tables.names[spare]} = {lo}"
            shown.append(
                f"where {self.tables.text(root.polynomial)} = 0 between {lo} and {hi}"
                if root.polynomial
                else exact
            )
        return "at " + ", ".join(shown) if shown else "it depends on no parameter"

    def values(self, place: Place) -> dict[str, Value]:
        entries = place.entries("parameter")
        require(entries.keys() <= self.session.problem.ranges.keys(), place, "there is no such parameter")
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


def _same(stated: Any, derived: Any) -> bool:
    """Unlike ==, this tells true from 1."""
    return json.dumps(stated, sort_keys=True) == json.dumps(derived, sort_keys=True)
