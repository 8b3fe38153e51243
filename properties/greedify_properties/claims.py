"""Prove or refute a claim: decide it on each piece of a partition of the parameters' ranges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from flint import fmpq

from greedify_core.claim import Claim
from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_properties.truth import Truth, parameters_of
from greedify_symbolic.algebraic import Real, between, minimal
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import rational_ends, to_fraction
from greedify_symbolic.spaces.box import find_point
from greedify_symbolic.study import Studies, Study


@dataclass(frozen=True)
class Decision:
    verdict: Literal["proved", "refuted", "undecided"]
    witness: Mapping[str, Real] | None = None
    """Parameter values at which the claim is false."""
    reason: str = ""
    """What goes wrong at the witness, or why there is no verdict."""
    evidence: Mapping[str, Exact | None] = field(default_factory=dict)
    """The values that the claim speaks of, at a rational witness."""


_FEW_PARAMETERS = 4
"""With more, closed forms grow so costly that a claim is first tried at single points."""
_SPOTS = 20
_UNCONFIRMED = Decision(
    "undecided", reason="a witness failed its re-evaluation; please report this as a fault"
)


def decide(claim: Claim, studies: Studies, method: Method) -> Decision:
    problem, method = studies.problem, claim.method(method)
    study = studies.over(parameters_of(claim, problem))
    ranges, irrational = study.space.ranges, None
    spots = (_confirmed(claim, problem, method, _completed(point, problem)) for point in _spots(ranges))
    refutations = (decision for decision in spots if decision.verdict == "refuted")
    if len(ranges) > _FEW_PARAMETERS and (refutation := next(refutations, None)):
        return refutation
    try:
        for piece, failure in study.space.sweep(lambda: Truth(study, method).failure(claim)):
            if failure is not None:
                witness = _completed({name: minimal(x) for name, x in piece.point().items()}, problem)
                if all(isinstance(value, fmpq) for value in witness.values()):
                    return _confirmed(claim, problem, method, witness)
                irrational = irrational or _confirmed_irrational(claim, problem, method, witness, failure)
    except LimitError as error:
        return irrational or next(refutations, Decision("undecided", reason=str(error)))
    return irrational or Decision("proved")


def _spots(ranges: Mapping[str, Range]) -> Iterator[dict[str, Real]]:
    """A few simple points, inside the ranges and at their ends. None of them needs a closed form."""

    def values(bounds: Range) -> list[Real]:
        lo, hi = rational_ends(bounds)
        middle = between(lo, hi)
        ends = [lo] * bounds.lo_closed + [hi] * bounds.hi_closed
        return [middle, between(lo, middle), between(middle, hi), *ends]

    chance, choices = Random(0), {name: values(bounds) for name, bounds in ranges.items()}
    for _ in range(min(_SPOTS, 4 * len(ranges))):
        yield {name: chance.choice(options) for name, options in choices.items()}


def _completed(point: dict[str, Real], problem: Problem) -> dict[str, Real]:
    """With a value for each declared parameter, whether it matters or not."""
    others = {name: bounds for name, bounds in problem.declared_ranges.items() if name not in point}
    values = point | dict(zip(others, find_point([], others) or ()))
    return {name: values[name] for name in problem.ranges if name in values}


def _confirmed(claim: Claim, problem: Problem, method: Method, witness: Mapping[str, fmpq]) -> Decision:
    """Solve the original problem afresh at the witness, with no parameters left in the arithmetic."""
    fixed = problem.replace(claims=[claim]).at({name: to_fraction(value) for name, value in witness.items()})
    truth = Truth(Study(fixed), method)
    failure = truth.failure(fixed.claims[0])
    if failure is None:
        return _UNCONFIRMED
    evidence = {name: None if value is None else Exact(value) for name, value in truth.seen.items()}
    return Decision("refuted", witness, failure, evidence)


def _confirmed_irrational(
    claim: Claim, problem: Problem, method: Method, witness: Mapping[str, Real], failure: str
) -> Decision:
    """A problem holds only rationals, so the certificate checker's mathematics solves it at this witness."""
    from greedify_properties.prover import is_false_at

    is_false = is_false_at(problem, claim, method, witness)
    return Decision("refuted", witness, failure) if is_false else _UNCONFIRMED
