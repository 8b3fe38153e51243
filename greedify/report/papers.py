"""The report of `papers`: each statement with its verdict and evidence, then the errata."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from greedify.report.blocks import TONES, Block, Heading, Line, Marked

if TYPE_CHECKING:
    from greedify.analyses.papers import Audit, AuditedClaim

_SCOPES = {
    "example": "A statement proved on an example holds for all parameter values of that example.",
    "general": "A general statement that was not falsified has passed a test, and is not proved.",
}


def papers_report(audit: Audit) -> list[Block]:
    blocks: list[Block] = []
    for title, claims in groupby(audit.claims, lambda claim: claim.paper.title):
        blocks += [Heading(title, top=True), *(line for claim in claims for line in _claim_lines(claim))]
    return [*blocks, Heading("Result"), *_summary(audit)]


def _claim_lines(claim: AuditedClaim) -> Iterator[Block]:
    entry = claim.entry
    about = [entry.place, *["not in the paper"] * (not entry.printed), entry.scope]
    yield Line(
        [Marked(claim.verdict, TONES.get(claim.verdict, "good")), f"  {entry.id}  ({'; '.join(about)})"]
    )
    yield Line(entry.statement, indent=3)
    yield from (Line(Marked(line, "quiet"), indent=4) for line in claim.finding.evidence)
    if entry.repairs:
        yield Line(f"Repair: {', '.join(entry.repairs)}", indent=3)


def _summary(audit: Audit) -> Iterator[Block]:
    counts = Counter(claim.verdict for claim in audit.claims)
    yield Line(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    standing = {claim.entry.scope for claim in audit.claims if claim.verdict in ("proved", "not falsified")}
    yield from (Line(meaning) for scope, meaning in _SCOPES.items() if scope in standing)
    if audit.errata:
        yield Line(f"False as printed: {', '.join(claim.id for claim in audit.errata)}")
    for claim in audit.unexpected:
        yield Line(
            [
                Marked("unexpected", "bad"),
                f": {claim.id} is {claim.verdict}, and is documented as {claim.entry.expected}",
            ]
        )
    if not audit.unexpected:
        yield Line(Marked("Every verdict is as documented.", "good"))
