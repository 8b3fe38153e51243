"""The closed forms of the problem's own policy, and the parameter values at which they fail.

Cancelling hides the values where a state stops being visited, a matrix loses rank or the policy stops
ending. Each such piece is solved on its own, and is exceptional if its answer is not the formula's value.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import Any

from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_symbolic.fit import Fit
from greedify_symbolic.scalars import Scalar
from greedify_symbolic.spaces.base import Piece, agree
from greedify_symbolic.spaces.box import Patch
from greedify_symbolic.study import Study

MAX_CASES = 250


@dataclass(frozen=True)
class Forms:
    """What does not exist is None."""

    values: tuple[Scalar | None, ...]
    weighting: tuple[Scalar, ...]
    expected_return: Scalar | None
    fit: Fit

    def by_name(self) -> dict[str, Any]:
        own = {"values": self.values, "weighting": self.weighting, "expected_return": self.expected_return}
        return own | {"theta": self.fit.theta, "unique": self.fit.unique, "outcome": self.fit.outcome}


@dataclass(frozen=True)
class Exceptional:
    piece: Piece
    forms: Forms
    differing: tuple[str, ...]
    """The names in `forms` for which the generic formula is wrong."""


def forms(study: Study, method: Method) -> Forms:
    evaluation, fit = study.evaluation(method.epsilon), study.fit(method)
    values, weighting = evaluation.values, evaluation.weighting
    return Forms(values, weighting, evaluation.expected_return, fit)


def generic_piece(study: Study, method: Method) -> Patch:
    """With several parameters: where every formula holds for sure, without a look at the boundaries."""
    piece, _ = next(study.space.sweep(lambda: forms(study, method)))
    return piece


def exceptions(study: Study, method: Method, most_cases: int = MAX_CASES) -> list[Exceptional]:
    space = study.space
    too_many = LimitError(
        f"the boundaries of {len(space.ranges)} parameters make more than {most_cases} cases; "
        "fix some parameters with --at"
    )
    # Two conditions, such as p ≠ 0 and p ≠ 1, make three cases.
    if len(space.ranges) > 1 and 3 ** (len(generic_piece(study, method).constraints) // 2) > most_cases:
        raise too_many
    generic = space.generic(lambda: forms(study, method)).by_name()

    def work() -> tuple[Forms, tuple[str, ...]]:
        here = forms(study, method)
        pairs = ((name, generic[name], value) for name, value in here.by_name().items())
        return here, tuple(name for name, a, b in pairs if not agree(a, b, space.is_zero, space.substituted))

    pieces = list(islice(space.sweep(work), most_cases + 1 if len(space.ranges) > 1 else None))
    if len(space.ranges) > 1 and len(pieces) > most_cases:
        raise too_many
    return [Exceptional(piece, here, differing) for piece, (here, differing) in pieces if differing]
