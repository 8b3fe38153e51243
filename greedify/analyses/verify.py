"""Check a certificate, without the mathematics that found it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike, fspath
from typing import Any

from greedify.analyses.result import DONE, REFUTED, UNDECIDED, ProblemSource, Result
from greedify.report.blocks import Block, Heading, Line, Marked, Table
from greedify_core.conversion import to_fraction
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError
from greedify_core.files import read_file
from greedify_core.loading import load
from greedify_properties.checker import Part, check_certificate, options_of, read_options
from greedify_properties.checker.reading import MAX_BYTES, Rejected, parse
from greedify_properties.checker.results import FINDINGS

_TONES: dict[str, Any] = {"proved": "good", "refuted": "bad", "rejected": "bad", "undecided": "warning"}
_MEANINGS = {
    "proved": "every step was checked, and no claim is refuted",
    "refuted": "the certificate shows that a claim is false",
    "undecided": "no step failed, but some could not be checked",
}


@dataclass(frozen=True, repr=False)
class Verification(Result):
    name: str
    options: Mapping[str, Any]
    """The `td`, `critic`, `epsilon` and `at` under which the verdict holds."""
    findings: tuple[Part, ...] = ()
    claims: tuple[Part, ...] = ()
    rejection: str | None = None

    @property
    def verdict(self) -> str:
        """`rejected`, `refuted`, `undecided` or `proved`: the first that applies."""
        found = {part.verdict for part in self.findings + self.claims}
        return (
            "rejected"
            if self.rejection
            else next((v for v in ("refuted", "undecided") if v in found), "proved")
        )

    @property
    def uncovered(self) -> list[str]:
        """The findings that a problem with this many parameters does not call for."""
        names = [] if self.rejection else [name.replace("_", " ") for name in FINDINGS]
        return [name for name in names if all(part.subject != name for part in self.findings)]

    @property
    def exit_code(self) -> int:
        return {"proved": DONE, "undecided": UNDECIDED}.get(self.verdict, REFUTED)

    def report(self) -> list[Block]:
        td, critic, epsilon = (self.options[name] for name in ("td", "critic", "epsilon"))
        under = ["a Monte Carlo fit" if td is None else f"TD({td})", f"critic {critic}", f"epsilon {epsilon}"]
        under += [f"only at {name} = {value}" for name, value in self.options["at"].items()]
        rows = [
            [part.subject, Marked(part.verdict, _TONES[part.verdict]), part.detail or _pieces(part.pieces)]
            for part in self.findings + self.claims
        ]
        return [
            Heading(self.name, top=True),
            *([Table(["statement", "verdict", "evidence"], rows)] if rows else []),
            Line(
                [Marked(self.verdict, _TONES[self.verdict]), f": {self.rejection or _MEANINGS[self.verdict]}"]
            ),
            *([Line(f"Not covered: {', '.join(self.uncovered)}.")] if self.uncovered else []),
            Line(f"Under {', '.join(under)}."),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reason": self.rejection or _MEANINGS[self.verdict],
            "options": dict(self.options),
            "findings": [*map(asdict, self.findings)],
            "claims": [*map(asdict, self.claims)],
            "uncovered": self.uncovered,
        }


def _pieces(count: int) -> str:
    return f"{count:,} piece{'s' * (count > 1)}"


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

    The certificate names the options under which it speaks. Each one that is given here must be the same.
    """
    deadline, loaded = Deadline(timeout), load(problem)
    if isinstance(certificate, Mapping):
        document = parse(json.dumps(certificate, default=repr).encode(), "the certificate")
    elif isinstance(certificate, str | PathLike):
        document = parse(read_file(certificate, MAX_BYTES), fspath(certificate))
    else:
        raise InputError(f"expected a certificate's path or data, not {type(certificate).__name__}")
    method, fixed = read_options(document)
    asked = fixed if at is None else {str(name): to_fraction(value, str(name)) for name, value in at.items()}
    options, wanted = (
        options_of(method, fixed),
        options_of(method.changed(td=td, critic=critic, epsilon=epsilon), asked),
    )
    if differing := [name for name in options if options[name] != wanted[name]]:
        return Verification(loaded.name, options, rejection=f"it was made with another --{differing[0]}")
    try:
        findings, claims = deadline.run(lambda: check_certificate(loaded, document))
    except Rejected as error:
        return Verification(loaded.name, options, rejection=str(error))
    return Verification(loaded.name, options, tuple(findings), tuple(claims))
