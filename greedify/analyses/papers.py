"""Re-derive the statements of both papers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from greedify.analyses.parts import Skipped, attempt
from greedify.analyses.result import DONE, REFUTED, UNDECIDED, Result
from greedify.audit import wagner, young_sutton
from greedify.audit.entry import Entry, Finding, Paper
from greedify.report.blocks import Block
from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, quoted, suggestion

PAPERS = (young_sutton.PAPER, wagner.PAPER)


def papers(ids: str | Iterable[str] = (), *, timeout: float | None = None) -> Audit:
    """Decide each statement of both papers, or those that `ids` names, with their repairs.

    An id may also be a paper: `young-sutton` or `wagner`.

    >>> papers("contraction")["contraction"].verdict
    'refuted'
    """
    deadline, chosen = Deadline(timeout), _chosen([ids] if isinstance(ids, str) else [*ids])
    claims: list[AuditedClaim] = []
    for paper, entry in chosen:
        progress.report("statements", len(claims), len(chosen))
        with progress.listening(lambda *_: None):
            finding = attempt(entry.id, entry.decide, deadline)
        if isinstance(finding, Skipped):
            finding = Finding("undecided", (finding.reason,))
        claims.append(AuditedClaim(paper, entry, finding))
    return Audit(tuple(claims))


def _chosen(ids: list[str]) -> list[tuple[Paper, Entry]]:
    everything = [(paper, entry) for paper in PAPERS for entry in paper.entries]
    meaning = {paper.name: [entry.id for entry in paper.entries] for paper in PAPERS}
    meaning |= {entry.id: [entry.id, *entry.repairs] for _, entry in everything}
    for name in ids:
        if name not in meaning:
            raise InputError(f"unknown statement {quoted(name)}; {suggestion(str(name), meaning)}")
    wanted = {id for name in ids or meaning for id in meaning[name]}
    return [(paper, entry) for paper, entry in everything if entry.id in wanted]


@dataclass(frozen=True, repr=False)
class AuditedClaim:
    paper: Paper
    entry: Entry
    finding: Finding

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def verdict(self) -> str:
        """proved, refuted, not falsified or undecided."""
        return self.finding.verdict

    @property
    def witness(self) -> Mapping[str, str] | None:
        """For a refuted statement, exact values as text that SymPy reads."""
        return self.finding.witness

    @property
    def as_documented(self) -> bool:
        return self.verdict == self.entry.expected

    def to_dict(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "id": entry.id,
            "paper": self.paper.name,
            "place": entry.place,
            "statement": entry.statement,
            "printed": entry.printed,
            "scope": entry.scope,
            "verdict": self.verdict,
            "expected": entry.expected,
            "evidence": [*self.finding.evidence],
            "witness": None if self.witness is None else dict(self.witness),
            "repairs": [*entry.repairs],
        }

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.id}>"


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """`audit["theorem-2"]` is one of its `claims`."""

    claims: tuple[AuditedClaim, ...]

    def __getitem__(self, id: str) -> AuditedClaim:
        return {claim.id: claim for claim in self.claims}[id]

    @property
    def errata(self) -> list[AuditedClaim]:
        """The printed statements that were refuted."""
        return [claim for claim in self.claims if claim.entry.printed and claim.verdict == "refuted"]

    @property
    def unexpected(self) -> list[AuditedClaim]:
        return [claim for claim in self.claims if not claim.as_documented]

    @property
    def exit_code(self) -> int:
        verdicts = {claim.verdict for claim in self.unexpected}
        return REFUTED if verdicts - {"undecided"} else UNDECIDED if verdicts else DONE

    def report(self) -> list[Block]:
        from greedify.report.papers import papers_report

        return papers_report(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "claims": [claim.to_dict() for claim in self.claims],
            "errata": [claim.id for claim in self.errata],
            "unexpected": [claim.id for claim in self.unexpected],
        }
