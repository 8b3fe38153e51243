"""The report of `check`, in the order of a paper's argument: θ*, thresholds, attractors, verdicts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from greedify.report.attractors import survey_blocks
from greedify.report.blocks import TONES, Block, Heading, Line, Marked, Span
from greedify.report.derivation import fit_blocks
from greedify.report.divergence import divergence_blocks
from greedify.report.exact import BRIEF, FULL
from greedify.report.framing import closing, opening

if TYPE_CHECKING:
    from greedify.analyses.check import Check, CheckedClaim


def check_report(check: Check) -> list[Block]:
    blocks = opening(check.problem)
    if check.derivation:
        blocks += fit_blocks(check.derivation, BRIEF)
    blocks += survey_blocks(check.problem, check.survey)
    if check.divergence:
        blocks += divergence_blocks(check.divergence, check.method)
    if check.claims:
        blocks += [Heading("Claims"), *(line for claim in check.claims for line in _claim_lines(claim))]
    return blocks + closing(check.problem, check.method, check.skipped)


def _claim_lines(checked: CheckedClaim) -> Iterator[Block]:
    yield Line([Marked(checked.verdict, TONES[checked.verdict]), f"  {checked.claim}"])
    if checked.reason:
        witness = checked.exact_witness
        spans: list[Span] = ["at ", FULL.point(witness.items()), ", "] if witness else []
        spans.append(checked.reason)
        for position, (name, value) in enumerate(checked.decision.evidence.items()):
            spans += [f"{', ' if position else ': '}{name} = ", BRIEF.value(value)]
        yield Line(spans, indent=3)
