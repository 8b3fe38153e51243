"""Write the files with which others can confirm what `check` found."""

from __future__ import annotations

import json
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from greedify_core.conversion import to_fraction
from greedify_core.deadline import Deadline
from greedify_core.files import write_file
from greedify_properties.prover import certificate

if TYPE_CHECKING:
    from greedify.analyses.check import Check

_FINDINGS = {
    "closed forms": ["closed_forms", "greedy"],
    "greedy regions": ["greedy"],
    "attractors": ["attractors"],
}


def write_certificate(
    found: Check, at: Mapping[Any, Any] | None, path: str | PathLike[str], deadline: Deadline
) -> None:
    fixed = {str(name): to_fraction(value, str(name)) for name, value in (at or {}).items()}
    skipped = {name: part.reason for part in found.skipped for name in _FINDINGS.get(part.part, ())}
    decisions = [claim.decision for claim in found.claims]

    def text() -> str:
        data = certificate(found.problem, found.method, fixed, decisions, skipped)
        # A line for each step keeps a large file both small and readable.
        return json.dumps(data, ensure_ascii=False).replace('{"for": ', '\n{"for": ') + "\n"

    write_file(path, deadline.run(text))
