"""Check several problems in one command."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from greedify.analyses.check import Check, check
from greedify.analyses.result import DONE, REFUTED, UNDECIDED, ProblemSource, Result
from greedify.report.blocks import Block
from greedify_core.deadline import Deadline
from greedify_core.loading import load
from greedify_core.problem import Problem

_LEAST_SECONDS = 1e-3


@dataclass(frozen=True, repr=False)
class Checks(Result):
    results: tuple[Check, ...]

    @property
    def exit_code(self) -> int:
        codes = {result.exit_code for result in self.results}
        return next((code for code in (REFUTED, UNDECIDED) if code in codes), DONE)

    def report(self) -> list[Block]:
        return [block for result in self.results for block in result.report()]

    def to_dict(self) -> Any:
        return [result.to_dict() for result in self.results]


def check_many(
    sources: Sequence[ProblemSource], *, at: Mapping[str, Any], timeout: float | None, **options: Any
) -> Checks:
    """Every problem is read before any is checked. `at` applies to those that have the parameter."""
    deadline = Deadline(timeout)
    problems = [*map(_named, sources)]
    known = {name for problem in problems for name in problem.ranges}
    fixed = [
        p.at({name: x for name, x in at.items() if name in p.ranges or name not in known}) for p in problems
    ]
    results = []
    for position, problem in enumerate(fixed):
        share = timeout and max(deadline.remaining / (len(fixed) - position), _LEAST_SECONDS)
        results.append(check(problem, timeout=share and round(share, 3), **options))
    return Checks(tuple(results))


def _named(source: ProblemSource) -> Problem:
    """Among several reports, each must say which file it is about."""
    problem = load(source)
    return problem if problem.name else problem.replace(name=str(source))
