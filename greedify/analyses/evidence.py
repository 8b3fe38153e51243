"""Write the certificate with which others can confirm what `check` found."""

from __future__ import annotations

import json
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from greedify.analyses.parts import Skipped
from greedify_core.conversion import to_fraction
from greedify_core.deadline import Deadline
from greedify_core.files import write_file
from greedify_properties.checker.reading import require_size
from greedify_properties.prover import certificate

if TYPE_CHECKING:
    from greedify.analyses.check import Check

_FINDINGS = {
    "closed forms": ["closed_forms", "greedy"],
    "exceptional cases": ["boundaries"],
    "greedy regions": ["greedy"],
    "attractors": ["attractors"],
}


def write_certificate(
    found: Check, at: Mapping[Any, Any] | None, path: str | PathLike[str], deadline: Deadline
) -> list[Skipped]:
    """Returns the verdicts that `verify` will not be able to confirm."""
    fixed = {str(name): to_fraction(value, str(name)) for name, value in (at or {}).items()}
    skipped = {name: part.reason for part in found.skipped for name in _FINDINGS.get(part.part, ())}
    decisions = [claim.decision for claim in found.claims]

    def work() -> tuple[bytes, list[Skipped]]:
        data = certificate(found.problem, found.method, fixed, decisions, skipped)
        proofs = {
            f"claim {number}": entry["proof"]
            for number, (entry, decision) in enumerate(zip(data["claims"], decisions), start=1)
            if decision.verdict != "undecided"
        }
        if "attractors" not in skipped:
            proofs["the attractors"] = data["findings"]["attractors"]
        gaps = [Skipped(f"certificate of {name}", gap) for name, x in proofs.items() if (gap := _gap(x))]
        # A line for each step keeps a large file both small and readable.
        text = json.dumps(data, ensure_ascii=False).replace('{"for": ', '\n{"for": ') + "\n"
        return text.encode(), gaps

    content, gaps = deadline.run(work)
    require_size(content, "it")
    write_file(path, content)
    return gaps


def _gap(proof: Mapping[str, Any]) -> str | None:
    if '{"rule": "z3"}' in json.dumps(proof.get("cover")):
        return "only z3 settled a step; greedify smtlib lets another solver try"
    return proof.get("skipped")
