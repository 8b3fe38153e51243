"""The main job: closed forms, thresholds, attractors, pathologies and claims."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from greedify.analyses.attractors import Api, Avi, Region, Representable, Survey, survey
from greedify.analyses.conventions import about
from greedify.analyses.derive import Derivation, default_policy_budget
from greedify.analyses.divergence import Stability, divergence, is_in_question
from greedify.analyses.parts import Skipped, attempt
from greedify.analyses.result import DONE, REFUTED, UNDECIDED, ProblemSource, Result, problem_at
from greedify.analyses.values import as_source
from greedify.report.blocks import Block
from greedify_core.claim import Claim
from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_properties.claims import Decision, decide
from greedify_symbolic import budget
from greedify_symbolic.printing import Exact
from greedify_symbolic.study import Studies

if TYPE_CHECKING:
    from greedify.plots.style import Picture, PictureFile

T = TypeVar("T")

_MOST_CASES = 30
"""Fewer than `derive` allows, since no verdict depends on them."""
_READABLE_PARAMETERS = 8
"""With more, a default policy's closed forms are worth only a moment's try."""


@dataclass(frozen=True, repr=False)
class CheckedClaim:
    claim: Claim
    decision: Decision

    @property
    def verdict(self) -> str:
        """proved, refuted or undecided."""
        return self.decision.verdict

    @property
    def reason(self) -> str:
        return self.decision.reason

    @property
    def exact_witness(self) -> dict[str, Exact] | None:
        point = self.decision.witness
        return None if point is None else {name: Exact(value) for name, value in point.items()}

    @property
    def witness(self) -> dict[str, Any] | None:
        """For a refuted claim, the value of each parameter by name."""
        point = self.exact_witness
        return None if point is None else {name: value.to_sympy() for name, value in point.items()}

    def to_dict(self) -> dict[str, Any]:
        point = self.exact_witness
        return {
            "claim": str(self.claim),
            "verdict": self.verdict,
            "witness": None if point is None else {name: value.source for name, value in point.items()},
            "reason": self.reason or None,
            "evidence": {name: as_source(value) for name, value in self.decision.evidence.items()},
        }

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.claim}>"


@dataclass(frozen=True, repr=False)
class Check(Result):
    """A skipped part is None, and so are `api`, `avi` and `pathologies` where there are `regions`."""

    problem: Problem
    method: Method
    derivation: Derivation | None
    survey: Survey
    claims: tuple[CheckedClaim, ...]
    skipped: tuple[Skipped, ...]
    divergence: Mapping[str, Stability] | None = None
    """By algorithm. It is None too for a problem with choices that is weighted on-policy."""

    @property
    def api(self) -> Api | None:
        return self.survey.outcomes.api if self.survey.outcomes else None

    @property
    def avi(self) -> Avi | None:
        return self.survey.outcomes.avi if self.survey.outcomes else None

    @property
    def pathologies(self) -> list[str] | None:
        return [*self.survey.outcomes.pathologies] if self.survey.outcomes else None

    @property
    def representable(self) -> Representable | None:
        return self.survey.representable

    @property
    def regions(self) -> tuple[Region, ...] | None:
        return self.survey.regions

    @property
    def exit_code(self) -> int:
        verdicts = {claim.verdict for claim in self.claims}
        if "refuted" in verdicts:
            return REFUTED
        unfinished = "undecided" in verdicts if verdicts else self.api is None and self.regions is None
        unfinished |= any(part.part == "certificate" for part in self.skipped)
        return UNDECIDED if unfinished else DONE

    def plot(self, file: PictureFile = None, *, timeout: float | None = None) -> Picture:
        """API's graph of policies, or its attractors and pathologies over the model's one or two parameters.

        The map over two is refined for at most `timeout` seconds: by default, 30.
        """
        from greedify.plots.check import draw

        return draw(self, file, timeout)

    def report(self) -> list[Block]:
        from greedify.report.check import check_report

        return check_report(self)

    def to_dict(self) -> dict[str, Any]:
        outcomes = self.survey.outcomes
        return about(self.problem, self.method) | {
            "closed_forms": self.derivation and self.derivation.parts_to_dict(),
            **(
                outcomes.to_dict() if outcomes else dict.fromkeys(["api", "avi", "pathologies", "least_norm"])
            ),
            "representable": self.representable and self.representable.to_dict(),
            "regions": self.regions and [region.to_dict() for region in self.regions],
            "divergence": self.divergence and {name: x.to_dict() for name, x in self.divergence.items()},
            "claims": [claim.to_dict() for claim in self.claims],
            "skipped": [part.to_dict() for part in self.skipped],
        }


def check(
    problem: ProblemSource,
    *,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str = "v",
    epsilon: Any = None,
    timeout: float | None = None,
    certificate: str | PathLike[str] | None = None,
) -> Check:
    """Derive the closed forms, find every attractor and pathology, and prove or refute the problem's claims.

    >>> check("worst-case").pathologies
    ['suboptimal', 'worst-case']

    A part that is too large, or not done within `timeout` seconds, is listed in `skipped`.
    `certificate` names a file to write for `verify`.
    """
    method, deadline = Method().changed(td=td, critic=critic, epsilon=epsilon), Deadline(timeout)
    fixed = problem_at(problem, at)
    studies = Studies(fixed)
    # The parts that decide the exit code come first, and each leaves time for the rest.
    claims = tuple(_checked(claim, studies, method, deadline) for claim in fixed.claims)
    skipped: list[Skipped] = []

    def unless_skipped(part: T | Skipped) -> T | None:
        if isinstance(part, Skipped):
            skipped.append(part)
            return None
        return part

    attractors = partial(survey, studies, method)
    surveyed = unless_skipped(attempt("attractors", attractors, deadline, 0.7)) or Survey()
    fates = partial(divergence, studies, method)
    stability = unless_skipped(attempt("divergence", fates, deadline, 0.5)) if is_in_question(fixed) else None
    derivation = unless_skipped(_derived(studies, method, deadline))
    skipped += derivation.skipped if derivation else ()
    result = Check(fixed, method, derivation, surveyed, claims, (*skipped,), stability)
    if certificate is not None:
        from greedify.analyses.evidence import write_certificate

        try:
            skipped += write_certificate(result, at, certificate, deadline)
        except LimitError as error:
            skipped.append(Skipped.by(error, "certificate"))
    return replace(result, skipped=(*skipped,))


def _derived(studies: Studies, method: Method, deadline: Deadline) -> Derivation | Skipped:
    problem = studies.problem
    seconds = budget.BRIEF if len(problem.used_parameters) <= _READABLE_PARAMETERS else budget.BRIEF / 6
    try:
        with default_policy_budget(problem, seconds):
            derivation = Derivation(studies.over(problem.used_parameters), method, deadline, _MOST_CASES)
            _ = derivation.skipped
    except LimitError as error:
        return Skipped.by(error, "closed forms")
    return derivation


def _checked(claim: Claim, studies: Studies, method: Method, deadline: Deadline) -> CheckedClaim:
    decision = attempt("claim", partial(decide, claim, studies, method), deadline, share=0.6)
    if isinstance(decision, Skipped):
        decision = Decision("undecided", reason=decision.reason)
    return CheckedClaim(claim, decision)
