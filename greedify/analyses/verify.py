"""Check a certificate, without the mathematics that found it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from os import PathLike, fspath
from typing import Any

from greedify.analyses.result import DONE, REFUTED, UNDECIDED, ProblemSource, Result
from greedify.report.blocks import Block
from greedify_core.claim import Claim
from greedify_core.conversion import to_fraction
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError
from greedify_core.files import read_file
from greedify_core.loading import load
from greedify_core.method import Method
from greedify_core.place import Place
from greedify_core.problem import Problem
from greedify_properties.checker import Part, check_certificate, options_of, read_options
from greedify_properties.checker.reading import MAX_BYTES, Rejected, parse
from greedify_properties.checker.results import claimed

_MEANINGS = {
    "proved": "every step was checked, and no claim is refuted",
    "refuted": "the certificate shows that a claim is false",
    "undecided": "no step failed, but something is left unchecked",
}


@dataclass(frozen=True, repr=False)
class Verification(Result):
    name: str
    options: Mapping[str, Any]
    """The certificate's `td`, `critic`, `epsilon` and `at`."""
    findings: tuple[Part, ...] = ()
    """The closed forms, the greedy regions and the attractors."""
    claims: tuple[Part, ...] = ()
    rejection: str | None = None

    @property
    def verdict(self) -> str:
        """`rejected`, `refuted`, `undecided` or `proved`: the first that applies."""
        if self.rejection:
            return "rejected"
        found = {part.verdict for part in self.findings + self.claims}
        # As for `check`, the attractors are the job where there are no claims.
        if not self.claims and self.findings[-1].verdict == "omitted":
            found.add("undecided")
        return next((verdict for verdict in ("refuted", "undecided") if verdict in found), "proved")

    @property
    def reason(self) -> str:
        return self.rejection or _MEANINGS[self.verdict]

    @property
    def exit_code(self) -> int:
        return {"proved": DONE, "undecided": UNDECIDED}.get(self.verdict, REFUTED)

    def report(self) -> list[Block]:
        from greedify.report.verify import verify_report

        return verify_report(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "options": dict(self.options),
            "findings": [*map(asdict, self.findings)],
            "claims": [*map(asdict, self.claims)],
        }


def verify(
    problem: ProblemSource,
    certificate: str | PathLike[str] | Mapping[str, Any],
    *,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str | None = None,
    epsilon: Any = None,
    timeout: float | None = None,
) -> Verification:
    """Check a certificate, given as a path or as its data, against a problem.

    Give the options that `check` was given. A certificate cannot choose what a claim means, so a claim
    that it settles under other options is undecided.
    """
    deadline, loaded, document = Deadline(timeout), load(problem), _document(certificate)
    method, fixed = read_options(document)
    asked = Method().changed(td=td, critic=critic, epsilon=epsilon)
    asked_at = {str(name): to_fraction(value, str(name)) for name, value in (at or {}).items()}
    options, wanted = options_of(method, fixed), options_of(asked, asked_at)
    for name, given in {"td": td, "critic": critic, "epsilon": epsilon, "at": at or None}.items():
        if given is not None and options[name] != wanted[name]:
            return Verification(loaded.name, options, rejection=f"it was made with another --{name}")

    def work() -> tuple[list[Part], list[Part]]:
        try:
            return check_certificate(loaded, document)
        except RecursionError:
            raise document.error("the steps are nested too deeply") from None

    try:
        findings, claims = deadline.run(work)
    except Rejected as error:
        return Verification(loaded.name, options, rejection=str(error))
    unasked = {name: value for name, value in fixed.items() if name not in asked_at}
    claims = [_as_asked(part, c, loaded, method, asked, unasked) for part, c in zip(claims, loaded.claims)]
    return Verification(loaded.name, options, tuple(findings), tuple(claims))


def _document(certificate: Any) -> Place:
    if isinstance(certificate, str | PathLike):
        return parse(read_file(certificate, MAX_BYTES), fspath(certificate))
    if not isinstance(certificate, Mapping):
        raise InputError(f"expected a certificate's path or data, not {type(certificate).__name__}")
    try:
        return parse(json.dumps(dict(certificate)).encode(), "the certificate")
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the certificate is not JSON data: {error}") from None


def _as_asked(
    part: Part, claim: Claim, problem: Problem, method: Method, asked: Method, unasked: Mapping[str, Fraction]
) -> Part:
    """The verdict on the claim as the problem and the caller's options state it."""
    used, wanted = options_of(claim.method(method), unasked), options_of(claim.method(asked), {})
    flags = [f"--{name} {used[name]}" for name in ("td", "critic", "epsilon") if used[name] != wanted[name]]
    bears = not unasked.keys().isdisjoint(claimed(problem, claim, asked).parameters)
    if bears and (flags or part.verdict == "proved"):
        flags += [f"--at {name}={value}" for name, value in used["at"].items()]
    if not flags or part.verdict == "undecided":
        return part
    detail = f"{part.verdict} only with {' '.join(flags)}; give verify the same"
    return replace(part, subject=str(claim), verdict="undecided", detail=detail)
