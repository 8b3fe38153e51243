"""A statement to audit, and what came of checking it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Verdict: TypeAlias = Literal["proved", "refuted", "not falsified", "undecided"]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: tuple[str, ...]
    witness: Mapping[str, str] | None = None
    """For a refutation, exact values as text that SymPy reads."""


@dataclass(frozen=True)
class Entry:
    id: str
    place: str
    statement: str
    decide: Callable[[], Finding]
    """It never sees `expected`."""
    expected: Verdict = "proved"
    scope: Literal["example", "identity", "general"] = "example"
    """What it ranges over: the parameters of an example, the symbols of an equation, or every problem."""
    printed: bool = True
    """False for a repair, or a remark that the paper does not make."""
    repairs: tuple[str, ...] = ()
    """The entries that say what is true instead."""


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    entries: tuple[Entry, ...]


def together(*findings: Finding) -> Finding:
    """The verdict on a conjunction is that of its weakest part."""
    order = ("refuted", "undecided", "not falsified", "proved")
    weakest = min(findings, key=lambda finding: order.index(finding.verdict))
    evidence = tuple(dict.fromkeys(line for finding in findings for line in finding.evidence))
    return Finding(weakest.verdict, evidence, weakest.witness)
