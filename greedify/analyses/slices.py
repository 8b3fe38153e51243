"""Pathologies over two parameters: exact along the first, at evenly spaced values of the second."""

from __future__ import annotations

import time
from fractions import Fraction
from functools import partial

from greedify.analyses.attractors import Region, survey
from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.study import Studies

USUAL_SECONDS = 30
_COUNTS = (9, 27, 81, 243)
"""The middles of n equal bands are among those of 3n."""


def slices(
    problem: Problem, method: Method, lo: Fraction, hi: Fraction, timeout: float | None
) -> list[tuple[Region, ...]]:
    """The regions in the middle of equal bands from `lo` to `hi`: as many bands as there is time for."""
    _, up = problem.model_parameters
    deadline = Deadline(USUAL_SECONDS if timeout is None else timeout)
    known: dict[Fraction, tuple[Region, ...]] = {}

    def regions_at(values: list[Fraction]) -> dict[Fraction, tuple[Region, ...]]:
        found: dict[Fraction, tuple[Region, ...]] = {}
        for value in values:
            progress.report(f"values of {up}", len(known) + len(found))
            found[value] = survey(Studies(problem.at({up: value})), method).regions or ()
        return found

    for count in _COUNTS:
        began = time.monotonic()
        middles = (lo + (hi - lo) * Fraction(2 * band + 1, 2 * count) for band in range(count))
        try:
            known |= deadline.run(partial(regions_at, [x for x in middles if x not in known]))
        except LimitError:
            if not known:
                raise
            break
        if 3 * (time.monotonic() - began) > deadline.remaining:
            break
    return [known[value] for value in sorted(known)]
